"""Exporting one project, in a form that imports back to the same figures."""

import gzip
import io
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from citelens.app.context import Context, reads
from citelens.errors import NotAllowedError
from citelens.i18n import _
from citelens.private_files import written_whole
from citelens.transfer import exporting

_COMPRESSION_LEVEL = 3


def _lines(context: Context) -> Iterator[bytes]:
    if context.is_demo:
        raise NotAllowedError(_("The demo cannot be exported: its simulated answers must not get into real figures."))
    return exporting.export_lines(
        context.db,
        context.viewpoint,
        withholds_private=context.is_admin and context.actor.is_signed_in,
        with_workspace_money=not context.is_limited,
    )


def _write(lines: Iterable[bytes], file: BinaryIO, *, zipped: bool) -> None:
    with gzip.GzipFile("", "wb", _COMPRESSION_LEVEL, file) if zipped else nullcontext(file) as output:
        output.writelines(lines)


@reads()
def export_zipped(context: Context) -> bytes:
    """The calls that the actor may see. An admin also gets the figures of other people's, without their text."""
    packed = io.BytesIO()
    _write(_lines(context), packed, zipped=True)
    return packed.getvalue()


@reads()
def export_to_file(context: Context, path: Path) -> None:
    """The same, gzipped only if the name ends in `.gz`. The file is whole or absent, and never replaces another."""
    lines = _lines(context)
    with written_whole(path, context.workspace.home) as draft, draft.open("wb") as file:
        _write(lines, file, zipped=path.suffix == ".gz")

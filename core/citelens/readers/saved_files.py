"""The files to import, whether they are on disk or were uploaded."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.readers.files import open_file

SUFFIXES = (".json", ".jsonl", ".ndjson", ".sse", ".gz", ".txt", ".log")


class SavedFile(Struct, frozen=True):
    name: str
    size: int  # in bytes
    open: Callable[[], AbstractContextManager[BinaryIO]]
    is_pipe: bool = False  # it can be opened only once


def uploaded(name: str, content: BytesIO) -> SavedFile:
    return SavedFile(name, content.seek(0, 2), lambda: nullcontext(content))


def _paths_under(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for each in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in each.relative_to(path).parts)
            if each.suffix.lower() in SUFFIXES and each.is_file() and not hidden:
                yield each


def files_at(paths: Iterable[Path]) -> list[SavedFile]:
    """A folder stands for the files in it that may hold responses."""
    found = []
    for path in _paths_under(paths):
        if not path.exists():
            raise CitelensError(_("There is no file {path}.", path=path))
        found.append(SavedFile(str(path), path.stat().st_size, partial(open_file, path), is_pipe=not path.is_file()))
    if not found:
        raise CitelensError(_("There are no .json, .jsonl, .sse or .gz files in that folder."))
    return found

"""Commands that move data in and out."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from citelens.cli.confirming import Yes, confirm
from citelens.cli.terminal import (
    AsJson,
    context_for,
    progress_bar,
    say,
    say_json,
    say_table,
    settle_keeping,
    warn,
    workspace,
)
from citelens.errors import CitelensError, UnreadableError
from citelens.i18n import _
from citelens.readers.files import open_file

_SHOWN_REASONS = 20


def import_files(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Saved responses, or folders of them.")
    ] = None,
    time: Annotated[str | None, typer.Option(help="The time of records that have none.")] = None,
    model: Annotated[str | None, typer.Option(help="The model of records that name none.")] = None,
    list_imports: Annotated[bool, typer.Option("--list", help="List past imports, with their numbers.")] = False,
    undo: Annotated[int | None, typer.Option(metavar="NUMBER", max=2**31 - 1, min=1, help="Undo an import.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Store saved responses. Exits with 1 if any was rejected; the rest are stored."""
    if [bool(files), list_imports, undo is not None].count(True) != 1:
        raise typer.BadParameter(_("Give files to import, or --list, or --undo NUMBER."))
    if list_imports:
        _list_imports(as_json)
    elif undo is not None:
        _undo(undo, yes, as_json)
    else:
        _import(files or [], time, model, as_json)


def _list_imports(as_json: bool) -> None:
    from citelens import clock
    from citelens.transfer.undoing import past_imports

    space = workspace()
    zone = space.preferences().zone
    found = [(each, clock.to_datetime(each.at, zone)) for each in past_imports(space.db)]
    if as_json:
        say_json([{"id": each.id, "time": time, "name": each.name, "calls": each.calls} for each, time in found])
    else:
        rows = [(str(each.id), f"{time:%Y-%m-%d %H:%M}", each.name, f"{each.calls:,}") for each, time in found]
        say_table((_("Number"), _("Time"), _("Files"), _("Calls")), rows, text_columns=3)


def _undo(number: int, yes: bool, as_json: bool) -> None:
    from citelens.jobs.scrubbing import scrub, told_truly
    from citelens.model.access import Role
    from citelens.transfer.undoing import find_import, undo_import

    space = workspace()
    confirm(find_import(space.db, number).warning(), yes)
    removed, scrubbed = undo_import(space.db, number, Role.ADMIN), scrub(space)
    if as_json:
        say_json({"removed": removed, "scrubbed": scrubbed})
    else:
        say(told_truly(_("Undone. Calls removed: {n:,}.", n=removed), scrubbed))


def _import(files: list[Path], time: str | None, model: str | None, as_json: bool) -> None:
    from citelens.transfer.importing import Importer, files_under, holds_gemini

    paths = list(files_under(files))
    for path in paths:
        if not path.exists():
            raise CitelensError(_("There is no file {path}.", path=path))
    if not paths:
        raise CitelensError(_("There are no .json, .jsonl, .sse or .gz files in that folder."))
    space = workspace()
    for path in paths:
        if space.keeps_sources() is not None:
            break
        with suppress(UnreadableError):
            # A pipe can be read only once, so it is taken to hold Gemini answers.
            if not path.is_file():
                settle_keeping(context_for(None))
                break
            with open_file(path) as file:
                if holds_gemini(file):
                    settle_keeping(context_for(None))

    importer = Importer(space, 1, time=time, model=model, no_time_advice=_("Or give one with --time."))
    total, before = sum(path.stat().st_size for path in paths), 0
    with progress_bar(_("Importing")) as show:
        for path in paths:
            try:
                with open_file(path) as file:
                    importer.add_file(str(path), file, lambda read: show(before + read, total))  # noqa: B023
            except UnreadableError as error:
                importer.tally.reject(str(path), None, error)
            before += path.stat().st_size
        tally = importer.flush()
    if as_json:
        say_json(tally.as_json())
    else:
        say("\n".join([tally.describe(), *tally.notes]))
        if tally.import_id:
            say(_("To take it back: citelens import --undo {number}", number=tally.import_id))
    reasons = tally.reasons()
    for reason in reasons[:_SHOWN_REASONS]:
        warn(f"{reason.places()}: {reason.text}")
    if len(reasons) > _SHOWN_REASONS and not as_json:
        warn(_("More were rejected; --json lists them."))
    raise typer.Exit(int(tally.rejected > 0))


def export(file: Path) -> None:
    """Write every call, brand, prompt set, schedule, price and cap as JSON Lines, which `import` reads back."""
    import gzip

    from citelens.private_files import written_whole
    from citelens.transfer.exporting import export_lines

    space = workspace()
    with written_whole(file, space.home) as draft, draft.open("wb") as output:
        zipped = file.suffix == ".gz"
        with gzip.GzipFile("", "wb", 3, output) if zipped else nullcontext(output) as lines:
            lines.writelines(export_lines(space.db))
    say(_("Wrote {path}.", path=file))


def backup(file: Path) -> None:
    """Copy the whole workspace to one file. The app can keep running."""
    from citelens.transfer.backup import back_up

    back_up(workspace(), file)
    say(_("Wrote {path}.", path=file))


def restore(file: Path) -> None:
    """Fill an empty workspace, on SQLite or PostgreSQL, from a backup."""
    from citelens.transfer import backup

    backup.restore(workspace(), file)
    say(_("Restored {path}.", path=file))

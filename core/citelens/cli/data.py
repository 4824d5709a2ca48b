"""Commands that move data in and out."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from citelens.cli import terminal
from citelens.cli.confirming import Yes, confirm
from citelens.cli.terminal import (
    AsJson,
    InProject,
    announced_context,
    context_for,
    progress_bar,
    say,
    say_json,
    say_table,
    warn,
)
from citelens.i18n import _

if TYPE_CHECKING:
    from citelens.app.context import Context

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
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """Store saved responses. Exits with 1 if any was rejected; the rest are stored."""
    if [bool(files), list_imports, undo is not None].count(True) != 1:
        raise typer.BadParameter(_("Give files to import, or --list, or --undo NUMBER."))
    if list_imports:
        _list_imports(announced_context(project), as_json)
    elif undo is not None:
        _undo(announced_context(project), undo, yes, as_json)
    else:
        _import(project, files or [], time, model, yes=yes, as_json=as_json)


def _other_projects(context: "Context") -> list[str]:
    from citelens.app.projects import list_projects

    return [each.name for each in list_projects(context) if each.id != context.project.id]


def _list_imports(context: "Context", as_json: bool) -> None:
    from citelens import clock
    from citelens.app.importing import past_imports
    from citelens.app.settings import preferences

    zone = preferences(context).zone
    found = [(each, clock.to_datetime(each.at, zone)) for each in past_imports(context)]
    if as_json:
        say_json([{"id": each.number, "time": time, "name": each.name, "calls": each.calls} for each, time in found])
    else:
        rows = [(str(each.number), f"{time:%Y-%m-%d %H:%M}", each.name, f"{each.calls:,}") for each, time in found]
        say_table((_("Number"), _("Time"), _("Files"), _("Calls")), rows, text_columns=3)


def _undo(context: "Context", number: int, yes: bool, as_json: bool) -> None:
    from citelens.app.importing import past_import, undo_import
    from citelens.app.settings import told_truly

    confirm(past_import(context, number).warning(), yes)
    undone = undo_import(context, number)
    if as_json:
        say_json({"removed": undone.removed, "scrubbed": undone.scrubbed})
    else:
        say(told_truly(_("Undone. Calls removed: {n:,}.", n=undone.removed), undone.scrubbed))


def _import(
    project: str | None, paths: list[Path], time: str | None, model: str | None, *, yes: bool, as_json: bool
) -> None:
    from citelens.app import importing
    from citelens.readers.saved_files import files_at

    files, context = files_at(paths), announced_context(project)
    if mixing := importing.mixing_warning(context, files):
        confirm(mixing, yes or not sys.stdin.isatty())  # a script is only told
    if importing.needs_keeping_decision(context, files):
        terminal.settle_keeping(context)
    with progress_bar(_("Importing")) as show:
        advice = _("Or give one with --time.")
        tally = importing.import_files(context, files, time=time, model=model, no_time_advice=advice, on_progress=show)
    if as_json:
        say_json(tally.as_json())
    else:
        name, is_one_of_several = context.project.name, bool(_other_projects(context))
        say("\n".join([tally.describe(), *tally.notes]))
        if tally.number:
            command = _("To take it back: citelens import --undo {number}", number=tally.number)
            say(f"{command} --project {shlex.quote(name)}" if is_one_of_several else command)
    reasons = tally.reasons()
    for reason in reasons[:_SHOWN_REASONS]:
        warn(f"{reason.places()}: {reason.text}")
    if len(reasons) > _SHOWN_REASONS and not as_json:
        warn(_("More were rejected; --json lists them."))
    raise typer.Exit(int(tally.rejected > 0))


def export(file: Path, project: InProject = None) -> None:
    """Write one project's calls, runs, brands, prompt sets and schedules as JSON Lines, which `import` reads back."""
    from citelens.app.exporting import export_to_file

    context = context_for(project)
    export_to_file(context, file)
    if not (others := _other_projects(context)):
        say(_("Wrote {path}.", path=file))
        return
    say(_("Wrote the project “{name}” to {path}.", name=context.project.name, path=file))
    if project is None:  # a script from before there were projects may take this for everything
        left_out = _("Not in it: {names}. Export each with --project, or copy them all with `citelens backup`.")
        warn(left_out.format(names=", ".join(f"“{name}”" for name in others)))


def backup(file: Path) -> None:
    """Copy the whole workspace, with every project, to one file. The app can keep running."""
    from citelens.app.backups import back_up

    back_up(terminal.upkeep_context(), file)
    say(_("Wrote {path}.", path=file))


def restore(file: Path) -> None:
    """Fill an empty workspace, on SQLite or PostgreSQL, from a backup."""
    from citelens.app import backups

    backups.restore(terminal.upkeep_context(), file)
    say(_("Restored {path}.", path=file))

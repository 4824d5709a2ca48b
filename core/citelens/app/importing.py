"""Importing saved responses into a project, and taking an import back."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from citelens import clock
from citelens.app.context import Context, changes, projects_open_to, reads
from citelens.app.projects import list_projects
from citelens.errors import NotAllowedError, NotFoundError, UnreadableError
from citelens.i18n import _
from citelens.jobs.scrubbing import scrub_briefly
from citelens.model.access import Role
from citelens.model.answer import Answer
from citelens.model.cost import SharedCalls
from citelens.model.import_tally import ImportTally
from citelens.model.imports import PastImport, Undone
from citelens.model.projects import MAX_NAME_LENGTH
from citelens.readers.saved import saved_response
from citelens.readers.saved_files import SavedFile
from citelens.store import imports
from citelens.text.lists import same_name
from citelens.transfer import undoing
from citelens.transfer.importing import Importer, exported_from, holds_gemini


def _importer(context: Context, time: object, model: str | None, no_time_advice: str = "") -> Importer:
    if context.is_demo:
        raise NotAllowedError(_("Leave the demo to import your own data."))
    return Importer(
        context.workspace,
        context.project.id,
        author=context.actor.name,
        time=time,
        model=model,
        restores=context.is_admin,
        no_time_advice=no_time_advice,
    )


@reads(Role.MEMBER)
def needs_keeping_decision(context: Context, files: Sequence[SavedFile]) -> bool:
    """Whether to ask first if Gemini's sources are kept. Until someone decides, an import leaves them out."""
    if context.workspace.keeps_sources() is not None:
        return False
    for each in files:
        if each.is_pipe:  # looking would use it up
            return True
        with suppress(UnreadableError), each.open() as file:
            if holds_gemini(file):
                return True
    return False


@reads(Role.MEMBER)
def mixing_warning(context: Context, files: Sequence[SavedFile]) -> str | None:
    """What to ask about first, if a file is another project's export and there are several projects to mistake."""
    if not context.is_admin or len(projects_open_to(context.workspace, context.actor)[0]) < 2:
        return None
    for each in (each for each in files if not each.is_pipe):
        with suppress(UnreadableError), each.open() as file:
            if (source := exported_from(file)) and not same_name(source, context.project.name):
                return _(
                    "{file} is an export of “{source}”. Its answers, brands and prompts would go into “{name}”, "
                    "for everyone who sees that project.",
                    file=each.name,
                    source=source[:MAX_NAME_LENGTH],
                    name=context.project.name,
                )
    return None


@changes()
def import_files(
    context: Context,
    files: Sequence[SavedFile],
    *,
    time: str | None = None,
    model: str | None = None,
    no_time_advice: str = "",
    on_progress: Callable[[int, int], object] = lambda _read, _total: None,
) -> ImportTally:
    """What cannot be read is rejected, and the rest is stored. A Citelens export takes an admin.

    `time` and `model` apply to the records that have none, and `no_time_advice` says how to give `time`.
    `on_progress` is told how many bytes have been read, of how many.
    """
    importer = _importer(context, time, model, no_time_advice)
    total, before = sum(each.size for each in files), 0
    for each in files:
        try:
            with each.open() as file:
                importer.add_file(each.name, file, lambda read: on_progress(before + read, total))  # noqa: B023
        except UnreadableError as error:
            importer.tally.reject(each.name, None, error)
        before += each.size
    tally = importer.flush()
    tally.notes += (each.describe() for each in _shared_with_others(context, tally.number))
    return tally


def _shared_with_others(context: Context, number: int | None) -> list[SharedCalls]:
    """A log that another project has too has often gone into the wrong one."""
    others = {each.id: each.name for each in list_projects(context) if each.id != context.project.id}
    if not (others and number and (found := imports.find_import(context.db, context.project.id, number))):
        return []
    shared = imports.calls_also_in(context.db, found[0], others)
    return [SharedCalls(others[project_id], calls) for project_id, calls in shared.items()]


@changes()
def record_response(
    context: Context,
    response: object,
    *,
    prompt: str | None = None,
    time: datetime | None = None,
    model: str | None = None,
    identity: str | None = None,
) -> Answer:
    """Stores one response that has just been received. It is not listed among the imports."""
    saved = saved_response(response)
    if saved.exported is not None:
        raise UnreadableError(_("This is a line of a Citelens export; import the whole file."))
    saved.prompt, saved.id, saved.model = prompt or saved.prompt, identity or saved.id, model or saved.model
    saved.time = time.astimezone() if time else saved.time
    importer = _importer(context, clock.now() / clock.SECOND, model)
    importer.add(saved)
    importer.flush()
    return saved.answer


@reads()
def past_imports(context: Context, limit: int | None = None) -> list[PastImport]:
    """Those that have something to undo, newest first."""
    return imports.past_imports(context.db, context.project.id, limit)


def _find(context: Context, number: int) -> tuple[int, PastImport]:
    if 0 < number < 2**31 and (found := imports.find_import(context.db, context.project.id, number)):
        return found
    raise NotFoundError(_("There is no import {number}, or it has been undone.", number=number))


@reads()
def past_import(context: Context, number: int) -> PastImport:
    return _find(context, number)[1]


@changes(Role.ADMIN)
def undo_import(context: Context, number: int) -> Undone:
    """If it is interrupted, the rest is still listed."""
    removed = undoing.undo(context.db, context.project.id, _find(context, number)[0])
    return Undone(removed, scrub_briefly(context.workspace))

"""Whether the figures are ready, and getting them ready.

Use cases that give figures take an `Edition`, so that all of a page is of one moment. A page gets its edition from
`prepare`, a download from `with_complete_figures`, and a command from `work_out`.
"""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from citelens import clock
from citelens.app.context import Context, reads
from citelens.errors import CitelensError, NotAllowedError, SnapshotGoneError
from citelens.i18n import _
from citelens.jobs import analysis
from citelens.model.selection import Edition, Facets, Subject
from citelens.store import prompts

if TYPE_CHECKING:
    from citelens.analytics.snapshot import Snapshot

T = TypeVar("T")
PAGE_PATIENCE_SECONDS = 2.0
DOWNLOAD_PATIENCE_SECONDS = 50.0
_SECONDS_BETWEEN_LOOKS = 0.25
_MOST_FRESH_STARTS = 3


class Readiness(Struct):
    edition: Edition | None  # None while there is nothing fit to show
    is_complete: bool  # if not, the edition lacks the latest changes, and must be shown as such
    asked_at: float  # for `progress`
    failure: str | None = None  # why the job could not bring it up to date


class AnalysisProgress(Struct):
    fraction: float | None  # None where it would tell of other projects
    is_over: bool  # `prepare` has news
    failure: str | None


def _edition(subject: Subject, snapshot: "Snapshot") -> Edition:
    from citelens.analytics import memory

    return Edition(subject, memory.hold(snapshot))


def _job(context: Context, subject: Subject) -> analysis.Job:
    return analysis.Job(context.workspace, analysis.whose(subject, context.project.id))


def _look(context: Context, subject: Subject) -> "Snapshot":
    from citelens.analytics.snapshot import Snapshot

    return Snapshot(context.workspace, analysis.whose(subject, context.project.id))


def _prepare(context: Context, subject: Subject, seconds: float, *, waits_for_many: bool) -> Readiness:
    asked = snapshot = _look(context, subject)
    if snapshot.is_current:
        return Readiness(_edition(subject, snapshot), is_complete=True, asked_at=asked.opened_at)
    job, deadline = _job(context, subject), time.monotonic() + seconds
    job.start()
    lacks_many = snapshot.lacks_many_calls_of(context.project.id)
    while waits_for_many or not lacks_many:
        # Others may keep the job going, so its files are watched as well as its end.
        has_ended = job.wait(min(_SECONDS_BETWEEN_LOOKS, seconds))
        snapshot = _look(context, subject)
        if snapshot.is_complete_as_of(asked.opened_at):
            return Readiness(_edition(subject, snapshot), is_complete=True, asked_at=asked.opened_at)
        if job.failure() or time.monotonic() >= deadline:
            break
        if has_ended:
            job.start()
    edition = _edition(subject, snapshot) if snapshot.may_be_shown and not lacks_many else None
    return Readiness(edition, is_complete=False, asked_at=asked.opened_at, failure=job.failure())


@reads()
def prepare(context: Context, subject: Subject) -> Readiness:
    """For a page. If the snapshot is behind, this starts the job, and waits a moment for a small change."""
    return _prepare(context, subject, PAGE_PATIENCE_SECONDS, waits_for_many=False)


@reads()
def progress(context: Context, subject: Subject, asked_at: float) -> AnalysisProgress:
    """For a page that is waiting for what was stored before it asked."""
    job = _job(context, subject)
    if failure := job.failure():
        return AnalysisProgress(None, is_over=False, failure=failure)
    is_over = job.wait(0) or _look(context, subject).is_complete_as_of(asked_at)
    is_of_others_too = subject is Subject.COST and context.is_limited
    return AnalysisProgress(None if is_of_others_too else job.fraction_done(), is_over, failure=None)


@reads()
def with_complete_figures(context: Context, subject: Subject, compute: Callable[[Edition], T]) -> T:
    """For a download, which is made long after its page. It waits for the job, and never settles for old figures."""

    def attempt() -> T:
        found = _prepare(context, subject, DOWNLOAD_PATIENCE_SECONDS, waits_for_many=True)
        if found.edition is None or not found.is_complete:
            raise CitelensError(found.failure or _("The figures are still being prepared. Try again shortly."))
        return compute(found.edition)

    for _start in range(_MOST_FRESH_STARTS):
        try:
            return attempt()
        except SnapshotGoneError:
            continue
    return attempt()


@reads()
def work_out(
    context: Context,
    subject: Subject,
    compute: Callable[[Edition], T],
    on_progress: Callable[[int, int], None] | None = None,
) -> T:
    """For a command, which does the job's work itself, so that its figures are complete with no worker running."""
    project_id = analysis.whose(subject, context.project.id)
    return analysis.read_current(
        context.workspace, project_id, lambda snapshot: compute(_edition(subject, snapshot)), on_progress
    )


@reads()
def analyse_soon(context: Context) -> None:
    """Say so after an import or an edit, and the figures may be ready before anyone asks for them."""
    analysis.analyse_soon(context.workspace, context.project.id)


@reads()
def facets(context: Context, edition: Edition, *, whole_workspace: bool = False) -> Facets:
    """What there is to filter by. Sets and tags are a project's, so the whole workspace has none."""
    from citelens.analytics import memory, selection

    if whole_workspace and context.is_limited:
        raise NotAllowedError(_("There is no such project, or it is not open to you."))
    project_id = context.project.id
    snapshot = analysis.snapshot_of(context.workspace, project_id, edition)
    zone = context.workspace.preferences().zone
    key = "facets", project_id, whole_workspace, str(zone), clock.day_of(clock.now(), zone)
    found = memory.remembered(
        snapshot, key, lambda: selection.facets(snapshot, context.viewpoint, whole_workspace=whole_workspace)
    )
    if whole_workspace:
        return found
    return replace(
        found, sets=prompts.set_names(context.db, project_id), tags=list(prompts.prompts_by_tag(context.db, project_id))
    )

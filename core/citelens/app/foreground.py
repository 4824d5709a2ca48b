"""A monitor's run that its caller owns and waits for, as `citelens run` does. It needs no worker and no queue."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module

from msgspec import Struct

from citelens import clock
from citelens.app.context import Context, changes
from citelens.errors import NotFoundError, StorageError
from citelens.i18n import _
from citelens.jobs import alerts, chores, lanes, presence, runs
from citelens.model.runs import Progress, RunState
from citelens.store.prompts import require_set
from citelens.store.runs import finish_if_done, pause_run, progress_if_any, prompts_to_ask

LONGEST_OUTAGE_SECONDS = 90
_LOOK_AGAIN_SECONDS = 0.25
# Importing these is most of what the check for alerts takes. pyarrow imports pandas when it is first used.
_NEEDED_FOR_ALERTS = ("citelens.analytics.shifts", "pyarrow", "pandas", "scipy.special")


@dataclass(frozen=True)
class Controls:
    """How the caller follows the run, and ends it early."""

    on_progress: Callable[[int, int], object] = lambda _settled, _total: None
    stopping: threading.Event = field(default_factory=threading.Event)  # pauses it, and lets the calls in flight end
    cancelling: threading.Event = field(default_factory=threading.Event)  # gives those up too


class Quote(Struct):
    calls: int
    cost: int  # in nanodollars, at list price


class Ending(Struct):
    progress: Progress | None  # None after an outage, or if the run was deleted with its project
    outage: str | None  # why the database could not be used, if that went on for too long
    unstored: int  # paid answers that the database never took
    had_ended: bool = False  # it was resumed with nothing left to ask


def _check_set(context: Context, set_id: int) -> None:
    with context.db.read() as connection:
        require_set(connection, context.project.id, set_id)


@changes()
def paused_run_of(context: Context, set_id: int) -> Progress | None:
    """The latest one that a new run would leave behind. Raises if the set has a run going."""
    _check_set(context, set_id)
    found = runs.open_runs(context.db, set_id)
    if any(each.run.state is RunState.RUNNING for each in found):
        raise runs.AlreadyRunningError(
            _("A run of this set is going already, or was ended a moment ago. --resume goes on with it from here.")
        )
    return found[0] if found else None


@changes()
def quote_run(context: Context, set_id: int, models: Sequence[str], repeats: int) -> Quote:
    """Raises if such a run could not start, so that nobody is asked to agree to it."""
    _check_set(context, set_id)
    with context.db.read() as connection:
        prompts = len(prompts_to_ask(connection, set_id))
    runs.check_plan(context.workspace, prompts, models, repeats)
    cost = runs.estimate_run(context.workspace, context.project.id, prompts, models, repeats)
    return Quote(prompts * len(models) * repeats, cost)


@changes()
def run_to_end(
    context: Context, set_id: int, models: Sequence[str], repeats: int, *, concurrency: int | None, controls: Controls
) -> Ending:
    workspace = context.workspace
    with presence.present(workspace) as owner:
        author = context.actor.name
        run = runs.start_run(
            workspace, context.project.id, set_id, models, repeats, author, owner=owner, concurrency=concurrency
        )
        return _Owner(context, run.id, owner, controls).see_through(run.concurrency)


@changes()
def resume_to_end(
    context: Context, set_id: int, *, retry_failed: bool, concurrency: int | None, controls: Controls
) -> Ending | None:
    """Takes the set's latest run over, even from another process. None if it has none."""
    _check_set(context, set_id)
    if (earlier := runs.run_to_resume(context.db, set_id, retry_failed=retry_failed)) is None:
        return None
    runs.check_plan(context.workspace, 1, earlier.models, 1)
    with presence.present(context.workspace) as owner:
        runs.resume_run(context.db, earlier.run.id, retry_failed=retry_failed, owner=owner, concurrency=concurrency)
        ending = _Owner(context, earlier.run.id, owner, controls).see_through(concurrency or earlier.run.concurrency)
    ending.had_ended = earlier.run.state is RunState.FINISHED and not (retry_failed and earlier.failures)
    return ending


class _Owner:
    """Asks a run until it stops running. An outage of the database is waited out, up to a limit."""

    def __init__(self, context: Context, run_id: int, worker: str, controls: Controls) -> None:
        self._context, self._run_id, self._worker, self._controls = context, run_id, worker, controls
        self._leaving = threading.Event()
        self._away_since: float | None = None
        self._outage: str | None = None
        self._has_looked_ahead = False

    def see_through(self, concurrency: int) -> Ending:
        workspace, unstored = self._context.workspace, 0
        while not self._leaving.is_set():
            with suppress(StorageError, NotFoundError):  # `_watch` meets them too
                stretch = lanes.ask_slots(
                    workspace,
                    self._run_id,
                    self._worker,
                    lanes=concurrency,
                    stopping=self._leaving,
                    on_tick=self._watch,
                )
                unstored += len(stretch.unstored)
                finish_if_done(workspace.db, self._run_id)
            self._watch(None)
            # If it goes on, another process has claimed its last slots. They come free if that one is dead.
            self._leaving.wait(_LOOK_AGAIN_SECONDS)
        if self._outage:
            return Ending(None, self._outage, unstored)
        chores.after_run(workspace, self._context.project.id)
        return Ending(progress_if_any(workspace.db, self._run_id), None, unstored)

    def _watch(self, stretch: lanes.Stretch | None) -> None:
        if stretch and self._controls.cancelling.is_set():
            stretch.cancel()
        if self._leaving.is_set():
            return
        trouble = stretch.trouble if stretch else None
        try:
            progress = progress_if_any(self._context.db, self._run_id)
        except StorageError as error:
            self._away_since = self._away_since or time.monotonic()
            trouble = time.monotonic() - self._away_since, str(error)
        else:
            self._away_since = None
            if progress:
                self._controls.on_progress(progress.settled, progress.total)
            # Another command may have taken the run over, and then it is that one's to finish.
            if progress is None or progress.run.state is not RunState.RUNNING or progress.run.owner != self._worker:
                self._leaving.set()
                return
        if trouble and trouble[0] > LONGEST_OUTAGE_SECONDS:
            self._outage = trouble[1]
            self._pause("storage", self._outage)
        elif self._controls.stopping.is_set():
            self._pause("user", None)
        elif not trouble and progress and not self._has_looked_ahead and progress.settled >= 2 * len(progress.models):
            self._look_ahead()

    def _look_ahead(self) -> None:
        """Once two prompts have answers, it shows whether the run will end with a comparison. Waiting time is free."""
        self._has_looked_ahead = True
        with suppress(StorageError):
            if alerts.has_weeks_to_compare(self._context.workspace, self._context.project.id, clock.now()):
                for module in _NEEDED_FOR_ALERTS:
                    import_module(module)

    def _pause(self, reason: str, detail: str | None) -> None:
        self._leaving.set()
        with suppress(StorageError):  # then the run pauses once its owner is found to be gone
            pause_run(self._context.db, self._run_id, reason, detail)

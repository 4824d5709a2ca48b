"""What a dashboard or `citelens worker` does unasked, all of it as jobs on DBOS.

Two jobs last as long as the process: its heartbeat, and its rounds. They read only our own tables, so they carry on the
moment that a database is back. A new run is announced at once; the rounds find whatever that missed.
"""

import secrets
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from citelens import clock, engines
from citelens.calling import paid_call
from citelens.errors import CitelensError
from citelens.jobs import analysis, chores, lanes, local, presence
from citelens.jobs.local import local_job
from citelens.jobs.runs import start_due_runs
from citelens.model.runs import Run
from citelens.store import runs, schedules
from citelens.store.ledger import give_up_on_lost_calls
from citelens.workspace import Workspace

_MINUTE = 60 * clock.SECOND
_DAILY_CHORES_DELAY_SECONDS = 30  # after a start, the first pages and runs need the processor more
_PATIENCE_SECONDS = 30  # for DBOS to launch; and at the end, for jobs other than paid calls


class Worker:
    """One to a process. One that does not serve asks no run and does no chore, but still tidies up after the dead."""

    def __init__(
        self, open_workspace: Callable[[], Workspace], *, serves: bool, concurrency: int | None = None
    ) -> None:
        """Opens and loads nothing, so that a server can make it before its first page."""
        global _current
        self.id = secrets.token_hex(8)
        self.serves = serves
        self.workspace: Workspace | None = None  # once it has started
        self.can_ask = False
        self.concurrency = concurrency or 0
        self.free_lanes = threading.Semaphore()  # over all its runs
        self.asking: list[int] = []  # the runs that it is in
        self.gone = threading.Event()
        self._open_workspace = open_workspace
        _current, local.home = self, local.Home(self.id, open_workspace, takes_shared_work=serves)

    def start(self) -> None:
        """If the database cannot be used it raises, and may be called again."""
        workspace = self._open_workspace()
        self.concurrency = self.concurrency or workspace.settings.concurrency
        self.free_lanes = threading.Semaphore(self.concurrency)
        can_ask = self.serves and bool(engines.connected_engines(workspace.settings))
        local.start(_first_job, workspace)
        local.wait(_first_job, workspace, seconds=_PATIENCE_SECONDS)
        if error := local.last_error(_first_job, workspace):
            raise CitelensError(error)
        presence.beat(workspace, self.id, serves_schedules=can_ask)
        # Before it asks anything, since this pauses runs that have stood still for hours.
        presence.bury_dead(workspace, self.id)
        self.workspace, self.can_ask, workspace.is_served = workspace, can_ask, True
        local.start(_keep_beating, workspace)
        local.start(_do_rounds, workspace)

    def stop(self, hurried: Callable[[], bool] = lambda: False) -> None:
        """Nothing more is sent. Calls on their way are paid for, so they end and are stored, unless it is hurried."""
        global _current
        local.stopping.set()
        while self.asking or paid_call.in_flight():
            (paid_call.cancel_all if hurried() else paid_call.wind_down)()
            time.sleep(0.05)
        self.gone.set()
        if workspace := self.workspace:
            local.wait(_keep_beating, workspace, seconds=presence.BEAT_SECONDS)
            local.attempt(lambda: presence.leave(workspace, self.id))
        # A process that exits while DuckDB is at work crashes, and a finished run's alerts would be lost.
        local.wait_for_all(_PATIENCE_SECONDS)
        if workflows := sys.modules.get("citelens.jobs.workflows"):
            workflows.close()
        _current = local.home = None
        local.stopping.clear()


_current: Worker | None = None


@local_job
def _first_job(_workspace: Workspace) -> None:
    """Launches DBOS, and shows that it works."""


def _serving(workspace: Workspace) -> Worker | None:
    worker = _current
    return worker if worker and worker.workspace is workspace else None


# Runs


def summon(workspace: Workspace, run_id: int) -> None:
    """Has a run asked at once that was just started or resumed. Further workers join it on their next round."""
    worker = _serving(workspace)
    if worker and worker.can_ask:
        local.start(_ask, workspace, run_id)
    elif workspace.settings.demo:
        local.start(_ask_without_worker, workspace, run_id)
    elif worker:
        local.start(_offer_to_others, workspace, run_id)


def serve_demo(workspace: Workspace, run_id: int) -> None:
    """For whoever sees a demo's run waiting, as after a restart: no worker's rounds reach a demo beside its own."""
    worker = _serving(workspace)
    if not (worker and worker.can_ask) and not local.is_running(_ask_without_worker, workspace, run_id):
        local.start(_ask_without_worker, workspace, run_id)


@local_job
def _offer_to_others(_workspace: Workspace, run_id: int) -> None:
    from citelens.jobs import workflows

    workflows.enqueue(workflows.RUNS, _ask, run_id)


@local_job
def _ask(workspace: Workspace, run_id: int) -> None:
    """One stretch lasts until no slot waits, so no lane idles. Each worker has its own, and claims share the slots."""
    worker = _serving(workspace)
    if worker is None or not worker.can_ask or (run := _open_to_workers(workspace, run_id)) is None:
        return
    # A run that was given a lower number than the usual one keeps to it.
    most = worker.concurrency if run.concurrency >= workspace.settings.concurrency else run.concurrency
    worker.asking.append(run_id)
    try:
        lanes.ask_slots(workspace, run_id, worker.id, lanes=most, stopping=local.stopping, shared=worker.free_lanes)
    finally:
        worker.asking.remove(run_id)
    _finish(workspace, run)


@local_job
def _ask_without_worker(workspace: Workspace, run_id: int) -> None:
    with presence.present(workspace) as name:
        if (run := _open_to_workers(workspace, run_id)) is None:
            return
        lanes.ask_slots(workspace, run_id, name, lanes=run.concurrency, stopping=local.stopping)
    _finish(workspace, run)


def _open_to_workers(workspace: Workspace, run_id: int) -> Run | None:
    return next((run for run in runs.runs_for_workers(workspace.db) if run.id == run_id), None)


def _finish(workspace: Workspace, run: Run) -> None:
    if runs.finish_if_done(workspace.db, run.id):
        chores.after_run(workspace, run.project_id)


def _join_runs(workspace: Workspace) -> None:
    for run in runs.runs_for_workers(workspace.db):
        # One whose last slots are all with other workers is theirs to finish.
        if not local.is_running(_ask, workspace, run.id) and not runs.only_waits_for_claims(workspace.db, run.id):
            local.start(_ask, workspace, run.id)


# On the clock


@local_job
def _keep_beating(workspace: Workspace) -> None:
    """Until the last call in flight is stored, or others would buy it again."""
    worker = _serving(workspace)
    while worker and not worker.gone.wait(presence.BEAT_SECONDS):
        local.attempt(partial(presence.beat, workspace, worker.id, serves_schedules=worker.can_ask))


@local_job
def _do_rounds(workspace: Workspace) -> None:
    """Goes by the clock's readings, so a jump of the clock makes one round and replays nothing."""
    worker, started = _serving(workspace), time.monotonic()
    last_minute = last_day = None

    def do_round(worker: Worker) -> None:
        nonlocal last_minute, last_day
        if not local.is_running(_keep_beating, workspace):  # DBOS could not start it
            local.start(_keep_beating, workspace)
        presence.bury_dead(workspace, worker.id)
        give_up_on_lost_calls(workspace.db)
        if (minute := clock.now() // _MINUTE) != last_minute:
            if worker.serves:
                schedules.follow_the_clock(workspace.db)
            local.start(_start_minutes_chores, workspace)
            last_minute = minute
        if (day := clock.now() // clock.DAY) != last_day and time.monotonic() > started + _DAILY_CHORES_DELAY_SECONDS:
            local.start(_start_days_chores, workspace)
            last_day = day
        if worker.can_ask:
            local.attempt(lambda: start_due_runs(workspace, clock.now()))
            _join_runs(workspace)

    while worker and not local.stopping.is_set():
        local.attempt(partial(do_round, worker))
        local.stopping.wait(presence.BEAT_SECONDS)


def _share_out(workspace: Workspace, chore: Callable[[Workspace], None], period: int) -> None:
    from citelens.jobs import workflows

    if (worker := _serving(workspace)) and worker.serves:
        # Named after its period, so that one of all the workers does it.
        workflows.enqueue(workflows.CHORES, chore, once_as=f"{chore.__name__}:{clock.now() // period}")


@local_job
def _start_minutes_chores(workspace: Workspace) -> None:
    from citelens.jobs import workflows

    _share_out(workspace, chores.every_minute, _MINUTE)
    workflows.sweep(lambda: presence.living(workspace))


@local_job
def _start_days_chores(workspace: Workspace) -> None:
    _share_out(workspace, chores.every_day, clock.DAY)
    analysis.keep_up(workspace)  # each machine has its own snapshots

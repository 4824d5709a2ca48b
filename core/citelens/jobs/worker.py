"""The process's worker: DBOS hands out slots and chores. Only ids pass through it."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import ClassVar

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID
from dbos import error as dbos_error
from filelock import FileLock
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from citelens import clock, engines
from citelens.calling import paid_call
from citelens.errors import StorageError
from citelens.jobs import chores, presence, runs
from citelens.model.runs import Run
from citelens.store import schedules
from citelens.store.ledger import give_up_on_lost_calls
from citelens.store.runs import finish_if_done
from citelens.store.tables import RUN, SLOT
from citelens.workspace import Workspace

# Pinned, so that an upgrade does not strand queued work. Raise it if a workflow's steps change.
APPLICATION_VERSION = "1"
_CHORES = "chores"
_CHORE_PERIODS = {"every_minute": 60 * clock.SECOND, "every_day": clock.DAY}
_DAILY_CHORES_DELAY_SECONDS = 30  # after a start, the first pages and runs need the processor more
_CHORE_PATIENCE_SECONDS = 30
_TICK_SECONDS = 0.25
_OPEN = ["ENQUEUED", "PENDING"]

_log = logging.getLogger(__name__)


@DBOS.workflow(name="fill_slot")
def _fill_slot(slot_id: int) -> None:
    Worker.current.fill(slot_id)


@DBOS.workflow(name="chore")
def _chore(_period: object, name: str) -> None:
    Worker.current.do_chore(getattr(Worker.current, name))


@lru_cache(maxsize=8)
def _tell_once(message: str, _minute: float) -> None:
    _log.warning("%s", message)


def _logging_errors(action: Callable[[], object]) -> None:
    try:
        action()
    except (StorageError, OperationalError) as error:
        # An outage fails several actions a second, and is told once a minute.
        _tell_once(
            str(error) if isinstance(error, StorageError) else "The queue's database is away.", time.monotonic() // 60
        )
    except Exception:
        _log.exception("Background work failed")


class Worker:
    """Serves the background runs, the schedules and the chores; or, for a command, only the run that it owns.

    One to a process.
    """

    current: ClassVar["Worker"]

    def __init__(self, workspace: Workspace, *, for_one_run: bool = False, concurrency: int | None = None) -> None:
        self.workspace = workspace
        # DBOS would take two processes with one id for a restart, and run their calls in flight again.
        self.id = secrets.token_hex(8)
        self.unstored: list[str] = []  # calls whose answers the database had not taken when the worker stopped
        self._for_one_run = for_one_run
        self._concurrency = concurrency or workspace.settings.concurrency
        self._lanes = threading.Semaphore(self._concurrency)
        self._can_call = bool(engines.connected_engines(workspace.settings))
        self._stopping = threading.Event()
        self._gone = threading.Event()
        self._queues: dict[str, int] = {}
        self._chores_done: dict[str, int] = {}
        self._chores_under_way: list[Callable[[], object]] = []
        self._failing: tuple[float, str] | None = None
        self._minute = threading.Lock()
        self._threads = [
            threading.Thread(target=each, daemon=True) for each in (self._keep_beating, self._keep_feeding)
        ]

    def _queue_of(self, run_id: int | None) -> str:
        return f"{'command' if self._for_one_run else 'run'}-{run_id}"

    def announce(self) -> None:
        """From now on it counts as alive, and may own a run."""
        if not self._threads[0].is_alive():
            self._beat()
            self._threads[0].start()

    def start(self, run_id: int | None = None) -> None:
        Worker.current = self
        database = self.workspace.db
        url = database.url.set(database=f"{database.url.database}.queue") if database.is_sqlite else database.url
        self.announce()
        # Before DBOS hands out what a killed process left in its queues.
        presence.bury_dead(self.workspace, self.id)
        DBOS(
            config={
                # Under a name of its own, a command's queue is hidden from every worker, even once the command is dead.
                "name": "citelens-command" if self._for_one_run else "citelens",
                "system_database_url": url.render_as_string(hide_password=False),
                "sys_db_pool_size": 5,
                "application_version": f"command-{APPLICATION_VERSION}" if self._for_one_run else APPLICATION_VERSION,
                "executor_id": self.id,
                "log_level": "CRITICAL",
            }
        )
        if self._for_one_run or not self._can_call:
            DBOS.listen_queues([self._queue_of(run_id) if self._for_one_run else _CHORES])
        # Two first launches at once would both create DBOS's tables.
        with FileLock(self.workspace.home / "launch.lock"):
            DBOS.launch()
        if not self._for_one_run:
            # DBOS's own schedules, if any are stored, would replay every minute that a clock skips.
            for name in _CHORE_PERIODS:
                DBOS.delete_schedule(name)
            DBOS.register_queue(_CHORES)
        self._threads[1].start()

    def stop(self) -> None:
        """Lets the calls in flight end, and hands the rest back. Cancelling them makes that quick."""
        self._stopping.set()
        if self._threads[1].is_alive():
            self._threads[1].join(presence.BEAT_SECONDS)
        for _lane in range(self._concurrency):
            while not self._lanes.acquire(timeout=_TICK_SECONDS):
                paid_call.wind_down()
        self._lanes.release(self._concurrency)
        self._gone.set()
        self._threads[0].join()
        _logging_errors(lambda: presence.leave(self.workspace, self.id))
        # A process that exits while DuckDB is at work crashes, and a finished run's alerts would be lost.
        give_up_at = time.monotonic() + _CHORE_PATIENCE_SECONDS
        while self._chores_under_way and time.monotonic() < give_up_at:
            time.sleep(0.05)
        # DBOS waits without end for a database that is away.
        closing = threading.Thread(target=_close_dbos, daemon=True)
        closing.start()
        closing.join(10)

    def storage_trouble(self) -> tuple[float, str] | None:
        """For how many seconds nothing could be written, or an answer has been held; and why."""
        held = [(each.ended_at, each.unsaved) for each in paid_call.in_flight() if each.unsaved and each.ended_at]
        since, cause = min([*held, *filter(None, [self._failing])], default=(None, ""))
        return None if since is None else (time.monotonic() - since, cause)

    def fill(self, slot_id: int) -> None:
        with self._lanes:
            if self._stopping.is_set():
                return
            try:
                outcome = slots.fill_slot(self.workspace, slot_id, self.id)
                if outcome and outcome.unsaved and outcome.answer:
                    self.unstored.append(outcome.key)
            except StorageError as error:
                # Nothing was sent, but the claim may have been committed just as the connection broke.
                self._failing = (self._failing or [time.monotonic()])[0], str(error)
                self._give_up(slot_id, pauses=False)
            except Exception as error:
                # Its text may quote a prompt.
                _log.warning("A call could not be recorded (%s), so its run is paused.", type(error).__name__)
                self._give_up(slot_id, pauses=True)
            else:
                self._failing = None

    def _give_up(self, slot_id: int, *, pauses: bool) -> None:
        """Keeps its lane, and so its slot out of the queue, until the database is back."""
        while True:
            with suppress(StorageError):
                slots.give_up_slot(self.workspace, slot_id, self.id, pauses=pauses)
                break
            if self._stopping.wait(1):
                return
        self._stopping.wait(1)

    def do_chore(self, chore: Callable[[], object]) -> None:
        self._chores_under_way.append(chore)
        try:
            if not self._gone.is_set():
                # DBOS would store the error, and its text may quote a prompt.
                _logging_errors(chore)
        finally:
            self._chores_under_way.remove(chore)

    def every_minute(self) -> None:
        # One that takes longer than a minute is not joined by the next.
        if self._minute.acquire(blocking=False):
            try:
                _forget_ended_workflows()
                chores.every_minute(self.workspace)
            finally:
                self._minute.release()

    def every_day(self) -> None:
        chores.every_day(self.workspace)

    def _beat(self) -> None:
        presence.beat(self.workspace, self.id, serves_schedules=not self._for_one_run and self._can_call)

    def _keep_beating(self) -> None:
        while not self._gone.wait(presence.BEAT_SECONDS):
            _logging_errors(self._beat)

    def _keep_feeding(self) -> None:
        started, next_round = time.monotonic(), 0.0
        while not self._stopping.is_set():
            if time.monotonic() >= next_round:
                _logging_errors(self._recover)
                if not self._for_one_run:
                    _logging_errors(lambda: self._start_what_is_due(time.monotonic() - started))
                next_round = time.monotonic() + presence.BEAT_SECONDS
            if self._can_call:
                _logging_errors(self._feed)
            self._stopping.wait(_TICK_SECONDS if self._queues else 1)

    def _start_what_is_due(self, seconds_up: float) -> None:
        for name, length in _CHORE_PERIODS.items():
            period = clock.now() // length
            if self._chores_done.get(name) != period and (
                name != "every_day" or seconds_up > _DAILY_CHORES_DELAY_SECONDS
            ):
                schedules.follow_the_clock(self.workspace.db)
                # Named after its period, so that one of all the workers does it.
                with SetWorkflowID(f"{name}-{period}"):
                    DBOS.enqueue_workflow(_CHORES, _chore, period, name)
                self._chores_done[name] = period
        if self._can_call:
            runs.start_due_runs(self.workspace, clock.now())

    def _recover(self) -> None:
        # Listed first: a worker that starts in between must not look dead.
        taken = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        living = presence.bury_dead(self.workspace, self.id)
        give_up_on_lost_calls(self.workspace.db)
        if orphans := [each.workflow_id for each in taken if each.executor_id not in living]:
            DBOS.delete_workflows(orphans)

    def _feed(self) -> None:
        mine = RUN.c.owner == self.id if self._for_one_run else RUN.c.owner.is_(None)
        running = self.workspace.db.load(Run, RUN.c.state == "running", mine)
        for queue in self._queues.keys() - {self._queue_of(run.id) for run in running}:
            left = DBOS.list_workflows(status="ENQUEUED", queue_name=queue, load_input=False, load_output=False)
            DBOS.delete_workflows([each.workflow_id for each in left])
            DBOS.delete_queue(queue)
            del self._queues[queue]
        for run in running:
            assert run.id is not None
            if not finish_if_done(self.workspace.db, run.id):
                self._queue_missing(run)
            elif not self._for_one_run:
                threading.Thread(
                    target=self.do_chore, args=[lambda: chores.after_run(self.workspace)], daemon=True
                ).start()

    def _queue_missing(self, run: Run) -> None:
        """Keeps a short stretch of the run's waiting slots in its queue."""
        queue = self._queue_of(run.id)
        if self._queues.get(queue) != run.concurrency or DBOS.retrieve_queue(queue) is None:
            # Twice as many are taken as can run, so that a lane never waits for the queue's next poll.
            DBOS.register_queue(queue, worker_concurrency=2 * run.concurrency, polling_interval_sec=0.1)
            self._queues[queue] = run.concurrency
        listed = DBOS.list_workflows(status=_OPEN, queue_name=queue, load_input=False, load_output=False)
        room = max(2 * run.concurrency, 50) - sum(each.status == "ENQUEUED" for each in listed)
        queued = {int(each.workflow_id.split("-")[1]) for each in listed}
        waiting = select(SLOT.c.id).where(SLOT.c.run_id == run.id, SLOT.c.state == "waiting", SLOT.c.id.not_in(queued))
        for (slot_id,) in self.workspace.db.rows(waiting.order_by(SLOT.c.id).limit(max(room, 0))):
            with (
                suppress(dbos_error.DBOSQueueDeduplicatedError),
                SetWorkflowID(f"slot-{slot_id}-{secrets.token_hex(4)}"),
                SetEnqueueOptions(deduplication_id=str(slot_id)),
            ):
                DBOS.enqueue_workflow(queue, _fill_slot, slot_id)


def _forget_ended_workflows() -> None:
    """A chore's row keeps other workers from doing it again, so it stays a while."""
    ended = DBOS.list_workflows(status=["SUCCESS", "ERROR"], load_input=False, load_output=False, limit=20_000)
    now = clock.now()
    DBOS.delete_workflows(
        [each.workflow_id for each in ended if each.name != "chore" or abs(now - (each.created_at or 0)) > clock.HOUR]
    )


def _close_dbos() -> None:
    _logging_errors(_forget_ended_workflows)
    DBOS.destroy(workflow_completion_timeout_sec=0)

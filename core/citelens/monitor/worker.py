"""The process's worker: DBOS hands out slots and keeps the clock. Only ids pass through it."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import ClassVar

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID
from dbos import error as dbos_error
from filelock import FileLock
from sqlalchemy import select

from citelens import clock, engines
from citelens.errors import StorageError
from citelens.monitor import chores, presence, runs, slots
from citelens.store.tables import RUN, SLOT, Run
from citelens.workspace import Workspace

# Pinned, so that an upgrade does not strand queued work. Raise it if a workflow's steps change.
APPLICATION_VERSION = "1"
_CHORES = "chores"
_TICK_SECONDS = 0.25
_OPEN = ["ENQUEUED", "PENDING"]

_log = logging.getLogger(__name__)


def _queue_of(run_id: int | None) -> str:
    return f"run-{run_id}"


@DBOS.workflow(name="fill_slot")
def _fill_slot(slot_id: int) -> None:
    Worker.current.fill(slot_id)


@DBOS.workflow(name="chore")
def _chore(_due: datetime, name: str) -> None:
    # DBOS would store the error, and its text may quote a prompt.
    _logging_errors(getattr(Worker.current, name))


def _logging_errors(action: Callable[[], object]) -> None:
    try:
        action()
    except StorageError as error:
        _log.warning("%s", error)
    except Exception:
        _log.exception("Background work failed")


class Worker:
    """Serves every run, the schedules and the chores; or, given `only_run`, just that run. One to a process."""

    current: ClassVar["Worker"]

    def __init__(self, workspace: Workspace, *, only_run: int | None = None, concurrency: int | None = None) -> None:
        self.workspace = workspace
        # DBOS would take two processes with one id for a restart, and run their calls in flight again.
        self.id = secrets.token_hex(8)
        self._only_run = only_run
        self._concurrency = concurrency or workspace.settings.concurrency
        self._lanes = threading.Semaphore(self._concurrency)
        self._can_call = bool(engines.connected_engines(workspace.settings))
        self._stopping = threading.Event()
        self._gone = threading.Event()
        self._queues: dict[str, int] = {}
        self._unrecorded: list[int] = []
        self._minute = threading.Lock()
        self._threads = [
            threading.Thread(target=each, daemon=True) for each in (self._keep_beating, self._keep_feeding)
        ]

    def start(self) -> None:
        Worker.current = self
        database = self.workspace.db
        url = database.url.set(database=f"{database.url.database}.queue") if database.is_sqlite else database.url
        self._beat()
        self._threads[0].start()
        DBOS(
            config={
                "name": "citelens",
                "system_database_url": url.render_as_string(hide_password=False),
                "sys_db_pool_size": 5,
                "application_version": APPLICATION_VERSION,
                "executor_id": self.id,
                "log_level": "ERROR",
            }
        )
        if self._only_run is not None or not self._can_call:
            DBOS.listen_queues([_CHORES if self._only_run is None else _queue_of(self._only_run)])
        # Two first launches at once would both create DBOS's tables.
        with FileLock(self.workspace.home / "launch.lock"):
            DBOS.launch()
        if self._only_run is None:
            DBOS.register_queue(_CHORES)
            DBOS.apply_schedules(
                [
                    {
                        "schedule_name": name,
                        "workflow_fn": _chore,
                        "schedule": cron,
                        "context": name,
                        "queue_name": _CHORES,
                    }
                    for name, cron in (("every_minute", "* * * * *"), ("every_day", "17 3 * * *"))
                ]
            )
            self._start_due_runs()
            # A process that is never up at night still has to erase on time.
            catch_up = threading.Timer(30, _logging_errors, [self.every_day])
            catch_up.daemon = True
            catch_up.start()
        self._threads[1].start()

    def stop(self) -> None:
        """Lets the calls in flight end, and hands the rest back."""
        self._stopping.set()
        self._threads[1].join()
        for _lane in range(self._concurrency):
            self._lanes.acquire()
        self._lanes.release(self._concurrency)
        self._gone.set()
        self._threads[0].join()
        _logging_errors(_forget_ended_workflows)
        DBOS.destroy(workflow_completion_timeout_sec=0)
        presence.leave(self.workspace, self.id)

    def fill(self, slot_id: int) -> None:
        with self._lanes:
            if self._stopping.is_set():
                return
            try:
                slots.fill_slot(self.workspace, slot_id, self.id)
            except Exception as error:
                _log.warning(
                    "A call could not be recorded: %s", error if isinstance(error, StorageError) else type(error)
                )
                self._unrecorded.append(slot_id)
                self._stopping.wait(5)

    def every_minute(self) -> None:
        self._start_due_runs()
        # Ticks that queued up while nothing was serving collapse into one.
        if self._minute.acquire(blocking=False):
            try:
                _forget_ended_workflows()
                chores.every_minute(self.workspace)
            finally:
                self._minute.release()

    def every_day(self) -> None:
        chores.every_day(self.workspace)

    def _start_due_runs(self) -> None:
        if self._can_call:
            runs.start_due_runs(self.workspace, clock.now())

    def _beat(self) -> None:
        presence.beat(self.workspace, self.id, serves_schedules=self._only_run is None and self._can_call)

    def _keep_beating(self) -> None:
        while not self._gone.wait(presence.BEAT_SECONDS):
            _logging_errors(self._beat)

    def _keep_feeding(self) -> None:
        next_burial = 0.0
        while self._can_call and not self._stopping.is_set():
            if time.monotonic() >= next_burial:
                _logging_errors(self._recover)
                next_burial = time.monotonic() + presence.BEAT_SECONDS
            _logging_errors(self._feed)
            self._stopping.wait(_TICK_SECONDS if self._queues else 1)

    def _recover(self) -> None:
        # Listed first: a worker that starts in between must not look dead.
        taken = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        living = presence.bury_dead(self.workspace, self.id)
        if orphans := [each.workflow_id for each in taken if each.executor_id not in living]:
            DBOS.delete_workflows(orphans)
        while self._unrecorded:
            with self.workspace.db.write() as connection:
                slots.release(connection, SLOT.c.id == self._unrecorded[0], SLOT.c.worker == self.id)
            self._unrecorded.pop(0)

    def _feed(self) -> None:
        mine = () if self._only_run is None else (RUN.c.id == self._only_run,)
        running = self.workspace.db.load(Run, RUN.c.state == "running", *mine)
        for queue in self._queues.keys() - {_queue_of(run.id) for run in running}:
            left = DBOS.list_workflows(status="ENQUEUED", queue_name=queue, load_input=False, load_output=False)
            DBOS.delete_workflows([each.workflow_id for each in left])
            DBOS.delete_queue(queue)
            del self._queues[queue]
        for run in running:
            assert run.id is not None
            if not runs.finish_if_done(self.workspace.db, run.id):
                self._queue_missing(run)
            elif self._only_run is None:
                threading.Thread(
                    target=_logging_errors, args=[lambda: chores.after_run(self.workspace)], daemon=True
                ).start()

    def _queue_missing(self, run: Run) -> None:
        """Keeps a short stretch of the run's waiting slots in its queue."""
        queue = _queue_of(run.id)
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
    """A tick's row keeps other workers from firing it again, so it stays a while."""
    ended = DBOS.list_workflows(status=["SUCCESS", "ERROR"], load_input=False, load_output=False, limit=20_000)
    old = clock.now() - clock.HOUR
    DBOS.delete_workflows([each.workflow_id for each in ended if each.name != "chore" or (each.created_at or 0) < old])

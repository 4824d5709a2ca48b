"""The one module that knows DBOS. It is slow to import, so others import it only when there is work for it.

DBOS's rows only say who should look at what: our own tables say what is claimed and paid for. So a workflow that was
cut off is deleted rather than replayed, and its work is found again from those tables.
"""

import atexit
import concurrent.futures.thread
import logging
import secrets
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from dbos import DBOS, SetWorkflowID, WorkflowStatus
from filelock import FileLock

from citelens import clock, engines
from citelens.jobs import local
from citelens.store.database import storage_error

RUNS, CHORES = "runs", "chores"  # the queues; only a process with a key takes from the first
_POLLING_SECONDS = {RUNS: 0.5, CHORES: 2.0}
_NAME = "citelens"
_NAME_OF_OLD_COMMANDS = "citelens-command"
# Pinned, so that an upgrade does not strand queued work. Raise it if a workflow's arguments change.
_VERSION = "2"
_CLOSING_SECONDS = 10

_log = logging.getLogger(__name__)
_launching = threading.Lock()
_launched = threading.Event()
_scratch = ExitStack()
atexit.register(_scratch.close)


@DBOS.workflow(name="local_job")
def _local_job(ticket: int, _name: str, _ids: tuple[object, ...]) -> None:
    local.do(ticket)


@DBOS.workflow(name="shared_job")
def _shared_job(name: str, ids: tuple[object, ...]) -> None:
    local.attempt(lambda: local.do_shared(name, ids))


@contextmanager
def _plain_errors() -> Iterator[None]:
    """DBOS lets some of its driver's errors through, as when a disk is full."""
    try:
        yield
    except Exception as error:
        if cause := getattr(error, "orig", None):
            raise storage_error(cause) from error
        raise


def _configure(url: str) -> None:
    DBOS(
        config={
            "name": _NAME,
            "system_database_url": url,
            "sys_db_pool_size": 5,
            "application_version": _VERSION,
            # DBOS would take two processes with one id for a restart, and run the first one's workflows again.
            "executor_id": local.home.process_id if local.home else secrets.token_hex(8),
            "log_level": "CRITICAL",
        }
    )


def _launch_shared(home: local.Home) -> None:
    workspace = home.open_workspace()
    database, can_call = workspace.db, engines.connected_engines(workspace.settings)
    url = database.url.set(database=f"{database.url.database}.queue") if database.is_sqlite else database.url
    _configure(url.render_as_string(hide_password=False))
    DBOS.listen_queues(([RUNS, CHORES] if can_call else [CHORES]) if home.takes_shared_work else [])
    # Two first launches at once would both create DBOS's tables.
    with FileLock(workspace.home / "launch.lock"):
        DBOS.launch()
    # Release 0.1 stored schedules with DBOS, which replays every tick that a clock skips.
    for schedule in DBOS.list_schedules():
        DBOS.delete_schedule(schedule["schedule_name"])


def _launch_alone() -> None:
    folder = _scratch.enter_context(tempfile.TemporaryDirectory(prefix="citelens-jobs-", ignore_cleanup_errors=True))
    _configure(f"sqlite:///{folder}/queue")
    DBOS.launch()


def _launch() -> None:
    """Once in a process. If it has no queues to share, or cannot use them, its own jobs must still run."""
    with _launching:
        if _launched.is_set():
            return
        if local.home is None:
            _launch_alone()
        else:
            try:
                _launch_shared(local.home)
            except Exception as error:
                # The text may hold the database's address.
                _log.warning(
                    "The shared queue cannot be used (%s), so this process keeps its own.", type(error).__name__
                )
                DBOS.destroy()
                _launch_alone()
        for queue, seconds in _POLLING_SECONDS.items():
            DBOS.register_queue(queue, polling_interval_sec=seconds)
        _launched.set()


@_plain_errors()
def start_here(ticket: int, name: str, ids: tuple[object, ...]) -> None:
    """Call it on a daemon thread. DBOS's threads take after it, and so cannot keep a process from exiting."""
    _launch()
    DBOS.start_workflow(_local_job, ticket, name, ids)


@_plain_errors()
def enqueue(queue: str, job: Callable[..., object], *ids: int, once_as: str | None = None) -> None:
    """For any one process to run. Of all that are enqueued within an hour with the same `once_as`, one runs."""
    with SetWorkflowID(once_as or f"{queue}-{secrets.token_hex(8)}"):
        DBOS.enqueue_workflow(queue, _shared_job, local.name_of(job), ids)


def _is_of_no_use(workflow: WorkflowStatus, living: Collection[str]) -> bool:
    if workflow.app_version != _VERSION or workflow.name not in ("local_job", "shared_job"):
        return True  # an earlier release left it
    if workflow.status == "PENDING":
        return workflow.executor_id not in living
    # A chore's row keeps other workers from doing it again, so it stays a while.
    is_kept = workflow.status == "ENQUEUED" or workflow.queue_name == CHORES
    return not is_kept or abs(clock.now() - (workflow.created_at or 0)) > clock.HOUR


@_plain_errors()
def sweep(living: Callable[[], Collection[str]]) -> None:
    """Deletes the workflows that have ended, and those of dead processes."""
    # Listed first: a process that starts in between must not look dead.
    listed = DBOS.list_workflows(
        application_name=[_NAME, _NAME_OF_OLD_COMMANDS], load_input=False, load_output=False, limit=20_000
    )
    alive = living()
    DBOS.delete_workflows([each.workflow_id for each in listed if _is_of_no_use(each, alive)])
    for queue in DBOS.list_queues():
        if queue.name not in _POLLING_SECONDS:
            DBOS.delete_queue(queue.name)


def close() -> None:
    """Returns within seconds, although DBOS waits without end for a database that is away."""

    def destroy() -> None:
        with _launching:
            _launched.clear()
            DBOS.destroy()
            _scratch.close()

    closing = threading.Thread(target=destroy, daemon=True)
    closing.start()
    closing.join(_CLOSING_SECONDS)
    # Python would wait at exit for every thread of a pool, even one that is still trying to reach that database.
    with suppress(AttributeError):
        waited_for = concurrent.futures.thread._threads_queues
        for thread in [each for each in waited_for if each.name.startswith("dbos-executor")]:
            waited_for.pop(thread, None)  # type: ignore[attr-defined]

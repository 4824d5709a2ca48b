"""Which processes are alive, so that the claims and runs of a dead one are freed.

One whose own heartbeat is late cannot judge the others': the database, or the machine, may have stalled for all.
"""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from citelens import clock
from citelens.errors import StorageError
from citelens.store import runs, slots, workers
from citelens.workspace import Workspace

BEAT_SECONDS = 2


def _timeout(workspace: Workspace) -> int:
    return round(workspace.settings.worker_timeout * clock.SECOND)


def beat(workspace: Workspace, worker: str, *, serves_schedules: bool) -> None:
    timeout = _timeout(workspace)
    with workspace.db.write() as transaction:
        until = clock.now() + timeout
        if workers.is_late(transaction, worker, timeout):
            workers.keep_all_alive(transaction, until)
        workers.keep_alive(transaction, worker, until, serves_schedules=serves_schedules)


def announce(workspace: Workspace) -> str:
    """A new id that may own a run. It counts as alive for one timeout, within which `present` must take it up."""
    worker = secrets.token_hex(8)
    beat(workspace, worker, serves_schedules=False)
    return worker


def bury_dead(workspace: Workspace, judge: str) -> set[str]:
    """Frees what the dead had claimed. Returns the living."""
    timeout = _timeout(workspace)
    with workspace.db.write() as transaction:
        if not workers.is_late(transaction, judge, timeout):
            workers.remove_dead(transaction, timeout)
        living = workers.listed(transaction)
        slots.release_all_but(transaction, living)
        runs.pause_abandoned(transaction, living)
    return living


def leave(workspace: Workspace, worker: str) -> None:
    """Hands back what it has claimed. A run that it still owns stops."""
    with workspace.db.write() as transaction:
        workers.remove(transaction, worker)
        slots.release_of(transaction, worker)
        runs.pause_abandoned(transaction, workers.listed(transaction))


@contextmanager
def present(workspace: Workspace, worker: str | None = None) -> Iterator[str]:
    """For a caller that asks a run itself: it counts as alive for as long as the block lasts. Gives its id.

    It also buries the dead meanwhile, since a run that it took over may be waiting for what they had claimed.
    """
    name, ended = worker or announce(workspace), threading.Event()

    def keep_beating() -> None:
        while not ended.wait(BEAT_SECONDS):
            with suppress(StorageError):  # the caller meets the same outage, and tells of it
                beat(workspace, name, serves_schedules=False)
                bury_dead(workspace, name)

    beating = threading.Thread(target=keep_beating, daemon=True)
    beating.start()
    try:
        if worker is None:
            bury_dead(workspace, name)
        yield name
    finally:
        ended.set()
        beating.join()
        with suppress(StorageError):  # then it is found dead, to the same effect
            leave(workspace, name)


def living(workspace: Workspace) -> set[str]:
    """Those that have not been buried."""
    with workspace.db.read() as connection:
        return workers.listed(connection)


def is_served(workspace: Workspace) -> bool:
    """Whether any process would start a due schedule."""
    return workers.any_serves_schedules(workspace.db, _timeout(workspace))

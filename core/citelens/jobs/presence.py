"""Which workers are alive.

A worker whose own heartbeat is late cannot judge the others': the database, or the machine, may have stalled for all.
"""

from sqlalchemy import ColumnElement, Connection, exists, select

from citelens import clock
from citelens.jobs.runs import pause_abandoned
from citelens.jobs.slots import release
from citelens.store.database import save
from citelens.store.tables import SLOT, WORKER, Heartbeat
from citelens.workspace import Workspace

BEAT_SECONDS = 2


def _timeout(workspace: Workspace) -> int:
    return round(workspace.settings.worker_timeout * clock.SECOND)


def _is_alive(workspace: Workspace) -> ColumnElement[bool]:
    """A heartbeat that reaches far ahead was set by a wrong clock."""
    now = clock.now()
    return WORKER.c.alive_until.between(now + 1, now + _timeout(workspace) + clock.HOUR)


def _is_late(workspace: Workspace, connection: Connection, worker: str) -> bool:
    late = WORKER.c.alive_until < clock.now() + _timeout(workspace) // 2
    return bool(connection.scalar(select(exists().where(WORKER.c.id == worker, late))))


def beat(workspace: Workspace, worker: str, *, serves_schedules: bool) -> None:
    with workspace.db.write() as connection:
        until = clock.now() + _timeout(workspace)
        if _is_late(workspace, connection, worker):
            connection.execute(WORKER.update().values(alive_until=until))
        save(connection, Heartbeat(id=worker, alive_until=until, serves_schedules=serves_schedules))


def bury_dead(workspace: Workspace, judge: str) -> set[str]:
    """Frees what dead workers had claimed. Returns the living."""
    with workspace.db.write() as connection:
        if not _is_late(workspace, connection, judge):
            connection.execute(WORKER.delete().where(~_is_alive(workspace)))
        living = set(connection.scalars(select(WORKER.c.id)))
        release(connection, SLOT.c.worker.not_in(living))
        pause_abandoned(connection, living)
    return living


def leave(workspace: Workspace, worker: str) -> None:
    with workspace.db.write() as connection:
        connection.execute(WORKER.delete().where(WORKER.c.id == worker))
        release(connection, SLOT.c.worker == worker)


def is_served(workspace: Workspace) -> bool:
    """Whether any process would start a due schedule."""
    return bool(workspace.db.value(select(exists().where(_is_alive(workspace), WORKER.c.serves_schedules))))

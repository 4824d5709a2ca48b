"""Which workers are alive."""

from sqlalchemy import exists, select

from citelens import clock
from citelens.monitor.slots import release
from citelens.store.database import save
from citelens.store.tables import SLOT, WORKER, Worker
from citelens.workspace import Workspace

BEAT_SECONDS = 2


def beat(workspace: Workspace, worker: str, *, serves_schedules: bool) -> None:
    until = clock.now() + round(workspace.settings.worker_timeout * clock.SECOND)
    with workspace.db.write() as connection:
        save(connection, Worker(id=worker, alive_until=until, serves_schedules=serves_schedules))


def bury_dead(workspace: Workspace, leaving: str | None = None) -> set[str]:
    """Frees what dead workers had claimed. Returns the living."""
    with workspace.db.write() as connection:
        connection.execute(WORKER.delete().where((WORKER.c.alive_until <= clock.now()) | (WORKER.c.id == leaving)))
        living = set(connection.scalars(select(WORKER.c.id)))
        release(connection, SLOT.c.worker.not_in(living))
    return living


def is_served(workspace: Workspace) -> bool:
    """Whether any process would start a due schedule."""
    alive = WORKER.c.alive_until > clock.now()
    return bool(workspace.db.value(select(exists().where(alive, WORKER.c.serves_schedules))))

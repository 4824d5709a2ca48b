"""Which workers are alive."""

from sqlalchemy import exists, select

from citelens import clock
from citelens.monitor.slots import release
from citelens.store.database import Database, save
from citelens.store.tables import SLOT, WORKER, Worker

BEAT_SECONDS = 2
DEAD_AFTER = 20 * clock.SECOND


def beat(database: Database, worker: str, *, serves_schedules: bool) -> None:
    with database.write() as connection:
        save(connection, Worker(id=worker, seen_at=clock.now(), serves_schedules=serves_schedules))


def bury_dead(database: Database, leaving: str | None = None) -> set[str]:
    """Frees what dead workers had claimed. Returns the living."""
    with database.write() as connection:
        connection.execute(
            WORKER.delete().where((WORKER.c.seen_at <= clock.now() - DEAD_AFTER) | (WORKER.c.id == leaving))
        )
        living = set(connection.scalars(select(WORKER.c.id)))
        release(connection, SLOT.c.worker.not_in(living))
    return living


def is_served(database: Database) -> bool:
    """Whether any process would start a due schedule."""
    alive = WORKER.c.seen_at > clock.now() - DEAD_AFTER
    return bool(database.value(select(exists().where(alive, WORKER.c.serves_schedules))))

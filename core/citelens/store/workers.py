"""Heartbeats: each process that may hold a claim says until when it counts as alive."""

from sqlalchemy import ColumnElement, Connection, exists, select

from citelens import clock
from citelens.store.database import Database, save
from citelens.store.tables import WORKER, Heartbeat


def _is_alive(timeout: int) -> ColumnElement[bool]:
    """A heartbeat that reaches far ahead was set by a wrong clock."""
    now = clock.now()
    return WORKER.c.alive_until.between(now + 1, now + timeout + clock.HOUR)


def is_late(connection: Connection, worker: str, timeout: int) -> bool:
    """Whether half of its time has passed with no heartbeat."""
    late = WORKER.c.alive_until < clock.now() + timeout // 2
    return bool(connection.scalar(select(exists().where(WORKER.c.id == worker, late))))


def keep_alive(transaction: Connection, worker: str, until: int, *, serves_schedules: bool) -> None:
    save(transaction, Heartbeat(id=worker, alive_until=until, serves_schedules=serves_schedules))


def keep_all_alive(transaction: Connection, until: int) -> None:
    transaction.execute(WORKER.update().values(alive_until=until))


def remove(transaction: Connection, worker: str) -> None:
    transaction.execute(WORKER.delete().where(WORKER.c.id == worker))


def remove_dead(transaction: Connection, timeout: int) -> None:
    transaction.execute(WORKER.delete().where(~_is_alive(timeout)))


def listed(connection: Connection) -> set[str]:
    return set(connection.scalars(select(WORKER.c.id)))


def any_serves_schedules(database: Database, timeout: int) -> bool:
    return bool(database.value(select(exists().where(_is_alive(timeout), WORKER.c.serves_schedules))))

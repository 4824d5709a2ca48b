"""Stored alerts."""

from typing import Any

from sqlalchemy import Connection, func, select

from citelens import clock
from citelens.store.database import Database, insert
from citelens.store.tables import ALERT, Alert


def raise_alert(connection: Connection, kind: str, event: str, **values: Any) -> None:
    """Does nothing if this event has been raised before."""
    row = {
        "key": f"{kind}:{event}",
        "at": clock.now(),
        "kind": kind,
        "values": values,
        "seen": False,
        "delivered": False,
    }
    connection.execute(insert(connection, ALERT).on_conflict_do_nothing(), row)


def recent_alerts(database: Database, limit: int = 50) -> list[Alert]:
    return database.load(Alert, order=ALERT.c.id.desc(), limit=limit)


def unseen_alerts(database: Database) -> int:
    return int(database.value(select(func.count()).where(~ALERT.c.seen)))


def mark_alerts_seen(database: Database) -> None:
    database.change(ALERT.update().where(~ALERT.c.seen).values(seen=True))

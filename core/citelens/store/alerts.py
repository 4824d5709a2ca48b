"""Stored alerts."""

from typing import Any

from sqlalchemy import Connection, func, select

from citelens import clock
from citelens.model.monitoring import Alert
from citelens.store.database import Database, insert
from citelens.store.tables import ALERT


def raise_alert(connection: Connection, project_id: int | None, kind: str, event: str, **values: Any) -> None:
    """Does nothing if this event has been raised before."""
    row = {
        "key": f"{kind}:{event}",
        "project_id": project_id,
        "at": clock.now(),
        "kind": kind,
        "values": values,
        "seen": False,
        "delivered": False,
    }
    connection.execute(insert(connection, ALERT).on_conflict_do_nothing(), row)


def recent_alerts(database: Database, project_id: int, limit: int = 50) -> list[Alert]:
    return database.load(Alert, order=ALERT.c.id.desc(), limit=limit)


def unseen_alerts(database: Database, project_id: int) -> int:
    return int(database.value(select(func.count()).where(~ALERT.c.seen)))


def mark_alerts_seen(database: Database, project_id: int) -> None:
    database.change(ALERT.update().where(~ALERT.c.seen).values(seen=True))

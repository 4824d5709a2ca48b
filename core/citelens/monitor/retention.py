"""Erases old text and links, and Gemini's sources on request. Counts and costs stay."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, and_, func, or_, select

from citelens import clock
from citelens.analytics.findings import Findings, analyse_new
from citelens.analytics.snapshot import Snapshot
from citelens.store import calls
from citelens.store.database import Database
from citelens.store.tables import ALERT, CALL, FINDING
from citelens.workspace import Workspace

_BATCH = 1_000
_GEMINI_SOURCES = and_(
    CALL.c.sources_kept,
    CALL.c.answer.is_not(None),
    or_(CALL.c.engine == "gemini", func.lower(CALL.c.model).contains("gemini")),
)


def _expired(history_days: int, monitoring_days: int, now: int) -> ColumnElement[bool]:
    is_history = CALL.c.origin == "playground"
    return and_(
        CALL.c.at < now - min(history_days, monitoring_days) * clock.DAY,
        or_(
            is_history & (CALL.c.at < now - history_days * clock.DAY),
            ~is_history & (CALL.c.at < now - monitoring_days * clock.DAY),
        ),
        CALL.c.removed.is_(None),
        CALL.c.text.is_not(None),
    )


def would_erase(database: Database, history_days: int, monitoring_days: int) -> int:
    return int(database.value(select(func.count()).where(_expired(history_days, monitoring_days, clock.now()))))


def _each(database: Database, which: ColumnElement[bool], erase: Callable[[Connection, Any], None]) -> int:
    ids = [row.id for row in database.rows(select(CALL.c.id).where(which))]
    query = select(*CALL.c["id", "at", "answer"], FINDING.c.body).outerjoin(FINDING, FINDING.c.call_id == CALL.c.id)
    for start in range(0, len(ids), _BATCH):
        with database.write() as connection:
            rows = connection.execute(query.where(CALL.c.id.in_(ids[start : start + _BATCH]), which)).all()
            for row in rows:
                erase(connection, row)
            calls.touch(connection, (row.at for row in rows))
    return len(ids)


def _erase_text(connection: Connection, row: Any) -> None:
    skeleton = calls.pack_for_pricing(calls.unpack(row.answer, None))
    values = {"removed": "erased", "text": None, "detail": None, "answer": skeleton}
    connection.execute(CALL.update().where(CALL.c.id == row.id), values)
    if row.body:
        found = msgspec.json.decode(row.body, type=Findings)
        found.queries = []
        for cited in found.cited:
            cited.page = None
        connection.execute(FINDING.update().where(FINDING.c.call_id == row.id), {"body": calls.to_json(found)})


def _erase_sources(connection: Connection, row: Any) -> None:
    answer = calls.pack(calls.without_sources(calls.unpack(row.answer, None)))
    connection.execute(CALL.update().where(CALL.c.id == row.id), {"answer": answer, "sources_kept": False})
    connection.execute(FINDING.delete().where(FINDING.c.call_id == row.id))


def scrub(workspace: Workspace) -> None:
    """Removes the copies that an UPDATE leaves behind: old snapshot files, logs, dead rows, migration backups."""
    Snapshot(workspace, with_brands=False).remove_old_files(grace=0)
    database = workspace.db
    with database.read() as connection:
        if database.is_sqlite:
            # `secure_delete` has zeroed the freed pages; their old images are still in the log.
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            path = Path(database.url.database or "")
            for backup in path.parent.glob("*.before-*"):
                if backup.name.startswith(f"{path.name}.before-"):
                    backup.unlink()
        else:
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql('VACUUM FULL "call", finding')


def apply_retention(workspace: Workspace, now: int) -> int:
    preferences = workspace.preferences()
    expired = _expired(preferences.history_days, preferences.monitoring_days, now)
    analyse_new(workspace.db, expired)
    if erased := _each(workspace.db, expired, _erase_text):
        scrub(workspace)
    return erased


def erase_gemini_sources(workspace: Workspace) -> int:
    erased = _each(workspace.db, _GEMINI_SOURCES, _erase_sources)
    workspace.db.change(ALERT.delete().where(ALERT.c.kind == "new_domain"))
    scrub(workspace)
    return erased

"""The record of which erasures have yet to be scrubbed; see `jobs.scrubbing`."""

import secrets

from sqlalchemy import Connection, exists, select

from citelens.model.calls import CallStatus
from citelens.model.runs import RunState
from citelens.store.database import Database, save
from citelens.store.old_rows import ERASURE_MARK
from citelens.store.tables import CALL, PREFERENCE, RUN, Preference

_REWRITE_OWED = "rewrite_owed"


def owe_scrub(connection: Connection, *, routine: bool = False) -> None:
    """Call it inside every transaction that erases text or sources. `routine`: nobody asked for this erasure."""
    mark = f'"{secrets.token_hex(8)}"'
    save(connection, Preference(name=ERASURE_MARK, value=mark))
    # A rewrite locks PostgreSQL's readers out, which must not happen as a matter of course.
    if connection.dialect.name == "sqlite" or not routine:
        save(connection, Preference(name=_REWRITE_OWED, value=mark))


def marks(database: Database) -> tuple[str | None, str | None]:
    """Of the latest erasure, and of the one that the tables have yet to be rewritten for."""
    rows = database.rows(select(PREFERENCE).where(PREFERENCE.c.name.in_([ERASURE_MARK, _REWRITE_OWED])))
    stored = {row.name: row.value for row in rows}
    return stored.get(ERASURE_MARK), stored.get(_REWRITE_OWED)


def note_rewritten(database: Database, mark: str) -> None:
    """An erasure since `mark` keeps its own debt."""
    database.change(PREFERENCE.delete().where(PREFERENCE.c.name == _REWRITE_OWED, PREFERENCE.c.value == mark))


def is_buying_answers(database: Database) -> bool:
    is_buying = exists().where(CALL.c.status == CallStatus.PENDING) | exists().where(RUN.c.state == RunState.RUNNING)
    return bool(database.value(select(is_buying)))

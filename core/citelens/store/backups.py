"""A backup is a plain SQLite database with every project in it, whichever kind of database the workspace has."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, exists, func, select

from citelens import clock
from citelens.errors import CitelensError, StorageError
from citelens.i18n import _
from citelens.model.runs import RunKind, RunState
from citelens.store.columns import METADATA
from citelens.store.database import Database
from citelens.store.projects import living_projects
from citelens.store.schema import migrate, revision_of
from citelens.store.tables import ACCESS_LIMIT, BRAND, CALL, CATEGORY, PROMPT_SET, RUN, THROTTLE, WORKER

_ROWS_A_STATEMENT = 5_000
# Each comes after those that it refers to.
_TABLES = [table for table in METADATA.sorted_tables if table not in (WORKER, THROTTLE)]


def _sqlite(path: Path) -> Database:
    return Database(URL.create("sqlite", database=str(path)))


def _copy(source: Connection, target: Connection) -> None:
    is_postgres = target.dialect.name == "postgresql"
    if is_postgres:
        target.exec_driver_sql("SET CONSTRAINTS ALL IMMEDIATE")  # or a check for each row waits in memory
    for table in reversed(_TABLES):
        target.execute(table.delete())
    for table in _TABLES:
        everything = source.execute(select(table), execution_options={"yield_per": _ROWS_A_STATEMENT})
        for rows in everything.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
        if is_postgres and (serial := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(f'"{table.name}"', serial.name)
            target.execute(select(func.setval(sequence, func.coalesce(func.max(serial), 0) + 1, False)))


def write_backup(database: Database, empty_file: Path) -> None:
    """One consistent moment, while others go on writing."""
    if database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(empty_file),))
        return
    copy = _sqlite(empty_file)
    try:
        migrate(copy)
        with database.consistent_read() as source, copy.write() as target:
            _copy(source, target)
    finally:
        copy.engine.dispose()
    with closing(sqlite3.connect(empty_file)) as single_file:
        single_file.execute("PRAGMA journal_mode = DELETE")


def _is_sound(backup: Database) -> bool:
    try:
        with backup.read() as source:
            return (
                revision_of(source) is not None
                and source.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
                and source.exec_driver_sql("PRAGMA foreign_key_check").first() is None
            )
    except StorageError:
        return False


def _is_empty(connection: Connection) -> bool:
    """Every workspace starts with one project."""
    tables = (CALL, RUN, BRAND, CATEGORY, PROMPT_SET, ACCESS_LIMIT)
    has_rows = any(connection.scalar(select(exists().select_from(table))) for table in tables)
    return not has_rows and len(living_projects(connection)) <= 1


def _stop_runs(connection: Connection) -> None:
    """A restored copy must not start paying for a run that the original has since finished."""
    running = RUN.update().where(RUN.c.state == RunState.RUNNING)
    connection.execute(running.where(RUN.c.kind == RunKind.MONITOR).values(state=RunState.PAUSED, reason="restored"))
    connection.execute(running.values(state=RunState.CANCELLED, finished_at=clock.now()))


def restore_backup(database: Database, scratch_copy: Path, name: Path) -> None:
    """Fills an empty database, all or nothing. The copy is upgraded in place; `name` is for messages."""
    backup = _sqlite(scratch_copy)
    try:
        if not _is_sound(backup):
            raise CitelensError(_("{path} is not a Citelens backup, or is damaged.", path=name))
        migrate(backup)
        with backup.read() as source, database.write() as target:
            if not _is_empty(target):
                raise CitelensError(_("This workspace is not empty; restore into a new CITELENS_HOME or database."))
            _copy(source, target)
            _stop_runs(target)
    finally:
        backup.engine.dispose()

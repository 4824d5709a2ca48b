"""A backup is a plain SQLite database, whichever kind the workspace has."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, exists, func, select

from citelens.errors import CitelensError, StorageError
from citelens.i18n import _
from citelens.private_files import scratch_folder, written_whole
from citelens.store.columns import METADATA
from citelens.store.database import Database
from citelens.store.schema import migrate, revision_of
from citelens.store.tables import BRAND, CALL, PROMPT_SET, RUN, THROTTLE, WORKER
from citelens.workspace import Workspace

_BATCH = 5_000
_TABLES = [table for table in METADATA.sorted_tables if table not in (WORKER, THROTTLE)]


def _sqlite(path: Path) -> Database:
    return Database(URL.create("sqlite", database=str(path)))


def _copy(source: Connection, target: Connection) -> None:
    for table in _TABLES:
        target.execute(table.delete())
        for rows in source.execute(select(table), execution_options={"yield_per": _BATCH}).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
        if target.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(f'"{table.name}"', serial.name)
            target.execute(select(func.setval(sequence, func.coalesce(func.max(serial), 0) + 1, False)))


def back_up(workspace: Workspace, path: Path) -> None:
    """One consistent moment, while others go on writing."""
    with written_whole(path, workspace.home) as draft:
        if workspace.db.is_sqlite:
            with workspace.db.read() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
            return
        copy = _sqlite(draft)
        try:
            migrate(copy)
            with workspace.db.consistent_read() as source, copy.write() as target:
                _copy(source, target)
        finally:
            copy.engine.dispose()
        with closing(sqlite3.connect(draft)) as single_file:
            single_file.execute("PRAGMA journal_mode = DELETE")


def restore(workspace: Workspace, path: Path) -> None:
    """Fills an empty workspace, all or nothing. The backup itself is only read."""
    with scratch_folder(workspace.home, workspace.home) as folder:
        try:
            backup = _sqlite(Path(shutil.copyfile(path, folder / "backup.db")))
        except OSError as error:
            raise CitelensError(_("Cannot open {path}: {cause}.", path=path, cause=error.strerror)) from error
        try:
            try:
                with backup.read() as source:
                    sound = revision_of(source) and source.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            except StorageError:
                sound = False
            if not sound:
                raise CitelensError(_("{path} is not a Citelens backup, or is damaged.", path=path))
            migrate(backup)
            with backup.read() as source, workspace.db.write() as target:
                if any(target.scalar(select(exists().select_from(table))) for table in (CALL, BRAND, PROMPT_SET)):
                    raise CitelensError(_("This workspace is not empty; restore into a new CITELENS_HOME or database."))
                _copy(source, target)
                # A restored copy must not start paying for a run that the original has since finished.
                target.execute(RUN.update().where(RUN.c.state == "running").values(state="paused", reason="restored"))
        finally:
            backup.engine.dispose()

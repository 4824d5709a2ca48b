"""Brings a database to this release's schema, or refuses it untouched."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, inspect

from citelens.errors import StorageError
from citelens.i18n import _
from citelens.private_files import OWNER_ONLY
from citelens.store.database import Database, storage_error

MIGRATIONS = Path(__file__).parent / "migrations"


def known_revisions() -> list[str]:
    """Oldest first. Read from the file names, so that an up-to-date database never loads Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def upgrade_backups(database: Database) -> list[Path]:
    return [path for path in database.files() if path.suffix.startswith(".before-")]


def _copy_to(path: Path, connection: Connection) -> None:
    try:
        path.touch(mode=OWNER_ONLY)
        with closing(sqlite3.connect(path)) as copy:
            connection.connection.driver_connection.backup(copy)  # type: ignore[union-attr]
    except OSError as error:
        raise StorageError(_("Cannot write {path}: {cause}.", path=path, cause=error.strerror)) from error
    except sqlite3.Error as error:
        raise storage_error(error) from error


def _give_space_back(database: Database) -> None:
    """SQLite alters a table by copying it. If there is no room or no turn for this, later writes fill the space."""
    with suppress(StorageError):
        database.empty_log()
        with database.read() as connection:
            connection.exec_driver_sql("VACUUM")
        database.empty_log()


def migrate(database: Database) -> bool:
    """Whether there was anything to do."""
    revisions = known_revisions()
    with database.read() as connection:
        found = revision_of(connection)
    if found == revisions[-1]:
        return False
    if found is not None and found not in revisions:
        raise StorageError(_("This database is from a newer Citelens and was left untouched; upgrade to open it."))
    if database.is_sqlite:
        path = database.url.database
        with FileLock(f"{path}.lock", mode=OWNER_ONLY), database.read() as connection:
            if found is not None and revision_of(connection) == found:
                _copy_to(Path(f"{path}.before-{revisions[-1]}"), connection)
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    from alembic import command
    from alembic.config import Config

    with database.write(alters_tables=True) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
        # SQLite does not check them while tables are altered.
        if database.is_sqlite and (broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
            message = _("The upgrade was taken back: a row of “{table}” refers to one of “{parent}” that is missing.")
            raise StorageError(message.format(table=broken.table, parent=broken.parent))
    if database.is_sqlite and found is not None:
        _give_space_back(database)
    return True

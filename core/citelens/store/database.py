"""Connections and transactions, alike on SQLite and PostgreSQL."""

import logging
import re
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlalchemy import URL, Connection, Executable, Table, create_engine, event, exc, make_url, select
from sqlalchemy.dialects import postgresql, sqlite

from citelens.errors import StorageError
from citelens.i18n import _
from citelens.private_files import OWNER_ONLY, make_private
from citelens.store import tables as tables
from citelens.store.columns import TABLE_OF

M = TypeVar("M", bound=Struct)
# For code outside the store that makes several of its functions one transaction, and runs no statement itself.
Transaction = Connection
_ROWS_A_STATEMENT = 800  # SQLite takes 32,766 values, and a call has up to 40
_WRITER_LOCK_ID = 0x636974656C656E73
_LOCK_WAIT_SECONDS = 60
_POSTGRES_LOCK = (
    f"SELECT set_config('lock_timeout', '{_LOCK_WAIT_SECONDS}s', true), pg_advisory_xact_lock({_WRITER_LOCK_ID})"
)
_POSTGRES_NO_PRIVILEGE = "42501"
_SURROGATE = re.compile("[\ud800-\udfff]")

# A pool, ours or DBOS's, logs a traceback when a connection dies in use. The outage is told in plain words instead.
logging.getLogger("sqlalchemy.pool").addHandler(logging.NullHandler())


def database_url(configured: str | None, home: Path) -> URL:
    if configured is None:
        return URL.create("sqlite", database=str(home / "citelens.db"))
    try:
        url = make_url(configured)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is not None and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url is not None and url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise StorageError(_("CITELENS_DATABASE_URL must look like postgresql://user:password@host/database."))


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `Database.write` begins its own transactions
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA foreign_keys = ON")


def _busy() -> StorageError:
    return StorageError(_("The database cannot be used just now: other work has it locked. Try again shortly."))


def storage_error(error: BaseException | None) -> StorageError:
    """A driver's error in plain words. Its code is SQLite's name for it, or PostgreSQL's SQLSTATE."""
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "55P03")):
        return _busy()
    if code in ("SQLITE_FULL", "53100"):
        return StorageError(_("The database cannot be used: its disk is full. Free some space, and try again."))
    if code.startswith("57P0"):
        return StorageError(_("The database cannot be used just now: its server is restarting. Try again shortly."))
    cause = str(error).strip().partition("\n")[0]
    return StorageError(
        _("The database cannot be used ({cause}). Check that it is reachable and its disk is not full.", cause=cause)
    )


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        self._writer = threading.Lock()
        try:
            self.engine = create_engine(
                url,
                connect_args={"timeout": _LOCK_WAIT_SECONDS} if self.is_sqlite else {"connect_timeout": 10},
                pool_pre_ping=not self.is_sqlite,
                pool_size=8,
                max_overflow=32 if self.is_sqlite else 8,
                hide_parameters=True,
            )
        except ImportError as error:
            raise StorageError(_("PostgreSQL needs the “postgres” extra of Citelens; install it first.")) from error
        if self.is_sqlite:
            event.listen(self.engine, "connect", _prepare_sqlite)
            # SQLite gives its log files the permissions of this one. A path that is wrong is reported on connecting.
            with suppress(OSError):
                Path(url.database or "").touch(mode=OWNER_ONLY, exist_ok=False)
            make_private(self.files())

    def files(self) -> list[Path]:
        """An SQLite database, and what stands beside it: its log, its queue and its upgrade backups."""
        if not self.is_sqlite:
            return []
        path = Path(self.url.database or "")
        ours = re.compile(re.escape(path.name) + r"(\.queue|\.lock|\.before-\d+)?(-wal|-shm|-journal)?")
        return [each for each in path.parent.glob("*") if ours.fullmatch(each.name)]

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.TimeoutError as error:
            raise _busy() from error
        except exc.DBAPIError as error:
            is_our_mistake = isinstance(error, exc.IntegrityError | exc.ProgrammingError)
            if is_our_mistake and getattr(error.orig, "sqlstate", None) != _POSTGRES_NO_PRIVILEGE:
                raise
            raise storage_error(error.orig) from error

    @contextmanager
    def write(self, *, alters_tables: bool = False) -> Iterator[Connection]:
        """A transaction that excludes every other writer, in any process. Keep it short."""
        if not self._writer.acquire(timeout=_LOCK_WAIT_SECONDS):
            raise _busy()
        try:
            with self.read() as connection:
                if alters_tables and self.is_sqlite:
                    # SQLite alters a table by dropping it, which would take the rows that refer to it along.
                    connection.detach()
                    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else _POSTGRES_LOCK)
                yield connection
                connection.commit()
        finally:
            self._writer.release()

    def empty_log(self) -> bool:
        """Moves SQLite's log into its file, and says whether it could: a reader that is still open prevents it."""
        with self.read() as connection:
            # Every writer waits for as long as this does.
            connection.exec_driver_sql("PRAGMA busy_timeout = 100")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_LOCK_WAIT_SECONDS * 1000}")

    @contextmanager
    def consistent_read(self) -> Iterator[Connection]:
        """Every query sees the same moment, and writers carry on."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    def rows(self, query: Executable) -> Sequence[Any]:
        with self.read() as connection:
            return connection.execute(query).all()

    def value(self, query: Executable) -> Any:
        with self.read() as connection:
            return connection.scalar(query)

    def change(self, statement: Executable) -> int:
        with self.write() as connection:
            return connection.execute(statement).rowcount

    def load(self, model: type[M], *where: Any, order: Any = None, limit: int | None = None) -> list[M]:
        with self.read() as connection:
            return load(connection, model, *where, order=order, limit=limit)


def load(connection: Connection, model: type[M], *where: Any, order: Any = None, limit: int | None = None) -> list[M]:
    query = select(TABLE_OF[model]).where(*where).order_by(order).limit(limit)
    return [model(**row) for row in connection.execute(query).mappings()]


def save(connection: Connection, item: M) -> M:
    """Insert or update within the caller's transaction. What comes back has its id."""
    table, values = TABLE_OF[type(item)], asdict(item)
    if table.autoincrement_column is not None and not values["id"]:
        del values["id"]
        return replace(item, id=connection.execute(table.insert(), values).inserted_primary_key[0])  # type: ignore[index]
    statement = insert(connection, table)
    update = {name: statement.excluded[name] for name in values}
    connection.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=update), values)
    return item


def insert(connection: Connection, table: Table) -> Any:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def insert_many(connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Plain values straight to the driver, passing over rows that are there already."""
    names = ",".join(f'"{column}"' for column in columns)
    statement = f'INSERT INTO "{table.name}" ({names}) VALUES {{}} ON CONFLICT DO NOTHING'
    if connection.dialect.name == "sqlite":
        # Many rows to a statement, during which other Python threads can run.
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            chunk = rows[start : start + _ROWS_A_STATEMENT]
            marks = ",".join([f"({','.join('?' * len(columns))})"] * len(chunk))
            connection.exec_driver_sql(statement.format(marks), tuple(chain.from_iterable(chunk)))
    elif rows:
        connection.exec_driver_sql(statement.format(f"({','.join(['%s'] * len(columns))})"), list(rows))


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and UTF-8 has no lone surrogates. Their stand-in has the same length, so offsets hold."""
    try:
        text.encode()  # several times faster than searching every text
    except UnicodeEncodeError:
        text = _SURROGATE.sub("\ufffd", text)
    return text.replace("\0", "\ufffd")

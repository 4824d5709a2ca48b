"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Executable, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, select

from citelens.errors import StorageError
from citelens.i18n import _
from citelens.store.tables import Model

M = TypeVar("M", bound=Model)
_ROWS_A_STATEMENT = 1000
_WRITER_LOCK_ID = 0x636974656C656E73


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


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        self._writer = threading.Lock()
        try:
            self.engine = create_engine(
                url,
                connect_args={"timeout": 60} if self.is_sqlite else {"connect_timeout": 10},
                pool_pre_ping=not self.is_sqlite,
                pool_size=8,
                max_overflow=32 if self.is_sqlite else 8,
                hide_parameters=True,
            )
        except ImportError as error:
            raise StorageError(_("PostgreSQL needs the “postgres” extra of Citelens; install it first.")) from error
        if self.is_sqlite:
            event.listen(self.engine, "connect", _prepare_sqlite)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.DBAPIError as error:
            if isinstance(error, exc.IntegrityError | exc.ProgrammingError):
                raise
            cause = str(error.orig).strip().partition("\n")[0]
            raise StorageError(
                _(
                    "The database cannot be used ({cause}). Check that it is reachable and its disk is not full.",
                    cause=cause,
                )
            ) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that excludes every other writer, in any process. Keep it short."""
        with self._writer, self.read() as connection:
            lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITER_LOCK_ID})"
            connection.exec_driver_sql(lock)
            yield connection
            connection.commit()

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
    with Session(connection) as session:
        return list(session.exec(select(model).where(*where).order_by(order).limit(limit)))


def save(connection: Connection, item: M) -> M:
    """Insert or update within the caller's transaction. The copy that comes back has its id."""
    with Session(connection) as session:
        saved = session.merge(item)
        session.flush()
        return saved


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
    """PostgreSQL refuses NUL. Its stand-in has the same length, so offsets hold."""
    return text.replace("\0", "\ufffd")

"""Ways for a provider and a database to fail, and what a user can see afterwards."""

import json
import os
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import create_engine, make_url

from citelens.demo.simulator import Reply


def add_set(cli, size, name="set", *options):
    Path("prompts.txt").write_text("".join(f"What is thing {number}?\n" for number in range(size)))
    cli("prompts", "add", "prompts.txt", "--set", name, *options)


def spent(cli):
    """Dollars, as the caps count them."""
    return float(cli("budget").out.split()[0].removeprefix("$"))


def answers(cli):
    return json.loads(cli("report", "share", "--origin", "all", "--json").out)["answers"]


def exported(cli):
    Path("export.jsonl").unlink(missing_ok=True)
    cli("export", "export.jsonl")
    return Path("export.jsonl").read_text(encoding="utf-8")


def refusal(status, message, **error):
    return Reply(status, {"error": {"message": message, **error}})


@contextmanager
def answers_refused():
    """SQLite takes small writes and no answer, as when its disk is all but full."""
    with closing(sqlite3.connect(Path(os.environ["CITELENS_HOME"]) / "citelens.db", timeout=30)) as database:
        database.execute(
            'CREATE TRIGGER no_room BEFORE UPDATE OF text ON "call" BEGIN SELECT RAISE(ABORT, "full"); END'
        )
        try:
            yield
        finally:
            database.execute("DROP TRIGGER no_room")


@contextmanager
def postgres_away():
    """To its clients this is a restart, and the server's other databases carry on."""
    name = make_url(os.environ["CITELENS_DATABASE_URL"]).database
    server = make_url(os.environ["TEST_POSTGRES_URL"]).set(drivername="postgresql+psycopg")
    engine = create_engine(server, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        connection.exec_driver_sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
        try:
            yield
        finally:
            connection.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    engine.dispose()

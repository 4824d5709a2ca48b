import logging
import os
import secrets
import signal
import subprocess
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import create_engine, make_url

from citelens.calling import paid_call
from citelens.cli import main
from citelens.demo.simulator import Simulator
from citelens.settings import load_settings
from citelens.workspace import open_workspace
from tests.support import lacking, start

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts a background job with these ignored, and the commands that we interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda _number, _frame: None)

POSTGRES_URL = os.environ.get("TEST_POSTGRES_URL")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's keys, settings or data."""
    for name in list(os.environ):
        if name.startswith(("CITELENS_", "GOOGLE_", "GEMINI_", "OPENAI_", "ANTHROPIC_", "STREAMLIT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CITELENS_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(paid_call, "FIRST_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr(paid_call, "STORING_PATIENCE_SECONDS", 1)
    monkeypatch.chdir(tmp_path)
    logging.getLogger("dbos").handlers.clear()  # they write to the last test's captured output


@pytest.fixture
def simulator(monkeypatch):
    server = Simulator()
    for name, value in server.environment().items():
        monkeypatch.setenv(name, value)
    yield server
    server.close()


@pytest.fixture
def keeping(monkeypatch):
    monkeypatch.setenv("CITELENS_KEEP_SOURCES", "true")


@contextmanager
def postgres_databases():
    if not POSTGRES_URL:
        lacking("TEST_POSTGRES_URL names no PostgreSQL server")
    url, names = make_url(POSTGRES_URL), []
    engine = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:

        def create():
            names.append(f"test_{secrets.token_hex(6)}")
            connection.exec_driver_sql(f"CREATE DATABASE {names[-1]}")
            return url.set(database=names[-1]).render_as_string(hide_password=False)

        yield create
        for name in names:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture
def new_postgres():
    """Makes an empty database, and gives its URL."""
    with postgres_databases() as create:
        yield create


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("CITELENS_DATABASE_URL", request.getfixturevalue("new_postgres")())
    return request.param


@pytest.fixture
def move(monkeypatch, request):
    """Changes to an empty workspace, on the same kind of database."""

    def to_another():
        monkeypatch.setenv("CITELENS_HOME", "other")
        if "postgres" in request.node.name:
            monkeypatch.setenv("CITELENS_DATABASE_URL", request.getfixturevalue("new_postgres")())

    return to_another


@pytest.fixture
def space():
    """Call it once the test has made its settings."""
    return lambda: open_workspace(load_settings())


@pytest.fixture
def cli(capsys):
    def run(*arguments, status=0):
        capsys.readouterr()
        found = main([str(each) for each in arguments])
        output = capsys.readouterr()
        assert found == status, output.err
        return output

    return run


@pytest.fixture
def processes():
    started = []

    def launch(*arguments):
        started.append(start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.communicate()

from contextlib import ExitStack

import pytest
from sqlalchemy import select

from citelens.app.context import open_context
from citelens.demo.simulator import Simulator
from citelens.jobs import local
from citelens.model.access import Actor
from citelens.settings import Settings
from citelens.store.columns import METADATA
from citelens.store.database import save
from citelens.workspace import Workspace
from tests.access.world import ANN, build
from tests.conftest import postgres_databases


class World:
    def __init__(self, workspace, *, with_rival):
        self.workspace = workspace
        self.ours, self.bobs, self.theirs = build(workspace, with_rival=with_rival)
        with workspace.db.read() as connection:
            self._as_built = {table: self._rows_in(connection, table) for table in METADATA.tables.values()}

    @staticmethod
    def _rows_in(connection, table):
        return [dict(row) for row in connection.execute(select(table)).mappings()]

    def reset(self):
        """Far quicker than making a database."""
        with self.workspace.db.write() as transaction:
            if any(self._rows_in(transaction, table) != rows for table, rows in self._as_built.items()):
                for table in self._as_built:
                    transaction.execute(table.delete())
                for table, rows in self._as_built.items():
                    if rows:
                        transaction.execute(table.insert(), rows)
        return self

    def context(self, role):
        return open_context(self.workspace, Actor(ANN, role), self.ours.project.key)

    def add(self, row):
        with self.workspace.db.write() as transaction:
            return save(transaction, row)

    def rows(self, keep=lambda row: True):
        with self.workspace.db.read() as connection:
            found = [
                (name, row) for name, table in METADATA.tables.items() for row in connection.execute(select(table))
            ]
        return {f"{name} {row!r}" for name, row in found if keep(row)}

    def rows_of(self, mark, things, *, whole_project):
        runs = [things.question.id, *([things.finished_run.id, things.paused_run.id] * whole_project)]
        return self.rows(
            lambda row: (
                mark in repr(row).lower()
                or getattr(row, "run_id", None) in runs
                or getattr(row, "key", None) == things.question.key
                or (whole_project and getattr(row, "project_id", None) == things.project.id)
            )
        )


@pytest.fixture(autouse=True)
def jobs_at_once(monkeypatch):
    """So that what a use case's job does is seen before the test goes on."""
    monkeypatch.setattr(local, "start", lambda job, workspace, *ids: job(workspace, *ids))


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def new_world(request, tmp_path_factory):
    """Gives the world as it was built, with the other project or without."""
    with ExitStack() as stack:
        simulator = Simulator()
        stack.callback(simulator.close)
        new_url = stack.enter_context(postgres_databases()) if request.param == "postgres" else lambda: None
        worlds = {}
        for with_rival in (True, False):
            chosen = {"CITELENS_HOME": tmp_path_factory.mktemp("home"), "CITELENS_DATABASE_URL": new_url()}
            workspace = Workspace(Settings(**simulator.environment(), **chosen, CITELENS_KEEP_SOURCES=True))
            stack.callback(workspace.db.engine.dispose)
            worlds[with_rival] = World(workspace, with_rival=with_rival)
        yield lambda with_rival=True: worlds[with_rival].reset()

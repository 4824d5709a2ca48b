"""What earlier releases wrote opens whole: a database, a backup and an export."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, event, func, select

from citelens.app import results, runs
from citelens.errors import StorageError
from citelens.model.monitoring import Alert, Schedule
from citelens.model.runs import Run
from citelens.model.setup import Setup
from citelens.settings import load_settings
from citelens.store import schema
from citelens.store.columns import METADATA
from citelens.store.database import Database, database_url
from citelens.store.tables import CALL, RUN, SETUP
from citelens.workspace import Workspace
from tests.stored import as_operator, stored_calls
from tests.support import cited, envelope, store

pytestmark = pytest.mark.usefixtures("keeping")
USED = Path(__file__).parent / "used_workspaces"
MODEL = "gemini-3.8-flash"
either_release = pytest.mark.parametrize("release", ["0.1", "0.2"])


def sqlite_file(release, path, *edits):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(";".join([(USED / release / "workspace.sql").read_text(encoding="utf-8"), *edits]))
    return path


def old_database(release, *edits):
    """Puts it where the settings point, on either kind of database."""
    settings = load_settings()
    settings.home.mkdir()
    if settings.database_url is None:
        return sqlite_file(release, settings.home / "citelens.db", *edits)
    source, tables = create_engine(f"sqlite:///{sqlite_file(release, 'old.db', *edits)}"), MetaData()
    database = Database(database_url(settings.database_url.get_secret_value(), settings.home))
    with source.connect() as old, database.write() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", str(schema.MIGRATIONS))
        command.upgrade(config, schema.revision_of(old))
        tables.reflect(old)
        for table in tables.sorted_tables:
            if table.name != "alembic_version" and (rows := old.execute(select(table)).mappings().all()):
                new.execute(table.insert(), rows)
                if "id" in table.c and (sequence := new.scalar(func.pg_get_serial_sequence(table.name, "id"))):
                    new.execute(select(func.setval(sequence, func.max(table.c.id))))
    source.dispose()
    database.engine.dispose()
    return None


def with_keys_of(then, now):
    """Later releases add keys."""
    if isinstance(then, dict):
        return {key: with_keys_of(then[key], now[key]) for key in then}
    return [with_keys_of(*pair) for pair in zip(then, now, strict=True)] if isinstance(then, list) else now


def has_its_figures(cli, release):
    then = json.loads((USED / release / "figures.json").read_text())
    reports = (["share"], ["share", "--by", "brand"], ["cost"])
    now = [json.loads(cli("report", *each, "--origin", "all", "--json").out) for each in reports]
    assert with_keys_of(then, now) == then


def has_its_questions(workspace, release):
    """Each opens by the key that its old link has."""
    lines = [json.loads(line) for line in (USED / release / "export.jsonl").read_bytes().splitlines()[1:]]
    asked = [line["call"] for line in lines if line["call"]["origin"] == "playground" and "prompt" in line]
    found = []
    for key in dict.fromkeys(call.get("batch", call["key"]) for call in asked):
        (question,) = results.open_run(as_operator(workspace), key).variants
        found.append((question.prompt, question.setup, len(question.replies), question.image_count))
    japanese = {
        "system": "日本語で「短く」答える",
        "temperature": 0.5,
        "time_range": (date(2026, 1, 1), date(2026, 6, 30)),
    }
    limit = None if release == "0.1" else 2
    assert found == [
        ("An erased question", Setup(model=MODEL, system="An old instruction"), 2, 0),
        ("どの会計ソフト？", Setup(model=MODEL, **japanese), 2, 0),
        ("What is this?", Setup(model=MODEL), 1, 1),
        ("Compared", Setup(model=MODEL, system="First"), 2, 0),
        ("Compared", Setup(model="gpt-5.5", engine="openai", system="Second", max_searches=limit), 1, 0),
        ("From the command line", Setup(model=MODEL, system="Be brief"), 1, 0),
    ]
    repeats = sorted(call.repeat for call in stored_calls(workspace, "どの会計ソフト"))
    assert repeats == ([0, 1] if release == "0.1" else [0, 2]), "the second was deleted, and 0.2 numbered them"


@either_release
@pytest.mark.parametrize("form", ["database", "backup"])
def test_a_database_or_backup_opens_whole(simulator, either_database, space, cli, release, form):
    if form == "database":
        old_database(release)
    else:
        cli("restore", sqlite_file(release, "backup.db"))
    workspace = space()
    has_its_figures(cli, release)
    has_its_questions(workspace, release)

    paused, finished = (each.progress for each in runs.list_runs(as_operator(workspace)))
    assert (finished.models, finished.states) == ([MODEL, "gemini-3.7-flash"], {"done": 7, "failed": 1})
    assert (paused.run.state, paused.states) == ("paused", {"done": 2, "waiting": 2})
    spent = Counter()
    for call in stored_calls(workspace, origin="monitor"):
        spent[call.run_id] += (call.tokens_nano or 0) + (call.search_nano or 0) + call.assumed_nano
    assert spent == {each.run.id: each.run.spent_nano for each in (finished, paused)}, "with the earlier attempts"
    assert [each.last_run_id for each in workspace.db.load(Schedule)] == [finished.run.id]
    assert {each.kind: each.project_id for each in workspace.db.load(Alert)} == {"run_failed": 1, "budget": None}
    assert not [run for run in workspace.db.load(Run) if run.imported]

    cli("run", "Buyers", "--resume")
    assert (len(simulator.received), runs.run_progress(as_operator(workspace), paused.run.key).settled) == (2, 4)
    assert workspace.db.value(select(func.count()).where(SETUP.c.body == f'{{"model":"{MODEL}"}}')) == 1
    assert store(workspace, [envelope(cited(("New.", [])))]).number == (2 if release == "0.1" else 3)


@either_release
def test_an_export_gives_its_figures_and_questions(either_database, space, cli, release):
    cli("import", USED / release / "export.jsonl")
    has_its_figures(cli, release)
    has_its_questions(space(), release)
    cli("import", "--undo", 1, "--yes")
    assert [space().db.value(select(func.count()).select_from(table)) for table in (CALL, RUN, SETUP)] == [0, 0, 0]


@either_release
def test_an_upgraded_database_knows_its_own_export(space, cli, release):
    old_database(release)
    assert json.loads(cli("import", USED / release / "export.jsonl", "--json").out)["stored"] == 0


def test_odd_rows_neither_stop_the_upgrade_nor_are_lost(either_database, space):
    old_database(
        "0.2",
        """UPDATE call SET options = '{"system": ' WHERE id = 6""",
        """UPDATE call SET options = '{"system": 5, "temperature": 1, "repeat": "x"}' WHERE id = 9""",
        "UPDATE call SET prompt_id = NULL WHERE id = 11",
        "UPDATE call SET author = 'another' WHERE id = 8",
        # As calls that came in an export are: a question, and a monitor's call that looks like an earlier attempt.
        "UPDATE call SET budgeted = 0, import_id = 2 WHERE id IN (1, 2, 13)",
        "UPDATE call SET status = 'pending' WHERE id = 7",
        "INSERT INTO finding SELECT 999, scan_id, body FROM finding LIMIT 1",
    )
    workspace = space()
    calls, imported = {call.id: call for call in stored_calls(workspace)}, workspace.db.load(Run, RUN.c.imported)
    assert (calls[6].setup, calls[9].setup.temperature, calls[9].setup.system) == (Setup(model=MODEL), 1, None)
    assert (calls[11].prompt, calls[11].setup.system) == (None, "Be brief")
    assert calls[7].run_id != calls[8].run_id, "a run is one author's"
    assert ([run.id for run in imported], calls[13].run_id) == ([calls[1].run_id], None)


def test_an_attempt_that_two_runs_may_have_made_joins_neither(space):
    old_database(
        "0.2",
        "UPDATE run SET author = 'local', started_at = 1",
        "UPDATE call SET author = 'local', requested_model = 'gemini-3.8-flash' WHERE id IN (13, 21)",
    )
    joined = {call.id: call.run_id for call in stored_calls(space(), status="unknown")}
    assert joined == {13: None, 21: 2}


def test_sqlites_tables_are_as_strict_and_as_small_as_new_ones(space):
    filler = "UPDATE call SET text = text || hex(randomblob(50000))"
    path = old_database("0.2", filler)
    size_before, database = path.stat().st_size, space().db
    assert sum(each.stat().st_size for each in database.files() if "before" not in each.name) < size_before * 1.2
    with database.read() as connection:
        made = dict(connection.exec_driver_sql("SELECT name, sql FROM sqlite_master").all())
        for table in METADATA.tables.values():
            assert ("AUTOINCREMENT" in made[table.name]) == (table.autoincrement_column is not None), table.name
            for index in table.indexes:
                where = index.dialect_options["sqlite"]["where"]
                assert made[index.name].partition(" WHERE ")[2] == ("" if where is None else str(where))
        assert connection.exec_driver_sql("PRAGMA foreign_key_check").all() == []
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar()
    last = database.value(select(func.max(CALL.c.id)))
    database.change(CALL.delete().where(CALL.c.id == last))
    store(space(), [envelope(cited(("New.", [])))])
    assert database.value(select(func.max(CALL.c.id))) == last + 1


def test_an_upgrade_that_fails_at_its_last_step_changes_nothing(either_database, space, cli):
    old_database("0.2")
    settings = load_settings()
    database = Database(database_url(settings.database_url and settings.database_url.get_secret_value(), settings.home))

    def contents():
        with database.read() as connection:
            tables = MetaData()
            tables.reflect(connection)
            return {name: connection.execute(select(table)).mappings().all() for name, table in tables.tables.items()}

    @event.listens_for(database.engine, "before_cursor_execute")
    def fill_disk(_connection, _cursor, statement, *_rest):
        if statement.startswith("INSERT INTO variant"):
            raise StorageError("The disk is full.")

    before = contents()
    with pytest.raises(StorageError, match="disk is full"):
        schema.migrate(database)
    assert contents() == before
    database.engine.dispose()
    Workspace(settings).db.engine.dispose()
    has_its_figures(cli, "0.2")

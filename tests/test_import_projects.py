"""An import or export is of one project, a backup is of all, and runs come along."""

import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
from msgspec.structs import replace
from sqlalchemy import func, select

import citelens
from citelens.app import answers, budget, deleting, results, runs
from citelens.app.context import open_context
from citelens.app.importing import import_files
from citelens.app.opening import open_for_operator
from citelens.errors import CitelensError
from citelens.model.access import Actor, Role
from citelens.model.budget import CapPeriod
from citelens.model.calls import CallFilter
from citelens.model.projects import Project, ProjectState
from citelens.model.runs import Run
from citelens.readers.saved_files import files_at
from citelens.store.columns import METADATA
from citelens.store.database import save
from citelens.store.tables import CALL, PROJECT, RUN, SETUP, SLOT, AccessLimit
from citelens.transfer import importing, undoing
from tests.access import world
from tests.stored import as_operator, stored_calls
from tests.support import write_lines
from tests.test_export import configure, export_by
from tests.test_import_once import DAY, answer, imported, log, zipped
from tests.test_upgrade import old_database

pytestmark = pytest.mark.usefixtures("keeping")
IN_B = ("--project", "Client B")


@pytest.fixture
def client(space, cli):
    """Call it to add the second project."""
    return lambda: cli("projects", "add", "Client B") and open_for_operator("Client B")


def listed(cli, *arguments):
    return [(each["id"], each["calls"]) for each in json.loads(cli("import", "--list", "--json", *arguments).out)]


def count(space, table):
    return space().db.value(select(func.count()).select_from(table))


def test_one_file_lands_in_each_project_and_is_undone_in_one(either_database, space, cli, client):
    client()
    lines = [*log(1, 2), answer(3), answer(4), log(5)[0] | {"id": "five"}]
    path = write_lines("log.jsonl", lines)
    imported(cli, write_lines("earlier.jsonl", log(9)))
    assert imported(cli, path, *DAY) == {"stored": 5}
    assert "--undo 1 --project 'Client B'" in cli("import", zipped(path), *DAY, *IN_B).out
    assert (listed(cli), listed(cli, *IN_B)) == ([(2, 5), (1, 1)], [(1, 5)])

    lines[1]["prompt"] = "Mended"
    assert imported(cli, write_lines("log.jsonl", lines), *DAY, *IN_B) == {"corrected": 1, "duplicates": 4}
    assert [len(stored_calls(space(), "Mended", project=each)) for each in (None, "Client B")] == [0, 1]
    assert "There is no import 3" in cli("import", "--undo", 3, "--yes", status=1).err
    assert "Calls removed: 5." in cli("import", "--undo", 2, "--yes").out
    assert [len(stored_calls(space(), project=each)) for each in (None, "Client B")] == [1, 5]


def test_record_takes_a_project(space, client, monkeypatch):
    client()
    citelens.record(answer(1), id="same")
    citelens.record(answer(1), id="same", project="client b")
    monkeypatch.setenv("CITELENS_PROJECT", "Client B")
    citelens.record(answer(2))
    citelens.record(answer(1), id="same")
    assert [len(stored_calls(space(), project=each)) for each in ("default", "Client B")] == [1, 2]
    with pytest.raises(citelens.CitelensError, match="no project called “Client C”"):
        citelens.record(answer(3), project="Client C")


def test_an_import_stops_when_its_project_is_closed(space, client, monkeypatch):
    context = client()
    monkeypatch.setattr(importing, "_BATCH_ROWS", 2)

    def close(_read, _total):
        space().db.change(PROJECT.update().where(PROJECT.c.id == 2).values(state=ProjectState.DELETED))

    with pytest.raises(CitelensError, match="archived or deleted"):
        import_files(context, files_at([write_lines("log.jsonl", log(*range(8)))]), on_progress=close)
    assert count(space, CALL) <= 2


def test_an_export_says_what_it_leaves_out_and_can_fill_another_project(either_database, space, cli, client):
    configure(space())
    assert cli("export", "alone.jsonl").out == "Wrote alone.jsonl.\n"
    client()
    said = cli("export", "all.jsonl")
    assert ("the project “default”" in said.out, "Not in it: “Client B”" in said.err) == (True, True)
    assert not cli("export", "empty.jsonl", *IN_B).err
    assert not [word for word in ("Acme", "c.example", "tag", "weekly") if word in Path("empty.jsonl").read_text()]

    assert "of the project “default”, and went into “Client B”" in cli("import", "all.jsonl", *IN_B).out
    reports = [cli("report", "share", "--by", "brand", "--json", *each).out for each in ((), IN_B)]
    assert (reports[0], json.loads(reports[1])["answers"]) == (reports[1], 3)
    cli("import", "--undo", 1, "--yes", *IN_B)
    cli("export", "after.jsonl")
    cli("export", "empty-again.jsonl", *IN_B)
    assert Path("after.jsonl").read_bytes() == Path("all.jsonl").read_bytes()
    assert Path("empty-again.jsonl").read_bytes() == Path("empty.jsonl").read_bytes()


def test_someone_limited_exports_none_of_the_workspaces_money(space):
    configure(space())
    budget.set_project_caps(as_operator(space()), {CapPeriod.MONTH: Decimal(5)})
    viewer = Actor("viewer@client.example", Role.VIEWER)

    def heading():
        found = json.loads(export_by(space, viewer).splitlines()[0])["workspace"]
        return sorted(found["preferences"]), len(found["prices"]), found["project"]["caps_nano"]

    assert heading() == (["daily_cap", "monthly_cap", "time_zone"], 1, {"month": 5 * 10**9})
    with space().db.write() as transaction:
        save(transaction, AccessLimit(viewer.name, 1))
    assert heading() == (["time_zone"], 0, {"month": 5 * 10**9})


def test_a_projects_caps_come_along_and_loosen_none(either_database, space, cli, client):
    budget.set_project_caps(as_operator(space()), {CapPeriod.MONTH: Decimal(9), CapPeriod.DAY: Decimal(2)})
    cli("export", "caps.jsonl")
    budget.set_project_caps(client(), {CapPeriod.MONTH: Decimal(4)})

    def caps():
        project = open_for_operator("Client B").project
        return project.monthly_cap_nano, project.daily_cap_nano

    said = cli("import", "caps.jsonl", *IN_B).out
    assert "taken from the export: the project's daily cap $2.00." in said
    assert "differ: the project's monthly cap $4.00." in said
    assert caps() == (4 * 10**9, 2 * 10**9)
    cli("import", "--undo", 1, "--yes", *IN_B)
    assert caps() == (4 * 10**9, None)


def as_shown(workspace):
    """History and each run's results, less what says that they were imported."""
    context, shown = as_operator(workspace), []
    for run in workspace.db.load(Run, order=RUN.c.key):
        found = results.open_run(context, run.key)
        shown += [run.key, run.kind, run.author, run.repeats, run.started_at, run.spent_nano, found.set_name]
        shown += [found.setups, found.variants, found.progress.settled, found.progress.failures]
        if run.state == "finished":
            shown.append(results.table_page(context, run.key, 0))
    shown += [stored_calls(workspace), answers.history_page(context, CallFilter())]
    return re.sub(r"\b(id|run_id|import_id|log|budgeted|alive_until)=\w+", "", repr(shown)).split(", ")


def test_runs_look_the_same_after_a_round_trip_and_never_run(simulator, either_database, space, cli, move, monkeypatch):
    old_database("0.2")
    before = as_shown(space())
    cli("export", "all.jsonl")
    move()
    monkeypatch.setattr(importing, "_BATCH_ROWS", 3)  # so that runs span transactions
    cli("import", "all.jsonl")
    assert as_shown(space()) == before
    context = as_operator(space())
    listed_runs = runs.list_runs(context)
    assert [each.progress.run.state for each in listed_runs] == ["cancelled", "finished"]
    for each in listed_runs:
        with pytest.raises(CitelensError):
            runs.resume_run(context, each.progress.run.key, retry_failed=True)
    cli("run", "Buyers", "--resume", "--retry-failed", status=1)
    assert not simulator.received

    for call in stored_calls(space(), origin="monitor")[:3]:  # all of one run's
        deleting.delete_answer(context, call.key)
    monkeypatch.setattr(undoing, "_CALLS_A_TRANSACTION", 4)
    cli("import", "--undo", 1, "--yes")
    left = [name for name, table in METADATA.tables.items() if count(space, table)]
    assert set(left) <= {"project", "preference", "import_log", "day_revision", "scan"}


def test_a_run_stays_with_the_calls_that_a_later_import_had_too(space, cli, move):
    old_database("0.2")
    cli("export", "all.jsonl")
    heading, *lines = map(json.loads, Path("all.jsonl").read_bytes().splitlines())
    first, second = [line for line in lines if "First" in json.dumps(line.get("run"))]
    move()
    imported(cli, write_lines("both.jsonl", [heading | {"calls": 2}, first, second]))
    imported(cli, write_lines("later.jsonl", [heading | {"calls": 2}, second, lines[-1]]))
    cli("import", "--undo", 1, "--yes")
    ((run,), (call,)) = space().db.load(Run), stored_calls(space(), "Compared")
    assert (call.setup.system, count(space, SLOT)) == ("First", 1)
    assert run.spent_nano == call.tokens_nano + call.search_nano


def test_an_admins_export_has_no_one_elses_setup_and_cannot_be_edited_to_show_it(space, cli):
    bobs = world.build(space(), with_rival=True)[1]
    admin = Actor(world.ANN, Role.ADMIN)
    exported = export_by(space, admin)
    assert (b"Be ours." in exported, b"Be bobs." in exported, b"rival" in exported) == (True, False, False)
    heading, *lines = map(json.loads, exported.splitlines())
    (line,) = [each for each in lines if each["call"]["author"] == world.BOB]
    assert line["run"]["key"] == bobs.question.key
    line["call"] |= {"author": world.ANN, "key": "a" * 24}
    context = open_context(space(), admin, None)
    assert import_files(context, files_at([write_lines("edited.jsonl", [heading | {"calls": 1}, line])])).stored == 1
    assert "Be bobs." not in repr(stored_calls(space(), actor=admin))


@pytest.mark.parametrize(
    ("damage", "place"),
    [
        ({"variant": 1}, "variant"),
        ({"set": "s" * 101}, "set"),
        ({"repeat": 10**9}, "repeat"),
        ({"run": {"key": "ab", "kind": "monitor", "setups": [{"model": "m"}]}}, "run.kind"),
        ({"run": {"key": "../", "kind": "question", "setups": [{"model": "m"}]}}, "run.key"),
        ({"run": {"key": "ab", "kind": "question", "setups": [{"model": "m", "system": 1}]}}, "run.setups[0].system"),
        ({"citelens": 2, "call": {"options": "[]"}}, "call.options"),
        ({"citelens": 2, "call": {"batch": 7}}, "call.batch"),
        ({"call": {"status": "pending"}}, "call.status"),
    ],
)
def test_a_damaged_run_costs_only_its_line(space, cli, move, damage, place):
    world.build(space(), with_rival=False)
    cli("export", "all.jsonl")
    lines = [json.loads(line) for line in Path("all.jsonl").read_bytes().splitlines()]
    lines[-1] |= damage | {"call": lines[-1]["call"] | damage.get("call", {})}
    move()
    said = cli("import", write_lines("damaged.jsonl", lines), status=1)
    assert (f"damaged, at “{place}”" in said.err, "Stored 4," in said.out, count(space, SETUP)) == (True, True, 2)


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_a_backup_carries_every_project(either_database, space, cli, monkeypatch, request, target):
    def contents():
        tables = [table for table in METADATA.sorted_tables if table.name != "preference"]
        return {table.name: space().db.rows(select(table).order_by(*table.primary_key)) for table in tables}

    ours, _bobs, theirs = world.build(space(), with_rival=True)
    with space().db.write() as transaction:
        save(transaction, AccessLimit(world.ANN, theirs.project.id))
        save(transaction, replace(ours.project, state=ProjectState.DELETED))
        save(transaction, replace(theirs.project, monthly_cap_nano=7))
    before = contents()
    cli("backup", "copy.db")
    monkeypatch.setenv("CITELENS_HOME", "restored")
    monkeypatch.delenv("CITELENS_DATABASE_URL", raising=False)
    if target == "postgres":
        monkeypatch.setenv("CITELENS_DATABASE_URL", request.getfixturevalue("new_postgres")())
    cli("restore", "copy.db")
    assert contents() == before
    cli("projects", "add", "Third")
    assert space().db.load(Project, PROJECT.c.name == "Third")[0].id == 3
    space().db.change(RUN.delete().where(RUN.c.id == theirs.paused_run.id))
    assert count(space, SLOT) == len(before["slot"]) - 1


def test_a_restore_pauses_monitors_and_replaces_no_project(space, cli, client, monkeypatch):
    ours = world.build(space(), with_rival=False)[0]
    running = RUN.c.id.in_([ours.paused_run.id, ours.question.id])
    space().db.change(RUN.update().where(running).values(state="running"))
    cli("backup", "copy.db")
    monkeypatch.setenv("CITELENS_HOME", "restored")
    cli("restore", "copy.db")
    assert [run.state for run in space().db.load(Run, running, order=RUN.c.id)] == ["paused", "cancelled"]
    monkeypatch.setenv("CITELENS_HOME", "in use")
    client()
    assert "not empty" in cli("restore", "copy.db", status=1).err

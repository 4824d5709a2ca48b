"""Projects: their names, which one a command opens, archiving, deleting, and limits."""

import json
from pathlib import Path

import pytest
from sqlalchemy import func, select

from citelens import clock
from citelens.app import alerts, brands, projects, prompts, schedules
from citelens.app.context import is_still_open, open_context
from citelens.errors import NotAllowedError, NotFoundError
from citelens.jobs import retention
from citelens.model.access import Actor, Role
from citelens.model.calls import CallRecord
from citelens.model.monitoring import AlertKind, Frequency, Schedule, TaggedPrompt
from citelens.model.runs import Run, RunState
from citelens.store import project_erasure
from citelens.store.alerts import raise_alert
from citelens.store.columns import METADATA
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL, FINDING, RUN, SPEND
from tests.access.world import RIVAL, build
from tests.support import cited, envelope, store, wait_until
from tests.test_erasing import killed_at
from tests.test_store import everything_on_disk

pytestmark = pytest.mark.usefixtures("keeping")
THEIRS = f"The {RIVAL}"


def listed(cli):
    return {each["name"]: each for each in json.loads(cli("projects", "list", "--json").out)}


def brands_in(cli, *before, after=()):
    return [each["name"] for each in json.loads(cli(*before, "brands", "list", "--json", *after).out)]


def every_row(workspace):
    return [f"{name} {row}" for name, table in METADATA.tables.items() for row in workspace.db.rows(select(table))]


def ledger(workspace):
    costs = CALL.c["id", "project_id", "at", "tokens_nano", "search_nano", "assumed_nano", "searches", "pool"]
    return sorted(workspace.db.rows(select(*costs))), sorted(workspace.db.rows(select(SPEND)))


def test_names(cli):
    cli("projects", "add", "  ＡＣＭＥ　東京 ")
    for name, why in {
        "acme 東京": "already a project",
        " ": "1 to 60",
        "長" * 61: "1 to 60",
        "ac\u200bme": "invisible",
        "\x1b[31m": "invisible",
    }.items():
        assert why in cli("projects", "add", name, status=1).err
    key = listed(cli)["ＡＣＭＥ 東京"]["key"]
    cli("projects", "rename", "acme 東京", "Acme 東京")
    assert listed(cli)["Acme 東京"]["key"] == key
    assert "already" in cli("projects", "rename", "default", "ACME 東京", status=1).err
    cli("projects", "rename", "default", "House")
    assert "stands for “House”" in cli("projects", "add", "Default", status=1).err


def test_which_project_a_command_opens(cli, monkeypatch):
    for name in ("A", "B"):
        cli("projects", "add", name)
    for name in ("default", "A", "B"):
        cli("brands", "add", f"Of {name}", "--domain", "x.example", "--project", name)
    cli("projects", "rename", "default", "House")
    assert brands_in(cli) == ["Of default"]
    assert "“House”, “A”, “B”" in cli("brands", "list", "--project", "C", status=1).err
    assert "no project called" in cli("brands", "list", "--project", "", status=1).err
    monkeypatch.setenv("CITELENS_PROJECT", "a")
    assert brands_in(cli) == ["Of A"]
    assert brands_in(cli, "--project", "B") == ["Of B"]
    assert brands_in(cli, "--project", "B", after=("--project", "House")) == ["Of default"]
    monkeypatch.delenv("CITELENS_PROJECT")

    cli("projects", "delete", "House", "--yes")
    assert "Name a project" in cli("brands", "list", status=1).err
    cli("projects", "delete", "A", "--yes")
    assert brands_in(cli) == ["Of B"]


def test_the_last_active_project_stays(cli):
    cli("projects", "add", "Old")
    cli("projects", "archive", "Old")
    assert "last active" in cli("projects", "archive", "default", status=1).err
    assert "last active" in cli("projects", "delete", "default", "--yes", status=1).err
    cli("projects", "delete", "Old", "--yes")
    cli("projects", "add", "Old")
    assert list(listed(cli)) == ["default", "Old"]


def test_archiving_stops_spending_and_restoring_starts_nothing(either_database, space, cli):
    ours, _bobs, theirs = build(space(), with_rival=True)
    both = [ours.paused_run.id, theirs.paused_run.id]
    space().db.change(RUN.update().where(RUN.c.id.in_(both)).values(state=RunState.RUNNING))
    cli("projects", "archive", THEIRS)
    assert listed(cli)[THEIRS]["archived"]
    assert "archived" in cli("brands", "add", "New", "--domain", "new.example", "--project", THEIRS, status=1).err
    assert brands_in(cli, "--project", THEIRS) == ["Rival Books"]
    cli("projects", "restore", THEIRS)
    states = [each.state for each in space().db.load(Run, RUN.c.id.in_(both), order=RUN.c.id)]
    assert states == [RunState.RUNNING, RunState.PAUSED]
    assert {each.project_id: each.enabled for each in space().db.load(Schedule)} == {1: True, theirs.project.id: False}


def test_deleting_leaves_only_the_cost(either_database, space, cli, monkeypatch):
    monkeypatch.setattr(project_erasure, "_ROWS_A_TRANSACTION", 2)
    workspace = space()
    ours, _bobs, theirs = build(workspace, with_rival=True)
    store(workspace, [envelope(cited(("A rival too.", [])), ours.prompt)], theirs.project.id)  # a prompt of both
    for project in ("default", THEIRS):
        cli("report", "share", "--project", project)
    cli("report", "cost")
    costs, our_rows = ledger(workspace), {row for row in every_row(workspace) if "ours" in row.lower()}
    assert RIVAL.encode() in everything_on_disk(workspace)

    refusal = cli("projects", "delete", THEIRS, status=1).err
    assert "answers 5, prompt sets 1, brands 1, runs 3, schedules 1" in refusal
    assert "undo their import first" in refusal
    assert THEIRS in listed(cli)
    assert cli("projects", "delete", THEIRS, "--yes").out == f"Deleted “{THEIRS}”.\n"

    assert [row for row in every_row(workspace) if RIVAL in row.lower()] == []
    assert RIVAL.encode() not in everything_on_disk(workspace).lower()
    assert ledger(workspace) == costs
    assert our_rows <= set(every_row(workspace))
    holding = {
        name
        for name, table in METADATA.tables.items()
        if "project_id" in table.c and workspace.db.rows(select(table).where(table.c.project_id == theirs.project.id))
    }
    assert holding == {"call", "spend", "day_revision"}


@pytest.mark.parametrize("step", ["erase", "_delete_all", "drop_unused_setups"])
def test_the_next_command_finishes_a_deletion_that_was_killed(space, cli, step):
    build(space(), with_rival=True)
    killed_at(
        f"from citelens.store import project_erasure; project_erasure.{step}",
        f"main(['projects', 'delete', '{THEIRS}', '--yes'])",
    )
    assert RIVAL.encode() in everything_on_disk(space())
    assert list(listed(cli)) == ["default"]
    assert RIVAL.encode() not in everything_on_disk(space()).lower()


WRITES = {
    "brand": lambda context, _things: brands.add_brand(context, "Late", ["late.example"]),
    "category": lambda context, _things: brands.set_category(context, "late.example", "late"),
    "set": lambda context, _things: prompts.add_prompts(context, "Late", [TaggedPrompt("Late?", [])]),
    "schedule": lambda context, things: schedules.add_schedule(
        context, things.prompt_set.id, ["gemini-2.5-flash"], 1, Frequency.DAILY
    ),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize(
    ("close", "refusal"), [(projects.archive_project, NotAllowedError), (projects.delete_project, NotFoundError)]
)
def test_a_project_that_closes_while_a_write_waits_takes_nothing(simulator, space, monkeypatch, write, close, refusal):
    workspace = space()
    _ours, _bobs, theirs = build(workspace, with_rival=True)
    context, rows = open_context(workspace, Actor("local", Role.ADMIN), THEIRS), []
    begin = workspace.db.write

    def close_first():
        monkeypatch.setattr(workspace.db, "write", begin)
        close(context, theirs.project.key)
        rows.extend(every_row(workspace))
        return begin()

    monkeypatch.setattr(workspace.db, "write", close_first)
    with pytest.raises(refusal):
        WRITES[write](context, theirs)
    assert every_row(workspace) == rows


def test_alerts_of_closed_projects(either_database, space, cli):
    workspace = space()
    _ours, _bobs, theirs = build(workspace, with_rival=True)
    cli("projects", "archive", THEIRS)
    context = open_context(workspace, Actor("local", Role.ADMIN), THEIRS)
    assert alerts.count_unseen(context)
    alerts.mark_seen(context)
    assert not alerts.count_unseen(context)

    cli("projects", "delete", THEIRS, "--yes")
    with workspace.db.write() as transaction:  # by a check that began before
        raise_alert(transaction, theirs.project.id, AlertKind.BUDGET, RIVAL)
    assert [row for row in every_row(workspace) if RIVAL in row.lower()] == []


def test_answers_in_flight_are_paid_for_and_not_kept(simulator, space, cli, processes):
    simulator.latency = 4
    cli("projects", "add", "Client")
    Path("prompts.txt").write_text("\n".join(f"Secret question {number}?" for number in range(6)))
    cli("prompts", "add", "prompts.txt", "--set", "Secret set", "--project", "Client")
    run = processes("run", "Secret set", "--yes", "--concurrency", "2", "--repeats", "1", "--project", "Client")
    wait_until(lambda: space().db.value(select(func.count()).select_from(CALL)) == 2)
    cli("projects", "delete", "Client", "--yes")
    output = run.communicate(timeout=120)[0]
    assert "Traceback" not in output, output
    calls = space().db.load(CallRecord)
    assert [(each.text, each.removed, each.tokens_nano > 0) for each in calls] == [(None, "deleted", True)] * 2
    assert space().db.value(select(func.sum(SPEND.c.nano))) == sum(
        each.tokens_nano + each.search_nano for each in calls
    )
    assert b"Secret" not in everything_on_disk(space())


def test_retention_goes_by_each_projects_own_brands(space, cli):
    cli("projects", "add", "Client")
    cli("brands", "add", "Blog", "--domain", "host.example/client-blog", "--project", "Client")
    old = envelope(cited(("Words.", ["https://host.example/client-blog/post"])), time=clock.now() - 40 * clock.DAY)
    for project_id in (1, 2):
        store(space(), [old], project_id)
    set_preferences(space().db, monitoring_days=30)
    assert retention.apply_retention(space(), clock.now()) == 2
    bodies = space().db.rows(select(FINDING.c.body).order_by(FINDING.c.call_id))
    assert ["client-blog" in body for (body,) in bodies] == [False, True]


def test_limits(either_database, space, cli, monkeypatch):
    monkeypatch.setenv("CITELENS_ADMINS", "boss@client.example, @agency.example")

    def seen_by(address, project="A", role=Role.VIEWER):
        return [each.name for each in projects.list_projects(open_context(space(), Actor(address, role), project))]

    for name in ("A", "B"):
        cli("projects", "add", name)
    opened_before = open_context(space(), Actor("ann@client.example", Role.MEMBER), "A")
    cli("projects", "limit", "Client.example", "A")
    cli("projects", "limit", "Bob@client.example", "A", "B")
    assert not is_still_open(opened_before)  # it may be showing the workspace's totals
    assert seen_by("ann@client.example") == ["A"]
    assert seen_by("bob@client.example") == ["A", "B"]
    assert seen_by("boss@client.example", role=Role.ADMIN) == seen_by("x@else.example") == ["default", "A", "B"]
    assert listed(cli)["A"]["limited"] == ["@client.example", "bob@client.example"]
    for who, why in {"boss@client.example": "admins", "@agency.example": "admins", "a@b.c,d@e.f": "one email"}.items():
        assert why in cli("projects", "limit", who, "A", status=1).err

    errors = set()
    for name in ("B", "No such"):
        with pytest.raises(NotFoundError) as refusal:
            seen_by("ann@client.example", name)
        errors.add(str(refusal.value))
    assert errors == {"There is no such project, or it is not open to you."}

    assert "sees only “A”" in cli("projects", "unlimit", "bob@client.example", "--yes").out
    cli("projects", "delete", "A", "--yes")
    cli("projects", "add", "A")
    for name in (None, "default", "A"):
        with pytest.raises(NotFoundError):
            seen_by("ann@client.example", name)
    assert "@client.example sees nothing" in cli("projects", "list").out
    assert "not limited" in cli("projects", "unlimit", "@client.example", "--yes").out
    assert seen_by("ann@client.example") == ["default", "B", "A"]


def test_a_slip_with_a_limit_is_noticed(cli, monkeypatch):
    cli("projects", "add", "A")
    assert not cli("projects", "limit", "ann@clinet.example", "A").err  # with no allow-list to compare with
    monkeypatch.setenv("CITELENS_ADMINS", "boss@agency.example")
    monkeypatch.setenv("CITELENS_MEMBERS", "agency.example")
    monkeypatch.setenv("CITELENS_VIEWERS", "Ann@client.example bob@other.example")
    assert "Nobody on the allow-list matches" in cli("projects", "limit", "ann@clinet.example", "A").err
    for who in ("@other.example", "eve@agency.example"):
        assert not cli("projects", "limit", who, "A").err
    shown = cli("projects", "list")
    assert "every project: @agency.example, ann@client.example\n" in shown.out
    assert "ann@clinet.example" in shown.err

    assert not cli("projects", "limit", "ann@\u2060client.example", "A").err
    assert (
        "This opens “default” to ann@client.example" in cli("projects", "unlimit", "ann@client.example", status=1).err
    )
    assert "ann@client.example" in listed(cli)["A"]["limited"]


def test_another_projects_export_is_pointed_out(cli):
    cli("projects", "add", "A")
    cli("export", "a.jsonl.gz", "--project", "A")
    assert "is an export of" not in cli("import", "a.jsonl.gz", "--project", "A").err
    assert "is an export of “A”" in cli("import", "a.jsonl.gz").err

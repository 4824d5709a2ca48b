import subprocess
import sys
from decimal import Decimal

import pytest

from citelens import clock
from citelens.app.alerts import count_unseen, mark_seen, recent_alerts
from citelens.app.brands import add_brand
from citelens.app.budget import set_project_caps, set_workspace_caps
from citelens.app.opening import open_for_operator
from citelens.demo.simulator import Reply
from citelens.jobs import alerts
from citelens.model.budget import CapPeriod
from citelens.model.monitoring import Alert, AlertKind
from citelens.store import budget
from citelens.store.alerts import raise_alert
from citelens.store.database import save
from tests.clients import archive, member_limited_to, two_projects
from tests.support import cited, envelope, store

pytestmark = pytest.mark.usefixtures("keeping")

FELL = "Us's citation rate changed by -100.0 points in the last 7 days, beyond the noise."


def history(context, before, now, queries=("q",), prompts=15):
    add_brand(context, "Us", ["us.example"], own=True)
    weeks = [(20, before, ["q"]), (13, before, ["q"]), (2, now, queries), (1, now, queries)]
    store(
        context.workspace,
        [
            envelope(cited(("A.", sites), queries=asked), f"P{n}", clock.now() - ago * clock.DAY)
            for ago, sites, asked in weeks
            for n in range(prompts)
        ],
        context.project.id,
    )


def told(context):
    return [each.text for each in recent_alerts(context)]


def checked(context):
    for _ in range(2):
        alerts.check_citations(context.workspace, clock.now())
    return told(context)


def spend(context, nano):
    with context.db.write() as transaction:
        budget.charge(transaction, context.project.id, clock.now(), nano)
    alerts.check_budget(context.workspace, clock.now())


def fail_run(context, set_name):
    with context.db.write() as transaction:
        raise_alert(transaction, context.project.id, AlertKind.RUN_FAILED, "1", set=set_name, failed=2)


def test_nothing_new_raises_nothing():
    context = open_for_operator(None)
    history(context, ["us.example", "a.example"], ["a.example", "us.example"])
    assert checked(context) == []


def test_each_real_event_is_told_once(either_database):
    context = open_for_operator(None)
    history(context, ["us.example"], ["new.example"], ["q", "r", "s"])
    assert checked(context) == [
        "Searches per prompt rose from 1.0 to 3.0 in the last 7 days.",
        "new.example is new: it is now cited in 100% of answers, and nobody tracks it.",
        FELL,
    ]


def test_two_prompts_are_enough_for_a_new_domain():
    context = open_for_operator(None)
    history(context, ["us.example"], ["us.example", "new.example"], prompts=2)
    assert checked(context) == ["new.example is new: it is now cited in 100% of answers, and nobody tracks it."]


def test_the_same_event_is_told_in_each_project_that_has_it(either_database, space):
    projects = two_projects(space())
    for context in projects:
        history(context, ["us.example", "a.example"], ["a.example"])
    assert [checked(context) for context in projects] == [[FELL], [FELL]]


def test_a_project_hears_nothing_of_another_and_an_archived_one_is_not_checked(space):
    steady, falling = two_projects(space())
    history(steady, ["us.example"], ["us.example"])
    history(falling, ["us.example"], ["new.example"])
    archive(falling)
    assert checked(falling) == []
    alerts.check_project(space(), falling.project.id, clock.now())
    assert FELL in told(falling)
    assert checked(steady) == []


def test_an_alert_from_before_there_were_projects_is_not_told_again():
    context = open_for_operator(None)
    history(context, ["us.example", "a.example"], ["a.example"])
    at, values = clock.now() - clock.DAY, {"brand": "Us", "points": -100.0, "model_changed": False}
    with context.db.write() as transaction:
        old = Alert(key=f"change:Us:False:{at}", project_id=1, at=at, kind=AlertKind.CHANGE, values=values)
        save(transaction, old)
    assert checked(context) == [FELL]


def test_with_nothing_to_compare_the_checks_load_no_analytics(space):
    """Every `citelens run` ends with them."""
    first, second = two_projects(space())

    def answers(context, ago, *prompts):
        at = clock.now() - ago * clock.DAY
        store(space(), [envelope(cited(("A.", ["a.example"])), text, at) for text in prompts], context.project.id)

    answers(first, 1, "A", "B", "C")
    answers(first, 10, "A", "Other")
    answers(first, 60, "B", "C")
    answers(second, 10, "A", "B", "C")
    script = """
import sys
from citelens import clock
from citelens.jobs import alerts
from citelens.settings import load_settings
from citelens.workspace import Workspace
workspace = Workspace(load_settings())
alerts.check_budget(workspace, clock.now())
alerts.check_citations(workspace, clock.now())
alerts.deliver(workspace)
print(*{"duckdb", "scipy", "dbos", "citelens.analytics"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_budget_warns_once_at_80_percent():
    context = open_for_operator(None)
    set_workspace_caps(context, {CapPeriod.MONTH: Decimal(10)})
    for nano, want in ((7_999_999_999, 0), (1, 1), (10**9, 1)):
        spend(context, nano)
        assert len(told(context)) == want


def test_each_cap_warns_those_who_may_see_it(either_database, space):
    first, second = two_projects(space())
    set_workspace_caps(first, {CapPeriod.MONTH: Decimal(10)})
    for context in (first, second):
        set_project_caps(context, {CapPeriod.MONTH: Decimal(5)})
        spend(context, 4 * 10**9)
    shared = "$8.00 of the workspace's $10.00 monthly cap is used, by all projects."
    own = "$4.00 of the $5.00 monthly cap of “{}” is used."
    assert set(told(first)) == {shared, own.format("default")}
    assert set(told(second)) == {shared, own.format("Second")}

    client = member_limited_to(second)
    assert told(client) == [own.format("Second")]
    assert count_unseen(client) == 1
    mark_seen(client)
    assert [count_unseen(each) for each in (client, second, first)] == [0, 1, 2]
    mark_seen(second)
    assert [count_unseen(each) for each in (second, first)] == [0, 1]


def test_the_webhook_gets_plain_text_once_and_its_address_stays_out_of_the_log(simulator, monkeypatch, caplog):
    monkeypatch.setenv("CITELENS_WEBHOOK_URL", f"{simulator.url}/hook-secret")
    simulator.script.extend([Reply(500, {}), Reply(events=[])])
    context = open_for_operator(None)
    fail_run(context, "<!channel> & co")
    caplog.set_level("INFO")
    for _ in range(3):
        alerts.deliver(context.workspace)
    assert len(simulator.received) == 2
    assert simulator.received[1].body["text"].startswith("Citelens: The run of “&lt;!channel&gt; &amp; co”")
    assert "hook-secret" not in caplog.text


def test_the_webhook_names_the_project_once_there_are_two(simulator, space, monkeypatch):
    monkeypatch.setenv("CITELENS_WEBHOOK_URL", f"{simulator.url}/hook")
    simulator.script.extend([Reply(events=[])] * 3)
    first, second = two_projects(space())
    fail_run(first, "s")
    fail_run(second, "s")
    set_workspace_caps(first, {CapPeriod.DAY: Decimal(1)})
    spend(first, 10**9)
    alerts.deliver(space())
    senders = [each.body["text"].partition(":")[0] for each in simulator.received]
    assert senders == ["Citelens · default", "Citelens · Second", "Citelens"]

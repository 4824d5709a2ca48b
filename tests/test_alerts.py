from decimal import Decimal

import pytest

from citelens import clock
from citelens.demo.simulator import Reply
from citelens.jobs import alerts
from citelens.store import brands, budget
from citelens.store.alerts import raise_alert, recent_alerts
from citelens.store.preferences import set_preferences
from tests.support import PROJECT, cited, envelope, store

pytestmark = pytest.mark.usefixtures("keeping")


def history(workspace, before, now, queries=("q",)):
    brands.save_brand(workspace.db, PROJECT, "Us", ["us.example"], own=True)
    weeks = [(20, before, ["q"]), (13, before, ["q"]), (2, now, queries), (1, now, queries)]
    store(
        workspace,
        [
            envelope(cited(("A.", sites), queries=asked), f"P{n}", clock.now() - ago * clock.DAY)
            for ago, sites, asked in weeks
            for n in range(15)
        ],
    )
    for _ in range(2):
        alerts.check_citations(workspace, clock.now())
    return [
        alerts.describe(each, None, workspace.preferences().currency) for each in recent_alerts(workspace.db, PROJECT)
    ]


def test_nothing_new_raises_nothing(space):
    assert history(space(), ["us.example", "a.example"], ["a.example", "us.example"]) == []


def test_each_real_event_is_told_once(either_database, space):
    assert history(space(), ["us.example"], ["new.example"], ["q", "r", "s"]) == [
        "Searches per prompt rose from 1.0 to 3.0 in the last 7 days.",
        "new.example is new: it is now cited in 100% of answers, and nobody tracks it.",
        "Us's citation rate changed by -100.0 points in the last 7 days, beyond the noise.",
    ]


def test_the_budget_warns_once_at_80_percent(space):
    workspace = space()
    set_preferences(workspace.db, monthly_cap=Decimal(10))
    for nano, want in ((7_999_999_999, 0), (1, 1), (10**9, 1)):
        with workspace.db.write() as connection:
            budget.charge(connection, PROJECT, clock.now(), nano)
        alerts.check_budget(workspace, clock.now())
        assert len(recent_alerts(workspace.db, PROJECT)) == want


def test_the_webhook_gets_plain_text_once_and_its_address_stays_out_of_the_log(simulator, space, monkeypatch, caplog):
    monkeypatch.setenv("CITELENS_WEBHOOK_URL", f"{simulator.url}/hook-secret")
    simulator.script.extend([Reply(500, {}), Reply(events=[])])
    workspace = space()
    with workspace.db.write() as connection:
        raise_alert(connection, PROJECT, "run_failed", "1", set="<!channel> & co", failed=2)
    caplog.set_level("INFO")
    for _ in range(3):
        alerts.deliver(workspace)
    assert len(simulator.received) == 2
    assert "&lt;!channel&gt; &amp; co" in simulator.received[1].body["text"]
    assert "hook-secret" not in caplog.text

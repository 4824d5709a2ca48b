"""The sample workspace."""

import json
from collections import Counter
from random import Random

from citelens.app.alerts import recent_alerts
from citelens.app.budget import caps
from citelens.app.opening import open_for_operator
from citelens.app.schedules import list_schedules
from citelens.demo import markets, world
from citelens.model.calls import CallRecord, Origin
from citelens.model.runs import Run, RunKind, RunState
from citelens.store.ledger import cost_of
from citelens.store.setups import setups_of


def test_the_demo_has_two_clients_whose_calls_belong_to_runs(cli, monkeypatch):
    monkeypatch.setenv("CITELENS_DEMO", "true")
    accounting, coffee = open_for_operator(None), open_for_operator("Hoshi Coffee")
    runs, calls = accounting.db.load(Run), accounting.db.load(CallRecord)
    assert all(call.run_id or call.origin is Origin.IMPORT for call in calls)
    assert {run.state for run in runs} == {RunState.FINISHED}
    assert Counter(run.kind for run in runs)[RunKind.COMPARISON] == 1
    with accounting.db.read() as connection:
        setups = setups_of(connection, [run.id for run in runs if run.kind is RunKind.QUESTION])
    assert {bool(each[0].system) for each in setups.values()} == {True, False}

    ours = json.loads(cli("report", "share", "--json").out)
    theirs = json.loads(cli("report", "share", "--json", "--project", "Hoshi Coffee").out)
    assert "kumobooks" in str(ours).lower().replace(" ", "")
    assert "hoshi" not in str(ours).lower()
    assert "hoshi" in str(theirs).lower()
    assert "kumo" not in str(theirs).lower()
    assert recent_alerts(coffee) == []
    assert all(each.schedule.last_run_id for context in (accounting, coffee) for each in list_schedules(context))

    own_cap, workspace_cap, *_daily = caps(coffee)
    assert own_cap.project == "Hoshi Coffee"
    assert own_cap.used <= workspace_cap.used <= sum(cost_of(call) for call in calls if call.budgeted)
    assert not own_cap.nearly_spent


def test_the_simulator_answers_each_client_about_its_own_market():
    for prompt in (text for texts in markets.COFFEE_PROMPTS.values() for text in texts):
        assert "roasters" in world.compose(prompt, "gemini", "gemini-3.8-flash", Random(1)).text

"""Caps, spend and forecasts with several projects, and what someone who is limited to one may learn of them."""

import gzip
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from sqlalchemy import func, select

from citelens import clock, engines
from citelens.analytics import forecast
from citelens.app import (
    alerts,
    analysis,
    answers,
    budget,
    cost,
    exporting,
    importing,
    planner,
    prices,
    projects,
    results,
    runs,
)
from citelens.app.context import open_context
from citelens.calling import paid_call
from citelens.calling.outcome import Outcome
from citelens.demo.simulator import Reply
from citelens.errors import CitelensError, NotAllowedError, OverBudgetError, OverProjectCapError, ProjectClosedError
from citelens.jobs import local, repricing
from citelens.model.access import OPERATOR, Actor, Role
from citelens.model.budget import CapPeriod
from citelens.model.cost import CallKind, CallsBehind, CostQuery, Dimension, SharedCalls, Spent, Variation, dimensions
from citelens.model.monitoring import Frequency
from citelens.model.selection import Subject
from citelens.model.setup import Request
from citelens.pricing.prices import Override
from citelens.readers.saved_files import files_at
from citelens.store import ledger
from citelens.store.database import save
from citelens.store.tables import CALL, RUN, SPEND, AccessLimit
from tests.support import envelope, store, write_lines
from tests.test_cost import cost_report, searching
from tests.test_forecast import JANUARY_4, MODEL, SEARCHES, TOKENS, log

pytestmark = pytest.mark.usefixtures("keeping")
MONTH, DAY = CapPeriod
CLIENT = Actor("ann@acme.example", Role.MEMBER)


def add_projects(workspace, *names):
    """The default project's context, then each new one's."""
    first = open_context(workspace, OPERATOR, None)
    return [first, *(open_context(workspace, OPERATOR, projects.create_project(first, name).key) for name in names)]


def limited_to(context):
    with context.db.write() as transaction:
        save(transaction, AccessLimit(CLIENT.name, context.project.id))
    return open_context(context.workspace, CLIENT, context.project.key)


def ask_in(context):
    connection, outcome = engines.connect(context.workspace.settings, "gemini"), Outcome(Request("Q", model=MODEL))
    return paid_call.ask(context.workspace, connection, outcome, project_id=context.project.id, author="local")


def query_of(context, **options):
    return CostQuery(analysis.work_out(context, Subject.COST, lambda edition: edition), **options)


@pytest.fixture
def january(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: JANUARY_4)


@pytest.mark.parametrize("seed", range(3))
def test_concurrent_spending_passes_no_cap_and_adds_up(simulator, either_database, space, seed):
    """No call costs more than its estimate, so no overshoot at all is allowed."""
    chance, contexts = random.Random(seed), add_projects(space(), "Acme", "Birch")
    simulator.latency = 0.02
    simulator.script.extend([Reply(events=[searching(3)])] * 100)
    top = Decimal(chance.randint(90, 130)) / 100
    budget.set_workspace_caps(contexts[0], {chance.choice([MONTH, DAY]): top})
    own = {each.project.id: Decimal(chance.randint(0, 45)) / 100 for each in contexts[1:]}
    for each in contexts[1:]:
        budget.set_project_caps(each, {chance.choice([MONTH, DAY]): own[each.project.id]})

    def spend(context):
        try:
            return ask_in(context).cost
        except OverBudgetError as refusal:
            assert isinstance(refusal, OverProjectCapError) == (f"“{context.project.name}”" in str(refusal))
            return 0

    # The project with no cap of its own ends by asking for more than the workspace has.
    turns = [*chance.choices(contexts, k=45), *[contexts[0]] * 45]
    with ThreadPoolExecutor(8) as pool:
        paid = list(pool.map(spend, turns))

    spent = dict(space().db.rows(select(SPEND.c.project_id, func.sum(SPEND.c.nano)).group_by(SPEND.c.project_id)))
    for context in contexts:
        ours = sum(nano for turn, nano in zip(turns, paid, strict=True) if turn is context)
        assert ours == spent.get(context.project.id, 0) <= own.get(context.project.id, top) * 10**9
        assert {cap.used for cap in budget.caps(context) if cap.project} <= {ours}
        assert {cap.used for cap in budget.caps(context) if not cap.project} == {sum(paid)}
    assert top * 10**9 / 2 < sum(paid) <= top * 10**9
    assert len(simulator.received) == len(list(filter(None, paid)))
    rows = cost.breakdown(contexts[0], query_of(contexts[0], whole_workspace=True), Dimension.PROJECT, None)
    assert {row.value: row.spent.total_list for row in rows} == spent


def test_a_refusal_names_its_cap_and_keeps_the_workspaces_sums_from_limited_people(simulator, either_database, space):
    house, acme = add_projects(space(), "Acme")
    ask_in(house)
    budget.set_project_caps(acme, {DAY: Decimal(0)})
    with pytest.raises(OverProjectCapError, match=r"\$0.00 of the \$0.00 daily cap of “Acme”"):
        ask_in(acme)
    budget.set_project_caps(acme, {DAY: None})
    budget.set_workspace_caps(acme, {MONTH: Decimal("0.0123")})
    with pytest.raises(OverBudgetError, match=r"of the workspace's \$0.0123 monthly cap"):
        ask_in(acme)
    client = limited_to(acme)
    with pytest.raises(OverBudgetError, match="workspace's monthly cap") as refusal:
        ask_in(acme)
    assert str(refusal.value).count("$") == 1  # what the call itself needs
    assert budget.caps(client) == []
    projects.archive_project(house, acme.project.key)
    with pytest.raises(ProjectClosedError):
        ask_in(acme)
    assert len(simulator.received) == 1


def test_the_command_changes_only_the_cap_that_was_meant(cli, monkeypatch):
    assert cli("budget", "--daily", "none").err == ""
    cli("projects", "add", "Acme")
    top = "$0.00 of the workspace's $100.00 monthly cap is used, by all projects.\n"
    assert cli("budget", "--project", "acme").out == f"“Acme” has no cap of its own.\n{top}"
    assert "above the workspace's $100.00" in cli("budget", "--project", "Acme", "--monthly", "101", status=1).err
    assert "Set for the project “Acme”" in cli("--project", "Acme", "budget", "--monthly", "40").err
    both = f"{top}$0.00 of the $40.00 monthly cap of “Acme” is used.\n"
    monkeypatch.setenv("CITELENS_PROJECT", "Acme")
    assert "say whose cap" in cli("budget", "--monthly", "5", status=1).err
    assert "not both" in cli("budget", "--workspace", "--project", "Acme", "--monthly", "5", status=1).err
    assert cli("budget").out == both
    lowered = cli("budget", "--workspace", "--monthly", "30")
    assert lowered.out == both.replace("100.00", "30.00")
    assert "Set for the whole workspace" in lowered.err
    assert "$40.00 for “Acme” is above the workspace's $30.00" in lowered.err


@pytest.mark.parametrize("usd", ["-1", "NaN", "1e9"])
def test_a_cap_or_price_out_of_range_is_refused(space, usd):
    (house,) = add_projects(space())
    for set_caps in (budget.set_workspace_caps, budget.set_project_caps):
        with pytest.raises(CitelensError, match="A cap must be"):
            set_caps(house, {MONTH: Decimal(usd)})
    with pytest.raises(CitelensError, match="A price must be"):
        prices.add_price(house, Override(MODEL, date(2027, 1, 1), input_per_million=Decimal(usd)))


def test_projects_add_up_to_the_workspace_whatever_became_of_them(either_database, space, cli, monkeypatch):
    contexts = add_projects(space(), "Acme", "Old", "Gone", "Gone too")
    for number, each in enumerate(contexts, 1):
        calls = [envelope(searching(1000), f"Prompt {number}", f"2026-12-{number:02}T12:0{n}Z") for n in range(number)]
        store(space(), calls, each.project.id)
    cli("projects", "archive", "Old")
    for each in contexts[3:]:
        projects.delete_project(contexts[0], each.project.key)
    monkeypatch.setenv("CITELENS_PROJECT", "Acme")
    whole = cost_report(cli, "--by", "project")
    rows = {row["name"]: row for row in whole["rows"]}
    assert {name: row["calls"] for name, row in rows.items()} == {
        "(deleted projects)": 9,
        "Old": 3,
        "Acme": 2,
        "default": 1,
    }
    for name in ("calls", "searches", "tokens_usd", "search_usd", "search_list_usd"):
        assert sum(row[name] for row in rows.values()) == pytest.approx(whole[name])
        assert cost_report(cli, "--project", "Old")[name] == rows["Old"][name]
    assert rows["Old"]["search_usd"] == 14  # the allowance ran out during its last call
    assert (whole["project"], cost_report(cli)["project"]) == (None, "Acme")
    assert cli("report", "cost").out.startswith("Only “Acme”")
    assert "(deleted projects)" in cli("report", "cost", "--by", "project").out
    assert "leave out --project" in cli("report", "cost", "--by", "project", "--project", "Old", status=1).err

    house, query = contexts[0], query_of(contexts[0], whole_workspace=True)
    total = cost.total(house, query)
    for by in dimensions(whole_workspace=True):
        assert sum((row.spent for row in cost.breakdown(house, query, by, 2)), Spent()) == total
    series = cost.projects_over_time(house, query, "day")
    for day, spent in cost.over_time(house, query, "day").by_start.items():
        assert sum((each[day] for _project, each in series), Spent()) == spent
    for crossing in (
        lambda: cost.breakdown(house, query, Dimension.PROMPT, None),
        lambda: cost.widest_prompts(house, query, None),
        lambda: cost.calls_behind(house, query, CallsBehind(), None),
    ):
        with pytest.raises(CitelensError, match="project"):
            crossing()
    theirs = CallsBehind(having=(Dimension.PROJECT, contexts[1].project.id))
    assert cost.calls_behind(house, query_of(house), theirs, None) == (0, [])


def test_a_log_imported_into_two_projects_was_paid_for_once(space, cli):
    for each in add_projects(space(), "Acme"):
        store(space(), log(8, 9), each.project.id)
    whole, acme = cost_report(cli, "--by", "project"), cost_report(cli, "--project", "Acme")
    assert (whole["calls"], whole["copied_calls"]) == (4, 4)
    assert (acme["calls"], acme["copied_calls"]) == (4, 4)
    assert "Copies left out: 4" in cli("report", "cost", "--by", "project").out
    assert [(row["name"], row["calls"], row["copied_calls"]) for row in whole["rows"]] == [
        ("default", 4, 0),
        ("Acme", 0, 4),
    ]
    assert "in “Acme” too: 4." in cli("report", "cost", "--project", "default").out
    assert "in “default” too: 4." in cli("report", "cost", "--project", "Acme").out


def test_only_someone_who_sees_both_projects_is_told_of_a_shared_log(either_database, space, cli):
    house, acme, birch = add_projects(space(), "Acme", "Birch")
    store(space(), log(8, 9), house.project.id)
    path = write_lines("log.jsonl", log(8, 9))
    client = limited_to(acme)
    assert importing.import_files(client, files_at([path])).notes == []
    assert cost.shared_calls(client, query_of(client)) == []
    told = cli("import", str(path), "--project", "Birch").out
    assert ("in “default” too: 4." in told, "in “Acme” too: 4." in told) == (True, True)
    client = limited_to(birch)
    assert cost.shared_calls(client, query_of(client)) == [SharedCalls("Acme", 4)]


def test_the_copy_in_an_active_project_is_the_one_that_counts(january, either_database, space):
    _house, oops, travel = add_projects(space(), "Oops", "Travel")
    for each in (oops, travel):
        store(space(), log(8, 34), each.project.id)
    alone = cost.this_month(travel, query_of(travel)).forecast

    def credited():
        query = query_of(travel, whole_workspace=True)
        whole = cost.this_month(travel, query).forecast
        assert (whole.at_list, whole.after_allowance) == (alone.at_list, alone.after_allowance)
        return [
            (row.name, row.spent.calls, row.copies) for row in cost.breakdown(travel, query, Dimension.PROJECT, None)
        ]

    assert credited() == [("Oops", 54, 0), ("Travel", 0, 54)]
    projects.archive_project(travel, oops.project.key)
    assert credited() == [("Travel", 54, 0), ("Oops", 0, 54)]
    projects.restore_project(travel, oops.project.key)
    assert credited() == [("Oops", 54, 0), ("Travel", 0, 54)]
    projects.delete_project(travel, oops.project.key)
    assert credited() == [("Travel", 54, 0)]
    assert cost.shared_calls(travel, query_of(travel)) == []


def test_a_run_waits_for_its_reservations_and_pauses_only_at_the_cap(simulator, either_database, space, cli):
    simulator.latency = 0.1
    simulator.script.extend([Reply(events=[searching(1)])] * 40)
    add_projects(space(), "Acme")
    Path("prompts.txt").write_text("".join(f"Question {number}\n" for number in range(40)))

    def in_acme(*words, status=0):
        done = cli("--project", "Acme", *words, status=status)
        assert done.err.startswith("Project: “Acme”.\n")
        return done.err

    in_acme("prompts", "add", "prompts.txt", "--set", "set")
    cli("budget", "--project", "Acme", "--monthly", "0.2")
    assert "of the $0.20 monthly cap of “Acme”" in in_acme("run", "set", "--repeats", "1", "--yes", status=4)
    acme = open_context(space(), OPERATOR, "Acme")
    cap, asked = budget.caps(acme)[0], len(simulator.received)
    assert 0 <= cap.limit - cap.used < paid_call.estimate(space(), acme.project.id, Request("Question 10", model=MODEL))
    in_acme("run", "set", "--resume", status=4)
    assert len(simulator.received) == asked
    cli("budget", "--project", "Acme", "--monthly", "none")
    assert "ended already" not in in_acme("run", "set", "--resume")
    assert "ended already" in in_acme("run", "set", "--resume")
    assert len(simulator.received) == 40


def test_the_providers_words_on_its_account_reach_no_viewer_or_limited_person(simulator, either_database, space, cli):
    (house,) = add_projects(space())
    simulator.script.append(Reply(403, {"error": {"message": "Billing is off for agency-prod-7."}}))
    Path("prompts.txt").write_text("A question\n")
    cli("prompts", "add", "prompts.txt", "--set", "set")
    cli("run", "set", "--repeats", "1", "--yes", status=4)
    run_key, call_key = space().db.value(select(RUN.c.key)), space().db.value(select(CALL.c.key))

    def is_told(context):
        whys = [
            runs.list_runs(context)[0].progress,
            runs.run_progress(context, run_key),
            results.run_progress(context, run_key),
        ]
        texts = [*(each.why_paused for each in whys), answers.reply_of(context, call_key).problem.full_message]
        texts.append(gzip.decompress(exporting.export_zipped(context)).decode())
        return {"billing" in alerts.recent_alerts(context)[0].text, *("agency-prod-7" in text for text in texts)}

    member, viewer = (
        open_context(space(), Actor("bo@agency.example", role), None) for role in (Role.MEMBER, Role.VIEWER)
    )
    assert [is_told(each) for each in (house, member, viewer, limited_to(house))] == [{True}, {True}, {False}, {False}]


def test_a_project_deleted_before_its_first_call_leaves_no_trace(space):
    house, trial = add_projects(space(), "Trial")
    assert cost.offers_whole_workspace(house)
    projects.delete_project(house, trial.project.key)
    assert not cost.offers_whole_workspace(house)
    assert not any(cap.is_shared for cap in budget.caps(house))


def test_the_workspaces_forecast_is_the_sum_of_its_projects(january, space):
    house, acme, old = contexts = add_projects(space(), "Acme", "Old")
    prices.add_price(house, Override(MODEL, date(2026, 1, 1), allowance=12 * 3 + 6 * 3 + 6 * 3 + 18 * 10))
    store(space(), log(8, 34, (10, 11, 12, 13)), house.project.id)
    store(space(), log(8, 34, (14, 15)), acme.project.id)
    store(space(), log(8, 34, (16, 17)), old.project.id)
    projects.archive_project(house, old.project.key)
    contexts[2] = open_context(space(), OPERATOR, "Old")
    own = [cost.this_month(each, query_of(each)).forecast for each in contexts]
    assert [each.at_list for each in own] == [calls * (TOKENS + SEARCHES) for calls in (4 * 31, 2 * 31, 2 * 3)]
    # The allowance covers the three days so far, and ten more of the two projects that still spend.
    assert [each.after_allowance for each in own] == [
        4 * 31 * TOKENS + 4 * 18 * SEARCHES,
        2 * 31 * TOKENS + 2 * 18 * SEARCHES,
        2 * 3 * TOKENS,
    ]
    whole = cost.this_month(acme, query_of(acme, whole_workspace=True)).forecast
    assert [part.after_allowance for _project, part in whole.by_project] == [each.after_allowance for each in own]
    assert whole.at_list == sum(each.at_list for each in own)
    assert whole.after_allowance == sum(each.after_allowance for each in own)


def test_a_new_call_has_only_its_own_project_forecast_again(january, space, monkeypatch):
    house, acme = add_projects(space(), "Acme")
    store(space(), log(8, 34), house.project.id)
    store(space(), log(8, 34, [14]), acme.project.id)
    before = cost.this_month(house, query_of(house, whole_workspace=True)).forecast
    worked_out, history = [], forecast.live_history
    monkeypatch.setattr(forecast, "live_history", lambda *on: worked_out.append(on[0].project_id) or history(*on))
    store(space(), log(8, 34, [13]), acme.project.id)
    after = cost.this_month(house, query_of(house, whole_workspace=True)).forecast
    assert after.at_list - before.at_list == 31 * (TOKENS + SEARCHES)
    assert cost.this_month(acme, query_of(acme)).forecast.at_list == after.by_project[1][1].at_list
    assert worked_out == [acme.project.id]


def test_each_chart_gets_only_the_cap_that_counts_its_spend(space):
    house, acme = add_projects(space(), "Acme")
    budget.set_project_caps(acme, {MONTH: Decimal(40)})
    assert cost.this_month(house, query_of(house)).monthly_cap is None
    assert cost.this_month(acme, query_of(acme)).monthly_cap == 40 * 10**9
    whole = cost.this_month(acme, query_of(acme, whole_workspace=True))
    assert whole.monthly_cap == whole.tightest_cap.limit == 100 * 10**9


def test_nothing_that_another_project_does_changes_what_a_limited_person_sees(simulator, january, space):
    house, acme = add_projects(space(), "Acme")
    budget.set_project_caps(acme, {MONTH: Decimal(40)})
    prices.add_price(house, Override(MODEL, date(2026, 1, 1), output_per_million=Decimal(7), allowance=500))
    store(space(), log(8, 34), acme.project.id)
    client = limited_to(acme)

    def seen():
        query = query_of(client)
        return [
            cost.this_month(client, query),
            cost.over_time(client, query, "week"),
            cost.report(client, query, Dimension.MODEL),
            cost.searches(client, query),
            cost.reliability(client, query),
            analysis.facets(client, query.edition),
            planner.monthly_plan(client, "gemini", MODEL, Frequency.DAILY, planner.PlanSize(5, 2), Variation()),
            planner.last_month_on(client, query.edition, "gemini", MODEL),
            budget.every_cap(client),
            prices.own_prices(client),
        ]

    before, unlimited_before = seen(), cost.total(acme, query_of(acme))
    prices.add_price(house, Override("their-model", date(2026, 1, 1), input_per_million=Decimal(1)))
    store(space(), log(1, 34, (1, 2), queries=map(str, range(150))) + log(33, 34, model="their-model"))
    for _ in range(3):
        ask_in(house)
    assert cost.total(acme, query_of(acme)).search > unlimited_before.search  # they have used up the allowance
    assert seen() == before
    assert (before[0].allowances, before[0].forecast.after_allowance) == ([], None)
    assert [(each.model, each.allowance) for each in before[-1]] == [(MODEL, None)]
    assert not cost.offers_whole_workspace(client)
    with pytest.raises(NotAllowedError):
        cost.total(client, query_of(client, whole_workspace=True))


def test_writing_off_keeps_to_the_spend_that_was_shown(simulator, either_database, space):
    house, acme = add_projects(space(), "Acme")
    for each in (house, acme):
        simulator.script.append(Reply(break_after=1))
        ask_in(each)
    assert cost.write_off_unknown(acme, query_of(acme)) == 1
    assert [cost.total(each, query_of(each)).total_list > 0 for each in (house, acme)] == [True, False]
    cost.write_off_unknown(acme, query_of(acme, whole_workspace=True))
    assert {cap.used for cap in budget.caps(house)} == {0}


def test_repricing_stops_between_parts_and_can_be_started_again(either_database, space, monkeypatch):
    monkeypatch.setattr(ledger, "_PART", 3)
    house, acme = add_projects(space(), "Acme")
    store(space(), log(8, 9), house.project.id)
    store(space(), log(10, 11), acme.project.id)
    prices.add_price(house, Override(MODEL, date(2026, 1, 1), search_per_thousand=Decimal(1)))
    with monkeypatch.context() as closing:
        closing.setattr(local.stopping, "is_set", lambda: True)
        repricing.reprice_calls(space())
    assert prices.repricing_state(house).so_far.changed == 3
    repricing.reprice_calls(space())
    assert prices.repricing_state(house).so_far.changed == 5
    assert space().db.rows(select(CALL.c.search_nano).distinct()) == [(3_000_000,)]


def test_each_figure_leads_to_the_projects_own_calls_and_no_others(simulator, space):
    contexts = add_projects(space(), "Acme")
    for each in contexts:
        calls = [envelope(searching(count), each.project.name) for count in (1, 2, 2)]
        store(space(), [call | {"time": f"2026-12-15T12:0{n}Z"} for n, call in enumerate(calls)], each.project.id)
        simulator.script.append(Reply(break_after=1))
        ask_in(each)
    acme, query = contexts[1], query_of(contexts[1])
    ours = {call_id for (call_id,) in space().db.rows(select(CALL.c.id).where(CALL.c.project_id == acme.project.id))}
    with_text = CostQuery(analysis.work_out(acme, Subject.CITATIONS, lambda edition: edition))
    ((problem, _calls),) = cost.reliability(acme, query).problems
    assert dict(cost.frequent_queries(acme, with_text, None))["q1"] == 2
    for asked, group, want in (
        (query, CallsBehind(), 4),
        (query, CallsBehind(searches=2), 2),
        (query, CallsBehind(CallKind.FRUITLESS), 3),
        (query, CallsBehind(CallKind.FAILED, (Dimension.MODEL, MODEL)), 1),
        (query, CallsBehind(problem=problem), 1),
        (with_text, CallsBehind(search_query="q1"), 2),
    ):
        total, ids = cost.calls_behind(acme, asked, group, None)
        assert total == len(ours.intersection(ids)) == want, group


def test_a_runs_total_follows_corrections_to_its_calls(simulator, either_database, space, cli):
    (house,) = add_projects(space())
    simulator.script.extend([Reply(events=[searching(3)]), Reply(break_after=1)])
    cli("ask", "Answered")
    cli("ask", "Lost", status=1)
    prices.add_price(house, Override(MODEL, date(2026, 1, 1), None, Decimal(0), None, Decimal(0), Decimal(1)))
    repricing.reprice_calls(space())
    cost.write_off_unknown(house, query_of(house))
    assert space().db.rows(select(RUN.c.spent_nano).order_by(RUN.c.id)) == [(3_000_000,), (0,)]

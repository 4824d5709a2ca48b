"""The worked examples are computed by hand from the published prices."""

import json
import random
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

import citelens
from citelens import clock
from citelens.analytics import planner
from citelens.analytics.forecast import month_forecast
from citelens.analytics.spend import Spending, unusual_days
from citelens.app import deleting
from citelens.demo.simulator import Reply
from citelens.errors import OverBudgetError
from citelens.jobs.analysis import current_ledger
from citelens.model.access import Viewpoint
from citelens.model.cost import Dimension, Spent
from citelens.model.selection import Selection
from citelens.pricing.money import Currency
from citelens.pricing.prices import Override, PriceList
from citelens.store import budget
from citelens.store.ledger import cost_of, give_up_on_lost_calls, reprice_in_parts, write_off_unknown
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL, SPEND
from tests.stored import as_operator
from tests.support import PROJECT, ask, body, chunk, envelope, start, store, wait_until

USAGE = {
    "promptTokenCount": 100,
    "candidatesTokenCount": 500,
    "thoughtsTokenCount": 300,
    "toolUsePromptTokenCount": 5000,
}


def at(text):
    return clock.to_ms(datetime.fromisoformat(text))


def micro(response, time="2027-01-02T12:00Z", overrides=()):
    price = PriceList(overrides).price(citelens.read(response), at(time))
    return tuple(None if nano is None else nano / 1000 for nano in (price.tokens, price.search))


def searching(count, **more):
    return body("x", queries=[f"q{number}" for number in range(count)], **more)


@pytest.mark.parametrize(
    ("response", "time", "want"),
    [
        (searching(3, usage=USAGE), "2027-01-02T12:00Z", (100 * 1.5 + 800 * 7.5, 42_000)),
        (searching(3, usage=USAGE), "2026-12-31T12:00Z", (100 * 0.75 + 800 * 3.75, 42_000)),
        (
            searching(3, usage=USAGE, model="models/gemini-2.5-flash"),
            "2027-01-02T12:00Z",
            (100 * 0.3 + 800 * 2.5, 35_000),
        ),
        (
            searching(0, usage=USAGE | {"cachedContentTokenCount": 40}),
            "2027-01-02T12:00Z",
            (60 * 1.5 + 40 * 0.15 + 6000, 0),
        ),
        (searching(2, model="gemini-1.5-pro-002"), "2025-01-02T12:00Z", (100 * 1.25 + 500 * 5, 35_000)),
        (
            searching(1, usage={"promptTokenCount": 300_000}, model="gemini-2.5-pro"),
            "2026-06-02T12:00Z",
            (750_000, 35_000),
        ),
        (searching(2, model="gemini-unheard-of"), "2027-01-02T12:00Z", (None, 28_000)),
        (searching(2, model=None), "2027-01-02T12:00Z", (None, None)),
    ],
    ids=["worked example", "before the rise", "per prompt", "cached", "1.5", "long context", "unpriced", "no model"],
)
def test_list_prices(response, time, want):
    assert micro(response, time) == want


def test_tokens_of_other_tools_are_input():
    response = searching(0, usage=USAGE)
    response["candidates"][0]["urlContextMetadata"] = {"urlMetadata": []}
    assert micro(response) == (5100 * 1.5 + 6000, 0)


def test_vertex_does_not_bill_a_prompt_whose_search_found_nothing():
    usage = {"promptTokenCount": 0, "trafficType": "ON_DEMAND"}
    assert micro(searching(2, model="gemini-2.5-pro", usage=usage))[1] == 0
    found = citelens.read(searching(2, model="gemini-2.5-pro", usage=usage, chunks=[chunk("a.example")]))
    price = PriceList().price(found, clock.now())
    assert (price.search, price.allowance) == (35_000_000, 10_000)


@given(
    st.sampled_from(
        [
            "gemini-3.8-flash",
            "gemini-2.5-pro",
            "gemini-1.5-flash",
            "gemini-2.0-flash-lite",
            "gpt-5.5",
            "claude-sonnet-4-5",
        ]
    ),
    st.integers(0, 400_000),
    st.integers(0, 60_000),
    st.fractions(0, 1),
    st.integers(at("2025-06-01T00:00Z"), at("2027-06-01T00:00Z")),
)
def test_token_prices_equal_genai_prices(model, prompt, output, cached_part, time):
    cached = int(prompt * cached_part)
    engine = "gemini" if "gemini" in model else "openai" if "gpt" in model else "anthropic"
    answer = citelens.Answer(engine, model=model, usage=citelens.Usage(input=prompt, output=output, cached=cached))
    usage = genai_prices.Usage(input_tokens=prompt, output_tokens=output, cache_read_tokens=cached)
    want = genai_prices.calc_price(usage, model, genai_request_timestamp=clock.to_datetime(time)).total_price
    assert abs(PriceList().price(answer, time).tokens - want * 10**9) <= Decimal("0.5")


def test_overrides_apply_from_their_pacific_day():
    overrides = [
        Override("gemini-3*", date(2026, 12, 10), output_per_million=Decimal(1), search_per_thousand=Decimal(10)),
        Override("gemini-3*", date(2026, 12, 1), engine="gateway", search_per_thousand=Decimal(99)),
        Override("my-model", date(2020, 1, 1), input_per_million=Decimal(2), output_per_million=Decimal(0)),
    ]
    assert micro(searching(1), "2026-12-10T07:59Z", overrides) == (75 + 1875, 14_000)
    assert micro(searching(1), "2026-12-10T08:00Z", overrides) == (75 + 500, 10_000)
    assert micro(searching(0, model="My-Model"), overrides=overrides) == (200, 0)


@pytest.mark.parametrize(
    ("nano", "currency", "want"),
    [
        (6_150_000, Currency(), "$0.0062"),
        (1234_567_000_000, Currency(), "$1,234.57"),
        (0, Currency(), "$0.00"),
        (9, Currency(), "<$0.0001"),
        (10**10, Currency("JPY", 150), "¥1,500"),
        (6_150_000, Currency("JPY", 150), "¥0.92"),
    ],
)
def test_amounts_as_shown(nano, currency, want):
    assert currency.show(nano) == want


def spending(workspace, selection=None):
    return Spending(current_ledger(workspace), selection or Selection(), Viewpoint(PROJECT, sees_every_author=True))


def cost_report(cli, *options):
    return json.loads(cli("report", "cost", "--json", *options).out)


def test_an_allowance_is_crossed_mid_call_whatever_the_import_order_or_filter(either_database, keeping, space, cli):
    store(space(), [envelope(searching(4), time="2026-11-20T12:00Z"), envelope(searching(2), time="2026-11-21T12:00Z")])
    assert cost_report(cli)["search_usd"] == 0
    store(space(), [envelope(searching(4997), time="2026-11-02T12:00Z")])
    assert cost_report(cli, "--from", "2026-11-20", "--to", "2026-11-20")["search_usd"] == 0.014
    found = cost_report(cli)
    assert (found["calls"], found["searches"], found["search_usd"], found["search_list_usd"]) == (
        3,
        5003,
        0.042,
        70.042,
    )


@pytest.mark.parametrize(
    ("model", "first", "last_of_period", "next_period", "fee"),
    [
        ("gemini-3.8-flash", "2026-11-01T07:00Z", "2026-12-01T07:59:59Z", "2026-12-01T08:00Z", 0.014),
        ("gemini-2.5-flash", "2026-11-01T07:00Z", "2026-11-02T07:59:59Z", "2026-11-02T08:00Z", 0.035),
        ("gemini-2.5-flash", "2026-03-08T08:00Z", "2026-03-09T06:59:59Z", "2026-03-09T07:00Z", 0.035),
    ],
    ids=["month", "the 25-hour day", "the 23-hour day"],
)
def test_allowances_reset_at_pacific_midnight(
    either_database, keeping, space, cli, model, first, last_of_period, next_period, fee
):
    set_preferences(space().db, overrides=(Override("*", date(2026, 1, 1), allowance=1),), time_zone="Asia/Tokyo")
    store(space(), [envelope(searching(1, model=model), time=time) for time in (next_period, last_of_period, first)])
    assert cost_report(cli)["search_usd"] == fee


def test_imports_have_their_own_pool_and_no_budget(simulator, keeping, space, cli):
    store(space(), [envelope(searching(5000), time=clock.now() - 1000)])
    simulator.script.append(Reply(events=[searching(2)]))
    ask(space())
    assert cost_report(cli)["search_usd"] == 0
    assert space().db.value(select(func.sum(SPEND.c.nano))) < 10**8


def test_unpriced_calls_are_never_free_and_can_be_repriced(simulator, either_database, space, cli):
    workspace = space()
    simulator.script.append(Reply(events=[searching(0, model="house-model")]))
    deleting.delete_answer(as_operator(workspace), ask(workspace).key)
    found = cost_report(cli)
    assert (found["tokens_usd"], found["unpriced_calls"], found["assumed_usd"]) == (None, 1, 0.1)
    own = Override("house-*", date(2026, 1, 1), input_per_million=Decimal(1), output_per_million=Decimal(2))
    set_preferences(workspace.db, overrides=(own,))
    assert [list(reprice_in_parts(workspace.db, workspace.prices()))[-1].changed for _ in range(2)] == [1, 0]
    found = cost_report(cli)
    assert (found["tokens_usd"], found["unpriced_calls"], found["assumed_usd"]) == (0.0011, 0, 0)
    assert workspace.db.value(select(func.sum(SPEND.c.nano))) == 1_100_000


def test_every_breakdown_sums_to_the_total(simulator, either_database, keeping, space):
    chance, workspace = random.Random(3), space()
    set_preferences(workspace.db, overrides=(Override("*", date(2026, 1, 1), allowance=7),), time_zone="Asia/Kathmandu")
    models = ["gemini-3.8-flash", "gemini-2.5-flash", "odd-model", None]
    store(
        workspace,
        [
            envelope(
                searching(chance.randint(0, 4), model=chance.choice(models)),
                chance.choice([None, *"abcdefg"]),
                at("2026-10-01T00:00Z") + chance.randrange(80 * clock.DAY),
            )
            for _ in range(300)
        ],
    )
    simulator.script.append(Reply(break_after=1))
    for author in "xyz":
        ask(workspace, author=author)
    scope = spending(workspace)
    total = scope.total()
    assert total.total_list == sum(map(cost_of, workspace.db.rows(select(CALL))))
    assert 0 < total.search < total.search_list
    for dimension in Dimension:
        assert sum((spent for _name, spent in scope.breakdown(dimension, limit=3)), Spent()) == total
    for grain in ("day", "week", "month"):
        assert sum(scope.over_time(grain).values(), Spent()) == total


def test_a_refused_call_names_its_cap_and_sends_nothing(simulator, either_database, space):
    workspace = space()
    assert workspace.preferences().monthly_cap == 100
    for caps, name in (
        ({"daily_cap": Decimal("0.01")}, "daily cap"),
        ({"daily_cap": None, "monthly_cap": Decimal(0)}, "monthly cap"),
    ):
        set_preferences(workspace.db, **caps)
        with pytest.raises(OverBudgetError, match=name):
            ask(workspace)
    assert (len(simulator.received), workspace.db.rows(select(CALL))) == (0, [])


def test_caps_follow_the_workspaces_days(space):
    workspace = space()
    set_preferences(workspace.db, time_zone="Asia/Tokyo")
    with workspace.db.write() as connection:
        for time, nano in (("2026-11-30T14:59Z", 1), ("2026-11-30T15:00Z", 10), ("2026-12-01T15:00Z", 100)):
            budget.charge(connection, PROJECT, at(time), nano)
        assert [
            cap.used for cap in budget.caps(connection, PROJECT, workspace.preferences(), at("2026-12-02T00:00Z"))
        ] == [
            110,
            100,
        ]


RACER = """
import contextlib, threading
from citelens import engines
from citelens.calling import paid_call
from citelens.model.setup import Request
from citelens.errors import OverBudgetError
from citelens.settings import load_settings
from citelens.workspace import open_workspace
space = open_workspace(load_settings())
def spend():
    with contextlib.suppress(OverBudgetError):
        for _ in range(50):
            paid_call.ask(space, engines.connect(space.settings, "gemini"), paid_call.Outcome(Request("Q",
                model="gemini-3.8-flash")), project_id=1, author="x")
for _ in range(4):
    threading.Thread(target=spend).start()
"""


def test_four_processes_racing_a_cap_stay_under_it(simulator, either_database, space):
    """Every call costs the same, and no more than its estimate, so no overshoot at all is allowed."""
    simulator.latency = 0.3
    simulator.script.extend([Reply(events=[searching(3)])] * 200)
    set_preferences(space().db, monthly_cap=Decimal(2))
    racers = [subprocess.Popen([sys.executable, "-c", RACER]) for _ in range(4)]
    assert [racer.wait(120) for racer in racers] == [0] * 4
    made = space().db.rows(select(CALL))
    assert len(made) == len(simulator.received)
    assert 1.8e9 < sum(map(cost_of, made)) == space().db.value(select(func.sum(SPEND.c.nano))) <= 2e9


def test_a_dead_processes_reservation_becomes_an_unknown_outcome(simulator, either_database, space, cli, monkeypatch):
    workspace = space()
    simulator.script.append(Reply(hang=30))
    process = start("ask", "Q")
    wait_until(lambda: simulator.received)
    process.kill()
    process.wait()
    give_up_on_lost_calls(workspace.db)
    assert workspace.db.value(select(CALL.c.status)) == "pending"
    later = clock.now() + clock.HOUR
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: later)
        give_up_on_lost_calls(workspace.db)
    assert workspace.db.value(select(CALL.c.status)) == "unknown"
    found = cost_report(cli)
    assert (found["unknown_outcomes"], found["assumed_usd"] > 0) == (1, True)
    with workspace.db.read() as connection:
        assert [
            cap.used for cap in budget.caps(connection, PROJECT, workspace.preferences(), clock.now() + 32 * clock.DAY)
        ] == [
            0,
            0,
        ]
    write_off_unknown(workspace.db, [workspace.db.value(select(CALL.c.id))])
    assert workspace.db.value(select(func.sum(SPEND.c.nano))) == 0


def test_the_forecast_adds_usual_days(keeping, space):
    workspace, one_call = space(), 75_000 + 1_875_000 + 14_000_000
    store(
        workspace,
        [
            envelope(searching(1), time=f"2026-11-{day:02}T12:00Z")
            for day in range(1, 11)
            for _ in range(1 + 2 * (day % 2))
        ],
    )
    now = at("2026-11-11T00:00Z")
    found = month_forecast(spending(workspace), now)
    assert (found.so_far.total_list, found.at_list, found.history_days) == (20 * one_call, 60 * one_call, 10)
    assert found.so_far.total_list < found.low < found.at_list < found.high
    assert found.after_allowance == 60 * (one_call - 14_000_000)
    assert [(each.used, each.resets_at) for each in found.allowances] == [(20, at("2026-12-01T08:00Z"))]


def test_an_unusual_day_is_flagged(keeping, space):
    store(
        space(),
        [envelope(searching(9 if day == 20 else 2 + day % 2), time=f"2026-11-{day:02}T12:00Z") for day in range(1, 26)],
    )
    assert unusual_days(spending(space(), Selection(date(2026, 11, 19), date(2026, 11, 25)))) == [date(2026, 11, 20)]


def test_last_month_on_another_model(keeping, space):
    store(space(), [envelope(searching(count)) for count in (0, 2, 4)])
    scope = spending(space())
    assert planner.cost_on_model(scope, PriceList(), "gemini", "gemini-2.5-flash") == (
        3,
        3 * 1_950_000 + 84_000_000,
        3 * 1_280_000 + 70_000_000,
    )
    assert planner.cost_on_model(scope, PriceList(), "gemini", "odd-model")[2] is None


def test_a_plan_for_a_wanted_precision_reaches_it_and_no_smaller_one_does():
    variation = planner.Variation()
    size, repeats = planner.plan_for(0.08, 0.03, 4, variation)

    def reaches(prompts):
        return (
            planner.level_precision(prompts, repeats * 4, variation) <= 0.08
            and planner.change_precision(prompts, repeats * 4, variation) <= 0.03
        )

    assert reaches(size)
    assert not reaches(size - 1)
    assert planner.plan_for(0.001, 0.001, 1, variation) is None

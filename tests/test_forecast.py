"""Which days the month's forecast takes as usual, and what it prices them at."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from citelens import clock
from citelens.analytics.forecast import month_forecast
from citelens.jobs.repricing import reprice_calls
from citelens.model.monitoring import Schedule, TaggedPrompt
from citelens.pricing.prices import Override
from citelens.store import prompts
from citelens.store.preferences import add_override, set_preferences
from citelens.store.schedules import add_schedule
from tests.support import PROJECT, ask, body, envelope, store
from tests.test_cost import spending

pytestmark = pytest.mark.usefixtures("keeping")
NOW = clock.to_ms(datetime.fromisoformat("2026-11-05T00:00Z"))


def add(workspace, days_ago, calls):
    times = (NOW - ago * clock.DAY + clock.HOUR + call for ago in days_ago for call in range(calls))
    store(workspace, [envelope(body("An answer."), time=time) for time in times])
    return month_forecast(spending(workspace), NOW)


@pytest.mark.parametrize(
    ("steady_days", "strays", "calls"),
    [(4, [240], 1), (4, [50], 20), (4, [20], 1), (4, [10], 20), (4, [6], 1), (4, [12, 25, 240], 1), (1, [45], 20)],
)
def test_stray_old_records_leave_the_forecast_as_it_was(space, steady_days, strays, calls):
    before = add(space(), range(1, steady_days + 1), 20)
    after = add(space(), strays, calls)
    assert after.history_days == steady_days
    assert (after.at_list, after.after_allowance) == (before.at_list, before.after_allowance)


@pytest.mark.parametrize(
    "days_ago",
    [
        [1, 8, 15, 22, 29],
        [1, 15, 29],
        [1, 32],
        [1, 2, 3, 32, 33, 34],
        [ago for ago in range(1, 40) if ago % 7 < 5],
    ],
    ids=["weekly", "fortnightly", "monthly", "monthly, over three days", "weekdays"],
)
def test_the_quiet_days_of_a_habit_count(space, days_ago):
    assert add(space(), days_ago, 1).history_days == 28


def test_calls_from_a_clock_that_ran_ahead_are_not_spent_yet(space):
    before = add(space(), range(1, 5), 2)
    assert add(space(), [-10, -50], 20) == before


MODEL = "gemini-3.8-flash"
JANUARY_4 = clock.to_ms(datetime.fromisoformat("2027-01-04T13:00Z"))
USAGE = {"promptTokenCount": 100, "candidatesTokenCount": 500, "thoughtsTokenCount": 300}
# In nano-dollars, from 2027. In December, tokens cost half as much.
TOKENS, SEARCHES = 6_150_000, 42_000_000


def log(first, last, hours=(10, 11), **more):
    """Calls with three searches each. Days count from December 1, so 32 is January 1."""
    eve = clock.to_ms(datetime.fromisoformat("2026-11-30T00:00Z"))
    response = body("An answer.", **{"queries": "abc", "usage": USAGE} | more)
    times = (eve + day * clock.DAY + round(hour * clock.HOUR) for day in range(first, last + 1) for hour in hours)
    return [envelope(response, time=time) for time in times]


def forecast(workspace, now=JANUARY_4):
    return month_forecast(spending(workspace), now)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_past_usage_is_forecast_at_the_list_prices_now_in_force(space, zone):
    set_preferences(space().db, time_zone=zone)
    store(space(), log(8, 34))
    found = forecast(space())
    assert (found.at_list, found.after_allowance) == (62 * (TOKENS + SEARCHES), 62 * TOKENS)
    assert found.low == found.at_list == found.high
    assert found.imports_end is None


@pytest.mark.parametrize(("since", "repriced", "cheap_days"), [(1, True, 31), (1, False, 28), (20, False, 12)])
def test_an_own_fee_counts_from_its_day(space, since, repriced, cheap_days):
    store(space(), log(8, 34))
    add_override(space().db, Override(MODEL, date(2027, 1, since), search_per_thousand=Decimal(5), allowance=30))
    if repriced:
        reprice_calls(space())
    found = forecast(space())
    assert found.at_list == 62 * TOKENS + 2 * (cheap_days * 15_000_000 + (31 - cheap_days) * SEARCHES)
    if repriced:
        assert found.after_allowance == found.at_list - 30 * 5_000_000


def test_a_price_for_an_unpriced_model_replaces_its_assumed_cost(space):
    store(space(), log(8, 31, model="gemini-house"))
    assert forecast(space()).at_list == 62 * (100_000_000 + SEARCHES)
    add_override(space().db, Override("gemini-house", date(2027, 1, 1), None, Decimal(1), None, Decimal(2)))
    assert forecast(space()).at_list == 62 * (1_700_000 + SEARCHES)


def test_more_calls_than_are_sampled_give_the_whole_cost(space):
    calls = []
    for n in range(70):
        calls += log(29, 31, [10 + n / 60], queries="abc"[: n % 3 + 1], usage=USAGE | {"thoughtsTokenCount": 20 * n})
    store(space(), calls)
    a_day = sum(150_000 + (500 + 20 * n) * 7_500 + (n % 3 + 1) * 14_000_000 for n in range(70))
    assert forecast(space()).at_list == 31 * a_day


def test_scheduled_runs_are_priced_on_their_own_days(space):
    prompts.save_set(space().db, PROJECT, "s", [TaggedPrompt(text) for text in "ab"])
    add_schedule(
        space().db, Schedule(project_id=PROJECT, set_id=1, models=[MODEL], repeats=3, frequency="weekly", author="x")
    )
    add_override(space().db, Override(MODEL, date(2027, 1, 1), None, Decimal(0), None, Decimal(0)))
    assert forecast(space()).at_list == 3 * 6 * SEARCHES
    add_override(space().db, Override(MODEL, date(2027, 1, 20), search_per_thousand=Decimal(5)))
    found = forecast(space())
    assert (found.at_list, found.after_allowance) == (6 * (2 * SEARCHES + 15_000_000), 0)


@pytest.mark.parametrize(
    ("calls", "end"),
    [
        (log(8, 28), date(2026, 12, 28)),
        (log(8, 32), date(2027, 1, 1)),
        (log(8, 27) + log(28, 28, [10]), date(2026, 12, 28)),
        (log(8, 32) + log(33, 33, [10]), date(2027, 1, 2)),
        (log(8, 34) + log(35, 35, [10]), None),
    ],
    ids=["last month", "this month", "cut short last month", "cut short this month", "cut short today"],
)
def test_days_not_yet_imported_are_like_those_that_are(space, calls, end):
    store(space(), calls)
    found = forecast(space())
    assert (found.at_list, found.imports_end) == (62 * (TOKENS + SEARCHES), end)


def test_one_late_record_does_not_make_the_missing_days_quiet(space):
    store(space(), log(8, 28, range(9, 21)) + log(34, 34, [10]))
    found = forecast(space())
    assert (found.at_list, found.imports_end) == ((31 * 12 + 1) * (TOKENS + SEARCHES), date(2026, 12, 28))


@pytest.mark.parametrize("calls", [log(20, 22), log(-40, 1), log(-300, -290)], ids=["short", "old", "very old"])
def test_too_little_recent_data_gives_no_forecast(space, calls):
    store(space(), calls)
    found = forecast(space())
    assert (found.at_list, found.after_allowance, found.awaits_import) == (None, None, True)


def test_live_calls_that_stopped_count_as_quiet_days_beside_a_log_that_ends(simulator, space, monkeypatch):
    with monkeypatch.context() as earlier:
        for ago in range(28, 14, -1):
            earlier.setattr(clock, "now", lambda ago=ago: JANUARY_4 - ago * clock.DAY + clock.HOUR)
            ask(space())
    add_override(space().db, Override(MODEL, date(2027, 1, 1), None, Decimal(0), None, Decimal(0), Decimal(0)))
    assert (forecast(space()).at_list, forecast(space()).history_days, forecast(space()).imports_end) == (0, 28, None)
    add_override(space().db, Override(MODEL, date(2027, 1, 1), search_per_thousand=Decimal(14)))
    searches = spending(space()).total().searches
    live = forecast(space()).at_list
    assert live == searches * 14_000_000  # half of the last 28 days had calls, and 28 are to come
    store(space(), log(8, 28))
    found = forecast(space())
    assert (found.live.at_list, found.at_list) == (live, live + 62 * SEARCHES)


def test_the_cost_report_has_totals(space, cli):
    store(space(), log(32, 33))
    found = json.loads(cli("report", "cost", "--json").out)
    assert (found["total_usd"], found["total_list_usd"]) == (0.0246, 0.1926)
    assert cli("report", "cost").out.split()[-5:] == ["Total,", "at", "list", "price", "$0.1926"]


@pytest.mark.parametrize(("missing", "hole"), [(range(15, 22), []), (range(29, 34), [1, 2])])
def test_days_between_two_logs_are_not_known(space, missing, hole):
    store(space(), log(1, missing[0] - 1))
    store(space(), log(missing[-1] + 1, 34))
    found = forecast(space())
    assert (found.at_list, [day.day for day in found.hole]) == (62 * (TOKENS + SEARCHES), hole)


@pytest.mark.parametrize(
    "logs",
    [[log(1, 14) + log(22, 34)], [log(day, day) for day in range(6, 35, 7)], [log(d, d + 4) for d in range(2, 35, 7)]],
    ids=["a pause within one log", "a log for each weekly run", "a log for each working week"],
)
def test_breaks_that_logs_do_cover_are_quiet_days(space, logs):
    for each in logs:
        store(space(), each)
    assert forecast(space()).history_days == 28

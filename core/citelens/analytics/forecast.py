"""Where the month's spend will end."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from math import hypot, sqrt
from statistics import fmean, stdev

from msgspec import Struct

from citelens import clock
from citelens.analytics.coverage import LIVE_ORIGINS, History, import_history, live_history
from citelens.analytics.duck import literals
from citelens.analytics.intervals import t_quantile
from citelens.analytics.replay import Expected, replay
from citelens.analytics.snapshot import Snapshot
from citelens.analytics.spend import Spending
from citelens.engines import connection_name
from citelens.model.cost import Course, Forecast, Spent
from citelens.model.engines import split_model
from citelens.model.monitoring import Schedule
from citelens.model.projects import TODO_PROJECT
from citelens.model.selection import Selection
from citelens.pricing.estimate import assumed, expected_price
from citelens.pricing.prices import PriceList
from citelens.store.estimates import typical_call
from citelens.store.prompts import set_sizes
from citelens.store.schedules import enabled_schedules, times_between

RANGE_ALPHA = 0.1
_FEWEST_DAYS = 3


class _Usual(Struct):
    """What the rest of the month costs, if it goes like the days of one history."""

    days: int
    cost: float
    margin: float
    replayed: list[Expected]  # every day's, so `days` times too much


def _total(expected: Sequence[Expected]) -> float:
    return sum(each.cost * len(each.times) for each in expected)


def _usual(snapshot: Snapshot, history: History, condition: str, prices: PriceList, month: date) -> _Usual:
    scope = Spending(snapshot, Selection(history.first, history.last, history.origins))
    replayed = replay(scope, history, condition, prices, month)
    totals = [*map(_total, replayed.values()), *[0] * (history.days - len(replayed))]
    # A day or two say nothing of how days vary: all of it is in doubt.
    cost = margin = fmean(totals)
    if history.days >= _FEWEST_DAYS:
        start = max(history.known_until, clock.day_start(month, scope.zone))
        days_left = max((clock.day_start(clock.next_month(month), scope.zone) - start) / clock.DAY, 1)
        # The days to come vary, and so does our estimate of their mean.
        margin = t_quantile(history.days - 1, RANGE_ALPHA) * stdev(totals) * sqrt(1 / days_left + 1 / history.days)
    return _Usual(history.days, cost, margin, [each for day in replayed.values() for each in day])


def _scheduled(scope: Spending, schedules: Sequence[Schedule], prices: PriceList, now: int) -> Iterator[Expected]:
    workspace, sizes = scope.snapshot.workspace, set_sizes(scope.database, TODO_PROJECT)
    end = clock.day_start(clock.next_month(clock.day_of(now, scope.zone)), scope.zone)
    for schedule in schedules:
        calls = schedule.repeats * sizes.get(schedule.set_id, 0)
        times = times_between(schedule, scope.zone, now, end)
        for engine, model in map(split_model, schedule.models):
            typical, connection = (
                typical_call(workspace.db, schedule.project_id, engine, model),
                connection_name(workspace.settings, engine),
            )
            for at in times:
                price, rule = (
                    expected_price(prices, engine, model, typical, at=at),
                    prices.tariff(engine, model, at).rule,
                )
                cost, search_cost = calls * (price.known + assumed(price)), calls * (price.search or 0)
                searches = calls * (typical.searches if rule.per_query else 1)
                yield Expected([at], cost, connection, price.pool, price.allowance, search_cost, searches)


def _pool_period(connection: str, pool: str, day: date) -> tuple[str, str, date]:
    return connection, pool, day if pool.startswith("day:") else day.replace(day=1)


def _still_free(month: Spending, to_come: Sequence[tuple[Expected, float]]) -> float:
    """What the allowances take off the calls to come, each of which has a weight. The earliest searches are free."""
    demand: dict[tuple[date, str, str, int], tuple[float, float]] = {}
    for each, weight in to_come:
        if each.pool and each.allowance and each.searches:
            for at in each.times:
                key = clock.billing_day(at), each.connection, each.pool, each.allowance
                searches, cost = demand.get(key, (0, 0))
                demand[key] = searches + each.searches * weight, cost + each.search_cost * weight
    if not demand:
        return 0
    span = clock.day_start(min(demand)[0].replace(day=1), clock.PACIFIC), month.end
    used: dict[tuple[str, str, date], float] = {}
    for connection, pool, at, searches in month.rows(
        f"""SELECT connection, pool, min("at"), sum(searches) FROM $calls
        WHERE {month.where(span)} AND pool NOTNULL AND searches > 0
        GROUP BY connection, pool, day, "at" // {clock.DAY}""",
        span,
    ):
        period = _pool_period(connection, pool, clock.billing_day(at))
        used[period] = used.get(period, 0) + searches
    free = 0.0
    for (day, connection, pool, allowance), (searches, cost) in sorted(demand.items()):
        period = _pool_period(connection, pool, day)
        free += cost * min(max(allowance - used.get(period, 0), 0) / searches, 1)
        used[period] = used.get(period, 0) + searches
    return free


def _course(daily: dict[date, Spent], scheduled: int, usual: Sequence[_Usual]) -> Course:
    known = {day: spent.total_list for day, spent in daily.items()}
    if not usual and not scheduled:
        return Course(known, None, None, None)
    certain = sum(known.values()) + scheduled
    at_list = certain + round(sum(each.cost for each in usual))
    if all(each.days < _FEWEST_DAYS for each in usual):
        return Course(known, at_list, None, None)
    margin = round(hypot(*(each.margin for each in usual)))
    return Course(known, at_list, max(at_list - margin, certain), at_list + margin)


def month_forecast(snapshot: Snapshot, now: int) -> Forecast:
    """Spend so far, plus the scheduled runs that are left, plus the usual day's other calls for each day not known."""
    workspace = snapshot.workspace
    preferences = workspace.preferences()
    prices, today = workspace.prices(preferences), clock.day_of(now, preferences.zone)
    first = today.replace(day=1)
    month = Spending(snapshot, Selection(first, today))
    daily = month.over_time("day")
    live_daily = Spending(snapshot, Selection(first, today, LIVE_ORIGINS)).over_time("day")
    so_far, live_calls = sum(daily.values(), Spent()), sum(spent.calls for spent in live_daily.values())

    schedules = enabled_schedules(workspace.db, TODO_PROJECT)
    runs = list(_scheduled(month, schedules, prices, now))
    scheduled = round(_total(runs))
    unscheduled = f"set_id NOT IN ({literals([-1, *(schedule.set_id for schedule in schedules)])})"
    live_days, (imports_end, imported_days) = live_history(snapshot, today, now), import_history(snapshot, today)
    live = [_usual(snapshot, live_days, unscheduled, prices, first)] if live_days else []
    imported = [_usual(snapshot, imported_days, unscheduled, prices, first)] if imported_days else []

    has_live = bool(live or live_calls or scheduled)
    if imports_end and not has_live:
        last_known = max([imports_end, *(day for day, spent in daily.items() if spent.calls)])
        daily = {day: spent for day, spent in daily.items() if day <= last_known}
    whole = _course(daily, scheduled, live + imported)
    after_allowance = None
    if whole.at_list is not None:
        to_come = [(each, 1 / usual.days) for usual in live + imported for each in usual.replayed]
        still_free = _still_free(month, [*to_come, *((run, 1) for run in runs)])
        after_allowance = whole.at_list - (so_far.search_list - so_far.search) - round(still_free)
    return Forecast(
        whole.daily,
        whole.at_list,
        whole.low,
        whole.high,
        month=first,
        so_far=so_far,
        after_allowance=after_allowance,
        scheduled=scheduled,
        history_days=max((each.days for each in live + imported), default=0),
        allowances=month.allowances(now),
        live=_course(live_daily, scheduled, live) if has_live else None,
        has_imports=bool(imported) or so_far.calls > live_calls,
        imports_end=imports_end if imports_end and imports_end < today - timedelta(1) else None,
        imported_days=imported_days.days if imported_days else 0,
        hole=[day for day in imported_days.hole if day >= first] if imported_days else [],
    )

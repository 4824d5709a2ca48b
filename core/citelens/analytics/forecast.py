"""Where the month's spend will end."""

from datetime import date, timedelta
from math import sqrt
from statistics import fmean, stdev

from msgspec import Struct

from citelens import clock
from citelens.analytics.duck import literals
from citelens.analytics.intervals import t_quantile
from citelens.analytics.selection import Selection
from citelens.analytics.snapshot import Snapshot
from citelens.analytics.spend import Allowance, Spending, Spent
from citelens.cost.estimate import assumed, expected_price, typical_call
from citelens.engines import connection_name, split_model
from citelens.store.calls import QUARTER
from citelens.store.prompts import set_sizes
from citelens.store.schedules import enabled_schedules, times_between

HISTORY_DAYS = 28
RANGE_ALPHA = 0.1
_FEWEST_DAYS = 3


class Forecast(Struct):
    so_far: Spent
    daily: dict[date, Spent]
    at_list: int
    low: int | None  # a 90% range at list price; None with too few days to judge
    high: int | None
    after_allowance: int
    scheduled: int  # the part of `at_list` that is scheduled runs still to come
    history_days: int
    allowances: list[Allowance]


class _Demand(Struct):
    """Searches still to come in one pool."""

    cost: float = 0
    searches: float = 0
    limit: int = 0
    active_days: float = 0


def month_forecast(snapshot: Snapshot, now: int) -> Forecast:
    """Spend so far, plus the recent daily mean of unscheduled calls, plus the scheduled runs that are left."""
    workspace = snapshot.workspace
    preferences = workspace.preferences()
    zone, prices = preferences.zone, workspace.prices(preferences)
    today = clock.day_of(now, zone)
    end = clock.day_start(clock.next_month(today), zone)
    days_left = (end - now) / clock.DAY
    month = Spending(snapshot, Selection(today.replace(day=1), today))
    daily = month.over_time("day")
    so_far = sum(daily.values(), Spent())

    schedules = enabled_schedules(workspace.db)
    unscheduled = f"set_id NOT IN ({literals([-1, *(schedule.set_id for schedule in schedules)])})"
    recent = Spending(snapshot, Selection(today - timedelta(HISTORY_DAYS), today - timedelta(1)))
    history = [spent.total_list for spent in recent.over_time("day", unscheduled).values()]
    first_at = recent.rows(f"SELECT min(quarter) * {QUARTER}::BIGINT FROM $call_sums", (0, now))[0][0]
    # Days before the first call are no evidence of a quiet workspace.
    days = 0 if first_at is None else min(max((today - clock.day_of(first_at, zone)).days, 0), HISTORY_DAYS)
    history = history[len(history) - days :]

    demands: dict[tuple[str, str], _Demand] = {}
    for connection, pool, cost, searches, limit in recent.rows(f"""
        SELECT connection, pool, sum(search_nano), sum(searches), arg_max(allowance, "at")
        FROM {recent.chosen} AND {unscheduled} AND pool NOTNULL AND search_nano > 0 GROUP BY ALL"""):
        demands[connection, pool] = _Demand(cost * days_left / days, searches * days_left / days, limit, days_left)

    scheduled = 0
    sizes = set_sizes(workspace.db)
    for schedule in schedules:
        runs = len(times_between(schedule, zone, now, end))
        calls = runs * schedule.repeats * sizes.get(schedule.set_id, 0)
        for engine, model in map(split_model, schedule.models):
            price = expected_price(prices, engine, model, typical_call(workspace.db, engine, model))
            scheduled += calls * (price.known + assumed(price))
            fee = prices.tariff(engine, model, now).rule.fee
            if price.pool and price.search and fee:
                demand = demands.setdefault((connection_name(workspace.settings, engine), price.pool), _Demand())
                demand.cost += calls * price.search
                demand.searches += calls * price.search / fee
                demand.limit, demand.active_days = price.allowance, max(demand.active_days, runs)

    allowances = month.allowances(now)
    used = {(each.connection, each.pool): each.used for each in allowances}
    still_free = 0.0
    for (connection, pool), demand in demands.items():
        daily_pool = pool.startswith("day:")
        left = (
            demand.limit * demand.active_days if daily_pool else max(demand.limit - used.get((connection, pool), 0), 0)
        )
        still_free += demand.cost * min(left / demand.searches, 1) if demand.searches else 0

    certain = so_far.total_list + scheduled
    at_list = certain + round(fmean(history) * days_left if history else 0)
    low = high = None
    if days >= _FEWEST_DAYS:
        # The days to come vary, and so does our estimate of their mean.
        half = t_quantile(days - 1, RANGE_ALPHA) * stdev(history) * sqrt(days_left + days_left**2 / days)
        low, high = max(round(at_list - half), certain), round(at_list + half)
    after_allowance = at_list - (so_far.search_list - so_far.search) - round(still_free)
    return Forecast(so_far, daily, at_list, low, high, after_allowance, scheduled, days, allowances)

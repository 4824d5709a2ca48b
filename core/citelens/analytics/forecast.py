"""Where the month's spend will end.

Each project is forecast from its own days, logs and schedules, and the workspace's forecast is their sum. Only the free
allowances tie them together: a day's free searches are shared out in proportion to what each is expected to search.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import lru_cache
from math import hypot, sqrt
from statistics import fmean, stdev

from msgspec import Struct

from citelens import clock
from citelens.analytics.coverage import HISTORY_DAYS, LIVE_ORIGINS, History, import_history, live_history
from citelens.analytics.duck import literals
from citelens.analytics.intervals import t_quantile
from citelens.analytics.replay import Expected, replay
from citelens.analytics.spend import Spending
from citelens.engines import connection_name
from citelens.model.cost import Course, Forecast, Spent
from citelens.model.engines import split_model
from citelens.model.monitoring import Schedule
from citelens.model.projects import Project, ProjectState
from citelens.model.selection import Selection
from citelens.model.units import text_id
from citelens.pricing.estimate import assumed, expected_price
from citelens.pricing.prices import PriceList
from citelens.store.estimates import typical_call
from citelens.store.ledger import every_project
from citelens.store.prompts import set_sizes
from citelens.store.schedules import enabled_schedules, times_between

RANGE_ALPHA = 0.1
HOLDS_FOR = clock.HOUR // 4  # while nothing else changes
_FEWEST_DAYS = 3
_PoolDay = tuple[date, str, str, int]  # a Pacific day, a connection, a pool and its allowance


class _Usual(Struct):
    """What the rest of the month costs, if it goes like the days of one history."""

    days: int
    cost: float
    margin: float
    replayed: list[Expected]  # every day's, so `days` times too much


def _total(expected: Sequence[Expected]) -> float:
    return sum(each.cost * len(each.times) for each in expected)


def _usual(project: Spending, history: History, condition: str, prices: PriceList, month: date) -> _Usual:
    scope = project.reselect(Selection(history.first, history.last, history.origins))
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
    workspace, sizes = scope.snapshot.workspace, set_sizes(scope.database, scope.project_id)
    end = clock.day_start(clock.next_month(clock.day_of(now, scope.zone)), scope.zone)
    for schedule in schedules:
        calls = schedule.repeats * sizes.get(schedule.set_id, 0)
        times = times_between(schedule, scope.zone, now, end)
        for engine, model in map(split_model, schedule.models):
            typical = typical_call(workspace.db, scope.project_id, engine, model)
            connection = connection_name(workspace.settings, engine)
            for at in times:
                price, rule = (
                    expected_price(prices, engine, model, typical, at=at),
                    prices.tariff(engine, model, at).rule,
                )
                cost, search_cost = calls * (price.known + assumed(price)), calls * (price.search or 0)
                searches = calls * (typical.searches if rule.per_query else 1)
                yield Expected([at], cost, connection, price.pool, price.allowance, search_cost, searches)


class _ToCome(Struct, frozen=True):
    """What one project is expected to spend in the rest of the month, at list price."""

    runs: list[Expected] = []
    live: list[_Usual] = []  # one or none
    imported: list[_Usual] = []
    last_import: date | None = None
    hole: tuple[date, ...] = ()

    def pooled_searches(self) -> Iterator[tuple[_PoolDay, float, float]]:
        """The searches to come that an allowance may cover: where and when, how many, and their list price."""
        usual = [(each, 1 / usual.days) for usual in self.live + self.imported for each in usual.replayed]
        for each, weight in [*usual, *((run, 1) for run in self.runs)]:
            if each.pool and each.allowance and each.searches:
                for at in each.times:
                    key = clock.billing_day(at), each.connection, each.pool, each.allowance
                    yield key, each.searches * weight, each.search_cost * weight


def _work_out(scope: Spending, schedules: Sequence[Schedule], now: int) -> _ToCome:
    prices, today = scope.snapshot.workspace.prices(), clock.day_of(now, scope.zone)
    month = today.replace(day=1)
    unscheduled = f"set_id NOT IN ({literals([-1, *(schedule.set_id for schedule in schedules)])})"
    live_days, (last_import, imported_days) = live_history(scope, today, now), import_history(scope, today)
    return _ToCome(
        runs=list(_scheduled(scope, schedules, prices, now)),
        live=[_usual(scope, live_days, unscheduled, prices, month)] if live_days else [],
        imported=[_usual(scope, imported_days, unscheduled, prices, month)] if imported_days else [],
        last_import=last_import,
        hole=tuple(day for day in imported_days.hole if day >= month) if imported_days else (),
    )


@lru_cache(maxsize=128)
def _place_for(_key: Hashable) -> list[_ToCome]:
    """Empty until the result is put in it."""
    return []


def _to_come(scope: Spending, project: Project, calls: int, now: int) -> _ToCome:
    """Remembered until the project itself changes, so that one call does not have every project forecast again.

    `calls` is how many the scope has, since it may leave out those that are copies.
    """
    if project.state is not ProjectState.ACTIVE:
        return _ToCome()
    snapshot, schedules = scope.snapshot, enabled_schedules(scope.database, project.id)
    if not calls and not schedules:
        return _ToCome()
    days = (day for month in snapshot.manifest.months.values() for day in month.revisions.items())
    revisions = sorted((day, of_projects[project.id]) for day, of_projects in days if project.id in of_projects)
    facts = revisions, calls, schedules, set_sizes(scope.database, project.id), snapshot.workspace.preferences()
    place = _place_for((snapshot.workspace, project.id, now // HOLDS_FOR, text_id(repr(facts))))
    if not place:
        place.append(_work_out(scope, schedules, now))
    return place[0]


class _Part(Struct):
    """One project's month."""

    project: Project
    ahead: _ToCome
    daily: dict[date, Spent]  # as far as it is known
    live_daily: dict[date, Spent]
    has_live: bool
    imports_end: date | None  # if days since then are missing


def _part(scope: Spending, project: Project, ahead: _ToCome, today: date) -> _Part:
    so_far = today.replace(day=1), today
    daily = scope.reselect(Selection(*so_far)).over_time("day")
    live_daily = scope.reselect(Selection(*so_far, LIVE_ORIGINS)).over_time("day")
    has_live = bool(ahead.live or _total(ahead.runs) or any(spent.calls for spent in live_daily.values()))
    if (end := ahead.last_import) and not has_live:
        last_known = max([end, *(day for day, spent in daily.items() if spent.calls)])
        daily = {day: spent for day, spent in daily.items() if day <= last_known}
    return _Part(project, ahead, daily, live_daily, has_live, end if end and end < today - timedelta(1) else None)


def _pool_period(connection: str, pool: str, day: date) -> tuple[str, str, date]:
    return connection, pool, day if pool.startswith("day:") else day.replace(day=1)


def _free_shares(scope: Spending, to_come: Sequence[_ToCome], today: date) -> dict[_PoolDay, float]:
    """The share of each day's searches that will be free. The earliest are."""
    demand: dict[_PoolDay, float] = defaultdict(float)
    for ahead in to_come:
        for key, searches, _cost in ahead.pooled_searches():
            demand[key] += searches
    if not demand:
        return {}
    span = clock.day_start(min(demand)[0].replace(day=1), clock.PACIFIC), clock.day_end(today, scope.zone)
    used: dict[tuple[str, str, date], float] = defaultdict(float)
    for connection, pool, at, searches in scope.pool_use(span):
        used[_pool_period(connection, pool, clock.billing_day(at))] += searches
    shares = {}
    for key, searches in sorted(demand.items()):
        day, connection, pool, allowance = key
        period = _pool_period(connection, pool, day)
        shares[key] = min(max(allowance - used[period], 0) / searches, 1)
        used[period] += searches
    return shares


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


def _added(series: Iterable[dict[date, Spent]]) -> dict[date, Spent]:
    daily: dict[date, Spent] = defaultdict(Spent)
    for each in series:
        for day, spent in each.items():
            daily[day] += spent
    return dict(sorted(daily.items()))


def _sum_of(parts: Sequence[_Part], month: date, shares: Mapping[_PoolDay, float] | None) -> Forecast:
    """With no `shares`, it is at list price only."""
    daily, live_daily = _added(each.daily for each in parts), _added(each.live_daily for each in parts)
    live = [usual for each in parts for usual in each.ahead.live]
    imported = [usual for each in parts for usual in each.ahead.imported]
    scheduled, so_far = sum(round(_total(each.ahead.runs)) for each in parts), sum(daily.values(), Spent())
    has_live = any(each.has_live for each in parts)
    whole = _course(daily, scheduled, live + imported)
    if parts and all(each.project.state is not ProjectState.ACTIVE for each in parts):
        whole.at_list = whole.low = whole.high = so_far.total_list
    after_allowance = None
    if whole.at_list is not None and shares is not None:
        still_free = sum(cost * shares[key] for each in parts for key, _searches, cost in each.ahead.pooled_searches())
        after_allowance = whole.at_list - (so_far.search_list - so_far.search) - round(still_free)
    end = max((each.imports_end for each in parts if each.imports_end), default=None)
    return Forecast(
        whole.daily,
        whole.at_list,
        whole.low,
        whole.high,
        month=month,
        so_far=so_far,
        after_allowance=after_allowance,
        scheduled=scheduled,
        history_days=max((each.days for each in live + imported), default=0),
        allowances=[],
        live=_course(live_daily, scheduled, live) if has_live else None,
        has_imports=bool(imported) or so_far.calls > sum(spent.calls for spent in live_daily.values()),
        imports_end=end,
        imported_days=max((each.days for each in imported), default=0),
        hole=sorted({day for each in parts for day in each.ahead.hole}),
        # Beside live calls, a log that was imported once and long ago is no news.
        imports_lapsed=end is not None and not imported and (not has_live or (month - end).days <= HISTORY_DAYS),
    )


def month_forecast(scope: Spending, now: int) -> Forecast:
    """Spend so far, plus the scheduled runs that are left, plus the usual day's other calls for each day not known.

    It covers the projects that the scope does, whatever its selection.
    """
    today, counts = clock.day_of(now, scope.zone), scope.calls_by_project()
    month, projects = today.replace(day=1), {each.id: each for each in every_project(scope.database)}
    own = []
    if not scope.whole_workspace:
        project = projects.pop(scope.project_id)
        own = [_part(scope, project, _to_come(scope, project, sum(counts.get(project.id, ())), now), today)]
    if scope.at_list_only:
        return _sum_of(own, month, None)
    others = []
    # To one project, the others matter only by the free searches that they will take.
    if scope.whole_workspace or any(own[0].ahead.pooled_searches()):
        for project in projects.values():
            share, (originals, _copies) = scope.share_of(project.id), counts.get(project.id, (0, 0))
            ahead = _to_come(share, project, originals, now)
            if originals or ahead.runs:
                others.append((share, project, ahead))
    shares = _free_shares(scope, [*(each.ahead for each in own), *(ahead for _share, _project, ahead in others)], today)
    parts = own or [_part(share, project, ahead, today) for share, project, ahead in others]
    forecast = _sum_of(parts, month, shares)
    forecast.allowances = scope.allowances(now)
    if scope.whole_workspace:
        forecast.by_project = [(each.project, _sum_of([each], month, shares)) for each in parts]
    return forecast

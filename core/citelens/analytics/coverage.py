"""Which recent days say what the days to come will cost.

A day with no live calls had none. A day after the end of an imported log, or between two logs, is not known yet.
"""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median_low

from msgspec import Struct

from citelens import clock
from citelens.analytics.spend import LIST_COST, Spending
from citelens.model.selection import Selection
from citelens.store.ledger import one_import_spans

LIVE_ORIGINS, IMPORTED = ("playground", "monitor"), ("import",)
HISTORY_DAYS = 28
# No habit has longer breaks than a monthly one. Breaks of up to a weekend are always part of one.
_LONGEST_BREAK, _WEEKEND = 35, 2
# Less than this part of a usual day's cost is not a day of use, nor a part of one that is missing.
_TRIVIAL = 0.1


class History(Struct):
    """The whole days to average over."""

    first: date
    last: date
    origins: tuple[str, ...]
    known_until: int  # the time after which calls are forecast
    hole: tuple[date, ...] = ()  # earlier days that no log covers

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1 - sum(self.first <= day <= self.last for day in self.hole)


def _daily_cost(scope: Spending) -> dict[date, int]:
    days = scope.period_buckets("day")
    found = scope.rows(f"""
        SELECT bucket, sum(cost) FROM (SELECT quarter, sum({LIST_COST}) AS cost FROM {scope.chosen} GROUP BY quarter)
        JOIN {scope.calendar(days, "day")} USING (quarter) GROUP BY bucket HAVING sum(cost) > 0""")
    return {days[day]: cost for day, cost in found}


def _start_of_use(spend: Mapping[date, int]) -> date:
    """The first day of the present use. Quiet days before it say nothing of the days to come; those after it do.

    A few stray days, such as an early trial or one old record, do not begin it: they are far fewer than the days of
    use since, and the break after them is far longer than any since.
    """
    least = _TRIVIAL * median_low(spend.values())
    used = sorted(day for day, nano in spend.items() if nano >= least)
    longest_since = 0
    for earlier_days in range(len(used) - 1, 0, -1):
        quiet = (used[earlier_days] - used[earlier_days - 1]).days - 1
        are_strays = 2 * earlier_days <= len(used) - earlier_days and quiet > max(2 * longest_since, _WEEKEND)
        if are_strays or quiet > _LONGEST_BREAK:
            return used[earlier_days]
        longest_since = max(longest_since, quiet)
    return used[0]


def _end_of_log(spend: Mapping[date, int]) -> date:
    """A stray record or two, imported after a break, do not show that the days of the break were quiet."""
    days, least = sorted(spend), _TRIVIAL * median_low(spend.values())
    last_used = max(day for day in days if spend[day] >= least)
    end = last_used
    for day in days:
        if 0 < (day - end).days <= _WEEKEND + 1:
            end = day
    return end


def _hole(scope: Spending, days: Sequence[date]) -> tuple[date, ...]:
    """The days between two logs, if they are no break of a habit: far longer than any other, and amid steady use."""
    breaks = sorted(((later - day).days - 1, day) for day, later in pairwise(days))
    if len(breaks) < 2:
        return ()
    (other, _day), (length, eve) = breaks[-2:]
    if not max(2 * other, _WEEKEND) < length <= len(days) or eve == days[0]:
        return ()
    if one_import_spans(scope.database, scope.project_id, clock.day_end(eve, scope.zone)):
        return ()
    return tuple(eve + timedelta(ahead + 1) for ahead in range(length))


def _history(
    start: date, last: date, origins: tuple[str, ...], known_until: int, hole: tuple[date, ...] = ()
) -> History | None:
    history = History(max(start, last - timedelta(HISTORY_DAYS - 1)), last, origins, known_until, hole)
    return history if history.days > 0 else None


def live_history(project: Spending, today: date, now: int) -> History | None:
    lately = Selection(today - timedelta(HISTORY_DAYS + _LONGEST_BREAK), today, LIVE_ORIGINS)
    spend = _daily_cost(project.reselect(lately))
    return _history(_start_of_use(spend), today - timedelta(1), LIVE_ORIGINS, now) if spend else None


def later_in_the_day(scope: Spending, at: int) -> str:
    """A condition on calls: they were made at a later time of day than this."""
    midnight = clock.day_start(clock.day_of(at, scope.zone), scope.zone) % clock.DAY
    return f'("at" + {clock.DAY - midnight}) % {clock.DAY} > {(at - midnight) % clock.DAY}'


def _last_import(project: Spending, until: date) -> int | None:
    scope = project.reselect(Selection(None, until, IMPORTED))
    last: int | None = scope.rows(f'SELECT max("at") FROM {scope.chosen}')[0][0]
    return last


def import_history(project: Spending, today: date) -> tuple[date | None, History | None]:
    """The day on which the imports end, and their history, unless it is too short to reach from there to today."""
    lately = project.reselect(Selection(today - timedelta(2 * HISTORY_DAYS + _LONGEST_BREAK), today, IMPORTED))
    spend = _daily_cost(lately)
    if (last_at := _last_import(project, _end_of_log(spend) if spend else today)) is None:
        return None, None
    end = clock.day_of(last_at, lately.zone)
    if not spend:
        return end, None
    start = _start_of_use({day: nano for day, nano in spend.items() if day <= end})
    if (today - end).days - 1 > min(max((end - start).days + 1, _WEEKEND), HISTORY_DAYS):
        return end, None
    # The last day is whole if the days before it had next to nothing after the hour at which the log ends.
    before = project.reselect(Selection(start, end - timedelta(1), IMPORTED))
    later, whole = before.rows(
        f"SELECT sum({LIST_COST}) FILTER ({later_in_the_day(before, last_at)}), sum({LIST_COST}) FROM {before.chosen}"
    )[0]
    is_whole = end < today and (later or 0) <= _TRIVIAL * (whole or 0)
    hole = _hole(lately, sorted(day for day in spend if day <= end))
    return end, _history(start, end if is_whole else end - timedelta(1), IMPORTED, last_at, hole)

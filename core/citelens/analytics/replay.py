"""What past calls would cost if they were made again on each day to come, at that day's prices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from msgspec import Struct

from citelens import clock
from citelens.analytics.coverage import History, later_in_the_day
from citelens.analytics.spend import UNKNOWN, Spending
from citelens.model.answer import Answer
from citelens.model.selection import Selection
from citelens.pricing.estimate import assumed
from citelens.pricing.prices import Price, PriceList
from citelens.store.ledger import answers_to_price

# The snapshot lacks what pricing needs, such as cached tokens, so a sample of the stored answers is priced.
_SAMPLED, _MOST_OF_A_KIND = 600, 50


class Expected(Struct):
    """Calls to come, in nano-dollars at list price."""

    times: Sequence[int]  # the amounts below are spent at each of these
    cost: float
    connection: str
    pool: str | None = None
    allowance: int = 0
    search_cost: float = 0  # a part of `cost`
    searches: float = 0


class _Alike(Struct):
    """One day's calls that were priced by the same rules, and will be again."""

    day: int  # counted from the first of the history
    connection: str
    is_billed: bool
    at: int
    calls: int
    tokens: int
    search: int
    searches: int
    assumed: int
    sample: list[dict[str, Any]]


def _alike_calls(scope: Spending, history: History, condition: str) -> list[_Alike]:
    # Prices change at UTC midnight and at Pacific midnight, which is where `day` changes.
    found = scope.rows(f"""
        SELECT bucket, connection, NOT {UNKNOWN} AS is_billed, min("at"), count(*), coalesce(sum(tokens_nano), 0),
            coalesce(sum(search_nano), 0), coalesce(sum(searches), 0), sum(assumed_nano),
            arg_min({{'id': id, 'tokens': tokens_nano, 'search': search_nano, 'searches': searches}},
                tiebreak, {_MOST_OF_A_KIND})
        FROM (FROM {scope.chosen} AND {condition})
        JOIN {scope.calendar(scope.period_buckets("day"), "day")} USING (quarter)
        GROUP BY bucket, connection, is_billed, engine, model, pool, sign(tokens_nano), sign(search_nano),
            "at" // {clock.DAY}, day, {later_in_the_day(scope, history.known_until)}""")
    groups = [_Alike(*row) for row in found]
    for group in groups:
        del group.sample[max(_SAMPLED // len(groups), 1) :]
    return groups


def _same_prices(prices: PriceList, answer: Answer, times: Sequence[int]) -> Iterator[list[int]]:
    """The times, split where the prices for this answer change."""
    stretch: list[int] = []
    before = None
    for at in times:
        tariff = prices.tariff(
            answer.engine, answer.model or "", at, vertex=answer.vertex, google=answer.google_grounded
        )
        if stretch and tariff != before:
            yield stretch
            stretch = []
        stretch.append(at)
        before = tariff
    if stretch:
        yield stretch


def _scaled_up(group: _Alike, sample: Sequence[dict[str, Any]], priced: Sequence[Price], times: list[int]) -> Expected:
    """From the sample to its whole group. Prices that have not changed give exactly what the group did cost."""

    def factor(*measures: str) -> float:
        for measure in measures:
            if part := sum(call[measure] or 0 for call in sample):
                return float(getattr(group, measure) / part)
        return group.calls / len(sample)

    tokens = factor("tokens") * sum(price.tokens or 0 for price in priced)
    search = factor("search", "searches") * sum(price.search or 0 for price in priced)
    searches = factor("searches") * sum(price.searches or 0 for price in priced)
    cost = tokens + search + factor() * sum(map(assumed, priced))
    return Expected(times, cost, group.connection, priced[0].pool, priced[0].allowance, search, searches)


def replay(
    scope: Spending, history: History, condition: str, prices: PriceList, month: date
) -> dict[int, list[Expected]]:
    """For each day of the history with calls, those calls at the same hour of each of the month's unknown days."""
    start = max(history.known_until + 1, clock.day_start(month, scope.zone))
    end = clock.day_start(clock.next_month(month), scope.zone)
    unknown = [scope.span(Selection(day, day)) for day in history.hole if day >= month] + [(start, end)]
    groups = _alike_calls(scope, history, condition)
    sampled = [call["id"] for group in groups if group.is_billed for call in group.sample]
    answers = answers_to_price(scope.database, sampled)
    replayed = defaultdict(list)
    for group in groups:
        times = [
            at for since, until in unknown for at in range(since + (group.at - since) % clock.DAY, until, clock.DAY)
        ]
        if not (sample := [call for call in group.sample if call["id"] in answers]):
            replayed[group.day].append(Expected(times, group.tokens + group.search + group.assumed, group.connection))
            continue
        for stretch in _same_prices(prices, answers[sample[0]["id"]], times):
            priced = [prices.price(answers[call["id"]], stretch[0]) for call in sample]
            replayed[group.day].append(_scaled_up(group, sample, priced, stretch))
    return replayed

"""From a monitoring plan to its precision and back, and what past calls would have cost on another model."""

from bisect import bisect_left
from math import sqrt

from citelens.analytics.citations import Citations
from citelens.analytics.duck import literal
from citelens.analytics.intervals import level_interval, t_quantile
from citelens.analytics.spend import Spending
from citelens.model.cost import Variation
from citelens.model.monitoring import MAX_REPEATS, MAX_SET_SIZE
from citelens.pricing.estimate import Typical, expected_price
from citelens.pricing.prices import PriceList

_FEWEST_CELLS = 10
# A margin of 50 points spans every rate there is.
_WIDEST_USEFUL = 0.5


def measure_variation(scope: Citations) -> Variation:
    """Of our own brand, by a one-way analysis of variance over prompts."""
    own = next((brand.name for brand in scope.snapshot.brands if brand.own), None)
    if own is None or not scope.totals.answers:
        return Variation()
    cells, rate, within = scope.rows(f"""
        SELECT count(*), avg(hits / answers), avg(hits * (answers - hits) / answers / (answers - 1))
        FROM (SELECT answers, coalesce(hits, 0) AS hits FROM cells LEFT JOIN (SELECT cell, sum(cited) AS hits
            FROM $brand_sums
            WHERE {scope.where()} AND name = {literal(own)} GROUP BY cell) USING (cell) WHERE answers > 1)""")[0]
    if cells < _FEWEST_CELLS or not 0 < rate < 1:
        return Variation()
    return Variation(rate, min(max(1 - within / (rate * (1 - rate)), 0.0), 0.95), own)


def level_precision(prompts: int, answers_each: float, variation: Variation) -> float | None:
    """The expected half-width of a rate's 95% interval."""
    rate = variation.rate
    between = rate * (1 - rate) * (variation.correlation + (1 - variation.correlation) / answers_each)
    low, high = level_interval(prompts, prompts * rate, (prompts - 1) * between + prompts * rate**2)
    return None if low is None or high is None else (high - low) / 2


def change_precision(prompts: int, answers_each: float, variation: Variation) -> float | None:
    """The expected half-width of the interval of one brand's change between two such periods.

    None with too few prompts to tell anything.
    """
    if prompts < 2:
        return None
    within = variation.rate * (1 - variation.rate) * (1 - variation.correlation)
    half_width = t_quantile(prompts - 1) * sqrt(2 * within / answers_each / prompts)
    return half_width if half_width <= _WIDEST_USEFUL else None


def plan_for(level: float, change: float, runs: float, variation: Variation) -> tuple[int, int] | None:
    """The (prompts, repeats) with the fewest calls that reach both half-widths over `runs` runs."""
    sizes = range(2, MAX_SET_SIZE + 1)
    plans = []
    for repeats in range(1, MAX_REPEATS + 1):

        def is_enough(prompts: int, each: float = repeats * runs) -> bool:
            of_rate, of_change = level_precision(prompts, each, variation), change_precision(prompts, each, variation)
            return of_rate is not None and of_change is not None and of_rate <= level and of_change <= change

        if (position := bisect_left(sizes, True, key=is_enough)) < len(sizes):
            plans.append((sizes[position], repeats))
    return min(plans, key=lambda plan: plan[0] * plan[1], default=None)


def cost_on_model(scope: Spending, prices: PriceList, engine: str, model: str) -> tuple[int, int, int | None]:
    """(calls, their list cost, the same tokens and searches at today's list price of the model)"""
    groups = scope.rows(f"""
        SELECT count(*), sum(tokens_nano + search_nano), avg(input_tokens), avg(output_tokens), avg(searches_made)
        FROM {scope.chosen} AND tokens_nano NOTNULL AND search_nano NOTNULL AND input_tokens NOTNULL
            AND searches_made NOTNULL
        GROUP BY searches_made > 0, input_tokens > 200000""")
    instead = 0
    for calls, _cost, *means in groups:
        price = expected_price(prices, engine, model, Typical(calls, *means))
        if not price.is_whole:
            return sum(group[0] for group in groups), sum(group[1] for group in groups), None
        instead += calls * (price.known if means[2] else price.tokens or 0)
    return sum(group[0] for group in groups), sum(group[1] for group in groups), instead

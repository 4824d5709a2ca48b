"""95% intervals in which the prompt is the sampling unit, because its repeats are correlated."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, sqrt
from statistics import fmean, variance

from citelens.model.citations import Change

ALPHA = 0.05
# Pulls the between-prompt variance towards its greatest possible value, by as much as two undecided prompts.
# It matters only when few prompts cite the brand, which is when the plain estimate is too small.
_VARIANCE_PRIOR = 0.5


@lru_cache(maxsize=4096)
def t_quantile(degrees: float, alpha: float = ALPHA) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - alpha / 2))


def level_interval(prompts: int, total: float, squares: float) -> tuple[float, float] | tuple[None, None]:
    """Wilson's interval at the effective sample size, from the sum and sum of squares of per-prompt rates."""
    if prompts < 2:
        return None, None
    rate = min(total / prompts, 1.0)
    spread = max(squares - total * rate, 0.0)
    design = min((spread + _VARIANCE_PRIOR) / ((prompts - 1) * rate * (1 - rate) + _VARIANCE_PRIOR), 1.0)
    stretch = t_quantile(prompts - 1) ** 2 * design / prompts
    centre = (rate + stretch / 2) / (1 + stretch)
    half = sqrt(stretch * rate * (1 - rate) + stretch**2 / 4) / (1 + stretch)
    return max(min(centre - half, rate), 0.0), min(max(centre + half, rate), 1.0)


def paired_change(
    prompts: int, total: float, squares: float, *, step: float, alpha: float = ALPHA, limit: float = 1.0
) -> Change:
    """A t interval on per-prompt differences.

    `step` is what one answer moves a prompt's rate by, and `limit` is the most that it can move at all.
    """
    # Rounded, so that the order in which a sum was added up cannot turn no change into a tiny one, or break a tie.
    difference = round(total / prompts, 12) + 0.0
    if prompts < 2:
        return Change(difference, None, None, prompts)
    # Half a step of spread keeps identical differences from claiming certainty.
    spread = max(squares - total * difference, 0.0) + step**2 / 2
    half = t_quantile(prompts - 1, alpha) * sqrt(spread / (prompts - 1) / prompts)
    return Change(difference, max(difference - half, -limit), min(difference + half, limit), prompts)


def alpha_shares(own: Sequence[str], rivals: Sequence[str], alpha: float = ALPHA) -> dict[str, float]:
    """Weighted Bonferroni. Our own brands, the question that was asked first, get at least half of the error rate."""
    ours = max(len(own) / (len(own) + len(rivals)), 0.5) if own else 0
    return {name: alpha * ours / len(own) for name in own} | {name: alpha * (1 - ours) / len(rivals) for name in rivals}


def unpaired_change(before: Sequence[float], after: Sequence[float], *, alpha: float = ALPHA) -> Change:
    """Welch's interval, for the repeats of two variants."""
    difference, units = fmean(after) - fmean(before), min(len(before), len(after))
    if units < 3:
        return Change(difference, None, None, units)
    parts = [(variance(values) / len(values), len(values) - 1) for values in (before, after)]
    total = sum(part for part, _degrees in parts)
    if total == 0:
        # With no spread at all, only the chance of so clean a split can be judged.
        exact = 2 / comb(len(before) + len(after), len(before)) <= alpha
        bound = difference if exact else None
        return Change(difference, bound, bound, units)
    half = t_quantile(total**2 / sum(part**2 / degrees for part, degrees in parts), alpha) * sqrt(total)
    return Change(difference, difference - half, difference + half, units)


def fisher_p(hits: tuple[int, int], sizes: tuple[int, int]) -> float:
    """Fisher's exact test, two-sided."""
    both = sum(hits)
    ways = [comb(sizes[0], first) * comb(sizes[1], both - first) for first in range(min(both, sizes[0]) + 1)]
    return sum(each for each in ways if each <= ways[hits[0]]) / sum(ways)

"""Seeded simulations with correlated repeats: each prompt has a chance of its own, drawn from a beta distribution."""

from itertools import product

import numpy as np
import pytest

from citelens.analytics import planner
from citelens.analytics.intervals import ALPHA, alpha_shares, fisher_p, level_interval, paired_change, unpaired_change
from citelens.analytics.shifts import DAILY_ALPHA
from citelens.jobs.alerts import BASELINE_DAYS, RECENT_DAYS

TRIALS = 3000


def chances(random, rate, correlation, shape):
    size = 1 / correlation - 1
    return random.beta(rate * size, (1 - rate) * size, shape)


def intervals(rates):
    return np.array(
        [level_interval(rates.shape[1], *sums) for sums in zip(rates.sum(1), (rates**2).sum(1), strict=True)]
    )


def changes(differences, step, alpha=ALPHA):
    sums = zip(differences.sum(1), (differences**2).sum(1), strict=True)
    return [paired_change(differences.shape[1], *each, step=step, alpha=alpha) for each in sums]


@pytest.mark.parametrize(("prompts", "rate"), list(product([10, 20, 40, 200], [0.05, 0.2, 0.5])))
def test_intervals_cover_and_noise_is_not_called_real(prompts, rate):
    random = np.random.default_rng(prompts)
    for correlation, repeats in product([0.2, 0.5, 0.8], [3, 7, 49]):
        each = chances(random, rate, correlation, (TRIALS, prompts))
        before, after = (random.binomial(repeats, each) / repeats for _ in range(2))
        low, high = intervals(before).T
        assert np.mean((low <= rate) & (rate <= high)) >= 0.93
        assert np.mean([each.is_real for each in changes(after - before, 1 / repeats)]) <= 0.06


@pytest.mark.parametrize("prompts", [10, 40, 200])
def test_a_change_is_covered_while_the_mix_of_models_moves(prompts):
    """Two models with rates far apart. The answers are (the first model's, the second's), before and then now."""
    random = np.random.default_rng(prompts)
    mixes = [((3, 1), (1, 3)), ((21, 7), (7, 21)), ((20, 1), (20, 20)), ((1, 1), (1, 9))]
    for correlation, (before, now), rise in product([0.2, 0.8], np.array(mixes), [0, 0.1]):
        each = np.stack([0.9 * chances(random, rate, correlation, (TRIALS, prompts)) for rate in (0.6, 0.1)], -1)
        moved = random.binomial(now, each + rise) / now - random.binomial(before, each) / before
        differences = np.average(moved, -1, weights=before * now / (before + now))
        found = changes(differences, 1 / np.minimum(before, now).sum())
        assert np.mean([change.low <= rise <= change.high for change in found]) >= 0.935


@pytest.mark.parametrize("rivals", [0, 4, 20])
def test_intervals_are_sharp_and_a_ten_point_rise_is_found(rivals):
    shares = alpha_shares(["us"], [str(number) for number in range(rivals)])
    assert sum(shares.values()) == pytest.approx(ALPHA)
    random = np.random.default_rng(1)
    each = chances(random, 0.2, 0.5, (TRIALS, 40))
    before, after = random.binomial(7, each) / 7, random.binomial(7, each + (1 - each) / 8) / 7
    half_width = np.median(np.diff(intervals(before))) / 2
    assert half_width <= 0.12
    assert half_width == pytest.approx(planner.level_precision(40, 7, planner.Variation()), abs=0.005)
    assert (
        np.mean([change.is_real and change.difference > 0 for change in changes(after - before, 1 / 7, shares["us"])])
        >= 0.8
    )


@pytest.mark.parametrize(("prompts", "rate", "brands"), [(10, 0.05, 5), (10, 0.5, 1), (40, 0.2, 5), (200, 0.05, 3)])
def test_thirty_daily_checks_rarely_raise_a_false_alert(prompts, rate, brands):
    random, months, window = np.random.default_rng(2), 300, RECENT_DAYS + BASELINE_DAYS
    daily = (
        random.binomial(
            3, chances(random, rate, 0.5, (months * brands, prompts)), (window + 29, months * brands, prompts)
        )
        / 3
    )
    alerted = np.zeros(months * brands, bool)
    for day in range(30):
        difference = daily[day + BASELINE_DAYS : day + window].mean(0) - daily[day : day + BASELINE_DAYS].mean(0)
        alerted |= [each.is_real for each in changes(difference, 1 / (3 * RECENT_DAYS), DAILY_ALPHA / brands)]
    assert alerted.reshape(months, brands).any(1).mean() <= 0.10


def test_too_little_data_gets_no_interval_and_no_verdict():
    assert level_interval(1, 1, 1) == (None, None)
    assert level_interval(5, 0, 0)[1] > 0.4
    assert planner.change_precision(2, 3, planner.Variation()) is None
    assert planner.plan_for(0.5, 0.5, 1, planner.Variation())[0] > 2
    assert not paired_change(1, 1, 1, step=1).is_real
    assert not paired_change(3, 3, 3, step=1).is_real
    assert unpaired_change([1, 1], [9, 9]).low is None
    assert not unpaired_change([2] * 3, [3] * 3).is_real
    assert unpaired_change([2] * 5, [3] * 5).is_real


def test_the_small_sample_tests_agree_with_scipy():
    from scipy import stats

    before, after = [1, 2, 4, 3], [5, 9, 6, 8, 12]
    found = unpaired_change(before, after)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_ind(after, before, equal_var=False).confidence_interval()
    )
    for first, second in product(range(6), range(9)):
        assert fisher_p((first, second), (5, 8)) == pytest.approx(
            stats.fisher_exact([[first, 5 - first], [second, 8 - second]]).pvalue
        )

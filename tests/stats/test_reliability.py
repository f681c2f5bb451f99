import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import binomtest, chi2, ks_2samp

from ceda_core.stats.counting.entropy import conditional_entropy, xlogx_table
from ceda_core.stats.inference import additivity, overlap
from ceda_core.stats.inference.deviance import gain_test
from ceda_core.stats.inference.risk import proportions


@pytest.mark.parametrize(("events", "n"), [(0, 12), (5, 20), (404, 1776), (9, 9)])
def test_intervals_are_wilsons(events, n):
    found, expected = (
        proportions([events], [n]),
        binomtest(events, n).proportion_ci(method="wilson"),
    )
    assert (found.low[0], found.high[0]) == pytest.approx(tuple(expected), abs=1e-12)


def test_overlap_is_one_minus_the_largest_gap_between_distribution_functions():
    test = overlap.simulate(np.array([30, 12]), np.array([300, 80]), seed=0)
    assert 0.2 < test.error < 0.9
    assert test.error == pytest.approx(1 - ks_2samp(test.alternative, test.null).statistic)


def test_narrow_distributions_that_are_apart_do_not_overlap():
    totals = np.array([8_000_000, 2_000_000])
    assert overlap.simulate(np.array([3_995_000, 1_005_000]), totals, seed=0).error < 0.02


def test_entropy_cannot_tell_80_from_20_percent():
    assert overlap.simulate(np.array([40, 160]), np.array([8000, 2000]), seed=0).error > 0.9


@pytest.mark.parametrize("n", [40, 300, 20_000])
def test_the_exact_mean_gain_equals_that_of_shuffles_within_strata(n):
    rng = np.random.default_rng(n)
    strata, member = np.sort(rng.integers(0, 6, n)), rng.integers(0, 4, n)
    response = rng.binomial(2, 0.1 + 0.1 * strata)

    def table_of(levels):
        return np.bincount((strata * 4 + levels) * 3 + response, minlength=72).reshape(24, 3)

    def g_of(table):
        before = conditional_entropy(table.reshape(6, 4, 3).sum(axis=1))
        return 2 * n * (before - conditional_entropy(table))

    parts = np.split(member, np.flatnonzero(np.diff(strata)) + 1)
    null = [
        g_of(table_of(np.concatenate([rng.permutation(p) for p in parts]))) for _ in range(1000)
    ]
    table = table_of(member)
    excess, _ = gain_test(table, np.array([0, 24]), np.array([[6, 4]]), 1, False, xlogx_table(n))
    assert g_of(table) - excess[0] == pytest.approx(np.mean(null), abs=4 * np.std(null) / 1000**0.5)


def test_departure_from_additivity_follows_logistic_regression():
    table = np.random.default_rng(0).integers(20, 60, (2, 3, 2)).astype(float)
    a, b = np.indices((2, 3)).reshape(2, -1)
    design = np.column_stack([np.ones(6), a, b == 1, b == 2])
    fit = sm.GLM(table.reshape(6, 2), design, family=sm.families.Binomial()).fit()
    expected = chi2.sf(min(fit.deviance, fit.pearson_chi2), 2)
    assert additivity.odds_departure(table) == pytest.approx(expected, rel=1e-3)

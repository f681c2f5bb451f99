import numpy as np
import pytest
from scipy.special import xlogy

from ceda_core.stats.counting.bitsets import packed
from ceda_core.stats.counting.tables import WeightCounter, all_sets
from ceda_core.stats.counting.weights import sums_in
from ceda_core.stats.inference.null_models import _deviances


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("n", [40, 900, 9000])
def test_sets_that_share_a_visit_get_their_own_tables(order, n):
    rng = np.random.default_rng(n)
    levels, weights = np.array([4, 2, 1, 5, 3, 2, 19, 2]), rng.random((n, 3))
    codes = rng.integers(0, levels[:, None], (len(levels), n)).astype(np.uint8)
    sets = all_sets(len(levels), order)
    sets = np.vstack([sets, rng.permutation(sets), sets[[0, 0]]])
    tables = WeightCounter(codes, levels, weights).tables(sets)
    for at, members in enumerate(sets):
        plain = np.zeros((levels[members].prod(), 3))
        np.add.at(plain, np.ravel_multi_index(tuple(codes[members]), levels[members]), weights)
        np.testing.assert_allclose(tables[at], plain)


@pytest.mark.parametrize("n", [1, 65, 5000])
def test_sums_and_samples_of_sets_of_patients(n):
    rng = np.random.default_rng(n)
    members, weights = rng.random((4, n)) < np.c_[[0, 0.01, 0.5, 1]], rng.random((n, 2))
    sums, sampled = sums_in(np.array([*map(packed, members)]), weights, 100)
    np.testing.assert_allclose(sums, members @ weights)
    for inside, some in zip(members, sampled, strict=True):
        assert inside[some].all()
        assert min(inside.sum(), 50) <= len(set(some)) == len(some) <= 100


@pytest.mark.parametrize("binomial", [False, True])
def test_a_deviance_is_the_same_near_its_due_and_far_from_it(binomial):
    n, due, seen = 200, 60, np.arange(201.0)
    half = xlogy(seen, seen / due)
    half += xlogy(n - seen, (n - seen) / (n - due)) if binomial else due - seen
    scores = np.array([[n, 0, due, due * (1 - binomial * due / n), 0]], float)
    found = _deviances(seen[None], np.zeros((1, 201)), scores, binomial)[0]
    np.testing.assert_allclose(found, 2 * half, rtol=1e-8, atol=1e-12)

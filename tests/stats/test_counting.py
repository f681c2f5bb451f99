import gc
import sys
from collections import Counter
from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, chisquare
from scipy.stats import entropy as scipy_entropy

from ceda_core.stats.counting import entropy, kernels
from ceda_core.stats.counting.bitsets import deal
from ceda_core.stats.counting.kernels import TILE_WORDS
from ceda_core.stats.counting.sample import CategorySample, WeightSample
from ceda_core.stats.counting.tables import PatientBits, PatientCounter, all_sets
from ceda_core.stats.inference import shuffles


def plain_table(codes, levels, members, weights):
    sums = Counter()
    for patient, row in enumerate(weights):
        for k, weight in enumerate(row):
            sums[tuple(codes[members, patient].tolist()), k] += weight
    cells = product(*(range(levels[f]) for f in members))
    return np.array([[sums[cell, k] for k in range(weights.shape[1])] for cell in cells])


def plain_ce(table):
    return sum(row.sum() * scipy_entropy(row) for row in table if row.any()) / table.sum()


@st.composite
def samples(draw):
    """Sizes straddle the 64-patient words; 1 and 19 levels reach the kernels' other paths."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n = draw(st.sampled_from([2, 63, 64, 65, 130, 200]))
    levels = np.array(draw(st.lists(st.sampled_from([1, 2, 2, 3, 5, 19]), min_size=3, max_size=4)))
    codes = np.stack([rng.integers(0, size, n) for size in levels]).astype(np.uint8)
    size = draw(st.integers(2, 4))
    if draw(st.booleans()):
        weights = rng.dirichlet(np.ones(size), n)
        return WeightSample(codes, levels, weights), weights
    response = rng.integers(0, size, n).astype(np.uint8)
    response[:2] = 0, 1
    return CategorySample(codes, levels, response, size), np.eye(size)[response]


@pytest.mark.parametrize("features", [1, 2, 3, 7])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_all_sets_are_the_combinations_in_order(features, order):
    assert list(map(tuple, all_sets(features, order))) == list(combinations(range(features), order))


@given(samples(), st.integers(1, 3))
def test_tables_and_entropies_match_a_plain_count(case, order):
    sample, weights = case
    sets = all_sets(len(sample.levels), order)
    tables, ces = sample.observed.tables(sets), shuffles.conditional_entropies(sample, sets)
    for index, members in enumerate(sets):
        expected = plain_table(sample.codes, sample.levels, members, weights)
        np.testing.assert_allclose(tables[index], expected, atol=1e-9)
        assert ces[index] == pytest.approx(plain_ce(expected), abs=1e-8)


@given(samples(), st.integers(1, 3))
def test_shuffled_scores_match_their_tables_rebuilt_plainly(case, order):
    sample, _ = case
    sets, totals, shuffles = all_sets(len(sample.levels), order)[:2], sample.shuffled_totals, 2
    tables = sample.shuffled(shuffles, np.random.default_rng(0)).tables(sets)
    spreads = entropy.shuffled_spreads(tables.counts, tables.offsets, shuffles, sample.lookup)
    maxima = entropy.shuffled_maxima(tables.counts, totals, 3, shuffles, sample.lookup)
    for b in range(shuffles):
        best = 0
        for index in range(len(sets)):
            sizes, counted = tables[index][:, 0], tables[index][:, 1 + b :: shuffles]
            table = np.column_stack([counted, sizes - counted.sum(axis=1)])
            np.testing.assert_allclose(sizes, sample.observed.tables(sets)[index].sum(axis=1))
            np.testing.assert_allclose(table.sum(axis=0), totals)
            assert table.min() >= 0
            assert spreads[index, b] / sample.n == pytest.approx(plain_ce(table), abs=1e-8)
            best = max([best, *entropy.against_rest(table[sizes >= 3], totals)])
        assert maxima[b] == pytest.approx(best, abs=1e-6)


def test_g_is_the_likelihood_ratio_of_a_group_against_the_rest():
    row, whole = np.array([643, 63, 175, 52]), np.array([1372, 106, 231, 67])
    expected = chi2_contingency([row, whole - row], lambda_="log-likelihood").statistic
    assert entropy.against_rest(row, whole) == pytest.approx(expected)


def test_shuffled_drops_are_distributed_like_plain_permutations():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, (2, 150)).astype(np.uint8)
    response = np.sort(rng.choice(3, 150, p=[0.7, 0.2, 0.1])).astype(np.uint8)
    sample = CategorySample(codes, np.array([4, 4]), response, 3)
    fast = shuffles.shuffled_drops(sample, all_sets(2, 2), 2000, seed=0)[0]
    cell = (codes[0] * 4 + codes[1]) * 3
    tables = (np.bincount(cell + rng.permutation(response), minlength=48) for _ in range(2000))
    plain = [sample.entropy - entropy.conditional_entropy(t.reshape(16, 3)) for t in tables]
    quantiles = [0.1, 0.5, 0.9]
    np.testing.assert_allclose(np.quantile(fast, quantiles), np.quantile(plain, quantiles), 0.04)


def test_a_search_in_slabs_equals_one_in_a_single_piece(monkeypatch):
    rng = np.random.default_rng(1)
    codes = rng.integers(0, 3, (8, 200)).astype(np.uint8)
    sample = CategorySample(codes, np.full(8, 3), (codes[0] + codes[1] > 2).astype(np.uint8), 2)
    sets = all_sets(8, 2)
    drops = sample.entropy - shuffles.conditional_entropies(sample, sets)
    whole = shuffles.chance_of_sets(
        partial(shuffles.shuffled_drops, sample), sets, drops, 99, seed=0
    )
    monkeypatch.setattr(shuffles, "SLAB_VALUES", 500)
    slabs = shuffles.chance_of_sets(
        partial(shuffles.shuffled_drops, sample), sets, drops, 99, seed=0
    )
    np.testing.assert_array_equal(whole.p_value, slabs.p_value)
    np.testing.assert_allclose(whole.mean_drop, slabs.mean_drop)


def test_long_segments_are_counted_rightly():
    rng = np.random.default_rng(2)
    codes, response = rng.integers(0, 3, (3, 9001)).astype(np.uint8), rng.integers(0, 2, 9001)
    sample = CategorySample(codes, np.full(3, 3), response.astype(np.uint8), 2)
    plain = np.bincount(np.ravel_multi_index((*codes, response), (3, 3, 3, 2))).reshape(27, 2)
    np.testing.assert_array_equal(sample.observed.tables(all_sets(3, 3)).counts, plain)


def test_tiles_of_segments_and_levels_past_one_word_are_counted_rightly():
    rng, n, levels = np.random.default_rng(3), 300_000, np.array([60, 2, 5, 3])
    codes = np.stack([rng.integers(0, size, n) for size in levels]).astype(np.uint8)
    response = rng.choice(6, n, p=[0.05, 0.5, 0, 0.1, 0.15, 0.2])
    assert n > 2 * 64 * TILE_WORDS
    sets = all_sets(4, 3)
    tables = CategorySample(codes, levels, response.astype(np.uint8), 6).observed.tables(sets)
    for index, members in enumerate(sets):
        cells = np.ravel_multi_index((*codes[members], response), (*levels[members], 6))
        plain = np.bincount(cells, minlength=6 * levels[members].prod())
        np.testing.assert_array_equal(tables[index].ravel(), plain)


def test_a_deal_is_a_fair_shuffle():
    n, shuffles = 70, 20_000
    everyone, few, many = np.split(
        deal(n, np.array([2, 30]), shuffles, np.random.default_rng(0)), [n, n + 2 * shuffles]
    )
    assert everyone.tolist() == list(range(n))
    few, many = few.reshape(shuffles, 2), many.reshape(shuffles, 30)
    assert (np.diff(np.sort(np.hstack([few, many])).astype(int)) > 0).all()
    pairs = np.bincount(few[:, 0] * n + few[:, 1], minlength=n * n).reshape(n, n)
    assert chisquare(pairs[np.triu_indices(n, 1)]).pvalue > 0.01
    assert chisquare(np.bincount(many.ravel(), minlength=n)).pvalue > 0.01


@pytest.mark.parametrize("sizes", [(0, 64, 1), (700, 0, 128, 3000), (40_000, 9)])
@pytest.mark.parametrize("cost", [-1, 10**9])
def test_triples_are_the_same_whether_or_not_patients_are_squeezed_out(sizes, cost, monkeypatch):
    monkeypatch.setattr(kernels, "SQUEEZE_COST", cost)
    rng, levels = np.random.default_rng(4), np.array([3, 2, 1, 2, 7, 200, 2, 130, 4])
    shares = (rng.dirichlet(np.full(size, 0.4)) for size in levels)
    codes = np.stack([rng.choice(len(p), sum(sizes), p=p) for p in shares]).astype(np.uint8)
    codes[1], codes[3] = 0, np.sort(codes[3])
    column = np.repeat(np.arange(len(sizes)), sizes)
    counter = PatientCounter(PatientBits(codes, levels), np.arange(len(column)), np.array(sizes))
    every = all_sets(len(levels), 3)
    for sets in (every, rng.permutation(every)[:20]):
        tables = counter.tables(sets)
        for index, members in enumerate(sets):
            shape = (*levels[members], len(sizes))
            cells = np.ravel_multi_index((*codes[members], column), shape)
            assert (tables[index].ravel() == np.bincount(cells, minlength=np.prod(shape))).all()


def test_dealing_lets_go_of_its_random_generator():
    rng = np.random.default_rng(0)
    held = sys.getrefcount(rng)
    deal(50, np.array([5]), 2, rng)
    gc.collect()
    assert sys.getrefcount(rng) == held

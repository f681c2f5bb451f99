from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ceda_core.stats.latent.compactness import compactness, linked_groups
from ceda_core.stats.latent.grouping import (
    best_cut,
    contributions,
    generalized_estimate,
    group_columns,
)
from ceda_core.stats.latent.kernels import UNSETTLED, settle_leaders, unsettled

# Nine patients, of whom the first five are the event class.
A, B, C = EXAMPLE = np.array(
    [[1, 4, 1, 1, 7, 8, 8, 4, 8], [7, 4, 7, 5, 7, 5, 5, 2, 6], [6, 8, 2, 9, 7, 2, 5, 9, 4]], float
)


def counted_cut(values, events, guarded):
    """Weight and centre, by looking at every pair of patients, in exact fractions."""
    best, ones, twos = (-1, None), values[:events], values[events:]
    for centre in sorted(set(values))[:-1]:
        kept = [
            [(x <= centre) == (y <= centre) for x, y in combinations(c, 2)] for c in (ones, twos)
        ]
        parted = [(x <= centre) != (y <= centre) for x, y in product(ones, twos)]
        shares = [Fraction(sum(pairs), len(pairs)) for pairs in (*kept, kept[0] + kept[1], parted)]
        weight = ((shares[0] + shares[1]) / 2 if guarded else shares[2]) * shares[3]
        best = (weight, centre) if weight > best[0] else best
    return best


def sorted_cut(values, events, guarded):
    """The same from one sort, for more patients than pairs can be listed for."""
    order = np.argsort(values)
    x, m1, m2 = values[order], events, len(values) - events
    a, b = np.cumsum(order < events)[:-1], np.cumsum(order >= events)[:-1]
    s1, s2 = (k * (k - 1) + (m - k) * (m - k - 1) for k, m in ((a, m1), (b, m2)))
    n1, n2 = m1 * (m1 - 1), m2 * (m2 - 1)
    similarity = (s1 / n1 + s2 / n2) / 2 if guarded else (s1 + s2) / (n1 + n2)
    weights = similarity * (a * (m2 - b) + b * (m1 - a)) / (m1 * m2)
    weights[np.diff(x) <= 1e-9 * np.ptp(x)] = 0
    return weights.max(), x[np.argmax(weights >= weights.max() - 1e-12)]


def tried_mixtures(u, v, wu, wv, events, guarded):
    """Weight, margin and number of the kept mixture, from trying all 88."""
    wp, p = 0, np.zeros(len(u))
    if np.ptp(u * v) > 1e-12:
        wp, centre = sorted_cut(u * v, events, guarded)
        p = (u * v - centre) / np.ptp(u * v)
    tried = []
    for eta, (s, t, r) in product(np.arange(10, -1, -1) / 10, product((1, -1), repeat=3)):
        z = eta * (s * wu * u + t * wv * v) + (1 - eta) * r * wp * p
        flat = np.ptp(z) <= 1e-12
        margin = -2 if flat else (z[:events].min() - z[events:].max()) / np.ptp(z)
        tried.append((0 if flat else sorted_cut(z, events, guarded)[0], margin, len(tried)))
    if guarded:
        heaviest = max(tried)[0]
        tried = [row for row in tried if row[0] >= heaviest - 1e-12]
    widest = max(row[1] for row in tried)
    return next(row for row in tried if row[1] >= widest - 1e-9)


def kept_mixture(columns, weights, events, guarded):
    weights, pair = np.array(weights), np.array([[0, 1]])
    found = unsettled(weights, pair)
    settle_leaders(np.array(columns), weights, pair, events, guarded, found)
    return found[0]


def awkward(rng, size, events):
    """A column with ties, heavy tails, near-ties or none of these, and some signal or none."""
    x = rng.normal(size=size) + rng.choice([0, 0.5, 3]) * (np.arange(size) < events)
    kinds = (
        x,
        x.round(),
        np.exp(3 * x),
        x.round(1) + 1e-12 * rng.random(size),
        1e9 + x,
        1.0 * (x > 0),
    )
    column = kinds[rng.integers(len(kinds))]
    column[:2] = column.min() - 1, column.max()
    return column


side = st.lists(st.integers(-6, 6) | st.integers(-(10**6), 10**6), min_size=2, max_size=14)
seeds = st.integers(0, 2**32)


@given(side, side, st.booleans())
def test_the_fast_criterion_equals_counting_pairs(ones, twos, guarded):
    cut = best_cut(np.array(ones + twos, float), len(ones), guarded)
    weight, centre = counted_cut(ones + twos, len(ones), guarded)
    if centre is None:
        assert cut is None
    else:
        assert (cut.weight, cut.centre) == (pytest.approx(float(weight), abs=1e-12), centre)
        assert cut.threshold == (centre + min(x for x in ones + twos if x > centre)) / 2


@given(seeds, st.integers(2, 900), st.integers(2, 900), st.booleans())
def test_skipping_buckets_never_misses_the_best_cut(seed, events, others, guarded):
    rng = np.random.default_rng(seed)
    for _ in range(10):
        x = awkward(rng, events + others, events)
        cut, (weight, centre) = best_cut(x, events, guarded), sorted_cut(x, events, guarded)
        assert (cut.weight, cut.centre) == (pytest.approx(weight, abs=1e-12), centre)


@given(seeds, st.integers(2, 120), st.integers(2, 120), st.booleans())
def test_the_kept_mixture_is_the_best_of_all_88(seed, events, others, guarded):
    rng = np.random.default_rng(seed)
    raw = [awkward(rng, events + others, events) for _ in range(2)]
    cuts = [best_cut(x, events, guarded) for x in raw]
    columns = np.array([cut.normalise(x) for cut, x in zip(cuts, raw, strict=True)])
    weights = np.array([cut.weight for cut in cuts])
    found = kept_mixture(columns, weights, events, guarded)
    wanted = tried_mixtures(*columns, *weights, events, guarded)
    if wanted[0] >= weights.max() - 1e-12:
        assert found == pytest.approx(wanted, abs=1e-9)
    else:
        assert found[0] == -1


@given(seeds, st.integers(2, 120), st.integers(2, 120), st.booleans())
def test_a_pair_is_left_unsettled_only_if_it_cannot_lead(seed, events, others, guarded):
    rng = np.random.default_rng(seed)
    raw = [awkward(rng, events + others, events) for _ in range(8)]
    cuts = [best_cut(x, events, guarded) for x in raw]
    columns = np.array([cut.normalise(x) for cut, x in zip(cuts, raw, strict=True)])
    weights = np.array([cut.weight for cut in cuts])
    pairs = np.array([*combinations(range(len(raw)), 2)])
    alone = np.array([kept_mixture(columns[p], weights[p], events, guarded) for p in pairs])
    found = unsettled(weights, pairs)
    while len(pairs):
        settle_leaders(columns, weights, pairs, events, guarded, found)
        waiting = found[:, 2] == UNSETTLED
        assert (found[~waiting] == alone[~waiting]).all()
        assert (alone[waiting, 0] <= found[waiting, 0]).all()
        assert (found[waiting, 0] < alone[:, 0].max()).all()
        left = ~np.isin(pairs, pairs[found[:, 0].argmax()]).any(axis=1)
        pairs, found, alone = pairs[left], found[left], alone[left]


@pytest.mark.parametrize(
    ("values", "limits", "pooled", "balanced"),
    [
        (A, (1, 7, 8), 39 / 64, 9 / 16),
        (B, (2, 6, 7), 3 / 8, 21 / 50),
        (C, (2, 5, 9), 117 / 320, 143 / 400),
        ((A - 7) / 7 * ((B - 6) / 5), (-6 / 35, -6 / 35, 12 / 35), 1 / 4, 7 / 25),
    ],
)
def test_the_cuts_of_the_worked_example(values, limits, pooled, balanced):
    for guarded, weight in ((False, pooled), (True, balanced)):
        cut = best_cut(values, 5, guarded)
        assert (cut.low, cut.centre, cut.high, cut.weight) == pytest.approx((*limits, weight))


@pytest.mark.parametrize(
    ("guarded", "share", "signs", "factors", "margin", "threshold", "refused"),
    [
        (False, 0.7, (-1, 1, -1), (-0.4265625, 0.2625, -0.075), 0.205355, 0.102678, 0.141846),
        (True, 0.9, (-1, 1, 1), (-0.50625, 0.378, 0.028), 0.218367, 0.109183, 0.118814),
    ],
)
def test_the_grouping_of_the_worked_example(
    guarded, share, signs, factors, margin, threshold, refused
):
    first, second = group_columns(EXAMPLE, 5, guarded, most=3)
    chain, join = first.chain, first.chain.joins[0]
    assert (first.members, second.members) == ((0, 1), (2,))
    assert (join.share, join.signs, chain.weight, chain.event_below) == (share, signs, 1, False)
    assert chain.factors()[0] == pytest.approx(factors)
    assert (join.margin, chain.threshold) == pytest.approx((margin, threshold), abs=1e-6)
    y, u = first.evaluate(EXAMPLE), second.evaluate(EXAMPLE)
    assert u == pytest.approx((C - 5) / 7)
    offer = kept_mixture([y, u], [1.0, second.chain.weight], 5, guarded)
    assert offer[:2] == pytest.approx((1, refused), abs=1e-6)


def test_the_values_of_the_worked_example():
    groups = group_columns(EXAMPLE, 5, guarded=False, most=3)
    values = [group.evaluate(EXAMPLE) for group in groups]
    y1 = [0.9125, 0.2059, 0.9125, 0.6319, 0.2054, -0.0875, -0.0875, -0.0294, 0]
    estimate = [1.2011, 1.2011, 0.7989, 1.2011, 1.2011, -1.2011, -1.2011, -0.7989, -1.2011]
    assert values[0] == pytest.approx(y1, abs=5e-5)
    chains = [group.chain for group in groups]
    assert generalized_estimate(chains, values) == pytest.approx(estimate, abs=5e-5)


def test_a_value_on_the_threshold_is_on_the_lower_side():
    chain = group_columns(EXAMPLE, 5, guarded=True, most=3)[0].chain
    around = np.array([chain.threshold, np.nextafter(chain.threshold, 1)])
    assert chain.predicts_event(around).tolist() == [False, True]


def test_a_constant_product_and_a_copied_column_do_no_harm():
    one, other = np.eye(8)[:2]
    groups = group_columns(np.array([one, other, one, np.ones(8)]), 4, guarded=True, most=9)
    assert sorted(member for group in groups for member in group.members) == [0, 1, 2]
    assert groups[0].chain.joins[0].product is None


def test_contributions_by_hand():
    # Counts (3, 1, 0) and (0, 1, 3): λ = 15/16, and β = 12 / (6 + 6).
    three = contributions(np.array([0, 0, 0, 1, 1, 2, 2, 2]), 4, events=4)
    assert three == pytest.approx(np.array([3, 0, -3, 0]) / 4 * 15 / 16)
    # With two levels, λ·β is the pooled weight of the cut between them.
    two = contributions((A > 7).astype(int), 2, events=5)
    assert two == pytest.approx(np.array([0.75, -0.75]) * 39 / 64)


def plain_groups(own, opponents):
    def far(p, q):
        return ((p - q) ** 2).sum()

    balls, shell = [], set()
    for point in own:
        enemy = min(opponents, key=lambda other: far(point, other))
        balls.append({at for at, p in enumerate(own) if far(point, p) < far(point, enemy)})
        least = min((far(own[at], enemy) for at in balls[-1]), default=0)
        shell |= {at for at in balls[-1] if far(own[at], enemy) == least}
    group = np.arange(len(own))
    for i, j in combinations(range(len(own)), 2):
        if balls[i] & balls[j] & shell:
            group[group == group[j]] = group[i]
    return group


points = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=15)


@given(points, points)
def test_linked_groups_follow_their_definition(own, opponents):
    own, opponents = np.array(own, float), np.array(opponents, float)
    fast, plain = linked_groups(own, opponents), plain_groups(own, opponents)
    assert ((fast[:, None] == fast) == (plain[:, None] == plain)).all()
    assert compactness(fast) == pytest.approx((plain[:, None] == plain).mean())

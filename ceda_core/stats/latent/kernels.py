"""The cut criterion of latent features, and the search for the best mixture of two columns.

Every array of patients here has the event class first: its `events` patients, then the others.
"""

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.compiled import kernel

Floats = NDArray[np.float64]
Scratch = tuple[NDArray[np.uint32], NDArray[np.int32], Floats, Floats]
Found = tuple[float, float, float, float, float, float]
"""Low, centre, threshold, high, weight and contrast. The weight is -1 if there is no cut."""

SAME_WEIGHT = 1e-12
SAME_MARGIN = 1e-9
SAME_VALUE = 1e-9
"""Neighbours no further apart than this share of the range are never cut apart."""
FLAT_PRODUCT = 1e-12
STEPS = 10
"""Mixture k has η = 1 − (k // 8) / STEPS. Its bits 4, 2 and 1 negate the three terms."""


@kernel
def _scratch(patients: int) -> Scratch:
    buckets = 4 * int(np.sqrt(patients)) + 2
    return (
        np.empty(patients, np.uint32),
        np.empty((3, buckets), np.int32),
        np.empty((2, buckets)),
        np.empty(patients),
    )


@kernel
def _difference(a: int, b: int, m1: int, m2: int) -> float:
    """The share of mixed pairs that are parted, with a events and b others below the cut."""
    return (a * (m2 - b) + b * (m1 - a)) * (1 / (m1 * m2))


@kernel
def _similarity(a: int, b: int, m1: int, m2: int, balanced: bool) -> float:
    """The share of same-class pairs that stay together."""
    if balanced:
        return 1 - a * (m1 - a) * (1 / (m1 * (m1 - 1))) - b * (m2 - b) * (1 / (m2 * (m2 - 1)))
    return 1 - (a * (m1 - a) + b * (m2 - b)) * (2 / (m1 * (m1 - 1) + m2 * (m2 - 1)))


@kernel
def _parting(start: float, stop: float) -> tuple[float, float]:
    """The least and greatest p(1 − p) for a share p between `start` and `stop`."""
    nearest = min(max(0.5, start), stop)
    return min(start * (1 - start), stop * (1 - stop)), nearest * (1 - nearest)


@kernel
def _ceiling(p0: float, p1: float, q0: float, q1: float, cost1: float, cost2: float) -> float:
    """The most weight that a cut with shares p0 to p1 and q0 to q1 of the classes below it has.

    With s = p(1 − p) and t = q(1 − q), the weight is (1 − cost1·s − cost2·t)(s + t + (p − q)²).
    That lies under a parabola in s + t, whose top is taken.
    """
    (s0, s1), (t0, t1) = _parting(p0, p1), _parting(q0, q1)
    similarity, cost = 1 - cost1 * s0 - cost2 * t0, min(cost1, cost2)
    difference = s0 + t0 + max(p1 - q0, q1 - p0) ** 2
    rise = min(max((similarity * (1 / cost) - difference) / 2, 0.0), s1 + t1 - s0 - t0)
    return (similarity - cost * rise) * (difference + rise)


@kernel
def _fill_buckets(z: Floats, m1: int, middle: float, spread: float, scratch: Scratch) -> None:
    """Count each class in ordered buckets, which are narrow near `middle` and wide in the tails."""
    bucket, counts, ends, _ = scratch
    half = (counts.shape[1] - 1) / 2
    for at in range(len(z)):
        # Each operation here is monotonic even after rounding, so buckets never overlap.
        away = z[at] - middle
        reach = half - half * (spread / (abs(away) + spread))
        bucket[at] = np.int32(half + (reach if away > 0 else -reach))
    for k in range(counts.shape[1]):
        counts[0, k] = counts[1, k] = counts[2, k] = 0
        ends[0, k], ends[1, k] = np.inf, -np.inf
    for at in range(len(z)):
        k, value = bucket[at], z[at]
        counts[np.uint32(at >= m1), k] += 1
        ends[0, k] = min(ends[0, k], value)
        ends[1, k] = max(ends[1, k], value)


@kernel
def _sorted_from_open_buckets(z: Floats, start: int, stop: int, scratch: Scratch) -> Floats:
    bucket, counts, _, kept = scratch
    end = start
    for at in range(start, stop):
        kept[end] = z[at]
        end += counts[2, bucket[at]]
    values = kept[start:end]
    values.sort()
    return values


@kernel
def _cut(
    z: Floats, m1: int, balanced: bool, middle: float, spread: float, floor: float, scratch: Scratch
) -> Found:
    """The best cut, exactly, if its weight reaches `floor`; otherwise some cut below `floor`.

    Cuts between buckets need no sort. Only a bucket that could hold a better one is opened.
    """
    _fill_buckets(z, m1, middle, spread, scratch)
    _, counts, ends, _ = scratch
    m2, buckets = len(z) - m1, counts.shape[1]
    low, high = np.inf, -np.inf
    for k in range(buckets):
        low, high = min(low, ends[0, k]), max(high, ends[1, k])
    tie = SAME_VALUE * (high - low)

    best, centre, above, best_a, best_b = -1.0, low, high, 0, 0
    a, b, last = 0, 0, np.inf
    for k in range(buckets):
        if counts[0, k] + counts[1, k]:
            weight = _similarity(a, b, m1, m2, balanced) * _difference(a, b, m1, m2)
            if weight > best + SAME_WEIGHT and ends[0, k] - last > tie:
                best, centre, above, best_a, best_b = weight, last, ends[0, k], a, b
            a, b, last = a + counts[0, k], b + counts[1, k], ends[1, k]

    pairs = (m1 * (m1 - 1) + m2 * (m2 - 1)) / 2
    cost1, cost2 = (m1 / (m1 - 1), m2 / (m2 - 1)) if balanced else (m1**2 / pairs, m2**2 / pairs)
    a, b, opened, wanted = 0, 0, False, max(best, floor) - 2 * SAME_WEIGHT
    for k in range(buckets):
        a1, b1, per1, per2 = a + counts[0, k], b + counts[1, k], 1 / m1, 1 / m2
        ceiling = _ceiling(a * per1, a1 * per1, b * per2, b1 * per2, cost1, cost2)
        if ceiling >= wanted and ends[1, k] - ends[0, k] > tie:
            counts[2, k], opened = 1, True
        a, b = a1, b1

    if opened:
        ones = _sorted_from_open_buckets(z, 0, m1, scratch)
        twos = _sorted_from_open_buckets(z, m1, len(z), scratch)
        a, b, i, j = 0, 0, 0, 0
        for k in range(buckets):
            a1, b1, last = a + counts[0, k], b + counts[1, k], np.inf
            while counts[2, k] and (a < a1 or b < b1):
                from_ones = b == b1 or (a < a1 and ones[i] <= twos[j])
                value = ones[i] if from_ones else twos[j]
                weight = _similarity(a, b, m1, m2, balanced) * _difference(a, b, m1, m2)
                needed = best - SAME_WEIGHT if last < centre else best + SAME_WEIGHT
                if weight > needed and value - last > tie:
                    best, centre, above, best_a, best_b = weight, last, value, a, b
                a, i = a + from_ones, i + from_ones
                b, j, last = b + 1 - from_ones, j + 1 - from_ones, value
            a, b = a1, b1
    contrast = (best_a * m2 - best_b * m1) / (m1 * m2)
    return low, centre, centre + (above - centre) / 2, high, min(best, 1.0), contrast


@kernel
def _spread(z: Floats, middle: float) -> float:
    total = 0.0
    for value in z:
        total += abs(value - middle)
    return max(total / len(z), 1e-300)


@kernel
def column_cut(z: Floats, events: int, balanced: bool) -> Found:
    """The best cut of one column; the lowest of equally good ones."""
    middle = z.mean()
    return _cut(z, events, balanced, middle, _spread(z, middle), 0.0, _scratch(len(z)))


@kernel
def _margins(z: Floats, m1: int) -> tuple[float, float]:
    """The margins of z and of −z."""
    low1 = high1 = z[0]
    for value in z[:m1]:
        low1, high1 = min(low1, value), max(high1, value)
    low2 = high2 = z[m1]
    for value in z[m1:]:
        low2, high2 = min(low2, value), max(high2, value)
    span = max(high1, high2) - min(low1, low2)
    if span <= FLAT_PRODUCT:
        return -2.0, -2.0
    return (low1 - high2) / span, (low2 - high1) / span


@kernel
def _mix(k: int, terms: Floats, weights: Floats, spreads: Floats, z: Floats) -> float:
    """Write mixture k into z, and return roughly how far it strays from 0."""
    share = (STEPS - k // 8) / STEPS
    p = share * (-1 if k & 4 else 1) * weights[0]
    q = share * (-1 if k & 2 else 1) * weights[1]
    r = (1 - share) * (-1 if k & 1 else 1) * weights[2]
    for at in range(len(z)):
        z[at] = p * terms[0, at] + q * terms[1, at] + r * terms[2, at]
    return max(abs(p) * spreads[0] + abs(q) * spreads[1] + abs(r) * spreads[2], 1e-300)


@kernel
def _best_mixture(
    terms: Floats, weights: Floats, m1: int, guarded: bool, z: Floats, scratch: Scratch
) -> tuple[float, float, int]:
    """Weight, margin and number of the kept mixture. The weight is -1 if it is not admissible."""
    spreads = np.empty(3)
    for term in range(3):
        spreads[term] = _spread(terms[term], 0.0)
    best = admissible = max(weights[0], weights[1])
    reached, margins = np.full(8 * STEPS + 8, -1.0), np.full(8 * STEPS + 8, -3.0)
    for k in range(len(reached)):
        # A mixture and its negative, k ^ 7, share a weight. At either end of η some signs are idle.
        if k & 4 or (k < 8 and k & 1) or (k >= 8 * STEPS and k & 3):
            continue
        spread = _mix(k, terms, weights, spreads, z)
        negative = k ^ (6 if k < 8 else 1 if k >= 8 * STEPS else 7)
        weight = _cut(z, m1, guarded, 0.0, spread, best, scratch)[4] if guarded else best
        if weight >= best - SAME_WEIGHT:
            margins[k], margins[negative] = _margins(z, m1)
            if margins[k] > -2:
                reached[k] = reached[negative] = weight
                best = max(best, weight)

    widest = -2.0
    for k in range(len(reached)):
        if reached[k] >= best - SAME_WEIGHT:
            widest = max(widest, margins[k])
    for k in range(len(reached)):
        if reached[k] >= best - SAME_WEIGHT and margins[k] >= widest - SAME_MARGIN:
            spread = _mix(k, terms, weights, spreads, z)
            weight = _cut(z, m1, guarded, 0.0, spread, admissible, scratch)[4]
            return (weight if weight >= admissible - SAME_WEIGHT else -1.0), margins[k], k
    return -1.0, -2.0, 0


@kernel
def best_mixtures(
    u: Floats,
    weight: float,
    columns: Floats,
    weights: Floats,
    partners: NDArray[np.intp],
    events: int,
    guarded: bool,
) -> Floats:
    """Mix normalised u with each partner among `columns`: a row of weight, margin, mixture each."""
    found = np.empty((len(partners), 3))
    terms, term_weights = np.empty((3, len(u))), np.empty(3)
    z, scratch = np.empty(len(u)), _scratch(len(u))
    for row, partner in enumerate(partners):
        for at in range(len(u)):
            terms[0, at], terms[1, at] = u[at], columns[partner, at]
            z[at] = u[at] * columns[partner, at]
        low, centre, _, high, product, _ = _cut(
            z, events, guarded, 0.0, _spread(z, 0.0), 0.0, scratch
        )
        flat = high - low <= FLAT_PRODUCT
        for at in range(len(u)):
            terms[2, at] = 0.0 if flat else (z[at] - centre) / (high - low)
        term_weights[0], term_weights[1] = weight, weights[partner]
        term_weights[2] = 0.0 if flat else product
        found[row, 0], found[row, 1], found[row, 2] = _best_mixture(
            terms, term_weights, events, guarded, z, scratch
        )
    return found

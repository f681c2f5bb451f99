"""The cut criterion of latent features, and the search for the best mixture of two columns.

Every array of patients here has the event class first: its `events` patients, then the others.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.stats.compiled import filler, inner, rough

Floats = NDArray[np.float64]
Single = np.float32
Real = TypeVar("Real", float, Single)
Three = tuple[float, float, float]
Found = tuple[float, float, float, float, float, float]
"""Low, centre, threshold, high, weight and contrast. The weight is -1 if there is no cut."""

SAME_WEIGHT = 1e-12
SAME_MARGIN = 1e-9
SAME_VALUE = 1e-9
"""Neighbours no further apart than this share of the range are never cut apart."""
FLAT_PRODUCT = 1e-12
STEPS = 10
"""Mixture k has η = 1 − (k // 8) / STEPS. Its bits 4, 2 and 1 negate the three terms."""
MIXTURES = 8 * STEPS + 8
UNSETTLED = -1
"""In the place of a mixture's number, where only a ceiling on a pair's weight is known."""
_GRAIN = 2.0**-16
"""Ceilings are whole numbers of this, with one to spare for single precision and equal weights."""
_SHARPNESS = 3.0
"""Half of the buckets lie within a typical distance from the middle, divided by this."""
_VALUES_AT_ONCE = 200_000
"""Pairs × patients between two chances to cancel."""


class Scratch(NamedTuple):
    """Room to look for one cut."""

    bucket: NDArray[np.uint32]
    """Each patient's bucket. Buckets are in order. Padding fills the last turn of a vector loop."""
    below: NDArray[np.int32]
    """For each class, its patients below each bucket, and lastly all of them."""
    ceilings: NDArray[np.int32]
    """The most weight that a cut in or beside each bucket has."""
    ends: Floats
    """Each bucket's least and greatest value."""
    kept: Floats
    both: NDArray[np.int64]


def _scratch(patients: int) -> Scratch:
    """Room for a column of so many patients."""
    buckets, padded = 16 * (int(patients**0.5) // 4 + 1), patients + -patients % 16
    return Scratch(
        np.empty(padded, np.uint32),
        np.zeros((2, buckets + 1), np.int32),
        np.empty(buckets, np.int32),
        np.empty((2, buckets)),
        np.empty(patients),
        np.empty(buckets, np.int64),
    )


@inner
def _weight(a: int, b: int, m1: int, m2: int, balanced: bool) -> float:
    """The share of same-class pairs that stay together, times that of mixed pairs that are parted.

    There are a events and b others below the cut.
    """
    if balanced:
        kept = 1 - a * (m1 - a) * (1 / (m1 * (m1 - 1))) - b * (m2 - b) * (1 / (m2 * (m2 - 1)))
    else:
        kept = 1 - (a * (m1 - a) + b * (m2 - b)) * (2 / (m1 * (m1 - 1) + m2 * (m2 - 1)))
    return kept * ((a * (m2 - b) + b * (m1 - a)) * (1 / (m1 * m2)))


@inner
def _least(x: Real, y: Real) -> Real:
    """Unlike `min`, this is one instruction, since it does not look for NaN."""
    return x if x < y else y


@inner
def _most(x: Real, y: Real) -> Real:
    return x if x > y else y


@rough
def _parting(start: Single, stop: Single) -> tuple[Single, Single]:
    """The least and greatest p(1 − p) for a share p between `start` and `stop`."""
    nearest = _least(_most(Single(0.5), start), stop)
    return _least(start - start * start, stop - stop * stop), nearest - nearest * nearest


@rough
def _ceiling(p0: Single, p1: Single, q0: Single, q1: Single, c1: Single, c2: Single) -> Single:
    """The most weight that a cut with shares p0 to p1 and q0 to q1 of the classes below it has.

    With s = p(1 − p) and t = q(1 − q), the weight is (1 − c1·s − c2·t)(s + t + (p − q)²).
    That lies under a parabola in s + t, whose top is taken.
    """
    (s0, s1), (t0, t1) = _parting(p0, p1), _parting(q0, q1)
    similarity, cost, apart = Single(1) - c1 * s0 - c2 * t0, _least(c1, c2), _most(p1 - q0, q1 - p0)
    difference = s0 + t0 + apart * apart
    rise = (similarity * (Single(1) / cost) - difference) * Single(0.5)
    rise = _least(_most(rise, Single(0)), s1 + t1 - s0 - t0)
    return (similarity - cost * rise) * (difference + rise)


@inner
def _bucket(away: Single, s: Scratch) -> np.int32:
    """Buckets are narrow near 0 and wide in the tails. Each operation is monotonic as rounded."""
    half = Single((len(s.ceilings) - 1) / 2)
    return np.int32(half + np.copysign(half - half / (abs(away) + Single(1)), away))


@inner
def _count_up_to(m1: int, m2: int, s: Scratch) -> None:
    """One number counts both classes, in its two halves, so that one running sum serves both."""
    both, first, second = s.both, s.bucket[:m1], s.bucket[m1 : m1 + m2]
    for k in range(len(both)):
        both[k] = 0
    for at in range(len(first)):
        both[first[at]] += 1 << 32
    for at in range(len(second)):
        both[second[at]] += 1
    total, ones, twos = 0, s.below[0, 1:], s.below[1, 1:]
    for k in range(len(both)):
        both[k] = total = total + both[k]
    for k in range(len(both)):
        ones[k], twos[k] = both[k] >> 32, both[k] & 0xFFFFFFFF


@inner
def _survey(m1: int, m2: int, balanced: bool, s: Scratch) -> float:
    """Count each class in its patients' buckets, and return a weight that no cut exceeds."""
    buckets, ones, twos = len(s.ceilings), s.below[0], s.below[1]
    _count_up_to(m1, m2, s)
    pairs, per1, per2 = (m1 * (m1 - 1) + m2 * (m2 - 1)) / 2, Single(1 / m1), Single(1 / m2)
    cost1, cost2 = (m1 / (m1 - 1), m2 / (m2 - 1)) if balanced else (m1**2 / pairs, m2**2 / pairs)
    top = np.int32(0)
    for k in range(buckets):
        p0, p1 = Single(ones[k]) * per1, Single(ones[k + 1]) * per1
        q0, q1 = Single(twos[k]) * per2, Single(twos[k + 1]) * per2
        ceiling = _ceiling(p0, p1, q0, q1, Single(cost1), Single(cost2))
        s.ceilings[k] = grains = np.int32(ceiling * Single(1 / _GRAIN) + Single(2))
        top = grains if grains > top else top
    return float(top * _GRAIN)


@inner
def _sort(values: Floats) -> None:
    """Shell's sort, which needs no room and compiles quickly."""
    gap = len(values)
    while gap > 1:
        gap = gap // 4 | 1 if gap > 24 else 1
        for at in range(gap, len(values)):
            place, step = np.uint64(at), np.uint64(gap)
            value = values[place]
            while place >= step and values[place - step] > value:
                values[place], place = values[place - step], place - step
            values[place] = value


@inner
def _sort_open_buckets(z: Floats, bucket: NDArray, opened: NDArray, kept: Floats) -> None:
    end = np.uint64(0)  # An index without a sign needs no check for counting from the end.
    for at in range(len(z)):
        kept[end] = z[at]
        end += np.uint64(opened[bucket[at]])
    _sort(kept[:end])


@inner
def _cut(
    z: Floats, m1: int, balanced: bool, middle: float, spread: float, floor: float, s: Scratch
) -> Found:
    """The best cut, exactly, if its weight reaches `floor`; otherwise some cut below `floor`.

    Cuts between buckets need no sort. Only a bucket that could hold a better one is opened.
    """
    m2, buckets, below, ends = len(z) - m1, len(s.ceilings), s.below, s.ends
    for at in range(len(z)):
        s.bucket[at] = _bucket(Single((z[at] - middle) * (_SHARPNESS / spread)), s)
    _survey(m1, m2, balanced, s)
    for k in range(buckets):
        ends[0, k], ends[1, k] = np.inf, -np.inf
    for at in range(len(z)):
        k, value = s.bucket[at], z[at]
        ends[0, k], ends[1, k] = _least(ends[0, k], value), _most(ends[1, k], value)
    low, high = np.inf, -np.inf
    for k in range(buckets):
        low, high = _least(low, ends[0, k]), _most(high, ends[1, k])
    tie = SAME_VALUE * (high - low)

    best, centre, above, best_a, best_b, last = -1.0, low, high, 0, 0, np.inf
    for k in range(buckets):
        if ends[0, k] <= ends[1, k]:
            a, b = int(below[0, k]), int(below[1, k])
            weight = _weight(a, b, m1, m2, balanced)
            if weight > best + SAME_WEIGHT and ends[0, k] - last > tie:
                best, centre, above, best_a, best_b = weight, last, ends[0, k], a, b
            last = ends[1, k]

    opened, any_open, wanted = s.ceilings, False, max(best, floor) / _GRAIN
    for k in range(buckets):
        opened[k] = (s.ceilings[k] >= wanted) & (ends[1, k] - ends[0, k] > tie)
        any_open |= opened[k] != 0
    if any_open:
        ones, twos = s.kept[:m1], s.kept[m1:]
        _sort_open_buckets(z[:m1], s.bucket[:m1], opened, ones)
        _sort_open_buckets(z[m1:], s.bucket[m1:], opened, twos)
        i = j = 0
        for k in range(buckets):
            a, b, last = int(below[0, k]), int(below[1, k]), np.inf
            a1, b1 = below[0, k + 1], below[1, k + 1]
            while opened[k] and (a < a1 or b < b1):
                from_ones = b == b1 or (a < a1 and ones[i] <= twos[j])
                value, weight = ones[i] if from_ones else twos[j], _weight(a, b, m1, m2, balanced)
                needed = best - SAME_WEIGHT if last < centre else best + SAME_WEIGHT
                if weight > needed and value - last > tie:
                    best, centre, above, best_a, best_b = weight, last, value, a, b
                a, i = a + from_ones, i + from_ones
                b, j, last = b + 1 - from_ones, j + 1 - from_ones, value
    contrast = (best_a * m2 - best_b * m1) / (m1 * m2)
    return low, centre, centre + (above - centre) / 2, high, min(best, 1.0), contrast


@filler
def _column_cut(z: Floats, events: int, balanced: bool, s: Scratch) -> Found:
    middle = spread = 0.0
    for value in z:
        middle += value / len(z)
    for value in z:
        spread += abs(value - middle) / len(z)
    return _cut(z, events, balanced, middle, max(spread, 1e-300), 0.0, s)


def column_cut(z: Floats, events: int, balanced: bool) -> Found:
    """The best cut of one column; the lowest of equally good ones."""
    return _column_cut(z, events, balanced, _scratch(len(z)))


@inner
def _margins(z: Floats, m1: int) -> tuple[float, float]:
    """The margins of z and of −z."""
    low1 = high1 = z[0]
    for value in z[:m1]:
        low1, high1 = _least(low1, value), _most(high1, value)
    low2 = high2 = z[m1]
    for value in z[m1:]:
        low2, high2 = _least(low2, value), _most(high2, value)
    span = max(high1, high2) - min(low1, low2)
    if span <= FLAT_PRODUCT:
        return -2.0, -2.0
    return (low1 - high2) / span, (low2 - high1) / span


@inner
def _factors(k: int, weights: Three, spreads: Three) -> tuple[Three, float]:
    """What mixture k multiplies its terms by, and roughly how far it strays from 0."""
    share = (STEPS - k // 8) / STEPS
    p = share * (-1 if k & 4 else 1) * weights[0]
    q = share * (-1 if k & 2 else 1) * weights[1]
    r = (1 - share) * (-1 if k & 1 else 1) * weights[2]
    return (p, q, r), max(abs(p) * spreads[0] + abs(q) * spreads[1] + abs(r) * spreads[2], 1e-300)


@inner
def _mix(k: int, terms: Floats, weights: Three, spreads: Three) -> float:
    """Write mixture k into the row after the terms, and return its spread."""
    (p, q, r), spread = _factors(k, weights, spreads)
    for at in range(terms.shape[1]):
        terms[3, at] = p * terms[0, at] + q * terms[1, at] + r * terms[2, at]
    return spread


@rough
def _rough_buckets(k: int, short: NDArray, weights: Three, spreads: Three, s: Scratch) -> None:
    """The buckets of mixture k in single precision, which is twice as quick.

    It could hide a cut only between two values that agree to seven digits, at a bucket's edge.
    """
    factors, spread = _factors(k, weights, spreads)
    scale = _SHARPNESS / max(spread, 1e-30)
    p, q, r = Single(factors[0] * scale), Single(factors[1] * scale), Single(factors[2] * scale)
    half = Single((len(s.ceilings) - 1) / 2)
    for at in range(len(s.bucket)):
        away = p * short[0, at] + q * short[1, at] + r * short[2, at]
        s.bucket[at] = np.int32(half + half * (away / (abs(away) + Single(1))))


@inner
def _best_mixture(
    terms: Floats,
    weights: Three,
    spreads: Three,
    m1: int,
    guarded: bool,
    floor: float,
    short: NDArray[Single],
    figures: Floats,
    scratch: Scratch,
) -> tuple[float, float, int]:
    """Weight, margin and number of the kept mixture. The weight is -1 if it is not admissible.

    If no mixture can reach `floor`, their ceiling stands for the weight, and they are `UNSETTLED`.
    `scratch` comes as the cut of the product left it.
    """
    z, ceilings, reached, margins = terms[3], figures[0], figures[1], figures[2]
    # Ceilings cannot tell much about a mixture of few values, which fill few buckets.
    surveyed = guarded and 3 * _occupied(scratch.ends) > len(scratch.ceilings)
    best = admissible = max(weights[0], weights[1])
    for k in range(MIXTURES):
        ceilings[k], reached[k], margins[k] = -1.0, -1.0, -3.0
        # A mixture and its negative, k ^ 7, share a weight. At either end of η some signs are idle.
        if not (k & 4 or (k < 8 and k & 1) or (k >= 8 * STEPS and k & 3)):
            ceilings[k] = 1.0
            if surveyed and k >= 8 * STEPS:
                ceilings[k] = weights[2] + _GRAIN  # The product alone.
            elif surveyed:
                _rough_buckets(k, short, weights, spreads, scratch)
                ceilings[k] = _survey(m1, len(z) - m1, guarded, scratch)
    k = _greatest(ceilings)
    while ceilings[k] >= best:
        if ceilings[k] + _GRAIN < floor:
            return ceilings[k] + _GRAIN, 0.0, UNSETTLED
        spread = _mix(k, terms, weights, spreads)
        negative = k ^ (6 if k < 8 else 1 if k >= 8 * STEPS else 7)
        weight = _cut(z, m1, guarded, 0.0, spread, best, scratch)[4] if guarded else best
        if weight >= best - SAME_WEIGHT:
            margins[k], margins[negative] = _margins(z, m1)
            if margins[k] > -2:
                reached[k] = reached[negative] = weight
                best = max(best, weight)
        ceilings[k] = -1.0
        k = _greatest(ceilings)

    widest = -2.0
    for k in range(MIXTURES):
        if reached[k] >= best - SAME_WEIGHT:
            widest = max(widest, margins[k])
    for k in range(MIXTURES):
        if reached[k] >= best - SAME_WEIGHT and margins[k] >= widest - SAME_MARGIN:
            spread = _mix(k, terms, weights, spreads)
            weight = _cut(z, m1, guarded, 0.0, spread, admissible, scratch)[4]
            return (weight if weight >= admissible - SAME_WEIGHT else -1.0), margins[k], k
    return -1.0, -2.0, 0


@inner
def _occupied(ends: Floats) -> int:
    count = 0
    for k in range(ends.shape[1]):
        count += ends[0, k] <= ends[1, k]
    return count


@inner
def _spread(z: Floats) -> float:
    """Roughly how far values stray from 0."""
    total = 0.0
    for at in range(0, len(z), 4):
        total += abs(z[np.uint64(at)])
    return max(4 * total / len(z), 1e-300)


@inner
def _greatest(values: Floats) -> int:
    place, greatest = 0, values[0]
    for at in range(len(values)):
        if values[at] > greatest:
            place, greatest = at, values[at]
    return place


@filler
def _settle(
    columns: Floats,
    weights: Floats,
    pairs: NDArray[np.intp],
    rows: NDArray[np.intp],
    events: int,
    guarded: bool,
    floor: float,
    found: Floats,
    terms: Floats,
    short: NDArray[Single],
    figures: Floats,
    scratch: Scratch,
) -> float:
    z, n = terms[2], columns.shape[1]
    for row in rows:
        if found[row, 0] < floor:
            break
        u, v = columns[pairs[row, 0]], columns[pairs[row, 1]]
        for at in range(n):
            terms[0, at], terms[1, at], z[at] = u[at], v[at], u[at] * v[at]
        low, centre, _, high, product, _ = _cut(z, events, guarded, 0.0, _spread(z), 0.0, scratch)
        flat = high - low <= FLAT_PRODUCT
        for at in range(n):
            z[at] = 0.0 if flat else (z[at] - centre) / (high - low)
            short[0, at], short[1, at], short[2, at] = u[at], v[at], z[at]
        own = weights[pairs[row, 0]], weights[pairs[row, 1]], 0.0 if flat else product
        spreads = _spread(u), _spread(v), _spread(z)
        found[row, 0], found[row, 1], found[row, 2] = _best_mixture(
            terms, own, spreads, events, guarded, floor, short, figures, scratch
        )
        floor = max(floor, found[row, 0])
    return floor


def unsettled(weights: Floats, pairs: NDArray[np.intp]) -> Floats:
    """For pairs that nobody has looked at, a row each of weight, margin and mixture.

    Any ceiling from 1 up would do. These put the likeliest leaders first.
    """
    found = np.full((len(pairs), 3), float(UNSETTLED))
    found[:, 0] = 1 + weights[pairs[:, 0]] + weights[pairs[:, 1]]
    return found


def settle_leaders(
    columns: Floats,
    weights: Floats,
    pairs: NDArray[np.intp],
    events: int,
    guarded: bool,
    found: Floats,
) -> None:
    """Write into `found` the kept mixture of each pair of normalised columns that could lead.

    The others may stay `UNSETTLED`, with a ceiling on their weight that is below the leader's.
    """
    waiting, n = found[:, 2] == UNSETTLED, columns.shape[1]
    floor = np.where(waiting, -1, found[:, 0]).max(initial=-1)
    rows = np.flatnonzero(waiting & (found[:, 0] >= floor))
    rows = rows[np.argsort(-found[rows, 0])]
    scratch = _scratch(n)
    short = np.zeros((3, len(scratch.bucket)), Single)
    room = np.empty((4, n)), short, np.empty((3, MIXTURES)), scratch
    step = _VALUES_AT_ONCE // n + 1
    for start in range(0, len(rows), step):
        work.check()
        some = rows[start : start + step]
        floor = _settle(columns, weights, pairs, some, events, guarded, floor, found, *room)

"""Choose and name the bins of a number. A bin includes its lower edge.

Every function takes a column's ascending distinct values and their counts, so equal values are
never split.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ceda_core.cells import as_number
from ceda_core.columns.column import Floats
from ceda_core.columns.vocabulary import narrow
from ceda_core.errors import CedaError

Counts = NDArray[np.intp]


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits in (low, high]; of several, the nearest to the middle."""
    low, high = float(low), float(high)
    if low < 0 <= high:
        return 0.0
    if high <= low:
        return high
    # A step wider than the range has at most one multiple in it, so coarser ones find no other.
    coarsest, middle = -math.ceil(math.log10(min((high - low) * 1.001, 1e308))), (low + high) / 2
    for digits in (coarsest, coarsest + 1, coarsest + 2):
        if 0 <= digits < 9 and abs(middle) < 1e5:
            # Rounding to digits is slow, and needed only halfway between two multiples.
            steps = middle * (scale := 10**digits)
            if abs(steps - (whole := round(steps))) < 0.49:
                if low < whole / scale <= high:
                    return whole / scale
                continue
        for near in (middle, high):
            if low < (candidate := round(near, digits)) <= high:
                return candidate
    return high


def _cuts_before(values: Floats, starts: Sequence[int] | NDArray) -> tuple[float, ...]:
    return tuple(roundest(values[at - 1], values[at]) for at in sorted(set(starts)))


@lru_cache(256)
def _aims(total: int, bins: int) -> list[tuple[float, int, int]]:
    """For each cut point: how many patients should lie below it, and the fewest and most."""
    # Half a percent of the patients may change bins for the sake of a rounder cut point.
    aims, slack = [total * part / bins for part in range(1, bins)], total * 0.02 / bins
    sizes = range(total + 1)
    return [
        (aim, bisect_left(sizes, -slack, key=less), bisect_right(sizes, slack, key=less) - 1)
        for aim in aims
        for less in [(-aim).__add__]
    ]


def _equal_shares(values: Floats, counts: Counts, bins: int) -> list[float]:
    # Views, whose items are plain numbers: a wide table comes here for each of its columns.
    sums, numbers = np.add.accumulate(counts).data, values.data
    below, cuts = sums[:-1], []
    for aim, fewest, most in _aims(sums[-1], bins) if len(below) and bins else ():
        first = bisect_left(below, fewest)
        if (end := bisect_right(below, most, first)) == first:
            first = int(np.abs(np.asarray(below) - aim).argmin())
            end = first + 1
        cuts.append(roundest(numbers[first], numbers[end]))
    return cuts


def quantiles(values: Floats, counts: Counts, bins: int) -> tuple[float, ...]:
    """Bins of equal size. A value that would overfill a bin gets one to itself."""
    total = int(np.add.reduce(counts))
    if len(values) and counts[counts.argmax()] <= total // bins:
        return tuple(sorted(set(_equal_shares(values, counts, bins))))
    heavy = np.flatnonzero(counts > total // bins)
    edges = sorted({0, len(values), *heavy, *(heavy + 1)})
    cuts = set(_cuts_before(values, edges[1:-1]))
    rest = total - counts[heavy].sum()
    for start, end in pairwise(edges):
        if start not in heavy:
            share = round((bins - len(heavy)) * counts[start:end].sum() / rest)
            cuts.update(_equal_shares(values[start:end], counts[start:end], share))
    return tuple(sorted(cuts))


def widths(values: Floats, counts: Counts, bins: int) -> tuple[float, ...]:
    """Bins of equal width, rounded to two digits of that width."""
    width = float(values[-1] - values[0]) / bins
    digits = 1 - math.floor(math.log10(width))
    if width >= 1 and (values == np.floor(values)).all():
        digits = min(digits, 0)
    return tuple(sorted({round(float(values[0]) + width * at, digits) for at in range(1, bins)}))


def gaps(values: Floats, counts: Counts, bins: int) -> tuple[float, ...]:
    """Bins that follow the data's clusters: the partition with the least variance within bins.

    It is found exactly, by dynamic programming over at most 400 candidate edges: the widest gaps,
    and evenly spread ranks for the stretches without any.
    """
    spread = np.searchsorted(np.cumsum(counts), np.linspace(0, counts.sum(), 300)[1:-1]) + 1
    widest = np.argsort(np.diff(values), kind="stable")[-100:] + 1
    edges = np.unique([0, *spread, *widest, len(values)])
    # The outer hundredths are drawn in, so that one stray value does not take a bin.
    inner = np.searchsorted(np.cumsum(counts), counts.sum() * np.array([0.01, 0.99]))
    centred = (values.clip(*values[inner]) if inner[0] < inner[1] else values) - values[inner[0]]
    centred = centred / (np.abs(centred).max() or 1)
    size, total = (np.append(0, np.cumsum(x))[edges] for x in (counts, counts * centred))
    with np.errstate(divide="ignore", invalid="ignore"):
        gain = (total - total[:, None]) ** 2 / (size - size[:, None])
    gain[np.tril_indices(len(edges))] = -np.inf

    best, previous = gain[0], []
    for _ in range(min(bins, len(edges) - 1) - 1):
        options = best[:, None] + gain
        previous.append(options.argmax(axis=0))
        best = options.max(axis=0)
    starts, end = [], len(edges) - 1
    for choice in reversed(previous):
        end = choice[end]
        starts.append(edges[end])
    return _cuts_before(values, starts)


METHODS = {"quantiles": quantiles, "widths": widths, "gaps": gaps}


def bin_names(cuts: Sequence[float], text: Callable[[float], str], whole: bool) -> list[str]:
    """Plain names: "under 25", "25 to 29" (or "25 to under 30"), "30 or more"."""
    if not cuts:
        return ["any value"]
    whole = whole and all(float(cut).is_integer() for cut in cuts)
    names = [text(cut) for cut in cuts]
    if whole:
        ends = (text(cut - 1) for cut in cuts[1:])
        inner = [a if a == b else f"{a} to {b}" for a, b in zip(names, ends, strict=False)]
    else:
        inner = [f"{low} to under {high}" for low, high in pairwise(names)]
    return [f"under {names[0]}", *inner, f"{names[-1]} or more"]


def _has_decimal_commas(text: str) -> bool:
    """Whether a comma between digits is a decimal mark, as in "18,5, 25". It raises if unclear."""
    tight = re.search(r"[\d.]+,\d+", text)
    if not tight or re.search(r",0\d\d", text):
        return False

    def ascend(words: list[str]) -> bool:
        typed = [as_number(word, "," if "," in word else ".") for word in words]
        return all(
            a is not None and b is not None and a < b for a, b in pairwise([-math.inf, *typed])
        )

    as_list, as_decimals = ascend(re.split(r"[\s,]+", text)), ascend(re.split(r",?\s+", text))
    if " " not in text and as_list:
        return False
    if as_list == as_decimals or " " not in text:
        raise CedaError(
            f"Is {tight[0]} one number or two? Write a decimal with a point, and put a space "
            "between cut points."
        )
    return as_decimals


def parse_cuts(text: str, decimal: str) -> tuple[float, ...] | None:
    """Typed cut points. "2,5" is one number beside a semicolon, or in a decimal-comma file."""
    commas_divide = decimal == "." and ";" not in text
    if commas_divide and (unclear := re.search(r"(?<![\d.])\d,\d{3}(?![\d.])", text)):
        raise CedaError(
            f"Is {unclear[0]} one number or two? Leave its comma out, or put a space after it."
        )
    commas_divide = commas_divide and not _has_decimal_commas(text.strip(" ,"))
    typed = re.split(r"[\s,]+" if commas_divide else r",?[\s;]+", text.strip(" ,;"))
    cuts = set()
    for word in filter(None, typed):
        cut = as_number(narrow(word), "," if "," in word else ".")
        # "10,000" would otherwise cut at 10 and at 0.
        if cut is None or math.isinf(cut) or re.match(r"0\d", word):
            raise CedaError(f"{text!r} is not a list of cut points. Type them as 25, 30.5, 1000.")
        cuts.add(cut)
    return tuple(sorted(cuts)) or None

"""Ranges of an ordered feature: their thresholds, their names, and the way back from a name."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.bins import bin_names, roundest
from ceda_core.columns.column import Floats
from ceda_core.columns.rule import nudged
from ceda_core.text import number_text

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_OF_NUMBERS = re.compile(rf"under {_NUMBER}|{_NUMBER}(?:( or more)| to (under )?{_NUMBER})?")
_BOUND = r"\d{4}-\d\d-\d\d|[$€£-]?\d+(?:,\d{3})*(?:\.\d+)?"
_SPAN = re.compile(
    rf"(?P<low>{_BOUND})(?:(?: to | ?[-–] ?)(?P<high>(?:under |before )?(?:{_BOUND}))"
    r"(?P<unit> [^\W\d]+)?|(?P<open>\+| or (?:more|older|later))?)"
)


class Range(NamedTuple):
    """From `low` up to, but not including, `high`."""

    low: float
    high: float
    by_value: bool = False
    """Whether those are a feature's own numbers. Otherwise they are positions among its levels."""

    def holds(self, numbers: NDArray) -> NDArray[np.bool_]:
        """Which numbers, or positions, lie in it."""
        numbers = nudged(numbers) if self.by_value else numbers
        return (numbers >= self.low) & (numbers < self.high)


class Ordering(NamedTuple):
    """How a feature's levels follow one another."""

    steps: int
    """So many of the first levels are in order. Missing and Other are not."""
    edges: tuple[float, ...] | None = None
    """Where each step but the first begins, if the levels are named by their own numbers."""
    whole: bool = False
    free: bool = False
    """Whether nobody chose the bins, so that a threshold may lie anywhere."""

    def name(self, levels: Sequence[str], low: float, high: float) -> str:
        """A range in words: of numbers if there are `edges`, else of positions."""
        if self.edges is None:
            return _names(tuple(levels[: self.steps]))[Range(low, high)]
        edges = [-math.inf, *self.edges, math.inf]
        if low in edges and edges[edges.index(low) + 1] == high:
            return levels[edges.index(low)]
        cuts = [cut for cut in (low, high) if math.isfinite(cut)]
        return bin_names(cuts, number_text, self.whole)[math.isfinite(low)]

    def range(self, levels: Sequence[str], name: str) -> Range | None:
        """The range that has this name, if any has."""
        if self.edges is None:
            named = _names(tuple(levels[: self.steps]))
            return next((found for found, text in named.items() if text == name), None)
        if not (parts := _OF_NUMBERS.fullmatch(name)):
            return None
        under, low, upwards, short_of, high = parts.groups()
        if under or upwards:
            return Range(float(low or -math.inf), float(under or math.inf), True)
        if short_of:
            return Range(float(low), float(high), True)
        # A lone number among few values is a level, and never a range.
        spans = self.whole and (high or self.free)
        return Range(float(low), float(high or low) + 1, True) if spans else None


@lru_cache(256)
def _names(levels: tuple[str, ...]) -> dict[Range, str]:
    """Every run of some ordered levels, by a name that is made from theirs."""
    spans = [_SPAN.fullmatch(level) for level in levels]
    dated = levels[-1].endswith("or later")

    def name(first: int, last: int) -> str:
        start, end = spans[first], spans[last]
        if last == len(levels) - 1 and start:
            return f"{start['low']}{start['unit'] or ''} or {'later' if dated else 'more'}"
        if first == 0 and last < len(levels) - 1 and (after := spans[last + 1]):
            unit = after["unit"] or (end and end["unit"]) or ""
            return f"{'before' if dated else 'under'} {after['low']}{unit}"
        if start and end and not end["open"]:
            return f"{start['low']} to {end['high'] or end['low']}{end['unit'] or ''}"
        return f"{levels[first]} {'or' if last == first + 1 else 'to'} {levels[last]}"

    named = {Range(at, at + 1): level for at, level in enumerate(levels)}
    taken = set(levels)
    for first in range(len(levels)):
        for last in range(first + 1, len(levels)):
            if (text := name(first, last)) in taken:
                text = f"“{levels[first]}” to “{levels[last]}”"
            taken.add(text)
            named[Range(first, last + 1)] = text
    return named


@lru_cache(256)
def _windows(size: int, shares: tuple[float, ...]) -> NDArray[np.intp]:
    """Among so many ascending values, the last that each threshold must exceed, and may reach."""
    slack = np.array([min(0.02, min(s, 1 - s) / 5, 0.5 / len(shares)) for s in shares])
    return (np.arange(1, size) / size).searchsorted([shares - slack, shares + slack])


def thresholds(
    values: Floats, shares: Sequence[float], preferred: Sequence[float] = ()
) -> tuple[float, ...]:
    """Readable thresholds with about these shares of the known values below them.

    Up to two patients in a hundred may change sides, for a `preferred` or a rounder number.
    """
    ordered = nudged(values)
    ordered.sort()
    size = int(ordered.searchsorted(np.nan))
    if not size or ordered[0] == ordered[size - 1]:
        return ()
    # A view, whose items are plain floats: a wide table comes here for each of its columns.
    known, cuts = ordered[:size].data, []
    lows, highs = ordered[_windows(size, tuple(shares))].tolist()
    for share, low, high in zip(shares, lows, highs, strict=True):
        if low == high:
            start, end = bisect_left(known, low), bisect_right(known, low)
            nearer = abs(start / size - share) <= abs(end / size - share)
            at = start if start and (nearer or end == size) else end
            low, high = known[at - 1], known[at]
        for cut in preferred:
            if low < cut <= high:
                break
        else:
            cut = roundest(low, high)
        # A cut is what its name says, and that has up to twelve digits.
        short = abs(cut) < 1e7 and cut == round(cut * 1e4) / 1e4
        cuts.append(cut + 0.0 if short else float(number_text(cut)))
    # Of the cuts that divide the patients alike, the first stays.
    found = dict(zip(ordered.searchsorted(cuts).tolist()[::-1], cuts[::-1], strict=True))
    found.pop(0, None)
    found.pop(size, None)
    return tuple(sorted(found.values()))

"""Ranges of an ordered feature: their thresholds, their names, and the way back from a name."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Ordering:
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


def thresholds(
    values: Floats, shares: Sequence[float], preferred: Sequence[float] = ()
) -> tuple[float, ...]:
    """Readable thresholds with about these shares of the known values below them.

    Up to two patients in a hundred may change sides, for a `preferred` or a rounder number.
    """
    ordered = np.sort(nudged(values[~np.isnan(values)]))
    starts = (ordered[1:] != ordered[:-1]).nonzero()[0] + 1
    below = starts / max(len(ordered), 1)
    # Views, whose items are plain floats: a wide table comes here for each of its columns.
    distinct, shares_below = np.concatenate([ordered[:1], ordered[starts]]).data, below.data
    found: dict[int, float] = {}
    for share in shares if len(below) else ():
        slack = min(0.02, min(share, 1 - share) / 5, 0.5 / len(shares))
        first = bisect_left(shares_below, share - slack)
        if (end := bisect_left(shares_below, share + slack, first)) == first:
            first = int(np.abs(below - share).argmin())
            end = first + 1
        low, high = distinct[first], distinct[end]
        for cut in preferred:
            if low < cut <= high:
                break
        else:
            cut = roundest(low, high)
        cut = float(number_text(cut))
        found.setdefault(bisect_left(distinct, cut), cut)
    return tuple(cut for at, cut in sorted(found.items()) if 0 < at < len(distinct))

"""Numbers as people type them, and the codes that stand in for missing ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ceda_core.cells import OTHER_MARK, as_number, number_pattern
from ceda_core.columns.column import Floats
from ceda_core.columns.vocabulary import narrow

_LETTER = r"(?:[^\W\d_]|[/°%*!↑↓()\[\]])"
_POWER = r"(?:[x×*·] ?10(?:[\^*eE]?\d\d?|[⁰¹²³⁴-⁹]+)|10(?:[\^*eE]\d\d?|[⁰¹²³⁴-⁹]+))"
_SUFFIX = rf"(?:{_POWER}|{_LETTER})(?:{_LETTER}|[ .]|(?<=[m^])[23]|\^|1[.,]73|(?<=/)100?){{0,24}}"
_TYPED = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])? ?[$€£]? ?"
    f"(?P<digits>{number_pattern('.')}|{number_pattern(',')})"
    rf" ?[%$€£]? ?(?P<suffix>{_SUFFIX})?"
)
_SIDES = {"": 0, "<": -1, "≤": -1, ">": 1, "≥": 1}

_HIGH_CODES = [7, 8, 9, 99.9, 999.9, 99.99, 999.99, 9999.9] + [
    float(code)
    for width in range(2, 9)
    for code in ("7" * width, "8" * width, *("9" * (width - 1) + last for last in "789"))
]
_CODES = frozenset([*_HIGH_CODES, -1, *(-code for code in _HIGH_CODES)])


@dataclass(frozen=True)
class Typed:
    """One entry for each text."""

    numbers: Floats
    """NaN where the text is no number."""
    side: NDArray[np.integer]
    """-1 for "<0.01", +1 for ">1700", else 0."""
    padded: NDArray[np.bool_]
    """Written with a leading zero, as codes are."""
    strict: NDArray[np.bool_]
    """Whether a limit leaves out its own number, as "<5" does and "≤5" does not."""
    suffixes: NDArray
    """What was typed after each number, such as a unit; "" for nothing."""


def parse(texts: Sequence[str], decimal: str, *, units: bool) -> Typed:
    """Read "1,250.5", "12%", "1 250" and "<0.01"; with `units`, also "70 kg", whatever the unit.

    "1,250" follows the decimal mark that the column's other values show, else the file's.
    """
    found = (_TYPED.fullmatch(narrow(text)) for text in texts)
    parts = [match.groups("") if match else ("", "", "") for match in found]
    usual, other = (
        np.array([as_number(digits, mark, grouped=True) for _, digits, _ in parts], float)
        for mark in (decimal, OTHER_MARK[decimal])
    )
    if np.isfinite(other).sum() > np.isfinite(usual).sum():
        usual, other = other, usual
    numbers = np.where(np.isfinite(usual), usual, other)

    suffixes = np.array([suffix for _, _, suffix in parts], object)
    if not units:
        numbers[suffixes != ""] = np.nan
    suffixes[np.isnan(numbers)] = ""
    side = np.array([_SIDES[limit[:1]] for limit, _, _ in parts], int)
    strict = np.array([limit in ("<", ">") for limit, _, _ in parts], bool)
    padded = np.array([digits[:1] == "0" and digits[1:2].isdigit() for _, digits, _ in parts], bool)
    return Typed(numbers, side, padded & np.isfinite(numbers), strict, suffixes)


class Sentinels(NamedTuple):
    """Which of a column's distinct values look like codes for "not known"."""

    certain: NDArray[np.bool_]
    possible: NDArray[np.bool_]


def is_missing_code(number: float) -> bool:
    """Whether a number is one of those that are often written for "not known"."""
    return number in _CODES


def sentinels(values: Floats, counts: NDArray[np.intp]) -> Sentinels:
    """Find codes such as 999 and -9 at the ends of a column's ascending values."""
    certain, possible = np.zeros(len(values), bool), np.zeros(len(values), bool)
    low, high = 0, len(values) - 1
    while low < high and values[low] < 0 and values[low] in _CODES:
        low += 1
    while high > low and values[high] > 0 and values[high] in _CODES:
        high -= 1
    if high <= low or (high - low == len(values) - 1 and values[-1] < 99):
        return Sentinels(certain, possible)

    # Work outwards, because a real 99 widens the range that 999 is compared with.
    least, most = values[low], values[high]
    for at in range(high + 1, len(values)):
        gap, step = values[at] - most, (most - least) / (at - 1 - low)
        nines = values[at] >= 99 and str(values[at]).startswith("99")
        # A lone 77 may be the tail of a skewed count, and a 9 beside 0, 1, 2 is too close to call.
        yes_no = high - low == 1 and counts[low : high + 1].sum() > 3
        usual = nines or yes_no or (values[at] > 9 and (counts[at] > 1 or high - low < 12))
        if usual and gap > 2 * (most - least) and values[at] > 2.5 * most:
            certain[at:] = True
            break
        piled = counts[at] >= 5 and counts[at] > 4 * counts[max(low, at - 5) : at].max()
        possible[at] = gap > 3 * step or (nines and (piled or gap > step))
        most = values[at]
    for at in range(low):
        lone = least >= 0 and values[at] <= -77
        certain[at] = values[at] < -1 and (lone or -values[at] > 1.5 * max(most, -2 * least))
        possible[at] = least >= 0 and not certain[at] and high - low > 1

    # Inside the range, a code shows only as a pile of equal values.
    inside = values[: high + 1]
    if inside[-1] < 99:
        return Sentinels(certain, possible)
    for at in np.flatnonzero((inside == 99) | (inside == 999) | (inside == 9999)).tolist():
        around = np.delete(counts[max(at - 5, 0) : at + 6], min(at, 5))
        possible[at] = counts[at] >= 5 and counts[at] > 4 * around.max()
    return Sentinels(certain, possible)

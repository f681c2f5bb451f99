"""Numbers as people type them, and the codes that stand in for missing ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.column import Floats

_TYPED = (
    r"^(?P<limit>[<>]=?|[≤≥])? ?[$€£]? ?"
    r"(?P<digits>[-+]?(?:\d(?:[\d.,' ]*\d)?\.?|[.,]\d+)(?:[eE][-+]?\d+)?)"
    r" ?(?P<unit>[%$€£]|[a-zA-Zµμ°][a-zA-Zµμ°/²23]*)?$"
)
_SYMBOLS = ["", "%", "$", "€", "£"]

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
    unit: str
    """A unit that was typed after the numbers."""


def _read(digits: pd.Series, decimal: str) -> Floats:
    marks = r"[,' ]" if decimal == "." else r"[.' ]"
    form = rf"[-+]?(?:[1-9]\d{{0,2}}(?:{marks}\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?"
    plain = digits.str.replace(marks, "", regex=True).str.replace(",", ".")
    numbers = pd.to_numeric(plain.where(digits.str.fullmatch(form)), errors="coerce")
    return numbers.to_numpy(float, na_value=np.nan)


def parse(texts: pd.Series, decimal: str, *, units: bool) -> Typed:
    """Read "1,250.5", "12%", "1 250" and "<0.01"; with `units`, also "70 kg".

    "1,250" follows the decimal mark that the column's other values show, else the file's.
    """
    parts = texts.str.replace("−", "-").str.replace("’", "'").str.extract(_TYPED).fillna("")
    digits = parts["digits"]
    usual, other = _read(digits, decimal), _read(digits, "," if decimal == "." else ".")
    if np.isfinite(other).sum() > np.isfinite(usual).sum():
        usual, other = other, usual
    numbers = np.where(np.isfinite(usual), usual, other)

    worded = ~parts["unit"].isin(_SYMBOLS).to_numpy()
    named = parts["unit"][worded].str.lower().unique()
    # Two units in one column cannot be compared, so neither is read.
    unit = parts["unit"][worded].iloc[0] if units and len(named) == 1 else ""
    if not unit:
        numbers[worded] = np.nan
    side = parts["limit"].str[:1].map({"<": -1, "≤": -1, ">": 1, "≥": 1}).fillna(0)
    padded = digits.str.match(r"0\d").to_numpy(bool) & np.isfinite(numbers)
    return Typed(numbers, side.to_numpy(np.int8), padded, unit)


def beyond_limits(typed: Typed) -> Floats:
    """The numbers, with each detection limit one step beyond every measured value."""
    numbers, known = typed.numbers, np.isfinite(typed.numbers)
    measured = numbers[known & (typed.side == 0)]
    digits = next((d for d in range(9) if (numbers[known].round(d) == numbers[known]).all()), 9)
    low = np.minimum(numbers, measured.min(initial=np.inf)) - 10.0**-digits
    high = np.maximum(numbers, measured.max(initial=-np.inf)) + 10.0**-digits
    return np.select([typed.side < 0, typed.side > 0], [low.round(9), high.round(9)], numbers)


@dataclass(frozen=True)
class Sentinels:
    """Which of a column's distinct values look like codes for "not known"."""

    certain: NDArray[np.bool_]
    possible: NDArray[np.bool_]


def sentinels(values: Floats, counts: NDArray[np.intp]) -> Sentinels:
    """Find codes such as 999 and -9 at the ends of a column's ascending values."""
    certain, possible = np.zeros((2, len(values)), bool)
    low, high = 0, len(values) - 1
    while low < high and values[low] < 0 and values[low] in _CODES:
        low += 1
    while high > low and values[high] > 0 and values[high] in _CODES:
        high -= 1
    if high <= low:
        return Sentinels(certain, possible)

    # Work outwards, because a real 99 widens the range that 999 is compared with.
    least, most = values[low], values[high]
    for at in range(high + 1, len(values)):
        gap, step = values[at] - most, (most - least) / (at - 1 - low)
        nines = values[at] >= 99 and str(values[at]).startswith("99")
        # A lone 77 may be the tail of a skewed count, and a 9 beside 0, 1, 2 is too close to call.
        usual = nines or high - low == 1 or (values[at] > 9 and (counts[at] > 1 or high - low < 12))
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
    for at in np.flatnonzero(np.isin(values[: high + 1], (99, 999, 9999))).tolist():
        around = np.delete(counts[max(at - 5, 0) : at + 6], min(at, 5))
        possible[at] = counts[at] >= 5 and counts[at] > 4 * around.max()
    return Sentinels(certain, possible)

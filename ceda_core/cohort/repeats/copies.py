"""Rows that were pasted into a table again, as opposed to different patients who are alike."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ceda_core.columns.column import Column
from ceda_core.columns.roles import is_row_number

Marks = NDArray[np.bool_]
_RUN = 20
"""This many rows in the same order, or different rows that all repeat, are no coincidence."""


@dataclass(frozen=True, eq=False)
class Copies:
    """The rows that repeat earlier ones beyond chance."""

    rows: Marks
    evident: bool
    """Whether the whole table is there two or three times, in rows that chance seldom repeats."""


def row_codes(columns: Iterable[Column]) -> NDArray[np.intp]:
    """A number for each row, which equal rows share. They count up in order of appearance."""
    columns = list(columns)
    mixed = np.zeros(len(columns[0].index), np.uint64)
    weights = np.random.default_rng(0).integers(2**63, size=len(columns), dtype=np.uint64)
    for column, weight in zip(columns, weights, strict=True):
        mixed += column.index.astype(np.uint64) * weight
    return pd.factorize(mixed)[0]


def first_of_each(codes: NDArray[np.integer]) -> Marks:
    """The rows in which a code appears for the first time."""
    return ~pd.Index(codes).duplicated()


def find_copies(columns: dict[str, Column], patient_id: str | None) -> Copies | None:
    """The copied rows, if there are any. A row number that was added afterwards is ignored."""
    compared = [c for c in columns.values() if c.name == patient_id or not is_row_number(c)]
    if len(compared) < 3 or any(len(c.values) == len(c.index) for c in compared):
        return None
    codes = row_codes(compared)
    sizes = np.bincount(codes)
    if len(sizes) == len(codes):
        return None
    times = int(np.gcd.reduce(sizes))
    if times > 1 and len(sizes) >= _RUN:
        nth = pd.Series(codes).groupby(codes).cumcount().to_numpy()
        evident = times <= 3 and (sizes == times).mean() > 0.5
        return Copies(nth >= sizes[codes] // times, bool(evident))
    later = ~first_of_each(codes)
    copied = _in_blocks(codes, later) | _rare_twins(compared, sizes[codes] > 1, later)
    if not copied.any():
        return None
    # Rows with one or two values are too bare to be called copies.
    filled = np.sum([column.index[copied] >= 0 for column in compared], axis=0)
    return Copies(copied, False) if np.median(filled) > 2 else None


def _in_blocks(codes: NDArray[np.intp], later: Marks) -> Marks:
    """The rows that follow one another just as earlier ones do."""
    n = len(codes)
    marked = np.zeros(n, bool)
    if n < 2 * _RUN or not (_window_sums(later) == _RUN).any():
        return marked
    hashes, windows = pd.util.hash_array(codes), np.zeros(n - _RUN + 1, np.uint64)
    for offset in range(_RUN):
        windows = windows * np.uint64(1_000_003) + hashes[offset : offset + len(windows)]
    again = ~first_of_each(windows)
    if not again.any():
        return marked
    # In a sorted file, or a regular design, each row foretells the next.
    steps = pd.factorize(codes[:-1] * n + codes[1:])[0]
    surprise = np.log(np.bincount(codes[:-1])[codes[:-1]] / np.bincount(steps)[steps])
    telling = _window_sums(np.append(0, surprise)) > 2 * np.log(n) + 9
    starts = np.flatnonzero(again)
    ordered = np.sort(sliding_window_view(codes, _RUN)[starts])
    telling[starts] |= np.diff(ordered).all(axis=1)
    stretch = np.cumsum(~again)
    starts = starts[np.isin(stretch[starts], stretch[again & telling])]
    for offset in range(_RUN):
        marked[starts + offset] = True
    return marked


def _window_sums(values: NDArray) -> NDArray:
    total = np.append(0, np.cumsum(values))
    return total[_RUN:] - total[:-_RUN]


def _rare_twins(columns: list[Column], twinned: Marks, later: Marks) -> Marks:
    """Scattered copies. Different patients are alike in common values, and not in the rarest."""
    n = len(later)
    surprise = np.zeros(n)
    for column in columns:
        surprise += np.append(np.log(n / np.maximum(column.counts, 1)), 0).take(column.index)
    rarest = surprise >= max(np.median(surprise), np.log(100 * n * n))
    if (later & rarest).sum() < 3 or twinned[rarest].mean() < max(0.02, twinned.mean() / 2):
        return np.zeros(n, bool)
    return later & (surprise > np.log(20 * n))

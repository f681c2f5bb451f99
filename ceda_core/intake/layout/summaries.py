"""Rows of sums and means under a table, told by their values whatever their label says."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

_MOST = 6
_FEWEST_PATIENTS = 9
"""In a handful of rows, a patient's value can equal a sum by chance."""
_CONVINCING = 2
_GLANCED = 2_000


def summary_rows(table: pd.DataFrame) -> int:
    """How many of the last rows hold nothing but summaries of the rows above them."""
    bare = table.copy(deep=False)
    bare.attrs = {}
    some = bare.iloc[:, :_GLANCED].items()
    numbers = [column.to_numpy() for _, column in some if column.dtype.kind in "if"]
    for count in range(min(_MOST, len(table) - _FEWEST_PATIENTS), 0, -1):
        end = len(table) - count
        # A row of values that others have too shows nothing, which is quick to see.
        if all(values[end] in values[:end] for values in numbers):
            continue
        # The first of them must show what it is. A minimum or a median may follow.
        if _evidence(bare, end, end) >= _CONVINCING and all(
            _evidence(bare, end, row) >= 0 for row in range(end + 1, len(table))
        ):
            return count
    return 0


def _evidence(table: pd.DataFrame, end: int, row: int) -> int:
    """How strongly a row summarises the rows before `end`; -1 if a cell says that it does not."""
    total, labels = 0, 0
    for _, column in table.items():
        cell = column.iloc[row]
        if pd.isna(cell):
            continue
        if column.dtype.kind in "if":
            above = column.to_numpy(float)[:end]
            weight = max(_matches(float(cell), above[~np.isnan(above)]), default=-1)
            if weight < 0:
                return -1
            total += weight
            continue
        # A count may stand under a column of words, and one new word may label the row.
        labels += not str(cell).isdecimal()
        if labels > 1 or (column.iloc[:end] == cell).any():
            return -1
    return total


def _matches(cell: float, above: np.ndarray) -> Iterator[int]:
    """For each summary that a cell equals, how unlikely a patient is to have that value."""
    if len(above) < 2:
        return
    decimals = next((d for d in range(9) if round(cell, d) == cell), 9)
    slack = 0.5001 * 10.0**-decimals
    if np.isclose(above.sum(), cell, rtol=1e-4):
        yield int(cell > above.max()) + int(cell > 2 * above.max() > 0)
    # A rounded mean tells only if it has more decimals than the values have.
    finer = decimals > 0 and bool((above.round(decimals - 1) == above).all())
    for summary in (above.mean(), 100 * above.mean(), above.std(ddof=1), above.std()):
        if abs(summary - cell) <= slack:
            yield finer * (1 + (decimals > 1))
    if cell in (len(above), above.min(), above.max()) or cell == np.median(above):
        yield 0

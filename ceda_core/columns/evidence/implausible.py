"""Values that stand apart from a column's others as codes do, though they are no 99 or 999."""

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns import names
from ceda_core.columns.column import Column

_MEASURED = 13
"""It takes this many distinct values to show where a measurement ends."""
_OLDEST = 122


def implausible(column: Column) -> NDArray[np.bool_]:
    """Which of a column's distinct numbers probably mean something else than they say."""
    values, counts = column.values, column.counts
    marked = np.zeros(len(values), bool)
    if len(values) < _MEASURED:
        return _beyond_scale(values, counts) if len(values) > 3 and column.whole else marked
    marked[0] = _zero_for_blank(values, counts)
    marked[_far_cluster(column) :] = True
    return marked & ~np.isin(values, list(column.spelled)) if column.spelled else marked


def _quantile(values: NDArray, counts: NDArray, share: float) -> float:
    return float(values[np.searchsorted(np.cumsum(counts), share * counts.sum())])


def _zero_for_blank(values: NDArray, counts: NDArray) -> bool:
    """Whether some rows are 0 in a measurement that comes nowhere near it."""
    if values[0] != 0 or not 3 <= counts[0] < counts.sum() / 2:
        return False
    low, middle, high = (_quantile(values[1:], counts[1:], share) for share in (0.02, 0.5, 0.9))
    # A small sample lacks low values by chance more often.
    return bool(low > (0.45 + 3 / counts[1:].sum()) * middle and values[1] > (high - low) / 4)


def _far_cluster(column: Column) -> int:
    """Where a tight group of values starts that lies far above the rest, as ages of 300 do."""
    values, counts = column.values, column.counts
    at = int((values[1:] - values[:-1]).argmax()) + 1
    gap = values[at] - values[at - 1]
    if at < _MEASURED - 1 or gap < (values[at - 1] - values[0]) / 2:
        return len(values)
    if (rows := counts[at:].sum()) > counts.sum() / 3:
        return len(values)
    if column.name in names.AGE and 60 <= values[at - 1] <= _OLDEST < values[at]:
        return at
    tight = values[-1] - values[at] < gap / 8 and gap > 2 * (values[at - 1] - values[0])
    return at if tight and rows >= max(3, counts.sum() / 100) else len(values)


def _beyond_scale(values: NDArray, counts: NDArray) -> NDArray[np.bool_]:
    """The codes from 7 to 9 after a gap, on a scale whose last step is too common to be a tail."""
    steps = int((values == values[0] + np.arange(len(values))).sum())
    marked = np.arange(len(values)) >= steps
    scale = (
        values[0] in (0, 1) and 3 <= steps < len(values) and 7 <= values[steps] <= values[-1] <= 9
    )
    if not scale or counts[marked].sum() > counts.sum() / 4:
        return marked & False
    # A count thins out by degrees, and a scale ends at once.
    abrupt = counts[steps - 1] >= (
        max(5, counts.sum() / 25) if values[0] else max(8, counts.sum() / 10)
    )
    return marked & bool(abrupt and counts[marked].sum() > 1 and values[-1] > 7)

"""Which cells of a table to hide, so that its totals give no small count away."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
_MOST_RANGES = 5
_DUST = 1e-9
"""Redistributed weights carry rounding error."""


def small(counts: Any, limit: int) -> Mask:
    """Which counts run from 1 to `limit`. Weighted counts up to the next are small too."""
    counts = np.asarray(counts)
    return (counts > _DUST) & (counts < limit + 1 - _DUST) & (limit > 0)


def _exposed(hidden: NDArray, limit: int) -> Mask:
    """The columns whose hidden cells add up to so little that the sum betrays them.

    The sum must leave room for any one of them to be past the limit, or eleven hidden cells that
    add up to 11 would all be known.
    """
    total, occupied = hidden.sum(axis=0), (hidden > _DUST).sum(axis=0)
    return (occupied > 0) & (total < limit + occupied - _DUST) & (limit > 0)


def pooled(cells: NDArray, limit: int, start: Mask | None = None, loose: Any = False) -> Mask:
    """The rows to hide when each column's total is known: those with a small cell, and enough more.

    A row is joined by its neighbour, so that the two can be read together as one wider level.
    `loose` rows, such as Missing, have no neighbour and are joined by the largest, which they alter
    least.
    """
    hidden = np.array(small(cells, limit).any(axis=1) | (False if start is None else start))
    while (exposed := _exposed(cells[hidden], limit)).any():
        helpers = np.flatnonzero(~hidden & (cells[:, exposed] > _DUST).any(axis=1))
        if not len(helpers):
            break
        anchors = np.flatnonzero(hidden & ~np.asarray(loose))
        cost = -cells[helpers].sum(axis=1)
        if len(anchors):
            cost = np.abs(helpers[:, None] - anchors).min(axis=1)
        hidden[helpers[cost.argmin()]] = True
    return hidden


class Hidden(NamedTuple):
    """The rows that may not show their size, their risk, or their count of every outcome."""

    size: Mask
    risk: Mask
    outcomes: Mask


def hidden_rows(
    n: Any, events: Any, outcomes: NDArray | None, limit: int, loose: Any = False
) -> Hidden:
    """For rows that divide some patients. Each kind of figure would reveal the kinds before it."""
    n = np.asarray(n)
    size = pooled(n[:, None], limit, loose=loose)
    risk = size
    if events is not None:
        risk = pooled(np.column_stack([events, n - np.asarray(events)]), limit, size, loose)
    return Hidden(size, risk, risk if outcomes is None else pooled(outcomes, limit, risk, loose))


def share_ranges(counts: NDArray, n: NDArray, limit: int) -> tuple[NDArray, NDArray]:
    """The ends of a range around each count's share of `n`, wider than `limit` patients.

    For overlapping counts, whose differences would undo the hiding of single cells.
    """
    if not limit:
        return counts / n, counts / n
    steps = np.clip(n // (limit + 1), 1, _MOST_RANGES)
    step = np.minimum(counts * steps // n, steps - 1)
    return step / steps, (step + 1) / steps


def crossed(counts: NDArray, limit: int) -> Mask:
    """The cells to hide when the totals of both rows and columns are known."""
    hidden = small(counts, limit)
    while True:
        before = hidden.sum()
        for lines, masks in (counts, hidden), (counts.T, hidden.T):
            for line, mask in zip(lines, masks, strict=True):
                if mask.sum() == 1 or _exposed(line[mask, None], limit).any():
                    _hide_one_more(line, mask)
        if hidden.sum() == before:
            for row, column in _solvable(hidden):
                if _hide_one_more(counts[row], hidden[row]) or _hide_one_more(
                    counts[:, column], hidden[:, column]
                ):
                    break
            else:
                return hidden


def _hide_one_more(line: NDArray, mask: Mask) -> bool:
    """Hide the smallest open cell. A zero is the last resort, since it cannot be any lower."""
    if mask.all():
        return False
    cost = np.where(line > _DUST, line, line.max() + 1)
    mask[np.where(mask, np.inf, cost).argmin()] = True
    return True


def _solvable(hidden: Mask) -> NDArray[np.intp]:
    """The hidden cells that a chain of subtractions gives.

    With rows and columns as nodes and hidden cells as edges, they are the edges on no cycle, whose
    effective resistance is 1.
    """
    cells = np.argwhere(hidden)
    edges = np.zeros((len(cells), sum(hidden.shape)))
    edges[np.arange(len(cells)), cells[:, 0]] = 1
    edges[np.arange(len(cells)), len(hidden) + cells[:, 1]] = -1
    resistance = (edges @ np.linalg.pinv(edges.T @ edges, 1e-10, hermitian=True) * edges).sum(
        axis=1
    )
    return cells[resistance > 1 - 1e-6]

"""Columns that give the outcome away beyond doubt: its copies, and those filled in by it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.column import Column
from ceda_core.columns.leaks.signs import LOG_CHANCE, SLIPS, Endpoint, Sign, log_choose
from ceda_core.columns.values import FEW
from ceda_core.text import count

_COMMONEST = 30
_COPY = Sign("A copy or recoding of the response.")


def _confined(inside: NDArray, totals: NDArray, cover: float) -> bool:
    """Whether some patients all fall on one side of an outcome, and make up `cover` of it."""
    side, size, n = inside.argmax(), inside.sum(), totals.sum()
    hits, room = inside[side], totals[side]
    if size - hits > SLIPS * min(size, n - room) or hits < cover * room or room == n:
        return False
    return log_choose(room, hits) - log_choose(n, hits) < LOG_CHANCE


def _copies(table: NDArray, totals: NDArray) -> bool:
    """Whether one value marks out one side of an outcome, in a values × 2 table."""
    slips = SLIPS * totals.min()
    return any(
        _confined(table[at], totals, 1 - slips / max(totals[side], 1))
        and table[at].argmax() == side
        for side, at in enumerate(table.argmax(axis=0))
    )


class CopyCheck:
    """Compares columns with a response."""

    def __init__(self, response: Endpoint, columns: dict[str, Column]) -> None:
        self._codes = response.codes.astype(np.int32)
        self._size = int(response.codes.max()) + 1
        self._sides = list(self._splits(response, columns))
        sizes = np.bincount(self._codes)
        smaller = (min(sizes[side].sum(), sizes[~side].sum()) for side in self._sides)
        self._least_copy = (1 - SLIPS) * min(smaller, default=0)

    def _splits(self, response: Endpoint, columns: dict[str, Column]) -> Iterator[NDArray]:
        """Ways to divide the categories in two: each against the rest, and by each fused column."""
        categories = np.arange(self._size)
        for category in categories[: 1 if self._size == 2 else FEW]:
            yield categories == category
        if response.fused:
            example = np.zeros(self._size, int)
            example[self._codes] = np.arange(len(self._codes))
            for name in response.columns:
                yield columns[name].index[example] == 0

    def _table(self, column: Column) -> NDArray:
        """Counts by response category: missing rows first, then the values; rare ones last."""
        slot, rows = column.index + 1, len(column.values) + 1
        if rows > _COMMONEST + 2:
            position = np.full(rows, _COMMONEST + 1, np.int32)
            position[0] = 0
            common = np.argpartition(-column.counts, _COMMONEST)[:_COMMONEST]
            position[common + 1] = np.arange(1, _COMMONEST + 1)
            slot, rows = position[slot], _COMMONEST + 2
        cells = np.bincount(slot * self._size + self._codes, minlength=rows * self._size)
        return cells.reshape(rows, self._size)

    def sign(self, column: Column) -> Sign | None:
        """Why a column gives the outcome away, or None if it is at most a strong predictor."""
        varied = min(len(column.values), _COMMONEST) > max(FEW, self._size)
        if varied and column.filled == len(column.index) and column.commonest < self._least_copy:
            return None
        table = self._table(column)
        for side in self._sides:
            two = np.stack([side, ~side], axis=1).astype(int)
            blank, filled = table[0] @ two, table[1:].sum(axis=0) @ two
            if blank.any() and (
                _confined(filled, blank + filled, 0.25) or _confined(blank, blank + filled, 0.9)
            ):
                counts = f"{count(filled.sum())} of {count(table.sum())} patients have a value."
                return Sign("Whether it is filled in gives the outcome away.", counts=counts)
            if _copies(table[1 : _COMMONEST + 1] @ two, filled):
                return _COPY
        if self._is_coarser(table[1:]) or self._is_finer(table[1:]):
            return _COPY
        return None

    def _is_coarser(self, table: NDArray) -> bool:
        """Whether the response's category fixes the column's value."""
        if len(table) > self._size or np.count_nonzero(table, axis=0).max() != 1:
            return False
        sizes = table.sum(axis=1)
        return -log_choose(sizes.sum(), sizes.max()) < LOG_CHANCE

    def _is_finer(self, table: NDArray) -> bool:
        """Whether each of the column's few values fixes the response's category."""
        if len(table) > FEW or np.count_nonzero(table, axis=1).max() != 1:
            return False
        sizes = table.sum(axis=0)
        ways = len(table) * math.log(self._size)
        return ways - log_choose(sizes.sum(), sizes.max()) < LOG_CHANCE

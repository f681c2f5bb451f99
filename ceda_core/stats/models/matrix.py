"""A model matrix of indicators and numbers, and its products."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.compiled import filler
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices

ROWS_AT_ONCE = 2048
"""So many patients' numbers stay in the processor's cache."""


class Indicators(NamedTuple):
    """A term with a column for every level, stored as each patient's level."""

    codes: NDArray[np.integer]
    size: int


@filler
def _predict(columns: NDArray, coefficients: Floats, out: Floats) -> None:
    for i in range(len(columns)):
        total = 0.0
        for a in range(columns.shape[1]):
            total += coefficients[columns[i, a]]
        out[i] += total


@filler
def _group_sums(
    codes: Indices, weights: Floats, rows: Indices, columns: NDArray, dense: Floats, out: Floats
) -> None:
    """The columns of numbers come last in `out`."""
    first = out.shape[1] - dense.shape[1]
    for i in rows:
        line, weight = out[codes[i]], weights[i]
        for a in range(columns.shape[1]):
            line[columns[i, a]] += weight
        numbers, own = line[first:], dense[i]
        for k in range(len(own)):
            numbers[k] += weight * own[k]


@filler
def _level_gram(
    columns: NDArray,
    dense: Floats,
    weights: Floats,
    usual: NDArray,
    active: NDArray,
    out: Floats,
    side: Floats,
) -> None:
    """The indicators' products with each other (above the diagonal) and with the numbers.

    The `usual` columns are skipped, which saves most of the work. A last row has the totals.
    """
    size, one = len(usual), np.uint32(1)
    for i in range(len(weights)):
        count, weight, own = np.uint32(0), weights[i], dense[i]
        for a in range(columns.shape[1]):
            active[count] = columns[i, a]
            count += one - usual[columns[i, a]]
        active[count] = size
        for a in range(count + 1):
            line, numbers = out[active[a]], side[active[a]]
            for b in range(a, count + 1):
                line[active[np.uint32(b)]] += weight
            for k in range(len(own)):
                numbers[k] += weight * own[k]


@filler
def joint_moments(
    first: NDArray, second: NDArray, weights: Floats, x: Floats, y: Floats, out: Floats
) -> None:
    """Add each patient's w, wy, wx and wxy to `out`, at their two codes."""
    for i in range(len(weights)):
        cell, weight = out[first[i], second[i]], weights[i]
        cell[0] += weight
        cell[1] += weight * y[i]
        cell[2] += weight * x[i]
        cell[3] += weight * x[i] * y[i]


def _side_by_side(blocks: Sequence[NDArray], kind: type) -> NDArray:
    if len(blocks) == 1:
        return blocks[0]
    out: NDArray = np.empty((len(blocks[0]), sum(block.shape[1] for block in blocks)), kind)
    for first in range(0, len(out), ROWS_AT_ONCE):
        some = slice(first, first + ROWS_AT_ONCE)
        np.concatenate([block[some] for block in blocks], axis=1, out=out[some])
    return out


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    """Terms side by side, each `Indicators` or a patients × columns array of numbers."""

    columns: NDArray[np.uint16]
    """Each patient's one column in each term of indicators."""
    dense: Floats
    dense_at: Indices
    """Where the columns of `dense` stand among all."""
    starts: Indices
    """Term t has the columns from `starts[t]` up to `starts[t + 1]`."""

    @classmethod
    def of(cls, terms: Sequence[Indicators | Floats]) -> Self:
        """From one term or more. No intercept is added: any `Indicators` hold one."""
        n = len(terms[0].codes if isinstance(terms[0], Indicators) else terms[0])
        none = np.empty((n, 0))
        return cls(none.astype(np.uint16), none, np.arange(0), np.arange(1)).plus(terms)

    def plus(self, terms: Sequence[Indicators | Floats]) -> Self:
        """The matrix with more terms after its own."""
        columns, dense = [self.columns], [self.dense]
        dense_at, starts = [*self.dense_at], self.starts.tolist()
        for term in terms:
            if isinstance(term, Indicators):
                columns.append(term.codes.astype(np.uint16)[:, None] + np.uint16(starts[-1]))
                starts.append(starts[-1] + term.size)
            else:
                dense.append(term)
                starts.append(starts[-1] + term.shape[1])
                dense_at += range(*starts[-2:])
        joined = _side_by_side(columns, np.uint16), _side_by_side(dense, float)
        return type(self)(*joined, np.array(dense_at, np.intp), np.array(starts))

    def take(self, rows: NDArray) -> Self:
        """The matrix of some of the patients."""
        return replace(self, columns=self.columns[rows], dense=self.dense[rows])

    @property
    def size(self) -> int:
        """The number of columns."""
        return int(self.starts[-1])

    @property
    def widths(self) -> Indices:
        """The number of columns in each term."""
        return np.diff(self.starts)

    def span(self, term: int) -> slice:
        """A term's columns."""
        return slice(self.starts[term], self.starts[term + 1])

    def codes(self, term: int) -> Indices:
        """Each patient's level of a term of indicators."""
        start = self.starts[term]
        return self.columns[:, np.searchsorted(self.columns[0], start)] - start

    def term(self, term: int) -> Indicators | Floats:
        """One term, as it was given."""
        own = (self.dense_at >= self.starts[term]) & (self.dense_at < self.starts[term + 1])
        if own.any() or not self.widths[term]:
            return self.dense[:, own]
        return Indicators(self.codes(term), int(self.widths[term]))

    @property
    def _is_intercept(self) -> bool:
        """Then it needs no kernel, so that a plain first ranking need not compile any."""
        return self.size == self.columns.shape[1] == 1

    def predict(self, coefficients: Floats) -> Floats:
        """Xb."""
        if self._is_intercept:
            return np.full(len(self.columns), coefficients[0])
        out = self.dense @ coefficients[self.dense_at]
        _predict(self.columns, coefficients, out)
        return out

    def sums(self, values: Floats) -> Floats:
        """X'v."""
        if self._is_intercept:
            return values.sum(keepdims=True, dtype=float)
        out, every = np.zeros((1, self.size)), np.arange(len(values))
        if self.columns.shape[1]:
            none = np.empty((len(values), 0))
            _group_sums(np.zeros_like(every), values, every, self.columns, none, out)
        out[0, self.dense_at] = values @ self.dense
        return out[0]

    def sums_by(self, groups: Indicators, weights: Floats, rows: Indices | None = None) -> Floats:
        """G'WX, groups × columns, over some patients or all."""
        rows = np.arange(len(weights)) if rows is None else rows
        out = np.zeros((groups.size, self.size + len(self.dense_at)))
        codes = np.asarray(groups.codes, np.intp)
        _group_sums(codes, weights, rows, self.columns, self.dense, out)
        out[:, self.dense_at] = out[:, self.size :]
        return out[:, : self.size]

    @cached_property
    def usual(self) -> Indices:
        """For each term of indicators, the column that about the most patients have."""
        some = self.columns[:: len(self.columns) // 500 + 1]
        counts = np.bincount(some.ravel(), minlength=self.size)[some]
        return some[counts.argmax(axis=0), np.arange(some.shape[1])].astype(np.intp)

    def gram(self, weights: Floats, rows: Indices | None = None) -> Floats:
        """X'WX over some patients, or all."""
        if rows is not None:
            return self.take(rows).gram(weights[rows])
        if self._is_intercept:
            return self.sums(weights)[:, None]
        out = self._of_levels(weights) if self.columns.size else np.zeros((self.size, self.size))
        numbers = np.zeros((len(self.dense_at),) * 2)
        step = ROWS_AT_ONCE * max(32 // max(len(numbers), 1), 1)
        for first in range(0, len(weights) if len(numbers) else 0, step):
            some = self.dense[first : first + step]
            numbers += (some.T * weights[first : first + step]) @ some
        out[np.ix_(self.dense_at, self.dense_at)] = numbers
        return out

    def _of_levels(self, weights: Floats) -> Floats:
        """The gram's rows and columns of indicators. A usual level has what the others leave."""
        skipped = np.zeros(self.size, np.uint8)
        skipped[self.usual] = 1
        out, side = np.zeros((self.size + 1,) * 2), np.zeros((self.size + 1, len(self.dense_at)))
        active = np.empty(self.columns.shape[1] + 1, np.uint32)
        _level_gram(self.columns, self.dense, weights, skipped, active, out, side)
        out += np.triu(out, 1).T
        terms = np.searchsorted(self.starts, self.usual, "right") - 1
        spans = np.column_stack([self.starts[terms], self.starts[terms + 1]]).ravel()
        for table in (out, out.T, side):
            table[self.usual] = table[-1] - np.add.reduceat(table, spans)[::2]
        out = out[:-1, :-1]
        out[:, self.dense_at], out[self.dense_at] = side[:-1], side[:-1].T
        return out

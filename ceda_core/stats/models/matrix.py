"""A model matrix of indicators and numbers, and its products."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.compiled import kernel
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices


class Indicators(NamedTuple):
    """A term with a column for every level, stored as each patient's level."""

    codes: NDArray[np.integer]
    size: int


@kernel
def _predict(columns: NDArray, coefficients: Floats) -> Floats:
    out = np.zeros(len(columns))
    for i in range(len(columns)):
        for column in columns[i]:
            out[i] += coefficients[column]
    return out


@kernel
def _add_rows(
    out: Floats,
    codes: Indices,
    weights: Floats,
    rows: Indices,
    columns: NDArray,
    dense: Floats,
    dense_at: Indices,
) -> None:
    for i in rows:
        code, weight = codes[i], weights[i]
        for a in range(columns.shape[1]):
            out[code, columns[i, a]] += weight
        for k in range(len(dense_at)):
            out[code, dense_at[k]] += weight * dense[i, k]


@kernel
def _upper_gram(columns: NDArray, weights: Floats, rows: Indices, size: int) -> Floats:
    out = np.zeros((size, size))
    for i in rows:
        active, weight = columns[i], weights[i]
        for a in range(len(active)):
            line = out[active[a]]
            for b in range(a, len(active)):
                line[active[b]] += weight
    return out


@kernel
def _level_sums(columns: NDArray, values: Floats, size: int) -> Floats:
    out = np.zeros((size, values.shape[1]))
    for i in range(len(columns)):
        for column in columns[i]:
            for k in range(values.shape[1]):
                out[column, k] += values[i, k]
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
        by_row = (np.ascontiguousarray(np.hstack(blocks)) for blocks in (columns, dense))
        return type(self)(next(by_row), next(by_row), np.array(dense_at, np.intp), np.array(starts))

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

    def predict(self, coefficients: Floats) -> Floats:
        """Xb."""
        return _predict(self.columns, coefficients) + self.dense @ coefficients[self.dense_at]

    def sums(self, values: Floats) -> Floats:
        """X'v."""
        return self.sums_by(Indicators(np.zeros(len(values), np.intp), 1), values)[0]

    def sums_by(self, groups: Indicators, weights: Floats, rows: Indices | None = None) -> Floats:
        """G'WX, groups × columns, over some patients or all."""
        rows = np.arange(len(weights)) if rows is None else rows
        out, codes = np.zeros((groups.size, self.size)), np.asarray(groups.codes, np.intp)
        _add_rows(out, codes, weights, rows, self.columns, self.dense, self.dense_at)
        return out

    def gram(self, weights: Floats, rows: Indices | None = None) -> Floats:
        """X'WX over some patients, or all."""
        every = np.arange(len(weights)) if rows is None else rows
        out = _upper_gram(self.columns, weights, every, self.size)
        out += np.triu(out, 1).T
        if len(self.dense_at):
            part, weights = (self, weights) if rows is None else (self.take(rows), weights[rows])
            weighted = part.dense * weights[:, None]
            side = _level_sums(part.columns, weighted, self.size)
            side[self.dense_at] = part.dense.T @ weighted
            out[:, self.dense_at], out[self.dense_at] = side, side.T
        return out

"""The one gate through which every count of a file passes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.report.disclosure.span import Span
from ceda_core.stats.counting.bitsets import Words, packed, set_sizes

Mask = NDArray[np.bool_]
DUST = 1e-9
"""Redistributed weights carry rounding error."""
_PATIENTS_A_COUNT, _MOST_JOINT = 8, 500


def small(counts: Any, limit: int) -> Mask:
    """Which counts run from 1 to `limit`. Weighted counts up to the next are small too."""
    counts = np.asarray(counts)
    return (counts > DUST) & (counts < limit + 1 - DUST) & (limit > 0)


class Ledger:
    """Every count that one file gives about `n` patients. Where two conflict, the earlier stays."""

    def __init__(self, n: int, limit: int) -> None:
        self.n, self.limit = n, limit
        self.guarded: set[frozenset[str]] = set()
        """The sets of features about which a count was refused."""
        self._span = Span(n)
        self._aside: dict[str, Words] = {}

    def admit(
        self, sets: Iterable[Mask], features: Sequence[str] = (), sides: Words | None = None
    ) -> bool:
        """Enter the counts of all these sets of patients, or of none if a small one would follow.

        `features` are those that define the sets. Given `sides`, each set is counted in each.
        """
        if not self.limit:
            return True
        work.check()
        rank, parts = self._span.rank, map(packed, sets)
        counted = parts if sides is None else (own for each in parts for own in each & sides)
        earlier = (words for name in features for words in self._aside.get(name, ()))
        if all(self._span.add(words, self.limit) for words in earlier) and all(
            not 0 < set_sizes(words) <= self.limit and self._span.add(words, self.limit)
            for words in counted
        ):
            for name in features:
                self._aside.pop(name, None)
            return True
        self._span.forget(rank)
        self.guarded.add(frozenset(features))
        return False

    def assume(self, sets: Iterable[Mask]) -> None:
        """Enter counts that the reader is taken to know already, however small."""
        for each in sets if self.limit else ():
            self._span.add(packed(each), 0)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Forget afterwards what was admitted meanwhile."""
        rank, aside = self._span.rank, dict(self._aside)
        yield
        self._span.forget(rank)
        self._aside = aside

    @contextmanager
    def introducing(self, feature: str) -> Iterator[None]:
        """For a feature's first counts. A full ledger sets them aside until it is named again.

        Enough counts of unrelated features would single out every patient, but only for someone
        who had the table. A reader can link a feature to the others only by a count that names it.
        """
        rank = self._span.rank
        yield
        if rank > min(self.n // _PATIENTS_A_COUNT, _MOST_JOINT):
            sets = self._span.since(rank)
            self._aside[feature] = np.vstack([self._aside.get(feature, sets[:0]), sets])
            self._span.forget(rank)


def hidden_cells(
    ledger: Ledger, cell: NDArray, counts: NDArray, features: Sequence[str] = ()
) -> Mask:
    """Admit a table's `counts`, given each patient's flat position in it. The largest go first."""
    hidden, cell = np.zeros(counts.size, bool), narrowed(cell)
    for at in np.argsort(-counts.ravel(), kind="stable")[: np.count_nonzero(counts)].tolist():
        hidden[at] = not ledger.admit([cell == at], features)
    return hidden.reshape(counts.shape)


def narrowed(codes: NDArray) -> NDArray:
    """In as few bytes as hold them and −1, since they are compared many times over."""
    return codes.astype(np.min_scalar_type(-1 - int(codes.max(initial=0))))


def stand_ins(counts: NDArray) -> NDArray[np.intp]:
    """For a table that comes without its patients: the flat position of each one that it counts."""
    return np.repeat(np.arange(counts.size), counts.ravel())

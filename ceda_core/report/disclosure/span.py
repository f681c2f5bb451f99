"""Everything that follows from some counts by adding and subtracting.

A count is a set of patients, and so a vector of ones and zeros. Another count follows if its vector
is a linear combination of theirs. Working with patients, not with a table's cells, allows for a
reader who knows which combinations of levels nobody has.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray
from scipy.linalg.blas import dtpsv

from ceda_core.stats.compiled import kernel
from ceda_core.stats.counting.bitsets import Words, set_sizes
from ceda_core.stats.counting.kernels import popcount

_NOTHING = 1e-4
"""Rounding error, in patients."""
_ROUNDS = 12
_trailing_zeros: Any = numbers.trailing_zeros


class Span:
    """Independent sets of patients, with a Cholesky factor of the patients that they share."""

    def __init__(self, n: int) -> None:
        self.rank = 0
        """How many sets there are. Lowering it forgets the latest."""
        self._sets = np.zeros((16, -(-n // 64)), np.uint64)
        self._factor = np.zeros(16 * 17 // 2)

    def add(self, patients: Words, limit: int) -> bool:
        """Add a set, unless that might let the count of `limit` patients or fewer follow."""
        rank = self.rank
        row = self._solve(_shared(self._sets[:rank], patients), transposed=True)
        unexplained = set_sizes(patients) - row @ row
        if unexplained < _NOTHING:
            return True
        if rank == len(self._sets):
            self._sets = np.resize(self._sets, (2 * rank, len(patients)))
            self._factor = np.resize(self._factor, rank * (2 * rank + 1))
        start = rank * (rank + 1) // 2
        self._factor[start : start + rank + 1] = np.append(row, np.sqrt(unexplained))
        self._sets[rank] = patients
        self.rank += 1
        # The weights of `_harmless` have a squared length of 1 / unexplained. If that is under
        # 1 / limit, they pass by the Cauchy-Schwarz inequality, and need not be found.
        if not limit or unexplained > limit + _NOTHING or self._harmless(limit):
            return True
        self.rank = rank
        return False

    def _harmless(self, limit: int) -> bool:
        """Look for proof that no small count follows from the latest set.

        Weigh the patients so that this set weighs 1 and each earlier set 0. Whatever follows by
        adding or subtracting it then weighs a whole number other than 0. So if no `limit` patients
        weigh 1 or −1 together, it gives no small count, however long the chain of subtractions.
        """
        sets, totals = self._sets[: self.rank], np.zeros(self.rank)
        totals[-1] = 1
        weights = _combined(sets, self._solve(self._solve(totals, transposed=True)))
        for _ in range(_ROUNDS):
            ends = np.sort(weights)
            if max(ends[-limit:].clip(0).sum(), (-ends[:limit]).clip(0).sum()) < 1 - _NOTHING:
                return True
            # Move weight from the heaviest patients to others, in a way that changes no set's.
            excess = weights - weights.clip(-0.8 / limit, 0.8 / limit)
            heavy = np.flatnonzero(excess)
            member = (sets[:, heavy // 64] >> (heavy % 64).astype(np.uint64)) & np.uint64(1)
            fixed = self._solve(member @ excess[heavy], transposed=True)
            free = 1 - (fixed @ fixed) / (excess @ excess)
            if free < 0.02:
                break
            weights -= (excess - _combined(sets, self._solve(fixed))) / free
        return False

    def since(self, rank: int) -> Words:
        """The sets that were added after there were `rank`."""
        return self._sets[rank : self.rank].copy()

    def _solve(self, values: NDArray, *, transposed: bool = False) -> NDArray:
        """The factor is upper triangular and packed by columns, so it grows at its end."""
        return dtpsv(self.rank, self._factor, values, trans=transposed) if self.rank else values


@kernel
def _shared(sets: NDArray, patients: NDArray) -> NDArray:
    """How many of the patients are in each set."""
    counts, occupied = np.zeros(len(sets)), np.flatnonzero(patients)
    if len(occupied):
        own = patients[occupied[0] : occupied[-1] + 1]
        for at in range(len(sets)):
            other, total = sets[at, occupied[0] : occupied[-1] + 1], 0
            for w in range(len(own)):
                total += popcount(own[w] & other[w])
            counts[at] = total
    return counts


@kernel
def _combined(sets: NDArray, coefficients: NDArray) -> NDArray:
    """For each patient, the sum of the coefficients of the sets that they are in."""
    sums = np.zeros(64 * sets.shape[1])
    for at in np.flatnonzero(np.abs(coefficients) > 1e-12):
        for w in range(sets.shape[1]):
            word = sets[at, w]
            while word:
                sums[64 * w + np.int64(_trailing_zeros(word))] += coefficients[at]
                word &= word - np.uint64(1)
    return sums

"""Everything that follows from some counts by adding and subtracting.

A count is a set of patients, and so a vector of ones and zeros. Another count follows if its vector
is a linear combination of theirs. Working with patients, not with a table's cells, allows for a
reader who knows which combinations of levels nobody has.
"""

from hashlib import sha256

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtpsv

from ceda_core.stats.compiled import kernel
from ceda_core.stats.counting.bitsets import Words
from ceda_core.stats.counting.kernels import popcount

_NOTHING = 1e-4
"""Rounding error, in patients."""
_ROUNDS = 12


class Span:
    """Independent sets of patients, with a Cholesky factor of the patients that they share."""

    def __init__(self, n: int) -> None:
        self.rank = 0
        """How many sets there are."""
        self._sets = np.zeros((16, -(-n // 64)), np.uint64)
        self._occupied = np.zeros(16, np.uint64)
        """For each set, in which of 64 blocks of the patients it has any."""
        self._factor = np.zeros(16 * 17 // 2)
        self._follow: dict[bytes, int] = {}
        """The hash of each set that was added, and how many sets it is known to follow from."""

    def forget(self, rank: int) -> None:
        """Keep only the first `rank` sets."""
        self.rank = rank
        while self._follow and next(reversed(self._follow.values())) > rank:
            self._follow.popitem()

    def add(self, patients: Words, limit: int) -> bool:
        """Add a set, unless that might let the count of `limit` patients or fewer follow."""
        key = sha256(patients.data).digest()
        if key not in self._follow and self._extended(patients, limit):
            self._follow[key] = self.rank
        return key in self._follow

    def _extended(self, patients: Words, limit: int) -> bool:
        rank = self.rank
        if rank == len(self._sets):
            self._sets = np.resize(self._sets, (2 * rank, len(patients)))
            self._occupied = np.resize(self._occupied, 2 * rank)
            self._factor = np.resize(self._factor, rank * (2 * rank + 1))
        self._sets[rank] = patients
        shared = _shared(self._sets[: rank + 1], self._occupied)
        row = self._solve(shared[:-1], transposed=True)
        unexplained = shared[-1] - row @ row
        if unexplained < _NOTHING:
            return True
        start = rank * (rank + 1) // 2
        self._factor[start : start + rank] = row
        self._factor[start + rank] = np.sqrt(unexplained)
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
def _shared(sets: NDArray, occupied: NDArray) -> NDArray:
    """How many patients of the last set are in each set. It notes the blocks that they occupy."""
    last, width, one = len(sets) - 1, -(-sets.shape[1] // 64), np.uint64(1)
    counts, occupied[last] = np.zeros(len(sets)), 0
    for w in range(sets.shape[1]):
        if sets[last, w]:
            occupied[last] |= one << np.uint64(w // width)
    for at in range(len(sets)):
        both, total = occupied[at] & occupied[last], 0
        while both:
            start = width * popcount(~both & (both - np.uint64(1)))
            own, other = sets[last, start : start + width], sets[at, start : start + width]
            for w in range(len(own)):
                total += popcount(own[w] & other[w])
            both &= both - one
        counts[at] = total
    return counts


@kernel
def _combined(sets: NDArray, coefficients: NDArray) -> NDArray:
    """For each patient, the sum of the coefficients of the sets that they are in."""
    sums, whole = np.zeros(64 * sets.shape[1]), np.zeros(sets.shape[1])
    for at in range(len(sets)):
        for w in range(sets.shape[1] if abs(coefficients[at]) > 1e-12 else 0):
            word, step = sets[at, w], coefficients[at]
            if popcount(word) > 32:  # It is quicker to add to all, and take from the others.
                whole[w] += step
                word, step = ~word, -step
            while word:
                sums[64 * w + popcount(~word & (word - np.uint64(1)))] += step
                word &= word - np.uint64(1)
    for patient in range(len(sums)):
        sums[patient] += whole[patient // 64]
    return sums

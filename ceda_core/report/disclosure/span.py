"""Long chains of sums and differences of groups, found by linear algebra.

A count follows from the groups shown if its patients, as a vector of ones and zeros, are a linear
combination of theirs.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import memberships
from ceda_core.analysis.tables import categorise
from ceda_core.cohort.model import Cohort
from ceda_core.report.disclosure.cells import Mask, small

Definition = tuple[tuple[str, ...], tuple[str, ...]]
"""Features, and a level of each."""
_SAMPLE = 8192
"""What is no combination among some patients is none among all, so a sample is safe."""
_NOTHING = 1e-6


def small_cells(cohort: Cohort, groups: Sequence[Definition], limit: int) -> dict[Definition, int]:
    """The small categories of the groups' features and of their pairs, each with one patient."""
    sets = {each for names, _ in groups for size in (1, 2) for each in combinations(names, size)}
    events, found = cohort.response.events, {}
    for names in sorted(sets):
        category, levels = categorise(cohort, names)
        counts = np.bincount(2 * category + events, minlength=2 * len(levels)).reshape(-1, 2)
        for at in np.flatnonzero(small(counts, limit).any(axis=1)):
            found[names, levels[at]] = int((category == at).argmax())
    return found


def revealing(cohort: Cohort, groups: Sequence[Definition], secrets: dict[Definition, int]) -> Mask:
    """The groups that would, with the earlier ones that pass, make a secret one computable."""
    refused = np.zeros(len(groups), bool)
    if not secrets:
        return refused
    sample = np.random.default_rng(0).permutation(cohort.n)[:_SAMPLE]
    cohort = cohort.take(np.union1d(sample, list(secrets.values())))
    sets = memberships.patient_sets(
        cohort, pd.DataFrame([*groups, *secrets], columns=["features", "levels"])
    )
    # A Cholesky factor of the shared counts, grown a group at a time. It starts with everyone.
    sizes = memberships.set_sizes(sets)
    factor = np.empty((len(groups) + 1, len(sets)))
    factor[0], rank = sizes / np.sqrt(cohort.n), 1
    unexplained = sizes - factor[0] ** 2
    for at in range(len(groups)):
        if unexplained[at] < _NOTHING:
            continue
        work.check()
        shared = memberships.set_sizes(sets[at:] & sets[at])
        row = (shared - factor[:rank, at] @ factor[:rank, at:]) / np.sqrt(unexplained[at])
        left = unexplained[at:] - row**2
        refused[at] = (left[-len(secrets) :] < _NOTHING).any()
        if not refused[at]:
            factor[rank, at:], unexplained[at:] = row, left
            rank += 1
    return refused

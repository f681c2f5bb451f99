"""Which groups are found without each fifth of the patients?

Patients who had no part in picking a group owe nothing to the luck that made it stand out.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups import memberships as members
from ceda_core.analysis.groups.categories import found_again
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.cohort.model import Cohort
from ceda_core.stats.counting.bitsets import Words

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    """Patients who were held out, and the groups that the others gave."""

    patients: NDArray[np.intp]
    groups: pd.DataFrame
    patterns: Words
    """The held-out patients' memberships of those groups."""


def fold_numbers(cohort: Cohort, seed: int, repeat: int = 0) -> NDArray[np.intp]:
    """Each patient's fold. A cluster stays whole."""
    return cohort.response.places(seed, repeat) % FOLDS


def folds(
    cohort: Cohort, order: int | None = None, search: SearchOptions = DEFAULT_SEARCH
) -> tuple[Fold, ...]:
    """Search five times, each without one fold. One whose rest cannot be searched is dropped."""
    searching.require_testable_rows(cohort)
    number, found = fold_numbers(cohort, search.seed), []
    for fold in range(FOLDS):
        work.report(f"Finding the groups again without fold {fold + 1} of {FOLDS}", fold / FOLDS)
        rest, held = cohort.take(np.flatnonzero(number != fold)), np.flatnonzero(number == fold)
        if len(held) and not rest.problem():
            groups = members.least_overlapping(
                rest, work.reuse(found_again, rest, search=search), order
            )
            found.append(Fold(held, groups, members.patterns(cohort.take(held), groups)))
    return tuple(found)

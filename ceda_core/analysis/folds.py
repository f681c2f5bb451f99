"""Which groups are found without each fifth of the patients?

Risks in groups that were picked for standing out are optimistic. Risks among patients who had no
part in the picking are not.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis import memberships as members
from ceda_core.analysis import setup
from ceda_core.analysis.outcomes import outcome_of
from ceda_core.cohort.model import Cohort

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    """Patients who were held out, and the groups that the others gave."""

    patients: NDArray[np.intp]
    groups: pd.DataFrame
    patterns: members.Words
    """The held-out patients' memberships of those groups."""


def ranks_within_outcome(cohort: Cohort, seed: int, repeat: int = 0) -> NDArray[np.intp]:
    """A random order in which each outcome's patients are together, so that parts are balanced."""
    noise = np.random.default_rng([seed, repeat]).random(cohort.n)
    return np.argsort(np.lexsort((noise, outcome_of(cohort.response).codes)))


def fold_numbers(cohort: Cohort, seed: int, repeat: int = 0) -> NDArray[np.intp]:
    """Each patient's fold."""
    return ranks_within_outcome(cohort, seed, repeat) % FOLDS


def folds(cohort: Cohort, order: int | None = None, **search: Any) -> tuple[Fold, ...]:
    """Search five times, each without one fold. One whose rest cannot be searched is dropped."""
    setup.require_reliability(cohort)
    number, found = fold_numbers(cohort, search.get("seed", 0)), []
    for fold in range(FOLDS):
        work.report(f"Finding the groups again without fold {fold + 1} of {FOLDS}", fold / FOLDS)
        rest, held = cohort.take(np.flatnonzero(number != fold)), np.flatnonzero(number == fold)
        if len(held) and not rest.problem():
            groups = work.reuse(members.shortlist, rest, order=order, **search).table
            found.append(Fold(held, groups, members.patterns(cohort.take(held), groups)))
    return tuple(found)

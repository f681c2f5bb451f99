"""Does each of two perspectives add information beyond the other?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ceda_core.analysis import searching
from ceda_core.analysis.factors.tables import categorise
from ceda_core.analysis.perspectives.parts import require_testable
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import MAX_LEVELS, Feature
from ceda_core.display import Result
from ceda_core.errors import CedaError, LimitError


@dataclass(frozen=True, eq=False, repr=False)
class Rivals(Result):
    """A row for each of two perspectives.

    `table` has `features`, `label`, `subcollections` (occupied), `ce` and `ce_drop` of the
    perspective alone, and what it adds within the other's sub-collections: `adjusted_gain`,
    `p_value` (allowing for both tests) and `adds`.
    """

    shown = ("label", "ce_drop", "adjusted_gain", "p_value", "adds")

    table: pd.DataFrame
    entropy: float


def compare_perspectives(
    cohort: Cohort, first: Sequence[str], second: Sequence[str], seed: int = 0
) -> Rivals:
    """Test each perspective among patients who are alike in the other. They may share features.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        first: The features of one perspective.
        second: Those of the other.
        seed: Fixes the random draws.

    Returns:
        A row for each, with what it adds to the other.

    Example:
        >>> from ceda_core.examples import adults
        >>> compare_perspectives(adults(), ["Age"], ["Sex"]).table["adds"].tolist()
        [True, True]
    """
    searching.require_patients(cohort)
    names = [tuple(f.name for f in searching.chosen(cohort, p)) for p in (first, second)]
    if set(names[0]) == set(names[1]):
        raise CedaError("These two perspectives are the same. Choose other features for one.")
    require_testable(cohort, names[0] + names[1])
    fused = tuple(_fuse(cohort, str(index), members) for index, members in enumerate(names))
    searching.require_testable_rows(cohort)
    for feature, members in zip(fused, names, strict=True):
        if set(members) <= {each.name for each in cohort.study.covariates}:
            raise CedaError(
                f"{feature.label} is adjusted for, so it has nothing left to add. Compare other "
                "perspectives, or stop adjusting for it."
            )
    evidence = searching.evidence_of(replace(cohort, features=fused))
    ce = evidence.conditional_entropies(np.array([[0], [1]]))
    tests = [evidence.gain(np.array([[1 - own, own]]), 1, seed) for own in (0, 1)]
    gain, p_value = np.hstack(tests)
    p_value = np.minimum(2 * p_value, 1)
    table = pd.DataFrame(
        {
            "features": names,
            "label": [feature.label for feature in fused],
            "subcollections": [len(feature.levels) for feature in fused],
            "ce": ce,
            "ce_drop": evidence.entropy - ce,
            "adjusted_gain": gain,
            "p_value": p_value,
            "adds": p_value <= searching.ALPHA,
        }
    )
    return Rivals(table, evidence.entropy)


def _fuse(cohort: Cohort, name: str, members: Sequence[str]) -> Feature:
    category, levels = categorise(cohort, members)
    label = " × ".join(cohort.feature(member).label for member in members)
    if len(levels) > MAX_LEVELS:
        raise LimitError(
            f"{label} has {len(levels):,} sub-collections; a comparison takes at most "
            f"{MAX_LEVELS}. Use fewer features, or merge their levels."
        )
    return Feature(name, label, tuple(map(str, levels)), category.astype(np.uint8))

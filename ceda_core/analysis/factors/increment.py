"""What adds information beyond the features that are already known to matter?"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd

from ceda_core.analysis import searching
from ceda_core.analysis.factors.tables import ce_of, contingency
from ceda_core.cohort.model import Cohort
from ceda_core.display import Result
from ceda_core.errors import CedaError, LimitError

MAX_CATEGORIES = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Increments(Result):
    """Features by what they add to the given ones, best first.

    `table` has `features` (one name), `ce` (with the given features), `gain` (the fall in CE),
    `adjusted_gain` (less its mean under shuffles within the given features' categories),
    `p_value` (allowing for every feature tried) and `adds`.
    """

    table: pd.DataFrame
    given: tuple[str, ...]
    ce: float
    """The CE of the given features alone."""
    entropy: float
    categories: int
    """How many occupied categories the given features make."""
    labels: dict[str, str]


def beyond(cohort: Cohort, given: Sequence[str], seed: int = 0) -> Increments:
    """Rank every other feature by what it explains among patients who are alike in `given`.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        given: The features that are already known to matter.
        seed: Fixes the random draws.

    Returns:
        The other features by what they add, best first.

    Example:
        >>> from ceda_core.examples import adults
        >>> beyond(adults(), ["Age"]).table["features"][0]
        ('Diabetes',)
    """
    searching.require_patients(cohort)
    searching.require_testable_rows(cohort)
    base = contingency(cohort, given)
    cohort = cohort.without(
        f.name for f in cohort.features if f.derived and f.name not in base.features
    )
    fixed = searching.positions(cohort, base.features)
    if (size := prod(len(cohort.features[f].levels) for f in fixed)) > MAX_CATEGORIES:
        raise LimitError(
            f"These features make {size:,} categories, past the limit of {MAX_CATEGORIES:,}. "
            "Name fewer of them, or use coarser bins."
        )
    others = np.setdiff1d(np.arange(len(cohort.features)), fixed)
    if not len(others):
        raise CedaError("Every feature is among the given ones, so none is left to add.")

    sets = np.column_stack([np.tile(fixed, (len(others), 1)), others])
    gain, p_value = searching.evidence_of(cohort).gain(sets, len(fixed), seed)
    names = [cohort.names[f] for f in others]
    ce = np.array([ce_of(cohort, (*base.features, name)) for name in names])
    p_value = np.minimum(p_value * len(others), 1)
    table = pd.DataFrame(
        {
            "features": [(name,) for name in names],
            "ce": ce,
            "gain": np.maximum(base.ce - ce, 0),
            "adjusted_gain": gain,
            "p_value": p_value,
            "adds": p_value <= searching.ALPHA,
        }
    ).sort_values("adjusted_gain", ascending=False, kind="stable", ignore_index=True)
    labels = {feature.name: feature.label for feature in cohort.features}
    return Increments(table, base.features, base.ce, base.entropy, len(base.table), labels)

"""Which groups differ from the other patients by more than the best group in shuffled data?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ceda_core.analysis import searching
from ceda_core.analysis.groups.conditions import Conditions, Plan
from ceda_core.cohort.model import Cohort
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.sample import FEW_DRAWS, products
from ceda_core.stats.counting.tables import all_sets
from ceda_core.stats.inference.evidence import Evidence
from ceda_core.stats.inference.shuffles import Candidates, extended, groups_beyond_chance

Nulls = dict[tuple[int, Plan | None], Floats]
"""The maxima that were drawn for each order and plan."""


@dataclass(frozen=True, eq=False)
class Screening:
    """The groups of one order that beat the null draws, whether or not they need each condition."""

    conditions: Conditions
    evidence: Evidence
    """Its tables have those conditions for levels."""
    found: Candidates
    """Their p-values allow for the whole search."""
    tried: int
    maxima: Floats
    """The largest statistic in each null draw."""
    share: float
    """This order's part of the false alarms."""
    bar: float
    """The statistic that a group had to beat."""
    follow_up_bar: float
    """The most that its follow-up check could be."""

    @property
    def least_p(self) -> float:
        """The smallest p-value that the draws can give."""
        return 1 / (len(self.maxima) + 1) / self.share


def screen(
    cohort: Cohort,
    conditions: Conditions,
    evidence_of: Callable[[Cohort], Evidence],
    order: int,
    share: float,
    seed: int,
    alpha: float,
    nulls: Nulls | None = None,
) -> Screening:
    """Test every group that is large enough, with a `share` of `alpha`.

    Samples of one size from the same patients can share their `nulls`, which are added to.
    """
    evidence = evidence_of(conditions.cohort)
    if any(conditions.steps):
        evidence = evidence.over(conditions.ranges)
    nulls, key = {} if nulls is None else nulls, (order, conditions.plan)
    if key not in nulls:
        sets = all_sets(len(cohort.features), order)
        draws = searching.shuffles_for(alpha * share * (1 + 1e-9), 1)
        drawn = partial(evidence.null_maxima, sets, conditions.smallest)
        afforded = evidence.sample.affords(draws, order)
        nulls[key] = drawn(draws, seed) if afforded else extended(drawn(FEW_DRAWS, seed), draws)
    return against_null(cohort, conditions, evidence, order, nulls[key], share, alpha)


def against_null(
    cohort: Cohort,
    conditions: Conditions,
    evidence: Evidence,
    order: int,
    maxima: Floats,
    share: float,
    alpha: float,
) -> Screening:
    """The same, given the evidence over those conditions and its null draws' `maxima`."""
    sets, level = all_sets(len(cohort.features), order), alpha * share * (1 + 1e-9)
    found, tried = groups_beyond_chance(
        evidence.sample, sets, conditions.smallest, evidence.cell_statistics, maxima, level
    )
    # Nested ranges are nearly one test, so they count for no more than the bins would.
    tests = min(tried, products(np.array([len(f.levels) for f in cohort.features]), order))
    checked = evidence.group_follow_up_check(found.sets, found.levels) * tests
    p_value = np.maximum(found.p_value, checked)
    found = replace(found, p_value=p_value / share).take(p_value <= level)
    bars = float(np.quantile(maxima, max(1 - level, 0))), level / max(tests, 1)
    return Screening(conditions, evidence, found, tried, maxima, share, *bars)

"""Groups of one and of two conditions, against one set of trials with one effect for all.

Each drawn trial gives the best of all its groups, once a group of two conditions has paid for being
one of so many more. So one p-value allows for the whole search, and none of the 5% goes unused.
"""

from dataclasses import replace
from math import comb

import numpy as np

from ceda_core.analysis import searching
from ceda_core.analysis.groups.conditions import Conditions, Plan, conditions_of
from ceda_core.analysis.groups.screening import Screening, against_null
from ceda_core.analysis.options import SearchOptions
from ceda_core.cohort.model import Cohort
from ceda_core.columns.steps import DECILES
from ceda_core.stats.counting.sample import FEW_DRAWS
from ceda_core.stats.counting.tables import all_sets
from ceda_core.stats.design.evidence import DesignEvidence
from ceda_core.stats.inference.adjusted import AdjustedEvidence
from ceda_core.stats.inference.evidence import Evidence
from ceda_core.stats.inference.modifiers import ModifierModel
from ceda_core.stats.inference.shuffles import extended

_QUARTERS = Plan((0.25, 0.5, 0.75), "none")
_PLANS = {
    1: (Plan(DECILES, "levels", 3000), Plan(DECILES[1:-1], "levels"), _QUARTERS),
    2: (Plan((0.2, 0.4, 0.5, 0.6, 0.8), "levels"), _QUARTERS),
}
"""A trial knows a difference in effect far less well than a risk, so fewer ranges are tried."""
_LEAST_SHARE, _AMPLE_GROUP = 0.1, 200
"""A group of two conditions needs this share of the patients, or else this many."""
_SHARES = np.array([3.0, 1.0])
"""Single conditions get three times the false alarms that pairs get."""
_MOST_DRAWS, _DRAWN_SUMS, _PATIENTS_A_SET = 999, 2e9, 2_000
"""A draw sums every patient in every set of features, and a set itself costs so many more. A table
gets the draws that it can afford."""


def screened(cohort: Cohort, scores: ModifierModel, search: SearchOptions) -> list[Screening]:
    """Each order's groups. A table too wide for a few draws of its pairs has single conditions."""
    width, size = len(cohort.features), cohort.n + _PATIENTS_A_SET
    quick = comb(width, 2) * size * FEW_DRAWS <= _DRAWN_SUMS
    orders = searching.orders_to_search(cohort, min(search.max_order or 1 + quick, 2))
    sets = [all_sets(width, order) for order in orders]
    needed = searching.shuffles_for(search.alpha, 1)
    draws = int(np.clip(_DRAWN_SUMS / (size * sum(map(len, sets))), FEW_DRAWS, _MOST_DRAWS))

    conditions = [_conditions(cohort, order) for order in orders]
    parts = [(own, _evidence(own, scores), order) for order, own in enumerate(conditions, 1)]
    drawn = [
        evidence.null_maxima(sets[order - 1], own.smallest, draws, search.seed)
        for own, evidence, order in parts
    ]
    # The largest of many chi-squares passes a bar half as often for every 2 log 2 that it rises.
    handicaps = np.mean(drawn, axis=1) - 2 * np.log(_SHARES[: len(drawn)])
    best = np.max(drawn - handicaps[:, None], axis=0)
    best = best if draws >= needed else extended(best, needed)
    return [
        against_null(cohort, *part, best + handicap, 1, search.alpha)
        for part, handicap in zip(parts, handicaps, strict=True)
    ]


def _conditions(cohort: Cohort, order: int) -> Conditions:
    conditions = conditions_of(cohort, order, _PLANS[order])
    smallest = min(round(_LEAST_SHARE * cohort.n), _AMPLE_GROUP) * (order > 1)
    return replace(conditions, smallest=max(smallest, conditions.smallest))


def _evidence(conditions: Conditions, scores: ModifierModel) -> Evidence:
    sample, sampling = searching.sample_of(conditions.cohort), conditions.cohort.response.sampling
    if sampling:
        return DesignEvidence(sample, [scores], sampling).over(conditions.ranges)
    return AdjustedEvidence(sample, [scores]).over(conditions.ranges)

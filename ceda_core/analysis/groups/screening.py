"""Which groups differ from the other patients by more than the best group in shuffled data?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ceda_core.analysis import searching
from ceda_core.analysis.results import risk_columns
from ceda_core.cohort.model import Cohort
from ceda_core.stats.counting.tables import all_sets
from ceda_core.stats.inference.risk import Risks
from ceda_core.stats.inference.shuffles import Candidates, groups_beyond_chance


@dataclass(frozen=True, eq=False)
class Screening:
    """Groups that beat the shuffles, whether or not each of their conditions is needed."""

    by_order: tuple[Candidates, ...]
    """Feature numbers refer to the `searchable` cohort; p-values allow for the whole search."""
    tried: int
    bars: tuple[tuple[float, float], ...]
    """For each order, the G that a group had to beat, and the most its follow-up check may be."""


def screen(cohort: Cohort, max_order: int | None, seed: int, alpha: float) -> Screening:
    """Test every group of at least `searching.MIN_GROUP` patients."""
    cohort = searching.searchable(cohort)
    searching.require_testable_rows(cohort)
    orders = searching.orders_to_search(cohort, max_order)
    evidence, shuffles = searching.evidence_of(cohort), searching.shuffles_for(alpha, len(orders))
    level = alpha / len(orders) * (1 + 1e-9)
    by_order, tried, bars = [], 0, []
    for order in orders:
        sets = all_sets(len(cohort.features), order)
        maxima = evidence.null_maxima(sets, searching.MIN_GROUP, shuffles, seed)
        found, tests = groups_beyond_chance(
            evidence.sample, sets, searching.MIN_GROUP, evidence.cell_statistics, maxima, level
        )
        checked = evidence.group_follow_up_check(found.sets, found.levels) * tests
        p_value = np.maximum(found.p_value, checked)
        adjusted = Candidates(found.sets, found.levels, found.counts, p_value * len(orders))
        by_order.append(adjusted.take(p_value <= level))
        tried += tests
        bars.append((float(np.quantile(maxima, max(1 - level, 0))), level / max(tests, 1)))
    return Screening(tuple(by_order), tried, tuple(bars))


def describe(cohort: Cohort, groups: Candidates) -> pd.DataFrame:
    """A row for each group: its conditions by name and in words, its size and its risk."""
    features = [tuple(cohort.features[f] for f in members) for members in groups.sets.tolist()]
    levels = [
        tuple(f.levels[level] for f, level in zip(members, codes, strict=True))
        for members, codes in zip(features, groups.levels.tolist(), strict=True)
    ]
    words = [
        tuple(f.describe(level) for f, level in zip(members, named, strict=True))
        for members, named in zip(features, levels, strict=True)
    ]
    return pd.DataFrame(
        {
            "features": pd.Series([tuple(f.name for f in fs) for fs in features], dtype=object),
            "levels": pd.Series(levels, dtype=object),
            "conditions": pd.Series(words, dtype=object),
            "order": groups.sets.shape[1],
            **risk_columns(risks_of(cohort, groups)),
        }
    )


def risks_of(cohort: Cohort, groups: Candidates) -> Risks:
    """Each group's own risk."""
    members = (
        np.all([cohort.features[f].codes == code for f, code in zip(*group, strict=True)], axis=0)
        for group in zip(groups.sets, groups.levels, strict=True)
    )
    return cohort.response.risks_of_rows(groups.counts, members)

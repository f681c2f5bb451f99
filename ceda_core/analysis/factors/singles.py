"""Single features against chance: by their levels, and by a trend or threshold if in order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.factors.weighing import Weighing, blanks, trend
from ceda_core.cohort.adjustment import held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.columns.steps import steps_of
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import all_sets
from ceda_core.stats.inference.evidence import Evidence
from ceda_core.stats.inference.null_models import null_model_of
from ceda_core.stats.inference.shuffles import chance_of_sets
from ceda_core.stats.inference.trends import pooled_share, trends
from ceda_core.stats.models.scores import TermBlock

IN_ORDER = 0.75
"""The share of an ordered feature's error rate that its trend and thresholds get."""
IN_ORDER_FOR_Q = 0.9
"""The same in its q-value."""
SMALL, MORE_DRAWS = 100_000, 899
"""A table of up to so many values gets so many draws for its trends, which steadies the verdict."""
AT_ONCE = 50
"""How many trends share a matrix under a design."""


@dataclass(frozen=True, eq=False)
class Singles:
    """What chance says of each feature."""

    mean_drop: Floats
    p_value: Floats
    """Allows for every single feature."""
    q_value: Floats
    shapes: pd.DataFrame
    """What `Ranking.trends` holds."""


def _has_two_values(feature: Feature) -> bool:
    return len(feature.levels) - (MISSING in feature.levels) == 2


@work.collecting_later()
def ordered_tests(cohort: Cohort, draws: int, seed: int) -> pd.DataFrame:
    """For each feature that is in order, or has two values, its trend and its best threshold."""
    cut = [(f, steps) for f in cohort.features if (steps := steps_of(f)) or _has_two_values(f)]
    if not cut:
        return pd.DataFrame(
            columns=["slope", "gap", "threshold", "cut", "stepped", "rises", "own_p", "p_value"]
        )
    codes = np.stack([(steps or each).codes for each, steps in cut])
    counts = np.array([steps.count if steps else 2 for _, steps in cut])
    matrix = held_equal(cohort.study.covariates, cohort.response)
    model = null_model_of(matrix, *cohort.response.stages()[0])
    levels = np.maximum(codes.max(axis=1) + 1, counts)
    found = trends(model, codes, levels, counts, 0 if cohort.response.sampling else draws, seed)
    if cohort.response.sampling:
        own = _by_design(cohort, [each for each, _ in cut])
        found = replace(found, stepped=np.zeros(len(own), bool), rises=found.slope > 0)
        found = replace(found, own_p=own, p_value=np.minimum(own * len(own), 1))
    best = [(s if first else None, first) for (_, s), first in zip(cut, found.first, strict=True)]
    columns = {
        "slope": found.slope,
        "gap": found.gap,
        "threshold": [steps.name(first, steps.count - 1) if steps else "" for steps, first in best],
        "cut": [s.bounds[first] if s and np.isinf(s.bounds[0]) else np.nan for s, first in best],
        "stepped": found.stepped,
        "rises": found.rises,
        "own_p": found.own_p,
        "p_value": found.p_value,
    }
    return pd.DataFrame(columns, [each.name for each, _ in cut])


def _by_design(cohort: Cohort, features: list[Feature]) -> Floats:
    """Each trend's p-value against how the clusters vary. They are too few to try thresholds."""
    weighing, added = Weighing(cohort, cohort.response.stages()[:1]), []
    for start in range(0, len(features), AT_ONCE):
        columns = (np.column_stack([trend(f), blanks(f)]) for f in features[start:][:AT_ONCE])
        added += weighing.of_blocks([TermBlock([each], ignored=[1]) for each in columns])
    return np.array([each.p_value for each in added])


def _by_levels(
    cohort: Cohort, evidence: Evidence, drops: Floats, draws: int, seed: int
) -> tuple[Floats, Floats, Floats]:
    """Each feature's mean drop by chance, its p-value among all features, and its own."""
    sets = all_sets(len(drops), 1)
    if cohort.response.sampling:
        chance = evidence.chance(sets, drops, draws, seed)
        return chance.mean_drop, chance.p_value, evidence.gain(sets, 0, seed)[1]
    null = evidence.null_drops(sets, draws, seed, "Comparing single features with chance")
    chance = chance_of_sets(lambda some, *_: null[some[:, 0]], sets, drops, draws, seed)
    roots = np.cbrt(np.column_stack([drops, null]).round(12))
    spread = roots.std(axis=1, keepdims=True)
    roots = (roots.mean(axis=1, keepdims=True) - roots) / np.where(spread > 1e-7, spread, np.inf)
    checked = evidence.follow_up_check(sets)
    own = np.maximum(pooled_share(roots[:, 0], roots[:, 1:]), checked)
    return chance.mean_drop, np.maximum(chance.p_value, checked * len(sets)), own


def judged(
    cohort: Cohort, evidence: Evidence, drops: Floats, level: float, draws: int | None, seed: int
) -> Singles:
    """Share `level` between the two kinds of test. Without `draws`, take as many as that needs."""
    further = draws
    draws = draws or max(searching.SHUFFLES, ceil(2 / level - 1e-9) - 1)
    further = further or max(draws, MORE_DRAWS * (cohort.n * len(drops) <= SMALL))
    # The second begins with much work in Python, which leaves a core to the first.
    both: list[Callable[[], Any]] = [
        partial(_by_levels, cohort, evidence, drops, draws, seed),
        partial(ordered_tests, cohort, further, seed),
    ]
    (mean_drop, p_value, own), shapes = work.in_threads(lambda test: test(), both)
    if len(shapes):
        # A p-value from draws moves in steps, so the levels' share is a whole number of those.
        at, steps = pd.Index(cohort.names).get_indexer(shapes.index), level * (draws + 1)
        wanted = 1 - IN_ORDER * len(at) / len(drops)
        share = max(min(round(wanted * steps), ceil(steps - 1.5)), 1) / steps
        if share < 1:
            shapes["p_value"] /= 1 - share
            p_value /= share
            p_value[at] = np.minimum(p_value[at], shapes["p_value"])
        own[at] = np.minimum(own[at] / (1 - IN_ORDER_FOR_Q), shapes["own_p"] / IN_ORDER_FOR_Q)
    q_value = q_values(np.minimum(own, 1))
    shapes["q_value"] = pd.Series(q_value, cohort.names)[shapes.index]
    return Singles(mean_drop, p_value, q_value, shapes)


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's, times Storey's estimate of the share of features that are noise.

    That share is read from the p-values above 0.05, which keeps it safe among features that go
    together (Blanchard and Roquain 2009).
    """
    noise = (1 + np.sum(p_values > searching.ALPHA)) / (len(p_values) * (1 - searching.ALPHA))
    falling, found = np.argsort(-p_values), np.empty(len(p_values))
    found[falling] = np.minimum.accumulate(p_values[falling] / np.linspace(1, 0, len(found), False))
    return np.maximum(found * min(noise, 1), p_values)

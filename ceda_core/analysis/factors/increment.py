"""What adds information beyond the features that are already known to matter?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.factors.ranking import rank
from ceda_core.analysis.standardising import effect_between
from ceda_core.cohort.adjustment import held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.stats.models.matrix import Indicators, ModelMatrix

MOST_SIZED = 100
"""How many of the best features get an effect size."""
_SIZES = ["lower", "higher", "lower_risk", "higher_risk", "ratio", "ratio_low", "ratio_high"]


@dataclass(frozen=True, eq=False, repr=False)
class Increments(Result):
    """Features by what they add to the given ones, best first.

    `table` has `features` (one name), `ce` (with the given features), `gain` (the fall in CE),
    `adjusted_gain` (less its mean by chance), `p_value` (allowing for every feature tried) and
    `adds`. Its size is given by its levels of `lower` and `higher` risk, their standardised
    `lower_risk` and `higher_risk`, and their odds or hazard `ratio`, `ratio_low` to `ratio_high`.
    For a number those are means, and their difference.
    """

    shown = ("features", "adjusted_gain", "p_value", "adds", "lower", "higher", "ratio")

    table: pd.DataFrame
    given: tuple[str, ...]
    ce: float
    """The CE of the given features alone."""
    entropy: float
    labels: dict[str, str]


def beyond(cohort: Cohort, given: Sequence[str] = (), seed: int = 0) -> Increments:
    """Rank every other feature by what it explains among patients who are alike in `given`.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        given: The features that are already known to matter. They join the covariates.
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
    held = cohort
    if given or not cohort.study.covariates:
        held = cohort.adjusted_for(each.name for each in searching.chosen(cohort, given))
    names = tuple(covariate.name for covariate in held.study.covariates)
    if all(feature.derived or feature.name in names for feature in held.features):
        raise CedaError("Every feature is among the given ones, so none is left to add.")
    ranking = work.reuse(rank, held, max_order=1, seed=seed)
    table = ranking.table[["features", "ce", "ce_drop", "adjusted_drop", "p_value"]]
    table = table.rename(columns={"ce_drop": "gain", "adjusted_drop": "adjusted_gain"})
    sizes = []
    if held.response.adverse is not None:
        matrix = held_equal(held.study.covariates, held.response)
        best = [held.feature(name) for (name,) in table["features"][:MOST_SIZED]]
        sizes = list(work.in_threads(partial(_size, held, matrix), best, "Estimating the effects"))
    table = table.assign(adds=ranking.table["role"] == "major").join(
        pd.DataFrame(sizes, columns=_SIZES)
    )
    whole = searching.sample_of(held).entropy
    return Increments(table, names, ranking.entropy, whole, cohort.labels)


def _size(cohort: Cohort, covariates: ModelMatrix, feature: Feature) -> tuple:
    """Between the two levels that differ most, leaving out Missing and small ones if possible."""
    matrix = covariates.plus([Indicators(feature.codes, len(feature.levels))])
    model, term = cohort.response.risk_model(matrix), len(covariates.widths)
    risks = model.standardised(term)
    sound = (risks.n >= searching.MIN_GROUP) & (np.array(feature.levels) != MISSING)
    levels = np.flatnonzero(sound if sound.sum() > 1 else risks.n > 0)
    lower, higher = ends = levels[np.argsort(risks.risk[levels], kind="stable")[[0, -1]]]
    ratios = effect_between(cohort, model.fit, lower, higher)
    return feature.levels[lower], feature.levels[higher], *risks.risk[ends], *ratios

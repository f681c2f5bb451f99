"""The effect in each level of each feature, and in bands of baseline risk."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.groups.cross_fitting import FOLDS
from ceda_core.analysis.main_effects import coding_of, shrunk_model
from ceda_core.analysis.treatment.estimates import effects
from ceda_core.analysis.treatment.pairs import ArmPair, arm_pairs, named_arms
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.stats.inference.contrasts import holm
from ceda_core.stats.models.fitting import FAINT_RIDGE, fit
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.survival import Floats, chi_square

_BANDS: dict[int, tuple[str, ...]] = {
    2: ("Lower half", "Higher half"),
    3: ("Lowest third", "Middle third", "Highest third"),
    4: ("Lowest quarter", "Second quarter", "Third quarter", "Highest quarter"),
}
_EVENTS_A_BAND = 25
_UNSETTLED = 0.1 / FAINT_RIDGE
"""A level's effect with more variance than this rests on the ridge, and not on its patients."""
_LEADING = ["arm", "feature", "label", "level", "prespecified"]


def subgroup_effects(cohort: Cohort, *, prespecified_only: bool = False) -> pd.DataFrame:
    """`TreatmentEffects.forest`."""
    named, pairs = named_arms(cohort).prespecified, work.reuse(arm_pairs, cohort).pairs
    parts, tests = [], []
    for pair in pairs:
        features = sorted(pair.cohort.features, key=lambda each: each.name not in named)
        features = [each for each in features if each.name in named or not prespecified_only]
        for done, feature in enumerate(features):
            work.report(f"Estimating the effect of {pair.arm} in subgroups", done / len(features))
            rows = effects(pair, feature.codes, len(feature.levels)).assign(level=feature.levels)
            own = {"feature": feature.name, "label": feature.label}
            parts.append(rows[rows["n"] > 0].assign(**own, prespecified=feature.name in named))
            tests.append((feature.name in named, _interaction(pair, feature)))
    if not parts:
        return pd.DataFrame(columns=[*_LEADING, "p_interaction", "p_adjusted"])
    family, alone = map(np.array, zip(*tests, strict=True))
    adjusted = np.empty(len(alone))
    for own_family in (family, ~family):
        adjusted[own_family] = holm(alone[own_family])
    table, sizes = pd.concat(parts, ignore_index=True), list(map(len, parts))
    table = table[[*_LEADING, *table.columns.drop(_LEADING)]]
    return table.assign(p_interaction=alone.repeat(sizes), p_adjusted=adjusted.repeat(sizes))


def _interaction(pair: ArmPair, feature: Feature) -> float:
    """Wald's p-value against one odds ratio, hazard ratio or difference in all its levels."""
    size = len(feature.levels)
    products = np.eye(size)[feature.codes] * pair.treated[:, None]
    matrix = ModelMatrix.of([Indicators(feature.codes, size), pair.held, products])
    likelihood = pair.as_randomised.likelihood(all_follow_up=True).robust()
    model = fit(matrix, likelihood, ridge=FAINT_RIDGE)
    own = np.eye(matrix.size)[matrix.span(2)]
    steps = np.diff(own[np.diag(model.inverse)[matrix.span(2)] < _UNSETTLED], axis=0)
    covariance, inverse = (steps @ each @ steps.T for each in (model.covariance, model.inverse))
    gaps = steps @ model.coefficients
    contrasts = replace(model, coefficients=gaps, covariance=covariance, inverse=inverse)
    # A sandwich can be narrow by luck in a small level, so the model's own test must agree.
    return max(contrasts.wald(np.arange(len(steps))), chi_square(gaps, inverse))


def risk_bands(cohort: Cohort, seed: int = 0) -> pd.DataFrame:
    """`TreatmentEffects.bands`."""
    parts = []
    for pair in work.reuse(arm_pairs, cohort).pairs:
        if (banded := work.reuse(baseline_bands, pair.cohort, seed=seed)) is None:
            continue
        (risk, band, names), counts = banded, pair.cohort.response.counts
        rows = effects(pair, band, len(names))
        rows.insert(1, "band", names)
        rows = rows[rows["n"] > 0]
        predicted = [np.average(risk, weights=counts * (band == at)) for at in rows.index]
        parts.append(rows.assign(predicted=predicted))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["arm", "band"])


def baseline_bands(
    cohort: Cohort, seed: int
) -> tuple[Floats, NDArray[np.intp], tuple[str, ...]] | None:
    """Each patient's risk and band, with the bands' names. None where there is no such risk.

    The model is blind to the arm, and to the patient's own outcome.
    """
    if not (cohort.features and cohort.response.measure.is_absolute):
        return None
    fold, coding = cohort.response.places(seed) % FOLDS, coding_of(cohort, "curves")
    matrix = coding.matrix([*cohort.features, *cohort.study.covariates], cohort.n)[0]

    def predicted(at: int) -> Floats | None:
        others = cohort.take(np.flatnonzero(fold != at))
        if others.response.problem():
            return None
        return shrunk_model(others, coding).risks(matrix.take(fold == at))

    risk, stage = np.empty(cohort.n), "Estimating each patient's baseline"
    for at, own in enumerate(work.in_threads(predicted, range(FOLDS), stage)):
        if own is None:
            return None
        risk[fold == at] = own
    size = int(np.clip(cohort.response.likelihood().informative // _EVENTS_A_BAND, 2, 4))
    return risk, np.searchsorted(np.quantile(risk, np.arange(1, size) / size), risk), _BANDS[size]

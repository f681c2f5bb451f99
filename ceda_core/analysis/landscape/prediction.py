"""One patient's risk, from a model of just what is known about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups.expectation import GROUP_VARIANCES
from ceda_core.analysis.main_effects import Bend, Coding, coding_of, shrunk_model
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.study import Study
from ceda_core.columns.feature import Feature
from ceda_core.stats.counting.tables import Indices, Tables, WeightCounter, all_sets
from ceda_core.stats.inference.shuffles import scan
from ceda_core.stats.models.risks import RiskModel
from ceda_core.stats.survival import Floats

PARTS = 10
_MOST_JOINTS, _MOST_CELLS, _MOST_COUNTED = 4, 100, 2e8


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fitted model, and where the patients that it was fitted to lie on it."""

    model: RiskModel
    coding: Coding
    patients: NDArray[np.intp]
    risks: NDArray[np.float32]

    def risk(self, patient: Sequence[Feature]) -> tuple[Floats, Floats, Floats]:
        """The risk with its 95% interval, from features that each hold the one patient."""
        row, _ = self.coding.matrix(patient, 1)
        predictors = self.model.predictors(row)
        slope = self.model.slopes(predictors)
        # No model has every interaction, so the patient's own combination may add a little.
        variance = self.model.variance(row.sums(slope), slope[0]) + GROUP_VARIANCES[0] * slope**2
        return self.model.with_interval(self.model.at(predictors), variance)

    def alike(self, risk: float, wanted: int) -> NDArray[np.intp]:
        """At least `wanted` patients whose risks are nearest. Ties are all taken."""
        gaps = np.abs(self.risks - risk)
        last = min(wanted, len(gaps)) - 1
        return self.patients[gaps <= np.partition(gaps, last)[last]]


def part_of(cohort: Cohort, seed: int) -> NDArray[np.intp]:
    """Each patient's tenth of the cohort, which keeps a cluster whole and ignores outcomes."""
    clusters = cohort.study.clusters
    unit = np.arange(cohort.n) if clusters is None else clusters.codes
    return np.random.default_rng(seed).permutation(unit.max() + 1)[unit] % PARTS


def predictor(
    cohort: Cohort,
    known: Sequence[str],
    binned: Sequence[str] = (),
    part: int | None = None,
    patient: int | None = None,
    seed: int = 0,
) -> Predictor | None:
    """Fit the `known` features, of which the `binned` are known only by their levels.

    A `part` of the patients, or one `patient`, is left out. None if the rest have nothing to fit.
    """
    work.report("Fitting the model of the outcome", 0)
    kept = np.flatnonzero((part_of(cohort, seed) != part) & (np.arange(cohort.n) != patient))
    features = (replace(f, values=None) if f.name in binned else f for f in cohort.features)
    given = tuple(f for f in features if f.name in known)
    # Nothing is compared here, so a covariate is one more thing that is known.
    rest = replace(cohort, features=given, study=Study()).take(kept)
    if rest.problem() or not rest.response.likelihood().informative:
        return None
    coding = coding_of(rest, "curves")
    model = shrunk_model(rest, coding)
    named = {f.name: f for f in rest.features if f.name in coding.trends}
    for order in (2, 3):
        if joints := _interacting(named, model, order):
            coding = replace(coding, joints=(*coding.joints, *joints))
            model = shrunk_model(rest, coding)
    if len(named) > 1:
        coding = replace(coding, bend=Bend.of(model.fit))
        model = shrunk_model(rest, coding)
    risks = model.risks(model.fit.matrix).astype(np.float32)
    return Predictor(model.without_matrix(), coding, kept, risks)


def _interacting(
    features: Mapping[str, Feature], model: RiskModel, order: int
) -> list[tuple[str, ...]]:
    """The few sets of features whose cells the model misses most, beyond chance."""
    names, at = list(features), model.fit.at
    if (
        not 0
        < comb(len(names), order) * len(at.weights)
        <= _MOST_COUNTED * (10 if order == 2 else 1)
    ):
        return []
    codes, levels = searching.arrays_of(features.values())
    sets = all_sets(len(names), order)
    if not len(sets := sets[levels[sets].prod(axis=1) <= _MOST_CELLS]):
        return []

    def p_values(tables: Tables, chunk: Indices) -> Floats:
        excess, weight = tables.counts.T
        # The added 1 keeps a single event in a tiny cell from counting for much.
        misfit = np.add.reduceat(excess**2 / (weight + 1), tables.offsets[:-1])
        df = levels[chunk].prod(axis=1) - 1 - (levels[chunk] - 1).sum(axis=1)
        return np.where(df > 0, chdtrc(np.maximum(df, 1), misfit), 1)

    counter = WeightCounter(codes, levels, np.column_stack([at.residuals, at.weights]))
    p_value = np.concatenate(list(scan(counter, sets, p_values)))
    best = np.argsort(p_value, kind="stable")[:_MOST_JOINTS]
    chosen = sets[best[p_value[best] <= searching.ALPHA / len(sets)]]
    return [tuple(names[member] for member in members) for members in chosen]

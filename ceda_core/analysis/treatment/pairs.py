"""Each arm with the control, and what makes the two comparable."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from ceda_core import text
from ceda_core.analysis import searching
from ceda_core.analysis.main_effects import coding_of, shrunk_model
from ceda_core.analysis.treatment import exposure
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.study import Arms
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.errors import CedaError
from ceda_core.responses.base import Response
from ceda_core.stats.design.sampling import Sampling
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fit, fit
from ceda_core.stats.models.likelihoods import Flags
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.survival import Floats

MIN_ARM = 10
"""The fewest patients in an arm that is compared."""
_UNEVEN = 0.001
"""The share of sound trials in which some feature may be taken for one that the arm changed."""
_FAR_APART = 0.5
"""A standardised difference that weights must get under."""


@dataclass(frozen=True, eq=False)
class ArmModel:
    """A model of the outcome in which the treatment has one effect for all."""

    fit: Fit
    index: Floats
    """Each patient's linear predictor under the control."""
    predicted: Floats
    """Each patient's risk under the control, then under the treatment: 2 × patients."""

    @property
    def unit(self) -> float:
        """What a coefficient of 1 is: a log ratio of 1, or a number's standard deviation."""
        return self.fit.likelihood.unit

    def over_all_follow_up(self, cohort: Cohort) -> Fit:
        """The same main effects, with the treatment's fitted to the events after a horizon too."""
        likelihood = cohort.response.likelihood(all_follow_up=True)
        if likelihood.informative == self.fit.likelihood.informative:
            return self.fit
        matrix = ModelMatrix.of([self.fit.matrix.term(1)])
        return fit(matrix, likelihood, ridge=FAINT_RIDGE, offset=self.index)


def arm_model(cohort: Cohort, treated: Flags) -> ArmModel:
    """With the covariates in full and every feature's main effect, shrunk."""
    arm = Feature("\0arm", "Arm", ("Control", "Treated"), treated.astype(np.uint8))
    held = replace(cohort, study=replace(cohort.study, covariates=(arm, *cohort.study.covariates)))
    model = shrunk_model(held, coding_of(held, "curves"))
    matrix = model.fit.matrix
    effects = np.stack([each.coefficients[matrix.span(1)] for each in model.fits])
    rest = model.predictors(matrix) - effects[:, arm.codes]
    under = [rest + effects[:, [code]] for code in (0, 1)]
    return ArmModel(model.fit, under[0][0], np.stack([model.at(each) for each in under]))


@dataclass(frozen=True, eq=False)
class ArmPair:
    """The patients of one arm and of the control."""

    arm: str
    cohort: Cohort
    """With only the features that were known before treatment."""
    treated: Flags
    model: ArmModel | None = None
    """Of what is held equal, if anything is."""
    propensity: Floats | None = None
    """Each patient's chance of the arm, if it was not randomised."""
    balance: pd.DataFrame | None = None
    overlap: pd.DataFrame | None = None

    @cached_property
    def widening(self) -> float:
        """Of a standard error, since each model fits its own patients too well."""
        if self.model is None:
            return 1.0
        model, models = self.model.fit, 1 + (self.propensity is not None)
        whole = model.matrix.gram(model.at.weights)
        used = np.sum(model.inverse * (whole - model.likelihood.absorbed(model.matrix, model.at)))
        return float((1 - np.clip((used - 2) / len(self.treated), 0, 0.5)) ** -models)

    @property
    def held(self) -> Floats:
        """A column that stands for all that is held equal, even among few patients; or none."""
        return np.empty((self.cohort.n, 0)) if self.model is None else self.model.index[:, None]

    @cached_property
    def as_randomised(self) -> Response:
        """The response, weighted so that the arms of an exposure are as alike as a trial's.

        A model of it that has `held` is doubly robust. If the propensity is right, it finds what it
        would in that trial. If `held` is right, the weights do no harm.
        """
        response, treated = self.cohort.response, self.treated
        if (chance := self.propensity) is None:
            return response
        share = np.average(treated, weights=response.counts)
        weights = response.counts * np.where(treated, share / chance, (1 - share) / (1 - chance))
        sampling = replace(
            response.sampling or Sampling.of(weights), weights=weights / weights.mean()
        )
        return response.following(sampling, response.case_control)


@dataclass(frozen=True, eq=False)
class ArmPairs:
    """Every arm that can be compared."""

    pairs: list[ArmPair]
    notes: list[str]
    """Which arms and features were left out, and why."""
    left_out: list[tuple[int, str]]
    """Numbers of patients who were, each with the rest of a sentence that says why."""


def named_arms(cohort: Cohort) -> Arms:
    """The cohort's arms, for an analysis that needs them and their control."""
    if (arms := cohort.study.arms) is None:
        raise CedaError(
            "No treatment is named. Name the column with each patient's arm: on the Data page, or "
            "with `treatment=ceda.Treatment(column, control=…)`."
        )
    if arms.control is None:
        raise CedaError(
            f"Say which arm of {arms.feature.label} is the control: "
            f"{text.listing(arms.names, 12, last=' or ')}. Choose it on the Treatment page, or "
            "give `control` (--control)."
        )
    return arms


def _in_arm(arms: Arms, name: str | None) -> Flags:
    return (np.array(arms.feature.levels) == name)[arms.feature.codes]


def _too_few(arms: Arms, name: str | None) -> str | None:
    if (n := int(_in_arm(arms, name).sum())) >= MIN_ARM:
        return None
    arm = f"The {'control ' * (name == arms.control)}arm “{name}” of {arms.feature.label}"
    size = f"has fewer than {MIN_ARM} patients" if n else "is empty"
    return f"{arm} {size} here, so it cannot be compared."


def arm_pairs(cohort: Cohort) -> ArmPairs:
    """Pair each arm with the control. One that cannot be is left out, unless it is the last."""
    arms = named_arms(cohort)
    searching.require_patients(cohort)
    searching.require_testable_rows(cohort)
    cohort.response.require_risk()
    if problem := _too_few(arms, arms.control):
        raise CedaError(problem)
    own, notes, left_out = arms.feature.name, [], []
    if unallocated := int(_in_arm(arms, MISSING).sum()):
        why = f"could not be compared, because their {arms.feature.label} is missing."
        left_out.append((unallocated, why))
    cohort = cohort.without(f.name for f in cohort.features if f.derived or f.name == own)
    if uneven := _uneven(cohort, arms):
        notes.append(
            f"The arms differ in {text.listing([f.label for f in uneven], last=' and ')} far more "
            "than randomisation allows, so no subgroup uses "
            f"{'it' if len(uneven) == 1 else 'them'}. That is as it should be for what was "
            "recorded after treatment. Otherwise adjust for it, or say that the arms were not "
            "randomised."
        )
    covariates = tuple(each for each in cohort.study.covariates if each.name != own)
    study = replace(cohort.study, covariates=covariates, arms=None)
    cohort = replace(cohort.without(f.name for f in uneven), study=study, records=None)
    pairs, problems = [], []
    for name in (name for name in arms.names if name != arms.control):
        try:
            pairs.append(_pair(cohort, arms, name, left_out))
        except CedaError as error:
            problems.append(str(error))
    if not pairs:
        only = (
            f"{arms.feature.label} has only one arm, “{arms.control}”: nothing to compare it with."
        )
        raise CedaError(" ".join(problems) or only)
    return ArmPairs(pairs, [*problems, *notes], left_out)


def _uneven(cohort: Cohort, arms: Arms) -> list[Feature]:
    """The features that randomising patients cannot have left so unequal."""
    if not arms.randomised or cohort.response.sampling or cohort.response.case_control:
        return []
    known, size = ~_in_arm(arms, MISSING), len(arms.feature.levels)

    def p_value(feature: Feature) -> float:
        cell = (feature.codes.astype(np.intp) * size + arms.feature.codes)[known]
        seen = np.bincount(cell, minlength=len(feature.levels) * size).reshape(-1, size)
        due = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(cell)
        df = (np.count_nonzero(due.any(axis=1)) - 1) * (np.count_nonzero(due.any(axis=0)) - 1)
        return float(chdtrc(max(df, 1), ((seen - due) ** 2 / np.maximum(due, 5)).sum()))

    offered = [f for f in cohort.features if f.name not in cohort.study.unsearched]
    return [f for f in offered if p_value(f) * len(offered) < _UNEVEN]


def _pair(cohort: Cohort, arms: Arms, name: str, left_out: list[tuple[int, str]]) -> ArmPair:
    if problem := _too_few(arms, name):
        raise CedaError(problem)
    rows = np.flatnonzero(_in_arm(arms, name) | _in_arm(arms, arms.control))
    pair = ArmPair(name, cohort.take(rows), _in_arm(arms, name)[rows])
    both = f"“{name}” and “{arms.control}”"
    if not arms.randomised and not pair.cohort.problem():
        pair = _made_alike(pair, both, left_out)
    if problem := pair.cohort.problem() or pair.cohort.study.untestable:
        raise CedaError(f"{both} cannot be compared. {problem}")
    if arms.randomised and not cohort.study.covariates:
        return pair
    held = pair.cohort.without(cohort.names) if arms.randomised else pair.cohort
    return replace(pair, model=arm_model(held, pair.treated))


def _made_alike(pair: ArmPair, both: str, left_out: list[tuple[int, str]]) -> ArmPair:
    """The patients of an exposure who could have been in either arm."""
    cohort, treated = pair.cohort, pair.treated
    chance = exposure.propensities(cohort, treated)
    kept = exposure.comparable(chance)
    before = cohort.response.counts
    after = before * kept / np.maximum(np.where(treated, chance, 1 - chance), 1e-9)
    sizes: NDArray = np.bincount(treated[kept], minlength=2)
    enough = kept.mean() > 0.5 and sizes.min() >= MIN_ARM
    balance = exposure.balance(cohort, treated, before, after if enough else before)
    limit = max(_FAR_APART, 4 * np.sqrt((1 / np.maximum(sizes, 1)).sum())) if enough else 0
    if not enough or balance["after"].max() > limit:
        worst = balance.nlargest(1, "after")["label"].item()
        raise CedaError(
            f"The arms {both} do not overlap: {worst}, above all, tells who is in which, so too "
            "few patients have a counterpart in the other arm. Keep only patients who could have "
            "had either, or leave out a feature that follows from the exposure."
        )
    if not kept.all():
        why = f"had almost no chance of the other arm, so {both} are compared without them."
        left_out.append((int((~kept).sum()), why))
    rows, overlap = np.flatnonzero(kept), exposure.overlap(chance, treated)
    return ArmPair(pair.arm, cohort.take(rows), treated[rows], None, chance[rows], balance, overlap)

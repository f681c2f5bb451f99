"""A regression's coefficients, and their estimates from one model or from many small ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from ceda_core import work
from ceda_core.cohort.terms import LevelTerm, numbers, reference_level, term_of, too_few_events
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.errors import CedaError
from ceda_core.responses.effects import Effect
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fit, fit
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.survival import Floats

ALIASED = "It repeats other terms of the model."
SEPARATED = "It separates those with the event from those without, so its ratio has no bound."
CONSTANT = "It does not vary among these patients."
DIVERGED = "The fit did not converge: some features may separate the outcomes completely."
MANY = 5_000
"""From so many patients on, those who are alike in a model of one feature are fitted as one."""
MOST_JACKKNIFED = 200
_FIGURES = ["coefficient", "ratio", "low", "high", "p_value"]


class Coefficient(NamedTuple):
    """A level against the reference level, or a number as a straight line."""

    feature: Feature
    words: str
    level: int | None = None
    spread: float = 1
    """The difference in a number over which its column rises by 1."""
    step: float = 1
    """The difference in a number that its ratio is given for."""
    reference: str | None = None

    @property
    def name(self) -> str | None:
        """Of its level."""
        return None if self.level is None else self.feature.levels[self.level]

    @property
    def is_missing(self) -> bool:
        """Whether it marks the patients who have no value."""
        return self.name == MISSING

    def column(self, rows: NDArray[np.intp]) -> Floats:
        """For some of the patients."""
        if self.level is not None:
            return (self.feature.codes[rows, None] == self.level).astype(float)
        some = self.feature.take(rows)
        return np.asarray(term_of(self.feature, df=1).code(some))[:, :1]


def coefficients_of(
    feature: Feature, likelihood: Likelihood, reference: str | None = None
) -> list[Coefficient]:
    """A feature's coefficients among these patients. One for missing values comes last."""
    term, filled = term_of(feature, df=1), np.flatnonzero(np.bincount(feature.codes))
    present = {int(code): feature.levels[code] for code in filled}
    if isinstance(term, LevelTerm):
        if reference not in (None, *present.values()):
            raise CedaError(f"No patient here has {reference!r} as their {feature.label}.")
        base = (
            feature.levels.index(reference) if reference else reference_level(feature, likelihood)
        )
        names = {code: "missing" if name == MISSING else name for code, name in present.items()}
        return [
            Coefficient(feature, f"{name} vs {names[base]}", code, reference=present[base])
            for code, name in names.items()
            if base in names and code != base
        ]
    missing = [Coefficient(feature, "missing vs known", max(present))] * term.marks_missing
    if len(term.knots) < 2:
        return missing
    values = numbers(feature)
    step = 10.0 ** round(np.log10(np.nanstd(values)))
    step = step if (np.floor(values) < values).any() else max(step, 1)
    words = f"per {step:,.10g} more"
    return [Coefficient(feature, words, None, np.ptp(term.knots), step), *missing]


class _Estimate(NamedTuple):
    """One feature in one model."""

    figures: Floats
    """Its coefficients × `_FIGURES`."""
    reasons: list[str]
    reason: str
    """Why the feature as a whole has no test."""
    p_value: float = np.nan
    drift: float = np.nan

    @classmethod
    def none(cls, size: int, reason: str) -> Self:
        return cls(np.full((size, len(_FIGURES)), np.nan), [reason] * size, reason)


@dataclass(frozen=True, eq=False)
class FeatureEstimates:
    """Of every feature, in the cohort's order."""

    each: list[_Estimate]
    drift: float = np.nan
    """The p-value against proportional hazards, if one model has them all."""

    @classmethod
    def none(cls, terms: dict[str, list[Coefficient]], reason: str) -> Self:
        """With every figure missing."""
        return cls([_Estimate.none(len(own), reason) for own in terms.values()])

    @property
    def problem(self) -> str | None:
        """Why no feature has an estimate, if none has."""
        reasons = [each.reason for each in self.each if each.reasons]
        return reasons[0] if all(reasons) else None

    @property
    def of_terms(self) -> pd.DataFrame:
        """A row for each coefficient."""
        table = pd.DataFrame(np.vstack([each.figures for each in self.each]), columns=_FIGURES)
        return table.assign(reason=[reason for each in self.each for reason in each.reasons])

    @property
    def of_features(self) -> pd.DataFrame:
        """A row for each feature."""
        rows = [(each.p_value, each.drift, each.reason) for each in self.each]
        return pd.DataFrame(rows, columns=["p_value", "ph_p_value", "reason"])


@dataclass(frozen=True, eq=False)
class Fitting:
    """Models of the patients at some `rows`, each with the `terms` of some features."""

    terms: dict[str, list[Coefficient]]
    rows: NDArray[np.intp]
    likelihood: Likelihood
    effect: Effect
    covariates: ModelMatrix | None = None
    spent: int = 0
    """How many coefficients the covariates count for."""

    def beside(self, covariates: ModelMatrix, spent: int) -> Self:
        """With covariates in every model."""
        return replace(self, covariates=covariates, spent=spent)

    def together(self, names: Sequence[str]) -> FeatureEstimates:
        """One model of all the features."""
        found, drift = self._model(names, names, checked=True)
        return FeatureEstimates([found[name] for name in self.terms], drift)

    def each_beside(
        self, held: Sequence[str], stage: str, *, checked: bool = True
    ) -> FeatureEstimates:
        """One model of the `held` features, and one for each other feature beside them."""
        owns = [held] * bool(held) + [[name] for name in self.terms if name not in held]

        def model(own: Sequence[str]) -> dict[str, _Estimate]:
            return self._model(list(dict.fromkeys([*held, *own])), own, checked=checked)[0]

        found = {
            name: e for each in work.in_threads(model, owns, stage) for name, e in each.items()
        }
        return FeatureEstimates([found[name] for name in self.terms])

    def each_alone(self, kind: str) -> FeatureEstimates:
        """A model for each feature, without any other."""
        return self.each_beside((), f"Fitting the {kind} {self.effect.noun}s", checked=False)

    def _model(
        self, names: Sequence[str], own: Sequence[str], *, checked: bool
    ) -> tuple[dict[str, _Estimate], float]:
        """Fit some features, and read off the `own` ones and the drift of them all."""
        # Marks of missing values come last, so that they give way first.
        terms = sorted((t for name in names for t in self.terms[name]), key=lambda t: t.is_missing)
        lack = too_few_events(self.likelihood, len(terms) + self.spent)
        if lack or not terms or not (model := self._fit(terms)):
            why = f"It {lack}." if lack else DIVERGED if terms else CONSTANT
            return {name: _Estimate.none(len(self.terms[name]), why) for name in own}, np.nan
        first, figures = model.matrix.size - len(terms), self._figures(terms, model)
        reasons = np.select([model.aliased, model.unbounded], [ALIASED, SEPARATED], "")[first:]
        found, blocks, wary = {}, [], _jackknifed(model) if checked else model
        for name in own:
            places = [at for at, term in enumerate(terms) if term.feature.name == name]
            tested = [at for at in places if not terms[at].is_missing] or places
            blocks.append(block := first + np.array([at for at in tested if not reasons[at]], int))
            reason = "" if len(block) else str(reasons[tested[0]]) if tested else CONSTANT
            because = reasons[places].tolist()
            found[name] = _Estimate(figures[places], because, reason, wary.wald(block))
        if not checked:
            return found, np.nan
        *drifts, whole = model.drift([*blocks, np.concatenate(blocks)])
        return {n: found[n]._replace(drift=p) for n, p in zip(own, drifts, strict=True)}, whole

    def _fit(self, terms: list[Coefficient]) -> Fit | None:
        """The terms after the covariates, so that they give way to them. None if the fit fails."""
        # The intercept is column 0. Cox's likelihood has no use for it, and leaves it aliased.
        rows, likelihood = self.rows, self.likelihood
        if not self.covariates and len(rows) > MANY and len({t.feature for t in terms}) == 1:
            feature = terms[0].feature
            kind = feature.codes if terms[0].level is not None else numbers(feature)
            some, likelihood = likelihood.pooled(pd.factorize(kind[rows], use_na_sentinel=False)[0])
            rows = rows[some]
        held = self.covariates or ModelMatrix.of([np.ones((len(rows), 1))])
        model = fit(held.plus([term.column(rows) for term in terms]), likelihood.robust())
        if model.likelihood.sampling and not likelihood.sampling:  # Robust without a design.
            model = _no_narrower_than_classical(model)
        own = slice(-len(terms), None)
        separated = model.unbounded[own].any() and not model.usable[own].any()
        return model if model.converged and not separated else None

    def _figures(self, terms: list[Coefficient], model: Fit) -> Floats:
        spread, step = np.array([(term.spread, term.step) for term in terms]).T
        own = slice(-len(terms), None)
        beta = np.where(model.usable, model.coefficients, np.nan)[own] / spread
        error = np.sqrt(np.where(model.usable, np.diag(model.covariance), np.nan))[own] / spread
        margin, sampling = model.critical * error, model.likelihood.sampling
        effects = (self.effect.of(step * (beta + side * margin)) for side in (0, -1, 1))
        p_value = 2 * stdtr(sampling.df if sampling else np.inf, -np.abs(beta / error))
        return np.column_stack([beta * self.effect.unit, *effects, p_value])


def _no_narrower_than_classical(model: Fit) -> Fit:
    """A few patients cannot show their own spread, so a robust error may only widen an interval."""
    n, robust = len(model.at.predictor), np.maximum(np.diag(model.covariance), 1e-300)
    scale = np.sqrt(np.maximum(np.diag(model.inverse) / robust, 1) * n / (n - model.usable.sum()))
    return replace(model, covariance=model.covariance * np.outer(scale, scale))


def _jackknifed(model: Fit) -> Fit:
    """With the covariance of leaving out each cluster, by one Newton step.

    A cluster draws the fit towards itself, so among few clusters the sandwich is too small.
    """
    design, matrix, weights = model.likelihood.sampling, model.matrix, model.at.weights
    if not design or len(design.stratum) > MOST_JACKKNIFED or design.df == len(weights) - 1:
        return model
    scores, whole = model.cluster_scores(matrix, design), matrix.gram(weights)
    whole += FAINT_RIDGE * np.eye(matrix.size)
    for cluster in design.occupied:
        rest = whole - matrix.gram(weights, np.flatnonzero(design.cluster == cluster))
        scores[cluster] = whole @ np.linalg.solve(rest, scores[cluster])
    return replace(model, covariance=model.inverse @ design.covariance(scores) @ model.inverse)

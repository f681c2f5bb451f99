"""One model of risk from all the features at once, each shrunk as far as the data ask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np

from ceda_core import work
from ceda_core.analysis.standardising import null_model
from ceda_core.cohort.adjustment import spline_df
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import NumberTerm, Term, numbers, term_of
from ceda_core.columns.feature import Feature
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fit
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.models.risks import RiskModel
from ceda_core.stats.models.shrinkage import shrunk_fit
from ceda_core.stats.survival import Floats

Detail = Literal["levels", "lines", "curves"]
"""What a number brings: its bins, also a trend in its raw values, or also a bend in that trend."""
MOST_FEATURES, MOST_LEVELS = 60, 500
"""A wider table gives the model only its strongest features."""
_BEND_RIDGE = 6.0
_KNOTS = (0.02, 0.275, 0.5, 0.725, 0.98)


@dataclass(frozen=True, eq=False)
class Trend:
    """Columns of unit spread from a number, whose far values count for less."""

    middle: float
    scale: float
    ends: tuple[float, float]
    curve: NumberTerm
    centre: Floats
    rotation: Floats
    """From the curve's columns to a line, then to bends that owe nothing to it."""

    @classmethod
    def of(cls, feature: Feature, *, bends: bool) -> Self | None:
        """None unless the feature has three numbers or more."""
        work.check()
        values = numbers(feature)
        known = values[np.isfinite(values)]
        if len(np.unique(known)) < 3:
            return None
        low, middle, high = np.quantile(known, [0.1, 0.5, 0.9])
        scale, ends = (high - low) or 2 * known.std(), (known.min(), known.max())
        eased = np.arcsinh((known - middle) / scale)
        knots = np.unique(np.quantile(eased, _KNOTS)) if bends else np.empty(0)
        curve = NumberTerm(knots if len(knots) > 2 else np.zeros(1), 0.0, marks_missing=False)
        plain = cls(middle, scale, ends, curve, np.zeros(1), np.eye(1))
        columns = plain._columns(known)
        spread = np.atleast_2d(np.cov(columns.T))
        root = np.linalg.cholesky(spread + 1e-6 * np.diag(np.diag(spread)))
        return replace(plain, centre=columns.mean(axis=0), rotation=np.linalg.inv(root).T)

    def _columns(self, values: Floats) -> Floats:
        eased = np.arcsinh((np.clip(values, *self.ends) - self.middle) / self.scale)
        curve = self.curve.code(Feature("", "", ("",), np.zeros(len(eased), np.uint8), eased))
        return np.column_stack([eased, curve[:, :-1]])

    def code(self, feature: Feature) -> list[Floats]:
        """The line, and any bends. A missing number stands at the mean of each."""
        values = numbers(feature)
        columns = (self._columns(np.nan_to_num(values)) - self.centre) @ self.rotation
        columns[np.isnan(values)] = 0
        return [part for part in (columns[:, :1], columns[:, 1:]) if part.shape[1]]


@dataclass(frozen=True, eq=False)
class Bend:
    """A column that lets effects add up to less, or more, at high risks than at low ones."""

    coefficients: Floats
    """Of an earlier fit of the other columns."""
    middle: float
    scale: float

    @classmethod
    def of(cls, model: Fit) -> Self:
        """With its turn where the patients say most."""
        at = model.at
        middle = np.average(at.predictor, weights=at.weights)
        return cls(model.coefficients, float(middle), float(max(at.predictor.std(), 0.5)))

    def code(self, matrix: ModelMatrix) -> Floats:
        """A hyperbola, which runs straight on both sides."""
        return (
            np.hypot(1, (matrix.predict(self.coefficients) - self.middle) / self.scale)[:, None] - 1
        )


@dataclass(frozen=True, eq=False)
class Coding:
    """How any patients' covariates and features become the model's columns."""

    covariates: dict[str, Term]
    left_out: int
    """How many features were too weak to enter."""
    trends: dict[str, Trend | None]
    """For each feature in the model. All of them have a term of levels too."""
    joints: tuple[tuple[str, ...], ...] = ()
    """Sets of those features that also have a term of their joint levels."""
    bend: Bend | None = None

    def matrix(self, patients: Sequence[Feature], n: int) -> tuple[ModelMatrix, list[list[int]]]:
        """The columns, and the terms that are a feature's first, refine one, or join several."""
        named = {feature.name: feature for feature in patients}
        terms: list[Indicators | Floats] = [Indicators(np.zeros(n, np.uint8), 1)]
        terms += [term.code(named[name]) for name, term in self.covariates.items()]
        first: list[int] = []
        further: list[int] = []
        for name, trend in self.trends.items():
            work.check()
            feature, at = named[name], len(terms)
            terms += trend.code(feature) if trend else []
            terms.append(Indicators(feature.codes, len(feature.levels)))
            first.append(at)
            further += range(at + 1, len(terms))
        joint = list(range(len(terms), len(terms) + len(self.joints)))
        for names in self.joints:
            shape = [len(named[name].levels) for name in names]
            cells = np.ravel_multi_index([named[name].codes for name in names], shape)
            terms.append(Indicators(np.asarray(cells), int(np.prod(shape))))
        matrix, families = ModelMatrix.of(terms), [first, further, joint]
        return matrix.plus([self.bend.code(matrix)]) if self.bend else matrix, families


def coding_of(cohort: Cohort, detail: Detail) -> Coding:
    """The covariates in full, and the main effect of each feature."""
    covariates = cohort.study.covariates
    held = {each.name for each in covariates}
    offered = [f for f in cohort.features if not f.derived and f.name not in held]
    features = _strongest(cohort, offered)
    df = spline_df(covariates, cohort.response.likelihood().informative)
    trends = {
        f.name: None if detail == "levels" else Trend.of(f, bends=detail == "curves")
        for f in features
    }
    return Coding({f.name: term_of(f, df) for f in covariates}, len(offered) - len(trends), trends)


def shrunk_model(cohort: Cohort, coding: Coding) -> RiskModel:
    """Fit a coding, in which all but the covariates are shrunk."""
    matrix, families = coding.matrix([*cohort.features, *cohort.study.covariates], cohort.n)
    fitter = partial(shrunk_fit, families=families, left_out=coding.left_out)
    ridge = np.full(matrix.size, FAINT_RIDGE)
    if coding.bend:
        ridge[-1] = _BEND_RIDGE
    return cohort.response.risk_model(matrix, ridge, fitter)


def _strongest(cohort: Cohort, features: list[Feature]) -> list[Feature]:
    levels = np.array([len(feature.levels) for feature in features])
    if len(features) <= MOST_FEATURES and levels.sum() <= MOST_LEVELS:
        return features
    at = null_model(cohort).at

    def strength(feature: Feature) -> float:
        excess, due = (np.bincount(feature.codes, each) for each in (at.residuals, at.weights))
        df = max(int(np.count_nonzero(due)) - 1, 1)
        # Wilson and Hilferty's normal score lets features with unlike numbers of levels compete.
        root = np.cbrt((excess**2 / np.maximum(due, 1e-9)).sum() / df)
        return float((root - 1 + 2 / (9 * df)) * np.sqrt(df))

    order = np.argsort([-strength(feature) for feature in features], kind="stable")[:MOST_FEATURES]
    return [features[at] for at in sorted(order[np.cumsum(levels[order]) <= MOST_LEVELS])]

"""Absolute risks from a fitted model: each patient's, and their mean with an interval."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ceda_core.stats.design.sampling import critical
from ceda_core.stats.inference.risk import Z95, Risks, wilson
from ceda_core.stats.models.fitting import Fit
from ceda_core.stats.models.likelihoods import Hazards
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.survival import Floats

AVERAGED = 4_000
"""The most patients whom a standardised risk is averaged over, spread evenly over their risks."""
MOST_INFLATION = 20
"""Two levels cannot be compared once the other terms multiply their contrast's variance by this."""


class RiskModel(ABC):
    """Fits of one matrix: the event's first, then that of any competing event."""

    log_odds_variance = 1.0
    """What a variance of 1 in log odds comes to in its predictor."""

    def __init__(self, fits: Sequence[Fit]) -> None:
        self.fits, self.fit = fits, fits[0]

    @abstractmethod
    def at(self, predictors: Floats) -> Floats:
        """The risks at some linear predictors, which have a row for each fit."""

    def predictors(self, matrix: ModelMatrix) -> Floats:
        """Fits × patients."""
        return np.stack([matrix.predict(each.coefficients) for each in self.fits])

    def risks(self, matrix: ModelMatrix) -> Floats:
        """The risk of each row of a matrix with the same terms."""
        return self.at(self.predictors(matrix))

    def slopes(self, predictors: Floats) -> Floats:
        """How fast each risk rises with the event's predictor."""
        nudge = np.eye(len(predictors), 1) * 1e-4
        return (self.at(predictors + nudge) - self.at(predictors - nudge)) / 2e-4

    @cached_property
    def _centre(self) -> tuple[Floats, float, Floats]:
        """The row at which the predictor is known best, its variance there, and its covariance
        with the coefficients, which only a design gives it."""
        model, weights = self.fit, self.fit.at.weights
        row = model.matrix.sums(weights) / weights.sum()
        if not (design := model.clusters(len(row))):
            return row, 1 / float(weights.sum()), np.zeros(len(row))
        own = design.totals(model.at.residuals[:, None]) / weights.sum()
        both = design.centred(np.hstack([own, model.cluster_scores(model.matrix, design)]))
        shared = both[:, 0] @ both
        return row, float(shared[0]), model.inverse @ shared[1:]

    def variance(self, gradient: Floats, slope: float) -> float:
        """Of a risk with this gradient in the coefficients and this slope in the predictor.

        Measuring from the centre lets one formula serve an intercept and a baseline hazard alike.
        A design's few degrees of freedom are allowed for, so a normal interval holds.
        """
        centre, level, shared = self._centre
        away = gradient - slope * centre
        variance = away @ self.fit.covariance @ away + slope**2 * level + 2 * slope * away @ shared
        return float(variance) * (self.fit.critical / Z95) ** 2

    def _margin(self, rows: NDArray[np.intp], influence: Floats, alone: float) -> float:
        """Of an estimate from some patients, whose variance would be `alone` without clusters."""
        margin = Z95 * np.sqrt(alone)
        if sampling := self.fit.likelihood.sampling:
            [variance], [df] = sampling.take(rows).variances(influence, np.zeros_like(rows), 1)
            margin = max(margin, critical(df) * np.sqrt(variance))
        return float(margin)

    @staticmethod
    def bounded(risk: Floats) -> Floats:
        """Just inside the values that it can take."""
        return np.clip(risk, 1e-9, 1 - 1e-9)

    @staticmethod
    def spread_at(risk: Floats) -> Floats:
        """The variance of one patient's outcome, up to a factor."""
        return risk * (1 - risk)

    @classmethod
    def with_interval(cls, risk: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
        """A risk and the ends of its 95% interval."""
        risk = cls.bounded(risk)
        return risk, *wilson(risk, _effective_size(risk, variance))

    def without_matrix(self) -> Self:
        """The model without its patients' rows, which are most of its size, for new patients."""
        light, none = copy(self), self.fit.matrix.take(np.arange(0))
        light._centre = self._centre
        RiskModel.__init__(light, [replace(each, matrix=none) for each in self.fits])
        return light

    def standardised(self, term: int) -> Risks:
        """For each level of a term of indicators, the mean risk if all patients had that level."""
        everyone, span = self.fit.matrix, self.fit.matrix.span(term)
        codes, size = everyone.codes(term), span.stop - span.start
        effects = np.stack([each.coefficients[span] for each in self.fits])
        rest = self.predictors(everyone) - effects[:, codes]
        kept = np.flatnonzero(self._separable(codes, span)[codes])
        shares = self.fit.likelihood.counts[kept]
        if len(kept) > AVERAGED:
            kept, shares = kept[_evenly(rest[0, kept], shares, AVERAGED)], np.ones(AVERAGED)
        shares = shares / shares.sum()
        matrix, rest = everyone.take(kept), rest[:, kept]
        n = np.bincount(codes, minlength=size)
        events = np.bincount(codes[self.fit.likelihood.events], minlength=size)
        risk, variance = np.full((2, size), np.nan)
        for level in np.flatnonzero(n):
            row = (np.arange(size) == level).astype(float)
            risk[level], variance[level] = self.averaged(matrix, shares, rest, span, row)
        return self._estimates(n, events, risk, variance)

    def averaged(
        self, matrix: ModelMatrix, shares: Floats, rest: Floats, span: slice, row: Floats
    ) -> tuple[float, float]:
        """The mean risk of some patients if all had `row` in one term, and its variance.

        `rest` has their predictors without that term, whose columns are `span`.
        """
        predictors = rest + np.array([[each.coefficients[span] @ row] for each in self.fits])
        slopes = self.slopes(predictors) * shares
        gradient = matrix.sums(slopes)
        gradient[span] = slopes.sum() * row
        return float(self.at(predictors) @ shares), self.variance(gradient, slopes.sum())

    def _estimates(self, n: NDArray, events: NDArray, risk: Floats, variance: Floats) -> Risks:
        # Where nobody had the event, or everybody, a model knows no more than the counts do.
        flat = (events == 0) | self.fit.likelihood.only_events(events, n)
        with np.errstate(invalid="ignore"):
            risk = np.where(flat, events / n, risk)
        low, high = wilson(risk, np.where(flat, n, _effective_size(risk, variance)))
        return Risks(n, events, risk, low, high, np.zeros(len(n), bool))

    def _separable(self, codes: NDArray[np.integer], span: slice) -> NDArray[np.bool_]:
        """The levels whose patients a risk is averaged over: those that the model can compare.

        Where two tests are blank in the same patients, it cannot say what a value of one would do
        for them, and they would only blur every level's risk.
        """
        covariance = self.fit.inverse[span, span]
        own = np.diag(covariance)
        alone = 1 / np.maximum(np.bincount(codes, self.fit.at.weights, len(own)), 1e-9)
        clear = own[:, None] + own - 2 * covariance < MOST_INFLATION * (alone[:, None] + alone)
        clear &= np.outer(*[np.bincount(codes, minlength=len(own)) > 0] * 2)
        best = clear[np.argmax(clear.sum(axis=1))]
        return best if best.sum() > 1 else np.ones(len(own), bool)

    @cached_property
    def _spread(self) -> Floats:
        """The predictors of a few patients, evenly spread over the risks of all."""
        predictors = self.predictors(self.fit.matrix)
        return predictors[:, _evenly(predictors[0], self.fit.likelihood.counts, 200)]

    def shifted(self, rows: NDArray[np.intp]) -> tuple[float, float, float, float, float]:
        """A group's standardised risk with its interval, its expected events, and observed ÷ those.

        The risk is everyone's, under the one shift in odds or hazards that fits the group's events.
        """
        model = self.fit
        events, counts = model.likelihood.events[rows], model.likelihood.counts[rows]
        due, seen = events - model.at.residuals[rows] / counts, counts @ events
        ratio = float(seen) / max(float(counts @ due), 1e-300)
        if not events.any() or (model.likelihood.binomial and events.all()):
            risk = float(events.any())
            least, most = wilson(np.array(risk), counts.sum() ** 2 / (counts @ counts))
            return risk, float(least), float(most), due.sum(), ratio
        shift, fitted = np.log(ratio), due * ratio
        slopes = fitted
        while model.likelihood.binomial:
            fitted = due * np.exp(shift) / (1 + due * np.expm1(shift))
            slopes = fitted * (1 - fitted) + 1e-12
            shift += (step := np.clip((seen - counts @ fitted) / (counts @ slopes), -1, 1))
            if abs(step) < 1e-3:
                break
        shares = counts / (counts @ slopes)
        margin = self._margin(rows, shares * (events - fitted), shares**2 @ slopes)
        nudge = np.eye(len(self.fits), 1)
        risk, low, high = (
            self.at(self._spread + nudge * (shift + k * margin)).mean() for k in (0, -1, 1)
        )
        return risk, low, high, due.sum(), ratio


def _evenly(values: Floats, counts: Floats, size: int) -> NDArray[np.intp]:
    """The positions of so many patients, at even steps of weight along their values."""
    order = np.argsort(values)
    passed = np.cumsum(counts[order])
    return order[
        np.searchsorted(passed, (2 * np.arange(size) + 1) * passed[-1] / (2 * size), "right")
    ]


def _effective_size(risk: Floats, variance: Floats) -> NDArray:
    return risk * (1 - risk) / np.maximum(variance, 1e-300)


class LogisticRisks(RiskModel):
    """The risk of a yes or no."""

    def at(self, predictors: Floats) -> Floats:
        return expit(predictors[0])


class CumulativeRisks(RiskModel):
    """The risk by the last of `times`, from a Cox model of each cause."""

    def __init__(self, fits: Sequence[Fit], times: Floats) -> None:
        super().__init__(fits)
        self._tops = np.array([[each.at.predictor.max()] for each in fits])
        self._steps = np.diff([_baseline(each, times) for each in fits], prepend=0).T

    def at(self, predictors: Floats) -> Floats:
        hazards = np.exp(np.clip(predictors - self._tops, -600, 50))
        risk, free = np.zeros(predictors.shape[1]), np.ones(predictors.shape[1])
        for step in self._steps:
            total = step @ hazards
            ending = -free * np.expm1(-total)
            risk += ending * step[0] * hazards[0] / np.maximum(total, 1e-300)
            free -= ending
        return risk


def _baseline(model: Fit, times: Floats) -> Floats:
    assert isinstance(model.likelihood, Hazards)
    return model.likelihood.baseline(model.at.predictor, times)

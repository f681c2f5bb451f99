"""Least squares as a likelihood, and the means that it predicts."""

from collections.abc import Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.design.sampling import Sampling
from ceda_core.stats.inference.risk import Z95, Risks
from ceda_core.stats.models.fitting import Fit
from ceda_core.stats.models.likelihoods import Evaluation, Likelihood
from ceda_core.stats.models.risks import RiskModel
from ceda_core.stats.survival import Floats

LEAST_VARIANCE = 1e-4
"""Of the residuals, so that a perfect fit still has a likelihood."""


class Normal(Likelihood):
    """A number, standardised so that priors suit any unit. Its variance is profiled out.

    A coefficient times `unit` is a difference of means. The residuals' variance is their mean
    square, so a covariance is too small by the share of patients that the coefficients use up.
    """

    binomial = of_events = False

    def __init__(self, values: Floats, sampling: Sampling | None = None) -> None:
        super().__init__(np.ones(len(values), bool), sampling)
        self.centre = float(np.average(values, weights=self.counts))
        self.unit = float(values.std()) or 1.0
        self._standard = (values - self.centre) / self.unit

    @property
    def observed(self) -> Floats:
        return self._standard

    def fitted(self, at: Evaluation) -> Floats:
        return at.predictor

    @property
    def informants(self) -> str:
        return "patients"

    def sides_in(self, events: NDArray, n: NDArray) -> NDArray:
        return n

    def shape(self, fitted: Floats) -> tuple[float, float]:
        return 0.0, 0.0

    def own_variance(self, scores: Floats) -> float:
        return float(scores @ scores)

    def moved(self, overall: float, step: Floats) -> Floats:
        return overall + step * self.unit

    def deviance(self, overall: float, step: Floats) -> Floats:
        return step**2

    def robust(self) -> Likelihood:
        own = copy(self)
        own.sampling = self.sampling or Sampling.of(np.ones(len(self.events)))
        return own

    def at(self, predictor: Floats) -> Evaluation:
        left, counts, n = self._standard - predictor, self.counts, self.counts.sum()
        variance = (counts * left) @ left / n + LEAST_VARIANCE
        height = float(-n * np.log(variance) / 2)
        return Evaluation(predictor, height, counts * left / variance, counts / variance)


class LinearMeans(RiskModel):
    """The mean of a number, in its own units."""

    log_odds_variance = 3 / np.pi**2

    def __init__(self, fits: Sequence[Fit], centre: float, unit: float) -> None:
        super().__init__(fits)
        self._origin, self._unit = centre, unit

    def at(self, predictors: Floats) -> Floats:
        return self._origin + self._unit * predictors[0]

    @staticmethod
    def bounded(risk: Floats) -> Floats:
        return risk

    @staticmethod
    def spread_at(risk: Floats) -> Floats:
        return np.ones(len(risk))

    @classmethod
    def with_interval(cls, risk: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
        margin = Z95 * np.sqrt(variance)
        return risk, risk - margin, risk + margin

    def _estimates(self, n: NDArray, events: NDArray, risk: Floats, variance: Floats) -> Risks:
        return Risks(n, events, *self.with_interval(risk, variance), np.zeros(len(n), bool))

    def shifted(self, rows: NDArray[np.intp]) -> tuple[float, float, float, float, float]:
        """The mean is everyone's, plus how far the group lies from its predictions."""
        left = self._unit * (self.fit.likelihood.observed - self.fit.at.predictor)[rows]
        counts = self.fit.likelihood.counts[rows]
        mean = self._origin + (shift := np.average(left, weights=counts))
        influence = counts * (left - shift) / counts.sum()
        alone = influence @ influence * len(rows) / max(len(rows) - 1, 1)
        margin = self._margin(rows, influence, alone)
        return mean, mean - margin, mean + margin, np.nan, np.nan

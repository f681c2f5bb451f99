"""Logistic and Cox models whose terms are all categorical.

Every level has its own coefficient, and a faint ridge settles what the data leave open. So empty
levels, copied features and levels without events need no special care, and only differences
between a term's coefficients mean anything.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import inv
from scipy.special import expit

from ceda_core import work
from ceda_core.stats.compiled import kernel
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices, starts_of

RIDGE = 0.01
"""The precision of a prior with a standard deviation of 10 on the log scale."""
MAX_STEPS = 40


@kernel
def _predict(columns: NDArray, coefficients: Floats) -> Floats:
    out = np.zeros(len(columns))
    for i in range(len(columns)):
        for column in columns[i]:
            out[i] += coefficients[column]
    return out


@kernel
def _sums(columns: NDArray, values: Floats, size: int) -> Floats:
    out = np.zeros(size)
    for i in range(len(columns)):
        for column in columns[i]:
            out[column] += values[i]
    return out


@kernel
def _upper_gram(columns: NDArray, weights: Floats, rows: Indices, size: int) -> Floats:
    out = np.zeros((size, size))
    for i in rows:
        active, weight = columns[i], weights[i]
        for a in range(len(active)):
            line = out[active[a]]
            for b in range(a, len(active)):
                line[active[b]] += weight
    return out


@kernel
def _risk_set_gram(
    columns: NDArray, hazards: Floats, latest_first: Indices, events: Floats, size: int
) -> Floats:
    """The sum over events of the outer product of the mean design row of those still at risk."""
    out, running, total = np.zeros((size, size)), np.zeros(size), 0.0
    for place, i in enumerate(latest_first):
        total += hazards[i]
        for column in columns[i]:
            running[column] += hazards[i]
        if events[place]:
            for a in range(size):
                scale = events[place] * running[a] / total**2
                for b in range(size):
                    out[a, b] += scale * running[b]
    return out


@dataclass(frozen=True)
class Design:
    """A model matrix of indicators, stored as each patient's one column in each term."""

    columns: NDArray[np.uint16]
    """Patients × terms."""
    starts: Indices
    """Term t has the columns from `starts[t]` up to `starts[t + 1]`."""

    @classmethod
    def of(cls, codes: Sequence[NDArray], levels: Sequence[int]) -> Self:
        """From each term's codes and number of levels."""
        starts = starts_of(levels)
        columns = np.array(codes, np.uint16).T + starts[:-1].astype(np.uint16)
        return cls(np.ascontiguousarray(columns), starts)

    @property
    def size(self) -> int:
        """The number of columns."""
        return int(self.starts[-1])

    @property
    def levels(self) -> Indices:
        """The number of columns in each term."""
        return np.diff(self.starts)

    def span(self, term: int) -> slice:
        """A term's columns."""
        return slice(self.starts[term], self.starts[term + 1])

    def codes(self, term: int) -> Indices:
        """Each patient's level of a term."""
        return self.columns[:, term] - self.starts[term]

    def plus(self, terms: Sequence[tuple[NDArray, int]]) -> Self:
        """The design with more terms, each given by its codes and number of levels."""
        codes = [self.codes(term).astype(np.uint16) for term in range(len(self.levels))]
        return self.of(codes + [t[0] for t in terms], [*self.levels, *(t[1] for t in terms)])

    def sums(self, values: Floats) -> Floats:
        """X'v."""
        return _sums(self.columns, values, self.size)

    def gram(self, weights: Floats, rows: Indices | None = None) -> Floats:
        """X'WX over some patients, or all."""
        rows = np.arange(len(weights)) if rows is None else rows
        upper = _upper_gram(self.columns, weights, rows, self.size)
        return upper + np.triu(upper, 1).T


@dataclass(frozen=True)
class Point:
    """A likelihood at one linear predictor, with each patient's score and information."""

    predictor: Floats
    log_likelihood: float
    residuals: Floats
    weights: Floats


class Outcome(ABC):
    """What a model explains."""

    events: NDArray[np.bool_]

    @property
    @abstractmethod
    def informative(self) -> int:
        """The count that limits how many coefficients can be estimated."""

    @abstractmethod
    def at(self, predictor: Floats) -> Point:
        """The likelihood at a linear predictor."""

    def information(self, design: Design, point: Point) -> Floats:
        """The Fisher information of the coefficients."""
        return design.gram(point.weights)


class Odds(Outcome):
    """An event that happened or did not."""

    def __init__(self, events: NDArray[np.bool_]) -> None:
        self.events = events

    @property
    def informative(self) -> int:
        return int(min(self.events.sum(), (~self.events).sum()))

    def at(self, predictor: Floats) -> Point:
        risk = expit(predictor)
        fit = -np.logaddexp(0, np.where(self.events, -predictor, predictor)).sum()
        return Point(predictor, float(fit), self.events - risk, risk * (1 - risk))


class Hazards(Outcome):
    """Cox's partial likelihood, with Breslow's ties. Weights are patients' expected events."""

    def __init__(self, time: Floats, events: NDArray[np.bool_]) -> None:
        self.events = events
        self._slot = np.unique(time, return_inverse=True)[1]
        self._ended = np.bincount(self._slot, events)
        self._latest_first = np.argsort(-self._slot, kind="stable")
        self._events_by_place = np.zeros(len(time))
        self._events_by_place[np.cumsum(np.bincount(self._slot)[::-1]) - 1] = self._ended[::-1]

    @property
    def informative(self) -> int:
        return int(self.events.sum())

    def at(self, predictor: Floats) -> Point:
        predictor = np.maximum(predictor - predictor.max(), -200)
        hazards = np.exp(predictor)
        at_risk = np.cumsum(np.bincount(self._slot, hazards)[::-1])[::-1]
        expected = hazards * np.cumsum(self._ended / at_risk)[self._slot]
        fit = predictor[self.events].sum() - (self._ended * np.log(at_risk)).sum()
        return Point(predictor, float(fit), self.events - expected, expected)

    def information(self, design: Design, point: Point) -> Floats:
        risk_sets = np.exp(point.predictor), self._latest_first, self._events_by_place
        return design.gram(point.weights) - _risk_set_gram(design.columns, *risk_sets, design.size)


@dataclass(frozen=True)
class Model:
    """A fitted model."""

    design: Design
    outcome: Outcome
    coefficients: Floats
    covariance: Floats
    point: Point


def fit(design: Design, outcome: Outcome, start: Floats | None = None) -> Model:
    """Newton's method with step halving, which the ridge makes converge on any data."""

    def evaluate(coefficients: Floats) -> tuple[Point, float]:
        point = outcome.at(_predict(design.columns, coefficients))
        return point, point.log_likelihood - RIDGE * float(coefficients @ coefficients) / 2

    coefficients = np.zeros(design.size) if start is None else start
    point, merit = evaluate(coefficients)
    for _ in range(MAX_STEPS):
        work.check()
        information = outcome.information(design, point) + RIDGE * np.eye(design.size)
        score = design.sums(point.residuals) - RIDGE * coefficients
        step = np.linalg.solve(information, score)
        if score @ step < 1e-6:
            break
        while (tried := evaluate(coefficients + step))[1] < merit - 1e-6:
            step /= 2
        coefficients, (point, merit) = coefficients + step, tried
    return Model(design, outcome, coefficients, inv(information), point)

"""The logistic likelihood and Cox's, as functions of a linear predictor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, rel_entr

from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.design.sampling import Sampling
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.survival import Floats, chi_square

Flags = NDArray[np.bool_]
TIMES_AT_ONCE = 4096
"""How many risk sets are held in memory together."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A likelihood at one linear predictor, with each patient's score and information."""

    predictor: Floats
    log_likelihood: float
    residuals: Floats
    """Observed minus expected events, times the likelihood's `counts`."""
    weights: Floats


class Likelihood(ABC):
    """What a model explains."""

    binomial: ClassVar[bool]
    """Whether a patient's expected events are a chance, and not a Poisson mean."""
    of_events: ClassVar[bool] = True
    """False for a number: every patient then counts in `events`, and effects are differences."""
    unit = 1.0
    """What a predictor of 1 stands for."""

    def __init__(self, events: Flags, sampling: Sampling | None = None) -> None:
        self.events, self.sampling = events, sampling
        self.counts = sampling.counts if sampling else np.broadcast_to(1.0, len(events))
        """Each patient's weight."""

    @property
    def observed(self) -> Floats:
        """What each patient had, on the scale of `fitted`."""
        return self.events.astype(float)

    def fitted(self, at: Evaluation) -> Floats:
        """What a model expects of each patient."""
        return self.events - at.residuals / self.counts

    @property
    def informative(self) -> int:
        """The count that limits how many coefficients can be estimated."""
        return int(self.events.sum())

    @property
    def informants(self) -> str:
        """Who those are."""
        side = "with" if self.informative == self.events.sum() else "without"
        return f"patients {side} the event"

    def sides_in(self, events: NDArray, n: NDArray) -> NDArray:
        """The smaller side in each of some groups, which limits how steady its effect is."""
        return np.minimum(events, n - events)

    def only_events(self, events: NDArray, n: NDArray | int) -> Flags:
        """Which groups have so many events that their effect has no upper bound."""
        return (events == n) & self.binomial

    def shape(self, fitted: Floats) -> tuple[Floats | float, Floats | float]:
        """How fast an outcome's variance grows with the predictor, and how that growth bends."""
        return 1.0, 0.0

    def own_variance(self, scores: Floats) -> float:
        """Of a sum of centred scores, where patients can vary more than the model says. Else 0."""
        return 0.0

    def moved(self, overall: float, step: Floats) -> Floats:
        """The overall risk or mean, after one step of a group's score over its information."""
        return 1 - (1 - overall) ** np.maximum(1 + step, 0)

    def deviance(self, overall: float, step: Floats) -> Floats:
        """Of such a step, for each unit of information."""
        return 2 * (rel_entr(np.maximum(1 + step, 0), 1) - step)

    def robust(self) -> "Likelihood":
        """One whose variances hold even if patients' outcomes spread unequally."""
        return self

    def pooled(self, kind: Indices) -> tuple[Indices, "Likelihood"]:
        """Rows that can stand for all, in a model that tells patients apart only by `kind`."""
        return np.arange(len(kind)), self

    @abstractmethod
    def at(self, predictor: Floats) -> Evaluation:
        """The likelihood at a linear predictor."""

    def thinned(self, rows: Indices) -> "Likelihood | None":
        """That of some patients, without any design, if a fit is quicker for starting from it."""
        return None

    def absorbed(self, matrix: ModelMatrix, at: Evaluation) -> Floats | float:
        """What an unknown baseline takes from X'WX. The rest is the coefficients' information."""
        return 0.0

    def scores_by(self, matrix: ModelMatrix, at: Evaluation, groups: Indicators) -> Floats:
        """Groups × columns: the sums of the patients' influence on the score."""
        return matrix.sums_by(groups, at.residuals)

    def drift(
        self, matrix: ModelMatrix, at: Evaluation, covariance: Floats, blocks: Sequence[Indices]
    ) -> Floats:
        """For each block of columns, the p-value against its ratios being constant over time."""
        return np.full(len(blocks), np.nan)


class Odds(Likelihood):
    """An event that happened or did not."""

    binomial = True

    @property
    def informative(self) -> int:
        return int(min(self.events.sum(), (~self.events).sum()))

    def shape(self, fitted: Floats) -> tuple[Floats, Floats]:
        return 1 - 2 * fitted, fitted * (1 - fitted)

    def moved(self, overall: float, step: Floats) -> Floats:
        return np.clip(overall + step * overall * (1 - overall), 0, 1)

    def deviance(self, overall: float, step: Floats) -> Floats:
        risk = self.moved(overall, step)
        both = rel_entr(risk, overall) + rel_entr(1 - risk, 1 - overall)
        return 2 * both / (overall * (1 - overall))

    def pooled(self, kind: Indices) -> tuple[Indices, Likelihood]:
        if self.sampling:
            return super().pooled(kind)
        counts = np.bincount(alike := 2 * kind + self.events)
        rows = np.zeros(len(counts), np.intp)
        rows[alike] = np.arange(len(kind))
        fewer = Odds(self.events[rows := rows[counts > 0]])
        fewer.counts = counts[counts > 0].astype(float)
        return rows, fewer

    def thinned(self, rows: Indices) -> Likelihood:
        return Odds(self.events[rows])

    def at(self, predictor: Floats) -> Evaluation:
        risk = expit(predictor)
        heights = np.log(np.maximum(np.abs(~self.events - risk), 1e-300))
        counts, residuals, weights = self.counts, self.events - risk, risk * (1 - risk)
        if any(counts.strides):  # Else they are all 1.
            heights, residuals, weights = heights * counts, residuals * counts, weights * counts
        return Evaluation(predictor, float(heights.sum()), residuals, weights)


class Hazards(Likelihood):
    """Cox's partial likelihood, with Efron's ties. Weights are patients' expected events."""

    binomial = False

    def __init__(self, time: Floats, events: Flags, sampling: Sampling | None = None) -> None:
        super().__init__(events, sampling)
        times = self._times = np.unique(time[events])
        # Slots count event times from the last, so a patient is at risk in their own and all
        # after it. A further slot holds those who left before the first event.
        self._slots = len(times) + 1
        self._slot = len(times) - np.searchsorted(times, time, "right")
        self._by_slot = np.argsort(self._slot, kind="stable")
        self._at = np.sort(self._slot[events])
        # The j-th of d tied events meets a risk set that has lost j/d of each of them.
        place = np.arange(len(self._at)) - np.searchsorted(self._at, self._at)
        tied = np.bincount(self._at)[self._at]
        self._gone, self._seen = place / tied, self.counts * events
        # Each of them counts for their mean weight.
        self._mass = np.bincount(self._slot, self._seen)[self._at] / tied

    def thinned(self, rows: Indices) -> Likelihood | None:
        events = self.events[rows]
        return Hazards(-self._slot[rows].astype(float), events) if events.any() else None

    def _per_slot(self, of_events: Floats | None = None) -> Floats:
        return np.bincount(self._at, of_events, self._slots).astype(float)

    def _risk_sets(self, predictor: Floats) -> tuple[Floats, Floats]:
        """Each patient's weighted relative hazard, and the total that each event meets."""
        hazards = np.exp(np.maximum(predictor - predictor.max(), -600)) * self.counts
        present = np.cumsum(np.bincount(self._slot, hazards))
        tied = np.bincount(self._slot, hazards * self.events)
        return hazards, present[self._at] - self._gone * tied[self._at]

    def _met(self, jumps: Floats) -> Floats:
        """Each patient's sum of the events' jumps, as far as they were at risk."""
        whole = np.cumsum(self._per_slot(jumps)[::-1])[::-1]
        return whole[self._slot] - self.events * self._per_slot(jumps * self._gone)[self._slot]

    def at(self, predictor: Floats) -> Evaluation:
        hazards, totals = self._risk_sets(predictor)
        own = self._seen @ np.maximum(predictor - predictor.max(), -600)
        expected = hazards * self._met(self._mass / totals)
        height = float(own - self._mass @ np.log(totals))
        return Evaluation(predictor, height, self._seen - expected, expected)

    def baseline(self, predictor: Floats, times: Floats) -> Floats:
        """The cumulative hazard by each of `times`, of a patient with the largest predictor."""
        jumps = self._per_slot(self._mass / self._risk_sets(predictor)[1])[::-1]
        return np.cumsum(jumps)[np.searchsorted(self._times, times, "right")]

    def absorbed(self, matrix: ModelMatrix, at: Evaluation, factor: Floats | float = 1) -> Floats:
        """The sum over events of `factor` times the outer product of the risk set's mean row."""
        hazards, totals = self._risk_sets(at.predictor)
        present, of_events = np.cumsum(np.bincount(self._slot, hazards)), hazards * self.events
        share = factor * self._mass * (present[self._at] / totals) ** 2
        a, b, c = (self._per_slot(share * self._gone**power)[:, None] for power in range(3))
        out, later = np.zeros((matrix.size, matrix.size)), np.zeros(matrix.size)
        for first in range(0, self._slots - 1, TIMES_AT_ONCE):
            some = slice(first, min(first + TIMES_AT_ONCE, self._slots - 1))
            ends = np.searchsorted(self._slot, [first, some.stop], sorter=self._by_slot)
            rows = self._by_slot[slice(*ends)]
            slots = Indicators(self._slot - first, some.stop - first)
            sums = later + np.cumsum(matrix.sums_by(slots, hazards, rows), axis=0)
            later, means = sums[-1], sums / present[some, None]
            tied = matrix.sums_by(slots, of_events, rows) / present[some, None]
            out += means.T @ (a[some] * means - b[some] * tied)
            out += tied.T @ (c[some] * tied - b[some] * means)
        return out

    def scores_by(self, matrix: ModelMatrix, at: Evaluation, groups: Indicators) -> Floats:
        """A patient's row counts as far as it differs from the mean row of each risk set."""
        hazards, totals = self._risk_sets(at.predictor)
        slots, gone = Indicators(self._slot, self._slots), self._gone
        present = np.cumsum(matrix.sums_by(slots, hazards), axis=0)
        tied = matrix.sums_by(slots, hazards * self.events)

        def means(factor: Floats) -> Floats:
            each = (self._per_slot(factor * k / totals)[:, None] for k in (1, gone))
            return next(each) * present - next(each) * tied

        def spread(values: Floats) -> csr_array:
            return csr_array((values, (groups.codes, self._slot)), (groups.size, self._slots))

        jumps = self._mass / totals
        met = spread(hazards) @ np.cumsum(means(jumps)[::-1], axis=0)[::-1]
        met -= spread(hazards * self.events) @ means(jumps * gone)
        own = spread(self._seen) @ means(1 / np.bincount(self._at)[self._at])
        return super().scores_by(matrix, at, groups) - own + met

    @np.errstate(all="ignore")
    def drift(
        self, matrix: ModelMatrix, at: Evaluation, covariance: Floats, blocks: Sequence[Indices]
    ) -> Floats:
        """Grambsch and Therneau's score test, on the Kaplan-Meier scale of time.

        It has no form for a design.
        """
        if self.sampling:
            return super().drift(matrix, at, covariance, blocks)
        hazards, totals = self._risk_sets(at.predictor)
        staying = 1 - self._per_slot() / np.cumsum(np.bincount(self._slot, minlength=self._slots))
        clock = 1 - np.append(np.cumprod(staying[:0:-1])[::-1], 1)
        clock -= clock[self._at].mean()

        def information(factor: Floats) -> Floats:
            gram = matrix.gram(hazards * self._met(factor / totals))
            return gram - self.absorbed(matrix, at, factor)

        when = clock[self._at]
        score = matrix.sums(clock[self._slot] * self.events - hazards * self._met(when / totals))
        cross = information(when)
        variance = information(when**2) - cross @ covariance @ cross.T
        if not np.isfinite(variance).all() or self._slots <= 2:
            return np.full(len(blocks), np.nan)
        return np.array([chi_square(score[b], variance[np.ix_(b, b)]) for b in blocks])

"""What each patient's outcome would be if no feature mattered, and draws of such outcomes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ceda_core import work
from ceda_core.stats.compiled import inner, kernel
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import (
    Counter,
    Indices,
    PatientBits,
    PatientCounter,
    WeightCounter,
    starts_of,
)
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fit, fit
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import Indicators, ModelMatrix

SIZE, SEEN, DUE, WEIGHT, SQUARE, BASIS = range(6)
"""Scores' columns: patients, observed, expected, information, squared residual, then a basis."""
DRAWN_VALUES = 20_000_000
"""How many drawn events or scores are held at once."""
_SUMMED_AT_ONCE = 1_000_000
_NEAR = 0.1
"""Below this squared relative gap, a deviance's series is right to eight digits."""


class NullModel(ABC):
    """Patients' scores once the terms of a matrix are fitted."""

    n: int
    explained: float = 0.0
    """The log likelihood that the terms gain over an intercept."""
    batch: int
    """How many draws fit in memory together."""
    basis: Floats
    """Patients × directions that span the terms, each with an information of 1."""

    @abstractmethod
    def given(self, terms: Sequence[Indicators] = ()) -> Floats:
        """The columns up to `BASIS`, with some more terms held equal too."""

    @abstractmethod
    def drawn(
        self, codes: NDArray[np.uint8], levels: Indices, draws: int, rng: np.random.Generator
    ) -> tuple[Counter, Floats]:
        """A counter of `SEEN` in each draw, and how far each would move the fit: basis × draws."""

    @abstractmethod
    def deviances_of(self, seen: Floats, moved: Floats, scores: Floats) -> Floats:
        """Cells × draws, on the scale of a chi-square. `DUE` is that of `scores` plus `moved`."""

    def deviances(self, scores: Floats) -> Floats:
        """Each cell's deviance as observed."""
        seen = np.ascontiguousarray(scores[:, [SEEN]])
        return self.deviances_of(seen, np.zeros_like(seen), np.ascontiguousarray(scores))[:, 0]

    def within(self, cells: Floats, parents: Floats) -> Floats:
        """Cells' scores, once what their parents have beyond their due is shared by information."""
        cells, part = cells[:, :BASIS].copy(), cells[:, WEIGHT] / (parents[:, WEIGHT] + 1e-300)
        cells[:, DUE] += part * (parents[:, SEEN] - parents[:, DUE])
        return cells

    def unevenness(self, groups: Floats, wholes: Floats) -> Floats | float:
        """How many times the variance of groups against their rest exceeds the model's, or 1."""
        return 1.0


def null_model_of(matrix: ModelMatrix, rows: Indices, likelihood: Likelihood) -> NullModel:
    """For one stage of a response, which has these `rows` of the matrix."""
    if likelihood.of_events:
        return EventModel(matrix, rows, likelihood)
    return NumberModel(matrix, likelihood.observed, likelihood.counts)


def _basis(matrix: ModelMatrix, weights: Floats) -> Floats:
    sizes, directions = np.linalg.eigh(matrix.gram(weights))
    kept = sizes > max(1e-6, 1e-11 * sizes[-1])
    basis = np.empty((len(weights), kept.sum()))
    for at, direction in enumerate((directions[:, kept] / np.sqrt(sizes[kept])).T):
        basis[:, at] = matrix.predict(np.ascontiguousarray(direction))
    return basis


@inner
def _add_deviances(counts: Floats, dues: Floats, scale: float, out: Floats) -> None:
    """Add count · log(count / due) + due − count, scaled.

    Near the due that is a short series (Loader 2000), which is many times quicker than the log.
    """
    far = 0
    for draw in range(len(out)):
        count, gap = counts[draw], counts[draw] - dues[draw]
        v = gap / (count + dues[draw])
        s = v * v
        rest = 1 / 3 + s * (
            1 / 5 + s * (1 / 7 + s * (1 / 9 + s * (1 / 11 + s * (1 / 13 + s / 15))))
        )
        out[draw] += scale * v * (gap + 2 * count * s * rest) if s < _NEAR else 0.0
        far += not s < _NEAR
    for draw in range(len(out) if far else 0):
        count, due = counts[draw], dues[draw]
        v = (count - due) / (count + due)
        if not v * v < _NEAR:
            logged = count * np.log(count / due) if count > 1e-9 else 0.0
            out[draw] += scale * max(logged + due - count, 0)


@kernel
def _deviances(seen: Floats, moved: Floats, scores: Floats, binomial: bool) -> Floats:
    """Cells × draws: a squared residual in the units of a cell's variance, by its deviance.

    Expected events are those of `scores` plus `moved`. A cell's patients differ in risk, so its
    variance is below that of a binomial with the same mean.
    """
    out, draws = np.zeros(seen.shape), seen.shape[1]
    counts, dues = np.empty(draws), np.empty(draws)
    for cell in range(len(seen)):
        n, base = scores[cell, SIZE], scores[cell, DUE]
        if scores[cell, WEIGHT] < 1e-9:
            continue
        scale = 2 * (base * (1 - base / n) if binomial else base) / scores[cell, WEIGHT]
        most = n - 0.05 * (n - base) if binomial else np.inf
        for draw in range(draws):
            counts[draw] = seen[cell, draw]
            dues[draw] = min(max(base + moved[cell, draw], 0.05 * base), most)
        for _ in range(1 + binomial):
            _add_deviances(counts, dues, scale, out[cell])
            # Then the same for those without the event.
            for draw in range(draws):
                counts[draw], dues[draw] = n - counts[draw], n - dues[draw]
    return out


class EventModel(NullModel):
    """Expected events. Null draws are outcomes from the model."""

    def __init__(self, matrix: ModelMatrix, rows: Indices, likelihood: Likelihood) -> None:
        self.n, self.rows, self.binomial = len(matrix.dense), rows, likelihood.binomial
        own = matrix if len(rows) == self.n else matrix.take(rows)
        self.fit = fit(own, likelihood, ridge=FAINT_RIDGE)
        self.batch = max(DRAWN_VALUES // int(likelihood.events.sum() + 1), 1)
        share = np.average(likelihood.events, weights=likelihood.counts)
        plain = likelihood.at(np.full(len(rows), np.log(share / max(1 - share, 1e-12))))
        self.explained = max(self.fit.at.log_likelihood - plain.log_likelihood, 0)

    @cached_property
    def basis(self) -> Floats:  # type: ignore[override]
        own = _basis(self.fit.matrix, self.fit.at.weights)
        basis = np.zeros((self.n, own.shape[1]))
        basis[self.rows] = own
        return basis

    def _scores(self, model: Fit) -> Floats:
        at, counts = model.at, model.likelihood.counts
        seen = counts * model.likelihood.events
        scores = np.zeros((self.n, BASIS))
        scores[self.rows, :SQUARE] = np.column_stack(
            [counts, seen, seen - at.residuals, at.weights]
        )
        return scores

    def given(self, terms: Sequence[Indicators] = ()) -> Floats:
        if not terms:
            return self._scores(self.fit)
        matrix = self.fit.matrix.plus([Indicators(t.codes[self.rows], t.size) for t in terms])
        start = np.pad(self.fit.coefficients, (0, matrix.size - self.fit.matrix.size))
        return self._scores(fit(matrix, self.fit.likelihood, ridge=FAINT_RIDGE, start=start))

    def drawn(
        self, codes: NDArray[np.uint8], levels: Indices, draws: int, rng: np.random.Generator
    ) -> tuple[Counter, Floats]:
        """Under hazards a patient may have the event twice."""
        due = np.maximum(self.fit.likelihood.events - self.fit.at.residuals, 0)
        chances, edges, each = due.astype(np.float32), np.cumsum(due), []
        for count in range(draws) if self.binomial else rng.poisson(due.sum(), draws):
            work.check()
            if self.binomial:
                each.append(np.flatnonzero(rng.random(len(due), np.float32) < chances))
            else:
                each.append(np.searchsorted(edges, np.sort(rng.random(count)) * edges[-1]))
        basis, size = self.basis, int(_SUMMED_AT_ONCE / (due.sum() + 1)) + 1
        parts = work.in_threads(
            self._summed, [each[at : at + size] for at in range(0, draws, size)]
        )
        rows, sums = map(np.concatenate, zip(*parts, strict=True))
        steps, sizes = sums - due @ basis[self.rows], np.array([*map(len, each)], np.int64)
        work.check()
        return PatientCounter(PatientBits(codes, levels), rows, sizes), steps.T

    def _summed(self, draws: Sequence[Indices]) -> tuple[Indices, Floats]:
        """The patients with an event in some draws, and each draw's sum of their basis."""
        rows, starts = self.rows[np.concatenate(draws)], starts_of([*map(len, draws)])
        events = csr_array((np.ones(len(rows)), rows, starts), (len(draws), self.n))
        return rows, events @ self.basis

    def deviances_of(self, seen: Floats, moved: Floats, scores: Floats) -> Floats:
        return _deviances(seen.astype(float, copy=False), moved, scores, self.binomial)

    def within(self, cells: Floats, parents: Floats) -> Floats:
        """The variance of a count follows what is due."""
        moved, size = super().within(cells, parents), cells[:, SIZE] + 1e-300
        new, old = (c[:, DUE] * (1 - self.binomial * c[:, DUE] / size) for c in (moved, cells))
        moved[:, WEIGHT] *= np.maximum(new, 0) / np.where(old > 1e-12, old, np.inf)
        return moved


class ScoreModel(NullModel):
    """Any scores with a mean of 0 and known variances. A subclass says how they are drawn."""

    def __init__(self, matrix: ModelMatrix, scores: Floats, variances: Floats) -> None:
        self.n, self.matrix, self.variances = len(scores), matrix, variances
        self.batch = max(DRAWN_VALUES // (2 * self.n), 1)
        self.basis = _basis(matrix, variances)
        self.residuals = scores - variances * (self.basis @ (scores @ self.basis))

    @abstractmethod
    def draw(self, draws: int, rng: np.random.Generator) -> Floats:
        """Patients × draws of scores that owe nothing to any feature."""

    def given(self, terms: Sequence[Indicators] = ()) -> Floats:
        scores, due = self.residuals, np.zeros(self.n)
        if terms:
            matrix = self.matrix.plus(terms)
            gram = matrix.gram(self.variances)
            gram[np.diag_indices_from(gram)] += 1e-9 * np.diag(gram) + 1e-12
            step = np.linalg.solve(gram, matrix.sums(scores)).astype(float)
            due += self.variances * matrix.predict(step)
        return np.column_stack([np.ones(self.n), scores, due, self.variances, (scores - due) ** 2])

    def drawn(
        self, codes: NDArray[np.uint8], levels: Indices, draws: int, rng: np.random.Generator
    ) -> tuple[Counter, Floats]:
        scores = self.draw(draws, rng)
        return WeightCounter(codes, levels, scores), self.basis.T @ scores

    def deviances_of(self, seen: Floats, moved: Floats, scores: Floats) -> Floats:
        weight = scores[:, [WEIGHT]]
        return np.square(seen - moved - scores[:, [DUE]]) / np.where(weight > 1e-9, weight, np.inf)

    def unevenness(self, groups: Floats, wholes: Floats) -> Floats:
        """So that a group whose scores merely spread more is not taken for a different one."""
        sides = groups[:, :BASIS], wholes[:, :BASIS] - groups[:, :BASIS]
        own, rest = (np.maximum(side[:, WEIGHT], 1e-9) for side in sides)
        squares = [
            side[:, SQUARE] - (side[:, SEEN] - side[:, DUE]) ** 2 / np.maximum(side[:, SIZE], 1)
            for side in sides
        ]
        return np.maximum((squares[0] * rest / own + squares[1] * own / rest) / (own + rest), 1)


class NumberModel(ScoreModel):
    """A number's residuals, in units of their standard deviation. Null draws shuffle them."""

    def __init__(self, matrix: ModelMatrix, values: Floats, counts: Floats | float = 1.0) -> None:
        counts = counts * np.ones(len(values))
        super().__init__(matrix, counts * values, counts)
        left, size = float(self.residuals @ (self.residuals / counts)), float(counts.sum())
        whole = float(counts @ np.square(values - counts @ values / size))
        self.explained = size * max(1 - left / max(whole, 1e-12), 0) / 2
        self.residuals /= np.sqrt(max(left / max(size - self.basis.shape[1], 1), 1e-12))

    def draw(self, draws: int, rng: np.random.Generator) -> Floats:
        scaled = self.residuals * np.sqrt(self.n / max(self.n - self.basis.shape[1] + 1, 1))
        return np.stack([rng.permutation(scaled) for _ in range(draws)], axis=1)

    def given(self, terms: Sequence[Indicators] = ()) -> Floats:
        scores = super().given(terms)
        if terms:
            counts = self.variances
            free = counts.sum() - self.basis.shape[1] - sum(term.size - 1 for term in terms)
            scores[:, WEIGHT] *= max((scores[:, SQUARE] / counts).sum() / max(free, 1), 1e-6)
        return scores

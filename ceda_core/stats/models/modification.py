"""Tests of the product of two terms, in a model that has every term's main effect."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from operator import attrgetter

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc

from ceda_core import work
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.models.fitting import FAINT_RIDGE, MOST_SCORES, Fit, fit
from ceda_core.stats.models.likelihoods import Flags, Likelihood
from ceda_core.stats.models.matrix import Indicators, ModelMatrix, joint_moments
from ceda_core.stats.models.scores import ChiSquare, overfit, unit_contrasts

LEAST_INFORMATION = 1.0
"""Contrasts with less variance than about one expected event gives are not tested."""
AMPLE_INFORMATION = 50.0
"""With this much in every contrast, the score test's far tail can be trusted."""
BEYOND_DOUBT = 1e-14
MAX_CELLS = 200
"""The best filled cells of a pair's table that get a product term."""
MAX_SLOPES = 5
HIDDEN = 1.5
"""How many times larger a pair's statistic may become once all other terms are allowed for."""
REFITTED = 50_000
"""Among more patients a product is fitted with the other terms fixed, which errs to caution."""
SMALL_STEP = 0.3
"""One Newton step of up to this size, in log odds, lands close to the fitted effects."""
CLEAR_EFFECT = 2.58
"""The standard errors between none and each effect that a reversal is claimed of."""


@dataclass(frozen=True)
class Product:
    """The evidence that two terms do not simply add."""

    terms: tuple[int, int]
    statistic: float
    df: int
    """0 if the data say nothing about the product."""
    p_value: float
    """For this pair alone."""
    effects: Floats
    """Each joint level's log odds (or hazard), one Newton step into the model with the product."""
    weights: Floats
    """Each joint level's information."""
    reach: float
    """The largest move of that step, among cells that hold some information."""
    cross: Floats
    """Each joint level's row of X'WX, against the model's columns."""


@dataclass(eq=False)
class _Rival:
    """A product's cells and then its slopes, less what the model and clearer products hold."""

    product: Product
    cells: Indicators
    line: Floats
    """Each patient's value on the line that the slopes multiply."""
    basis: Floats
    """From sums over the cells, and of the line over the cells, to the product's columns."""
    score: Floats
    by_cluster: Floats
    cross: Floats
    absorbed: Floats
    """Times a rival's `cross`, what is already held of the covariance of the two."""

    def covariance(self, other: "_Rival", weights: Floats) -> Floats:
        sums = np.zeros((self.cells.size, other.cells.size, 4))
        joint_moments(self.cells.codes, other.cells.codes, weights, self.line, other.line, sums)
        whole = np.block([[sums[..., 0], sums[..., 1]], [sums[..., 2], sums[..., 3]]])
        return self.basis.T @ whole @ other.basis - self.absorbed @ other.cross.T


class ProductTests:
    """Score tests that share one fit. A test needs only three-way tables of the fit's weights.

    Products are of terms of indicators. `unknown` gives a term's level that means no value, whose
    cells are no evidence. `curves` gives the term that has the raw values behind a term's bins,
    and `lines` those values on a scale of about 1, by which a product is held equal finely.
    """

    def __init__(
        self,
        matrix: ModelMatrix,
        likelihood: Likelihood,
        unknown: Mapping[int, int] | None = None,
        curves: Mapping[int, int] | None = None,
        lines: Mapping[int, Floats] | None = None,
        start: Floats | None = None,
    ) -> None:
        self._model = fit(matrix, likelihood.robust(), ridge=FAINT_RIDGE, start=start)
        self._design = self._model.clusters(MOST_SCORES)
        self._unknown, self._curves, self._lines = unknown or {}, curves or {}, lines or {}
        # Under hazards this leaves out the shape of the baseline, which errs towards caution.
        self._gram = matrix.gram(self._model.at.weights)
        self._inverse = np.linalg.inv(self._gram + FAINT_RIDGE * np.eye(matrix.size))
        self._spread, self._codes = overfit(self._model), cache(matrix.codes)

    @cached_property
    def _scores(self) -> Floats:
        """The sum of the residuals in every two columns' joint level."""
        return self._model.matrix.gram(self._model.at.residuals)

    @cached_property
    def _main_by_cluster(self) -> Floats:
        assert self._design is not None
        return self._model.cluster_scores(self._model.matrix, self._design)

    def _by_cluster(self, terms: Callable[[], Sequence], absorbed: Floats) -> Floats:
        """Clusters × the first columns of some terms: their scores, less the model's part."""
        if not self._design:
            return np.zeros((0, len(absorbed)))
        own = self._model.cluster_scores(ModelMatrix.of(terms()), self._design)
        return own[:, : len(absorbed)] - self._main_by_cluster @ absorbed.T

    def _corrected(self, statistic: float, by_cluster: Floats) -> float:
        """What is left of a statistic under the design, or under a number's unequal spreads."""
        if not (self._design and by_cluster.size):
            return statistic
        return min(statistic, self._model.corrected_by(statistic, by_cluster, self._design))

    def roughly(self, terms: int) -> dict[tuple[int, int], ChiSquare]:
        """For each pair of the first terms that can be tested, about the most that its test gives.

        Two-way tables are enough for this, so only the few pairs that could pass need `of`.
        """
        starts = self._model.matrix.starts[: terms + 1]
        known = np.ones(starts[-1], bool)
        known[[starts[t] + level for t, level in self._unknown.items() if t < terms]] = False
        own, both = np.s_[: starts[-1], : starts[-1]], np.outer(known, known)

        def by_pair(cells: Floats) -> Floats:
            return np.add.reduceat(np.add.reduceat(cells, starts[:-1]), starts[:-1], axis=1)

        def df(least: float) -> Floats:
            filled = (both & (self._gram[own] >= least)).astype(int)
            levels = np.add.reduceat(np.add.reduceat(filled, starts[:-1]) > 0, starts[:-1], 1, int)
            return by_pair(filled) - levels - levels.T + (levels > 0)

        most = HIDDEN * by_pair(self._scores[own] ** 2 / np.maximum(self._gram[own], 1e-6))
        sure, pairs = df(2 * LEAST_INFORMATION), np.triu(df(LEAST_INFORMATION / 5) > 0, 1)
        return {
            (a, b): ChiSquare(most[a, b] / self._spread, max(int(sure[a, b]), 1))
            for a, b in np.argwhere(pairs).tolist()
        }

    def of(self, term: int, other: int, level: float) -> Product:
        """Test the product of two terms.

        In a sparse table the score test's tail is too light. There, a p-value below `level` must
        also hold in the likelihood ratio of a second fit.
        """
        model, matrix = self._model, self._model.matrix
        cross = self._cross(term, other)
        weights = self._gram[matrix.span(term), matrix.span(other)].clip(0)
        kept = _best_filled(weights)
        score = self._scores[matrix.span(term), matrix.span(other)].ravel()[kept]
        absorbed = cross[kept] @ self._inverse
        variance = np.diag(weights.ravel()[kept]) - absorbed @ cross[kept].T
        roots = unit_contrasts(
            variance, self._blank((term, other)).ravel()[kept], LEAST_INFORMATION
        )
        step, df = roots @ (score @ roots), roots.shape[1]
        statistic = float(score @ step) / self._spread

        sparse = df and np.square(roots[:, 0]).sum() > 1 / AMPLE_INFORMATION
        if sparse and BEYOND_DOUBT < chdtrc(df, statistic) <= level:
            statistic = min(statistic, self._likelihood_ratio((term, other), weights))
        cells = self._by_cluster(lambda: [self._term((term, other), weights)], absorbed)
        statistic = self._corrected(statistic, cells @ roots)
        main = model.coefficients - step @ absorbed
        effects = np.add.outer(self._by_level(main, term), self._by_level(main, other))
        effects.ravel()[kept] += step
        p_value = float(chdtrc(df, statistic)) if df else np.nan
        reach = np.abs(step[weights.ravel()[kept] >= LEAST_INFORMATION]).max(initial=0)
        return Product((term, other), statistic, df, p_value, effects, weights, reach, cross)

    def _cross(self, term: int, other: int) -> Floats:
        """`Product.cross`. Each term's usual level has what the others leave, at no cost."""
        matrix, shape = self._model.matrix, self._model.matrix.widths[[term, other]]
        a, b = (np.diag(self._gram)[matrix.span(t)].argmax() for t in (term, other))
        rows = np.flatnonzero((self._codes(term) != a) & (self._codes(other) != b))
        cells = Indicators(self._cells((term, other)), shape.prod())
        cross = matrix.sums_by(cells, self._model.at.weights, rows).reshape(*shape, -1)
        cross[a] = self._gram[matrix.span(other)] - cross.sum(axis=0)
        cross[:, b] = 0
        cross[:, b] = self._gram[matrix.span(term)] - cross.sum(axis=1)
        return cross.reshape(cells.size, -1)

    def fitted(self, product: Product) -> tuple[Floats, Floats]:
        """The effects and information of a product's joint levels, fit to be described.

        A long Newton step overshoots, far enough to turn a rising risk into a falling one.
        """
        if product.reach <= SMALL_STEP:
            return product.effects, product.weights * ~self._blank(product.terms)
        larger, main = self._with_product(product.terms, product.weights)
        matrix, kept = larger.matrix, _best_filled(product.weights)
        first, second = (self._by_level(main, term) for term in product.terms)
        cells = larger.coefficients[matrix.span(len(matrix.widths) - 1)]
        joint = np.full(product.weights.size, cells[-1])
        joint[kept] = cells[:-1]
        weights = np.bincount(self._cells(product.terms), larger.at.weights, joint.size)
        shape = product.weights.shape
        effects = np.add.outer(first, second) + joint.reshape(shape)
        return effects, weights.astype(float).reshape(shape) * ~self._blank(product.terms)

    def _by_level(self, coefficients: Floats, term: int) -> Floats:
        """A term's main effect, with its curve's mean in each level."""
        span = self._model.matrix.span
        if (curve := self._curves.get(term)) is None:
            return coefficients[span(term)]
        sums = self._gram[span(term), span(curve)] @ coefficients[span(curve)]
        return coefficients[span(term)] + sums / np.maximum(np.diag(self._gram)[span(term)], 1e-12)

    def _blank(self, terms: tuple[int, int]) -> Flags:
        """The joint levels in which either term has no value."""
        widths = self._model.matrix.widths
        return np.logical_or.outer(*(np.arange(widths[t]) == self._unknown.get(t) for t in terms))

    def is_smooth(self, terms: tuple[int, int]) -> bool:
        """Whether either term has raw values."""
        return any(term in self._lines for term in terms)

    def _slopes(self, product: Product) -> tuple[Floats, Floats]:
        """The part of a product within the bins: a line, and its multiples in each joint level."""
        lines, terms, shape = self._lines, product.terms, product.weights.shape
        if all(term in lines for term in terms):
            return lines[terms[0]] * lines[terms[1]], np.ones((product.weights.size, 1))
        for side, other in enumerate(terms):
            if terms[1 - side] in lines and shape[side] <= MAX_SLOPES:
                known = np.arange(shape[side]) != self._unknown.get(other)
                sizes = product.weights.sum(axis=1 - side)[known]
                centred = np.zeros((len(known), known.sum()))
                centred[known] = np.eye(known.sum()) - sizes / max(sizes.sum(), 1e-12)
                return lines[terms[1 - side]], centred[np.indices(shape)[side].ravel()]
        return self._model.at.weights, np.empty((product.weights.size, 0))

    def _cells(self, terms: tuple[int, int]) -> Indices:
        width = np.uint16(self._model.matrix.widths[terms[1]])
        return self._codes(terms[0]) * width + self._codes(terms[1])

    def _term(self, terms: tuple[int, int], weights: Floats) -> Indicators:
        """A product as codes and their number. The last code stands for every cell left out."""
        kept = _best_filled(weights)
        place = np.full(weights.size, len(kept), np.uint8)
        place[kept] = np.arange(len(kept))
        return Indicators(place[self._cells(terms)], len(kept) + 1)

    def _with_product(self, terms: tuple[int, int], weights: Floats) -> tuple[Fit, Floats]:
        """A fit whose last term is the product, and the main effects that go with it."""
        model, term = self._model, self._term(terms, weights)
        if len(term.codes) > REFITTED:
            alone, rest = ModelMatrix.of([term]), model.at.predictor
            return fit(alone, model.likelihood, ridge=FAINT_RIDGE, offset=rest), model.coefficients
        start = np.pad(model.coefficients, (0, term.size))
        larger = fit(model.matrix.plus([term]), model.likelihood, ridge=FAINT_RIDGE, start=start)
        return larger, larger.coefficients

    def _likelihood_ratio(self, terms: tuple[int, int], weights: Floats) -> float:
        larger, model = self._with_product(terms, weights)[0], self._model
        return max(2 * (larger.at.log_likelihood - model.at.log_likelihood), 0) / self._spread

    def _rival(self, product: Product) -> _Rival:
        matrix, at = self._model.matrix, self._model.at
        cells, kept = self._term(product.terms, product.weights), _best_filled(product.weights)
        line, slopes = self._slopes(product)
        slopes = np.pad(slopes[kept], ((0, 1), (0, 0)))
        cross = product.cross[kept]
        score = self._scores[tuple(map(matrix.span, product.terms))].ravel()[kept]
        if slopes.size:
            cross = np.vstack([cross, slopes.T @ matrix.sums_by(cells, at.weights * line)])
            sums = np.bincount(cells.codes, at.residuals * line, cells.size)
            score = np.append(score, sums @ slopes)
        basis = block_diag(np.eye(cells.size, len(kept)), slopes)
        absorbed, last = cross @ self._inverse, len(kept)
        by_cluster = [
            self._by_cluster(lambda: [cells], absorbed[:last]),
            self._by_cluster(lambda: [line[:, None] * slopes[cells.codes]], absorbed[last:]),
        ]
        return _Rival(product, cells, line, basis, score, np.hstack(by_cluster), cross, absorbed)

    def _left(self, rival: _Rival, variance: Floats, level: float) -> tuple[float, Product] | None:
        """How clear a product still is, with its test, if it reaches `level`."""
        product, last = rival.product, rival.cells.size - 1

        def test(span: slice, ignored: Flags) -> ChiSquare:
            roots = unit_contrasts(variance[span, span], ignored, LEAST_INFORMATION)
            statistic = np.square(rival.score[span] @ roots).sum() / self._spread
            statistic = self._corrected(statistic, rival.by_cluster[:, span] @ roots)
            return ChiSquare(statistic, roots.shape[1])

        blank = self._blank(product.terms).ravel()[_best_filled(product.weights)]
        cells = test(slice(last), blank)
        cells = min(cells, ChiSquare(product.statistic, product.df), key=_clarity)
        slopes = test(slice(last, None), np.zeros(len(variance) - last, bool))
        if cells.p_value > level and slopes.p_value > level / 2:
            return None
        found = cells if cells.p_value <= level else slopes
        product = replace(product, statistic=found.statistic, df=found.df, p_value=found.p_value)
        return max(cells.clarity, slopes.clarity), product

    def distinct(self, products: Sequence[Product], level: float) -> list[Product]:
        """The products that reach `level` beside every clearer one, in their given order.

        If smoking matters more in the young, so does all that goes with smoking, until smoking's
        own product is allowed for. A product of numbers also counts by its slopes, at half the
        level, or one with fewer levels would stand in for it.
        """
        weights, passed = self._model.at.weights, {}
        rivals = work.in_threads(self._rival, products)
        left = {rival: rival.covariance(rival, weights) for rival in rivals}
        while found := {r: test for r in left if (test := self._left(r, left[r], level))}:
            best = max(found, key=lambda rival: found[rival][0])
            passed[best.product.terms] = found.pop(best)[1]
            roots = unit_contrasts(left[best], np.zeros(len(best.score), bool), LEAST_INFORMATION)
            covariances = work.in_threads(partial(best.covariance, weights=weights), list(found))
            for rival, covariance in zip(found, covariances, strict=True):
                shared = covariance.T @ roots
                rival.score = rival.score - shared @ (best.score @ roots)
                rival.by_cluster = rival.by_cluster - best.by_cluster @ roots @ shared.T
                rival.cross = np.hstack([rival.cross, shared])
                rival.absorbed = np.hstack([rival.absorbed, shared])
                left[rival] = left[rival] - shared @ shared.T
            left = {rival: left[rival] for rival in found}
        return [passed[p.terms] for p in products if p.terms in passed]


def _best_filled(weights: Floats) -> Indices:
    return np.argsort(-weights.ravel(), kind="stable")[:MAX_CELLS]


_clarity = attrgetter("clarity")


@dataclass(frozen=True)
class Difference:
    """The two levels of a modifier between which another term's effect differs most clearly."""

    stronger: int
    weaker: int
    kind: str
    """"size", "direction", or "shape" if it is neither."""


def clearest_difference(effects: Floats, weights: Floats) -> Difference | None:
    """Compare the rows of a `Product`'s tables. None if no two rows share two filled columns."""
    best, found = 0.0, None
    filled = np.argsort(-weights.sum(axis=1), kind="stable")[:20]
    for a, b in zip(*(filled[side] for side in np.triu_indices(len(filled), 1)), strict=True):
        shared = weights[a] * weights[b] / np.maximum(weights[a] + weights[b], 1e-12)
        if np.count_nonzero(shared > 0.1) < 2:
            continue
        rows = effects[[a, b]]
        profiles = (rows - np.average(rows, 1, shared)[:, None]) * np.sqrt(shared)
        if (gap := np.square(profiles[0] - profiles[1]).sum()) <= best:
            continue
        sizes = np.linalg.norm(profiles, axis=1)
        kind = "size" if sizes.min() < 0.85 * sizes.max() else "shape"
        # A weak effect that merely leans the other way is no reversal.
        reversed_ = profiles[0] @ profiles[1] < -0.7 * sizes.prod()
        rise, fall = (_deviate(effects[row], weights[row], rows[0] - rows[1]) for row in (a, b))
        if reversed_ and min(rise, -fall) > CLEAR_EFFECT:
            kind = "direction"
        best, found = gap, Difference(*((a, b) if sizes[0] >= sizes[1] else (b, a)), kind)
    return found


def _deviate(effects: Floats, weights: Floats, pattern: Floats) -> float:
    """How many standard errors from none one row's effects lie, along a pattern of its levels."""
    centred = pattern - np.average(pattern, weights=weights)
    return float((weights * centred) @ effects / np.sqrt(weights @ centred**2))

"""Tests of the product of two terms, in a model that has every term's main effect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from scipy.special import chdtrc

from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fit, fit
from ceda_core.stats.models.likelihoods import Flags, Likelihood
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.models.scores import ChiSquare, overfit, unit_contrasts

LEAST_INFORMATION = 1.0
"""Contrasts with less variance than about one expected event gives are not tested."""
AMPLE_INFORMATION = 50.0
"""With this much in every contrast, the score test's far tail can be trusted."""
BEYOND_DOUBT = 1e-14
MAX_CELLS = 200
"""The best filled cells of a pair's table that get a product term."""
MAX_SLOPES = 5
MAX_PRODUCTS = 100
MAX_PRODUCT_COLUMNS = 2_000
"""How many products, and cells of theirs, can be weighed against each other."""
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
        self._model = fit(matrix, likelihood, ridge=FAINT_RIDGE, start=start)
        self._unknown, self._curves, self._lines = unknown or {}, curves or {}, lines or {}
        # Under hazards this leaves out the shape of the baseline, which errs towards caution.
        self._gram = matrix.gram(self._model.at.weights)
        self._inverse = np.linalg.inv(self._gram + FAINT_RIDGE * np.eye(matrix.size))
        self._spread = overfit(self._model)

    def of(self, term: int, others: Sequence[int], level: float) -> list[Product]:
        """Test one term's product with each of some others.

        In a sparse table the score test's tail is too light. There, a p-value below `level` must
        also hold in the likelihood ratio of a second fit.
        """
        matrix, weights = self._model.matrix, self._model.at.weights
        codes = matrix.codes(term)
        grams = np.zeros((matrix.widths[term], matrix.size, matrix.size))
        # The largest level's table is what the others leave over, which saves most of the work.
        *smaller, largest = np.argsort(np.bincount(codes))
        for code in smaller:
            grams[code] = matrix.gram(weights, np.flatnonzero(codes == code))
        grams[largest] = self._gram - grams.sum(axis=0)
        return [self._test(term, other, grams, level) for other in others]

    def _test(self, term: int, other: int, grams: Floats, level: float) -> Product:
        model, matrix = self._model, self._model.matrix
        cross = grams[:, matrix.span(other)].reshape(-1, matrix.size)
        weights = cross[:, matrix.span(term)].sum(axis=1).reshape(len(grams), -1).clip(0)
        kept = _best_filled(weights)
        cell = self._cells((term, other))
        score = np.bincount(cell, model.at.residuals, weights.size)[kept]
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
        main = model.coefficients - step @ absorbed
        effects = np.add.outer(self._by_level(main, term), self._by_level(main, other))
        effects.ravel()[kept] += step
        p_value = float(chdtrc(df, statistic)) if df else np.nan
        reach = np.abs(step[weights.ravel()[kept] >= LEAST_INFORMATION]).max(initial=0)
        return Product((term, other), statistic, df, p_value, effects, weights, reach)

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

    def is_smooth(self, product: Product) -> bool:
        """Whether either of its terms has raw values."""
        return any(term in self._lines for term in product.terms)

    def _slopes(self, product: Product) -> Floats:
        """The part of a product that lies within the bins: each term's line, times the other."""
        matrix, lines, terms = self._model.matrix, self._lines, product.terms
        if all(term in lines for term in terms):
            return np.column_stack([lines[terms[0]] * lines[terms[1]]])
        for own, other in (terms, terms[::-1]):
            if own in lines and matrix.widths[other] <= MAX_SLOPES:
                known = np.arange(matrix.widths[other]) != self._unknown.get(other)
                sizes = product.weights.sum(axis=int(own != terms[0]))[known]
                centred = np.zeros((len(known), known.sum()))
                centred[known] = np.eye(known.sum()) - sizes / max(sizes.sum(), 1e-12)
                return lines[own][:, None] * centred[matrix.codes(other)]
        return np.empty((len(matrix.dense), 0))

    def _cells(self, terms: tuple[int, int]) -> Indices:
        matrix = self._model.matrix
        return matrix.codes(terms[0]) * matrix.widths[terms[1]] + matrix.codes(terms[1])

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

    def distinct(self, products: Sequence[Product], level: float) -> list[Product]:
        """The products that reach `level` beside every clearer one, in their given order.

        If smoking matters more in the young, so does all that goes with smoking, until smoking's
        own product is allowed for. A product of numbers also counts by its slopes, at half the
        level, or one with fewer levels would stand in for it.
        """
        model, main = self._model, self._model.matrix.size
        clearest = sorted(products, key=lambda p: -ChiSquare(p.statistic, p.df).clarity)
        columns = np.cumsum([min(p.weights.size, MAX_CELLS) for p in clearest[:MAX_PRODUCTS]])
        clearest = clearest[: np.searchsorted(columns, MAX_PRODUCT_COLUMNS)]
        terms = [t for p in clearest for t in (self._term(p.terms, p.weights), self._slopes(p))]
        matrix, first = model.matrix.plus(terms), len(model.matrix.widths)
        gram, score = matrix.gram(model.at.weights), matrix.sums(model.at.residuals)
        variance = gram - gram[:, :main] @ self._inverse @ gram[:main]

        def test(span: slice, ignored: Flags) -> ChiSquare:
            roots = unit_contrasts(variance[span, span], ignored, LEAST_INFORMATION)
            return ChiSquare(np.square(score[span] @ roots).sum() / self._spread, roots.shape[1])

        def tested(at: int) -> tuple[ChiSquare, ChiSquare]:
            product, term = clearest[at], first + 2 * at
            blank = self._blank(product.terms).ravel()[_best_filled(product.weights)]
            by_cells = test(matrix.span(term), np.append(blank, False))
            return by_cells, test(matrix.span(term + 1), np.zeros(matrix.widths[term + 1], bool))

        left, passed = list(range(len(clearest))), {}
        while left:
            clarity, results = {}, {}
            for at in left:
                (cells, slopes), product = tested(at), clearest[at]
                cells = min(cells, ChiSquare(product.statistic, product.df), key=_clarity)
                if cells.p_value <= level or slopes.p_value <= level / 2:
                    results[at] = cells if cells.p_value <= level else slopes
                    clarity[at] = max(cells.clarity, slopes.clarity)
            if not results:
                break
            left.remove(best := max(clarity, key=clarity.__getitem__))
            passed[clearest[best].terms] = results[best]
            held = slice(*matrix.starts[[first + 2 * best, first + 2 * best + 2]])
            none = np.zeros(held.stop - held.start, bool)
            roots = unit_contrasts(variance[held, held], none, LEAST_INFORMATION)
            shared = variance[:, held] @ roots
            score = score - shared @ (score[held] @ roots)
            variance = variance - shared @ shared.T
        return [
            replace(p, statistic=found.statistic, df=found.df, p_value=found.p_value)
            for p in products
            if (found := passed.get(p.terms))
        ]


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

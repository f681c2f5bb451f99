"""Tests of the product of two terms, in a model that has every term's main effect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fit, fit
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import Indicators, ModelMatrix

LEAST_INFORMATION = 1.0
"""Contrasts with less variance than about one expected event gives are not tested."""
AMPLE_INFORMATION = 50.0
"""With this much in every contrast, the score test's far tail can be trusted."""
BEYOND_DOUBT = 1e-14
MAX_CELLS = 200
"""The best filled cells of a pair's table that get a product term."""
MAX_PRODUCTS = 100
MAX_PRODUCT_COLUMNS = 2_000
"""How many products, and cells of theirs, can be weighed against each other."""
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
    """Score tests that share one fit. A test needs only three-way tables of the fit's weights."""

    def __init__(self, matrix: ModelMatrix, likelihood: Likelihood) -> None:
        self._model = fit(matrix, likelihood, ridge=FAINT_RIDGE)
        # Under hazards this leaves out the shape of the baseline, which errs towards caution.
        self._gram = matrix.gram(self._model.at.weights)
        self._inverse = np.linalg.inv(self._gram + FAINT_RIDGE * np.eye(matrix.size))
        # Many coefficients for few events overfit, and spread both statistics by about this much.
        free = int(np.count_nonzero(np.diag(self._gram))) - matrix.columns.shape[1]
        self._spread = 1 + free / max(likelihood.informative, 1)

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
        roots = _inverse_roots(np.diag(weights.ravel()[kept]) - absorbed @ cross[kept].T)
        step, df = roots @ (score @ roots), roots.shape[1]
        statistic = float(score @ step) / self._spread

        sparse = df and np.square(roots[:, 0]).sum() > 1 / AMPLE_INFORMATION
        if sparse and BEYOND_DOUBT < chdtrc(df, statistic) <= level:
            statistic = min(statistic, self._likelihood_ratio((term, other), weights))
        main = model.coefficients - step @ absorbed
        effects = np.add.outer(main[matrix.span(term)], main[matrix.span(other)])
        effects.ravel()[kept] += step
        p_value = float(chdtrc(df, statistic)) if df else np.nan
        reach = np.abs(step[weights.ravel()[kept] >= LEAST_INFORMATION]).max(initial=0)
        return Product((term, other), statistic, df, p_value, effects, weights, reach)

    def fitted(self, product: Product) -> tuple[Floats, Floats]:
        """The effects and information of a product's joint levels, fit to be described.

        A long Newton step overshoots, far enough to turn a rising risk into a falling one.
        """
        if product.reach <= SMALL_STEP:
            return product.effects, product.weights
        larger = self._with_product(product.terms, product.weights)
        matrix, kept = larger.matrix, _best_filled(product.weights)
        first, second, cells = (
            larger.coefficients[matrix.span(term)]
            for term in (*product.terms, len(matrix.widths) - 1)
        )
        joint = np.full(product.weights.size, cells[-1])
        joint[kept] = cells[:-1]
        weights = np.bincount(self._cells(product.terms), larger.at.weights, joint.size)
        shape = product.weights.shape
        effects = np.add.outer(first, second) + joint.reshape(shape)
        return effects, weights.astype(float).reshape(shape)

    def _cells(self, terms: tuple[int, int]) -> Indices:
        matrix = self._model.matrix
        return matrix.codes(terms[0]) * matrix.widths[terms[1]] + matrix.codes(terms[1])

    def _term(self, terms: tuple[int, int], weights: Floats) -> Indicators:
        """A product as codes and their number. The last code stands for every cell left out."""
        kept = _best_filled(weights)
        place = np.full(weights.size, len(kept), np.uint8)
        place[kept] = np.arange(len(kept))
        return Indicators(place[self._cells(terms)], len(kept) + 1)

    def _with_product(self, terms: tuple[int, int], weights: Floats) -> Fit:
        model = self._model
        matrix = model.matrix.plus([self._term(terms, weights)])
        start = np.pad(model.coefficients, (0, matrix.size - model.matrix.size))
        return fit(matrix, model.likelihood, ridge=FAINT_RIDGE, start=start)

    def _likelihood_ratio(self, terms: tuple[int, int], weights: Floats) -> float:
        larger, model = self._with_product(terms, weights), self._model
        return max(2 * (larger.at.log_likelihood - model.at.log_likelihood), 0) / self._spread

    def distinct(self, products: Sequence[Product], level: float) -> list[Product]:
        """The products that still reach `level` beside every clearer one, in their given order.

        If smoking matters more in the young, so does all that goes with smoking, until smoking's
        own product is allowed for. Each product keeps the weaker of its two results.
        """
        model, main = self._model, self._model.matrix.size
        clearest = sorted(products, key=lambda p: -_clarity(p.statistic, p.df))[:MAX_PRODUCTS]
        columns = np.cumsum([min(p.weights.size, MAX_CELLS) for p in clearest])
        clearest = clearest[: np.searchsorted(columns, MAX_PRODUCT_COLUMNS)]
        matrix = model.matrix.plus([self._term(p.terms, p.weights) for p in clearest])
        gram, score = matrix.gram(model.at.weights), matrix.sums(model.at.residuals)
        variance = gram - gram[:, :main] @ self._inverse @ gram[:main]
        first = len(model.matrix.widths)
        left = {p.terms: matrix.span(term) for term, p in enumerate(clearest, start=first)}
        passed: dict[tuple[int, int], tuple[float, int]] = {}
        while left:
            roots = {terms: _inverse_roots(variance[span, span]) for terms, span in left.items()}
            tests = {
                terms: (np.square(score[left[terms]] @ r).sum() / self._spread, r.shape[1])
                for terms, r in roots.items()
            }
            best = max(tests, key=lambda terms: _clarity(*tests[terms]))
            if not tests[best][1] or chdtrc(tests[best][1], tests[best][0]) > level:
                break
            passed[best], span = tests[best], left.pop(best)
            shared = variance[:, span] @ roots[best]
            score = score - shared @ (score[span] @ roots[best])
            variance = variance - shared @ shared.T
        return [_weaker(p, *passed[p.terms]) for p in products if p.terms in passed]


def _best_filled(weights: Floats) -> Indices:
    return np.argsort(-weights.ravel(), kind="stable")[:MAX_CELLS]


def _inverse_roots(variance: Floats) -> Floats:
    """A column for each contrast that can be tested, scaled to unit variance; the weakest first."""
    variances, contrasts = np.linalg.eigh(variance)
    tested = variances >= LEAST_INFORMATION
    return contrasts[:, tested] / np.sqrt(variances[tested])


def _clarity(statistic: float, df: int) -> float:
    """About the normal deviate of a chi-square, which orders p-values too small to compute."""
    return np.sqrt(2 * statistic) - np.sqrt(2 * df - 1) if df else -np.inf


def _weaker(product: Product, statistic: float, df: int) -> Product:
    if _clarity(statistic, df) >= _clarity(product.statistic, product.df):
        return product
    return replace(product, statistic=statistic, df=df, p_value=float(chdtrc(df, statistic)))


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

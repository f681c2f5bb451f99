"""The maximum of a likelihood over a model matrix's coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from ceda_core import work
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.design.sampling import Sampling, critical, rao_scott
from ceda_core.stats.inference.risk import Z95
from ceda_core.stats.models.likelihoods import Evaluation, Flags, Likelihood
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.survival import Floats, chi_square

FAINT_RIDGE = 0.01
"""The precision of a prior with a standard deviation of 10. It settles what the data leave open,
so that empty levels, copied features and levels without events need no special care."""
MAX_STEPS = 50
MANY, SOME = 20_000, 6_000
"""A penalised fit to so many patients starts from one to about so many, and stops sooner."""
UNBOUNDED = 100
"""A standard error that, for a column of about unit spread, only an infinite estimate reaches."""
FAINT_INFORMATION = 0.2
"""Less than this in a contrast is what the ridge leaves of one that the model already has."""
MOST_SCORES = 2_000_000
"""Clusters × columns that are held at once. Past that, clusters are merged at random."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, with an entry for each column of its matrix."""

    matrix: ModelMatrix
    likelihood: Likelihood
    coefficients: Floats
    covariance: Floats
    """Under a design, the sandwich of its clusters' scores."""
    at: Evaluation
    """The log likelihood without the penalty, and each patient's residual and weight."""
    aliased: Flags
    """The column repeats earlier ones, or says nothing, and keeps its starting coefficient."""
    converged: bool
    inverse: Floats
    """Of the information. Without a design it is the covariance."""

    @property
    def unbounded(self) -> Flags:
        """Where the likelihood keeps rising as the coefficient grows: separation."""
        variance = np.diag(self.inverse)
        return ~((variance >= 0) & (variance < UNBOUNDED**2))

    @property
    def usable(self) -> Flags:
        """Which coefficients are estimates."""
        return ~(self.aliased | self.unbounded)

    @property
    def critical(self) -> float:
        """The multiple of a standard error that gives a 95% interval."""
        sampling = self.likelihood.sampling
        return float(critical(sampling.df)) if sampling else Z95

    def wald(self, columns: Indices) -> float:
        """The p-value against all of these coefficients being zero."""
        own, sampling = np.ix_(columns, columns), self.likelihood.sampling
        if not (sampling and self.inverse[own].any()):
            return chi_square(self.coefficients[columns], self.covariance[own])
        roots = unit_roots(self.inverse[own], 1e-12 * self.inverse[own].max())
        statistic = np.square(self.coefficients[columns] @ roots).sum()
        return rao_scott(statistic, roots.T @ self.covariance[own] @ roots, sampling.df)

    def clusters(self, columns: int) -> Sampling | None:
        """The design by which the scores of so many columns are summed."""
        sampling = self.likelihood.sampling
        return sampling and sampling.merged(max(MOST_SCORES // max(columns, 1), 1000))

    def cluster_scores(self, matrix: ModelMatrix, design: Sampling) -> Floats:
        """Clusters × columns of this model's matrix, or of a wider one."""
        groups = Indicators(design.cluster, len(design.stratum))
        return self.likelihood.scores_by(matrix, self.at, groups)

    def corrected(self, statistic: float, terms: Sequence[Indicators | Floats]) -> float:
        """A chi-square for further `terms` that took patients as independent, under the design.

        It keeps its degrees of freedom.
        """
        if not self.likelihood.sampling:
            return statistic
        matrix, main = self.matrix.plus(terms), self.matrix.size
        design = self.clusters(matrix.size)
        assert design is not None
        whole = matrix.gram(self.at.weights) - self.likelihood.absorbed(matrix, self.at)
        fitted = self.inverse @ whole[:main, main:]
        roots = unit_roots(whole[main:, main:] - whole[main:, :main] @ fitted, FAINT_INFORMATION)
        scores = self.cluster_scores(matrix, design)
        return self.corrected_by(
            statistic, (scores[:, main:] - scores[:, :main] @ fitted) @ roots, design
        )

    def corrected_by(self, statistic: float, scores: Floats, design: Sampling) -> float:
        """The same from clusters × contrasts of scores, each contrast with an information of 1.

        It is never more than among independent patients, since a few may agree by luck.
        """
        at = self.at
        information = np.bincount(design.cluster, at.weights, len(design.stratum)).astype(float)
        p_value = rao_scott(statistic, *design.effects(scores, information))
        if p_value >= 1:
            return 0.0
        alone = statistic * at.weights.sum() / max(at.residuals @ at.residuals, 1e-300)
        return float(min(chdtri(scores.shape[1], max(p_value, 1e-300)), alone))

    def drift(self, blocks: Sequence[Indices]) -> Floats:
        """For each block of columns, the p-value against proportional hazards; NaN for odds."""
        known = np.where(np.outer(self.usable, self.usable), self.covariance, 0)
        return self.likelihood.drift(self.matrix, self.at, known, blocks)


Fitter = Callable[..., Fit]
"""`fit`, or a function that takes its matrix, likelihood and `ridge` and builds on it."""


def unit_roots(variance: Floats, least: float) -> Floats:
    """A column for each direction with `least` variance, scaled to 1; the weakest comes first."""
    variances, contrasts = np.linalg.eigh(variance)
    return contrasts[:, variances >= least] / np.sqrt(variances[variances >= least])


def _independent(information: Floats, scale: Floats) -> Flags:
    """The columns that add something to those before them."""
    left, kept = information.copy(), np.zeros(len(information), bool)
    for at in range(len(left)):
        kept[at] = left[at, at] > 1e-9 * max(scale[at], 1)
        if kept[at]:
            left[at:, at:] -= np.outer(left[at, at:], left[at, at:]) / left[at, at]
    return kept


@np.errstate(all="ignore")
@work.one_blas_thread
def fit(
    matrix: ModelMatrix,
    likelihood: Likelihood,
    *,
    ridge: Floats | float = 0.0,
    offset: Floats | float = 0.0,
    start: Floats | None = None,
    roughly: bool = False,
) -> Fit:
    """Newton's method with step halving.

    `ridge` is the precision of a normal prior about zero, for all columns or for each. `offset`
    is added to the linear predictor. `roughly` stops within a standard error of the maximum.
    """
    penalty = np.broadcast_to(ridge, matrix.size)

    def evaluate(beta: Floats) -> tuple[Evaluation, float]:
        at = likelihood.at(matrix.predict(beta) + offset)
        return at, at.log_likelihood - float(penalty @ beta**2) / 2

    n = len(matrix.dense)
    many = n >= MANY and bool((penalty > 0).all())
    if start is None and many and (few := likelihood.thinned(rows := np.arange(0, n, n // SOME))):
        part, shift = matrix.take(rows), np.broadcast_to(offset, n)[rows]
        start = fit(part, few, ridge=penalty + 0.3, offset=shift, roughly=True).coefficients
    # Among many patients, a last step this short leaves about a hundredth of a standard error.
    near = 1.0 if roughly else 0.02 if many else 1e-7
    beta = np.zeros(matrix.size) if start is None else start
    at, height = evaluate(beta)
    kept, covariance, converged = penalty > 0, np.zeros((matrix.size, matrix.size)), False
    settled = False
    for done in range(MAX_STEPS):
        work.check()
        score = matrix.sums(at.residuals) - penalty * beta
        if not (settled and score @ covariance @ score < near):
            gram = matrix.gram(at.weights)
            information = gram - likelihood.absorbed(matrix, at) + np.diag(penalty)
            if not done and not kept.all():
                kept = _independent(information, np.diag(gram))
            try:
                covariance[np.ix_(kept, kept)] = np.linalg.inv(information[np.ix_(kept, kept)])
            except np.linalg.LinAlgError:
                break
        step = covariance @ score
        converged = bool(abs(score @ step) < near)
        for _ in range(40):
            tried, reached = evaluate(beta + step)
            if reached >= height - 1e-10 * abs(height):
                break
            step /= 2
        else:
            break
        # After a step that moves no patient far, the information stands.
        settled = many and bool(np.ptp(tried.predictor - at.predictor) < 0.15)
        beta, at, height = beta + step, tried, reached
        if converged:
            break
    work.check()
    model = Fit(matrix, likelihood, beta, covariance, at, ~kept, converged, covariance)
    if design := model.clusters(matrix.size):
        # What the data leave open keeps the variance of its prior.
        spread = design.covariance(model.cluster_scores(matrix, design)) + np.diag(penalty)
        return replace(model, covariance=covariance @ spread @ covariance)
    return model

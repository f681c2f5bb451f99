"""The maximum of a likelihood over a model matrix's coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ceda_core import work
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.models.likelihoods import Evaluation, Flags, Likelihood
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.survival import Floats, chi_square

FAINT_RIDGE = 0.01
"""The precision of a prior with a standard deviation of 10. It settles what the data leave open,
so that empty levels, copied features and levels without events need no special care."""
MAX_STEPS = 50
UNBOUNDED = 100
"""A standard error that, for a column of about unit spread, only an infinite estimate reaches."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, with an entry for each column of its matrix."""

    matrix: ModelMatrix
    likelihood: Likelihood
    coefficients: Floats
    covariance: Floats
    at: Evaluation
    """The log likelihood without the penalty, and each patient's residual and weight."""
    aliased: Flags
    """The column repeats earlier ones, or says nothing, and keeps its starting coefficient."""
    converged: bool

    @property
    def unbounded(self) -> Flags:
        """Where the likelihood keeps rising as the coefficient grows: separation."""
        variance = np.diag(self.covariance)
        return ~((variance >= 0) & (variance < UNBOUNDED**2))

    @property
    def usable(self) -> Flags:
        """Which coefficients are estimates."""
        return ~(self.aliased | self.unbounded)

    def wald(self, columns: Indices) -> float:
        """The p-value against all of these coefficients being zero."""
        return chi_square(self.coefficients[columns], self.covariance[np.ix_(columns, columns)])

    def drift(self, blocks: Sequence[Indices]) -> Floats:
        """For each block of columns, the p-value against proportional hazards; NaN for odds."""
        known = np.where(np.outer(self.usable, self.usable), self.covariance, 0)
        return self.likelihood.drift(self.matrix, self.at, known, blocks)


Fitter = Callable[..., Fit]
"""`fit`, or a function that takes its matrix, likelihood and `ridge` and builds on it."""


def _independent(information: Floats, scale: Floats) -> Flags:
    """The columns that add something to those before them."""
    left, kept = information.copy(), np.zeros(len(information), bool)
    for at in range(len(left)):
        kept[at] = left[at, at] > 1e-9 * max(scale[at], 1)
        if kept[at]:
            left[at:, at:] -= np.outer(left[at, at:], left[at, at:]) / left[at, at]
    return kept


@np.errstate(all="ignore")
def fit(
    matrix: ModelMatrix,
    likelihood: Likelihood,
    *,
    ridge: Floats | float = 0.0,
    offset: Floats | float = 0.0,
    start: Floats | None = None,
) -> Fit:
    """Newton's method with step halving.

    `ridge` is the precision of a normal prior about zero, for all columns or for each. `offset`
    is added to the linear predictor.
    """
    penalty = np.broadcast_to(ridge, matrix.size)

    def evaluate(beta: Floats) -> tuple[Evaluation, float]:
        at = likelihood.at(matrix.predict(beta) + offset)
        return at, at.log_likelihood - float(penalty @ beta**2) / 2

    beta = np.zeros(matrix.size) if start is None else start
    at, height = evaluate(beta)
    kept, covariance, converged = penalty > 0, np.zeros((matrix.size, matrix.size)), False
    for done in range(MAX_STEPS):
        work.check()
        gram = matrix.gram(at.weights)
        information = gram - likelihood.absorbed(matrix, at) + np.diag(penalty)
        if not done and not kept.all():
            kept = _independent(information, np.diag(gram))
        try:
            covariance[np.ix_(kept, kept)] = np.linalg.inv(information[np.ix_(kept, kept)])
        except np.linalg.LinAlgError:
            break
        score = matrix.sums(at.residuals) - penalty * beta
        step = covariance @ score
        converged = bool(abs(score @ step) < 1e-7)
        for _ in range(40):
            tried, reached = evaluate(beta + step)
            if reached >= height - 1e-10 * abs(height):
                break
            step /= 2
        else:
            break
        beta, at, height = beta + step, tried, reached
        if converged:
            break
    return Fit(matrix, likelihood, beta, covariance, at, ~kept, converged)

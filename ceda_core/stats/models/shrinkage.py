"""Priors that the data choose, so that what stood out by luck is pulled back and the rest is not.

Each effect has a normal prior whose variance is one of a few. How common each variance is follows
from all the effects that were looked at, which is what allows for having picked the largest.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ceda_core.stats.models.fitting import Fit, fit
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.survival import Floats

TERM_VARIANCES = np.array([0.0002, 0.004, 0.016, 0.06, 0.25, 1.0])
"""Of a coefficient, on the scale of log odds or log hazards."""
_FIRST_VARIANCE, _ROUNDS = 0.1, 6
_AMPLE = 25
"""With this many events for each coefficient, the choice of prior no longer matters."""


def log_evidence(score: Floats, information: Floats, variances: Floats) -> Floats:
    """Effects × variances: the log Bayes factor of each prior against no effect."""
    spread = information[:, None] * variances
    return (score[:, None] ** 2 * variances / (1 + spread) - np.log1p(spread)) / 2


def variance_weights(evidence: Floats, unremarkable: float = 0) -> Floats:
    """Each effect's posterior over the variances, whose shares are estimated from all of them.

    `unremarkable` more effects were looked at and set aside. They count for the first variance.
    """
    size = evidence.shape[1]
    known = np.full(size, 2 / size) + unremarkable * (np.arange(size) == 0)
    weights = np.zeros_like(evidence)
    for _ in range(30):
        weights = softmax(evidence + np.log(known + weights.sum(axis=0)), axis=1)
    return weights


def shrunk_fit(
    matrix: ModelMatrix,
    likelihood: Likelihood,
    *,
    ridge: Floats | float,
    families: Sequence[Sequence[int]],
    left_out: int = 0,
) -> Fit:
    """Fit with a prior of its own for each term in `families`; other terms keep their `ridge`.

    The terms of a family are alike beforehand. `left_out` more features were too weak to enter,
    and count in the first two families, which hold the features' own terms.
    """
    penalty = np.broadcast_to(ridge, matrix.size).astype(float)
    spans = [[matrix.span(term) for term in family] for family in families]
    for span in (span for family in spans for span in family):
        penalty[span] = 1 / _FIRST_VARIANCE
    first = fit(matrix, likelihood, ridge=penalty)
    if not any(spans) or likelihood.informative >= _AMPLE * matrix.size:
        return first
    # The likelihood is taken as normal about the first fit while the priors are settled.
    precision = np.linalg.inv(first.inverse)
    information, pull = precision - np.diag(penalty), precision @ first.coefficients
    covariance = first.inverse
    for _ in range(_ROUNDS):
        mean = covariance @ pull
        for place, family in enumerate(spans):
            if not family:
                continue
            own = [_without_prior(mean[s], covariance[s, s], penalty[s.start]) for s in family]
            evidence = np.array([log_evidence(*each, TERM_VARIANCES).sum(axis=0) for each in own])
            weights = variance_weights(evidence, left_out * (place < 2))
            for span, (_, sizes), weight in zip(family, own, weights, strict=True):
                # The one variance that shrinks as much as the mixture does.
                share = weight / (1 + sizes.max() * TERM_VARIANCES)
                chosen = share @ TERM_VARIANCES / share.sum()
                penalty[span] = np.sqrt(penalty[span] / chosen)
        covariance = np.linalg.inv(information + np.diag(penalty))
    return fit(matrix, likelihood, ridge=penalty, start=covariance @ pull)


def _without_prior(mean: Floats, covariance: Floats, penalty: float) -> tuple[Floats, Floats]:
    """A term's scores and information in independent directions, given all the other terms."""
    variances, directions = np.linalg.eigh(covariance)
    return mean @ directions / variances, np.maximum(1 / variances - penalty, 0)

"""Weighted summaries of a column, and how far two groups lie apart in it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Moments(NamedTuple):
    """Of a number, or of the indicators of some levels."""

    mean: NDArray
    covariance: NDArray


def moments(values: NDArray, weights: NDArray) -> Moments:
    """The mean and variance, as R's `svymean` and `svyvar` give them. NaN for too few values."""
    if (n := len(values)) < 2:
        return Moments(np.append(values, np.nan)[:1], np.full((1, 1), np.nan))
    mean = np.average(values, weights=weights)
    variance = np.average((values - mean) ** 2, weights=weights) * n / (n - 1)
    return Moments(np.array([mean]), np.array([[variance]]))


def level_moments(codes: NDArray, weights: NDArray, size: int) -> Moments:
    """Each level's share, with the multinomial covariance."""
    shares = np.bincount(codes, weights, size) / weights.sum()
    return Moments(shares, np.diag(shares) - np.outer(shares, shares))


def quartiles(values: NDArray, weights: NDArray) -> NDArray:
    """As R's `quantile` or, where weights differ, as its `svyquantile`."""
    if np.ptp(weights) == 0:
        return np.quantile(values, [0.25, 0.5, 0.75])
    return np.quantile(values, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")


def standardised(first: Moments, second: Moments) -> float:
    """The absolute standardised difference; for levels that of Yang and Dalton (2012).

    It is infinite where the groups differ in something that varies within neither.
    """
    gap, pooled = first.mean - second.mean, (first.covariance + second.covariance) / 2
    if not np.isfinite(pooled).all():
        return np.nan
    solved = np.linalg.pinv(pooled, 1e-10, hermitian=True) @ gap
    return float(np.sqrt(abs(gap @ solved))) if np.allclose(pooled @ solved, gap) else np.inf

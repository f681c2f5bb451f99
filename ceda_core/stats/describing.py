"""Weighted summaries of a column, and how far some groups lie apart in it."""

import numpy as np
from numpy.typing import NDArray


def mean_and_sd(values: NDArray, weights: NDArray) -> NDArray:
    """From R's `svymean` and `svyvar`. NaN for too few values."""
    if (n := len(values)) < 2:
        return np.append(values, [np.nan, np.nan])[:2]
    shares = weights / weights.sum()
    mean = shares @ values
    return np.array([mean, np.sqrt(shares @ (values - mean) ** 2 * n / (n - 1))])


def quartiles(values: NDArray, weights: NDArray) -> NDArray:
    """As R's `quantile` or, where weights differ, as its `svyquantile`."""
    if np.ptp(weights) == 0:
        return np.quantile(values, [0.25, 0.5, 0.75])
    return np.quantile(values, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")


@np.errstate(divide="ignore", invalid="ignore")
def between_means(means: NDArray, sds: NDArray) -> NDArray:
    """The absolute standardised difference of each pair of groups.

    It is infinite where they differ in something that varies within neither.
    """
    first, second = np.triu_indices(len(means), 1)
    pooled = np.sqrt((sds[first] ** 2 + sds[second] ** 2) / 2)
    equal = np.isclose(means[first], means[second], 1e-12, 0) & np.isfinite(pooled)
    return np.where(equal, 0, np.abs(means[first] - means[second]) / pooled)


@np.errstate(divide="ignore", invalid="ignore")
def between_shares(shares: NDArray) -> NDArray:
    """The same for groups × levels, as Yang and Dalton (2012) define it.

    With gaps g between two groups' shares, their mean covariance is that of their mean shares less
    gg'/4. So the Sherman-Morrison formula gives the distance, and no matrix has to be inverted.
    """
    first, second = (shares[each] for each in np.triu_indices(len(shares), 1))
    plain = (2 * (first - second) ** 2 / np.maximum(first + second, 1e-300)).sum(axis=1)
    return np.where(
        ((first > 0) & (second > 0)).any(axis=1), np.sqrt(plain / (1 - plain / 4)), np.inf
    )

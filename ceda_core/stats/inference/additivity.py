"""Whether two variables act on the response by more than the sum of their effects."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, xlogy

from ceda_core.stats.counting.entropy import Floats


def _fit(observed: Floats, start: Floats, axes: tuple[int, ...]) -> Floats:
    """Iterative proportional fitting: scale `start` until its sums over each axis match."""
    fitted = start.copy()
    margins = [(axis, observed.sum(axis, keepdims=True)) for axis in axes]
    for _ in range(200):
        previous = fitted
        for axis, margin in margins:
            fitted = fitted * (margin / np.maximum(fitted.sum(axis, keepdims=True), 1e-300))
        if np.abs(fitted - previous).max() < 1e-3:
            break
    return fitted


def _free(support: NDArray[np.bool_]) -> int:
    """The cells of a two-way layout that its row and column effects leave free."""
    if not support.any():
        return 0
    return int(support.sum() - support.any(0).sum() - support.any(1).sum() + 1)


def _tail(observed: Floats, fitted: Floats, df: int) -> float:
    """Sparse tables inflate G on average and Pearson's X² at the extremes: take the lesser."""
    if df < 1:
        return 1.0
    seen, due = observed[fitted > 1e-9], fitted[fitted > 1e-9]
    g, pearson = 2 * xlogy(seen, seen / due).sum(), ((seen - due) ** 2 / due).sum()
    return float(chdtrc(df, max(min(g, pearson), 0)))


def odds_departure(table: Floats) -> float:
    """The p-value of an A × B × response table against additive log-odds."""
    fitted = _fit(table, np.ones_like(table), (0, 1, 2))
    categories = int(np.count_nonzero(table.sum(axis=(0, 1))))
    return _tail(table, fitted, _free(table.sum(axis=2) > 0) * (categories - 1))


def hazard_departure(table: Floats) -> float:
    """The same against additive log-hazards, with its own effects in each period.

    The last axis holds the observed events of each period, then the expected ones.
    """
    seen, due = np.split(table, 2, axis=2)
    fitted = _fit(seen, due, (0, 1))
    return _tail(seen, fitted, sum(_free(f > 1e-9) for f in np.moveaxis(fitted, 2, 0)))

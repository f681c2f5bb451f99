"""Cox and logistic regression on statsmodels' likelihoods, and a test of proportional hazards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.stats import survival
from ceda_core.stats.survival import Floats, chi_square

Flags = NDArray[np.bool_]
MAX_STEPS = 50
UNBOUNDED = 100
"""A standard error, per interquartile range, that only an estimate bound for infinity reaches."""


class FailedFit(Exception):
    """The likelihood has no maximum that Newton's method can find."""


@dataclass(frozen=True)
class Fit:
    """One entry for each column of the design."""

    coefficients: Floats
    covariance: Floats
    aliased: Flags
    """The column repeats earlier ones, or says nothing, and was left out."""
    unbounded: Flags
    """The likelihood keeps rising as the coefficient grows: separation."""

    @property
    def usable(self) -> Flags:
        """Which coefficients are estimates."""
        return ~(self.aliased | self.unbounded)

    def wald(self, columns: NDArray[np.intp]) -> float:
        """The p-value against all of these coefficients being zero."""
        return chi_square(self.coefficients[columns], self.covariance[np.ix_(columns, columns)])


def standardise(design: Floats) -> Floats:
    """Centre each column and divide it by its spread, in place. Returns the spreads."""
    spreads = np.empty(design.shape[1])
    for at, column in enumerate(design.T):
        low, middle, high = np.quantile(column, [0.25, 0.5, 0.75], method="nearest")
        spreads[at] = high - low or np.ptp(column) or 1
        column[:] = (column - middle) / spreads[at]
    return spreads


def logistic(design: Floats, events: Flags) -> Fit:
    """Log odds ratios for a standardised design. The intercept is fitted and not returned."""
    # Imported here because it is slow to load, and the dashboard starts without it.
    from statsmodels.discrete.discrete_model import Logit

    columns = np.column_stack([np.ones(len(design)), design])
    start = np.zeros(columns.shape[1])
    start[0] = np.log(events.sum() / (~events).sum())
    fit = _maximise(Logit(events.astype(float), columns, check_rank=False, hasconst=True), start)
    return Fit(fit.coefficients[1:], fit.covariance[1:, 1:], fit.aliased[1:], fit.unbounded[1:])


def cox(design: Floats, time: Floats, events: Flags) -> Fit:
    """Log hazard ratios for a standardised design, with Efron's handling of ties."""
    from statsmodels.duration.hazard_regression import PHReg

    model = PHReg(time, design, events.astype(int), ties="efron", missing="none", hasconst=False)
    return _maximise(model, np.zeros(design.shape[1]))


def coarsen(time: Floats, events: Flags, most: int) -> Floats:
    """Move each time back to the last of `most` evenly ranked event times that it reached."""
    distinct = np.unique(time[events])
    grid = distinct[np.linspace(0, len(distinct), most, endpoint=False).astype(int)]
    return np.append(0.0, grid)[np.searchsorted(grid, time, "right")]


def _independent(information: Floats) -> Flags:
    """The columns that add something to those before them."""
    left, kept = information.copy(), np.zeros(len(information), bool)
    for at in range(len(left)):
        kept[at] = left[at, at] > 1e-9 * max(information[at, at], 1)
        if kept[at]:
            left -= np.outer(left[at], left[at]) / left[at, at]
    return kept


@np.errstate(all="ignore")
def _maximise(model: Any, beta: Floats) -> Fit:
    """Newton's method with step halving.

    statsmodels' own does not halve, so it can overshoot on skewed values. It also cannot be
    cancelled, and gives up on the whole model when one coefficient is aliased.
    """
    information, height = -model.hessian(beta), model.loglike(beta)
    kept = _independent(information)
    block, covariance = np.ix_(kept, kept), np.zeros_like(information)
    for done in range(MAX_STEPS):
        work.report("Fitting the regression", done / (done + 3))
        try:
            covariance[block] = np.linalg.inv(information[block])
        except np.linalg.LinAlgError:
            break
        score = model.score(beta)
        step = covariance @ score
        if abs(score @ step) < 1e-7:
            variance = np.diag(covariance)
            bounded = (variance >= 0) & (variance < UNBOUNDED**2)
            return Fit(beta + step, covariance, ~kept, ~bounded)
        for _ in range(20):
            reached = model.loglike(beta + step)
            if np.isfinite(reached) and reached >= height - 1e-10 * abs(height):
                break
            step /= 2
        else:
            break
        beta, height = beta + step, reached
        information = -model.hessian(beta)
    raise FailedFit


@np.errstate(all="ignore")
def proportional_hazards(
    design: Floats, time: Floats, events: Flags, fit: Fit, blocks: Sequence[NDArray[np.intp]]
) -> Floats:
    """For each block of columns, the p-value against its hazard ratios being constant.

    This is Grambsch and Therneau's score test for coefficients that drift along the Kaplan-Meier
    scale of time.
    """
    km = survival.curve(time, events.astype(np.uint8))
    slot = np.searchsorted(km.times, time)
    linear = design @ fit.coefficients
    weight = np.exp(linear - linear.max())

    # Efron: the j-th of d tied events meets a risk set that has lost j/d of each of them.
    at = np.sort(slot[events])
    gone = (np.arange(len(at)) - np.searchsorted(at, at)) / km.n_events[at]

    def risk_set(values: Floats) -> Floats:
        present = np.cumsum(np.bincount(slot, values)[::-1])[::-1]
        return present[at] - gone * np.bincount(slot, values * events)[at]

    total = risk_set(weight)
    means = np.column_stack([risk_set(weight * column) / total for column in design.T])

    def information(factor: Floats) -> Floats:
        met = np.cumsum(np.bincount(at, factor / total, len(km.times)))[slot]
        met -= events * np.bincount(at, factor * gone / total, len(km.times))[slot]
        return (design.T * (weight * met)) @ design - (means.T * factor) @ means

    clock = 1 - np.append(1.0, km.survival[:-1])
    clock -= clock[at].mean()
    score = (clock[slot] * events) @ design - clock[at] @ means
    cross = information(clock[at])[:, fit.usable]
    known = fit.covariance[np.ix_(fit.usable, fit.usable)]
    variance = information(clock[at] ** 2) - cross @ known @ cross.T
    if not np.isfinite(variance).all() or at[0] == at[-1]:
        return np.full(len(blocks), np.nan)
    return np.array([chi_square(score[b], variance[np.ix_(b, b)]) for b in blocks])

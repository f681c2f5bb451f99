"""Differences and ratios of two estimates, from the intervals of each.

The limits recover each estimate's variance on the side that matters (Newcombe 1998; Donner and Zou
2012). So they serve proportions, Kaplan-Meier risks and means alike, and hold with no events.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ceda_core.stats.inference.risk import Z95
from ceda_core.stats.survival import Floats


class Estimates(NamedTuple):
    """Values with their 95% intervals."""

    value: Floats
    low: Floats
    high: Floats


def difference(one: Estimates, other: Estimates, correlation: Floats | float = 0) -> Estimates:
    """`one` minus `other`."""

    def margin(first: Floats, second: Floats) -> Floats:
        return np.sqrt(first**2 + second**2 - 2 * correlation * first * second)

    gap = one.value - other.value
    below = margin(one.value - one.low, other.high - other.value)
    return Estimates(gap, gap - below, gap + margin(one.high - one.value, other.value - other.low))


@np.errstate(divide="ignore", invalid="ignore")
def ratio(one: Estimates, other: Estimates, correlation: Floats | float = 0) -> Estimates:
    """`one` over `other`. Its interval leaves out 1 just when their difference's leaves out 0."""

    def least(top: Estimates, bottom: Estimates) -> Floats:
        down, up = top.value - top.low, bottom.high - bottom.value
        cross, own = top.value * bottom.value - correlation * down * up, top.value**2 - down**2
        return own / (cross + np.sqrt(np.maximum(cross**2 - own * (bottom.value**2 - up**2), 0)))

    low, high = np.where(one.value == 0, 0, least(one, other)), 1 / least(other, one)
    return Estimates(one.value / other.value, low, np.where(other.value == 0, np.inf, high))


@np.errstate(divide="ignore", invalid="ignore")
def against_zero(gap: Estimates) -> Floats:
    """The two-sided p-value that agrees with an interval."""
    margin = np.where(gap.value > 0, gap.value - gap.low, gap.high - gap.value)
    return 2 * ndtr(-Z95 * np.abs(gap.value) / margin)


def holm(p_values: Floats) -> Floats:
    """P-values that allow for their number. NaN stays, and is not counted."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)

"""Weighted means, shares and risks over time, with the intervals that their design gives."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ceda_core.stats.design.sampling import Floats, Indices, Sampling, critical
from ceda_core.stats.inference.risk import Risks, wilson

FEW = 10
"""With fewer events than this, or fewer without, their clusters cannot show how they vary."""


def _sums(group: NDArray[np.integer], values: NDArray, size: int) -> Floats:
    return np.bincount(group.astype(np.intp) + 1, values, size + 1)[1:].astype(float)


@np.errstate(divide="ignore", invalid="ignore")
def _means(
    sampling: Sampling, values: NDArray, group: NDArray[np.integer], size: int
) -> tuple[Floats, Floats]:
    """Each group's mean, and each patient's influence on that of their group."""
    weights, total = sampling.weights, _sums(group, sampling.weights, size)
    mean = _sums(group, weights * values, size) / total
    return mean, weights * (values - np.append(mean, 0)[group]) / np.append(total, 1)[group]


@np.errstate(divide="ignore", invalid="ignore")
def means(sampling: Sampling, values: Floats, group: NDArray[np.integer], size: int) -> Risks:
    """The mean in each group (-1 for none). Within one cluster, its patients count singly."""
    mean, influence = _means(sampling, values, group, size)
    n = _sums(group, np.ones(len(group)), size).astype(np.int64)
    variance, df = sampling.variances(influence, group, size)
    alone = _sums(group, influence**2, size) * n / (n - 1)
    margin = np.where(df > 0, critical(df) * np.sqrt(variance), critical(n - 1) * np.sqrt(alone))
    return Risks(n, n, mean, mean - margin, mean + margin, np.zeros(size, bool))


@np.errstate(divide="ignore", invalid="ignore")
def shares(
    sampling: Sampling, events: NDArray[np.bool_], group: NDArray[np.integer], size: int
) -> Risks:
    """The share with the event in each group (-1 for none)."""
    share, influence = _means(sampling, events, group, size)
    n, seen = (_sums(group, each, size).astype(np.int64) for each in (np.ones(len(group)), events))
    weights = sampling.weights
    effective = _sums(group, weights, size) ** 2 / _sums(group, weights**2, size)
    variance, df = sampling.variances(influence, group, size)
    low, high = interval(share, variance, df, effective, np.minimum(seen, n - seen) < FEW)
    return Risks(n, seen, share, low, high, np.zeros(size, bool))


@np.errstate(all="ignore")
def interval(
    share: Floats,
    variance: Floats,
    df: Indices | int,
    effective: Floats | float,
    thin: NDArray[np.bool_],
) -> tuple[Floats, Floats]:
    """On the logit scale, as R's `svyciprop`.

    Where the events are `thin`, or the clusters say nothing, it is at least Wilson's interval for
    the `effective` number of patients.
    """
    shown = (np.asarray(df) > 0) & (variance > 1e-20) & (share > 1e-12) & (share < 1 - 1e-12)
    margin = np.where(shown, critical(df) * np.sqrt(variance) / (share * (1 - share)), 0)
    low, high = expit(logit(share) - margin), expit(logit(share) + margin)
    least, most = wilson(share, np.asarray(effective))
    widened = thin | ~shown
    return (
        np.where(widened, np.minimum(low, least), low),
        np.where(widened, np.maximum(high, most), high),
    )

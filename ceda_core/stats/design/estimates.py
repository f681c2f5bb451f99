"""Weighted means and shares, with the intervals that their design gives."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ceda_core.stats.design.sampling import Floats, Indices, Sampling, critical
from ceda_core.stats.inference.risk import Risks, wilson

FEW = 10
"""With fewer events than this, or fewer without, their clusters cannot show how they vary."""


def _sums(group: NDArray[np.integer], values: NDArray, size: int) -> Floats:
    return np.bincount(group.astype(np.intp) + 1, values, size + 1)[1:].astype(float)


def mean_of(sampling: Sampling, values: Floats) -> tuple[float, float, float]:
    """The mean, its interval's margin, and the median. In one cluster, patients count singly."""
    shares, n = sampling.weights / len(values), len(values)
    influence = shares * (values - (mean := float(shares @ values)))
    [variance], [df] = sampling.variances(influence, np.zeros(n, np.intp), 1)
    if not df:
        variance, df = influence @ influence * n / (n - 1 or np.nan), n - 1
    order = np.argsort(values)
    middle = np.searchsorted(np.cumsum(shares[order]), [0.5 - 1e-12, 0.5 + 1e-12])
    return mean, float(critical(df) * np.sqrt(variance)), values[order[middle]].mean()


@np.errstate(divide="ignore", invalid="ignore")
def shares(
    sampling: Sampling, events: NDArray[np.bool_], group: NDArray[np.integer], size: int
) -> Risks:
    """The share with the event in each group (-1 for none)."""
    weights, total = sampling.weights, _sums(group, sampling.weights, size)
    share = np.minimum(_sums(group, weights * events, size) / total, 1)
    influence = weights * (events - np.append(share, 0)[group]) / np.append(total, 1)[group]
    n, seen = (_sums(group, each, size).astype(np.int64) for each in (np.ones(len(group)), events))
    effective = total**2 / _sums(group, weights**2, size)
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

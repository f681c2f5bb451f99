"""How patients were sampled, and the variances that follow from it.

Clusters count as drawn with replacement within their strata, as in R's `survey` without `fpc`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import fdtrc, stdtrit

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def critical(df: NDArray | float) -> Floats:
    """The multiple of a standard error that gives a 95% interval."""
    return stdtrit(np.maximum(df, 1), 0.975)


def as_normal(t_square: Floats | float, df: Floats | float) -> Floats:
    """The squared normal deviate with the tail of a squared t, by Wallace's approximation.

    The squared t is given over its degrees of freedom.
    """
    return df * np.log1p(t_square) * ((8 * df + 1) / (8 * df + 3)) ** 2


@dataclass(frozen=True, eq=False)
class Sampling:
    """Each patient's weight and cluster. Without clusters, every patient is one."""

    weights: Floats
    """They have a mean of 1."""
    cluster: Indices
    stratum: Indices
    """Of each cluster in the whole design, with or without these patients. It counts up from 0."""

    @classmethod
    def of(
        cls, weights: NDArray, strata: NDArray | None = None, clusters: NDArray | None = None
    ) -> Self:
        """From any labels. Those of clusters may start again in each stratum."""
        n = len(weights)
        stratum = np.zeros(n, np.int64) if strata is None else _numbered(strata)
        own = np.arange(n) if clusters is None else _numbered(clusters)
        keys, cluster = np.unique(stratum * n + own, return_inverse=True)
        return cls(_scaled(weights), cluster, keys // n)

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Some of the patients. The clusters that they leave empty still count in a variance."""
        return replace(self, weights=_scaled(self.weights[rows]), cluster=self.cluster[rows])

    def content(self) -> tuple[object, ...]:
        """Everything that results depend on."""
        return self.weights, self.cluster, self.stratum

    @cached_property
    def counts(self) -> Floats:
        """The weights, scaled to Kish's effective number of patients.

        A likelihood then holds about as much information as the sample, which priors rely on.
        """
        return self.weights * (self.weights.sum() / max(self.weights @ self.weights, 1e-300))

    @cached_property
    def sizes(self) -> Indices:
        """The number of clusters in each stratum."""
        return np.bincount(self.stratum)

    @cached_property
    def occupied(self) -> Indices:
        """The clusters that have some of these patients."""
        return np.flatnonzero(np.bincount(self.cluster))

    @cached_property
    def df(self) -> int:
        """The degrees of freedom of a variance: clusters less strata, among these patients."""
        strata = np.unique(self.stratum[self.occupied])
        return max(len(self.occupied) - max(int((self.sizes[strata] > 1).sum()), 1), 0)

    @property
    def freedom(self) -> float:
        """The share of the clusters' degrees of freedom that the strata leave."""
        return self.df / max(len(self.occupied) - 1, 1)

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        """For each stratum, what turns its sum into its centre, and squares into a variance.

        A stratum's only cluster is measured from 0, the mean of all, which errs on the safe side.
        """
        several = self.sizes > 1
        return several / self.sizes, self.sizes / np.maximum(self.sizes - 1, 1)

    def totals(self, influence: Floats) -> Floats:
        """Each cluster's sum of the patients' values, or of each column of them."""
        n = len(self.cluster)
        return (
            csr_array((np.ones(n), (self.cluster, np.arange(n))), (len(self.stratum), n))
            @ influence
        )

    def centred(self, totals: Floats) -> Floats:
        """Clusters × columns of totals, changed so that sums of their products are covariances."""
        mean, factor = self._scales
        sums = np.add.reduceat(totals, np.cumsum(self.sizes) - self.sizes)
        return (totals - (sums * mean[:, None])[self.stratum]) * np.sqrt(factor)[self.stratum, None]

    def covariance(self, totals: Floats) -> Floats:
        """Of some estimates, from clusters × estimates of their weighted influence values."""
        centred = self.centred(totals.reshape(len(totals), -1))
        return centred.T @ centred

    def variances(
        self, influence: Floats, group: NDArray[np.integer], size: int
    ) -> tuple[Floats, Indices]:
        """Of an estimate in each group (-1 for none), and its degrees of freedom.

        A group within one cluster has none, and no variance that clusters could show.
        """
        rows, (mean, factor) = np.flatnonzero(group >= 0), self._scales
        count, layers = len(self.stratum), len(self.sizes)
        cells, cell = np.unique(
            group[rows].astype(np.int64) * count + self.cluster[rows], return_inverse=True
        )
        totals, owner, stratum = (
            np.bincount(cell, influence[rows]),
            cells // count,
            self.stratum[cells % count],
        )
        parts, part = np.unique(owner * layers + stratum, return_inverse=True)
        owners, strata = np.divmod(parts, layers)
        squares = np.bincount(part, totals**2) - mean[strata] * np.bincount(part, totals) ** 2
        clusters = np.bincount(owner, minlength=size)
        df = clusters - np.maximum(np.bincount(owners[mean[strata] > 0], minlength=size), 1)
        variance = np.maximum(np.bincount(owners, factor[strata] * squares, size), 0.0)
        return variance, np.where(clusters > 1, np.maximum(df, 1), 0)

    def merged(self, most: int) -> Self:
        """With up to `most` clusters. More are dealt at random into so many, stratum by stratum.

        Unions of independent clusters are independent too, so this costs only degrees of freedom.
        """
        if len(self.stratum) <= most:
            return self
        mixed = np.random.default_rng(0).permutation(self.occupied)
        pile = np.zeros(len(self.stratum), np.int64)
        pile[mixed[np.argsort(self.stratum[mixed], kind="stable")]] = np.arange(len(mixed)) % most
        stratum = np.zeros(min(most, len(mixed)), np.int64)
        return replace(self, cluster=pile[self.cluster], stratum=stratum)

    def effects(self, scores: Floats, information: Floats) -> tuple[Floats, float]:
        """The covariance of some scores, and its degrees of freedom, whether or not they are null.

        `scores` are clusters × contrasts. By its `information` a cluster has its share of any real
        effect, which is no part of the variance.
        """
        shares = information / information.sum()
        left = scores - np.outer(shares, scores.sum(axis=0))
        return self.covariance(left), float(1 / (shares @ shares) - 1) * self.freedom


def rao_scott(statistic: float, effects: Floats, df: float) -> float:
    """The p-value of a sum of squares whose terms have the covariance `effects`, known with `df`.

    This is Rao and Scott's second-order correction, as an F test (Thomas and Rao 1987).
    """
    total = float(np.trace(effects))
    if df < 1 or total < 1e-12:
        return 1.0
    # An estimated covariance has more uneven eigenvalues than the true one.
    squares = (np.square(effects).sum() - total**2 / df) * df**2 / max((df - 1) * (df + 2), 1e-9)
    terms = np.clip(total**2 / max(squares, 1e-300), 1, min(len(effects), df))
    return float(fdtrc(terms, terms * df, max(statistic, 0) / total))


def _numbered(labels: NDArray) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


def _scaled(weights: NDArray) -> Floats:
    return weights / weights.mean() if len(weights) else weights.astype(float)

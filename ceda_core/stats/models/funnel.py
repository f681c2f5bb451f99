"""How far sites stray from what their patients predict, by chance and by ordinary variation.

The excess variance is additive, and estimated so that a few outlying sites cannot hide themselves
(Spiegelhalter, Statistics in Medicine 2005).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import betainc, chdtrc, gammaincc, ndtr, ndtri, stdtr

from ceda_core.stats.survival import Floats

LEAST_SITES = 5
"""Fewer cannot show how much sites ordinarily vary."""
_TELLING = 2
_CLIP, _CLIPPED_SQUARE, _EFFICIENCY = 2.0, 0.9205, 0.87
"""Huber's scale: the deviate at which squares stop growing, their mean then, and its efficiency."""


@dataclass(frozen=True, kw_only=True)
class Funnel(ABC):
    """The distribution of a site's figure, whose sampling variance is `variance` over its size."""

    variance: float
    excess: float = 0.0
    """The variance between sites' true figures."""
    df: float = np.inf
    """With which `excess` is known."""

    centre: ClassVar[float]
    least: ClassVar[float]

    @abstractmethod
    def _tails(self, figure: Floats, size: Floats) -> tuple[Floats, Floats]:
        """The chances of so low a figure, and of so high a one."""

    def _spread(self, size: Floats) -> Floats:
        return self.variance / size + self.excess

    def _deviates(self, figure: Floats, size: Floats) -> Floats:
        """From mid-p values, whose squares average about 1 even for small counts."""
        below, above = self._tails(figure, size)
        side = np.minimum(below, above) - np.maximum(below + above - 1, 0) / 2
        return ndtri(np.clip(side, 1e-300, 0.5))

    def p_values(self, figure: Floats, size: Floats) -> Floats:
        """Two-sided, for each site alone."""
        tail = np.clip(np.minimum(*self._tails(figure, size)), 1e-300, 0.5)
        # Satterthwaite's degrees of freedom: the estimated variance is only a part of the whole.
        df = self.df / np.maximum(self.excess / self._spread(size), 1e-6) ** 2
        return 2 * stdtr(df, ndtri(tail))

    def heterogeneity(self, figure: Floats, size: Floats) -> tuple[float, float]:
        """How many times chance's variance the sites show, and the p-value against 1."""
        figure, size = self._telling(figure, size)
        squares = float(np.square(replace(self, excess=0.0)._deviates(figure, size)).sum())
        return squares / (len(size) - 1), float(chdtrc(len(size) - 1, squares))

    def _telling(self, figure: Floats, size: Floats) -> tuple[Floats, Floats]:
        """Tiny sites cannot stray, and would hide how the others do."""
        kept = size >= _TELLING
        return (figure[kept], size[kept]) if kept.sum() >= LEAST_SITES else (figure, size)

    def fitted(self, figure: Floats, size: Floats) -> Self:
        """With the excess variance that most of these sites show."""
        figure, size = self._telling(figure, size)

        def surplus(excess: float) -> float:
            deviates = replace(self, excess=excess)._deviates(figure, size)
            return np.minimum(deviates**2, _CLIP**2).sum() - _CLIPPED_SQUARE * (len(size) - 1)

        if len(size) < LEAST_SITES or surplus(0) <= 0:
            return self
        # The surplus can rise again, since a vast excess makes every count but 0 a rare one.
        tried = np.square(figure - self.centre).mean() * np.geomspace(1e-4, 4, 50)
        left = np.array([surplus(excess) for excess in tried])
        last = (left < 0).argmax() if (left < 0).any() else left.argmin()
        around = slice(max(last - 1, 0), last + 1)
        excess = np.interp(0, -left[around], tried[around])
        return replace(self, excess=float(excess), df=_EFFICIENCY * (len(size) - 1))

    def limits(self, size: Floats, level: float) -> Floats:
        """2 × sizes: the lowest and the highest figure whose p-value is above `level`."""
        inside = np.full((2, len(size)), self.centre)
        outside = inside + np.array([[-50], [50]]) * np.sqrt(self._spread(size))
        outside = np.maximum(outside, self.least)
        for _ in range(40):
            middle = (inside + outside) / 2
            within = self.p_values(middle, size) > level
            inside, outside = np.where(within, middle, inside), np.where(within, outside, middle)
        return inside


@dataclass(frozen=True, kw_only=True)
class CountFunnel(Funnel):
    """Observed over expected events, where a site's size is its expected events.

    A count is binomial or, if it varies more than its mean, negative binomial.
    """

    centre, least = 1.0, 0.0

    def _tails(self, figure: Floats, size: Floats) -> tuple[Floats, Floats]:
        dispersion = self._spread(size) * size
        gap = np.maximum(np.abs(1 - dispersion), 1e-6)

        def at_least(count: Floats) -> Floats:
            other = np.where(dispersion < 1, size / gap - count + 1, size / gap)
            chance = np.where(dispersion < 1, gap, gap / (1 + gap))
            tail = betainc(np.maximum(count, 1e-12), np.maximum(other, 1e-12), chance)
            return np.where(count > 1e-9, tail, 1.0)

        return 1 - at_least(figure * size + 1), at_least(figure * size)


@dataclass(frozen=True, kw_only=True)
class MeanFunnel(Funnel):
    """Observed less expected means, where a site's size is its patients."""

    skewness: float
    """Of one patient's residual. It lengthens one tail, and never shortens the other."""

    centre, least = 0.0, -np.inf

    def _tails(self, figure: Floats, size: Floats) -> tuple[Floats, Floats]:
        spread = self._spread(size)
        z = figure / np.sqrt(spread) * np.copysign(1, self.skewness)
        skewness = abs(self.skewness) / np.sqrt(size) * (self.variance / size / spread) ** 1.5
        shape = 4 / np.maximum(skewness, 1e-3) ** 2
        long = np.maximum(gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0)), ndtr(-z))
        return (ndtr(z), long) if self.skewness >= 0 else (long, ndtr(z))

"""An ordered feature in the steps that a search tries, which may be finer than its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ceda_core import work
from ceda_core.columns.feature import Feature
from ceda_core.columns.ranges import thresholds
from ceda_core.columns.rule import bin_of

DECILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
"""With a twentieth at each end."""


@dataclass(frozen=True, eq=False)
class Steps:
    """A feature cut at some thresholds."""

    original: Feature
    bounds: tuple[float, ...]
    """Where each step begins, and where the last ends: numbers, or positions among its levels."""
    codes: np.ndarray
    """Each patient's step. Levels that are out of order, such as Missing, follow the steps."""

    @property
    def count(self) -> int:
        """The number of steps."""
        return len(self.bounds) - 1

    def name(self, first: int, last: int) -> str:
        """A run of steps, as `original.meets` reads it: "63 or more"."""
        order, levels = self.original.ordering, self.original.levels
        assert order is not None
        return order.name(levels, self.bounds[first], self.bounds[last + 1])

    @property
    def feature(self) -> Feature:
        """The steps as levels."""
        own, order = self.original, self.original.ordering
        assert order is not None
        levels = (*(self.name(at, at) for at in range(self.count)), *own.levels[order.steps :])
        cuts = self.bounds[1:-1] if order.edges else None
        return replace(own, levels=levels, codes=self.codes, cuts=cuts, rule=None, ordering=None)


def steps_of(feature: Feature, shares: Sequence[float] | None = DECILES) -> Steps | None:
    """Cut a feature where about these shares of the patients lie below, or give None if unordered.

    Only bins that nobody chose are cut anew. Other levels are joined if they outnumber the steps,
    and without `shares` they all stay.
    """
    work.check()
    if (order := feature.ordering) is None:
        return None
    codes = feature.codes
    step: np.ndarray = codes
    edges = order.edges or tuple(range(1, order.steps))
    if shares and order.free and feature.values is not None:
        edges = thresholds(feature.values, shares, edges)
        step = bin_of(feature.values, edges)
    elif shares and len(edges) > len(shares):
        below = np.cumsum(np.bincount(codes, minlength=order.steps)[: order.steps])
        kept = np.unique(np.abs(below[:-1, None] - np.multiply(shares, below[-1])).argmin(axis=0))
        edges, step = tuple(edges[at] for at in kept), np.searchsorted(kept, codes)
    if not edges:
        return None
    if len(feature.levels) > order.steps:
        step = np.where(codes < order.steps, step, codes + np.intp(len(edges) + 1 - order.steps))
    low, high = (-np.inf, np.inf) if order.edges else (0, order.steps)
    return Steps(feature, (low, *edges, high), step.astype(np.uint8))

"""Agglomerative grouping of columns into latent features.

Every array of patients here has the event class first: its `events` patients, then the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.latent import kernels
from ceda_core.stats.latent.chain import Chain, Cut, Floats, Join, Sign, coefficients, mixture
from ceda_core.stats.latent.kernels import SAME_MARGIN, SAME_WEIGHT

GUARDED_SIZE = 3
"""The most inputs of one formula in the guarded profile."""
_CUT_FIELDS = tuple(Cut.model_fields)


@dataclass(frozen=True)
class Group:
    """Some columns, in the order in which they were joined, and their arithmetic."""

    members: tuple[int, ...]
    chain: Chain

    def evaluate(self, columns: Floats) -> Floats:
        """The latent feature, from a row of values for every column."""
        return self.chain.evaluate([columns[member] for member in self.members])


def best_cut(values: Floats, events: int, guarded: bool) -> Cut | None:
    """The best cut of a column, or None if it is constant."""
    found = kernels.column_cut(np.ascontiguousarray(values, float), events, guarded)
    return None if found[4] < 0 else Cut(**dict(zip(_CUT_FIELDS, found, strict=True)))


def contributions(codes: NDArray[np.integer], levels: int, events: int) -> Floats:
    """What each level of a nominal feature contributes; positive towards the event class."""
    sizes = np.array([events, len(codes) - events])
    counts = np.array([np.bincount(part, minlength=levels) for part in np.split(codes, [events])])
    difference = 1 - (counts[0] * counts[1]).sum() / sizes.prod()
    shown = np.count_nonzero(counts, axis=1) if np.count_nonzero(counts.sum(axis=0)) > 2 else 1
    most_pairs = ((sizes - shown + 1) * (sizes - shown)).sum()
    similarity = (counts * (counts - 1)).sum() / most_pairs if most_pairs else 0.0
    return difference * similarity * (counts[0] / sizes[0] - counts[1] / sizes[1])


def generalized_estimate(chains: Sequence[Chain], values: Sequence[Floats]) -> Floats:
    """The vote of all the latent features, each by its side; large towards the event class."""
    votes = (
        chain.weight * chain.last.contrast * np.where(y <= chain.threshold, 1, -1)
        for chain, y in zip(chains, values, strict=True)
    )
    return np.sum(list(votes), axis=0)


def group_columns(columns: Floats, events: int, guarded: bool, most: int) -> list[Group]:
    """Every column that varies, in one group each; the greatest weight first.

    Of more than `most` such columns, only those with the greatest weights are used.
    """
    found = ((at, best_cut(column, events, guarded)) for at, column in enumerate(columns))
    cuts = {at: cut for at, cut in found if cut}
    used = sorted(sorted(cuts, key=lambda at: -_level(cuts[at].weight))[:most])
    if not used:
        return []
    groups = _Search(columns[used], [cuts[at] for at in used], events, guarded).groups()
    groups.sort(key=lambda group: -_level(group.chain.weight))
    return [Group(tuple(used[at] for at in group.members), group.chain) for group in groups]


def _level(weight: float) -> float:
    """A weight without its rounding error, so that equal ones keep their order in a sort."""
    return round(weight, 12)


class _Search:
    """One run of the grouping over columns that all vary."""

    def __init__(self, columns: Floats, cuts: list[Cut], events: int, guarded: bool) -> None:
        self.cuts, self.events, self.guarded = cuts, events, guarded
        normalised = [cut.normalise(x) for cut, x in zip(cuts, columns, strict=True)]
        # One more row holds the formula that is growing.
        self.columns = np.array([*normalised, normalised[0]])
        self.weights = np.array([*(cut.weight for cut in cuts), 0])
        self.free = np.ones(len(cuts), bool)

    def groups(self) -> list[Group]:
        """The groups in the order in which they form, then the columns that stay alone."""
        pairs = np.column_stack(np.triu_indices(len(self.cuts), 1))
        found, groups = kernels.unsettled(self.weights, pairs), []
        while (best := self._leader(pairs, found)) is not None:
            groups.append(self._grow(int(pairs[best, 0]), int(pairs[best, 1]), found[best]))
            left = self.free[pairs[:, 0]] & self.free[pairs[:, 1]]
            pairs, found = pairs.compress(left, axis=0), found.compress(left, axis=0)
        alone = np.flatnonzero(self.free).tolist()
        return groups + [Group((at,), Chain(cuts=(self.cuts[at],))) for at in alone]

    def _leader(self, pairs: NDArray[np.intp], found: Floats) -> int | None:
        """The first admissible pair with the greatest weight, and then the greatest margin."""
        kernels.settle_leaders(self.columns, self.weights, pairs, self.events, self.guarded, found)
        weights, margins = found[:, 0], found[:, 1]
        if weights.max(initial=-1) < 0:
            return None
        heaviest = (weights >= weights.max() - SAME_WEIGHT) & (found[:, 2] != kernels.UNSETTLED)
        return int(np.argmax(heaviest & (margins >= margins[heaviest].max() - SAME_MARGIN)))

    def _grow(self, first: int, partner: int, found: Floats) -> Group:
        """Open a group with a pair, and absorb free columns for as long as that improves it."""
        members, joins, y, cut = [first], [], self.columns[first], self.cuts[first]
        while True:
            join, y = self._join(y, cut, partner, found)
            members.append(partner)
            joins.append(join)
            self.free[members], cut = False, join.result
            if self.guarded and len(members) == GUARDED_SIZE:
                break
            partners = np.flatnonzero(self.free)
            self.columns[-1], self.weights[-1] = y, cut.weight
            pairs = np.column_stack([np.full_like(partners, len(self.cuts)), partners])
            offers = kernels.unsettled(self.weights, pairs)
            if (best := self._leader(pairs, offers)) is None:
                break
            partner, found = int(partners[best]), offers[best]
            if found[0] <= cut.weight + SAME_WEIGHT and found[1] <= join.margin + SAME_MARGIN:
                break
        cuts = tuple(self.cuts[member] for member in members)
        return Group(tuple(members), Chain(cuts=cuts, joins=tuple(joins)))

    def _join(self, u: Floats, cut: Cut, partner: int, found: Floats) -> tuple[Join, Floats]:
        """The constants of a mixture that the search found, and its normalised values."""
        step, bits = divmod(int(found[2]), 8)
        share = (kernels.STEPS - step) / kernels.STEPS
        signs = _sign(bits & 4), _sign(bits & 2), _sign(bits & 1)
        v = self.columns[partner]
        product = best_cut(u * v, self.events, self.guarded)
        if product and product.span <= kernels.FLAT_PRODUCT:
            product = None
        z = mixture(coefficients(share, signs, cut, self.cuts[partner], product), u, v, product)
        result = best_cut(z, self.events, self.guarded)
        assert result is not None
        join = Join(share=share, signs=signs, product=product, result=result, margin=found[1])
        return join, result.normalise(z)


def _sign(negated: int) -> Sign:
    return -1 if negated else 1

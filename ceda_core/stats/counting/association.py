"""How closely features go together, whatever the response."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ceda_core.stats.counting.entropy import Floats, xlogx_table
from ceda_core.stats.counting.tables import (
    Indices,
    PatientBits,
    PatientCounter,
    Tables,
    WeightCounter,
    all_sets,
)
from ceda_core.stats.inference.deviance import gain_test
from ceda_core.stats.inference.shuffles import scan

OPTIMAL_ORDER_UP_TO = 400
"""Past this many features, finding the best order of the tree's leaves takes too long."""


def mutual_conditional_entropies(
    codes: NDArray[np.uint8], levels: Indices, blank: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """The MCE of each pair in `all_sets`, and its p-value against independence.

    Every feature must take at least two values. `blank` marks those whose last level means no
    value. Two of them are tested among the patients who have both, since tests that are left out
    together need not measure the same thing.
    """
    n, pairs = codes.shape[1], all_sets(len(levels), 2)
    counter = PatientCounter(PatientBits(codes, levels), np.arange(n), np.array([n]))
    lookup = xlogx_table(n)

    def entropies(tables: Tables) -> Floats:
        return np.log(n) - np.add.reduceat(lookup[tables.counts[:, 0]], tables.offsets[:-1]) / n

    def score(tables: Tables, chunk: Indices) -> tuple[Floats, Floats]:
        width = levels[chunk[0, 1]]
        rows, starts = tables.counts.reshape(-1, width).copy(), tables.offsets // width
        both = blank[chunk].all(axis=1)
        rows[starts[1:][both] - 1] = rows[np.repeat(both, np.diff(starts)), -1] = 0
        layout = rows, starts, levels[chunk[:, :1]]
        return entropies(tables), gain_test(*layout, 0, False, lookup)[1]

    joint, p_value = np.empty((2, len(pairs)))
    # Tables can be tested in one stack only if they are equally wide.
    for width in np.unique(levels[1:]):
        here = levels[pairs[:, 1]] == width
        parts = zip(*scan(counter, pairs[here], score), strict=True)
        joint[here], p_value[here] = map(np.concatenate, parts)
    return _mce(entropies(counter.tables(all_sets(len(levels), 1))), joint), p_value


def weighted_mces(codes: NDArray[np.uint8], levels: Indices, weights: Floats) -> Floats:
    """The same MCEs from weighted tables."""
    counter = WeightCounter(codes, levels, (weights / weights.sum())[:, None])

    def entropies(tables: Tables, _: Indices) -> Floats:
        return np.add.reduceat(entr(tables.counts[:, 0]), tables.offsets[:-1])

    each = (scan(counter, all_sets(len(levels), order), entropies) for order in (1, 2))
    return _mce(*(np.concatenate([*parts]) for parts in each))


def _mce(alone: Floats, joint: Floats) -> Floats:
    first, second = alone[all_sets(len(alone), 2).T]
    return np.clip(((joint - second) / first + (joint - first) / second) / 2, 0, 1)


def cluster_order(distances: Floats) -> tuple[Indices, Floats]:
    """An order that puts close features side by side, and the square matrix in that order."""
    from scipy.cluster import hierarchy  # Slow to load.
    from scipy.spatial.distance import squareform

    square = squareform(distances)
    optimal = len(square) <= OPTIMAL_ORDER_UP_TO
    order = hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=optimal))
    return order, square[np.ix_(order, order)]

"""Which features go together, and so can stand in for each other?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.stats.counting.association import (
    cluster_order,
    mutual_conditional_entropies,
    weighted_mces,
)
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import all_sets

LINKED = 0.97
"""The published MCE at or below which two features are linked."""
RELATED = 0.001
"""Below this p-value against independence, one feature can be said to repeat another."""


@dataclass(frozen=True, eq=False, repr=False)
class Associations(Plotted):
    """Every pair of features, closest first.

    `table` has `features`, `mce` (0 if each fixes the other, 1 if they are unrelated) and
    `p_value` (against independence, allowing for all pairs; missing if patients repeat, or under
    a design, whose weights the MCEs follow).
    Blanks that two features share count in their MCE, but not in the p-value.
    """

    table: pd.DataFrame
    matrix: pd.DataFrame
    """The MCEs, with similar features side by side."""
    labels: dict[str, str]
    constant: tuple[str, ...]
    """Features that are left out because they take one value among these patients."""

    def links(self, threshold: float = LINKED) -> pd.DataFrame:
        """The pairs with an MCE up to `threshold`, less those that chance can explain.

        Among a hundred patients, chance alone takes half of all four-level pairs below 0.97.
        """
        table = self.table
        return table[(table["mce"] <= threshold) & ~(table["p_value"] > searching.ALPHA)]

    def closest(self, most: int, to: str | None = None) -> list[str]:
        """In the matrix's order, the `most` features nearest to one, or else to any other."""
        matrix = self.matrix
        distance = matrix[to].to_numpy() if to else np.partition(matrix, 1, axis=1)[:, 1]
        return list(matrix.index[np.sort(np.argsort(distance, kind="stable")[:most])])


@dataclass(frozen=True, eq=False, repr=False)
class CrossTable(Plotted):
    """Patients by the occupied levels of two features."""

    table: pd.DataFrame
    labels: tuple[str, ...]
    """Of the rows' feature, then the columns'."""


def _measured(features: Sequence[Feature]) -> tuple[Floats, Floats]:
    blank = [f.levels[-1] == MISSING for f in features]
    return mutual_conditional_entropies(*searching.arrays_of(features), np.array(blank))


def related(features: Sequence[Feature]) -> set[frozenset[str]]:
    """The pairs that clearly go together, among features that vary."""
    if len(features) < 2:
        return set()
    pairs = combinations([feature.name for feature in features], 2)
    return set(map(frozenset, compress(pairs, _measured(features)[1] < RELATED)))


def associations(cohort: Cohort) -> Associations:
    """Measure the mutual conditional entropy (MCE) of every pair of features.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.

    Returns:
        Every pair of features, closest first, and their matrix.

    Example:
        >>> from ceda_core.examples import adults
        >>> len(associations(adults()).table)
        10
    """
    if cohort.n == 0:
        raise CedaError(str(cohort.problem()))
    cohort = cohort.without(f.name for f in cohort.features if f.derived)
    constant = tuple(f.name for f in cohort.features if f.codes.min() == f.codes.max())
    features = cohort.without(constant).features
    if len(features) < 2:
        raise CedaError("Fewer than two features vary among these patients, so there is no pair.")

    mce, p_value = _measured(features)
    if sampling := cohort.response.sampling:
        mce = weighted_mces(*searching.arrays_of(features), sampling.weights)
        p_value[:] = np.nan
    names = np.array([f.name for f in features], object)
    work.check()
    closest = np.argsort(mce, kind="stable")
    p_value = np.minimum(p_value[closest] * len(mce), 1)
    with work.collecting_later():
        work.check()
        pairs = list(zip(*names[all_sets(len(names), 2)[closest].T], strict=True))
        work.check()
        p_values = np.nan if cohort.study.untestable else p_value
        table = pd.DataFrame({"features": pairs, "mce": mce[closest], "p_value": p_values})
    work.check()
    order, square = cluster_order(mce)
    matrix = pd.DataFrame(square, list(names[order]), list(names[order]))
    return Associations(table, matrix, cohort.labels, constant)


def cross_table(cohort: Cohort, features: Sequence[str]) -> CrossTable:
    """The contingency table of two features.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        features: The feature of the rows, then that of the columns.

    Returns:
        The patients in each pair of levels.

    Example:
        >>> from ceda_core.examples import adults
        >>> cross_table(adults(), ["Sex", "BMI"]).table.shape
        (2, 4)
    """
    chosen = searching.chosen(cohort, features)
    if len(chosen) != 2:
        raise CedaError(f"Name two features, not {len(chosen)}.")
    first, second = chosen
    shape = len(first.levels), len(second.levels)
    cell = np.ravel_multi_index((first.codes, second.codes), shape)
    counts = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
    table = pd.DataFrame(
        counts, pd.Index(first.levels, name=first.name), pd.Index(second.levels, name=second.name)
    )
    return CrossTable(
        table.iloc[np.flatnonzero(counts.any(axis=1)), np.flatnonzero(counts.any(axis=0))],
        (first.label, second.label),
    )

"""How often does each group come back with other patients, or other bins?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.groups import memberships as members
from ceda_core.analysis.groups.categories import confirmed_groups, found_again
from ceda_core.analysis.groups.cross_fitting import FOLDS, fold_numbers
from ceda_core.analysis.groups.screening import Nulls
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.cohort.model import Cohort
from ceda_core.columns import bins
from ceda_core.columns.feature import Feature
from ceda_core.columns.ranges import Ordering
from ceda_core.columns.rule import bin_of
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.stats.counting.bitsets import set_sizes

_LARGE = 20_000
"""Beyond this many patients a search takes seconds, and five samples are the default."""


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Result):
    """The groups of `major_categories`, with how often each was found again.

    `table` adds `resampled`, the share of samples in which the group came back with its direction,
    at the same thresholds or others that share most of its patients;
    `rebinned`, the share of bin counts under which it did; and `bins_<count>` for each count.
    `rebinned` is NaN if no feature is a binned number.
    """

    shown = ("conditions", "direction", "resampled", "rebinned")

    table: pd.DataFrame
    samples: int
    bin_counts: tuple[int, ...]


@with_search_keywords
def stability(
    cohort: Cohort,
    samples: int | None = None,
    bin_counts: Sequence[int] = (3, 5, 6),
    *,
    search: SearchOptions = DEFAULT_SEARCH,
) -> Stability:
    """Search again in `samples` of four fifths of the patients, and with other numbers of bins.

    Samples are drawn without replacement: a bootstrap's repeated patients would pass for evidence.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        samples: How many samples to search. None takes 20, or 5 of a large cohort.
        bin_counts: The other numbers of bins to try.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        The groups, with how often each was found again.

    Example:
        >>> from ceda_core.examples import adults
        >>> float(stability(adults(), samples=2, max_order=1).table["resampled"][0])
        1.0
    """
    samples = (FOLDS if cohort.n > _LARGE else 4 * FOLDS) if samples is None else samples
    if samples < 1 or not all(2 <= count <= 20 for count in bin_counts):
        raise CedaError("Ask for one sample or more, and for 2 to 20 bins.")
    found = work.reuse(confirmed_groups, cohort, search=search)
    if (groups := found.table).empty:
        raise CedaError(f"There is no group to check. {found.note}")
    counts = tuple(bin_counts) if any(f.cuts for f in cohort.features) else ()
    searches, returns = samples + len(counts), np.zeros(len(groups))
    search = replace(search, max_order=found.max_order)
    # Chance reaches as far in one sample as in the next, unless they differ by whole clusters.
    nulls: Nulls | None = None if cohort.response.sampling else {}
    for sample in range(samples):
        work.report(f"Searching again, {sample + 1} of {searches}", sample / searches)
        number = fold_numbers(cohort, search.seed, sample // FOLDS)
        part = cohort.take(np.flatnonzero(number != sample % FOLDS))
        if not part.problem():
            returns += _matched(cohort, groups, cohort, found_again(part, search, nulls))
    by_count = pd.DataFrame(index=groups.index)
    for done, count in enumerate(counts, samples):
        work.report(f"Searching again with {count} bins", done / searches)
        other = replace(cohort, features=tuple(_rebinned(f, count) for f in cohort.features))
        by_count[f"bins_{count}"] = _matched(cohort, groups, other, found_again(other, search))
    table = groups.assign(resampled=returns / samples, rebinned=by_count.mean(axis="columns"))
    return Stability(table.join(by_count), samples, counts)


def _rebinned(feature: Feature, count: int) -> Feature:
    if not feature.cuts or feature.values is None or np.isnan(feature.values).all():
        return feature
    known = ~np.isnan(feature.values)
    cuts = bins.quantiles(*np.unique(feature.values[known], return_counts=True), count)
    codes = np.where(known, bin_of(feature.values, cuts), len(cuts) + 1)
    levels = tuple(map(str, range(len(cuts) + 1 + (not known.all()))))
    ordering = Ordering(len(cuts) + 1) if len(cuts) > 1 else None
    return Feature(feature.name, feature.label, levels, codes.astype(np.uint8), ordering=ordering)


def _matched(
    cohort: Cohort, groups: pd.DataFrame, other: Cohort, others: pd.DataFrame
) -> NDArray[np.bool_]:
    """Whether one of `others` has a group's features and direction, and half of the smaller one.

    Thresholds move from one search to the next, so names alone would seldom match.
    """
    alike = defaultdict(list)
    for at, (features, direction) in enumerate(
        zip(others["features"], others["direction"], strict=True)
    ):
        alike[frozenset(features), direction].append(at)
    theirs, matched = members.patient_sets(other, others), []
    ours = members.patient_sets(cohort, groups)
    for own, features, direction in zip(ours, groups["features"], groups["direction"], strict=True):
        sets = theirs[alike[frozenset(features), direction]]
        smaller = np.minimum(set_sizes(sets), set_sizes(own))
        matched.append((2 * set_sizes(sets & own) >= smaller).any())
    return np.array(matched)

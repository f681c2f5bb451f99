"""The published search for groups: extend confirmed groups by one condition at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.stats.counting.sample import Sample
from ceda_core.stats.inference.overlap import Overlap, simulate
from ceda_core.stats.inference.shuffles import Candidates

Group = tuple[tuple[int, int], ...]
"""(feature, level) conditions, by increasing feature."""


def stepwise_groups(
    sample: Sample, max_order: int, confirms: Callable[[Overlap], bool], seed: int
) -> tuple[list[Candidates], int]:
    """The confirmed groups of each order, and the number of groups tried.

    An extension is confirmed if it stands out both among its parent's patients and among all.
    """
    parents: dict[Group, NDArray] = {(): sample.totals}
    by_order: list[Candidates] = []
    tried = 0
    for order in range(1, max_order + 1):
        routes: dict[Group, list[NDArray]] = {}
        for parent, counts in parents.items():
            for feature in set(range(len(sample.levels))) - dict(parent).keys():
                for level in range(sample.levels[feature]):
                    routes.setdefault(tuple(sorted((*parent, (feature, level)))), []).append(counts)
        groups = sorted(routes)
        sets, levels = np.array(groups, np.int64).reshape(-1, order, 2).transpose(2, 0, 1)
        rows = sample.observed.groups(sets, levels)
        cases = [(row, routes[group]) for row, group in zip(rows, groups, strict=True)]
        tests = work.in_threads(
            lambda case: _confirm(case[0], case[1], sample.totals, confirms, seed),
            cases,
            f"Simulating groups of order {order}",
        )
        p_value = np.fromiter(tests, float, len(cases))
        passed = ~np.isnan(p_value)
        by_order.append(Candidates(sets, levels, rows, p_value).take(passed))
        parents = {groups[index]: rows[index] for index in np.flatnonzero(passed)}
        tried += len(groups)
    return by_order, tried


def _confirm(
    row: NDArray,
    parents: list[NDArray],
    totals: NDArray,
    confirms: Callable[[Overlap], bool],
    seed: int,
) -> float:
    """The group's p-value against the null if it is confirmed, else NaN."""
    size = row.sum()
    if size < 0.5:
        return np.nan
    narrowed = (parent for parent in parents if parent.sum() - size > 0.5)
    if not any(confirms(simulate(row, parent, seed)) for parent in narrowed):
        return np.nan
    overall = simulate(row, totals, seed)
    return overall.p_value if confirms(overall) else np.nan

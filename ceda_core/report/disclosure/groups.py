"""Which of many overlapping groups can be shown together."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations, compress

import numpy as np
import pandas as pd

from ceda_core.analysis.tables import contingency
from ceda_core.cohort.model import Cohort
from ceda_core.report.disclosure import span
from ceda_core.report.disclosure.categories import hidden_categories
from ceda_core.report.disclosure.cells import Mask, small
from ceda_core.stats.risk import Risks

Group = frozenset[tuple[str, str]]
"""Pairs of a feature and its level. The empty group is everyone."""
Counts = tuple[int, int]
"""Patients with the event, and without."""


class _Reader:
    """What someone can work out, by adding and subtracting, from the groups shown so far."""

    def __init__(self, cohort: Cohort, overall: Risks, limit: int) -> None:
        self._limit = limit
        self._levels = {
            f.name: [f.levels[code] for code in np.flatnonzero(np.bincount(f.codes))]
            for f in cohort.features
        }
        events = int(overall.events[0])
        self._known: dict[Group, Counts] = {frozenset(): (events, int(overall.n[0]) - events)}
        self._inside: defaultdict[Group, list[Group]] = defaultdict(list)

    def tell(self, group: Group, events: int, n: int) -> bool:
        """Add a group, unless a small count would follow from it. Returns whether it was added."""
        new = {group: (events, n - events)}
        known, waiting = ChainMap(new, self._known), [group]
        while waiting:
            for found, counts in list(self._consequences(waiting.pop(), known)):
                if any(0 < count <= self._limit for count in counts):
                    return False
                if found is not None and found not in known:
                    new[found] = counts
                    waiting.append(found)
        for found in new.keys() - self._known.keys():
            for wider in _wider(found):
                self._inside[wider].append(found)
        self._known |= new
        return True

    def _consequences(
        self, group: Group, known: Mapping[Group, Counts]
    ) -> Iterator[tuple[Group | None, Counts]]:
        """Counts that follow from a group's, each with its own group if it is one."""
        own, inside = known[group], self._inside[group]
        yield None, own
        yield from ((None, _less(known[wider], own)) for wider in _wider(group) if wider in known)
        yield from ((None, _less(own, known[narrower])) for narrower in inside)
        splits = {(group - {condition}, condition[0]) for condition in group}
        splits |= {(group, name) for narrower in inside for name, _ in narrower - group}
        for parent, name in splits:
            parts = [parent | {(name, level)} for level in self._levels[name]]
            seen = [known[part] for part in parts if part in known]
            unseen = [part for part in parts if part not in known]
            total = sum(events for events, _ in seen), sum(others for _, others in seen)
            if parent in known:
                yield unseen[0] if len(unseen) == 1 else None, _less(known[parent], total)
            elif not unseen:
                yield parent, total


def _wider(group: Group) -> Iterator[Group]:
    return (frozenset(kept) for size in range(len(group)) for kept in combinations(group, size))


def _less(whole: Counts, part: Counts) -> Counts:
    return whole[0] - part[0], whole[1] - part[1]


def hidden_groups(
    cohort: Cohort, groups: pd.DataFrame, limit: int, among: Risks | None = None
) -> Mask:
    """The rows of a table of groups to hide. Where only one of two can stay, the earlier does.

    The groups were counted in the cohort or, if given, `among` other patients with its features.
    """
    if not limit or groups.empty:
        return np.zeros(len(groups), bool)
    reader = _Reader(cohort, among or cohort.response.risk_of(), limit)
    given = [] if among else list(_levels_shown(cohort, groups, limit))
    rows = [*given, *groups[["features", "levels", "events", "n"]].itertuples(index=False)]
    hidden = np.array(
        [
            not reader.tell(frozenset(zip(features, levels, strict=True)), events, n)
            for features, levels, events, n in rows
        ]
    )
    if among is None:
        named = [(features, levels) for features, levels, *_ in rows]
        secrets = span.small_cells(cohort, named, limit) | {
            (features, levels): int(cohort.members(features, levels).argmax())
            for features, levels, events, n in rows
            if small([events, n - events], limit).any()
        }
        hidden[~hidden] = span.revealing(cohort, list(compress(named, ~hidden)), secrets)
    return hidden[len(given) :]


def _levels_shown(cohort: Cohort, groups: pd.DataFrame, limit: int) -> Iterator[tuple]:
    """A report also shows each feature's own table, and the groups must not undo its hiding."""
    for name in dict.fromkeys(name for features in groups["features"] for name in features):
        rows = contingency(cohort, [name]).rows
        shown = rows[~hidden_categories(cohort, [name], limit).risk]
        yield from (((name,), *row) for row in shown[["levels", "events", "n"]].to_numpy())

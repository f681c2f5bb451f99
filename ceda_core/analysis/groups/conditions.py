"""Which conditions may a group have? An ordered feature offers ranges, and any other its levels.

Every threshold raises the bar that chance sets and takes time. So groups of more conditions get
fewer thresholds, and so do wider tables.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis.searching import MIN_GROUP
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.columns.steps import DECILES, Steps, steps_of
from ceda_core.stats.counting.ranges import Ranges
from ceda_core.stats.counting.sample import products
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.inference.shuffles import Candidates

Runs = tuple[tuple[int, int], ...]


class Plan(NamedTuple):
    """The ranges of one order."""

    shares: tuple[float, ...]
    """Of the patients below each threshold."""
    bands: Literal["all", "levels", "none"]
    """Which middle ranges there are: of any feature, only a feature's own levels, or none."""
    patients: int = 0
    """The fewest who can afford it."""


_FIFTHS, _QUARTERS, _THIRDS = (0.2, 0.4, 0.5, 0.6, 0.8), (0.25, 0.5, 0.75), (1 / 3, 2 / 3)
PLANS = {
    1: (
        Plan(tuple(k / 60 for k in range(1, 60)), "all", 2000),
        Plan(tuple(sorted((*DECILES, 0.075, 0.925))), "all"),
        Plan(_QUARTERS, "all"),
    ),
    2: (
        Plan(DECILES[1:-1], "all", 2000),
        Plan(_FIFTHS, "all", 2000),
        Plan(_FIFTHS, "levels"),
        Plan(_QUARTERS, "levels"),
        Plan(_QUARTERS, "none"),
    ),
    3: (Plan(_QUARTERS, "none"), Plan(_THIRDS, "none")),
}
"""For each order, from the richest. The first that is quick enough is taken, or else the last."""
_QUICK, _SLOWER, _PATIENTS_A_CELL = 60_000, 2.5, 25_000
"""A plan may have this many cells, or this many times those of the bins. So many patients double
the time that a cell takes."""
BELOW, ABOVE, BAND = -1, -2, -3


@dataclass(frozen=True, eq=False)
class Conditions:
    """Every condition of every feature. A group's `levels` are positions among its features'."""

    cohort: Cohort
    """The patients, with each ordered feature in its steps."""
    steps: tuple[Steps | None, ...]
    ranges: Ranges
    smallest: int = MIN_GROUP
    """The fewest patients in a group that is tested."""
    plan: Plan | None = None

    def runs(self, groups: Candidates) -> tuple[Indices, Indices]:
        """The first and last step of each condition of some groups."""
        runs = self.ranges.runs[self.ranges.starts[groups.sets] + groups.levels]
        return runs[..., 0], runs[..., 1]

    def kinds(self, groups: Candidates) -> Indices:
        """For each condition: `BELOW` a threshold, `ABOVE` one, a `BAND`, or else its level."""
        (first, last), count = self.runs(groups), self._counts[groups.sets]
        return np.select(
            [first >= count, first == 0, last == count - 1], [first, BELOW, ABOVE], BAND
        )

    def one_sided(self, groups: Candidates, position: int) -> list[Indices]:
        """The levels of some groups, with the band at one position opened down and then up."""
        features, (first, last) = groups.sets[:, position], self.runs(groups)
        down, up = groups.levels.copy(), groups.levels.copy()
        down[:, position] = last[:, position]
        up[:, position] = self._counts[features] - 2 + first[:, position]
        return [down, up]

    @property
    def _counts(self) -> Indices:
        return np.array([steps.count if steps else 0 for steps in self.steps])

    def describe(self, groups: Candidates) -> pd.DataFrame:
        """A row for each group: its `features`, `levels`, `conditions` in words, and `order`."""
        numbers = self.ranges.starts[groups.sets] + groups.levels
        used, first = np.unique(numbers, return_index=True)
        words = np.empty((len(self.ranges.runs), 3), object)
        for number, at in zip(used, groups.sets.ravel()[first], strict=True):
            feature, steps, run = self.cohort.features[at], self.steps[at], self.ranges.runs[number]
            level = steps.name(*run) if steps and run[0] < run[1] else feature.levels[run[0]]
            words[number] = feature.name, level, feature.describe(level)
        columns = {
            name: pd.Series([*map(tuple, words[numbers, at])], dtype=object)
            for at, name in enumerate(("features", "levels", "conditions"))
        }
        return pd.DataFrame(columns).assign(order=groups.sets.shape[1])


def _runs(feature: Feature, steps: Steps | None, plan: Plan) -> Runs:
    if not (steps and (order := feature.ordering)):
        return tuple((level, level) for level in range(len(feature.levels)))
    return _ranges(steps.count, len(feature.levels) - order.steps, plan.bands, order.free)


@lru_cache(256)
def _ranges(count: int, unordered: int, middles: str, free: bool) -> Runs:
    """Those below each threshold, those above each, the bands, then the levels out of order."""
    runs = [(0, last) for last in range(count - 1)] + [(at, count - 1) for at in range(1, count)]
    bands = set()
    if middles != "none" and not free:
        bands |= {(at, at) for at in range(1, count - 1)}
    if middles == "all":
        spread = np.linspace(0, count, 6 if count < 20 else 11)[1:-1].round().clip(1, count - 1)
        bands |= {(int(a), int(b) - 1) for a in spread for b in spread if a < b}
    return (*runs, *sorted(bands), *((at, at) for at in range(count, count + unordered)))


def _steps(feature: Feature, plan: Plan) -> Steps | None:
    # Numbers can be mere codes, so a level that the user knows is kept while there is room.
    kept = plan.bands != "none" and feature.ordering and not feature.ordering.free
    return steps_of(feature, None if kept else plan.shares)


@work.collecting_later()
def conditions_of(cohort: Cohort, order: int, plans: Sequence[Plan] = ()) -> Conditions:
    """The conditions for groups of one order. They follow from the features alone."""
    binned = products(np.array([len(f.levels) for f in cohort.features]), order)
    room = max(_QUICK / (1 + cohort.n / _PATIENTS_A_CELL), _SLOWER * binned)
    for plan in plans or PLANS[order]:
        if cohort.n >= plan.patients:
            pairs = [(feature, _steps(feature, plan)) for feature in cohort.features]
            runs = [_runs(feature, own, plan) for feature, own in pairs]
            if products(np.array([*map(len, runs)]), order) <= room:
                break
    recoded = replace(cohort, features=tuple(own.feature if own else f for f, own in pairs))
    return Conditions(recoded, tuple(own for _, own in pairs), Ranges(runs), plan=plan)


def levels_as_conditions(cohort: Cohort) -> Conditions:
    """No ranges: the rows of the CE tables."""
    runs = [[(level, level) for level in range(len(f.levels))] for f in cohort.features]
    return Conditions(cohort, (None,) * len(runs), Ranges(runs))

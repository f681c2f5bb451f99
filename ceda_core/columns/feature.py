"""A column as a few named levels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.ranges import Ordering, Range
from ceda_core.columns.rule import LevelRule
from ceda_core.errors import CedaError

MISSING = "Missing"
MAX_LEVELS = 100
"""Most levels in a feature. It keeps a three-feature table within a million cells."""


@dataclass(frozen=True, eq=False)
class Feature:
    """One categorical variable."""

    name: str
    """The column's name in the file, which recipes and the API use."""
    label: str
    """The name that people read."""
    levels: tuple[str, ...]
    """Distinct names, in their natural order, with `MISSING` last if there is one."""
    codes: NDArray[np.uint8]
    """Each patient's position in `levels`."""
    values: NDArray[np.float64] | None = None
    """The numbers behind the levels, NaN where missing; None for a column of categories."""
    cuts: tuple[float, ...] | None = None
    """The lower edge of every bin but the first, if the numbers were binned."""
    derived: bool = False
    """Made from the response, so never a fresh finding and never given a p-value."""
    rule: LevelRule | None = None
    """How cells become these levels, if the feature is a column of a table."""
    ordering: Ordering | None = None
    """How its levels follow one another, if three or more do. A condition can then be a range."""

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The feature for some of the patients, with the same levels."""
        values = None if self.values is None else self.values[rows]
        return replace(self, codes=self.codes[rows], values=values)

    def describe(self, level: str) -> str:
        """One condition in words: "BMI: 30 or more"."""
        return f"{self.label}: {level}"

    def range(self, level: str) -> Range:
        """What a level or a range, such as "63 or more", stands for."""
        if level in self.levels:
            return Range(self.levels.index(level), self.levels.index(level) + 1)
        if self.ordering and (found := self.ordering.range(self.levels, level)):
            return found
        raise CedaError(
            f"{self.label} has no level {level!r}. Its levels are: {', '.join(self.levels)}."
        )

    def meets(self, level: str) -> NDArray[np.bool_]:
        """Which patients have a level, or are in a range."""
        wanted = self.range(level)
        if not wanted.by_value:
            return wanted.holds(self.codes)
        if self.values is None:
            return (self.coverage(level) == 1)[self.codes]
        return wanted.holds(self.values)

    def coverage(self, level: str) -> NDArray[np.float64]:
        """For each level: 1 if it lies within a range, 0 if outside, and 0.5 if on both sides."""
        wanted = self.range(level)
        if not (wanted.by_value and self.ordering and self.ordering.edges):
            return wanted.holds(np.arange(len(self.levels))).astype(float)
        if self.cuts is None:
            inside = met = wanted.holds(np.array(self.levels[: self.ordering.steps], float))
        else:
            low, high = np.array([(-np.inf, *self.cuts), (*self.cuts, np.inf)])
            inside = (low >= wanted.low) & (high <= wanted.high)
            met = (low < wanted.high) & (high > wanted.low)
        return np.pad(np.mean([inside, met], axis=0), (0, len(self.levels) - len(met)))

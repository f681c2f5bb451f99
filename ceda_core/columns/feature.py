"""A column as a few named levels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.rule import LevelRule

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

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The feature for some of the patients, with the same levels."""
        values = None if self.values is None else self.values[rows]
        return replace(self, codes=self.codes[rows], values=values)

    def describe(self, level: str) -> str:
        """One condition in words: "BMI: 30 or more"."""
        return f"{self.label}: {level}"

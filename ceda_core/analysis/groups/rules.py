"""What a result keeps of its cohort, so that its groups can be found in any table."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from ceda_core.cohort.alignment import levels_in
from ceda_core.cohort.model import Cohort
from ceda_core.columns.rule import LevelRule
from ceda_core.errors import CedaError
from ceda_core.text import listing


@dataclass(frozen=True)
class GroupRules:
    """The level names and the rule of each feature that some groups use. It holds no patient."""

    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    rules: dict[str, LevelRule] = field(default_factory=dict)

    @classmethod
    def of(cls, cohort: Cohort, groups: pd.DataFrame) -> Self:
        """For a table of groups with `features` and `levels`."""
        names = {name for features in groups["features"] for name in features}
        used = [feature for feature in cohort.features if feature.name in names]
        return cls({f.name: f.levels for f in used}, {f.name: f.rule for f in used if f.rule})

    def members(self, groups: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """Whether each row of `table` is in each of `groups`."""
        if unruled := [name for name in self.levels if name not in self.rules]:
            raise CedaError(f"No table has these features, which were made: {listing(unruled)}.")
        codes = levels_in(table, self.rules)
        inside = np.ones((len(groups), len(table)), bool)
        for rows, names, levels in zip(inside, groups["features"], groups["levels"], strict=True):
            for name, level in zip(names, levels, strict=True):
                rows &= codes[name] == self.levels[name].index(level)
        return pd.DataFrame(inside.T, table.index, groups.index)

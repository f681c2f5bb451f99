"""What a result keeps of its cohort, so that its groups can be found in any table."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from ceda_core.analysis.groups.patients import definitions
from ceda_core.cohort.alignment import levels_in
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.errors import CedaError
from ceda_core.text import listing

_LOWEST = -1e300


@dataclass(frozen=True, eq=False)
class GroupRules:
    """The features that some groups use, without any patient."""

    features: dict[str, Feature] = field(default_factory=dict)

    @classmethod
    def of(cls, cohort: Cohort, groups: pd.DataFrame) -> Self:
        """For a table of groups with `features` and `levels`."""
        names = {name for features in groups["features"] for name in features}
        return cls({f.name: f.take(np.arange(0)) for f in cohort.features if f.name in names})

    def members(self, groups: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """Whether each row of `table` is in each of `groups`."""
        rules = {name: f.rule for name, f in self.features.items() if f.rule}
        if unruled := [name for name in self.features if name not in rules]:
            raise CedaError(f"No table has these features, which were made: {listing(unruled)}.")
        wanted = {pair for group in definitions(groups) for pair in zip(*group, strict=True)}
        ranges = {(name, level): self.features[name].range(level) for name, level in wanted}
        # Cut at every threshold, a number stands for all from the one below it.
        edges: dict[str, list[float]] = {}
        for (name, _), each in ranges.items():
            if each.by_value:
                edges[name] = sorted({*edges.get(name, [_LOWEST]), *filter(np.isfinite, each[:2])})
        finer = {
            name: rules[name]._replace(cuts=(*own[1:],), levels=(*range(len(own)),), blank=-1)
            for name, own in edges.items()
        }
        codes, steps = levels_in(table, rules), levels_in(table, finer)
        numbers = {name: np.array([*own, np.nan])[steps[name]] for name, own in edges.items()}
        meets = {
            key: each.holds((numbers if each.by_value else codes)[key[0]])
            for key, each in ranges.items()
        }
        inside = np.ones((len(groups), len(table)), bool)
        for rows, group in zip(inside, definitions(groups), strict=True):
            for condition in zip(*group, strict=True):
                rows &= meets[condition]
        return pd.DataFrame(inside.T, table.index, groups.index)

"""The matrix below the risk landscape: a row for each condition, with a dot in its groups."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from ceda_core.plots import theme
from ceda_core.plots.landscape.trees import Trace

ROW = 14
"""In pixels."""
LONGEST = 44
"""A label's characters."""


@dataclass(frozen=True)
class ConditionRows:
    """The distinct conditions of some groups, with those of one feature together."""

    groups: pd.DataFrame
    rows: dict[str, int]

    @classmethod
    def of(cls, groups: pd.DataFrame) -> Self:
        """Features and their conditions come in the order of the first column that has them."""
        by_feature: dict[str, dict[str, None]] = {}
        for features, conditions in groups[["features", "conditions"]].to_numpy():
            for feature, condition in zip(features, conditions, strict=True):
                by_feature.setdefault(feature, {})[condition] = None
        listed = dict.fromkeys(condition for own in by_feature.values() for condition in own)
        return cls(groups, {condition: row for row, condition in enumerate(listed)})

    @property
    def height(self) -> int:
        """In pixels."""
        return ROW * len(self.rows)

    def axis(self, **options: Any) -> dict[str, Any]:
        """With its labels on the right."""
        labels = [theme.escape(_shortened(condition, LONGEST)) for condition in self.rows]
        looks = {
            "side": "right",
            "tickfont": {"size": 11},
            "ticklabelstandoff": 6,
            "fixedrange": True,
            **options,
        }
        return theme.named_axis(labels, downwards=True, **looks) | {"showgrid": True}

    def traces(self, size: float) -> list[Trace]:
        """For each direction, its groups' dots, joined by lines."""
        traces = []
        for direction in "+-":
            x: list[int | None] = []
            y: list[int | None] = []
            for column, group in enumerate(self.groups[["direction", "conditions"]].to_numpy()):
                if group[0] == direction:
                    x += [*[column] * len(group[1]), None]
                    y += [*sorted(map(self.rows.__getitem__, group[1])), None]
            colour, symbol = theme.DIRECTION_COLOURS[direction], theme.DIRECTION_SYMBOLS[direction]
            traces.append(
                {
                    "type": "scatter",
                    "x": x,
                    "y": y,
                    "mode": "lines+markers",
                    "line": {"color": colour, "width": 1},
                    "marker": {"color": colour, "size": size, "symbol": symbol},
                    "hovertemplate": "%{x}<extra></extra>",
                    "showlegend": False,
                }
            )
        return traces


def _shortened(condition: str, room: int) -> str:
    """Cut the middle out, because the level at the end tells groups apart."""
    if len(condition) <= room:
        return condition
    tail = min(len(condition.rpartition(": ")[2]) + 2, room * 2 // 3)
    return f"{condition[: room - tail - 1].rstrip()}…{condition[-tail:]}"

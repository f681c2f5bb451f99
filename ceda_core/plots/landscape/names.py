"""The groups' names below the risk landscape: a line each, at the foot of its column's stem."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ceda_core.plots import theme
from ceda_core.plots.landscape.trees import Trace
from ceda_core.stats.counting.entropy import Floats

_LINE, _FONT = 14.5, 11
"""In pixels."""


def names_below(groups: pd.DataFrame, places: Floats, width: int) -> tuple[list[Trace], int]:
    """The traces, whose y is in pixels from the top, and their height.

    Each name runs to the side with more room, from its column's place across the `width`.
    """
    rooms = np.maximum(places, width - places)
    names = [list(_lines(*each)) for each in zip(groups["conditions"], rooms, strict=True)]
    heights = _LINE * np.array(list(map(len, names)))
    feet, columns = np.cumsum(heights) - heights / 2 + 4, np.arange(len(groups))
    stems = {
        "x": np.repeat(columns, 3).tolist(),
        "y": [y for foot in feet.tolist() for y in (0, foot, None)],
        "mode": "lines",
        "line": {"color": theme.GRID, "width": 1},
        "hoverinfo": "skip",
    }
    marks = {
        "x": columns.tolist(),
        "y": feet.tolist(),
        "mode": "markers+text",
        "marker": theme.markers(groups["direction"], 9),
        "text": ["<br>".join(lines) for lines in names],
        "textposition": np.where(places < width / 2, "middle right", "middle left").tolist(),
        "textfont": {"size": _FONT},
        "cliponaxis": False,
        "hovertemplate": "%{x}<extra></extra>",
    }
    return [{"type": "scatter", **trace} for trace in (stems, marks)], round(heights.sum()) + 8


def _lines(conditions: Sequence[str], room: float) -> Iterator[str]:
    """Broken between conditions, and within one only if it is too long by itself."""
    joined = (conditions[0], *(f"+ {each}" for each in conditions[1:]))
    parts = [part for each in joined for part in theme.wrap(each, int(room / 6.5)).split("<br>")]
    return theme.packed(parts, " ", room, _FONT)

"""The groups' names below the risk landscape: a line each, at the foot of its column's stem."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ceda_core.plots import theme
from ceda_core.plots.landscape.trees import Shape, Trace
from ceda_core.stats.counting.entropy import Floats

_LINE, _FONT = 14.5, 11
"""In pixels."""


def names_below(groups: pd.DataFrame, places: Floats, width: int) -> tuple[Trace, Shape, int]:
    """The names and their stems, whose y is in pixels from the top, and their height.

    Each name runs to the side with more room, from its column's place across the `width`.
    """
    rooms = np.maximum(places, width - places)
    names = [list(_lines(*each)) for each in zip(groups["conditions"], rooms, strict=True)]
    heights = _LINE * np.array(list(map(len, names)))
    feet, columns = np.cumsum(heights) - heights / 2 + 4, np.arange(len(groups))
    stems = theme.strokes((((x, 0), (x, y)) for x, y in enumerate(feet)), theme.GRID, 1)
    marks = {
        "type": "scatter",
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
    return marks, stems | {"layer": "below"}, round(heights.sum()) + 8


def _lines(conditions: Sequence[str], room: float) -> Iterator[str]:
    """Broken between conditions, and within one only if it is too long by itself."""
    joined = (conditions[0], *(f"+ {each}" for each in conditions[1:]))
    parts = [part for each in joined for part in theme.wrap(each, int(room / 6.5)).split("<br>")]
    return theme.packed(parts, " ", room, _FONT)

"""The risk landscape in aggregate: groups × clusters of patients."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core.plots import theme

ROW_HEIGHT, LINE_HEIGHT, LEAST_PLOT = 19, 14, 70
"""In pixels. Plotly takes from the margins to give a plot its least height."""


def _range(low: float, high: float) -> str:
    return "–".join(dict.fromkeys(f"{100 * end:.0f}" for end in (low, high)))


def landscape_summary(
    groups: pd.DataFrame, clusters: Sequence[Sequence[str]], low: np.ndarray, high: np.ndarray
) -> go.Figure:
    """The share of each cluster that is in each group, as a range from `low` to `high`.

    `clusters` has the lines of each one's heading.
    """
    names = [" + ".join(conditions) for conditions in groups["conditions"]]
    ticks = [
        f"{theme.wrap(name, 72, 2)} {theme.DIRECTION_MARKS[direction]}"
        for name, direction in zip(names, groups["direction"], strict=True)
    ]
    size: dict[str, Any] = {"tickfont": {"size": 11}, "fixedrange": True}
    headings = list(map(theme.hover, clusters))
    top = 16 + LINE_HEIGHT * max(map(len, clusters))
    row = 2 * LINE_HEIGHT if any("<br>" in tick for tick in ticks) else ROW_HEIGHT
    figure = theme.figure(
        top + max(row * len(names), LEAST_PLOT) + 10,
        margin={"t": top},
        xaxis=theme.named_axis(headings, side="top", tickangle=0, **size),
        yaxis=theme.named_axis(ticks, downwards=True, **size),
    )
    texts = np.vectorize(_range)(low, high)
    signs = np.where(groups["direction"] == "+", 1, -1)[:, None]
    return figure.add_heatmap(
        z=(signs * (low + high) / 2 * (low > 0)).round(2).tolist(),
        # The darkest shade stays light enough for dark text.
        zmin=-1.6,
        zmax=1.6,
        colorscale=theme.RISK_SCALE,
        text=np.where(low > 0, texts, "").tolist(),
        hovertext=[
            [
                theme.hover([name, f"{text}% of cluster {lines[0]}"])
                for text, lines in zip(row, clusters, strict=True)
            ]
            for name, row in zip(names, texts, strict=True)
        ],
        hoverinfo="text",
        **theme.cells(10, ygap=1),
    )

"""The risk landscape in aggregate: groups × clusters of patients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core.plots import theme
from ceda_core.report import words

ROW_HEIGHT = 19


def landscape_summary(
    groups: pd.DataFrame, clusters: Sequence[Sequence[str]], shares: np.ndarray
) -> go.Figure:
    """The share of each cluster that is in each group; NaN is drawn as hidden.

    `clusters` has the lines of each one's heading.
    """
    names = [" + ".join(conditions) for conditions in groups["conditions"]]
    ticks = [
        f"{theme.wrap(name, 72, 1)} {theme.DIRECTION_MARKS[direction]}"
        for name, direction in zip(names, groups["direction"], strict=True)
    ]
    size = {"tickfont": {"size": 11}, "fixedrange": True}
    headings = list(map(theme.hover, clusters))
    figure = theme.figure(
        80 + ROW_HEIGHT * len(names),
        xaxis=theme.named_axis(headings, side="top", tickangle=0, **size),
        yaxis=theme.named_axis(ticks, downwards=True, **size),
    )
    texts = [[words.percent(s, 0) if words.defined(s) else "hidden" for s in row] for row in shares]
    signs = np.where(groups["direction"] == "+", 1, -1)[:, None]
    return figure.add_heatmap(
        z=np.nan_to_num(signs * shares).round(2).tolist(),
        # The darkest shade stays light enough for dark text.
        zmin=-1.6,
        zmax=1.6,
        colorscale=theme.RISK_SCALE,
        showscale=False,
        text=[[theme.escape("" if text == "0%" else text) for text in row] for row in texts],
        texttemplate="%{text}",
        textfont={"size": 10, "color": theme.INK},
        hovertext=[
            [
                theme.hover([name, f"{text} of cluster {lines[0]}"])
                for text, lines in zip(row, clusters, strict=True)
            ]
            for name, row in zip(names, texts, strict=True)
        ],
        hoverinfo="text",
        xgap=2,
        ygap=1,
    )

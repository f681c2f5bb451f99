"""Every group that a search tried, by size and risk."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.groups.tried import GroupsTried
from ceda_core.plots import theme

MOST_MARKED = 300
_SIZES = [k * 10**power for power in range(1, 8) for k in (1, 2, 5)]


def tried_figure(result: GroupsTried, leading: pd.DataFrame | None = None) -> go.Figure:
    """All groups in grey, the strongest confirmed ones as marks, and any `leading` ones large."""
    found, sizes = result.groups, result.size_edges
    measure, overall = found.measure, found.overall.risk[0]
    value = "adjusted" if "adjusted" in found.table else "risk"
    title = f"Adjusted {measure.phrase}" if found.adjusted_for else measure.title
    ticks = [size for size in _SIZES if sizes[0] <= size <= sizes[-1]]
    figure = theme.figure(
        440,
        margin={"t": 34},
        xaxis={
            "type": "log",
            "title": {"text": "Patients in the group"},
            "tickvals": ticks,
            "ticktext": list(map(text.count, ticks)),
        },
        yaxis={"title": {"text": theme.wrap(title, 48, 2)}, "tickformat": measure.tickformat},
    )
    shade = np.where(result.counts, np.log10(np.maximum(result.counts, 1)).round(1), np.nan)
    figure.add_heatmap(
        x=sizes,
        y=result.risk_edges,
        z=shade.astype(np.float32),
        zmin=0,
        zmax=max(np.nanmax(shade), 1),
        colorscale=((0, "#D5D9DF"), (1, "#59626F")),
        showscale=False,
        hoverinfo="skip",
    )
    for order, band in result.band.groupby("order"):
        figure.add_scatter(
            x=[*band["n"], *band["n"][::-1]],
            y=[*band["high"], *band["low"][::-1]],
            mode="lines",
            fill="toself",
            fillcolor="rgba(15, 111, 106, 0.09)",
            line={"color": theme.ACCENT, "width": 1},
            name="Where chance reaches",
            legendgroup="chance",
            showlegend=order == 1,
            hoverinfo="skip",
        )
    marked = [
        (rows.head(MOST_MARKED // 2), measure.direction(sign), 7)
        for sign in theme.DIRECTION_SYMBOLS
        if len(rows := found.table[found.table["direction"] == sign])
    ]
    if leading is not None and len(leading):
        marked.append((leading, "Leading", 15))
    for rows, name, size in marked:
        figure.add_scatter(
            x=rows["n"].tolist(),
            y=rows[value].tolist(),
            mode="markers",
            name=theme.wrap(name, 40, 1),
            marker=theme.markers(rows["direction"], size),
            marker_line={"color": theme.INK, "width": 1.5 * (name == "Leading")},
            hovertext=[
                theme.hover([*row["conditions"], f"Observed {measure.observed(row)}"])
                for row in rows.to_dict("records")
            ],
            hoverinfo="text",
        )
    return figure.add_shape(theme.rule(y=overall))

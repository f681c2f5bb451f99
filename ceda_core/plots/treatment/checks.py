"""What chance alone would give, and whether the arms of an exposure can be compared."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.treatment.exposure import BALANCED
from ceda_core.analysis.treatment.overall import Terms
from ceda_core.plots import theme

_MOST_FEATURES = 30
_MARKS: dict[bool, dict[str, object]] = {True: {"size": 5, "opacity": 0.65}, False: {"size": 8}}
"""Inside the band, and beyond it."""
_ORDERS = {1: ("one condition", "circle", "solid"), 2: ("two conditions", "x-thin-open", "dash")}


def chance_figure(terms: Terms, tried: pd.DataFrame) -> go.Figure:
    """One arm's groups by their size and effect, inside and outside the band that chance fills."""
    scale = terms.scale
    reach = 1.15 * max(tried["departure"].abs().max(), tried["chance"].median())
    axis = {"range": [-reach, reach], "title": {"text": f"{scale.heading}, less the overall one"}}
    if scale.multiplies:
        ticks = [
            x for x in (0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 100) if reach < 3 or x not in (0.5, 2)
        ]
        ticks = ticks if reach > 0.8 else [0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2]
        axis |= {"tickvals": np.log(ticks), "ticktext": [f"×{tick:g}" for tick in ticks]}
        axis["title"] = {"text": f"{text.capitalised(terms.model_scale)}, against the overall one"}
    size = {"text": "Size of the group (its share of the evidence)"}
    figure = theme.figure(
        420,
        margin={"t": 48},
        xaxis={"title": size, "tickformat": ".0%", "range": [0, 1]},
        yaxis=axis,
    )
    for order, own in tried.sort_values("size").groupby("order"):
        words, symbol, dash = _ORDERS[int(str(order))]
        x, edge = own["size"].to_numpy(), own["chance"].to_numpy()
        figure.add_scatter(
            x=np.append(x, x[::-1]).round(4),
            y=np.append(edge, -edge[::-1]).round(3),
            fill="toself",
            fillcolor="rgba(107, 114, 128, 0.08)",
            line={"color": theme.NEUTRAL, "width": 1, "dash": dash},
            mode="lines",
            name=f"Chance, with {words}",
            hoverinfo="skip",
        )
        beyond = own["departure"].abs() > own["chance"]
        colours = np.where(own["departure"] > 0, theme.HIGHER, theme.LOWER)
        for rows, colour in ((~beyond, theme.NEUTRAL), (beyond, colours[beyond].tolist())):
            inside = isinstance(colour, str)
            figure.add_scatter(
                x=own["size"][rows].round(4),
                y=own["departure"][rows].round(3),
                mode="markers",
                marker={"symbol": symbol, "color": colour} | _MARKS[inside],
                name=f"A group of {words}",
                showlegend=inside,
                hoverinfo="skip",
            )
    return figure.add_shape(theme.rule(y=0))


def balance_figure(balance: pd.DataFrame) -> go.Figure:
    """How far one arm is from the control in each feature, as observed and once weighted."""
    rows = balance.head(_MOST_FEATURES)
    names = [theme.wrap(label, 36, 1) for label in rows["label"]]
    figure = theme.figure(
        100 + 22 * len(rows),
        margin={"t": 30, "l": theme.room(names)},
        xaxis={"title": {"text": "Standardised difference"}, "rangemode": "tozero"},
        yaxis=theme.named_axis(names, downwards=True, showgrid=True, ticklabelstandoff=10),
    )
    for column, name, symbol, colour in (
        ("before", "As observed", "circle-open", theme.NEUTRAL),
        ("after", "Weighted", "circle", theme.ACCENT),
    ):
        figure.add_scatter(
            x=rows[column].round(3),
            y=list(range(len(rows))),
            mode="markers",
            marker={"size": 9, "symbol": symbol, "color": colour},
            name=name,
            hovertemplate="%{x:.2f}",
            cliponaxis=False,
        )
    return figure.add_shape(theme.rule(x=BALANCED))


def overlap_figure(terms: Terms, overlap: pd.DataFrame) -> go.Figure:
    """One arm's patients above the line and the control's below, by their chance of that arm."""
    arm = terms.name(overlap["arm"].iloc[0])
    figure = theme.figure(
        340,
        margin={"t": 30},
        barmode="relative",
        xaxis={"title": {"text": f"Chance of {theme.wrap(arm, 40, 1)}"}, "tickformat": ".0%"},
        yaxis={"title": {"text": "Share of each arm's patients"}, "showticklabels": False},
    )
    for column, name, sign in (("arm_n", arm, 1), ("control_n", terms.name(terms.control), -1)):
        figure.add_bar(
            x=(overlap["low"] + overlap["high"]) / 2,
            y=sign * overlap[column] / overlap[column].sum(),
            name=f"{theme.wrap(name, 36, 1)} ({'above' if sign > 0 else 'below'})",
            hovertext=[text.counted(n, "patient") for n in overlap[column]],
            hoverinfo="text",
        )
    return figure

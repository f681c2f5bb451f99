"""Associations among features: a heatmap, a network and one pair's table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.factors.pairs import Associations, CrossTable
from ceda_core.plots import theme

NAMED_COLUMNS = 60
"""With more features than this, only the heatmap's rows have room for names."""
LINK_STYLES = ((0.7, 4.0, 0.9), (0.9, 2.4, 0.65), (np.inf, 1.2, 0.45))
"""The highest MCE, width and opacity of each class of link."""


def mce_heatmap(result: Associations, names: Sequence[str]) -> go.Figure:
    """The MCEs of some features. A cell's x and y are positions in `names`."""
    mce = result.matrix.loc[list(names), list(names)].to_numpy(copy=True)
    np.fill_diagonal(mce, np.nan)
    labels = [result.labels[name] for name in names]
    ticks = [theme.wrap(label, 38, 1) for label in labels]
    named = len(names) <= NAMED_COLUMNS
    font = {"size": 12 if len(names) <= 30 else 10}
    figure = theme.figure(
        max(360, 180 * named + 30 + len(names) * (22 if len(names) <= 30 else 12)),
        xaxis=theme.named_axis(ticks, tickangle=-45, tickfont=font, visible=named),
        yaxis=theme.named_axis(ticks, downwards=True, tickfont=font),
    )
    # Most MCEs lie close to 1, so a linear scale would show only the closest pairs.
    marks = np.array([1, 0.97, 0.9, 0.75, 0.5, 0.25, 0])
    hovers = [
        [
            f"{theme.escape(a)}<br>{theme.escape(b)}<br>MCE {value:.3f}" if value >= 0 else ""
            for b, value in zip(labels, row, strict=True)
        ]
        for a, row in zip(labels, mce.tolist(), strict=True)
    ]
    figure.add_heatmap(
        z=np.sqrt(1 - mce).astype(np.float32),
        zmin=0,
        zmax=max(float(np.sqrt(1 - np.nanmin(mce))), 0.35),
        colorscale=theme.AMOUNT_SCALE,
        colorbar={
            "title": {"text": "MCE"},
            "tickvals": np.sqrt(1 - marks),
            "ticktext": [f"{mark:g}" for mark in marks],
            "thickness": 12,
            "lenmode": "pixels",
            "len": 240,
            "y": 1,
            "yanchor": "top",
            "outlinewidth": 0,
        },
        hovertext=hovers,
        hoverinfo="text",
        hoverongaps=False,
        xgap=int(named),
        ygap=int(named),
    )
    return figure


def drawable(links: pd.DataFrame, most: int = 300, most_features: int = 150) -> pd.DataFrame:
    """As many of the closest links as a network has room for."""
    shown = links.head(most)
    while len({name for pair in shown["features"] for name in pair}) > most_features:
        shown = shown.head(-1)
    return shown


def network_figure(result: Associations, links: pd.DataFrame) -> go.Figure:
    """Linked features on a ring, in the heatmap's order, so that no two names overlap.

    Points along each link carry the pair's positions in `result.matrix` as `customdata`.
    """
    order = result.matrix.index
    ends = np.array([[order.get_loc(name) for name in pair] for pair in links["features"]])
    nodes, seats = np.unique(ends, return_inverse=True)
    # Half a step keeps every name away from the very top and bottom when there are few.
    angle = np.pi / 2 - 2 * np.pi * (np.arange(len(nodes)) + 0.5) / len(nodes)
    place = np.exp(1j * angle)
    crowded = len(nodes) > 24
    radius = int(np.clip(3.4 * len(nodes), 170, 320))
    room = 150 if crowded else 45
    reach = 1 + room / radius
    # Left to itself, Plotly keeps the ring round by widening a range, and never narrows it again.
    hidden = {"visible": False, "fixedrange": True, "range": [-reach, reach], "constrain": "domain"}
    figure = theme.figure(
        2 * (radius + room),
        showlegend=False,
        xaxis={**hidden, "scaleanchor": "y"},
        yaxis=hidden,
        annotations=[
            _name(result.labels[order[node]], turn, crowded)
            for node, turn in zip(nodes, angle, strict=True)
        ],
    )

    curves, mce = _arcs(*place[seats].T), links["mce"].to_numpy()
    style = np.searchsorted([limit for limit, _, _ in LINK_STYLES], mce)
    for index, (_, width, opacity) in reversed(list(enumerate(LINK_STYLES))):
        path = np.pad(curves[style == index], [(0, 0), (0, 1)], constant_values=np.nan).ravel()
        figure.add_scatter(
            x=path.real.astype(np.float32),
            y=path.imag.astype(np.float32),
            mode="lines",
            line={"color": theme.ACCENT, "width": width * (1 if len(links) <= 60 else 0.45)},
            opacity=opacity,
            hoverinfo="skip",
        )
    hovers = [
        theme.hover([" and ".join(result.labels[name] for name in pair), f"MCE {value:.3f}"])
        for pair, value in zip(links["features"], mce, strict=True)
    ]
    handles = curves[:, 2:-2:2]
    figure.add_scatter(
        x=handles.real.ravel().round(3).tolist(),
        y=handles.imag.ravel().round(3).tolist(),
        mode="markers",
        marker={"size": 10, "opacity": 0, "color": theme.ACCENT},
        customdata=np.repeat(ends, handles.shape[1], axis=0).tolist(),
        hovertext=np.repeat(hovers, handles.shape[1]).tolist(),
        hoverinfo="text",
    )
    dots = {"size": 7 if crowded else 11, "color": theme.INK}
    figure.add_scatter(x=place.real, y=place.imag, mode="markers", marker=dots, hoverinfo="skip")
    return figure


def _arcs(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Quadratic curves between complex points on the unit circle, bowed towards its centre."""
    step = np.linspace(0, 1, 17)
    control = (start + end) / 2 * np.maximum(0.85 - np.abs(start - end) / 2, 0)
    return (
        np.outer(start, (1 - step) ** 2)
        + np.outer(control, 2 * step * (1 - step))
        + np.outer(end, step**2)
    )


def _name(label: str, angle: float, crowded: bool) -> dict[str, object]:
    """A node's name: level if there is room, otherwise along its radius."""
    x, y = np.cos(angle), np.sin(angle)
    upright = "bottom" if y > 0.6 else "top" if y < -0.6 else "middle"
    name = {
        "x": 1.04 * x,
        "y": 1.04 * y,
        "showarrow": False,
        "xanchor": "left" if x >= 0 else "right",
        "yanchor": upright if abs(y) > 0.98 else "middle",
        "text": theme.wrap(label, 40, 1),
    }
    if not crowded:
        return name | {"xshift": 5 * np.sign(x)}
    # Plotly anchors a turned text by its bounding box, whose corner is half a line off the radius.
    return name | {
        "text": theme.wrap(label.replace("_", " "), 26, 1),
        "textangle": -np.degrees(np.arctan(y / x)),
        "yanchor": "bottom" if y >= 0 else "top",
        "xshift": -8 * np.sign(x) * abs(y),
        "yshift": -8 * np.sign(y) * abs(x),
        "font": {"size": 10},
    }


def cross_heatmap(result: CrossTable) -> go.Figure:
    """Counts, shaded by their share of the row. Unrelated features give rows that look alike."""
    table, (down, across) = result.table, result.labels
    counts = table.to_numpy()
    share = counts / counts.sum(axis=1, keepdims=True)
    texts = [
        [f"{text.count(n)} ({text.percent(part, 0)})" for n, part in zip(*row, strict=True)]
        for row in zip(counts.tolist(), share.tolist(), strict=True)
    ]
    hovers = [
        [
            theme.hover([sentence, f"{down}: {level}", f"{across}: {column}"])
            for column, sentence in zip(table.columns, row, strict=True)
        ]
        for level, row in zip(table.index, texts, strict=True)
    ]
    figure = theme.figure(
        max(190, 90 + (36 if len(table) <= 15 else 18) * len(table)),
        xaxis=theme.named_axis(
            [theme.wrap(level, 20, 2) for level in table.columns],
            side="top",
            title={"text": theme.wrap(across, 80, 1)},
        ),
        yaxis=theme.named_axis(
            [theme.wrap(f"{down}: {level}", 48, 2) for level in table.index], downwards=True
        ),
    )
    figure.add_heatmap(
        z=share.tolist(),
        zmin=0,
        zmax=1.9 * share.max(),  # The darkest shade stays light enough for dark text.
        text=[[theme.escape(sentence) for sentence in row] for row in texts],
        hovertext=hovers,
        hoverinfo="text",
        colorscale=theme.AMOUNT_SCALE,
        **theme.cells(12, texttemplate="%{text}" if len(table.columns) <= 10 else ""),
    )
    return figure

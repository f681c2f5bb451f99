"""Kaplan-Meier curves with bands and numbers at risk."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from ceda_core import text
from ceda_core.analysis.survival.curves import Curves
from ceda_core.plots import theme

PLOT_HEIGHT, ROW_HEIGHT, GAP, LINE_HEIGHT = 330, 21, 84, 17
_SHAPES = ("circle", "square", "diamond", "triangle-right", "triangle-left", "star")
_POINTS = tuple(zip("●■◆▶◀★○□◇▷◁☆", (*_SHAPES, *(f"{s}-open" for s in _SHAPES)), strict=True))


def time_title(unit: str) -> str:
    """The title of a time axis."""
    return f"Time ({theme.escape(unit)})" if unit else "Time"


def curves_figure(
    curves: Curves, *, falling: bool = True, bands: bool = True, points: bool = False
) -> go.Figure:
    """The share still event-free or, if not `falling`, the risk so far.

    With competing events it is always the risk, because its complement is not the event-free share.
    Curves that are known only at some times are drawn as `points`, with nothing between them.
    """
    falling = falling and not curves.competing
    names = list(curves.table["name"])
    rows = ROW_HEIGHT * len(names)
    total = PLOT_HEIGHT + GAP + rows
    event = theme.wrap(curves.event_name, 32, 1)
    free = "Alive" if event == "death" else f"Free of {event}"
    end = max(curves.steps["time"].max(), curves.horizon)
    marks = [f"<span style='color:{_colour(k)}'>{_mark(k)}</span>" for k in range(len(names))]
    if points:
        marks = [
            f"<span style='color:{_colour(k)}'>{_POINTS[k][0]}</span>" for k in range(len(names))
        ]
    ticks = [f"{theme.wrap(name, 44, 1)} {mark}" for name, mark in zip(names, marks, strict=True)]
    figure = theme.figure(
        total + 34,
        margin={"t": 24, "r": 24},
        showlegend=False,
        xaxis={
            "title": {"text": time_title(curves.unit)},
            "range": [-0.025 * end, 1.025 * end],
            "tickvals": list(curves.at_risk.columns),
        },
        yaxis={
            "domain": [1 - PLOT_HEIGHT / total, 1],
            "tickformat": ".0%",
            "rangemode": "tozero",
            "title": {"text": free if falling else f"Risk of {event} so far"},
        },
        yaxis2=theme.named_axis(
            ticks,
            downwards=True,
            domain=[0, rows / total],
            anchor="x",
            fixedrange=True,
            ticklabelstandoff=theme.room(map(text.count, curves.at_risk.iloc[:, 0])) // 2,
        ),
    )
    for at, (name, steps) in enumerate(curves.steps.groupby("name", sort=False)):
        (_add_points if points else _add_curve)(figure, at, str(name), steps, falling, bands)
        counts = curves.at_risk.iloc[at]
        figure.add_scatter(
            x=list(counts.index),
            y=[at] * len(counts),
            text=list(map(text.count, counts)),
            mode="text",
            yaxis="y2",
            cliponaxis=False,
            hoverinfo="skip",
        )
    if len(names) > 1:
        _label(figure, curves, marks, falling, bands)
    figure.add_shape(theme.rule(x=curves.horizon) | {"y0": 1 - PLOT_HEIGHT / total})
    label = {"yref": "paper", "yanchor": "bottom", "showarrow": False}
    figure.add_annotation(x=curves.horizon, y=1, text="Horizon", xanchor="right", **label)
    figure.add_annotation(
        x=0, xref="paper", xanchor="left", y=rows / total, text="<b>Number at risk</b>", **label
    )
    return figure


def _label(figure: go.Figure, curves: Curves, marks: list[str], falling: bool, bands: bool) -> None:
    """Name each curve at the right, as level with its end as the other names allow."""
    ends = curves.steps.groupby("name", sort=False)["risk"].last()
    top = 1.03 * (1 if falling else curves.steps["risk_high" if bands else "risk"].max() or 1)
    heights = PLOT_HEIGHT / top * (1 - ends if falling else ends).to_numpy()
    lines = min(3, PLOT_HEIGHT // (LINE_HEIGHT * len(ends)))
    names = [theme.wrap(name, 24 if lines > 2 else 48 // lines, lines) for name in ends.index]
    gap = LINE_HEIGHT * max(name.count("<br>") + 1 for name in names)
    order = np.argsort(heights, kind="stable")
    below = gap * np.arange(len(order))
    # Less the room of the names below each, heights need only be in order.
    free = heights[order] - below
    spread = (np.maximum.accumulate(free) + np.minimum.accumulate(free[::-1])[::-1]) / 2
    placed = np.clip(spread, gap / 2, PLOT_HEIGHT - gap / 2 - below[-1]) + below
    for at, height in zip(order, placed, strict=True):
        figure.add_annotation(
            text=f"{marks[at].replace('━━', '━').replace('╍╍', '╍')} {names[at]}",
            name=theme.SCREEN_ONLY,
            x=1,
            y=height * top / PLOT_HEIGHT,
            xref="paper",
            xanchor="left",
            align="left",
            showarrow=False,
            font={"size": 12},
        )
    figure.update_layout(margin_r=theme.room(names, 12) + 14, yaxis_range=[0, top])


def _colour(at: int) -> str:
    return theme.SERIES[at % len(theme.SERIES)]


def _mark(at: int) -> str:
    return "━━" if at < len(theme.SERIES) else "╍╍"


def _heights(steps: pd.DataFrame, falling: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A curve from time 0, with the lower and upper edge of its band."""
    risk, low, high = (np.append(0, steps[c]) for c in ("risk", "risk_low", "risk_high"))
    return (1 - risk, 1 - high, 1 - low) if falling else (risk, low, high)


def _add_points(
    figure: go.Figure, at: int, name: str, steps: pd.DataFrame, falling: bool, bands: bool
) -> None:
    risk, low, high = _heights(steps, falling)
    bars = theme.error_bars(risk, low, high, thickness=1)
    figure.add_scatter(
        x=np.append(0, steps["time"]),
        y=risk,
        mode="markers",
        marker={"color": _colour(at), "symbol": _POINTS[at][1], "size": 8},
        error_y=bars if bands else None,
        name=theme.escape(name),
        hovertemplate=theme.hover([name]) + "<br>%{y:.1%} at %{x:,.4~r}",
        cliponaxis=False,
    )


def _add_curve(
    figure: go.Figure, at: int, name: str, steps: pd.DataFrame, falling: bool, bands: bool
) -> None:
    time = np.append(0, steps["time"])
    risk, low, high = _heights(steps, falling)
    shared = {"x": time, "mode": "lines"}
    if bands:
        edge = {**shared, "line": {"width": 0, "shape": "hv"}, "hoverinfo": "skip"}
        shade = "rgba({}, {}, {}, 0.13)".format(*hex_to_rgb(_colour(at)))
        figure.add_scatter(y=low, **edge)
        figure.add_scatter(y=high, fill="tonexty", fillcolor=shade, **edge)
    dash = "solid" if at < len(theme.SERIES) else "dash"
    figure.add_scatter(
        y=risk,
        line={"color": _colour(at), "width": 2, "shape": "hv", "dash": dash},
        name=theme.escape(name),
        hovertemplate=theme.hover([name]) + "<br>%{y:.1%} at %{x:,.4~r}",
        **shared,
    )
    left = np.append(False, steps["censored"] > 0)
    tick = {"symbol": "line-ns-open", "size": 7, "color": _colour(at)}
    figure.add_scatter(x=time[left], y=risk[left], mode="markers", marker=tick, hoverinfo="skip")

"""Risks with their intervals, one to a row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from ceda_core import text
from ceda_core.plots import theme


def signs(rows: pd.DataFrame, overall: float) -> list[str]:
    """ "+" or "-" by each row's risk against the overall one; "mix" where neither is known."""
    excess = rows["risk"].to_numpy(float) - overall
    lower = (excess < -1e-12) & ~rows["at_least"].to_numpy(bool)
    return np.select([excess > 1e-12, lower], ["+", "-"], "mix").tolist()


def risk_trace(rows: pd.DataFrame, directions: Sequence[str], hovers: Sequence[str]) -> go.Scatter:
    """An `interval_trace` whose hover text ends with the risk."""
    texts = map(theme.escape, text.risks(rows))
    hovers = [f"{hover}<br>Risk {sentence}" for hover, sentence in zip(hovers, texts, strict=True)]
    risk, low, high = (rows[c].to_numpy(float) for c in ("risk", "risk_low", "risk_high"))
    return interval_trace(risk, low, high, directions, hovers).update(cliponaxis=False)


def interval_trace(
    value: NDArray, low: NDArray, high: NDArray, directions: Sequence[str], hovers: Sequence[str]
) -> go.Scatter:
    """A marker and interval at y = 0, 1, 2, …, shaped and coloured by direction."""
    return go.Scatter(
        x=value.tolist(),
        y=list(range(len(value))),
        mode="markers",
        marker={
            "size": 12,
            "symbol": [theme.DIRECTION_SYMBOLS[d] for d in directions],
            "color": [theme.DIRECTION_COLOURS[d] for d in directions],
        },
        error_x={
            "array": (high - value).tolist(),
            "arrayminus": (value - low).tolist(),
            "color": theme.NEUTRAL,
            "thickness": 1.5,
            "width": 0,
        },
        hovertext=list(hovers),
        hoverinfo="text",
    )


def groups_forest(groups: pd.DataFrame, overall: float, risk_label: str) -> go.Figure:
    """Some rows of a table of groups, from the highest risk down, against the overall risk."""
    groups = groups.sort_values("risk", ascending=False, kind="stable")
    names = [" + ".join(conditions) for conditions in groups["conditions"]]
    sizes = list(map(text.events_in, groups["events"], groups["n"]))
    notes = [f"{risk}, {size}" for risk, size in zip(text.risks(groups), sizes, strict=True)]
    left, right = [theme.wrap(name, 52, 2) for name in names], list(map(theme.escape, notes))
    most = float(np.nanmax([*groups["risk_high"], overall]))
    figure = theme.figure(
        80 + 38 * len(names),
        showlegend=False,
        margin={"t": 24, "l": theme.room(left), "r": theme.room(right), "b": 50},
        xaxis={
            "title": {"text": f"Risk of {theme.wrap(risk_label, 44, 2)}"},
            "tickformat": ".0%",
            # A marker on the very edge could not be pointed at.
            "range": [-0.025 * most, 1.04 * most],
        },
        yaxis=theme.named_axis(left, downwards=True, ticklabelstandoff=10),
        yaxis2=theme.named_axis(right, downwards=True, side="right", overlaying="y"),
    )
    hovers = [theme.hover([*c, size]) for c, size in zip(groups["conditions"], sizes, strict=True)]
    figure.add_trace(risk_trace(groups, list(groups["direction"]), hovers))
    # An axis is drawn only if a trace uses it.
    figure.add_scatter(x=[np.nan], y=[0], yaxis="y2", hoverinfo="skip")
    figure.add_shape(theme.rule(x=overall))
    label = f"All these patients: {theme.escape(text.percent(overall))}"
    figure.add_annotation(
        x=overall, y=1, yref="paper", yanchor="bottom", text=label, showarrow=False
    )
    return figure

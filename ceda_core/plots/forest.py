"""Risks and ratios with their intervals, one to a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from ceda_core import text
from ceda_core.analysis.groups.expectation import EXPECTED
from ceda_core.analysis.groups.extremes import in_leading_order
from ceda_core.measures import Measure
from ceda_core.plots import theme

_TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50, 100)


def signs(rows: pd.DataFrame, overall: float) -> list[str]:
    """ "+" or "-" by each row's risk against the overall one; "mix" where neither is known."""
    excess = rows["risk"].to_numpy(float) - overall
    lower = (excess < -1e-12) & ~rows["at_least"].to_numpy(bool)
    return np.select([excess > 1e-12, lower], ["+", "-"], "mix").tolist()


def risk_trace(
    rows: pd.DataFrame, directions: Sequence[str], hovers: Sequence[str], measure: Measure
) -> go.Scatter:
    """An `interval_trace` whose hover text ends with the estimate."""
    texts = (theme.escape(f"{measure.heading} {each}") for each in measure.rows(rows))
    hovers = [f"{hover}<br>{sentence}" for hover, sentence in zip(hovers, texts, strict=True)]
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
        marker=theme.markers(directions),
        error_x=theme.error_bars(value, low, high, color=theme.NEUTRAL, thickness=1.5),
        hovertext=list(hovers),
        hoverinfo="text",
    )


def forest(
    trace: go.Scatter,
    names: Sequence[str],
    notes: Sequence[str],
    axis: dict[str, Any],
    reference: float,
    *,
    lines: int = 1,
) -> go.Figure:
    """An `interval_trace` between its rows' names and notes, with a rule at `reference`.

    A name may take up to `lines` lines, and a note has those that it is given.
    """
    left = [theme.wrap(name, 62 if lines == 1 else 52, lines) for name in names]
    right = ["<br>".join(theme.wrap(x, 64, 1) for x in note.split("\n")) for note in notes]
    figure = theme.figure(
        88 + max(18 + 10 * lines, 19 * lines) * len(names),
        showlegend=False,
        margin={"t": 24, "l": theme.room(left), "r": theme.room(right), "b": 54},
        xaxis=axis,
        yaxis=theme.named_axis(left, downwards=True, ticklabelstandoff=10),
        yaxis2=theme.named_axis(right, downwards=True, side="right", overlaying="y"),
    )
    figure.add_trace(trace)
    # An axis is drawn only if a trace uses it.
    figure.add_scatter(x=[np.nan], y=[0], yaxis="y2", hoverinfo="skip")
    return figure.add_shape(theme.rule(x=reference))


def effects_around(
    none: float, figures: NDArray, names: Sequence[str], notes: Sequence[str], axis: dict[str, Any]
) -> go.Figure:
    """Rows of an effect and its interval, marked where they lie clear of `none`."""
    value, low, high = figures.astype(float).T
    directions = np.select([low > none, high < none], ["+", "-"], "mix").tolist()
    hovers = [theme.hover(row) for row in zip(names, notes, strict=True)]
    return forest(interval_trace(value, low, high, directions, hovers), names, notes, axis, none)


def ratio_forest(
    ratios: NDArray, names: Sequence[str], notes: Sequence[str], title: str
) -> go.Figure:
    """Rows of a ratio and its interval, on a logarithmic axis that ends at 0.01 and 100."""
    _, low, high = (ratios := np.clip(ratios.astype(float), 0.01, 100)).T
    ends = np.log10([np.nanmin([*low, 0.7]), np.nanmax([*high, 1.6])])
    ticks = _TICKS if ends[1] - ends[0] < 1.5 else (0.01, 0.1, 1, 10, 100)
    axis = {
        "type": "log",
        "range": ends + np.array([-0.04, 0.04]),
        "tickvals": ticks,
        "ticktext": [f"{tick:g}" for tick in ticks],
        "title": {"text": theme.wrap(title, 70, 2)},
    }
    return effects_around(1, ratios, names, notes, axis)


def levels_forest(rows: pd.DataFrame, overall: float, measure: Measure) -> go.Figure:
    """Rows of a contingency table, from the highest risk down, against the overall risk."""
    rows = rows.sort_values("risk", ascending=False, kind="stable")
    names = [" + ".join(levels) for levels in rows["levels"]]
    sizes = list(map(measure.basis, rows["events"], rows["n"]))
    notes = [f"{risk}, {size}" for risk, size in zip(measure.rows(rows), sizes, strict=True)]
    ends = [*rows["risk_low"], *rows["risk_high"], overall]
    axis = measure_axis(measure, theme.wrap(measure.title, 52, 2), ends)
    hovers = [theme.hover([*c, size]) for c, size in zip(rows["levels"], sizes, strict=True)]
    trace = risk_trace(rows, signs(rows, overall), hovers, measure)
    return _with_overall(forest(trace, names, notes, axis, overall, lines=2), overall, measure)


def measure_axis(measure: Measure, title: str, values: Sequence[float]) -> dict[str, Any]:
    """An axis that holds these values, and 0 if they are shares."""
    least, most = measure.least(values), float(np.nanmax(values))
    # A marker on the very edge could not be pointed at.
    span = [least - 0.025 * (most - least), most + 0.04 * (most - least)]
    return {"title": {"text": title}, "tickformat": measure.tickformat, "range": span}


def upright_axis(measure: Measure, width: int = 36) -> dict[str, Any]:
    """An upright axis of risks or means, whose title wraps at `width`."""
    title = {"text": theme.wrap(measure.title, width, 2)}
    return {"title": title, "tickformat": measure.tickformat, "rangemode": measure.rangemode}


def _with_overall(figure: go.Figure, overall: float, measure: Measure) -> go.Figure:
    label = f"All these patients: {theme.escape(measure.value(overall))}"
    return figure.add_annotation(theme.above(overall, label))


def groups_forest(groups: pd.DataFrame, overall: float, measure: Measure) -> go.Figure:
    """The expected risks of some groups against the overall risk, with the observed ones as rings.

    Higher-risk groups come first, and in each direction those that return lie furthest out.
    """
    groups = pd.concat([in_leading_order(groups, "+"), in_leading_order(groups, "-")[::-1]])
    rows = groups.to_dict("records")
    names = [" + ".join(conditions) for conditions in groups["conditions"]]
    lines = [_figures(row, measure) for row in rows]
    title = f"Expected {theme.wrap(measure.phrase, 44, 2)} (○ observed)"
    axis = measure_axis(measure, title, [*groups[[*EXPECTED, "risk"]].to_numpy().flat, overall])
    hovers = [theme.hover([*row["conditions"], *own]) for row, own in zip(rows, lines, strict=True)]
    risk, low, high = (groups[name].to_numpy(float) for name in EXPECTED)
    trace = interval_trace(risk, low, high, list(groups["direction"]), hovers)
    notes = ["\n".join(own) for own in lines]
    tall = max(map(len, lines), default=2)
    figure = forest(trace.update(cliponaxis=False), names, notes, axis, overall, lines=tall)
    figure.add_scatter(
        x=groups["risk"].tolist(),
        y=list(range(len(groups))),
        mode="markers",
        marker={"size": 7, "symbol": "circle-open", "color": theme.NEUTRAL},
        hoverinfo="skip",
    )
    return _with_overall(figure, overall, measure)


def _figures(group: dict[Any, Any], measure: Measure) -> list[str]:
    returns = f"; returns {text.roughly(group['returns'])}" * text.defined(group["returns"])
    lines = [f"Expect {measure.expected(group)}", f"Observed {measure.observed(group)}{returns}"]
    return [*lines, f"Adjusted {measure.adjusted(group)}"] if "adjusted" in group else lines

"""The forest plot of one feature's effect across sub-collections."""

import numpy as np
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.perspectives.effects import Effects
from ceda_core.plots import theme
from ceda_core.plots.forest import interval_trace

TICKS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50, 100])


def ratio_text(row: dict) -> str:
    """A ratio with its interval, or why there is none."""
    if row["note"]:
        return f"{text.UNDEFINED}: {row['note']}"
    ratio, low, high = (text.number(row[k], 2) for k in ("ratio", "ratio_low", "ratio_high"))
    return f"{ratio} ({low} to {high})"


def effects_forest(result: Effects) -> go.Figure:
    """Ratios against the reference level, with their 95% intervals, one level after another."""
    levels = list(result.table["level"].unique())
    table = result.table.sort_values("level", key=lambda c: c.map(levels.index), kind="stable")
    rows = table.to_dict("records")
    names = [
        f"{row['level']} in {row['subcollection']}" if len(levels) > 1 else row["subcollection"]
        for row in rows
    ]
    notes = [
        f"{ratio_text(row)}; {text.counted(row['n'] + row['reference_n'], 'patient')}"
        for row in rows
    ]
    ratio, low, high = (table[c].to_numpy(float) for c in ("ratio", "ratio_low", "ratio_high"))
    ends = np.log10(np.clip([np.nanmin([*low, 0.8]), np.nanmax([*high, 1.25])], 0.01, 100))
    ticks = TICKS if ends[1] - ends[0] < 1.5 else 10.0 ** np.arange(-2, 3)
    level = f"“{levels[0]}”" if len(levels) == 1 else "each level"
    title = (
        f"{result.scale.capitalize()} ratio, {result.label}: {level} against “{result.reference}”"
    )
    figure = theme.figure(
        100 + 28 * len(rows),
        showlegend=False,
        xaxis={
            "type": "log",
            "range": ends + np.array([-0.04, 0.04]),
            "tickvals": ticks,
            "ticktext": [f"{tick:g}" for tick in ticks],
            "title": {"text": theme.wrap(title, 70, 2)},
        },
        yaxis=theme.named_axis([theme.wrap(name, 64, 1) for name in names], downwards=True),
        yaxis2=theme.named_axis(
            [theme.wrap(note, 56, 1) for note in notes],
            downwards=True,
            side="right",
            overlaying="y",
        ),
    )
    directions = np.select([ratio > 1, ratio < 1], ["+", "-"], "mix").tolist()
    hovers = [theme.hover(lines) for lines in zip(names, notes, strict=True)]
    figure.add_trace(interval_trace(ratio, low, high, directions, hovers))
    # An axis is drawn only if a trace uses it.
    figure.add_scatter(x=[np.nan], y=[0], yaxis="y2", hoverinfo="skip")
    figure.add_shape(theme.rule(x=1))
    for end in range(len(rows) // len(levels), len(rows), len(rows) // len(levels)):
        figure.add_shape(theme.rule(y=end - 0.5), line={"dash": "solid", "color": theme.GRID})
    return figure

"""Each group's expected risk, against its risk among new patients."""

from typing import Any

import plotly.graph_objects as go

from ceda_core.analysis.groups.validation import REPLICATED, Validation
from ceda_core.measures import Measure
from ceda_core.plots import theme
from ceda_core.plots.forest import measure_axis

MOST_DOTS = 600


def validation_figure(result: Validation) -> go.Figure:
    """A dot for each of the strongest groups. On the diagonal, its risk was as expected."""
    groups = result.checked.head(MOST_DOTS)
    measure, values = result.measure, groups[["expected", "new_risk"]].to_numpy().flat
    axis = measure_axis(measure, "", [*values, result.overall.risk[0], result.new_overall.risk[0]])
    bottom, top = axis["range"]
    figure = theme.figure(
        400,
        margin={"t": 34},
        showlegend=True,
        xaxis={**axis, "title": {"text": f"{measure.heading} that was expected"}},
        yaxis={**axis, "title": {"text": f"{measure.heading} among the new patients"}},
    )
    line = {"color": theme.NEUTRAL, "width": 1, "dash": "dot"}
    figure.add_shape(type="line", x0=bottom, y0=bottom, x1=top, y1=top, line=line)
    figure.add_shape(theme.rule(y=result.new_overall.risk[0]))
    for label, y in (("As expected", top), ("Overall", result.new_overall.risk[0])):
        figure.add_annotation(x=top, y=y, text=label, xanchor="right", yshift=-10, showarrow=False)
    for direction in "+-":
        for held in (True, False):
            part = groups[
                (groups["direction"] == direction) & ((groups["verdict"] == REPLICATED) == held)
            ]
            if part.empty:
                continue
            verdict = "replicated" if held else "not replicated"
            figure.add_scatter(
                x=part["expected"].tolist(),
                y=part["new_risk"].tolist(),
                mode="markers",
                name=f"{theme.wrap(measure.direction(direction), 30, 1)}, {verdict}",
                marker={
                    "size": 9,
                    "opacity": 0.8,
                    "color": theme.DIRECTION_COLOURS[direction],
                    "symbol": theme.DIRECTION_SYMBOLS[direction] + ("" if held else "-open"),
                },
                hovertext=[_hover(group, measure) for group in part.to_dict("records")],
                hoverinfo="text",
            )
    return figure


def _hover(group: dict[Any, Any], measure: Measure) -> str:
    lines = [group["verdict"], *group["conditions"], f"Expected: {measure.expected(group)}"]
    for title, prefix in (("Found", ""), ("New", "new_")):
        size = measure.basis(group[f"{prefix}events"], group[f"{prefix}n"])
        lines.append(f"{title}: {measure.row(group, prefix)}, {size}")
    return theme.hover(lines)

"""The odds table of two synthesised variables."""

import numpy as np
import plotly.graph_objects as go

from ceda_core.analysis.landscape.synthesis import Synthesis, Variable
from ceda_core.plots import theme

_FULL_COLOUR = np.log(6)
"""The relative odds, as a logarithm, at which a cell's colour is strongest."""


def odds_figure(result: Synthesis) -> go.Figure:
    """A cell for each pair of levels, coloured only if its interval excludes the overall risk.

    Under adjustment that is the interval of its adjusted risk.
    """
    table, overall, measure = result.table, result.overall.risk[0], result.measure
    rows, columns = (list(table[name].unique()) for name in ("higher", "lower"))
    adjusted = "adjusted" in table
    judged = "adjusted" if adjusted else "expected"
    signs = (table[f"{judged}_low"] > overall).astype(int) - (table[f"{judged}_high"] < overall)
    strength = np.abs(measure.scaled(table[judged]) - measure.scaled(overall)).clip(0, _FULL_COLOUR)
    shade = np.where(signs == 0, 0, signs * strength)
    texts = []
    for cell, sign in zip(table.to_dict("records"), signs, strict=True):
        mark = {1: "▲ ", -1: "▼ ", 0: ""}[sign]
        lines = [
            f"{mark}Expect {measure.value(cell['expected'])}",
            measure.interval(cell["expected_low"], cell["expected_high"]),
            measure.basis(cell["events"], cell["n"]),
            *([f"Adjusted {measure.value(cell['adjusted'])}"] if adjusted else []),
        ]
        texts.append(theme.hover(lines) if cell["n"] else "no patients")
    figure = theme.figure(
        90 + (96 if adjusted else 78) * len(rows),
        xaxis=theme.named_axis(
            columns, side="top", title=_title(result.lower, measure.groups("-")), fixedrange=True
        ),
        yaxis=theme.named_axis(
            rows, downwards=True, title=_title(result.higher, measure.groups("+")), fixedrange=True
        ),
    )
    shape = len(rows), len(columns)
    return figure.add_heatmap(
        z=shade.reshape(shape),
        text=np.reshape(texts, shape),
        # The scale stops short of the full colours, so that dark text stays readable.
        zmin=-1.7 * _FULL_COLOUR,
        zmax=1.7 * _FULL_COLOUR,
        colorscale=theme.RISK_SCALE,
        hoverinfo="skip",
        **theme.cells(xgap=3, ygap=3),
    )


def _title(variable: Variable | None, kind: str) -> dict[str, str]:
    return {"text": variable.name if variable else f"No {kind}"}

"""The forest plot of one feature's effect across sub-collections."""

import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.perspectives.effects import Effects
from ceda_core.plots import theme
from ceda_core.plots.forest import ratio_forest


def effects_forest(result: Effects) -> go.Figure:
    """Ratios against the reference level, with their 95% intervals, one level after another."""
    levels = list(result.table["level"].unique())
    table = result.table.sort_values("level", key=lambda c: c.map(levels.index), kind="stable")
    rows = table.to_dict("records")
    names = [
        f"{row['level']} in {row['subcollection']}" if len(levels) > 1 else row["subcollection"]
        for row in rows
    ]
    ratios = table[["ratio", "ratio_low", "ratio_high"]].to_numpy()
    notes = [
        f"{text.ratio(*ratio)}{row['note'] and ': '}{row['note']}; "
        f"{text.counted(row['n'] + row['reference_n'], 'patient')}"
        for row, ratio in zip(rows, ratios, strict=True)
    ]
    level = f"“{levels[0]}”" if len(levels) == 1 else "each level"
    title = (
        f"{result.scale.capitalize()} ratio, {result.label}: {level} against “{result.reference}”"
    )
    figure = ratio_forest(ratios, names, notes, title)
    for end in range(len(rows) // len(levels), len(rows), len(rows) // len(levels)):
        figure.add_shape(theme.rule(y=end - 0.5), line={"dash": "solid", "color": theme.GRID})
    return figure

"""Forest plots of a model's ratios or differences."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from ceda_core import text
from ceda_core.analysis.perspectives.effects import Effects
from ceda_core.plots import theme
from ceda_core.plots.forest import effects_around, ratio_forest
from ceda_core.responses.effects import Effect


def effect_forest(
    effect: Effect, figures: NDArray, names: Sequence[str], notes: Sequence[str], title: str
) -> go.Figure:
    """Rows of an effect and its interval: ratios on a logarithmic axis, differences about 0."""
    if effect.is_ratio:
        return ratio_forest(figures, names, notes, title)
    axis = {"title": {"text": theme.wrap(title, 70, 2)}, "rangemode": "tozero"}
    return effects_around(0, figures, names, notes, axis)


def terms_forest(terms: pd.DataFrame, effect: Effect) -> go.Figure:
    """Estimable rows of `Regression.table`."""
    names = [f"{label}: {term}" for label, term in zip(terms["label"], terms["term"], strict=True)]
    figures = terms[["ratio", "low", "high"]].to_numpy()
    title = f"{effect.name} (95% interval): {effect.reading}"
    return effect_forest(effect, figures, names, [effect.text(*row) for row in figures], title)


def effects_forest(result: Effects) -> go.Figure:
    """Ratios against the reference level, with their 95% intervals, one level after another.

    A level that is estimable nowhere is left out.
    """
    table = result.table
    if (estimable := table.groupby("level")["ratio"].transform("count") > 0).any():
        table = table[estimable]
    levels = list(table["level"].unique())
    table = table.sort_values("level", key=lambda c: c.map(levels.index), kind="stable")
    rows = table.to_dict("records")
    names = [
        f"“{row['level']}” in {row['subcollection']}" if len(levels) > 1 else row["subcollection"]
        for row in rows
    ]
    ratios = table[["ratio", "ratio_low", "ratio_high"]].to_numpy()
    notes = [
        f"{result.effect.text(*ratio)}{row['note'] and ': '}{row['note']}; "
        f"{text.counted(row['n'] + row['reference_n'], 'patient')}"
        for row, ratio in zip(rows, ratios, strict=True)
    ]
    level = f"“{levels[0]}”" if len(levels) == 1 else "each level"
    title = f"{result.effect.name}, {result.label}: {level} against “{result.reference}”"
    figure = effect_forest(result.effect, ratios, names, notes, title)
    for end in range(len(rows) // len(levels), len(rows), len(rows) // len(levels)):
        figure.add_shape(theme.rule(y=end - 0.5), line={"dash": "solid", "color": theme.GRID})
    return figure

"""The CE-expansion plot."""

import json
from collections.abc import Mapping
from string import ascii_lowercase

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.factors.expansion import Expansion
from ceda_core.analysis.factors.tables import Contingency
from ceda_core.analysis.standardising import standardised_rows
from ceda_core.plots import theme
from ceda_core.plots.forest import signs
from ceda_core.plots.tables import largest

MAX_CATEGORIES = 16
MOST_LETTERS = 4
"""Levels with longer names than this get letters."""
SPAN = 0.84
"""The share of a category's slot that its dots fill."""


def expansion_figure(result: Expansion, codes: pd.DataFrame | None = None) -> go.Figure:
    """Each category at its rescaled CE, joined to the finer categories of each added feature.

    Categories in `codes`, the table of `code_ids`, are ringed. A dot's `customdata` is its features
    and levels, as JSON.
    """
    base = result.base
    shown = base.rows.iloc[largest(base.rows, MAX_CATEGORIES)]
    slots = {levels: slot for slot, levels in enumerate(shown["levels"])}
    heading = " · ".join(base.labels)
    if len(shown) < len(base.rows):
        heading += f" (the {len(shown)} largest of {len(base.rows):,} categories)"
    if base.adjusted_for:
        heading += f". Heights are as observed; ▲ and ▼ are adjusted for {base.adjusted_for}"
    ticks = [theme.wrap(" · ".join(levels), max(9, 100 // len(slots)), 4) for levels in slots]
    figure = theme.figure(
        420 + 20 * len(result.finer),
        xaxis=theme.named_axis(ticks, title={"text": theme.wrap(heading, 120, 2)}, tickangle=0),
        yaxis={"title": {"text": "Uncertainty relative to all (rescaled CE)"}},
        legend={"itemsizing": "constant", "orientation": "v", "tracegroupgap": 0},
        shapes=[theme.rule(y=1), *(_band(slot) for slot in range(1, len(slots), 2))],
    )
    lane = SPAN / (len(result.finer) + 1)
    roots = np.arange(len(slots)) + (lane - SPAN) / 2
    known = {} if codes is None else _by_conditions(codes)
    for index, finer in enumerate(result.finer):
        rows = finer.rows[[levels[:-1] in slots for levels in finer.rows["levels"]]]
        slot = np.array([slots[levels[:-1]] for levels in rows["levels"]])
        # Siblings stand side by side in their lane, so that equal CEs do not hide each other.
        place = (pd.Series(slot).groupby(slot).cumcount() + 0.5) / np.bincount(slot)[slot] - 0.5
        x = roots[slot] + lane * (index + 1 + 0.7 * place.to_numpy())
        colour = theme.SERIES[index % len(theme.SERIES)]
        gaps = np.full(len(x), np.nan)
        figure.add_scatter(
            x=np.column_stack([roots[slot], x, gaps]).ravel(),
            y=np.column_stack([shown["rescaled_ce"].iloc[slot], rows["rescaled_ce"], gaps]).ravel(),
            mode="lines",
            line={"color": colour, "width": 1},
            opacity=0.35,
            hoverinfo="skip",
            showlegend=False,
            legendgroup=str(index),
        )
        key = ", ".join(
            f"{tag} = {level}" for level, tag in _tags(finer).items() if level not in tag
        )
        name = theme.wrap(f"+ {finer.labels[-1]}{': ' * bool(key)}{key}", 120, 3)
        _add_dots(figure, finer, rows, x, known, name=name, colour=colour, group=str(index))
    _add_dots(figure, base, shown, roots, known, name="Alone", colour=theme.INK, group="base")
    return figure


def _band(slot: int) -> dict[str, object]:
    edges = {"x0": slot - 0.5, "x1": slot + 0.5, "y0": 0, "y1": 1, "yref": "paper"}
    return {
        "type": "rect",
        **edges,
        "fillcolor": theme.GRID,
        "opacity": 0.3,
        "line_width": 0,
        "layer": "below",
    }


def _by_conditions(codes: pd.DataFrame) -> dict[frozenset, str]:
    rows = zip(codes["features"], codes["levels"], codes["code"], strict=True)
    return {frozenset(zip(features, levels, strict=True)): code for features, levels, code in rows}


def _add_dots(
    figure: go.Figure,
    table: Contingency,
    rows: pd.DataFrame,
    x: np.ndarray,
    known: Mapping[frozenset, str],
    *,
    name: str,
    colour: str,
    group: str,
) -> None:
    symbols = ["circle"] * len(rows)
    if table.overall is not None:
        directions = signs(standardised_rows(rows), table.overall.risk[0])
        symbols = [theme.DIRECTION_SYMBOLS[direction] for direction in directions]
    codes = [
        known.get(frozenset(zip(table.features, levels, strict=True))) for levels in rows["levels"]
    ]
    size = 7 + 24 * np.sqrt(rows["n"].to_numpy() / table.rows["n"].sum())
    y = rows["rescaled_ce"].to_numpy()
    tags = {} if group == "base" else _tags(table)
    figure.add_scatter(
        x=x,
        y=y,
        name=name,
        legendgroup=group,
        legendrank=0 if group == "base" else 1,
        mode="markers+text",
        # When it redraws, Plotly never brings back a label that was once empty.
        text=[theme.escape(tags.get(levels[-1], " ")) for levels in rows["levels"]],
        textposition="top center",
        textfont={"size": 11, "color": theme.INK},
        marker={"color": colour, "symbol": symbols, "size": size, "opacity": 0.9},
        hovertext=[
            _hover(table, row, code) for (_, row), code in zip(rows.iterrows(), codes, strict=True)
        ],
        hoverinfo="text",
        customdata=[json.dumps([table.features, levels]) for levels in rows["levels"]],
        cliponaxis=False,
    )
    if (coded := np.array([code is not None for code in codes])).any():
        figure.add_scatter(
            x=x[coded],
            y=y[coded],
            name="Code-ID",
            legendgroup="codes",
            showlegend=not any(trace.name == "Code-ID" for trace in figure.data),
            mode="markers",
            marker={"symbol": "circle-open", "size": size[coded] + 10, "color": theme.INK},
            hoverinfo="skip",
            cliponaxis=False,
        )


def _tags(table: Contingency) -> dict[str, str]:
    """What stands over the dots of each added level: its name if all are short, else a letter.

    A bare number there would read as a count of patients.
    """
    drawn = {levels[-1] for levels in table.rows["levels"]}
    levels = [level for level in table.levels[-1] if level in drawn]
    if max(map(len, levels)) <= MOST_LETTERS:
        return {level: f"={level}" if level.isdecimal() else level for level in levels}
    return {level: ascii_lowercase[at % 26] * (at // 26 + 1) for at, level in enumerate(levels)}


def _hover(table: Contingency, row: pd.Series, code: str | None) -> str:
    lines = [
        " + ".join(f"{a}: {b}" for a, b in zip(table.labels, row["levels"], strict=True)),
        text.counted(row["n"], "patient"),
        f"Rescaled CE {text.number(row['rescaled_ce'])}",
    ]
    if table.overall is not None:
        lines.append(f"{table.measure.heading} {table.measure.row(row)}")
    return theme.hover([*lines, f"Code-ID {code}"] if code else lines)

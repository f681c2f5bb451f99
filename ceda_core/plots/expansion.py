"""The CE-expansion plot."""

import json
from collections.abc import Mapping
from math import ceil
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
WIDTH, ROOT, GAP = 930, 26, 6
"""In pixels: the plot on a laptop, the room for a category's own dot, and that after each lane."""


def expansion_figure(result: Expansion, codes: pd.DataFrame | None = None) -> go.Figure:
    """Each category at its rescaled CE, joined to the finer categories of each added feature.

    Every dot has room for its label, so many categories take several tiers. Categories in `codes`,
    the table of `code_ids`, are ringed. A dot's `customdata` is its features and levels, as JSON.
    """
    base = result.base
    shown = base.rows.iloc[largest(base.rows, MAX_CATEGORIES)]
    heading = " · ".join(base.labels)
    if len(shown) < len(base.rows):
        heading += f" (the {len(shown)} largest of {len(base.rows):,} categories)"
    if base.adjusted_for:
        heading += f". Heights are as observed; ▲ and ▼ are adjusted for {base.adjusted_for}"
    places, needed = _places(result)
    tiers = ceil(len(shown) / max(WIDTH // needed, 1))
    across, names = ceil(len(shown) / tiers), [_name(finer) for finer in result.finer]
    ticks = [theme.wrap(" · ".join(levels), max(9, 100 // across), 4) for levels in shown["levels"]]
    between = 30 + 17 * max(tick.count("<br>") for tick in ticks)
    body = 320 if tiers == 1 else 220 * tiers + between * (tiers - 1)
    figure = theme.figure(
        body + 100 + sum(20 + 17 * name.count("<br>") for name in names),
        legend={"itemsizing": "constant", "orientation": "v", "tracegroupgap": 0},
    )
    heights = np.concatenate([[1], *(each.rows["rescaled_ce"] for each in (base, *result.finer))])
    low, high = np.nanmin(heights), np.nanmax(heights)
    span = np.array([low, high]) + max(high - low, 0.01) * np.array([-0.06, 0.14])
    known = {} if codes is None else _by_conditions(codes)
    for tier in range(tiers):
        part, k = slice(tier * across, (tier + 1) * across), str(tier + 1) * bool(tier)
        top = 1 - tier * (220 + between) / body
        title = theme.wrap(heading, 120, 2) if tier == tiers - 1 else None
        figure.layout[f"xaxis{k}"] = theme.named_axis(
            ticks[part], title={"text": title}, tickangle=0, anchor=f"y{k}"
        ) | {"range": [-0.5, across - 0.5]}
        figure.layout[f"yaxis{k}"] = {
            "title": {"text": "Uncertainty relative to all<br>(rescaled CE)"},
            "domain": [0 if title else top - 220 / body, top],
            "range": span.tolist(),
            "anchor": f"x{k}",
        }
        drawn = len(figure.data)
        _add_tier(figure, result, shown.iloc[part], places, known)
        for trace in figure.data[drawn:]:
            again = any(trace.name == earlier.name for earlier in figure.data[:drawn])
            trace.update(xaxis=f"x{k}", yaxis=f"y{k}", **({"showlegend": False} if again else {}))
        figure.add_shape(theme.rule(y=1), yref=f"y{k}")
        for slot in range(1, len(ticks[part]), 2):
            figure.add_shape(_band(slot, span), xref=f"x{k}", yref=f"y{k}")
    return figure


def _places(result: Expansion) -> tuple[list[dict[str, float]], int]:
    """Where each added level stands in a category's slot, and the pixels that a slot needs."""
    lanes, end = [], ROOT
    for tags in map(_tags, result.finer):
        step = theme.room(map(theme.escape, tags.values()), 11) - 12
        lanes.append({level: end + step * (at + 0.5) for at, level in enumerate(tags)})
        end += step * len(tags) + GAP
    return [{level: x / end - 0.5 for level, x in lane.items()} for lane in lanes], end


def _name(finer: Contingency) -> str:
    key = ", ".join(f"{tag} = {level}" for level, tag in _tags(finer).items() if level not in tag)
    return theme.wrap(f"+ {finer.labels[-1]}{': ' * bool(key)}{key}", 120, 3)


def _add_tier(
    figure: go.Figure,
    result: Expansion,
    shown: pd.DataFrame,
    places: list[dict[str, float]],
    known: Mapping[frozenset, str],
) -> None:
    slots = {levels: slot for slot, levels in enumerate(shown["levels"])}
    roots = np.arange(len(slots)) + ((min(places[0].values()) - 0.5) / 2 - 0.02 if places else 0)
    for index, (finer, place) in enumerate(zip(result.finer, places, strict=True)):
        rows = finer.rows[[levels[:-1] in slots for levels in finer.rows["levels"]]]
        slot = np.array([slots[levels[:-1]] for levels in rows["levels"]])
        x = slot + np.array([place[levels[-1]] for levels in rows["levels"]])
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
        _add_dots(figure, finer, rows, x, known, name=_name(finer), colour=colour, group=str(index))
    _add_dots(
        figure, result.base, shown, roots, known, name="Alone", colour=theme.INK, group="base"
    )


def _band(slot: int, span: np.ndarray) -> dict[str, object]:
    edges = {"x0": slot - 0.5, "x1": slot + 0.5, "y0": span[0], "y1": span[1]}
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

"""Sub-collections side by side: their risks, their factors' drops and how the ranks shift."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.perspectives.subcollections import SubcollectionRankings
from ceda_core.plots import theme
from ceda_core.plots.forest import signs, upright_axis

MAX_FEATURES = 30
RANKS = 10
"""Lower places are drawn as one."""


def risks_figure(result: SubcollectionRankings) -> go.Figure:
    """The risk in each occupied sub-collection, in level order, against all patients'."""
    table = result.table[result.table["n"] > 0]
    columns = _columns(result, table)
    figure = theme.figure(
        300 + 60 * (len(table) > 8),
        margin={"l": 110 if len(table) > 8 else 10},
        showlegend=False,
        xaxis=columns,
        yaxis=upright_axis(result.measure),
    )
    risk, low, high = table[["risk", "risk_low", "risk_high"]].to_numpy().T
    directions = signs(table, result.overall)
    hovers = [
        theme.hover(
            [
                result.title(row["levels"]),
                result.measure.row(row),
                result.measure.basis(row["events"], row["n"]),
            ]
        )
        for row in table.to_dict("records")
    ]
    figure.add_scatter(
        y=risk.tolist(),
        mode="markers",
        marker=theme.markers(directions),
        error_y=theme.error_bars(risk, low, high, color=theme.NEUTRAL, thickness=1.5),
        hovertext=hovers,
        hoverinfo="text",
        cliponaxis=False,
    )
    figure.add_shape(theme.rule(y=result.overall))
    label = f"All patients: {theme.escape(result.measure.value(result.overall))}"
    figure.add_annotation(
        x=1, xref="paper", y=result.overall, yanchor="bottom", text=label, showarrow=False
    )
    return figure


def _columns(result: SubcollectionRankings, table: pd.DataFrame, **options: Any) -> dict:
    """An axis of sub-collections. The levels that they all share go into its title."""
    levels = pd.DataFrame(list(table["levels"]), columns=list(result.perspective))
    names = list(result.perspective)
    varying = [name for name in names if levels[name].nunique() > 1] or names
    shared = [f"{result.labels[n]}: {levels[n].iloc[0]}" for n in names if n not in varying]
    title = ", by ".join(
        filter(None, ["; ".join(shared), " · ".join(result.labels[name] for name in varying)])
    )
    few = len(table) <= 8
    ticks = [
        theme.wrap(" · ".join(row), 18 if few else 36, 3 if few else 1)
        for row in levels[varying].to_numpy()
    ]
    heading = {"text": theme.wrap(title, 110, 1)}
    options["ticklabeloverflow"] = "allow"
    return theme.named_axis(ticks, title=heading, tickangle=0 if few else -45, **options)


def _leading(result: SubcollectionRankings, most: int) -> list[str]:
    """The features that explain most, on average over the patients."""
    drops = result.drops.merge(result.table[["levels", "n"]])
    weight = (drops["adjusted_drop"] * drops["n"]).groupby(drops["feature"]).sum()
    return list(weight.nlargest(most).index)


def drops_heatmap(result: SubcollectionRankings, shares: bool = False) -> go.Figure:
    """Each feature's adjusted drop, or its share of H, in each sub-collection.

    A dot marks a major factor. Sub-collections that were not searched stay blank.
    """
    names, table = _leading(result, MAX_FEATURES), result.table
    found = {(row["feature"], row["levels"]): row for row in result.drops.to_dict("records")}
    cells = [[found.get((name, levels)) for levels in table["levels"]] for name in names]
    key = "share" if shares else "adjusted_drop"
    values = np.array([[cell[key] if cell else np.nan for cell in row] for row in cells])
    top, few = max(np.nanmax(values), 1e-6), len(table) <= 10

    def shown(cell: dict | None) -> str:
        if cell is None:
            return ""
        value = (
            text.number(100 * max(cell[key], 0), 1) + "%" if shares else text.number(cell[key], 4)
        )
        return " ".join(filter(None, [value * few, "●" * cell["major"]]))

    figure = theme.figure(
        (100 if len(table) <= 8 else 190) + 24 * len(names),
        xaxis=_columns(result, table, side="top"),
        yaxis=theme.named_axis(
            [theme.wrap(result.labels[n], 40, 1) for n in names], downwards=True
        ),
    )
    figure.add_heatmap(
        z=np.maximum(values, 0).tolist(),
        zmin=0,
        zmax=top,
        # The darkest shade stays light enough for dark text.
        colorscale=[theme.AMOUNT_SCALE[0], (1, "#5FB0AA")],
        colorbar={
            "title": {"text": "Share<br>explained" if shares else "Adjusted<br>drop"},
            "tickformat": ".0%" if shares and top > 0.05 else ".1%" if shares else "",
            "thickness": 12,
            "outlinewidth": 0,
        },
        text=[list(map(shown, row)) for row in cells],
        hovertext=[[_hover(result, cell) if cell else "" for cell in row] for row in cells],
        hoverinfo="text",
        hoverongaps=False,
        **theme.cells(12, showscale=True),
    )
    for place, row in enumerate(table.to_dict("records")):
        if row["note"] or not row["done"]:
            label = "Waiting" if not row["done"] else "Not searched" if row["n"] else "No patients"
            figure.add_annotation(
                x=place, y=0.5, yref="paper", text=label, textangle=-90, showarrow=False
            )
    return figure


def _hover(result: SubcollectionRankings, drop: dict) -> str:
    return theme.hover(
        [
            result.labels[drop["feature"]],
            result.title(drop["levels"]),
            f"Rank {drop['rank']}; adjusted drop {text.number(drop['adjusted_drop'], 4)}",
            "A major factor here" if drop["major"] else "Not clearly beyond chance here",
        ]
    )


def ranks_figure(result: SubcollectionRankings) -> go.Figure:
    """The leading features' ranks from one searched sub-collection to the next.

    A hollow marker is a rank that chance could have given.
    """
    table = result.table[result.table["levels"].isin(result.drops["levels"])]
    ticks = [*map(str, range(1, RANKS + 1)), "Lower"][: result.drops["rank"].max()]
    figure = theme.figure(
        420 + 80 * (len(table) > 8),
        margin={"l": 110 if len(table) > 8 else 10},
        xaxis=_columns(result, table),
        yaxis=theme.named_axis(ticks, downwards=True, showgrid=True, title={"text": "Rank"}),
    )
    symbols = ("circle", "square", "diamond", "x", "pentagon", "star")
    for name, symbol, colour in zip(_leading(result, 6), symbols, theme.SERIES, strict=False):
        own = result.drops[result.drops["feature"] == name]
        figure.add_scatter(
            y=(np.minimum(own["rank"], RANKS + 1) - 1).tolist(),
            name=theme.wrap(result.labels[name], 40, 1),
            mode="lines+markers",
            line={"color": colour, "width": 1.5},
            marker={
                "size": 11,
                "symbol": symbol,
                "color": [colour if major else "white" for major in own["major"]],
                "line": {"color": colour, "width": 1.5},
            },
            hovertext=[_hover(result, drop) for drop in own.to_dict("records")],
            hoverinfo="text",
        )
    rows = [levels[:-1] for levels in table["levels"]]
    if len(set(rows)) < len(rows):
        for place in (k for k in range(1, len(rows)) if rows[k] != rows[k - 1]):
            figure.add_shape(theme.rule(x=place - 0.5))
    return figure

"""Sites in a funnel, and one finding from site to site."""

import numpy as np
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.sites.following import FollowedFindings
from ceda_core.analysis.sites.outcomes import SiteOutcomes
from ceda_core.errors import CedaError
from ceda_core.plots import theme
from ceda_core.plots.effects import effect_forest

MOST_NAMED = 20
"""Among more sites, only those that stand out are named in the figure."""


def funnel_figure(result: SiteOutcomes) -> go.Figure:
    """Each site's observed against expected by its size, with the limits of the funnel."""
    limits = result.limits
    table = result.table[result.table["size"] > 0]
    # The limits of the smallest sites would flatten all the rest.
    middle = limits[limits["size"] >= table["size"].median()].iloc[0]
    ends = [*table[result.figure], middle["outer_low"], middle["outer_high"]]
    pad = 0.12 * (max(ends) - min(ends))
    figure = theme.figure(
        440,
        xaxis={
            "title": {"text": f"Size, in effective {result.size_unit}"},
            "range": [0, limits["size"].max()],
        },
        yaxis={
            "title": {"text": theme.wrap(result.title, 44, 2)},
            "range": [min(ends) - pad, max(ends) + pad],
        },
    )
    for prefix, name, dash in (("", "95% limits", "dot"), ("outer_", "Outer limits", "solid")):
        figure.add_scatter(
            x=[*limits["size"], None, *limits["size"]],
            y=[*limits[f"{prefix}low"], None, *limits[f"{prefix}high"]],
            name=name,
            mode="lines",
            line={"color": theme.NEUTRAL, "width": 1.2, "dash": dash},
            hoverinfo="skip",
        )
    names = {"": "Within the outer limits", "+": "Above them", "-": "Below them"}
    for sign, name in names.items():
        if (own := table[table["direction"] == sign]).empty:
            continue
        figure.add_scatter(
            x=own["size"].tolist(),
            y=own[result.figure].tolist(),
            name=name,
            mode="markers+text" if sign or len(table) <= MOST_NAMED else "markers",
            text=[theme.wrap(site, 16, 1) for site in own["site"]],
            textposition="middle right",
            textfont={"size": 11},
            marker={
                "size": 12 if sign else 8 if len(table) <= 100 else 5,
                "symbol": theme.DIRECTION_SYMBOLS.get(sign, "circle"),
                "color": theme.DIRECTION_COLOURS.get(sign, theme.ACCENT),
            },
            hovertext=[_hover(result, row) for row in own.to_dict("records")],
            hoverinfo="text",
        )
    return figure.add_shape(theme.rule(y=result.centre))


def _hover(result: SiteOutcomes, row: dict) -> str:
    observed, expected = map(result.amount, (row["observed"], row["expected"]))
    return theme.hover(
        [
            f"{result.label}: {row['site']}",
            f"Observed {observed}, expected {expected}: {result.value(row[result.figure])}",
            text.counted(row["n"], "patient"),
        ]
    )


def following_forest(result: FollowedFindings, finding: str | None = None) -> go.Figure:
    """One finding's effect in each site, and in all together. By default it is the first."""
    titles = result.table["finding"].tolist()
    if not titles or finding not in (None, *titles):
        raise CedaError(f"There is no such finding to draw. {result.headline}")
    finding = finding or titles[0]
    own = result.by_site[result.by_site["finding"] == finding].to_dict("records")
    rows = [*own, result.table.iloc[titles.index(finding)].to_dict()]
    figures = np.array([[row[f"ratio{end}"] for end in ("", "_low", "_high")] for row in rows])
    names = [*(f"{result.label}: {row['site']}" for row in own), "All together"]
    sizes = [f"; {text.counted(row['n'] + row['reference_n'], 'patient')}" for row in own]
    notes = [
        result.effect.text(*row) + size for row, size in zip(figures, [*sizes, ""], strict=True)
    ]
    figure = effect_forest(result.effect, figures, names, notes, f"{result.effect.name}, {finding}")
    return figure.add_shape(
        theme.rule(y=len(own) - 0.5), line={"dash": "solid", "color": theme.GRID}
    )

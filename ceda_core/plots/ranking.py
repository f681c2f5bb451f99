"""The best sets of a ranking, all its single features at once, and one number's curve."""

import numpy as np
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.factors import Ranking, RiskCurve
from ceda_core.analysis.searching import ALPHA
from ceda_core.errors import CedaError
from ceda_core.plots import theme
from ceda_core.plots.forest import upright_axis

MOST_DOTS, MOST_NAMED = 3_000, 4
"""How many features a volcano draws, and how many it names on each side."""


def ranking_figure(ranking: Ranking, most: int = 15, *, volcano: bool = False) -> go.Figure:
    """A bar for the best single features and interactions, grey if chance does as well."""
    if volcano:
        return volcano_figure(ranking)
    table = ranking.table
    table = table[(table["order"] == 1) | (table["role"] == "interaction")].head(most)
    drop = table["adjusted_drop" if ranking.permutations else "ce_drop"]
    names = [theme.wrap(ranking.name(features), 50, 1) for features in table["features"]]
    title = "Share of the uncertainty explained" + " beyond chance" * bool(ranking.permutations)
    figure = theme.figure(
        70 + 26 * len(names),
        xaxis={"title": {"text": title}, "tickformat": ".1%"},
        yaxis=theme.named_axis(names, downwards=True, ticklabelstandoff=6),
    )
    return figure.add_bar(
        x=(drop / ranking.entropy).tolist(),
        orientation="h",
        marker_color=[theme.NEUTRAL if r == "chance" else theme.ACCENT for r in table["role"]],
        hovertemplate="%{x:.2%}<extra></extra>",
    )


def volcano_figure(ranking: Ranking) -> go.Figure:
    """Each ordered feature's effect against its evidence, marked if its q-value is 0.05 or less."""
    if ranking.trends.empty or ranking.measure is None:
        raise CedaError("A volcano plot needs a reference, and features in order that were tested.")
    rows = ranking.trends.sort_values("slope", key=abs, ascending=False)
    rows = rows.sort_values("own_p", kind="stable").head(MOST_DOTS)
    rows = rows.assign(height=-np.log10(rows["own_p"].clip(1e-300)))
    title = f"Highest values against lowest (approximate difference in {ranking.trend_unit})"
    if len(rows) < len(ranking.trends):
        title += f": the clearest {len(rows):,} of {len(ranking.trends):,}"
    reach = 1.3 * max(rows["gap"].abs().max(), 1e-3)
    figure = theme.figure(
        420,
        xaxis={"title": {"text": title}, "range": [-reach, reach]},
        yaxis={"title": {"text": "Evidence (−log₁₀ p)"}, "rangemode": "tozero"},
        shapes=[theme.rule(x=0)],
        showlegend=True,
    )
    signs = np.select([rows["q_value"] > ALPHA, rows["rises"]], ["mix", "+"], "-")
    for sign in "mix", "-", "+":
        own, found = rows[signs == sign], sign != "mix"
        name = f"Goes with {ranking.measure.side(sign == '+')}" if found else f"q above {ALPHA}"
        names = [ranking.labels[feature] for feature in own.index]
        figure.add_scatter(
            x=own["gap"].round(3).tolist(),
            y=own["height"].round(2).tolist(),
            name=f"{theme.escape(name)} ({len(own):,})",
            mode="markers",
            marker={
                "color": theme.DIRECTION_COLOURS[sign],
                "symbol": theme.DIRECTION_SYMBOLS[sign] if found else "circle",
                "size": 9 if found else 5,
                "opacity": 0.85 if found else 0.4,
            },
            hovertext=[
                theme.hover([name, f"q-value {text.p_value(q)}"])
                for name, q in zip(names, own["q_value"], strict=True)
            ],
            hoverinfo="text",
        )
        for place, name in enumerate(names[: MOST_NAMED * found]):
            # The clearest share a height, so their names stand in a column at the edge.
            edge = {"ax": reach if sign == "+" else -reach, "axref": "x", "ayref": "y"}
            figure.add_annotation(
                x=own["gap"].iloc[place],
                y=own["height"].iloc[place],
                ay=rows["height"].max() * (1 - 0.08 * place),
                text=theme.wrap(name, 18, 1),
                xanchor="right" if sign == "+" else "left",
                arrowcolor=theme.NEUTRAL,
                arrowwidth=0.5,
                font_size=12,
                **edge,
            )
    return figure


def curve_figure(curve: RiskCurve) -> go.Figure:
    """A number's curve with its band and its steps, among the edges of its bins."""
    measure, table, steps = curve.measure, curve.table, curve.steps
    held = f", adjusted for {curve.adjusted_for}" * bool(curve.adjusted_for)
    figure = theme.figure(
        380,
        margin={"t": 56},
        legend={"y": 1.07},
        xaxis={"title": {"text": theme.wrap(curve.label + held, 110, 2)}, "showgrid": False},
        yaxis=upright_axis(measure, 40),
    )
    x, sizes = table["value"].tolist(), 3 + 8 * np.sqrt(steps["n"] / steps["n"].max())
    figure.add_scatter(
        x=[*x, *x[::-1]],
        y=[*table["risk_low"], *table["risk_high"][::-1]],
        name="95% band",
        mode="lines",
        line={"width": 0, "color": theme.ACCENT},
        fill="toself",
        fillcolor="rgba(15, 111, 106, 0.15)",
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=x,
        y=table["risk"].tolist(),
        name="Smooth curve",
        mode="lines",
        line={"color": theme.ACCENT, "width": 3},
        hovertext=[
            theme.hover([f"{curve.label} {value:,.4g}", measure.estimate(*figures)])
            for value, *figures in table.to_numpy()
        ],
        hoverinfo="text",
    )
    figure.add_scatter(
        x=steps["value"].tolist(),
        y=steps["risk"].tolist(),
        name="Observed",
        mode="markers",
        marker={"color": theme.INK, "symbol": "circle-open", "size": sizes.tolist()},
        cliponaxis=False,
        hovertext=[
            theme.hover([*row["levels"], measure.row(row), measure.basis(row["events"], row["n"])])
            for row in steps.to_dict("records")
        ],
        hoverinfo="text",
    )
    # Lines are traces, so that the legend names them. The second axis spans the plot's height.
    figure.update_layout(yaxis2={"overlaying": "y", "range": [0, 1], "visible": False})
    best = [curve.threshold] * text.defined(curve.threshold)
    for name, cuts, line in (
        ("Edges of the bins", curve.cuts, {"color": theme.NEUTRAL, "width": 1, "dash": "dot"}),
        ("Best threshold", best, {"color": theme.INK, "width": 2, "dash": "dash"}),
    ):
        if inside := [cut for cut in cuts if x[0] <= cut <= x[-1] or cut in best]:
            ends = {"x": np.repeat(inside, 3).tolist(), "y": [0, 1, None] * len(inside)}
            figure.add_scatter(
                **ends, yaxis="y2", name=name, mode="lines", line=line, hoverinfo="x"
            )
    for cut in best:
        figure.add_annotation(theme.above(cut, text.number_text(cut)))
    return figure

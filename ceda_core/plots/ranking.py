"""The best sets of a ranking."""

import plotly.graph_objects as go

from ceda_core.analysis.factors import Ranking
from ceda_core.plots import theme


def ranking_figure(ranking: Ranking, most: int = 15) -> go.Figure:
    """A bar for the best single features and interactions, grey if chance does as well."""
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

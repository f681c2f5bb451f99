"""The selected major factors, with which the Factors page opens."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import Ranking, contingency, rank
from ceda_core.cohort import Cohort
from components.kit.analyses.search import order_notice, rank_options
from components.kit.blocks import card
from components.kit.feedback import notice
from components.kit.live.area import live, live_area
from components.kit.live.view import View

MOST = 4


def layout() -> Component:
    """The card."""
    return card(
        "Major factors",
        "What goes with the response beyond chance. Each risk has its 95% interval and patients.",
        live_area("factors-major"),
        actions=[live_area("factors-search")],
    )


def register(app: Dash) -> None:
    """Add the card's callback."""

    @live(app, "factors-major")
    def show(view: View) -> list[Any]:
        ranking = view.result(rank, **rank_options(view.recipe))
        rows: list[Any] = list(ranking.selected.itertuples())
        parts: list[Any] = [order_notice(view), notice(ranking.note) if ranking.note else None]
        if rows:
            tiles = [_tile(view.cohort, ranking, row) for row in rows[:MOST]]
            parts.append(html.Div(tiles, className="tiles"))
        elif ranking.permutations:
            parts.append(notice(_why_none(ranking)))
        for role, title in ("major", "Weaker factors"), ("interaction", "Interactions"):
            if names := [ranking.name(row.features) for row in rows[MOST:] if row.role == role]:
                listed = text.listing(names, 12)
                parts.append(html.P([html.Strong(f"{title}: "), listed, "."], className="muted"))
        return parts


def _why_none(ranking: Ranking) -> str:
    return (
        f"No single feature or interaction beats chance among these {ranking.n:,} patients, once "
        f"all {len(ranking.table):,} sets tried are allowed for. Weaker effects may still exist: "
        "try a larger sub-collection, fewer features, or a search of single features only."
    )


def _tile(cohort: Cohort, ranking: Ranking, row: Any) -> Component:
    notes = [f"Explains {text.percent(row.adjusted_drop / ranking.entropy)} of the uncertainty."]
    if row.role == "interaction":
        notes.append("An interaction: these matter together.")
    if row.repeated_by:
        notes.append(
            f"Little is added by: {', '.join(ranking.labels[f] for f in row.repeated_by)}."
        )
    extremes = []
    if cohort.response.adverse is not None:
        # Judged by the near end of its interval, a handful of patients is seldom the extreme.
        rows = contingency(cohort, row.features).rows.dropna(subset="risk")
        extremes += [_risk("▲", "higher", r) for r in rows.nlargest(1, "risk_low").itertuples()]
        extremes += [_risk("▼", "lower", r) for r in rows.nsmallest(1, "risk_high").itertuples()]
    heading = html.H3(ranking.name(row.features))
    return html.Div(
        [heading, *extremes, html.P(" ".join(notes), className="muted")], className="tile factor"
    )


def _risk(mark: str, tone: str, row: Any) -> Component:
    risk = html.Strong(
        f"{mark} {text.percent(row.risk, at_least=row.at_least)} risk", className=tone
    )
    lines = text.interval(row.risk_low, row.risk_high), text.events_in(row.events, row.n)
    details = [html.Div(line, className="muted") for line in lines]
    return html.Div([risk, f" if {' · '.join(row.levels)}", *details])

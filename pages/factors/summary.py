"""The stated factors, with which the Factors page opens."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import LEADING, Factor, Ranking, Stated, rank, stated_factors
from ceda_core.cohort import Cohort
from ceda_core.report import findings
from components.kit.analyses.search import order_notice, rank_options
from components.kit.blocks import card
from components.kit.feedback import notice
from components.kit.live.area import live, live_area
from components.kit.live.view import View


def layout() -> Component:
    """The card."""
    return card(
        "Major factors",
        "What adds beyond chance and the stronger factors. Each risk has its 95% interval.",
        live_area("factors-major"),
        actions=[live_area("factors-search")],
    )


def register(app: Dash) -> None:
    """Add the card's callback."""

    @live(app, "factors-major")
    def show(view: View) -> list[Any]:
        ranking = view.result(rank, **rank_options(view.recipe))
        stated = view.result(stated_factors, **rank_options(view.recipe))
        parts: list[Any] = [order_notice(view), notice(ranking.note) if ranking.note else None]
        if stated.factors:
            tiles = [_tile(view.cohort, stated, factor) for factor in stated.factors[:LEADING]]
            parts.append(html.Div(tiles, className="tiles"))
        elif stated.left_out:
            parts.append(notice("No factor is confirmed."))
        elif stated.tried:
            parts.append(notice(_why_none(ranking)))
        weaker = [factor.features for factor in stated.factors[LEADING:]]
        for single, title in (True, "Weaker factors"), (False, "Interactions"):
            if names := [stated.name(each) for each in weaker if (len(each) == 1) == single]:
                listed = text.listing(names, 12)
                parts.append(html.P([html.Strong(f"{title}: "), listed, "."], className="muted"))
        lines = findings.unstated(stated)
        if turned := text.listing(map(stated.name, stated.reversed), last=" and "):
            lines.append(f"The tables below give observed risks, which turn round for {turned}.")
        return [*parts, *(html.P(line, className="muted") for line in lines)]


def _why_none(ranking: Ranking) -> str:
    return (
        f"No single feature or interaction beats chance among these {ranking.n:,} patients, once "
        f"all {len(ranking.table):,} sets tried are allowed for. Weaker effects may still exist: "
        "try a larger sub-collection, fewer features, or a search of single features only."
    )


def _tile(cohort: Cohort, stated: Stated, factor: Factor) -> Component:
    span, extremes, notes = factor.span, [], []
    if span:
        extremes = [_risk("▲", "higher", span.higher), _risk("▼", "lower", span.lower)]
        if span.held:
            notes.append(f"With {text.listing(span.held, 3, last=' and ')} held equal.")
        notes += findings.remarks(factor, span, cohort.response.risk_of().risk[0])
    if len(factor.features) > 1:
        notes.append("An interaction: these matter together.")
    notes.append(f"By itself it explains {text.percent(factor.share)} of the uncertainty.")
    heading = html.H3(stated.name(factor.features))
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

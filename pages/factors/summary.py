"""The stated factors, with which the Factors page opens."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import LEADING, Factor, Ranking, Stated, rank, stated_factors
from ceda_core.cohort import Cohort
from ceda_core.measures import Measure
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
        "What adds beyond chance, with the stronger factors held equal. Intervals are 95%.",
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
            lines.append(f"The tables below are as observed, and turn round for {turned}.")
        return [*parts, *(html.P(line, className="muted") for line in lines)]


def _why_none(ranking: Ranking) -> str:
    return (
        f"No single feature or interaction beats chance among these {ranking.n:,} patients, once "
        f"all {len(ranking.table):,} sets tried are allowed for. Weaker effects may still exist: "
        "try a larger sub-collection, fewer features, or a search of single features only."
    )


def _tile(cohort: Cohort, stated: Stated, factor: Factor) -> Component:
    span, measure, extremes, notes = factor.span, cohort.response.measure, [], []
    if span:
        extremes = [
            _end(measure, tone, row, stated.cell(factor.features, row.levels), bool(factor.given))
            for tone, row in (("lower", span.lower), ("higher", span.higher))
        ]
        if span.odds_ratio:
            extremes.insert(0, html.Strong(f"Odds ratio {text.ratio(*span.odds_ratio)}"))
    if span or factor.by_spread:
        notes += findings.remarks(measure, factor, span, cohort.response.risk_of().risk[0])
    if len(factor.features) > 1:
        notes.append("An interaction: these matter together.")
    remark = html.P(" ".join(notes), className="muted") if notes else None
    return html.Div(
        [html.H3(stated.name(factor.features)), *extremes, remark], className="tile factor"
    )


def _end(measure: Measure, tone: str, row: Any, who: str, held: bool) -> Component:
    value = f"{measure.value(row.risk, at_least=row.at_least)} {measure.noun}"
    basis = f"{'Observed: ' * held}{measure.basis(row.events, row.n)}"
    lines = [measure.interval(row.risk_low, row.risk_high), basis]
    if not measure.is_absolute:
        value, lines = measure.side(tone == "higher"), lines[1:]
    details = [html.Div(line, className="muted") for line in lines]
    lead = html.Strong(f"{'▲' if tone == 'higher' else '▼'} {value}", className=tone)
    return html.Div([lead, f" if {who}", *details])

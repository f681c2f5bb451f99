"""A finding as a card."""

from typing import Any
from urllib.parse import urlencode

from dash import dcc, html
from dash.development.base_component import Component

from ceda_core.report.findings import EvidenceLink, Finding, Picture
from ceda_core.service.web import address
from components.kit.blocks import attributes
from components.kit.icons import icon
from components.kit.sections import tab


def finding_card(finding: Finding, *more: Any) -> Component:
    """The question, its answer and the way to its evidence."""
    body: list[Any] = [html.P(finding.headline, className="headline")]
    if finding.pictures:
        body.append(html.Div(list(map(_picture, finding.pictures)), className="pictures"))
    if finding.points:
        entries = [
            part
            for point in finding.points
            for part in (html.Dt(point.name), html.Dd([point.text, html.Small(point.detail)]))
        ]
        body.append(html.Dl(entries, className="points"))
    if finding.notes:
        body.append(html.Div(list(map(html.P, finding.notes)), className="remarks"))
    head = [html.H2(finding.title), evidence_link(finding.evidence) if finding.evidence else None]
    return html.Section(
        [html.Div(head, className="finding-head"), html.Div(body, className="finding-body"), *more],
        className="card finding-card",
    )


def evidence_link(evidence: EvidenceLink, rows: dict[str, str] | None = None) -> Component:
    """Opens a section without old choices, and selects these `rows`: a key for each grid's id."""
    named = {"evidence": tab(evidence.section or ""), **(rows or {})}
    href = f"{address(evidence.path)}#{urlencode(named)}"
    return dcc.Link([evidence.label, icon("next")], href=href, className="button quiet evidence")


def _picture(picture: Picture) -> Component:
    dots = None
    if picture.filled is not None:
        rows, rest = divmod(picture.filled, 10)
        dots = html.Div(
            className="hundred",
            style={"--rows": str(rows), "--rest": str(rest)},
            role="img",
            **attributes(aria_label=picture.text),
        )
    words = [
        html.Strong(picture.title),
        html.Ul(list(map(html.Li, picture.who))),
        html.Small(picture.detail),
    ]
    return html.Div(
        [dots, html.Div(words) if picture.who else None], className=f"picture tone-{picture.tone}"
    )

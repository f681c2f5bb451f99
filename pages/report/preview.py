"""The report as it will appear."""

from collections.abc import Iterator
from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core.report import Drawn, Overview, Part, PrintedTable, Prose, Table
from components.kit.analyses.pins import toggle
from components.kit.blocks import attributes, card
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.report.contents import report_of


def layout() -> Component:
    """The card."""
    return card("Preview", "", live_area("report-preview"))


def register(app: Dash) -> None:
    """Add its callback."""

    @live(app, "report-preview")
    def show(view: View) -> list[Any]:
        shown: list[Any] = []
        for heading, parts in report_of(view).sections():
            shown += [html.H3(heading), *(each for part in parts for each in _part(view, part))]
        return shown or [html.P("Every part is left out.", className="muted")]


def _part(view: View, part: Part) -> Iterator[Component]:
    if isinstance(part, Overview):
        for finding in part.findings:
            title, *lines = finding.text.split("\n")
            yield html.Div([html.H4(title), *map(html.P, lines)])
    elif isinstance(part, Prose):
        yield from (html.Div([html.H4(p.heading), html.P(p.text)]) for p in part.paragraphs)
    elif isinstance(part, Table):
        title, note = f"{part.label}. {part.caption}.", html.P(part.note, className="muted")
        scrolls = attributes(tabIndex=0, role="group", aria_label=part.label)
        grids = html.Div(list(map(printed_table, part.grids)), className="report-table", **scrolls)
        yield html.Div([html.H4(title), grids, note])
    else:
        yield _figure(view, part)


def printed_table(grid: PrintedTable) -> Component:
    """A table as every format has it."""

    def look(at: int) -> str | None:
        return "number" if at >= grid.labels else None

    header = [html.Th(name, scope="col", className=look(at)) for at, name in enumerate(grid.header)]
    rows = [
        html.Tr(
            [
                html.Th(first, scope="row", colSpan=len(header) - len(rest)),
                *(html.Td(cell, className=look(at)) for at, cell in enumerate(rest, start=1)),
            ],
            className="indented" if indented else None,
        )
        for (first, *rest), indented in grid.rows
    ]
    return html.Table([html.Thead(html.Tr(header)), html.Tbody(rows)])


def _figure(view: View, drawn: Drawn) -> Component:
    unpin = toggle(view, drawn.pin) if drawn.pin and drawn.pin in view.recipe.sharing.pins else None
    caption = f"{drawn.label}. {drawn.title}. {drawn.caption}"
    if drawn.figure is None:
        return notice(caption, unpin, tone="warning")
    return graph(drawn.figure, drawn.title, pin=unpin, caption=caption)

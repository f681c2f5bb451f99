"""The report's downloads, its rule for small counts, and its figures as they will appear."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.report import Drawn, Report, make_report
from ceda_core.report.disclosure import hiding
from components.kit.analyses.pins import toggle
from components.kit.blocks import button, card, toolbar
from components.kit.download import download, download_button
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from pages.report.recipe import origin


def files_card() -> Component:
    """The two files, and what they hide."""
    return card(
        "The report",
        "Findings, figures, patient flow, baseline table, cut points and methods, for the patients "
        "chosen above. It is one file that opens offline and prints.",
        live_area("report-files"),
    )


def limit_card() -> Component:
    """The setting."""
    return card(
        "Small counts",
        "A count of a few patients can point to them. This setting covers the report, its workbook "
        "and every summary CSV. Other pages, and figures saved from them, show exact numbers.",
        live_area("report-limit"),
    )


def figures_card() -> Component:
    """The preview."""
    return card(
        "Its figures",
        "As they will appear. To add one, choose Pin to the report under a figure on another page.",
        live_area("report-figures"),
    )


def _report(view: View) -> Report:
    _ = view.cohort  # Says what is missing, in the usual words.
    return view.result(make_report, scope="table", recipe=view.recipe, origin=origin(view))


def register(app: Dash) -> None:
    """Add the cards' callbacks."""

    @live(app, "report-files")
    def show_files(view: View) -> Component:
        _report(view)
        return toolbar(
            button("Download the report", "report-html", icon="download", kind="primary"),
            download_button("report-workbook", "Tables as Excel"),
        )

    @live(app, "report-limit")
    def show_limit(view: View) -> Any:
        limit = view.recipe.sharing.hide_up_to
        control = dmc.NumberInput(
            id="report-hide",
            label="Hide counts up to",
            value=limit,
            min=0,
            max=1000,
            allowDecimal=False,
            allowNegative=False,
            hideControls=True,
            debounce=True,
            disabled=view.key is None,
            size="xs",
            w=120,
        )
        return toolbar(control, notice(hiding(limit), tone="info" if limit else "warning"))

    @edit(app, Input("report-hide", "value"))
    def choose_limit(view: View, limit: Any) -> Recipe:
        if limit in (None, ""):
            raise CedaError("“Hide counts up to” needs a number. Type 0 to hide none.")
        return changed(view.recipe, sharing=changed(view.recipe.sharing, hide_up_to=limit))

    @live(app, "report-figures")
    def show_figures(view: View) -> Any:
        figures = [_figure(view, drawn) for drawn in _report(view).figures]
        return figures or html.P(
            "Nothing is confirmed or pinned, so there is no figure.", className="muted"
        )

    @download(app, "report-html")
    def save(view: View) -> tuple[str, bytes]:
        return "ceda-report.html", _report(view).html().encode()

    @download(app, "report-workbook")
    def save_workbook(view: View) -> tuple[str, bytes]:
        return "ceda-report-tables.xlsx", _report(view).workbook()


def _figure(view: View, drawn: Drawn) -> Component:
    unpin = toggle(view, drawn.pin) if drawn.pin in view.recipe.sharing.pins else None
    caption = f"{drawn.title}. {drawn.caption}"
    if drawn.figure is None:
        return notice(caption, unpin, tone="warning")
    return graph(drawn.figure, drawn.title, pin=unpin, caption=caption)

"""The report's downloads, and its rule for small counts."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input
from dash.development.base_component import Component

from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.report import Report, make_report
from ceda_core.report.disclosure import hiding
from components.kit.blocks import button, card, toolbar
from components.kit.download import download, download_button
from components.kit.feedback import notice
from components.kit.live.area import live, live_area
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from pages.report.recipe import origin

_FILES = {
    "report-word": ("Word", "ceda-report.docx"),
    "report-pdf": ("PDF", "ceda-report.pdf"),
    "report-html": ("Web page", "ceda-report.html"),
    "report-workbook": ("Tables as Excel", "ceda-report-tables.xlsx"),
    "report-bundle": ("Figures for a journal", "ceda-report-figures.zip"),
}


def files_card() -> Component:
    """The files."""
    return card(
        "The report",
        "Findings, methods, results, tables and figures, for the patients chosen above. Every "
        "format holds the same numbers, and Word's text and tables can be edited.",
        live_area("report-files"),
    )


def limit_card() -> Component:
    """The setting."""
    return card(
        "Small counts",
        "A count of a few patients can point to them. This setting covers every file of the report "
        "and every summary CSV. Other pages, and figures saved from them, show exact numbers.",
        live_area("report-limit"),
    )


def report_of(view: View) -> Report:
    """The report. Choosing and ordering its parts does not make it again."""
    _ = view.cohort  # Says what is missing, in the usual words.
    recipe = shared(view, order=(), left_out=(), figure_width=176)
    made = view.result(make_report, scope="table", recipe=recipe, origin=origin(view))
    return made.arranged(view.recipe.sharing)


def shared(view: View, **choices: Any) -> Recipe:
    """The recipe, with other choices about the report."""
    return changed(view.recipe, sharing=changed(view.recipe.sharing, **choices))


def register(app: Dash) -> None:
    """Add the cards' callbacks."""

    @live(app, "report-files")
    def show_files(view: View) -> Component:
        report_of(view)
        (first, (label, _)), *others = _FILES.items()
        return toolbar(
            button(label, first, icon="download", kind="primary"),
            *(download_button(id, label) for id, (label, _) in others),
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
        return shared(view, hide_up_to=limit)

    for id, (_, name) in _FILES.items():

        @download(app, id)
        def save(view: View, name: str = name) -> tuple[str, bytes]:
            return name, report_of(view).file(name[name.index(".") :])

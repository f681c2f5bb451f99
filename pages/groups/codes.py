"""Code-IDs: the categories that nearly fix the outcome, with their patients."""

from typing import Any

import pandas as pd
from dash import Dash, State, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.groups import MAX_ROW_CE, code_ids, patients_of
from ceda_core.errors import CedaError
from ceda_core.report.disclosure import PatientLevel
from components.kit.analyses.group_columns import GROUP, risk_columns, worded
from components.kit.analyses.search import rank_options
from components.kit.blocks import card, toolbar
from components.kit.download import Content, download, download_button, patients_button, summary
from components.kit.feedback import empty_state
from components.kit.grid import GridColumn, grid, selected_key, selection
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.groups.confirmed import MOST_ROWS

GRID = "codes-grid"
LISTED = 60
COLUMNS = [
    GridColumn("code", "Code-ID", width=135),
    GROUP,
    GridColumn("outcome", "Outcome of nearly all", width=130),
]


def layout() -> Component:
    """The card."""
    return card(
        "Categories that nearly fix the outcome (code-IDs)",
        "Almost every patient in these categories has the same outcome, and chance does not "
        "explain it. A code names the sub-collection, the conditions and the outcome.",
        live_area("codes"),
        live_area("codes-patients"),
        actions=[download_button("codes-csv")],
    )


def _table(view: View) -> pd.DataFrame:
    return view.result(code_ids, **rank_options(view.recipe)).table


def _patients(view: View, chosen: Any) -> pd.DataFrame | None:
    table = _table(view)
    rows = table[table["code"] == (selected_key(chosen) or ("",))[0]]
    if rows.empty:
        return None
    return patients_of(view.cohort, rows["features"].iloc[0], rows["levels"].iloc[0])


def register(app: Dash) -> None:
    """Add the card's callbacks."""

    @live(app, "codes")
    def show(view: View) -> Any:
        table = _table(view)
        if table.empty:
            sentence = (
                f"No category has a row CE of {MAX_ROW_CE} or less and also beats shuffled data. "
                "Small categories often agree by chance, so those get no code."
            )
            return empty_state("No category fixes the outcome", sentence, icon="groups")
        columns = [*COLUMNS, *risk_columns(table, view.measure)]
        first = (table["code"].iloc[0],)
        shown = (
            f"the largest {MOST_ROWS:,} are listed" if len(table) > MOST_ROWS else "largest first"
        )
        return [
            html.P(f"{text.counted(len(table), 'code')}; {shown}."),
            grid(
                GRID,
                worded(table.head(MOST_ROWS), view.measure),
                columns,
                key=["code"],
                selected=first,
            ),
        ]

    @live(app, "codes-patients", selection(GRID))
    def show_patients(view: View, chosen: Any) -> list[Component] | None:
        patients = _patients(view, chosen)
        if patients is None:
            return None
        column, noun = ("id", "ID") if "id" in patients else ("row", "row of the table")
        names = ", ".join(map(str, patients[column].head(LISTED)))
        more = f" and {len(patients) - LISTED:,} more" if len(patients) > LISTED else ""
        return [
            html.H3(f"Its {text.counted(len(patients), 'patient')}, by {noun}"),
            html.P(f"{names}{more}.", className="muted"),
            toolbar(patients_button("codes-patients-csv")),
        ]

    @download(app, "codes-csv")
    def save(view: View) -> tuple[str, Content]:
        return "code-ids.csv", summary(view).groups(_table(view), ["outcome", "code", "meaning"])

    @download(app, "codes-patients-csv", State(GRID, "selectedRows", allow_optional=True))
    def save_patients(view: View, chosen: Any) -> tuple[str, Content]:
        if (patients := _patients(view, chosen)) is None:
            raise CedaError("Choose a code-ID first.")
        return "code-id.csv", PatientLevel(patients)

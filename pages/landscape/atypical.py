"""Atypical patients: counted, listed, and compared with their typical neighbours."""

from typing import Any

from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.landscape import atypical, kinds_of, with_levels
from ceda_core.report.disclosure import PatientLevel
from components.kit.blocks import card, tile, tiles
from components.kit.download import Content, download, patients_button
from components.kit.feedback import notice
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.selects import select
from pages.landscape import settings as shared
from pages.landscape.focus import PATIENT_GRIDS
from pages.landscape.lists import MOST_PATIENTS, PATIENT, first_of
from pages.landscape.settings import Controls

_LIST = [
    *(column for column in PATIENT if column.name != "cluster"),
    GridColumn("neighbours", "Neighbours"),
    GridColumn("risk", "Among their neighbours", shown="risk_text", width=195),
]
_COMPARISON = [
    GridColumn("condition", "Level", width=320),
    GridColumn("share", "Among the atypical", text.percent),
    GridColumn("typical_share", "Among their typical neighbours", text.percent),
]


def layout() -> Component:
    """The card."""
    return card(
        "Atypical patients",
        "Their outcome is at odds with that of their neighbours in the picture. A patient whose "
        "follow-up ended early is neither ill nor well.",
        live_area("landscape-atypical"),
        actions=[
            live_area("landscape-kind-choice"),
            patients_button("landscape-atypical-csv"),
        ],
    )


def register(app: Dash) -> None:
    """Add the callbacks."""

    @live(app, "landscape-kind-choice")
    def choice(view: View) -> Component:
        return select(
            "landscape-kind", "List", dict(zip("12", kinds_of(view.measure)[1:], strict=True)), "1"
        )

    chosen = Input("landscape-kind", "value", allow_optional=True)

    @live(app, "landscape-atypical", chosen, *shared.INPUTS)
    def show(view: View, place: str | None, *values: str) -> list[Any]:
        result, measure = view.result(atypical, **Controls(view, values).columns), view.measure
        kinds, theirs = result.marks.levels, f"Their neighbours' {measure.noun} is"
        kind = kinds[int(place or 1)]
        counts = tiles(
            tile(
                kinds[1],
                text.count(result.ill),
                f"{theirs} {measure.value(result.low_risk)} or less",
            ),
            tile(
                kinds[2],
                text.count(result.well),
                f"{theirs} {measure.value(result.high_risk)} or more",
            ),
        )
        table = result.table[result.table["kind"] == kind]
        if table.empty:
            return [counts, notice(f"No patient here is {kind.lower()}.")]
        listed = table.head(MOST_PATIENTS)
        texts = measure.rows(listed)
        comparison = result.comparison[result.comparison["kind"] == kind]
        return [
            counts,
            grid(PATIENT_GRIDS[1], listed.assign(risk_text=texts), _LIST, key=["row"], page_size=6),
            first_of(len(listed), len(table)),
            html.H3("How they differ from their typical neighbours"),
            html.P(
                "The largest gaps come first. They are leads, not tested findings: among a few "
                "patients, some gaps arise by chance.",
                className="muted",
            ),
            grid("landscape-gap-grid", comparison, _COMPARISON, page_size=6),
        ]

    @download(app, "landscape-atypical-csv", *shared.STATES)
    def save(view: View, *values: str) -> tuple[str, Content]:
        result = view.result(atypical, **Controls(view, values).columns)
        return "atypical.csv", PatientLevel(with_levels(view.cohort, result.table))

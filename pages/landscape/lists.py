"""The landscape as tables: its clusters, the chosen patients and its groups."""

from typing import Any

import numpy as np
import pandas as pd
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from ceda_core.analysis.landscape import membership_table, with_levels
from ceda_core.measures import Measure
from ceda_core.plots import theme
from ceda_core.report import landscape as wording
from ceda_core.report.disclosure import PatientLevel
from components.kit.analyses.group_columns import GROUP, SIZE, risk_columns, with_risk_texts, worded
from components.kit.blocks import card
from components.kit.download import Content, download, patients_button
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.landscape import settings as shared
from pages.landscape.focus import CLUSTERS, FOCUS, PATIENT_GRIDS, Focus
from pages.landscape.picture import MEMBERS_CSV
from pages.landscape.settings import Controls

MOST_PATIENTS = 500
PATIENT = [
    GridColumn("patient", "Patient", width=100),
    GridColumn("outcome", "Outcome", width=150),
    GridColumn("cluster", "Cluster", width=80),
    GridColumn("higher_risk_groups", "In ▲ groups"),
    GridColumn("lower_risk_groups", "In ▼ groups"),
]
DIRECTION = GridColumn("sign", "Direction", tone="direction", width=120)
BRANCH = GridColumn("branch", "Branch", width=90)


def named(groups: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """A table of groups with the texts that `GROUP`, `DIRECTION` and `risk_columns` show."""
    signs = [f"{theme.DIRECTION_MARKS[d]} {measure.direction(d)}" for d in groups["direction"]]
    return worded(groups, measure).assign(sign=signs)


def first_of(shown: int, total: int) -> Component | None:
    """Says so if a list is cut short."""
    rest = f"The first {shown:,} of {total:,} are listed. The download has them all."
    return html.P(rest, className="muted") if total > shown else None


def clusters_layout() -> list[Component]:
    """The clusters, and the patients of the chosen one."""
    reading = "Patients who are in much the same groups. Choose a row to frame it in the picture."
    return [
        card("Clusters", reading, live_area("landscape-cluster-list")),
        live_area("landscape-members"),
    ]


def groups_layout() -> Component:
    """The columns in full."""
    actions = [patients_button("landscape-matrix-csv", "matrix")]
    reading = "The picture's columns, from left to right."
    return card("Groups", reading, live_area("landscape-group-list"), actions=actions)


def register(app: Dash) -> None:
    """Fill the lists, and serve their downloads."""

    @live(app, "landscape-cluster-list", *shared.INPUTS)
    def clusters(view: View, *values: str) -> Component:
        land = Controls(view, values).landscape
        table = land.clusters
        blocks = (land.block(*span) for span in zip(table["start"], table["stop"], strict=True))
        table = with_risk_texts(table, view.measure).assign(
            traits=[wording.traits(one) for one in blocks]
        )
        figures = (
            [GridColumn("outcome", "Outcome"), SIZE]
            if land.by_response
            else risk_columns(table, view.measure)
        )
        columns = [
            GridColumn("cluster", "Cluster", width=80),
            GridColumn("traits", "What sets them apart", width=480),
            *figures,
        ]
        return grid(CLUSTERS, table, columns, key=["start", "stop"])

    @live(app, "landscape-members", Input(FOCUS, "data"), *shared.INPUTS)
    def members(view: View, stored: Any, *values: str) -> Component | None:
        settings = Controls(view, values)
        if (focus := Focus.of(settings, stored)).span is None or focus.stand_in:
            return None
        land = settings.landscape
        chosen = land.block(focus.span[0], focus.span[1], focus.branch)
        listed = land.roster(chosen.patients[:MOST_PATIENTS])
        return card(
            "Chosen patients",
            f"{wording.headline(land, chosen)} Choose a row to open that patient.",
            grid(PATIENT_GRIDS[0], listed, PATIENT, key=["row"]),
            first_of(len(listed), len(chosen.patients)),
        )

    @download(app, MEMBERS_CSV, State(FOCUS, "data"), *shared.STATES)
    def save_members(view: View, stored: Any, *values: str) -> tuple[str, Content]:
        settings = Controls(view, values)
        land, focus = settings.landscape, Focus.of(settings, stored)
        start, stop = focus.span or (0, view.cohort.n)
        patients = np.sort(land.block(start, stop, focus.branch).patients)
        table = with_levels(view.cohort, land.roster(patients))
        return "landscape.csv", PatientLevel(table)

    @live(app, "landscape-group-list", *shared.INPUTS)
    def groups(view: View, *values: str) -> Component:
        table = named(Controls(view, values).landscape.table, view.measure)
        return grid(
            "landscape-group-grid",
            table,
            [BRANCH, GROUP, DIRECTION, *risk_columns(table, view.measure)],
        )

    @download(app, "landscape-matrix-csv", *shared.STATES)
    def save_matrix(view: View, *values: str) -> tuple[str, Content]:
        table = membership_table(Controls(view, values).landscape)
        return "landscape-matrix.csv", PatientLevel(table)

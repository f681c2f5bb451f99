"""The landscape as tables: its clusters, the chosen patients and its groups."""

from typing import Any

import numpy as np
import pandas as pd
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from ceda_core.analysis.roster import block, membership_table, roster, with_levels
from ceda_core.plots import theme
from ceda_core.report import landscape as wording
from ceda_core.report import words
from ceda_core.report.disclosure.summaries import PatientLevel
from components.blocks import card
from components.download import Content, download, patients_button
from components.grid import Column, grid
from components.groups.confirmed import GROUP, SIZE_AND_RISK, worded
from components.landscape import settings as shared
from components.landscape.focus import CLUSTERS, FOCUS, PATIENT_GRIDS, Focus
from components.landscape.picture import MEMBERS_CSV
from components.landscape.settings import Settings
from components.live import live, live_area
from components.view import View

MOST_PATIENTS = 500
PATIENT = [
    Column("patient", "Patient", width=100),
    Column("outcome", "Outcome", width=150),
    Column("cluster", "Cluster", width=80),
    Column("higher_risk_groups", "▲ Higher-risk groups"),
    Column("lower_risk_groups", "▼ Lower-risk groups"),
]
DIRECTION = Column("sign", "Direction", tone="direction", width=120)
BRANCH = Column("branch", "Branch", width=90)


def named(groups: pd.DataFrame) -> pd.DataFrame:
    """A table of groups with the texts that `GROUP`, `DIRECTION` and `SIZE_AND_RISK` show."""
    signs = [f"{theme.DIRECTION_MARKS[d]} {theme.DIRECTION_WORDS[d]}" for d in groups["direction"]]
    return worded(groups).assign(sign=signs)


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
        land = Settings(view, values).landscape
        table = land.clusters
        blocks = (
            block(view.cohort, land, *span)
            for span in zip(table["start"], table["stop"], strict=True)
        )
        table = table.assign(
            traits=[wording.traits(one) for one in blocks],
            risk_text=words.risks(table),
        )
        figures = (
            [Column("outcome", "Outcome"), SIZE_AND_RISK[0]] if land.by_response else SIZE_AND_RISK
        )
        columns = [
            Column("cluster", "Cluster", width=80),
            Column("traits", "What sets them apart", width=480),
            *figures,
        ]
        return grid(CLUSTERS, table, columns, key=["start", "stop"])

    @live(app, "landscape-members", Input(FOCUS, "data"), *shared.INPUTS)
    def members(view: View, stored: Any, *values: str) -> Component | None:
        settings = Settings(view, values)
        if (focus := Focus.of(settings, stored)).span is None:
            return None
        land = settings.landscape
        chosen = block(view.cohort, land, focus.span[0], focus.span[1], focus.branch)
        listed = roster(view.cohort, land, chosen.patients[:MOST_PATIENTS])
        return card(
            "Chosen patients",
            f"{wording.headline(land, chosen)} Choose a row to open that patient.",
            grid(PATIENT_GRIDS[0], listed, PATIENT, key=["row"]),
            first_of(len(listed), len(chosen.patients)),
        )

    @download(app, MEMBERS_CSV, State(FOCUS, "data"), *shared.STATES)
    def save_members(view: View, stored: Any, *values: str) -> tuple[str, Content]:
        settings = Settings(view, values)
        land, focus = settings.landscape, Focus.of(settings, stored)
        start, stop = focus.span or (0, view.cohort.n)
        patients = np.sort(block(view.cohort, land, start, stop, focus.branch).patients)
        table = with_levels(view.cohort, roster(view.cohort, land, patients))
        return "landscape.csv", PatientLevel(table)

    @live(app, "landscape-group-list", *shared.INPUTS)
    def groups(view: View, *values: str) -> Component:
        table = named(Settings(view, values).landscape.table)
        return grid("landscape-group-grid", table, [BRANCH, GROUP, DIRECTION, *SIZE_AND_RISK])

    @download(app, "landscape-matrix-csv", *shared.STATES)
    def save_matrix(view: View, *values: str) -> tuple[str, Content]:
        table = membership_table(view.cohort, Settings(view, values).landscape)
        return "landscape-matrix.csv", PatientLevel(table)

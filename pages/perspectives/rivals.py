"""The chosen perspective against another."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Dash
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.perspectives import compare_perspectives
from components.kit.analyses import perspective_controls
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.features import feature_options
from components.kit.feedback import notice
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View

OTHER = "perspectives-other"
COLUMNS = [
    GridColumn("label", "Perspective", width=240),
    GridColumn("subcollections", "Sub-collections"),
    GridColumn("ce_drop", "Explains alone (CE-drop)", lambda drop: text.number(drop, 4)),
    GridColumn(
        "adjusted_gain",
        "Adds to the other (adjusted gain)",
        lambda gain: text.number(gain, 4),
        help="What it explains within the other's sub-collections, beyond chance",
    ),
    GridColumn("p_value", "p-value", text.p_value),
]


def layout() -> Component:
    """The section."""
    return card(
        "Does each add to the other?",
        "A perspective adds information if it still explains the outcome among patients who are "
        "alike in the other one. All patients count here, whichever row is followed.",
        live_area("perspectives-others"),
        live_area("perspectives-rivals"),
        actions=[download_button("perspectives-rivals-csv")],
    )


def register(app: Dash) -> None:
    """Add the section's callbacks."""

    @live(app, "perspectives-others", perspective_controls.kept(OTHER))
    def picker(view: View, names: list[str] | None) -> Component:
        return dmc.MultiSelect(
            id=OTHER,
            label="Compare with a split by",
            data=feature_options(f for f in view.whole.features if not f.derived),
            value=_other(view, names),
            searchable=True,
            size="xs",
            maw=480,
        )

    @live(app, "perspectives-rivals", perspective_controls.chosen(OTHER))
    def show(view: View, names: list[str] | None) -> Any:
        if not names:
            return None if names is None else notice("Choose one or more features to compare with.")
        table = _table(view, names)
        verdict = _verdict(table)
        if covariates := view.whole.study.adjusted_for:
            verdict += f" Both are adjusted for {covariates}."
        return [notice(verdict), grid("perspectives-rivals-grid", table, COLUMNS)]

    @download(app, "perspectives-rivals-csv", perspective_controls.kept(OTHER))
    def save(view: View, names: list[str] | None) -> tuple[str, Content]:
        return "two-perspectives.csv", summary(view, whole=True).uncounted(_table(view, names))


def _other(view: View, names: list[str] | None) -> list[str]:
    return [
        name for name in names or () if name in view.whole.names
    ] or perspective_controls.usable(view, None)


def _table(view: View, names: list[str] | None) -> pd.DataFrame:
    recipe = view.recipe
    options = {"first": recipe.perspective, "second": _other(view, names)}
    return view.result(
        compare_perspectives, scope="whole", seed=recipe.search.seed, **options
    ).table


def _verdict(table: pd.DataFrame) -> str:
    adds, idle = (list(table["label"][table["adds"] == value]) for value in (True, False))
    if not idle:
        return "Each adds information beyond the other, so neither can stand in for the other."
    if not adds:
        return "Neither clearly adds information beyond the other."
    return f"{adds[0]} adds information beyond {idle[0]}, which adds nothing clear in return."

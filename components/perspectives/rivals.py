"""The chosen perspective against another."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Dash
from dash.development.base_component import Component

from ceda_core.analysis.rivals import compare_perspectives
from ceda_core.report import words
from components.blocks import card
from components.download import Content, download, download_button, summary
from components.features import feature_options
from components.feedback import notice
from components.grid import Column, grid
from components.live import live, live_area
from components.perspectives import controls
from components.view import View

OTHER = "perspectives-other"
COLUMNS = [
    Column("label", "Perspective", width=240),
    Column("subcollections", "Sub-collections"),
    Column("ce_drop", "Explains alone (CE-drop)", lambda drop: words.number(drop, 4)),
    Column(
        "adjusted_gain",
        "Adds to the other (adjusted gain)",
        lambda gain: words.number(gain, 4),
        help="What it explains within the other's sub-collections, beyond chance",
    ),
    Column("p_value", "p-value", words.p_value),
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

    @live(app, "perspectives-others", controls.kept(OTHER))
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

    @live(app, "perspectives-rivals", controls.chosen(OTHER))
    def show(view: View, names: list[str] | None) -> Any:
        if not names:
            return None if names is None else notice("Choose one or more features to compare with.")
        table = _table(view, names)
        return [notice(_verdict(table)), grid("perspectives-rivals-grid", table, COLUMNS)]

    @download(app, "perspectives-rivals-csv", controls.kept(OTHER))
    def save(view: View, names: list[str] | None) -> tuple[str, Content]:
        return "two-perspectives.csv", summary(view, whole=True).uncounted(_table(view, names))


def _other(view: View, names: list[str] | None) -> list[str]:
    return [name for name in names or () if name in view.whole.names] or controls.usable(view, None)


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

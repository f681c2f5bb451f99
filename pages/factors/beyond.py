"""What adds information beyond the features that the user names."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import Increments, beyond
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.features import feature_options
from components.kit.feedback import notice
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.factors.ranked import entropy_text

GIVEN = "beyond-given"
FEW_A_CATEGORY = 10


COLUMNS = [
    GridColumn("name", "Added feature", width=220),
    GridColumn("adjusted_gain", "Beyond chance (adjusted gain)", entropy_text, width=140),
    GridColumn("gain", "Raw gain", entropy_text),
    GridColumn("ce", "Uncertainty left (CE)", entropy_text),
    GridColumn("p_value", "p-value", text.p_value, help="Allows for every feature tried."),
    GridColumn("verdict", "Adds information?", width=130),
]


def layout() -> Component:
    """The card."""
    return card(
        "What adds information beyond these?",
        "Name the factors you already use. Each other feature is judged among patients who are "
        "alike in all of those.",
        live_area("beyond-choice"),
        live_area("beyond"),
        actions=[download_button("beyond-csv")],
    )


def register(app: Dash) -> None:
    """Add the card's callbacks."""

    @live(app, "beyond-choice", State(GIVEN, "value", allow_optional=True))
    def show_choice(view: View, given: list[str] | None) -> Component:
        return dmc.MultiSelect(
            id=GIVEN,
            label="Known factors",
            placeholder="Such as age and stage",
            data=feature_options(view.cohort.features),
            value=_present(view, given),
            searchable=True,
        )

    @live(app, "beyond", Input(GIVEN, "value", allow_optional=True))
    def show(view: View, given: list[str] | None) -> Any:
        if not _present(view, given):
            return html.P("Choose one or more known factors.", className="muted")
        result = _result(view, given)
        table = result.table.assign(
            name=[result.labels[name] for (name,) in result.table["features"]],
            verdict=["Yes" if adds else "Not shown" for adds in result.table["adds"]],
        )
        sentence = (
            f"The known factors bring the uncertainty (CE) from {entropy_text(result.entropy)} to "
            f"{entropy_text(result.ce)}. "
            f"{table['adds'].sum()} of {text.counted(len(table), 'other feature')} add to them."
        )
        thin = view.cohort.n < FEW_A_CATEGORY * result.categories
        warning = notice(
            f"They split {view.cohort.n:,} patients into {result.categories:,} categories, too few "
            "in each for any but a strong addition to show. Name fewer, or use coarser bins."
        )
        return [html.P(sentence), warning if thin else None, grid("beyond-grid", table, COLUMNS)]

    @download(app, "beyond-csv", State(GIVEN, "value", allow_optional=True))
    def save(view: View, given: list[str] | None) -> tuple[str, Content]:
        return "beyond-known-factors.csv", summary(view).uncounted(_result(view, given).table)


def _present(view: View, given: list[str] | None) -> list[str]:
    return [name for name in given or [] if name in view.cohort.names]


def _result(view: View, given: list[str] | None) -> Increments:
    return view.result(beyond, given=_present(view, given), seed=view.recipe.search.seed)

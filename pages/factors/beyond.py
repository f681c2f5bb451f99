"""What adds information beyond the covariates, and how much."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import Increments, beyond
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.shell.header import adjust
from pages.factors.ranked import entropy_text

GIVEN = "beyond-given"


def layout() -> Component:
    """The card."""
    return card(
        "What adds information beyond these?",
        "Name the factors you already use. Each other feature is judged with those held equal, "
        "here and on every other page.",
        live_area("beyond-choice"),
        live_area("beyond"),
        actions=[download_button("beyond-csv")],
    )


def register(app: Dash) -> None:
    """Add the card's callbacks."""
    live(app, "beyond-choice")(lambda view: adjust.picker(view.recipe, view.whole, GIVEN))
    adjust.register(app, GIVEN)

    @live(app, "beyond")
    def show(view: View) -> Any:
        if not view.recipe.adjust:
            return html.P("Choose one or more known factors.", className="muted")
        result = _result(view)
        measure, effect = view.measure, view.cohort.response.effect()
        rows = result.table.to_dict("records")
        table = result.table.assign(
            name=[result.labels[row["features"][0]] for row in rows],
            verdict=["Yes" if row["adds"] else "Not shown" for row in rows],
            risks=[_ends(measure, row) for row in rows],
            size=[effect.text(r["ratio"], r["ratio_low"], r["ratio_high"]) for r in rows],
        )
        ratio = f"{effect.name} of those two"
        columns = [
            GridColumn("name", "Added feature", width=160),
            GridColumn("verdict", "Adds information?", width=110),
            GridColumn("risks", f"Adjusted {measure.noun}, lowest and highest", width=300),
            GridColumn("ratio", ratio, shown="size", width=170),
            GridColumn("adjusted_gain", "Beyond chance (adjusted gain)", entropy_text, width=130),
            GridColumn("p_value", "p-value", text.p_value, help="Allows for every feature tried."),
        ]
        sentence = (
            f"The known factors bring the uncertainty (CE) from {entropy_text(result.entropy)} to "
            f"{entropy_text(result.ce)}. "
            f"{table['adds'].sum()} of {text.counted(len(table), 'other feature')} add to them."
        )
        return [html.P(sentence), grid("beyond-grid", table, columns)]

    @download(app, "beyond-csv")
    def save(view: View) -> tuple[str, Content]:
        # A standardised risk of 0 would tell a level's count.
        table = _result(view).table.drop(columns=["lower_risk", "higher_risk"])
        return "beyond-known-factors.csv", summary(view).uncounted(table)


def _ends(measure: Measure, row: dict[Any, Any]) -> str:
    if not text.defined(row["lower_risk"]):
        return text.UNDEFINED
    return " to ".join(
        f"{measure.value(row[f'{end}_risk'])} ({row[end]})" for end in ("lower", "higher")
    )


def _result(view: View) -> Increments:
    if not view.recipe.adjust:
        raise CedaError("Choose one or more known factors first.")
    return view.result(beyond, given=(), seed=view.recipe.search.seed)

"""Interaction panels: a section that follows two features across sub-collections."""

from typing import Any

from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.perspectives import Interactions, interactions
from ceda_core.errors import CedaError
from ceda_core.plots.interactions import conditions, joint_risks_figure, panels_figure, verdict
from ceda_core.report.disclosure import noted
from components.kit.analyses import perspective_controls
from components.kit.analyses.perspective_controls import chosen, kept
from components.kit.analyses.pins import pin_across
from components.kit.blocks import card, toolbar
from components.kit.choices import about
from components.kit.download import Content, download, download_button, summary
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View

GROUP = "interactions-group"
"""A store, if the page has one, with the features of the group that is chosen there."""
PICKERS = {"first": "First feature", "second": "Second feature"}
EXTRA = (
    "A feature adds (gives extra information) if the category differs from the other patients "
    "who share its level of the other feature"
)
RULES = {
    "adjusted": f"{EXTRA}, at 5% over all panels.",
    "published": f"{EXTRA}, by the published overlap, which does not allow for the many panels.",
    "published-loose": f"{EXTRA}, at p < 0.05, which does not allow for the many panels.",
}


def layout() -> Component:
    """The section with a choice of row of its own, for a page that has none."""
    return panels_layout("interactions", live_area("interactions-rows"))


def register(app: Dash) -> None:
    """Add the callbacks of `layout`."""
    perspective_controls.register_row_picker(app, "interactions", own=True)
    register_panels(app, "interactions")


def panels_layout(name: str, *pickers: Component) -> Component:
    """The section, with ids that start with `name`. It follows the control `f"{name}-row"`."""
    risks = card(
        "Two features together",
        "The outcome in each combination of their levels, with its 95% interval, in each "
        "sub-collection. Very small ones are greyed in the legend; click one to draw it.",
        toolbar(live_area(f"{name}-pair"), *pickers),
        live_area(f"{name}-risks"),
        actions=[download_button(f"{name}-panels-csv")],
    )
    return html.Div([risks, live_area(f"{name}-panels")], className="page")


def register_panels(app: Dash, name: str) -> None:
    """Add the callbacks of `panels_layout(name)`."""
    ids = [f"{name}-{picker}" for picker in PICKERS]
    choices = [*ids, f"{name}-row"]

    @live(app, f"{name}-pair", Input(GROUP, "data", allow_optional=True))
    def pickers(view: View, group: list[str] | None) -> Component:
        entries = {f.name: f.label for f in perspective_controls.other_features(view)}
        offered = [each for each in group or () if each in entries]
        pair = perspective_controls.usable(view, *[*offered, None, None][:2])
        return toolbar(
            *(
                perspective_controls.wide_select(id, label, entries, value, **about(group))
                for id, label, value in zip(ids, PICKERS.values(), pair, strict=True)
            )
        )

    @live(app, f"{name}-risks", *map(chosen, choices))
    def risks(view: View, *values: str | None) -> Any:
        if None in values[:2]:
            return None
        result = _result(view, *values)
        title = " and ".join(result.labels)
        heading = html.H3(result.fixed) if result.fixed else None
        title, pin = f"{result.measure.heading} by {title}", _pin(view, "joint", result, values[2])
        return [heading, graph(joint_risks_figure(result), title, pin=pin)]

    @live(app, f"{name}-panels", *map(chosen, choices))
    def panels(view: View, *values: str | None) -> Any:
        try:
            if None in values[:2]:
                return None
            result = _result(view, *values)
            return _panels(name, result, _pin(view, "panels", result, values[2]))
        except CedaError:
            return None  # The view above says why.

    @download(app, f"{name}-panels-csv", *map(kept, choices))
    def save(view: View, *values: str | None) -> tuple[str, Content]:
        result = _result(view, *values)
        shown = summary(view, whole=True).parts(
            result.table,
            ["subcollection", "levels"],
            within="subcollection",
            # Each compares a panel with others of its sub-collection.
            shared=[
                "baseline",
                "overlap",
                "first_p",
                "first_overlap",
                "second_p",
                "second_overlap",
            ],
        )
        features = " and ".join(result.features)
        return "interaction-panels.csv", noted(shown, within=result.fixed, features=features)


def _result(view: View, *values: str | None) -> Interactions:
    *pair, row = values
    search = view.recipe.search
    return view.result(
        interactions,
        scope="whole",
        features=perspective_controls.usable(view, *pair),
        perspective=view.recipe.perspective,
        within=perspective_controls.within(view, row),
        rule=search.rule,
        seed=search.seed,
        max_overlap=search.max_overlap,
    )


def _pin(view: View, figure: str, result: Interactions, row: str | None) -> Component:
    within = perspective_controls.within(view, row)
    return pin_across(view, figure, within, features=result.features)


def _panels(name: str, result: Interactions, pin: Component) -> list[Component]:
    table, (first, second) = result.table.query("n > 0"), result.labels
    shown = table.assign(
        category=["; ".join(conditions(result, levels)) for levels in table["levels"]],
        interval=result.measure.rows(table),
        verdict=[verdict(result, *row) for row in zip(table["extra"], table["note"], strict=True)],
    )
    columns = [
        GridColumn("subcollection", "Sub-collection", width=130),
        GridColumn("category", "Category", width=200),
        GridColumn("n", "Patients", width=90),
        GridColumn("risk", f"{result.measure.heading} (95% interval)", shown="interval", width=180),
        GridColumn("verdict", "Extra information"),
        GridColumn("first_p", f"p: {first} adds", text.p_value),
        GridColumn("second_p", f"p: {second} adds", text.p_value),
    ]
    return [
        card(
            "Interaction panels",
            "The less two heaps overlap, the more surely those patients differ from their "
            "sub-collection. The heaps are simulated uncertainties (row CE). Combinations with "
            "very few patients are only in the table below.",
            graph(panels_figure(result), f"Interaction panels of {first} and {second}", pin=pin),
        ),
        card(
            "Which adds to which?",
            RULES[result.rule],
            grid(f"{name}-panels-grid", shown, columns, page_size=12),
        ),
    ]

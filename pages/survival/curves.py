"""Survival curves by sub-collection, feature or confirmed group."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.groups import confirmed_groups
from ceda_core.analysis.survival import Curves, survival_curves
from ceda_core.plots.curves import curves_figure
from ceda_core.responses.times import TimeResponse, timed
from components.kit.analyses.pins import pin_button
from components.kit.analyses.search import group_options
from components.kit.blocks import attributes, card, toolbar
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import empty_state
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.selects import segments, select

BY = {"parts": "By sub-collection", "feature": "By feature", "group": "By confirmed group"}
MOST_GROUPS = 300


def layout() -> Component:
    """The card."""
    controls = toolbar(
        segments("survival-by", BY),
        live_area("survival-picker"),
        dmc.Switch(id="survival-rising", label="Show as risk", checked=False, mb=6, size="xs"),
        dmc.Switch(id="survival-bands", label="95% bands", checked=True, mb=6, size="xs"),
    )
    return card(
        "Curves",
        "Each step is an event, and each tick a patient whose follow-up ended without one. Where "
        "few are still at risk, a curve is unsure.",
        controls,
        live_area("survival-curves"),
        actions=[download_button("survival-curves-csv")],
    )


def _options(view: View, by: str) -> dict[str, str]:
    """What can be picked, by the options of `survival_curves` as JSON."""
    if by == "feature":
        return {json.dumps({"features": [f.name]}): f.label for f in view.cohort.features}
    if by == "parts":
        return {}
    table = view.result(confirmed_groups, **group_options(view.recipe)).table.head(MOST_GROUPS)
    return {
        json.dumps({"features": features, "levels": levels}): " + ".join(conditions)
        for features, levels, conditions in table[["features", "levels", "conditions"]].to_numpy()
    }


def _picked(options: dict[str, str], value: str | None) -> str | None:
    return value if value in options else next(iter(options), None)


def _choice(view: View, by: str, value: str | None) -> dict[str, Any]:
    if by == "parts":
        return {"features": view.recipe.perspective}
    return json.loads(_picked(_options(view, by), value) or "{}")


def _curves(view: View, by: str, value: str | None) -> Curves:
    choice = _choice(view, by, value)
    return view.result(survival_curves, scope="whole" if by == "parts" else "sub", **choice)


def register(app: Dash) -> None:
    """Add the card's callbacks."""
    by_input = Input("survival-by", "value")
    picked = State("survival-pick", "value", allow_optional=True)

    @live(app, "survival-picker", by_input, picked)
    def show_picker(view: View, by: str, value: str | None) -> Component | None:
        if not (options := _options(view, by)):
            return None
        look = {"searchable": True, "w": 300, **attributes(aria_label=BY[by])}
        return select("survival-pick", None, options, _picked(options, value), **look)

    @live(
        app,
        "survival-curves",
        by_input,
        Input("survival-pick", "value", allow_optional=True),
        Input("survival-rising", "checked"),
        Input("survival-bands", "checked"),
    )
    def show(view: View, by: str, value: str | None, rising: bool, bands: bool) -> Any:
        response = timed(view.cohort.response)
        if by == "group" and not _options(view, by):
            why = view.result(confirmed_groups, **group_options(view.recipe)).note
            return empty_state("No group is confirmed", why or "", icon="groups")
        curves = _curves(view, by, value)
        figure = curves_figure(curves, falling=not rising, bands=bands)
        look = ({"rising": True} if rising else {}) | ({} if bands else {"bands": False})
        pin = pin_button(
            view, "curves", whole=by == "parts", options=look, **_choice(view, by, value)
        )
        return [
            html.P(_reading(curves, by), id="survival-test"),
            graph(figure, "Survival curves", id="survival-figure", pin=pin),
            _table(curves, response),
        ]

    @download(app, "survival-curves-csv", State("survival-by", "value"), picked)
    def save(view: View, by: str, value: str | None) -> tuple[str, Content]:
        shown = summary(view, whole=by == "parts").curves(**_choice(view, by, value))
        return "survival-curves.csv", shown


def _reading(curves: Curves, by: str) -> str:
    lines = ["Kaplan-Meier estimate."]
    if curves.competing:
        lines = ["With competing events, the curves always show risk (Aalen-Johansen)."]
    if curves.adjusted_for:
        lines.append(
            f"The curves are as observed. The table's adjusted risks and the test hold "
            f"{curves.adjusted_for} equal."
        )
    if text.defined(curves.p_value):
        lines.append(f"{curves.test} over all follow-up: {text.p_is(curves.p_value)}.")
        if by == "group":
            lines.append("This group was picked for standing out, so that overstates the evidence.")
        elif curves.p_value <= 0.05:
            lines.append("Events come at different rates.")
        else:
            lines.append("Chance could explain the differences.")
    elif len(curves.table) > 1:
        lines.append("No test would be valid for these curves.")
    elif by == "parts":
        lines.append("Choose a perspective in the bar above to compare its sub-collections.")
    if curves.left_out:
        lines.append(f"The {curves.left_out:,} smallest categories are not drawn or tested.")
    return " ".join(lines)


def _table(curves: Curves, response: TimeResponse) -> Component:
    table = curves.table
    rows = table.assign(risk_text=response.measure.rows(table))

    def median(time: float) -> str:
        return response.about(time) if text.defined(time) else "not reached"

    columns = [
        GridColumn("name", "Patients with", width=260),
        GridColumn("n", "Patients", text.count),
        GridColumn("events", "Events by the horizon", text.count),
        GridColumn("risk", f"Risk of {response.risk_label}", shown="risk_text", width=200),
        GridColumn("median", "Median time to the event", median, width=130),
    ]
    if "adjusted" in table:
        figures = (table[name] for name in ("adjusted", "adjusted_low", "adjusted_high"))
        rows = rows.assign(adjusted_text=list(map(response.measure.estimate, *figures)))
        columns.insert(
            -1, GridColumn("adjusted", "Adjusted risk", shown="adjusted_text", width=200)
        )
    return grid("survival-curves-grid", rows, columns, page_size=12)

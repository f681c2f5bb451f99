"""The group of the dot that was clicked in the CE-expansion."""

import json
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import Contingency, contingency
from ceda_core.analysis.groups import confirmed_groups
from ceda_core.errors import CedaError
from ceda_core.report.findings import EvidenceLink
from components.kit.analyses.findings import evidence_link
from components.kit.analyses.search import group_options
from components.kit.blocks import tile, tiles
from components.kit.choices import kept_store
from components.kit.feedback import notice
from components.kit.live.area import live, live_area
from components.kit.live.view import View

FIGURE, _DOT = "factors-dots", "factors-dot"
_AMONG_GROUPS = EvidenceLink("Show among the confirmed groups", "/groups", "Confirmed groups")


def layout() -> list[Component]:
    """What stands under the figure."""
    return [live_area("factors-group"), kept_store(_DOT)]


def register(app: Dash, base: Input, added: Input) -> None:
    """Show the group for as long as the figure, which follows these controls, has its dot."""
    app.clientside_callback(
        ClientsideFunction("factors", "openDot"),
        Output(_DOT, "data"),
        Input(FIGURE, "clickData", allow_optional=True),
        prevent_initial_call=True,
    )

    @live(app, "factors-group", Input(_DOT, "data"), base, added)
    def show(view: View, dot: Any, first: list[str] | None, more: list[str] | None) -> Any:
        if not first:
            return None
        features, levels = dot or ((), ())
        drawn = [first, *([*first, name] for name in more or ())]
        if features in drawn and set(features) <= set(view.cohort.names):
            table = view.result(contingency, features=features)
            for row in table.rows.to_dict("records"):
                if row["levels"] == tuple(levels):
                    return _group(view, table, row)
        return html.P("Click a dot to open its group.", className="muted")


def _group(view: View, table: Contingency, row: Any) -> list[Component]:
    measure, n = table.measure, view.cohort.n
    figures = [tile("Patients", text.count(row["n"]), f"Of {text.count(n)}.")]
    if table.overall is not None:
        details = [
            *measure.events(row["events"]),
            f"Among all: {measure.value(table.overall.risk[0])}",
            *([f"Adjusted: {measure.adjusted(row)}"] if "adjusted" in row else []),
        ]
        title = f"Observed {measure.noun} (95% interval)"
        figures.append(tile(title, measure.row(row), f"{'. '.join(details)}."))
    uncertainty = text.number(row["rescaled_ce"])
    figures.append(tile("Uncertainty (rescaled CE)", uncertainty, "Among all it is 1."))
    name = " + ".join(view.cohort.describe(table.features, row["levels"]))
    return [html.H3(name), tiles(*figures), _verdict(view, table.features, row["levels"])]


def _verdict(view: View, features: tuple[str, ...], levels: tuple[str, ...]) -> Component:
    """A dot is picked by eye from many, so only the search can say that it is more than chance."""
    try:
        groups = view.partial(confirmed_groups, **group_options(view.recipe))
    except CedaError as error:
        return html.P(str(error), className="muted")
    if groups is None or view.pending:
        return html.P("Looking for it among the confirmed groups…", className="muted")
    conditions = set(zip(features, levels, strict=True))
    for row in groups.table.to_dict("records"):
        if set(zip(row["features"], row["levels"], strict=True)) == conditions:
            said = f"A confirmed group: {groups.measure.direction(row['direction']).lower()}."
            if text.defined(row["expected"]):
                said += f" Expect {groups.measure.expected(row)} in new patients."
            key = json.dumps([row["features"], row["levels"]])
            return notice(said, evidence_link(_AMONG_GROUPS, {"groups-grid": key}))
    why = "It may differ by chance, or say no more than a simpler group does."
    if len(features) > groups.max_order:
        why = f"The search stops at {text.counted(groups.max_order, 'condition')}."
    return html.P(f"It is not among the confirmed groups. {why}", className="muted")

"""The stops of the guided tour, made from the first demo's results."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output
from dash.exceptions import PreventUpdate

from ceda_core import text
from ceda_core.analysis.factors import stated_factors
from ceda_core.analysis.groups import confirmed_groups
from ceda_core.analysis.landscape import landscape
from ceda_core.demos.surveys import NHANES
from ceda_core.report import findings, overview
from ceda_core.service.workspace import DEMO
from components.kit.analyses.search import group_options, rank_options
from components.kit.live.edits import acted
from components.kit.live.state import opened, propose
from components.kit.live.view import View
from components.kit.sections import tab
from components.shell.tour import STOPS
from pages.factors import ranked
from pages.groups import confirmed
from pages.landscape.settings import DEFAULTS, as_options


@dataclass(frozen=True)
class Stop:
    """What the tour says at one place."""

    title: str
    text: str
    path: str
    area: str
    """The id of the live view whose card is pointed out."""
    choices: dict[str, Any] = field(default_factory=dict)
    """The value that each control is set to, by its id."""


def stops(view: View) -> list[Stop]:
    """From the overall risk to the strongest factor, the riskiest group, and whether it holds."""
    cohort, search = view.cohort, group_options(view.recipe)
    overall = findings.overall(cohort, view.review.flow)
    held = findings.held_out(view.result(findings.check_held_out, **search))
    land = view.result(landscape, **as_options(view.recipe, list(DEFAULTS.values()))[-1])
    return [
        Stop(
            "Start with everyone",
            f"These are real adults from a US health survey. {overall.headline}",
            "/findings",
            "findings-overall",
        ),
        _factor(view),
        *_group(view),
        Stop(
            "All the groups at once",
            f"Alike patients run down, and groups across: {overview(land)}",
            "/landscape",
            "landscape",
            {f"landscape-{name}": value for name, value in DEFAULTS.items()},
        ),
        Stop(
            "Would it hold elsewhere?",
            f"{held.headline} {findings.cautions(cohort).headline} Upload a table on the Data "
            "page to ask the same of your own patients.",
            "/findings",
            "findings-held",
        ),
    ]


def _factor(view: View) -> Stop:
    stated = view.result(stated_factors, **rank_options(view.recipe))
    found, features = findings.factors(view.cohort, stated), stated.factors[0].features
    choices = {
        "factors-sections": tab("Ranking"),
        "factors-order": str(len(features)),
        "factors-member": None,
        ranked.GRID: {"row": json.dumps([features])},
    }
    text = f"{found.headline} {found.points[0].text}"
    return Stop("Find what matters most", text, "/factors", "factors-table", choices)


def _group(view: View) -> list[Stop]:
    search = group_options(view.recipe)
    found = view.result(confirmed_groups, **search)
    leading = view.result(findings.top_groups, **search)
    stated = view.result(stated_factors, **rank_options(view.recipe))
    first = findings.groups(found, leading, stated).pictures[0]
    top = leading[[each == first.who for each in leading["conditions"]]].iloc[0]
    conditions = text.listing((f"“{condition}”" for condition in top["conditions"]), last=" and ")
    choices = {
        "groups-sections": tab("Confirmed groups"),
        "groups-order": "0",
        "groups-sign": "any",
        confirmed.GRID: {"row": json.dumps([top[column] for column in confirmed.KEY])},
    }
    return [
        Stop(
            "Combine the factors",
            f"In new patients with {conditions}, expect the risk to rise to {first.text}.",
            "/findings",
            "findings-groups",
        ),
        Stop(
            "Could that be chance?",
            f"The search tried {text.counted(found.tried, 'group')}, so some would look extreme by "
            "luck. This one is listed because it beat the best groups of shuffled data. "
            f"{first.detail}.",
            "/groups",
            "groups-list",
            choices,
        ),
    ]


def register(app: Dash) -> None:
    """Open the demo, and hand the stops to the browser."""

    @app.callback(
        Output(STOPS, "data"),
        Input({"type": "tour", "place": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def start(_clicks: list[int | None]) -> dict[str, Any]:
        if not acted():
            raise PreventUpdate
        state = opened(DEMO + NHANES.key, NHANES.recipe)
        propose(**state)
        return {"state": state, "stops": list(map(asdict, stops(View(state))))}

    app.clientside_callback(
        ClientsideFunction("ceda", "startTour"), Input(STOPS, "data"), prevent_initial_call=True
    )

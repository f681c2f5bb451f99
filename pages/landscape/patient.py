"""One patient, looked up or typed in, and the patients who are like them."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core import text
from ceda_core.analysis.groups import folds
from ceda_core.analysis.landscape import Finder, Profile, levels_of, locate, patient_codes
from ceda_core.errors import CedaError
from ceda_core.text import of_100
from components.kit.analyses.group_columns import GROUP, SIZE_AND_RISK
from components.kit.analyses.search import rank_options
from components.kit.blocks import button, card, tile, tiles, toolbar
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.edits import acted
from components.kit.live.state import STATE
from components.kit.live.view import View
from pages.landscape import settings as shared
from pages.landscape.focus import PATIENT_GRIDS, SHOW_PATIENT, WHO, profile
from pages.landscape.lists import DIRECTION, PATIENT, named
from pages.landscape.settings import Controls

_EXPLORED = "landscape-explored"
_DISTANCE = GridColumn(
    "distance", "Groups not shared", help="Groups that only one of the two is in."
)
_CODES = [
    GridColumn("subcollection", "Among"),
    GridColumn("code", "Code-ID", width=130),
    GridColumn("meaning", "Meaning", width=400),
]


def layout() -> Component:
    """The card."""
    return card(
        "One patient",
        "This describes similar patients in this data. It is no diagnosis, and no advice.",
        live_area("landscape-patient-form"),
        live_area("landscape-patient"),
        live_area("landscape-patient-codes"),
        dcc.Store(id=_EXPLORED),
    )


def register(app: Dash) -> None:
    """Add the callbacks."""
    app.clientside_callback(
        ClientsideFunction("landscape", "explored"), Output(_EXPLORED, "data"), Input(STATE, "data")
    )

    @live(app, "landscape-patient-form", *shared.INPUTS)
    def form(view: View, *values: str) -> list[Component]:
        cohort = view.cohort
        label = "Row number" if cohort.ids is None else "Patient ID"
        # Debounced, the text arrives together with Enter, however fast that follows.
        field = dmc.TextInput(
            id="landscape-id", label=label, size="xs", autoComplete="off", debounce=True
        )
        selects = [
            dmc.Select(
                id={"landscape-value": f.name},
                label=f.label,
                data=list(f.levels),
                placeholder="Not known",
                clearable=True,
                size="xs",
            )
            for f in map(cohort.feature, _features_used(Controls(view, values)))
        ]
        new = [
            html.Summary("Or type a new patient's values"),
            html.Div(selects, className="landscape-form"),
        ]
        return [
            toolbar(field, button("Look up", "landscape-look-up", kind="primary")),
            html.Details(new),
        ]

    @app.callback(
        Output(WHO, "data"),
        Input("landscape-look-up", "n_clicks"),
        Input("landscape-id", "n_submit"),
        Input({"landscape-value": ALL}, "value"),
        State("landscape-id", "value"),
        prevent_initial_call=True,
    )
    def ask(_clicks: Any, _submits: Any, levels: list[str | None], id: str | None) -> Any:
        if isinstance(ctx.triggered_id, dict) and len(ctx.triggered) == 1:
            names = [field["id"]["landscape-value"] for field in ctx.inputs_list[2]]
            values = {name: level for name, level in zip(names, levels, strict=True) if level}
            return {"values": values} if values else None
        if not (acted() and id and id.strip()):
            raise PreventUpdate
        return {"id": id}

    @live(app, "landscape-patient", Input(WHO, "data"), *shared.INPUTS)
    def show(view: View, who: dict[str, Any] | None, *values: str) -> Any:
        if not who:
            return None
        settings = Controls(view, values)
        land, held = settings.landscape, view.partial(folds, **settings.groups)
        patient = profile(Finder(view.cohort, land, held or ()), who)
        groups = named(patient.table)
        return [
            toolbar(
                html.H3(patient.name, className="landscape-name"),
                button("Show in the picture", SHOW_PATIENT),
            ),
            _tiles(view, patient, waiting=held is None),
            html.P(
                "; ".join(
                    view.cohort.describe(list(patient.levels), list(patient.levels.values()))
                ),
                className="muted",
            ),
            html.H3("Their groups"),
            grid(
                "landscape-own-grid",
                groups,
                [GROUP, DIRECTION, *SIZE_AND_RISK],
                page_size=5,
                empty="They are in none of the groups.",
            ),
            html.H3("Their nearest neighbours"),
            grid(
                PATIENT_GRIDS[2],
                patient.neighbours,
                [*PATIENT, _DISTANCE],
                key=["row"],
                page_size=5,
            ),
        ]

    @live(app, "landscape-patient-codes", Input(WHO, "data"), Input(_EXPLORED, "data"))
    def codes(view: View, who: dict[str, Any] | None, explored: list[list[str]] | None) -> Any:
        if not who or not (levels := _all_levels(view, who)):
            return None
        options = {
            "levels": levels,
            "perspectives": [[], *(explored or [])],
            **rank_options(view.recipe),
        }
        return [
            html.H3("Their code-IDs, under each perspective explored"),
            grid(
                "landscape-code-grid",
                view.result(patient_codes, scope="whole", **options),
                _CODES,
                page_size=5,
            ),
        ]


def _features_used(settings: Controls) -> list[str]:
    used = {name for features in settings.landscape.table["features"] for name in features}
    return [name for name in settings.view.cohort.names if name in used]


def _all_levels(view: View, who: dict[str, Any]) -> dict[str, str] | None:
    """The patient's levels, with those of the sub-collection. None if there is no such patient."""
    recipe = view.recipe
    try:
        own = (
            who["values"]
            if "values" in who
            else levels_of(view.cohort, locate(view.cohort, who["id"]))
        )
    except CedaError:
        return None
    return own | dict(zip(recipe.perspective, recipe.subcollection or (), strict=False))


def _tiles(view: View, patient: Profile, waiting: bool) -> Component:
    response, risk = view.cohort.response, patient.risk
    value, detail = "Not estimable", "No fold gave a group that these values decide."
    if waiting:
        value, detail = "Working…", "The groups are being found again in five folds."
    elif risk is not None:
        value = f"{of_100(risk.risk[0], risk.at_least[0])} of 100".capitalize()
        detail = (
            f"95% interval {of_100(risk.low[0])} to {of_100(risk.high[0])}, from "
            f"{text.events_in(risk.events[0], risk.n[0])} held-out patients. "
            f"Overall: {of_100(response.risk_of().risk[0])} of 100."
        )
    higher = int((patient.table["direction"] == "+").sum())
    unknown = f"{patient.undecided} more depend on values not given." if patient.undecided else ""
    place = f"{text.count(patient.position + 1)} of {text.count(view.cohort.n)} from the top."
    return tiles(
        tile(f"Similar patients with {response.risk_label}", value, detail),
        tile(
            "Groups",
            f"▲ {higher}, ▼ {len(patient.table) - higher}",
            f"Of higher and of lower risk. {unknown}",
        ),
        tile("Position", f"Cluster {patient.cluster}", place),
        tile("Their own outcome", patient.outcome or "Not known"),
    )

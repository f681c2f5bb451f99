"""One patient, looked up or typed in, and the patients who are like them."""

from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core import text
from ceda_core.analysis.landscape import (
    Finder,
    Profile,
    levels_from,
    levels_of,
    locate,
    patient_codes,
    predictor,
)
from ceda_core.columns.feature import Feature
from ceda_core.errors import CedaError
from components.kit.analyses.group_columns import GROUP, risk_columns
from components.kit.analyses.search import rank_options
from components.kit.blocks import button, card, tile, tiles, toolbar
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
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
        "The estimate comes from a model of the other patients. It is no diagnosis, and no advice.",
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
        selects = [_field(cohort.feature(name)) for name in _features_used(Controls(view, values))]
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
    def ask(_clicks: Any, _submits: Any, levels: list[Any], id: str | None) -> Any:
        if isinstance(ctx.triggered_id, dict) and len(ctx.triggered) == 1:
            names = [field["id"]["landscape-value"] for field in ctx.inputs_list[2]]
            given = zip(names, levels, strict=True)
            values = {name: value for name, value in given if value not in (None, "")}
            return {"values": values} if values else None
        # A form that is drawn again reports its fields too, but no press.
        pressed = any(t["value"] for t in ctx.triggered if not t["prop_id"].endswith(".value"))
        if not (pressed and id and id.strip()):
            raise PreventUpdate
        return {"id": id}

    @live(app, "landscape-patient", Input(WHO, "data"), *shared.INPUTS)
    def show(view: View, who: dict[str, Any] | None, *values: str) -> Any:
        if not who:
            return None
        settings = Controls(view, values)
        fitted, seed = partial(view.partial, predictor), view.recipe.search.seed
        patient = profile(Finder(view.cohort, settings.landscape, seed=seed, fitted=fitted), who)
        groups = named(patient.table, view.measure)
        return [
            toolbar(
                html.H3(patient.name, className="landscape-name"),
                button("Show in the picture", SHOW_PATIENT),
            ),
            _tiles(view, patient, waiting=bool(view.pending)),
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
                [GROUP, DIRECTION, *risk_columns(groups, view.measure)],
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


def _field(feature: Feature) -> Component:
    """A binned number is typed in full, because its bin says too little at the extremes."""
    looks: dict[str, Any] = {"label": feature.label, "placeholder": "Not known", "size": "xs"}
    id = {"landscape-value": feature.name}
    if feature.cuts and feature.rule and feature.rule.kind == "number":
        return dmc.NumberInput(id=id, debounce=500, hideControls=True, **looks)
    return dmc.Select(id=id, data=list(feature.levels), clearable=True, **looks)


def _features_used(settings: Controls) -> list[str]:
    used = {name for features in settings.landscape.table["features"] for name in features}
    used |= {each.name for each in settings.view.cohort.study.covariates}
    return [name for name in settings.view.cohort.names if name in used]


def _all_levels(view: View, who: dict[str, Any]) -> dict[str, str] | None:
    """The patient's levels, with those of the sub-collection. None if there is no such patient."""
    recipe = view.recipe
    try:
        own = (
            levels_from(view.cohort, who["values"])
            if "values" in who
            else levels_of(view.cohort, locate(view.cohort, who["id"]))
        )
    except CedaError:
        return None
    return own | dict(zip(recipe.perspective, recipe.subcollection or (), strict=False))


def _tiles(view: View, patient: Profile, waiting: bool) -> Component:
    response, measure = view.cohort.response, view.measure
    risk, similar = patient.risk, patient.similar
    value, detail = "Not estimable", "The other patients all have the same outcome."
    if not measure.is_absolute:
        detail = "Cases and controls were sampled apart, so a patient's chances are unknown."
    elif risk is not None and similar is not None:
        overall, decimals = response.risk_of().risk[0], measure.rough
        value = text.capitalised(measure.plain(risk.risk[0], overall))
        alike = measure.value(similar.risk[0], decimals, at_least=similar.at_least[0])
        detail = (
            f"95% interval {measure.interval(risk.low[0], risk.high[0], decimals)}. "
            f"Patients of like {measure.noun}: {alike}, "
            f"{measure.basis(similar.events[0], similar.n[0])}. "
            f"Overall: {measure.plain(overall, overall)}."
        )
    elif waiting:
        value, detail = "Working…", "A model is being fitted to the other patients."
    higher = int((patient.table["direction"] == "+").sum())
    unknown = f"{patient.undecided} more depend on values not given." if patient.undecided else ""
    place = f"{text.count(patient.position + 1)} of {text.count(view.cohort.n)} from the top."
    return tiles(
        tile(f"Their {measure.personal}", value, detail),
        tile(
            "Groups",
            f"▲ {higher}, ▼ {len(patient.table) - higher}",
            f"Of higher and of {measure.side(False)}. {unknown}",
        ),
        tile("Position", f"Cluster {patient.cluster}", place),
        tile("Their own outcome", patient.outcome or "Not known"),
    )

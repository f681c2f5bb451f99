"""What the user is looking at: the zoom, the chosen block and the chosen patient."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from dash import Dash, Input, Output, State, ctx, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.analysis.landscape import MAX_BANDS, Finder, Profile
from components.kit.choices import kept_store
from components.kit.grid import selected_key, selection
from components.kit.live.edits import acted
from components.kit.live.state import STATE
from components.kit.live.view import View
from components.kit.sections import tab
from pages.landscape.settings import STATES, Controls

FOCUS, WHO, FIGURE = "landscape-focus", "landscape-who", "landscape-figure"
SECTIONS, PATIENT_SECTION = "landscape-sections", "One patient"
ZOOM_IN, ZOOM_OUT, SHOW_PATIENT = (
    "landscape-zoom-in",
    "landscape-zoom-out",
    "landscape-show-patient",
)
CLUSTERS = "landscape-cluster-grid"
PATIENT_GRIDS = ("landscape-member-grid", "landscape-atypical-grid", "landscape-neighbour-grid")
_AROUND = 15
"""Rows on each side of a patient who is shown in the picture."""


@dataclass(frozen=True)
class Focus:
    """Positions, as [start, stop], in the landscape that has this key."""

    key: str
    window: list[int] | None = None
    chosen: list[int] | None = None
    branch: str | None = None
    stand_in: bool = False
    """Whether the chosen row only marks where a new patient would lie."""

    @classmethod
    def of(cls, settings: Controls, stored: dict[str, Any] | None) -> Self:
        """The stored focus, unless it was on another landscape."""
        return cls(**stored) if stored and stored["key"] == settings.key else cls(settings.key)

    @property
    def span(self) -> list[int] | None:
        """The chosen rows, else the rows zoomed to."""
        return self.chosen or self.window


def stores() -> list[Component]:
    """A patient's ID or values are never written to the browser's storage."""
    return [kept_store(FOCUS), kept_store(WHO, private=True)]


def profile(finder: Finder, who: dict[str, Any]) -> Profile:
    """The patient that the `WHO` store names."""
    return finder.find(who["id"]) if "id" in who else finder.new(who["values"])


def register(app: Dash) -> None:
    """Follow clicks, drags and buttons."""

    @app.callback(
        Output(FOCUS, "data"),
        Input(FIGURE, "clickData", allow_optional=True),
        Input(FIGURE, "relayoutData", allow_optional=True),
        selection(CLUSTERS),
        *(Input(id, "n_clicks", allow_optional=True) for id in (ZOOM_IN, ZOOM_OUT, SHOW_PATIENT)),
        State(FOCUS, "data"),
        State(WHO, "data"),
        State(STATE, "data"),
        *STATES,
        prevent_initial_call=True,
    )
    def move(*values: Any) -> dict[str, Any]:
        stored, who, state, *chosen = values[6:]
        # A control that was only just rendered reports too, with no value.
        used = [t for t in ctx.triggered if t["value"] and t["value"] != {"autosize": True}]
        if not used:
            raise PreventUpdate
        settings = Controls(View(state), chosen)
        focus = Focus.of(settings, stored)
        moved = _moved(settings, focus, used[0]["prop_id"], used[0]["value"], who)
        if moved == focus:
            raise PreventUpdate
        if not used[0]["prop_id"].startswith((CLUSTERS, ZOOM_IN)) and values[2]:
            # A row that stayed selected could not be chosen again.
            set_props(CLUSTERS, {"selectedRows": []})
        return asdict(moved)

    for id in PATIENT_GRIDS:

        @app.callback(selection(id), prevent_initial_call=True)
        def choose(rows: Any) -> None:
            if acted() and (key := selected_key(rows)):
                _open_patient(f"Row {key[0]}")


def _open_patient(id: str) -> None:
    set_props(WHO, {"data": {"id": id}})
    set_props(SECTIONS, {"value": tab(PATIENT_SECTION)})


def _moved(settings: Controls, focus: Focus, source: str, value: Any, who: Any) -> Focus:
    cohort, land = settings.view.cohort, settings.landscape
    id, _, prop = source.rpartition(".")
    if prop == "clickData":
        return _clicked(settings, focus, value["points"][0])
    if prop == "relayoutData":
        return _dragged(focus, value, cohort.n)
    if id == CLUSTERS:
        start, stop = selected_key(value) or ()
        return Focus(focus.key, None, [start, stop])
    if id == ZOOM_IN:
        return replace(focus, window=focus.chosen)
    if id == SHOW_PATIENT:
        at = profile(Finder(cohort, land, fitted=lambda **_: None), who).position
        window = [max(at - _AROUND, 0), min(at + _AROUND, cohort.n)]
        return Focus(focus.key, window, [at, at + 1], stand_in="id" not in who)
    return Focus(focus.key)


def _clicked(settings: Controls, focus: Focus, point: dict[str, Any]) -> Focus:
    """A row that is one patient opens them. A band chooses its cluster, in the column's branch."""
    cohort, land = settings.view.cohort, settings.landscape
    if "z" not in point:
        return focus
    start, stop = focus.window or (0, cohort.n)
    at = min(max(int(point["y"]), start), stop - 1)
    if stop - start <= MAX_BANDS:
        patient = land.order[at : at + 1]
        _open_patient(cohort.patient_names(patient)[0])
        return Focus(focus.key, focus.window, [at, at + 1])
    cluster = land.clusters.iloc[land.cluster_at(at)]
    column = None if point["curveNumber"] else round(point["x"])
    branch = next((each.name for each in land.branches if column in each.columns), None)
    rows = [max(int(cluster["start"]), start), min(int(cluster["stop"]), stop)]
    return Focus(focus.key, focus.window, rows, branch)


def _dragged(focus: Focus, change: dict[str, Any], n: int) -> Focus:
    if "yaxis.range[0]" not in change or "yaxis.range[1]" not in change:
        return Focus(focus.key) if "yaxis.autorange" in change else focus
    low, high = sorted(change[f"yaxis.range[{end}]"] for end in (0, 1))
    start = min(max(math.floor(low), 0), n - 1)
    window = [start, max(min(math.ceil(high), n), start + 1)]
    return Focus(focus.key, None if window == [0, n] else window)

"""The choice of one sub-collection of the perspective."""

import json

from dash import Dash, Input
from dash.development.base_component import Component

from ceda_core.cohort import Cohort, Subcollection, subcollections
from ceda_core.recipe import Recipe
from ceda_core.text import counted
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.shell.header.pickers import option, pick_one

SEARCHABLE_FROM = 30


def picker(view: View, whole: Cohort | None) -> Component:
    """All patients, then every sub-collection with its patients and events, empty ones too."""
    parts: tuple[Subcollection, ...] = ()
    if whole and view.recipe.perspective:
        parts = subcollections(whole, ()) + subcollections(whole, view.recipe.perspective)
    return pick_one(
        "subcollection",
        "Sub-collection",
        [_option(part) for part in parts],
        json.dumps(view.recipe.subcollection or ()) if parts else None,
        placeholder="All patients",
        searchable=len(parts) >= SEARCHABLE_FROM,
    )


def _option(part: Subcollection) -> dict[str, str]:
    """The list has room for the title. The closed picker stands beside the features' names."""
    short = " × ".join(part.levels) if len(part.levels) > 1 else part.title
    return {**option(json.dumps(part.levels), short, _size(part)), "listed": part.title}


def _size(part: Subcollection) -> str:
    if part.n == 0:
        return "no patients"
    patients = counted(part.n, "patient")
    return patients if part.events is None else f"{patients}, {counted(part.events, 'event')}"


def register(app: Dash) -> None:
    """Add the picker's callback."""

    @edit(app, Input("subcollection", "value"))
    def choose(view: View, value: str | None) -> Recipe | None:
        return changed(view.recipe, subcollection=json.loads(value) or None) if value else None

"""The choice of the reference category: the one that means "no event"."""

import json
from itertools import product

from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core.cohort import Cohort, ColumnReview
from ceda_core.recipe import Recipe
from ceda_core.responses import OutcomeColumn, with_references
from ceda_core.text import counted, listing
from components.kit.blocks import button
from components.kit.feedback import notice
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.shell.header.pickers import option, pick_one
from components.shell.setup.accepting import with_evident
from components.shell.setup.card import opener

DEFAULT = ""
"""In a recipe: the evident level or, for a binned number, every bin but the worst."""
_DEFAULT_NAMES = {
    "high": "Below the top bin",
    "low": "All but the worst bin",
    "neither": "None: compare means",
}
"""By the end of a number that is bad."""


def _columns(view: View) -> list[ColumnReview]:
    response = view.recipe.response
    names = response.category_columns if response else ()
    return [view.review.column(name) for name in names]


def _outcomes(whole: Cohort | None) -> tuple[OutcomeColumn, ...]:
    return whole.response.read_as if whole else ()


def _choices(column: ColumnReview) -> tuple[str, ...]:
    return (DEFAULT, *column.reference_levels) if column.cuts else column.reference_levels


def _current(columns: list[ColumnReview]) -> list[str]:
    return [column.reference or DEFAULT for column in columns]


def picker(view: View, whole: Cohort | None) -> Component:
    """The reference in force, which can always be changed."""
    columns = _columns(view) if whole else []
    options, value = [], None
    if whole and columns:
        low = "low" in getattr(view.recipe.response, "worse", {}).values()
        rest = _DEFAULT_NAMES[whole.response.worse or ("low" if low else "high")]
        options = [
            option(json.dumps(levels), " × ".join(level or rest for level in levels))
            for levels in product(*map(_choices, columns))
        ]
        value = None if whole.response.adverse is None else json.dumps(_current(columns))
    placeholder = "Choose" if columns else "No event" if whole else ""
    unanswered = bool(options) and value is None
    control = pick_one(
        "reference",
        "Reference",
        options,
        value,
        placeholder=placeholder,
        error=unanswered,
    )
    if not _outcomes(whole):
        return control
    link = html.Button("Values…", id=opener("values"), type="button", className="picker-link")
    return html.Div([control, link], className="timed-picker")


def left_out(view: View, whole: Cohort) -> Component | None:
    """Say which values were taken for unknown outcomes, until the user has had their say."""
    strays = {note.column: note.values for note in view.review.assumptions if note.values}
    if not _outcomes(whole):
        own = [
            f"{name}: {listing(strays[name], 5)}"
            for name in whole.response.columns
            if name in strays
        ]
        text = f"Patients with an unknown status are left out ({listing(own)})."
        return notice(f"{text} To change that, choose Time to event.") if own else None
    sentences = []
    for outcome in _outcomes(whole):
        if values := [v for v in outcome.values if v.label in strays.get(outcome.name, ())]:
            patients = counted(sum(value.count for value in values), "patient")
            shown = listing((value.label[:40] for value in values), 5)
            sentences.append(f"Left out {patients} whose {outcome.label} is unknown: {shown}.")
    return notice(" ".join(sentences), button("Change", opener("strays"))) if sentences else None


def _own_text(column: ColumnReview, level: str) -> str:
    """The file's own value for a level, which still holds after the level is renamed."""
    own = next((part.text for part in column.parts if part.level == level), level)
    return level if own.casefold() in map(str.casefold, column.levels) else own


def _with_reference(view: View, levels: list[str]) -> Recipe | None:
    columns = _columns(view)
    if len(levels) != len(columns) or levels == _current(columns):
        return None
    reference = list(map(_own_text, columns, levels))
    pairs = zip(columns, levels, _current(columns), strict=True)
    moved = [column.name for column, level, before in pairs if level != before]
    return changed(view.recipe, response=with_references(view.recipe.response, reference, moved))


def register(app: Dash) -> None:
    """Add the picker's callback."""

    @edit(app, Input("reference", "value"))
    def choose(view: View, value: str | None) -> Recipe | None:
        recipe = _with_reference(view, json.loads(value)) if value else None
        return recipe and with_evident(view, recipe)

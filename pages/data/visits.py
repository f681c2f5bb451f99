"""The panel that turns a row for each visit into a row for each patient."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, set_props

from ceda_core.cohort import ONE_ROW_EACH, Review, onset_response, response_columns
from ceda_core.errors import CedaError
from ceda_core.recipe import Onset, Recipe, Visits
from components.kit.blocks import button, toolbar
from components.kit.live.edits import changed, edit
from components.kit.live.state import STATE
from components.kit.live.view import View
from pages.data.actions import PANEL, checked, column_options, reviewed
from pages.data.filters import value_options

_FIELDS = ("id", "time", "keep", "summarise", "onset", "values", "at")
_KEEP = {"first": "First visit", "last": "Last visit", "joined": "Joined rows", "all": "Every row"}


def _every_row(view: View) -> Review:
    """The columns as they are before any visit is dropped."""
    return reviewed(view, Recipe(reading=view.recipe.reading, columns=view.recipe.columns))


def _select(field: str, label: str, options: list[Any], value: str | None, blank: str) -> Any:
    return dmc.Select(
        id=f"data-visits-{field}",
        label=label,
        data=options,
        value=value,
        placeholder=blank,
        searchable=True,
        clearable=True,
        clearButtonProps={"aria-label": f"Clear {label}"},
    )


def panel(view: View) -> list[Any]:
    """The choices depend on each other, so they are applied together."""
    review, columns = view.review, _every_row(view).columns
    visits = view.recipe.visits or Visits(time=review.visit_time)
    onset = visits.onset
    timed = column_options(columns, lambda column: column.span)
    listed = column_options(columns, lambda column: column.values)
    keep = visits.keep if view.recipe.visits or review.people < review.flow.read else "all"
    return [
        _select(
            "id", "Patient ID", column_options(columns), review.patient_id, "Each row is a person"
        ),
        _select("time", "Visit date, time or age", timed, visits.time, "The order of the file"),
        dmc.RadioGroup(
            dmc.Group(
                [dmc.Radio(label=label, value=value) for value, label in _KEEP.items()], mt=4
            ),
            id="data-visits-keep",
            label="Take the features from",
            value=keep,
        ),
        dmc.MultiSelect(
            id="data-visits-summarise",
            label="Add the mean and standard deviation of",
            description="They may contain the outcome, so they start as left out.",
            data=column_options(columns, lambda column: column.kind == "number"),
            value=list(visits.summarise),
            searchable=True,
        ),
        html.H3("Time to an event (optional)"),
        html.P(
            "It becomes the response: the time from the first visit to the first one with the "
            "event. Patients who never have it are censored at their last visit.",
            className="muted",
        ),
        html.Div(
            [
                _select("onset", "Event column", listed, onset.column if onset else None, "None"),
                dmc.MultiSelect(id="data-visits-values", label="Event values", searchable=True),
            ],
            className="data-pair",
        ),
        _select("at", "Exact age or date of the event", timed, onset.at if onset else None, "None"),
        toolbar(button("Apply", "data-visits-apply", kind="primary")),
    ]


def _recipe(view: View, given: dict[str, Any]) -> Recipe:
    onset = visits = None
    if given["onset"] and not given["values"]:
        raise CedaError("Say which values of the event column mean the event.")
    if given["onset"] and (given["keep"] != "first" or not given["id"]):
        raise CedaError("A time to an event needs a patient ID, and features from the first visit.")
    if given["onset"]:
        onset = Onset(column=given["onset"], values=given["values"], at=given["at"])
    if given["id"] and given["keep"] != "all":
        summarise = given["summarise"] or ()
        visits = Visits(time=given["time"], keep=given["keep"], summarise=summarise, onset=onset)
    before = view.recipe
    if visits and before.visits and visits.keep == before.visits.keep and not onset:
        visits = changed(visits, event=before.visits.event, outcome=before.visits.outcome)
    declined = before.declined | ({ONE_ROW_EACH: True} if given["id"] and not visits else {})
    recipe = changed(before, patient_id=given["id"] or False, visits=visits, declined=declined)

    # Whatever was built on a column that has now gone goes with it.
    bare = checked(view, changed(recipe, response=None, filters=()))
    names = {column.name for column in reviewed(view, bare).columns}
    response = before.response if names.issuperset(response_columns(before)) else None
    if onset and (response is None or before.visits is None or onset != before.visits.onset):
        response = onset_response(onset, _every_row(view).column(onset.column).label)
    filters = [rule for rule in before.filters if rule.column in names]
    return checked(view, changed(recipe, response=response, filters=filters))


def register(app: Dash) -> None:
    """Add the panel's callbacks."""

    @app.callback(
        Output("data-visits-values", "data"),
        Output("data-visits-values", "value"),
        Input("data-visits-onset", "value"),
        State(STATE, "data"),
    )
    def offer_values(name: str | None, state: Any) -> tuple[list[Any], list[str]]:
        if not name:
            return [], []
        view = View(state)
        column = _every_row(view).column(name)
        onset = view.recipe.visits.onset if view.recipe.visits else None
        if onset and onset.column == name:
            return value_options(column), [str(value) for value in onset.values]
        evident = column.reference is not None and column.distinct == 2
        events = [part.text for part in column.parts if evident and part.level != column.reference]
        return value_options(column), events

    @edit(
        app,
        Input("data-visits-apply", "n_clicks"),
        *(State(f"data-visits-{field}", "value") for field in _FIELDS),
    )
    def apply(view: View, _clicks: int, *values: Any) -> Recipe:
        recipe = _recipe(view, dict(zip(_FIELDS, values, strict=True)))
        set_props(PANEL, {"opened": False})
        return recipe

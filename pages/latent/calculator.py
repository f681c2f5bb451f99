"""New patients: one in the calculator, or many in a second file."""

import base64
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import ALL, Dash, Input, Output, State, ctx, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core import text
from ceda_core.analysis.latent import (
    SavedFormula,
    accuracy_in,
    load_formula,
    save_formula,
    score_patient,
)
from ceda_core.cohort import select
from ceda_core.errors import CedaError
from ceda_core.recipe import Formula, Measurement, Nominal
from ceda_core.report import latent as wording
from ceda_core.report.disclosure import PatientLevel
from ceda_core.text import listing, number_text
from components.kit.blocks import button, card, tile, tiles
from components.kit.download import Content, download, patients_button
from components.kit.feedback import notice
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.second_file import SecondFile, second_file, second_file_control, second_file_key
from components.kit.upload import file_button
from pages.latent.options import INPUTS, STATES, LatentSearch
from pages.latent.patients import who_columns

LOADED = "latent-loaded"
"""A store with the text of the saved formula that is open, if one is."""
_SECOND = "latent-second"
_FIELDS = {"latent-field": ALL}


def section() -> list[Component]:
    """The calculator and the second file."""
    opener = file_button("Open a saved formula", "latent-open")
    return [
        card(
            "Calculator",
            "Enter one patient's values to see which side they fall on. It is not a diagnosis.",
            live_area("latent-form"),
            live_area("latent-answer"),
            actions=[opener],
        ),
        card(
            "Apply the formula to another file",
            "Nothing is refitted. The file needs the formula's columns, but no outcome.",
            second_file_control(_SECOND),
            live_area("latent-applied"),
        ),
    ]


def _in_use(search: LatentSearch, loaded: str | None) -> SavedFormula | None:
    """The saved formula that is open, else y1."""
    if loaded:
        return load_formula(loaded)
    fit = search.fit_if_any()
    return save_formula(fit.formulas[0], search.recipe) if fit else None


def register(app: Dash) -> None:
    """Add the section's callbacks."""
    loaded = Input(LOADED, "data")

    @app.callback(
        Output(LOADED, "data"),
        Output("latent-open", "contents"),
        Input("latent-open", "contents"),
        Input("latent-close", "n_clicks", allow_optional=True),
        prevent_initial_call=True,
    )
    def open_or_close(contents: str | None, closed: int | None) -> tuple[str | None, None]:
        if closed and ctx.triggered_id == "latent-close":
            return None, None
        if not contents:
            raise PreventUpdate
        # Emptying the control lets the same file be opened again.
        return load_formula(base64.b64decode(contents.partition(",")[2])).to_json(), None

    @live(app, "latent-form", loaded, *INPUTS, State(_FIELDS, "value"), State(_FIELDS, "id"))
    def show_form(view: View, text: str | None, *values: Any) -> Any:
        if not (saved := _in_use(LatentSearch(view, *values[:-2]), text)):
            return html.P("There is no formula here yet. Open a saved one.", className="muted")
        formula, entered = saved.formula, _entered(*values[-2:])
        fields = [_field(source, entered.get(source.column)) for source in formula.sources]
        about = f"{formula.title}, fitted to: {formula.fitted_to}."
        close = button("Close it", "latent-close")
        return [
            notice(f"A saved formula is open: {about}", close) if text else html.P(about),
            html.Div(fields, className="latent-fields"),
        ]

    @live(app, "latent-answer", loaded, *INPUTS, Input(_FIELDS, "value"), State(_FIELDS, "id"))
    def show_answer(view: View, text: str | None, *values: Any) -> Any:
        saved = _in_use(LatentSearch(view, *values[:-2]), text)
        return saved and _answer(saved.formula, _entered(*values[-2:]))

    @live(app, "latent-applied", second_file_key(_SECOND), loaded, *INPUTS)
    def show_applied(view: View, arrived: Any, text: str | None, *options: Any) -> Any:
        search = LatentSearch(view, *options)
        if not (file := second_file(arrived)) or not (saved := _in_use(search, text)):
            return None
        return _applied(file, saved, search)

    @download(
        app, "latent-applied-csv", State(f"{_SECOND}-key", "data"), State(LOADED, "data"), *STATES
    )
    def save(view: View, arrived: Any, text: str | None, *options: Any) -> tuple[str, Content]:
        file, saved = second_file(arrived), _in_use(LatentSearch(view, *options), text)
        if not (file and saved):
            raise PreventUpdate
        return "formula-applied.csv", PatientLevel(saved.apply(file.table))


def _field_key(column: str) -> str:
    """A column's name in a form that is safe in an id, whatever characters it has."""
    return column.encode().hex()


def _entered(values: list[Any], ids: list[dict[str, str]]) -> dict[str, Any]:
    columns = (bytes.fromhex(id_["latent-field"]).decode() for id_ in ids)
    return dict(zip(columns, values, strict=True))


def _field(source: Measurement | Nominal, value: Any) -> Component:
    shared = {"id": {"latent-field": _field_key(source.column)}, "label": source.label}
    if isinstance(source, Nominal):
        chosen = value if value in source.points else None
        return dmc.Select(data=list(source.points), value=chosen, **shared)
    return dmc.NumberInput(
        description=f"Training range: {number_text(source.low)} to {number_text(source.high)}",
        inputWrapperOrder=["label", "input", "description"],
        value="" if value is None else value,
        hideControls=True,
        debounce=250,
        **shared,
    )


def _given(source: Measurement | Nominal, value: Any) -> float | str | None:
    """A field's value. A number field gives text for "12." and "0.10", and for a lone sign."""
    if isinstance(source, Nominal):
        return value or None
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _answer(formula: Formula, entered: dict[str, Any]) -> Any:
    given = {s.column: _given(s, entered.get(s.column)) for s in formula.sources}
    patient = {column: value for column, value in given.items() if value is not None}
    if wanted := [source.label for source in formula.sources if source.column not in patient]:
        return html.P(f"Still to enter: {listing(wanted)}.", className="muted")
    scored = score_patient(formula, patient)
    if not text.defined(scored["value"]):
        raise CedaError("These values are too large for the formula. Check them.")
    figures = tiles(
        tile("This patient is on the side of", scored["side"]),
        tile(formula.name, wording.value(scored["value"]), "A score, not a probability"),
        tile("Cut-off", wording.value(formula.chain.threshold)),
    )
    doubt = f"{scored['flags']} The formula cannot be trusted there."
    return [notice(doubt, tone="warning") if scored["flags"] else None, figures]


def _applied(file: SecondFile, saved: SavedFormula, search: LatentSearch) -> list[Any]:
    table, formula = saved.apply(file.table), saved.formula
    counts = [
        tile(f"On the side of “{name}”", text.count(int((table["side"] == name).sum())))
        for name in formula.classes
    ]
    flagged = tile("With a doubtful value", text.count(int((table["flags"] != "").sum())))
    shown = [
        *who_columns(table),
        GridColumn("value", formula.name, wording.value),
        GridColumn("side", "Side"),
        GridColumn("flags", "Doubts", width=360),
    ]
    return [
        html.H3(f"{file.title}: {text.counted(len(table), 'patient')}"),
        tiles(*counts, flagged),
        html.P(_accuracy(file, formula, table, search)),
        grid("latent-applied-grid", table, shown),
        html.Div(patients_button("latent-applied-csv", "values")),
    ]


def _accuracy(file: SecondFile, formula: Formula, table: pd.DataFrame, search: LatentSearch) -> str:
    recipe = search.recipe
    try:
        new = file.new_patients(search.view.whole, recipe)
        cohort = new.cohort
        if recipe.subcollection:
            cohort = select(cohort, recipe.perspective, recipe.subcollection)
        n, auc, found, cleared = accuracy_in(cohort, formula, table, search.expected)
    except CedaError as error:
        return f"Accuracy in this file cannot be measured. {error}"
    within = f" ({cohort.title})" if cohort.conditions else ""
    measured = (
        f"Among its {text.counted(n, 'patient')} of known class{within} the AUC is "
        f"{text.number(auc)}: {text.percent(found)} of the events are found, and "
        f"{text.percent(cleared)} of the others are cleared."
    )
    return " ".join([measured, *new.notes])

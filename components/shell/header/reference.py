"""The choice of the reference category: the one that means "no event"."""

import json
from itertools import product
from typing import Any

from dash import ALL, Dash, Input, ctx
from dash.development.base_component import Component

from ceda_core.cohort import Cohort, ColumnReview
from ceda_core.recipe import BLANK, Categories, Meanings, Recipe
from ceda_core.responses import OutcomeColumn
from ceda_core.text import counted, listing
from components.kit.blocks import button
from components.kit.feedback import notice
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.shell.header import meanings
from components.shell.header.pickers import option, pick_one

DEFAULT = ""
"""In a recipe: the evident level or, for a binned number, every bin but the top one."""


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
        options = [
            option(json.dumps(levels), " × ".join(level or "Below the top bin" for level in levels))
            for levels in product(*map(_choices, columns))
        ]
        value = None if whole.response.adverse is None else json.dumps(_current(columns))
    placeholder = "Choose" if columns else "No event by then" if whole else ""
    unanswered = bool(options) and value is None
    control = pick_one(
        "reference",
        "Reference",
        options,
        value,
        placeholder=placeholder,
        error=unanswered,
    )
    return meanings.beside(control, _outcomes(whole)) if _outcomes(whole) else control


def question(view: View, whole: Cohort) -> Component | None:
    """Ask outright where the reference is not evident. A guess would invert every finding."""
    if whole.response.adverse is not None:
        return _left_out(view, whole)
    if asked := next((outcome for outcome in _outcomes(whole) if outcome.question), None):
        answers = [meanings.opener("Say what each value means")]
        last = asked.values[-1]
        if len(asked.values) == 2 and last.value == BLANK and last.meaning is None:
            answers.insert(0, button("Blank means no event", "reference-blank", kind="primary"))
        return notice(f"{asked.question} Risks are shown once you say.", *answers, tone="warning")
    position, column = next(
        (i, c) for i, c in enumerate(_columns(view)) if c.reference is None and not c.cuts
    )
    answers = [
        button(f"{level} ({count:,})", {"type": "reference", "column": position, "level": i})
        for i, (level, count) in enumerate(
            zip(column.reference_levels, column.counts, strict=False)
        )
    ]
    text = f"Which value of {column.label} means no event? Risks are shown once you say."
    return notice(text, *answers, tone="warning")


def _left_out(view: View, whole: Cohort) -> Component | None:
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
    return notice(" ".join(sentences), meanings.opener("Change")) if sentences else None


def _own_text(column: ColumnReview, level: str) -> str:
    """The file's own value for a level, which still holds after the level is renamed."""
    own = next((part.text for part in column.parts if part.level == level), level)
    return level if own.casefold() in map(str.casefold, column.levels) else own


def _with_reference(view: View, levels: list[str]) -> Recipe | None:
    columns = _columns(view)
    if len(levels) != len(columns) or levels == _current(columns):
        return None
    reference = tuple(map(_own_text, columns, levels))
    old = view.recipe.response
    assert isinstance(old, Categories)
    said = dict(old.meanings)
    for column, level, before in zip(columns, levels, _current(columns), strict=True):
        if level != before and column.name in said:
            # A new reference replaces what was said of events, but not of unknown values.
            said[column.name] = Meanings(unknown=said[column.name].unknown)
    response = changed(old, reference=reference, meanings=said)
    return changed(view.recipe, response=response)


def register(app: Dash) -> None:
    """Add the callbacks of the picker and of the question."""
    meanings.register(app)

    @edit(app, Input("reference-blank", "n_clicks"))
    def blank_is_no(view: View, _clicks: int) -> Recipe | None:
        old = view.recipe.response
        asked = next((outcome for outcome in _outcomes(view.whole) if outcome.question), None)
        if asked is None or not isinstance(old, Categories):
            return None
        said = old.meanings.get(asked.name, Meanings())
        answer = {asked.name: changed(said, no_event=(*said.no_event, BLANK))}
        return changed(view.recipe, response=changed(old, meanings=old.meanings | answer))

    @edit(app, Input("reference", "value"))
    def choose(view: View, value: str | None) -> Recipe | None:
        return _with_reference(view, json.loads(value)) if value else None

    @edit(app, Input({"type": "reference", "column": ALL, "level": ALL}, "n_clicks"))
    def answer(view: View, _clicks: list[int | None]) -> Recipe | None:
        clicked: Any = ctx.triggered_id
        columns, at = _columns(view), clicked["column"]
        levels = _current(columns)
        levels[at] = columns[at].reference_levels[clicked["level"]]
        return _with_reference(view, levels)

"""The panel in which the user sorts the columns into those known at the start and later ones."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, html, no_update
from dash.development.base_component import Component

from ceda_core.cohort import KnownAtStart, Placed, Question
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.text import count, counted
from components.kit.blocks import button
from components.kit.live.state import STATE
from components.kit.live.view import View
from components.kit.selects import entries
from components.shell.setup.panel import QuestionPanel, field

_LAST, _LATER = (field(Question("timing", ""), name) for name in ("last_known", "later"))
_SEARCH, _TICK, _CLEAR = "timing-search", "timing-tick", "timing-clear"
_LIST, _TALLY = "timing-list", "timing-tally"
_MOST = 200
"""Columns that are listed at once. The buttons act on all that the search finds."""


def _title(column: Placed) -> str:
    named = column.label == column.name or column.label.endswith(f" ({column.name})")
    return column.label if named else f"{column.label} ({column.name})"


def _found(question: KnownAtStart, search: str | None) -> list[Placed]:
    """The columns with any of some comma-separated texts in their name or label."""
    wanted = [text for part in (search or "").casefold().split(",") if (text := part.strip())]
    return [
        column
        for column in question.columns
        if not wanted or any(text in _title(column).casefold() for text in wanted)
    ]


def _box(column: Placed) -> Component:
    evidence = column.sign and f"{column.sign.reason} {column.sign.counts}".strip()
    return dmc.Checkbox(label=_title(column), value=column.name, description=evidence, size="xs")


def _listed(found: list[Placed]) -> list[Component]:
    # Those in doubt need the user's eye more than those beyond doubt.
    order = ("suspect", "hint", "sure")
    signed = [c for weight in order for c in found if c.sign and c.sign.weight == weight]
    parts: list[Component] = []
    for title, columns, style in (
        ("With signs of coming later", signed, "timing-signed"),
        ("Without signs, in the table's order", [c for c in found if not c.sign], "timing-plain"),
    ):
        if columns:
            shown: list[Component] = [*map(_box, columns[:_MOST])]
            if len(columns) > _MOST:
                rest = f"Search to see the other {count(len(columns) - _MOST)}."
                shown.append(html.P(rest, className="muted"))
            heading = html.H4(f"{title} ({count(len(columns))})")
            parts.append(html.Div([heading, html.Div(shown)], className=style))
    return parts or [html.P("No column has that in its name or label.", className="muted")]


def _tally(question: KnownAtStart, later: list[str]) -> str:
    known = counted(len(question.columns) - len(later), "column")
    return f"{known} known at the start; {count(len(later))} ticked as later, and left out."


def _layout(_view: View, question: Question) -> Component:
    assert isinstance(question, KnownAtStart)
    later = [column.name for column in question.columns if column.later]
    last = dmc.Select(
        id=_LAST,
        label="All after this column came later",
        placeholder="The order says nothing",
        data=entries({column.name: _title(column) for column in question.columns}),
        value=question.last_known,
        searchable=True,
        clearable=True,
        allowDeselect=False,
        limit=_MOST,
        clearButtonProps={"aria-label": "Clear the last column"},
    )
    search = dmc.TextInput(id=_SEARCH, label="Search names and labels", value="", debounce=250)
    controls = [last, search, button("Tick all found", _TICK), button("Untick all found", _CLEAR)]
    boxes = dmc.CheckboxGroup(
        html.Div(_listed(list(question.columns)), id=_LIST), id=_LATER, value=later
    )
    return html.Div(
        [
            html.Div(controls, className="timing-controls"),
            html.P(_tally(question, later), id=_TALLY, role="status"),
            boxes,
        ],
        className="timing",
    )


def _accept(_view: View, question: Question, recipe: Recipe, given: dict[str, Any]) -> Recipe:
    assert isinstance(question, KnownAtStart)
    later = set(given.get("later") or ())
    if not all(column.later for column in question.columns) and len(later) == len(question.columns):
        raise CedaError("Every column is ticked as later. Untick those known at the start.")
    return question.answered(recipe, given.get("last_known") or None, later)


def _question(state: Any) -> KnownAtStart | None:
    try:
        return next((q for q in View(state).review.setup if isinstance(q, KnownAtStart)), None)
    except CedaError:
        return None  # The header bar says what is wrong.


def _register(app: Dash) -> None:
    @app.callback(
        Output(_LATER, "value"),
        Output(_TALLY, "children"),
        Input(_LAST, "value"),
        Input(_TICK, "n_clicks"),
        Input(_CLEAR, "n_clicks"),
        Input(_LATER, "value"),
        State(_SEARCH, "value"),
        State(STATE, "data"),
        prevent_initial_call=True,
    )
    def sort(
        last: str | None, _tick: int, _clear: int, ticked: list[str], search: str, state: Any
    ) -> tuple[Any, Any]:
        if (question := _question(state)) is None:
            return no_update, no_update
        found = {column.name for column in _found(question, search)}
        if ctx.triggered_id == _TICK:
            later = {*ticked, *found}
        elif ctx.triggered_id == _CLEAR:
            later = set(ticked) - found
        elif ctx.triggered_id == _LAST:
            signed = {column.name for column in question.columns if column.sign}
            later = question.after(last) | (signed & set(ticked))
        else:
            return no_update, _tally(question, ticked)
        return sorted(later), _tally(question, sorted(later))

    @app.callback(
        Output(_LIST, "children"),
        Input(_SEARCH, "value"),
        State(STATE, "data"),
        prevent_initial_call=True,
    )
    def narrow(search: str, state: Any) -> Any:
        question = _question(state)
        return no_update if question is None else _listed(_found(question, search))


PANEL = QuestionPanel(_layout, _accept, _register)

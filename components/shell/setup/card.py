"""The set-up's card. It opens by itself for what must be answered, and from the header bar."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from ceda_core.cohort import Question
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.text import counted
from components.kit.blocks import attributes, button, card, toolbar
from components.kit.feedback import notice
from components.kit.live.area import live, live_area
from components.kit.live.edits import acted, edit, workable
from components.kit.live.state import STATE
from components.kit.live.view import View
from components.shell.setup import accepting, design
from components.shell.setup.panel import FIELD
from components.shell.setup.panels import PANELS

_OPENED, _OPENER, _ANSWER, _PROBLEM = "setup-opened", "setup-opener", "setup-answer", "setup-fault"
_MOST = 12
"""Open questions that are shown at once; a wide table may have hundreds."""


def layout() -> Component:
    """The card's place, and the key of the data set for which the user has opened it."""
    stores = [dcc.Store(id=_OPENED), dcc.Store(id=accepting.TAKEN)]
    named = attributes(aria_label="Set-up")
    return html.Section([*stores, live_area("setup-view")], **named)


def opener(place: str) -> dict[str, str]:
    """The id of a button that opens the card."""
    return {"type": _OPENER, "place": place}


def header_button(view: View) -> Component:
    """Opens the card, and counts the open questions."""
    waiting = sum(question.open for question in _questions(view))
    label = f"Set-up ({waiting})" if waiting else "Set-up"
    return html.Div(button(label, opener("header"), kind="quiet"), id="setup-open")


def _questions(view: View) -> list[Question]:
    try:
        found = view.review.setup
    except CedaError:
        return []  # The header bar says what is wrong.
    # An evident answer is taken when the response is chosen.
    early = view.recipe.response is None
    return [each for each in found if not (early and each.open and each.need == "evident")]


def _render(view: View, opened_for: str | None, taken: dict[str, str] | None) -> Component | None:
    questions = _questions(view)
    opened = view.key is not None and opened_for == view.key
    unanswered = [question for question in questions if question.open]
    urgent = [question for question in unanswered if question.need in ("ask", "prompt")]
    if not opened and not urgent:
        return _offer(unanswered, accepting.last_taken(view, taken) if questions else "")
    unanswered = [*urgent, *(question for question in unanswered if question not in urgent)]
    listed = unanswered if opened else [q for q in unanswered if q in urgent or q.sign]
    parts: list[Any] = [_question(view, question) for question in listed[:_MOST]]
    if len(listed) > _MOST:
        more = counted(len(listed) - _MOST, "more question")
        parts.append(html.P(f"{more} will follow as you answer these.", className="muted"))
    if opened:
        parts += [_question(view, question) for question in questions if not question.open]
        parts += [_question(view, design.QUESTION)] if view.recipe.response else []
    actions = [button("Accept", "setup-accept", kind="primary")] if parts else []
    if opened:
        actions.insert(0, button("Close", "setup-close"))
    reading = "This table leaves nothing open."
    if any(question.blocks for question in urgent):
        reading = "Findings wait for these answers. Check what is selected, then accept."
    elif questions:
        reading = "What this table says of its study. Any answer can be changed."
    end = html.Div([html.Div(id=_PROBLEM), toolbar(*actions)], className="timed-end")
    return html.Div(card("Set-up", reading, *parts, end), id="setup")


def _offer(unanswered: list[Question], taken: str) -> Component | None:
    """One line on what was taken as evident, and on the offers that are open."""
    signs = [question.sign for question in unanswered if question.sign]
    if not signs and not taken:
        return None
    action = button("Answer" if signs else "Change", opener("offer"))
    return html.Div(notice(" ".join(filter(None, [taken, *signs])), action), id="setup-offer")


def _question(view: View, question: Question) -> Component:
    parts: list[Any] = [html.H3(question.text)]
    if question.reason and question.open:
        parts.append(html.P(question.reason, className="muted"))
    if question.answers:
        radios = [
            dmc.Radio(label=answer.label, description=answer.counts or None, value=str(at))
            for at, answer in enumerate(question.answers)
        ]
        parts.append(
            dmc.RadioGroup(
                html.Div(radios, className="setup-answers"),
                id={"type": _ANSWER, "question": question.key.encode().hex()},
                value=None if question.preselected is None else str(question.preselected),
            )
        )
    if question.panel:
        parts.append(PANELS[question.panel].layout(view, question))
    named = attributes(aria_label=question.text)
    return html.Div(parts, className="setup-question", role="group", **named)


def _given(answers: list[dict[str, Any]], fields: list[dict[str, Any]]) -> accepting.Given:
    def part(control: dict[str, Any], name: str) -> str:
        return bytes.fromhex(control["id"][name]).decode()

    given = accepting.Given({}, {})
    for control in answers:
        value = control.get("value")
        given.answers[part(control, "question")] = None if value is None else int(value)
    for control in fields:
        own = given.fields.setdefault(part(control, "question"), {})
        own[part(control, "name")] = control.get("value")
    return given


def register(app: Dash) -> None:
    """Add the callbacks of the card and of its panels."""
    stores = Input(_OPENED, "data"), Input(accepting.TAKEN, "data")
    live(app, "setup-view", *stores, in_page=False)(_render)
    app.clientside_callback(
        ClientsideFunction("ceda", "showSetup"), Input(_OPENED, "data"), prevent_initial_call=True
    )
    for panel in PANELS.values():
        if panel.register:
            panel.register(app)

    @app.callback(
        Input({"type": _OPENER, "place": ALL}, "n_clicks"),
        State(STATE, "data"),
        prevent_initial_call=True,
    )
    def open_card(_clicks: list[int | None], state: Any) -> None:
        if acted():
            set_props(_OPENED, {"data": View(state).key})
            set_props(accepting.TAKEN, {"data": None})

    @app.callback(Input("setup-close", "n_clicks"), prevent_initial_call=True)
    def close(clicks: int | None) -> None:
        if clicks:
            set_props(_OPENED, {"data": None})

    @edit(
        app,
        Input("setup-accept", "n_clicks"),
        State({"type": _ANSWER, "question": ALL}, "value"),
        State({"type": FIELD, "question": ALL, "name": ALL}, "value"),
    )
    def accept(view: View, _clicks: int, *_values: Any) -> Recipe | None:
        try:
            recipe = workable(view, accepting.accepted(view, _given(*ctx.states_list[:2])))
        except CedaError as error:
            # Said in the card, which stays as it is with everything that was chosen.
            set_props(_PROBLEM, {"children": notice(str(error), tone="warning")})
            return None
        set_props(_OPENED, {"data": None})
        return recipe

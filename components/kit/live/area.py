"""Live views: parts of a page that follow the header bar and their own controls.

A view that waits for jobs keeps a ticket in the browser, and polls with it. A poll that finds no
news sends only the progress. Dash drops the answer to a callback that was triggered again, and one
callback serves both choices and polls, so a late result never replaces a newer choice.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dash import MATCH, Dash, Input, Output, State, html, no_update, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.service.faults import DataGone, explain
from ceda_core.service.jobs import Status
from ceda_core.service.storage import digest
from ceda_core.service.workspace import workspace
from components.kit.choices import note
from components.kit.feedback import cancelled, problem, progress
from components.kit.live.kept_views import shared
from components.kit.live.markup import Own, packed, tree
from components.kit.live.state import DOUBT, SHOWN, STATE, TAB
from components.kit.live.view import INLINE_SECONDS, Pending, View

Render = TypeVar("Render", bound=Callable[..., Any])
Ticket = dict[str, Any]
Answer = tuple[Any, Any, Any]
"""The view's body, its status line and its ticket."""


class Live(Own):
    """Shows its children under a `status`, and changes `poll` while its `ticket` waits."""

    _type = "Live"
    _prop_names = ("id", "name", "children", "status", "ticket", "poll")


def live_area(id: str) -> Component:
    """The place in a layout that the live view `id` fills."""
    return Live(id={id: 0}, name=id)


def live(
    app: Dash, id: str, *controls: Input | State, in_page: bool = True
) -> Callable[[Render], Render]:
    """Fill `live_area(id)` with `render(view, *control values)`, whenever a choice changes.

    List every `Input` before any `State`. `in_page` is False only for parts of the shell.
    """
    note(app, "view", controls)
    inputs = [control for control in controls if isinstance(control, Input)]
    # With a plain id, a new state would also queue the views of all the other pages, which Dash
    # weeds out in quadratic time. But a pattern among the inputs never sets off a MATCH.
    patterned = any(isinstance(control.component_id, dict) for control in inputs)
    area = {id: 0 if patterned else MATCH}

    def register(render: Render) -> Render:
        @app.callback(
            Output(area, "children"),
            Output(area, "status"),
            Output(area, "ticket"),
            Input(STATE, "data"),
            Input(TAB, "data"),
            Input(area, "poll"),
            *controls,
            State(area, "ticket"),
            State(SHOWN, "data"),
        )
        def update(state: Any, tab: Any, _poll: Any, *rest: Any) -> Answer:
            *values, ticket, shown = rest
            # A page laid out for other data is about to be replaced, with its controls.
            if not state or not tab or (in_page and (shown or {}).get("key") != state["key"]):
                raise PreventUpdate
            view = View(state, live=f"{tab['id']}/{id}")
            choice = digest(state, list(map(_meaning, inputs, values)))
            fresh = {"view": id, "choice": choice, "pressed": tab["pressed"]}
            if ticket and ticket["choice"] == choice and (known := _resume(view, ticket, tab)):
                return known
            return _render(view, lambda: body(view, values), fresh)

        def body(view: View, values: Sequence[Any]) -> Any:
            return shared(view, [id, values], lambda: packed(render(view, *values)))

        bodies(app)[id] = body
        return render

    return register


def bodies(app: Dash) -> dict[str, Callable[[View, Sequence[Any]], Any]]:
    """By its id, what gives a live view's body from its controls' values, and keeps it."""
    return app.server.extensions.setdefault("ceda-bodies", {})


def _meaning(control: Input, value: Any) -> Any:
    """A grid reports its selected row again whenever the figures in it change."""
    if control.component_property == "selectedRows" and isinstance(value, list):
        return [row.get("key", row) for row in value] or None
    return value


def _resume(view: View, ticket: Ticket, tab: dict[str, Any]) -> Answer | None:
    """Answer a poll, a Cancel or a Retry without rendering, if that is possible."""
    jobs = workspace().jobs
    if tab["pressed"] != ticket["pressed"]:
        ticket = {**ticket, "pressed": tab["pressed"]}
        if tab["cancel"] and ticket["waiting"]:
            jobs.leave(view.client)
            body = None if ticket["stale"] else no_update
            return body, tree(cancelled(), []), {**ticket, "waiting": {}, "ended": True}
        if tab["cancel"] or not (ticket["ended"] or ticket["waiting"]):
            return no_update, no_update, ticket
    elif not ticket["waiting"]:
        # A control was only rendered again, with the value that this view already shows.
        raise PreventUpdate
    statuses: list[Status] = []
    for key, version in ticket["waiting"].items():
        status = jobs.follow(key, view.client, wait=0 if statuses else INLINE_SECONDS)
        if status is None or status.version != version:
            return None
        statuses.append(status)
    if not statuses:
        return None
    return no_update, _progress(statuses, ticket), {**ticket, "polls": ticket["polls"] + 1}


def _render(view: View, render: Callable[[], Any], ticket: Ticket) -> Answer:
    stale = ended = False
    try:
        body = render()
    except Pending:
        # The old body fades out but keeps its room, so that the page does not jump.
        body, stale = no_update, True
    except PreventUpdate:
        raise
    except Exception as error:
        body, ended = packed(problem(explain(error))), True
        if isinstance(error, DataGone):
            set_props(DOUBT, {"data": time.time()})
    waiting = [] if ended else view.pending
    workspace().jobs.leave(view.client, keep=view.asked.keys() if waiting else ())
    versions = {status.key: status.version for status in waiting}
    ticket = {**ticket, "waiting": versions, "stale": stale, "ended": ended, "polls": 0}
    return body, _progress(waiting, ticket) if waiting else None, ticket


def _progress(statuses: Sequence[Status], ticket: Ticket) -> Any:
    leading = max(statuses, key=lambda status: bool(status.stage))
    bar = progress(leading.stage, leading.fraction)
    return tree(html.Div(bar, className="stale" if ticket["stale"] else ""), [])

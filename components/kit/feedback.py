"""Notices, empty states, progress and the message that floats over every page."""

from typing import Any, Literal

from dash import dcc, html, set_props
from dash.development.base_component import Component

from ceda_core.errors import CedaError
from ceda_core.service.faults import Fault, explain
from ceda_core.service.web import address
from components.kit.blocks import attributes, button, toolbar
from components.kit.icons import icon as draw_icon

MESSAGE = "message"


def notice(text: Any, *actions: Any, tone: Literal["info", "warning"] = "info") -> Component:
    """One calm line, with any buttons that answer it."""
    return html.Div(
        [draw_icon(tone), html.Div(text, className="notice-text"), toolbar(*actions)],
        className=f"notice {tone}",
        role="status",
    )


def empty_state(title: str, text: str, *actions: Any, icon: str = "info") -> Component:
    """Stands where there is nothing to show: why, and what to try."""
    return html.Div(
        [draw_icon(icon), html.H2(title), html.P(text, className="muted"), toolbar(*actions)],
        className="empty",
        role="status",
    )


def link(label: str, path: str) -> Component:
    """A link to another page, drawn as a button."""
    return dcc.Link([label, draw_icon("next")], href=address(path), className="button primary")


def problem(error: CedaError) -> Component:
    """Why a view cannot be shown."""
    if isinstance(error, Fault):
        return notice(str(error), button("Retry", action="retry"), tone="warning")
    return notice(str(error))


def progress(stage: str, fraction: float) -> Component:
    """A job under way. Without a stage, the bar only shows that work goes on."""
    stage, known = stage or "Working", bool(stage)
    return html.Div(
        [
            html.Span(f"{stage}…"),
            html.Progress(
                value=f"{fraction:.3f}" if known else None, max=1, **attributes(aria_label=stage)
            ),
            button("Cancel", action="cancel"),
        ],
        className="working",
    )


def cancelled() -> Component:
    """Stands in for the progress bar after Cancel."""
    return notice("Cancelled before it finished.", button("Retry", action="retry"))


def message_bar() -> Component:
    """Where `announce` writes. It is hidden while empty."""
    return html.Div(
        [
            draw_icon("info"),
            html.Div(id=MESSAGE, role="alert", className="notice-text"),
            button("Dismiss", kind="quiet", action="dismiss"),
        ],
        className="message",
    )


def announce(text: str) -> None:
    """From any callback, show a message until it is dismissed or the next choice is made."""
    set_props(MESSAGE, {"children": text})


def announce_error(error: Exception) -> None:
    """The handler of every error that a callback lets out."""
    announce(str(explain(error)))

"""Finished views, kept because people come back to them and a room asks for them at once."""

import secrets
from collections.abc import Callable
from typing import Any

from dash import Dash, no_update
from flask import Response, g
from plotly.io.json import to_json_plotly

from ceda_core.errors import CedaError
from ceda_core.service.storage import digest
from ceda_core.service.web import times_identified
from ceda_core.service.workspace import workspace
from components.kit.live.view import View


def shared(view: View, question: object, render: Callable[[], Any]) -> Any:
    """`render()`, or what it gave when anyone last put the same `question` to the same data.

    A body is kept only if it is final, and the same for everyone. One that is kept is given as a
    token, which `register` replaces in the answer, so that it is never encoded again.
    """
    try:
        source, recipe = view.source, view.recipe
    except CedaError:
        return render()
    views, key = workspace().views, digest(source.title, recipe, question)
    if (text := views.get(source.id, key)) is None:
        before, body = times_identified(), render()
        personal = times_identified() > before
        if personal or view.pending or view.failed or body is no_update:
            return body
        text = views.once(source.id, key, lambda: to_json_plotly(body).encode())
    g.kept_view = secrets.token_hex(16), text
    return g.kept_view[0]


def register(app: Dash) -> None:
    """Put each kept body into its answer."""

    @app.server.after_request
    def fill_in(response: Response) -> Response:
        if "kept_view" in g:
            token, text = g.pop("kept_view")
            response.set_data(response.get_data().replace(f'"{token}"'.encode(), text))
        return response

"""Finished views, kept because people come back to them and a room asks for them at once."""

import json
from collections.abc import Callable
from typing import Any

from dash import no_update
from plotly.io.json import to_json_plotly

from ceda_core.errors import CedaError
from ceda_core.service.storage import digest
from ceda_core.service.web import times_identified
from ceda_core.service.workspace import workspace
from components.kit.live.view import View


def shared(view: View, question: object, render: Callable[[], Any]) -> Any:
    """`render()`, or what it gave when anyone last put the same `question` to the same data.

    A body is kept only if it is final, and the same for everyone.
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
        text = views.once(source.id, key, lambda: to_json_plotly(body))
    return json.loads(text)

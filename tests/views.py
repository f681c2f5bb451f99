"""Asking for a live view without a browser."""

import json

from components.kit.live.state import SHOWN, STATE, TAB


def request_for(app, view, key, recipe, controls=None):
    """What a browser posts to /_dash-update-component when the view comes on screen."""
    output = next(name for name in app.callback_map if name.startswith(f'..{{"{view}":'))
    callback = app.callback_map[output]
    values = {
        STATE: {"key": key, "recipe": recipe.model_dump(mode="json")},
        TAB: {"id": "same", "pressed": 0, "cancel": False},
        SHOWN: {"key": key},
        **(controls or {}),
    }

    def resolved(id):
        return {view: 0} if "MATCH" in str(id) else id

    outputs = [{"id": {view: 0}, "property": out.component_property} for out in callback["output"]]
    request = {"output": output, "outputs": outputs}
    for kind in ("inputs", "state"):
        request[kind] = [
            {**part, "id": resolved(part["id"]), "value": values.get(part["id"])}
            for part in callback[kind]
        ]
    return request


def body_of(client, request):
    """The view's body, as JSON."""
    (changes,) = client.post("/_dash-update-component", json=request).json["response"].values()
    return json.dumps(changes["children"], ensure_ascii=False)

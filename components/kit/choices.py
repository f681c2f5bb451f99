"""A page's own choices, which `assets/kit/choices.js` keeps for the tab. Most need no code."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal

from dash import Dash, Input, State, dcc
from dash.development.base_component import Component

from ceda_core.service.storage import digest
from components.kit.blocks import attributes
from components.kit.live.markup import Own


class Kept(Own):
    """Holds `data`, and draws nothing."""

    _type = "Kept"
    _prop_names = ("id", "data", "private")


def kept_store(id: str, *, private: bool = False) -> Component:
    """A store that is kept as a control is. A `private` one is never written to storage."""
    return Kept(id=id, data=None, private=private)


def about(*subject: object) -> dict[str, Any]:
    """Props to unpack into a control whose choice holds only while `subject` stays the same."""
    return attributes(data_about=digest(*subject)[:12])


def note(app: Dash, user: Literal["view", "edit"], controls: Iterable[Input | State]) -> None:
    """Record that a live view or an edit takes these controls."""
    for control in controls:
        _uses(app)[user, type(control)].append(control.component_id)


def _uses(app: Dash) -> dict[tuple[str, type], list[Any]]:
    return app.server.extensions.setdefault("ceda-controls", defaultdict(list))


def roles(app: Dash) -> Component:
    """Tells the browser which controls a view follows, and which show the recipe instead."""
    uses = _uses(app)
    followed = uses["view", Input]
    forms = [id for id in uses["edit", State] if id not in followed]
    recipe = [id if isinstance(id, str) else _fixed(id) for id in uses["edit", Input] + forms]
    plain = sorted({id for id in followed if isinstance(id, str)})
    return dcc.Store(id="control-roles", data={"followed": plain, "recipe": recipe})


def _fixed(pattern: dict[str, Any]) -> dict[str, Any]:
    """A pattern of ids, with None for its wildcards."""
    return {key: part if isinstance(part, str | int) else None for key, part in pattern.items()}

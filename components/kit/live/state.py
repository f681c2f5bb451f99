"""What the browser holds, and the components that hold it. `assets/kit/state.js` keeps it."""

from typing import Any

from dash import dcc, set_props
from dash.development.base_component import Component

from ceda_core.recipe import Recipe

STATE = "state"
"""Store of {"key": data key or None, "recipe": recipe as JSON, "revision": a count}."""
PROPOSAL = "proposal"
"""Store through which a callback asks for another state. No callback writes the state itself."""
TAB = "tab"
"""Store of {"id": this tab, "pressed": time of the last Cancel or Retry, "cancel": which}."""
SHOWN = "shown"
"""Store of the data key and the path that the page on screen was laid out for."""
DOUBT = "doubt"
"""Store whose change has the router look again, as when a view finds the data gone."""
LANDED = "landed"
"""Store of the data key, and whether that table has had a response in this tab."""
URL = "url"


def stores() -> list[Component]:
    """The invisible part of the shell."""
    return [
        dcc.Location(id=URL, refresh=False),
        *(dcc.Store(id=id_) for id_ in (STATE, PROPOSAL, TAB, SHOWN, DOUBT, LANDED)),
    ]


def opened(key: str, recipe: Recipe) -> dict[str, Any]:
    """The state in which a data set is open with a recipe."""
    return {"key": key, "recipe": recipe.model_dump(mode="json")}


def propose(**proposal: Any) -> None:
    """Ask the browser for another state, which it refuses if a newer choice has overtaken this.

    With its `key`, a proposal has a whole `recipe` and any `message`; or the `fields` and the
    `parts` of fields that change; or says that an edit was `refused`.
    """
    set_props(PROPOSAL, {"data": proposal})

"""The offer of the choices that this browser holds for an earlier export of the open table.

`assets/shell/earlier.js` keeps each table's columns and choices, and hands them to `EARLIER`.
"""

from contextlib import suppress
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from ceda_core.cohort import carried_over, is_same_table, named_columns
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.workspace import workspace
from components.kit.blocks import button
from components.kit.feedback import notice
from components.kit.live.earlier import EARLIER, Earlier, earlier_tables
from components.kit.live.edits import changed, edit, workable
from components.kit.live.state import STATE
from components.kit.live.view import View

_OFFER, _OPEN = "earlier-offer", "earlier-open"


def layout() -> Component:
    """The offer's place, what the browser remembers, and what it is to remember."""
    return html.Div([dcc.Store(id=EARLIER), dcc.Store(id=_OPEN), html.Div(id=_OFFER)])


def _columns(view: View, recipe: Recipe) -> list[str]:
    return list(map(str, workspace().table(view.source.id, recipe.reading).columns))


def _suits(columns: list[str], earlier: Earlier) -> bool:
    if earlier.columns is None:
        return named_columns(earlier.recipe) <= set(columns)
    return is_same_table(columns, earlier.columns)


def _match(view: View, remembered: Any) -> Earlier | None:
    """The latest other file with a response that has these columns, and how to read this one."""
    if view.recipe.response is not None:
        return None
    for earlier in earlier_tables(remembered):
        if earlier.key == view.key or earlier.recipe.response is None:
            continue
        # A later export has its table on the same sheet, or under the same title rows.
        for reading in dict.fromkeys((earlier.recipe.reading, view.recipe.reading)):
            recipe = changed(earlier.recipe, reading=reading)
            with suppress(CedaError):
                if _suits(_columns(view, recipe), earlier):
                    return earlier.model_copy(update={"recipe": recipe})
    return None


def _offer(view: View, earlier: Earlier) -> Component:
    """It says beforehand which of the choices do not suit this table."""
    name = f"the earlier {earlier.name}" if earlier.name else "an earlier file"
    sign = f"This table looks like {name}. Your choices for that file can be used here."
    if earlier.columns is None:
        sign = f"This table has every column that your choices for {name} name."
    sign = " ".join([sign, *_carried(view, earlier.recipe)[1]])
    return notice(sign, button("Use the earlier choices", "earlier-use", kind="primary"))


def _carried(view: View, earlier: Recipe) -> tuple[Recipe, list[str]]:
    recipe, remarks = carried_over(earlier, workspace().table(view.source.id, earlier.reading))
    try:
        recipe = workable(view, recipe)
    except CedaError as error:
        recipe = changed(recipe, response=None, derived=(), perspective=(), subcollection=None)
        remarks.append(f"The response must be chosen again. {error}")
    return recipe, remarks


def register(app: Dash) -> None:
    """Add the offer's callbacks."""

    @app.callback(
        Output(_OFFER, "children"),
        Output(_OPEN, "data"),
        Input(EARLIER, "data"),
        State(STATE, "data"),
        prevent_initial_call=True,
    )
    def offer(remembered: Any, state: Any) -> tuple[Component | None, dict[str, Any] | None]:
        view = View(state)
        with suppress(CedaError):  # The header bar says what is wrong.
            if not view.source.is_demo:
                earlier = _match(view, remembered)
                return _offer(view, earlier) if earlier else None, {
                    "key": view.key,
                    "reading": state["recipe"].get("reading"),
                    "name": view.source.title,
                    "sheet": view.table.attrs.get("sheet"),
                    "columns": _columns(view, view.recipe),
                }
        return None, None

    app.clientside_callback(
        ClientsideFunction("ceda", "knowTable"), Input(_OPEN, "data"), prevent_initial_call=True
    )

    @edit(app, Input("earlier-use", "n_clicks"), State(EARLIER, "data"))
    def use(view: View, _clicks: int, remembered: Any) -> Recipe | None:
        earlier = _match(view, remembered)
        return _carried(view, earlier.recipe)[0] if earlier else None

"""Saving and loading the recipe, and the script that repeats the analysis."""

from base64 import b64decode
from typing import Any

from dash import Dash, Input, Output, State
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.cohort import check_recipe
from ceda_core.demos import DEMOS
from ceda_core.errors import CedaError
from ceda_core.recipe import Origin, SavedRecipe, parse_recipe
from ceda_core.report import script
from ceda_core.report.findings import obstacle
from ceda_core.service.faults import explain
from ceda_core.service.workspace import DEMO, workspace
from components.kit.blocks import card, toolbar
from components.kit.download import download, download_button
from components.kit.feedback import announce
from components.kit.live.edits import workable
from components.kit.live.state import STATE, opened, propose
from components.kit.live.view import View
from components.kit.upload import file_button

_LOAD = "recipe-load"


def origin(view: View) -> Origin:
    """The open data set. An upload's data key is its hash."""
    source = view.source
    if source.is_demo:
        return Origin(name=source.title, demo=source.id.removeprefix(DEMO))
    return Origin(name=source.title, sha256=view.key)


def layout() -> Component:
    """The card."""
    return card(
        "Reproduce it",
        "The recipe holds every choice and the file's hash, and no rows. Load it with the same "
        "file open to get the same results. The script gives the exact numbers in Python.",
        toolbar(
            download_button("recipe-save", "Save the recipe"),
            file_button("Load a recipe", _LOAD),
            download_button("recipe-script", "Python script"),
        ),
    )


def register(app: Dash) -> None:
    """Add the card's callbacks."""

    @download(app, "recipe-save")
    def save(view: View) -> tuple[str, bytes]:
        columns = tuple(map(str, view.table.columns))
        saved = SavedRecipe(origin=origin(view), columns=columns, recipe=view.recipe)
        return "ceda-recipe.json", saved.to_json().encode()

    @download(app, "recipe-script")
    def save_script(view: View) -> tuple[str, bytes]:
        text = script(view.recipe, origin(view), tested=not obstacle(view.cohort))
        return "ceda_analysis.py", text.encode()

    @app.callback(
        Output(_LOAD, "contents"),
        Input(_LOAD, "contents"),
        State(STATE, "data"),
        prevent_initial_call=True,
    )
    def load(contents: str | None, state: Any) -> None:
        # The control is emptied, so that the same file can be chosen again.
        if not contents:
            raise PreventUpdate
        try:
            loaded, remarks = _loaded(state, parse_recipe(b64decode(contents.partition(",")[2])))
        except Exception as error:
            return announce(str(explain(error)))
        text = " ".join(["The recipe is loaded.", *remarks])
        if View(loaded).recipe == View(state).recipe and loaded["key"] == state["key"]:
            return announce(text)
        return propose(**loaded, message=text)


def _loaded(state: Any, saved: SavedRecipe) -> tuple[dict[str, Any], list[str]]:
    """A demo's recipe opens its demo, unless the user's own file is open."""
    key, demo = state["key"], saved.origin and saved.origin.demo
    if demo in DEMOS and (key is None or key.startswith(DEMO)):
        key = f"{DEMO}{demo}"
    if key is None:
        name = f" ({saved.origin.name})" if saved.origin else ""
        raise CedaError(f"A recipe holds no rows. Open its table{name} first, on the Data page.")
    view = View({"key": key})
    remarks = check_recipe(
        saved, workspace().table(view.source.id, saved.recipe.reading), origin(view)
    )
    return opened(key, workable(view, saved.recipe)), remarks

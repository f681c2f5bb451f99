"""The one way to change the recipe. Every change made here can be undone from the header bar."""

from collections.abc import Callable
from typing import Any, TypeVar

from dash import Dash, Input, State, ctx
from dash.exceptions import PreventUpdate
from pydantic import BaseModel, ValidationError

from ceda_core import text
from ceda_core.cohort import subcollections
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.faults import DataGone, explain
from ceda_core.service.workspace import workspace
from components.kit.choices import note
from components.kit.feedback import announce
from components.kit.live.state import STATE, propose
from components.kit.live.view import NoData, View

Model = TypeVar("Model", bound=BaseModel)
Change = TypeVar("Change", bound=Callable[..., Recipe | None])


def changed(choice: Model, **fields: Any) -> Model:
    """A validated copy of a recipe, or of a part of one, with some fields replaced."""
    return type(choice)(**{**dict(choice), **fields})


def edit(app: Dash, *controls: Input | State) -> Callable[[Change], Change]:
    """Adopt the recipe that `change(view, *control values)` returns; None changes nothing.

    A recipe that cannot work is refused with its message, and the open analysis stays.
    """
    note(app, "edit", controls)

    def register(change: Change) -> Change:
        # Without an output, Dash does not call this when its controls are merely rendered.
        @app.callback(*controls, State(STATE, "data"), prevent_initial_call=True)
        def apply(*values: Any) -> None:
            view = View(values[-1])
            if not acted():
                raise PreventUpdate
            try:
                _ = view.source
                recipe = change(view, *values[:-1])
                if recipe is None or recipe == view.recipe:
                    raise PreventUpdate
                return propose(key=view.key, **_changes(view.recipe, workable(view, recipe)))
            except (PreventUpdate, NoData, DataGone):
                # The page explains missing data.
                raise PreventUpdate from None
            except ValidationError as error:
                announce(_refusal(error))
            except Exception as error:
                announce(str(explain(error)))
            return propose(key=view.key, refused=True)

        return change

    return register


def _refusal(error: ValidationError) -> str:
    """Why a value cannot be used, without the name that the recipe has for it."""
    fault = error.errors()[0]
    given = fault["input"]
    subject = f"“{given}”" if isinstance(given, str | int | float) else "That choice"
    if fault["type"] == "too_long":
        return f"That makes too many. The most is {fault['ctx']['max_length']}."
    if fault["type"] == "too_short":
        return "Choose at least one."
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    return f"{subject} cannot be used here. {text.capitalised(reason).rstrip('.')}."


def acted() -> bool:
    """False if Dash is calling only because a button that nobody has pressed was rendered."""
    return any(
        trigger["value"] or not trigger["prop_id"].endswith(".n_clicks")
        for trigger in ctx.triggered
        if trigger["prop_id"] != "."
    )


def workable(view: View, recipe: Recipe) -> Recipe:
    """Raise if the recipe gives no cohort. Drop the parts of its perspective that have gone."""
    space, source = workspace(), view.source.id
    space.review(source, recipe)
    if recipe.response is None:
        return recipe
    whole = space.whole(source, recipe)
    if problem := whole.problem():
        raise CedaError(problem)
    names = tuple(name for name in recipe.perspective if name in whole.names)
    subcollections(whole, names)  # Refuses a perspective with too many.
    levels = recipe.subcollection or ()
    fits = len(recipe.perspective) == len(names) == len(levels) > 0 and all(
        level in whole.feature(name).levels for name, level in zip(names, levels, strict=True)
    )
    return changed(recipe, perspective=names, subcollection=levels if fits else None)


def _changes(old: Recipe, new: Recipe) -> dict[str, Any]:
    """Only what changed, so that two quick edits to different things both take effect."""
    before, after = old.model_dump(mode="json"), new.model_dump(mode="json")
    fields = {field: value for field, value in after.items() if value != before[field]}
    parts = {
        field: {name: it for name, it in fields.pop(field).items() if it != before[field].get(name)}
        for field in ("columns", "search", "sharing")
        if field in fields and before[field].keys() <= after[field].keys()
    }
    return {"fields": fields, "parts": parts}

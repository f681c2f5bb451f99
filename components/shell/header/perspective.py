"""The choice of the perspective: the features that split the cohort."""

from dash import Dash, Input
from dash.development.base_component import Component

from ceda_core.cohort import Cohort
from ceda_core.recipe import Recipe
from ceda_core.text import counted
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.shell.header import suggestions
from components.shell.header.pickers import option, pick_several


def picker(view: View, whole: Cohort | None) -> Component:
    """Every feature of the cohort."""
    features = whole.features if whole else ()
    options = [option(f.name, f.label, counted(len(f.levels), "level")) for f in features]
    chosen = view.recipe.perspective if whole else ()
    control = pick_several("perspective", "Perspective", options, chosen, "Split by…")
    return suggestions.beside(control) if whole else control


def register(app: Dash) -> None:
    """Add the picker's callbacks."""
    suggestions.register(app)

    @edit(app, Input("perspective", "value"))
    def choose(view: View, names: list[str]) -> Recipe | None:
        # Without a cohort the picker is empty, which is no choice of the user's.
        if view.recipe.response is None or view.review.problem:
            return None
        if tuple(names) == view.recipe.perspective:
            return None
        return changed(view.recipe, perspective=names, subcollection=None)

"""The choice of the covariates, which every comparison holds equal."""

from dash import Dash, Input
from dash.development.base_component import Component

from ceda_core.cohort import Cohort
from ceda_core.recipe import Recipe
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.shell.header.pickers import option, pick_several


def picker(recipe: Recipe, whole: Cohort | None, id: str = "adjust") -> Component:
    """Every feature. Without a cohort the chosen ones stay, since they may be what prevents it."""
    chosen = recipe.adjust
    labels = {f.name: f.label for f in whole.features if not f.derived} if whole else {}
    if whole and recipe.design and (sites := whole.study.clusters) and sites.are_sites:
        labels[str(recipe.design.cluster)] = sites.label
    options = [option(name, labels.get(name, name)) for name in dict.fromkeys([*labels, *chosen])]
    return pick_several(id, "Adjust for", options, chosen, "Nothing")


def register(app: Dash, id: str = "adjust") -> None:
    """Add the callback of a picker."""

    @edit(app, Input(id, "value"))
    def choose(view: View, names: list[str] | None) -> Recipe | None:
        same = names is None or tuple(names) == view.recipe.adjust
        return None if same else changed(view.recipe, adjust=names)

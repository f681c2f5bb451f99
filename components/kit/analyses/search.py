"""The recipe's search settings, for the pages whose results depend on them."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input
from dash.development.base_component import Component

from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.searching import default_order
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from components.kit.blocks import toolbar
from components.kit.feedback import notice
from components.kit.live.area import live
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.kit.selects import select

ORDERS = {1: "Single features", 2: "Pairs", 3: "Triples"}
RULES = {
    "adjusted": "Adjusted for the search (default)",
    "published": "As published: by overlap",
    "published-loose": "As published: by p < 0.05 alone",
}


def rank_options(recipe: Recipe) -> dict[str, Any]:
    """The options of `rank` and `code_ids`. Views that pass the same ones share one result."""
    return {"max_order": recipe.search.max_order, "seed": recipe.search.seed}


def group_options(recipe: Recipe) -> dict[str, Any]:
    """The options of `confirmed_groups`, and of every analysis that builds on them."""
    return {"search": SearchOptions.of(recipe.search)}


def order_notice(view: View) -> Component | None:
    """Says so if the table is too wide for the default search to reach triples."""
    if view.recipe.search.max_order is not None:
        return None
    order = view.result(default_order)
    if order == 3:
        return None
    return notice(
        f"With {len(view.cohort.features):,} features the search stops at {ORDERS[order].lower()}, "
        "to stay quick. Use fewer features, or raise “Search up to” and wait longer."
    )


def register(app: Dash, id: str, *, rules: bool) -> None:
    """Fill `live_area(id)` with the settings; `rules` adds those that only groups have."""

    @live(app, id)
    def show(view: View) -> Component:
        search = view.recipe.search
        orders = {"auto": "Automatic"} | {str(order): name for order, name in ORDERS.items()}
        number = {"size": "xs", "hideControls": True, "debounce": True, "allowNegative": False}
        controls = [
            select(f"{id}-order", "Search up to", orders, str(search.max_order or "auto"), w=130),
            dmc.NumberInput(
                id=f"{id}-seed", label="Seed", value=search.seed, allowDecimal=False, w=64, **number
            ),
        ]
        if rules and search.rule == "published":
            label, value = "Overlap up to", search.max_overlap
            controls.insert(
                0, dmc.NumberInput(id=f"{id}-overlap", label=label, value=value, w=96, **number)
            )
        if rules:
            controls.insert(0, select(f"{id}-rule", "Rule", RULES, search.rule, w=240))
        return toolbar(*controls)

    def bind(control: str, field: str) -> None:
        @edit(app, Input(f"{id}-{control}", "value"))
        def choose(view: View, value: Any) -> Recipe | None:
            if value is None:
                return None
            if value == "":
                raise CedaError(f"The {control} needs a number.")
            search = changed(view.recipe.search, **{field: None if value == "auto" else value})
            return changed(view.recipe, search=search)

    bind("order", "max_order")
    bind("seed", "seed")
    if rules:
        bind("rule", "rule")
        bind("overlap", "max_overlap")

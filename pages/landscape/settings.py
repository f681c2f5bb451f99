"""The controls that shape the landscape, which every part of its page follows."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State
from dash.development.base_component import Component

from ceda_core.analysis.landscape import MAX_BRANCHES, Landscape, landscape
from ceda_core.recipe import Recipe
from ceda_core.service.storage import digest
from components.kit.analyses.search import group_options
from components.kit.blocks import toolbar
from components.kit.features import offer_features
from components.kit.live.view import View
from components.kit.selects import select

_CHOICES = {
    "order": ("Groups", {"0": "All", "1": "1 condition", "2": "2 conditions", "3": "3 conditions"}),
    "rows": ("Rows", {"pooled": "Pooled", "response": "By outcome"}),
    "branches": ("Branches", {str(n): str(n) for n in range(2, MAX_BRANCHES + 1)}),
    "clusters": ("Clusters", {str(n): str(n) for n in (2, 4, 6, 8, 12, 16, 20)}),
}
DEFAULTS = {"order": "0", "rows": "pooled", "branches": "4", "clusters": "8"}
INPUTS = [Input(f"landscape-{name}", "value") for name in _CHOICES]
STATES = [State(f"landscape-{name}", "value") for name in _CHOICES]
STRIPS = Input("landscape-strips", "value")


def as_options(recipe: Recipe, values: Sequence[str]) -> tuple[dict[str, Any], ...]:
    """The options that choose the groups, those that also arrange them, and all of them."""
    order, rows, branches, clusters = values
    groups = {"order": int(order) or None, **group_options(recipe)}
    columns = groups | {"branches": int(branches)}
    return groups, columns, columns | {"by_response": rows == "response", "clusters": int(clusters)}


class Controls:
    """The values of `INPUTS` or `STATES`, as options of the analyses."""

    def __init__(self, view: View, values: Sequence[str]) -> None:
        self.view = view
        self.groups, self.columns, self.all = as_options(view.recipe, values)

    @property
    def landscape(self) -> Landscape:
        """The landscape on screen."""
        return self.view.result(landscape, **self.all)

    @property
    def key(self) -> str:
        """Changes whenever positions in the landscape stop meaning what they did."""
        return digest(self.view.cohort.fingerprint, self.all)


def controls() -> Component:
    """The row of controls above the picture."""
    selects = [
        select(
            f"landscape-{name}",
            label,
            options,
            DEFAULTS[name],
            w=120 if name in ("order", "rows") else 70,
        )
        for name, (label, options) in _CHOICES.items()
    ]
    strips = dmc.MultiSelect(
        id="landscape-strips",
        label="Features beside it",
        placeholder="Add…",
        value=[],
        maxValues=3,
        searchable=True,
        size="xs",
        miw=170,
    )
    return toolbar(*selects, strips)


def register(app: Dash) -> None:
    """Offer the cohort's features as strips."""
    offer_features(app, "landscape-strips")

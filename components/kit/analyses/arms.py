"""The choice of a treatment, its control and the subgroups that were named beforehand."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input
from dash.development.base_component import Component

from ceda_core.recipe import Recipe, Treatment
from components.kit.blocks import toolbar
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.kit.selects import entries, select

MOST_ARMS = 6
"""A column with more levels is not offered."""
_NONE = " none"
_ALLOCATION = {"randomised": "Randomised", "observed": "Not randomised"}


def _select(id: str, label: str, options: dict[str, str], value: Any, width: int) -> Component:
    return select(id, label, options, value, w=width, searchable=True, placeholder="Choose")


def controls(view: View, id: str) -> Component:
    """The column, and the rest once there is one."""
    said, whole = view.recipe.treatment, view.whole
    own, features = said.column if said else _NONE, [f for f in whole.features if not f.derived]
    offered = {
        f.name: f.label
        for f in features
        if f.name == own
        or (1 < len(f.levels) <= MOST_ARMS and f.cuts is None)
        or view.recipe.column(f.name).cuts
    }
    shown = [_select(f"{id}-column", "Treatment or exposure", {_NONE: "None"} | offered, own, 190)]
    if arms := whole.study.arms:
        allocation = "randomised" if arms.randomised else "observed"
        others = entries({f.name: f.label for f in features if f.name != own})
        shown += [
            _select(f"{id}-control", "Control", {x: x for x in arms.names}, arms.control, 150),
            _select(f"{id}-allocation", "Allocation", _ALLOCATION, allocation, 150),
            dmc.MultiSelect(
                id=f"{id}-prespecified",
                label="Subgroups named beforehand",
                data=others,
                value=list(arms.prespecified),
                placeholder="" if arms.prespecified else "None",
                searchable=True,
                size="xs",
                miw=220,
            ),
        ]
    return toolbar(*shown)


def register(app: Dash, id: str) -> None:
    """Add the callbacks of `controls`."""

    def amended(view: View, **fields: Any) -> Recipe | None:
        said = view.recipe.treatment
        return changed(view.recipe, treatment=changed(said, **fields)) if said else None

    @edit(app, Input(f"{id}-column", "value"))
    def choose_column(view: View, name: str | None) -> Recipe | None:
        said = view.recipe.treatment
        if name is None or name == (said.column if said else _NONE):
            return None
        # Nothing says that a column which is picked by hand was randomised.
        chosen = None if name == _NONE else Treatment(name, randomised=False)
        return changed(view.recipe, treatment=chosen)

    @edit(app, Input(f"{id}-control", "value"))
    def choose_control(view: View, name: str | None) -> Recipe | None:
        arms = view.whole.study.arms
        return amended(view, control=name) if arms and name not in (None, arms.control) else None

    @edit(app, Input(f"{id}-allocation", "value"))
    def choose_allocation(view: View, value: str | None) -> Recipe | None:
        return amended(view, randomised=value == "randomised") if value else None

    @edit(app, Input(f"{id}-prespecified", "value"))
    def choose_subgroups(view: View, names: list[str] | None) -> Recipe | None:
        return None if names is None else amended(view, prespecified=names)

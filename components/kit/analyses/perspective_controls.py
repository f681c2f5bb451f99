"""Controls that several views of a perspective share. Live views draw them, from the cohort."""

import json
from itertools import product
from typing import Any

from dash import Dash, Input, State
from dash.development.base_component import Component

from ceda_core.analysis.factors import rank
from ceda_core.columns import Feature
from ceda_core.errors import CedaError
from components.kit.choices import about
from components.kit.live.area import live
from components.kit.live.view import View
from components.kit.selects import select

EVERY = "{}"
"""The row that fixes no feature, and so holds every sub-collection."""


def chosen(id: str) -> Input:
    """The value of a control that a live view draws."""
    return Input(id, "value", allow_optional=True)


def kept(id: str) -> State:
    """The same for the view that draws it, so that drawing it again keeps the choice."""
    return State(id, "value", allow_optional=True)


def wide_select(id: str, label: str, labels: dict[str, str], value: str, **props: Any) -> Component:
    """A choice of one entry, which can be searched if there are many."""
    return select(id, label, labels, value, searchable=len(labels) > 12, w=300, **props)


def other_features(view: View) -> list[Feature]:
    """The features that can be tested within the perspective's sub-collections."""
    taken = {*view.recipe.perspective, *view.whole.study.unsearched}
    return [f for f in view.whole.features if f.name not in taken and not f.derived]


def usable(view: View, *names: str | None) -> list[str]:
    """The named features. Those that explain most stand in for any that are not on offer."""
    offered = [feature.name for feature in other_features(view)]
    if len(offered) < len(names):
        raise CedaError("Too few features are left beside the perspective's. Use more columns.")
    if set(names) <= set(offered):
        return list(map(str, names))
    best = view.result(rank, scope="whole", max_order=1, permutations=0).table["features"]
    spare = (name for (name,) in best if name in offered and name not in names)
    return [name if name in offered else next(spare) for name in names]


def rows(view: View, *, own: bool = True) -> dict[str, str]:
    """The titles of a perspective's rows and columns, by the JSON of the levels that they fix.

    With `own`, the header's sub-collection is a row too.
    """
    whole, names = view.whole, view.recipe.perspective
    titles = {EVERY: "Every sub-collection"}
    for along in reversed(names) if len(names) > 1 else ():
        fixed = [name for name in names if name != along]
        for levels in product(*(whole.feature(name).levels for name in fixed)):
            shared = "; ".join(whole.describe(fixed, levels))
            key = json.dumps(dict(zip(fixed, levels, strict=True)))
            titles[key] = f"{shared}, along {whole.feature(along).label}"
    if own and view.recipe.subcollection:
        titles[_own(view)] = f"Only {'; '.join(whole.describe(names, view.recipe.subcollection))}"
    return titles


def _own(view: View) -> str:
    """The row that holds the header's sub-collection alone, or all if it has none."""
    recipe = view.recipe
    return json.dumps(dict(zip(recipe.perspective, recipe.subcollection or (), strict=False)))


def within(view: View, row: str | None) -> dict[str, str]:
    """The levels that a row fixes. Until one is chosen, it is the header's sub-collection's row."""
    if row in rows(view):
        return json.loads(row or EVERY)
    recipe = view.recipe
    return dict(zip(recipe.perspective[:-1], recipe.subcollection or (), strict=False))


def register_row_picker(app: Dash, name: str, *, own: bool = False) -> None:
    """Fill `live_area(f"{name}-rows")` with the control `f"{name}-row"`, if there are rows.

    It starts at the row of the header's sub-collection or, with `own`, at that one alone.
    """

    @live(app, f"{name}-rows")
    def show(view: View) -> Component | None:
        entries = rows(view, own=own)
        if len(entries) == 1:
            return None
        value = _own(view) if own else json.dumps(within(view, None))
        header = about(view.recipe.perspective, view.recipe.subcollection)
        return wide_select(f"{name}-row", "Follow", entries, value, **header)

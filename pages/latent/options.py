"""The page's options, and the results that follow from them."""

from copy import copy

import dash_mantine_components as dmc
from dash import Dash, Input, State
from dash.development.base_component import Component

from ceda_core.analysis.latent import (
    CrossValidation,
    LatentFeatures,
    fit_formulas,
    validate_formulas,
)
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from components.kit.analyses.pins import pin_button
from components.kit.blocks import toolbar
from components.kit.live.area import live, live_area
from components.kit.live.edits import changed
from components.kit.live.view import View
from components.kit.selects import segments

_CONTROLS = (("latent-profile", "value"), ("latent-ranks", "checked"), ("latent-expected", "value"))
INPUTS = tuple(Input(*control, allow_optional=True) for control in _CONTROLS)
STATES = tuple(State(*control, allow_optional=True) for control in _CONTROLS)


def layout() -> Component:
    """The controls."""
    profiles = {"guarded": "Short formulas (guarded)", "published": "Any length (as published)"}
    return toolbar(
        segments("latent-profile", profiles),
        dmc.Switch(id="latent-ranks", label="Use ranks", checked=False, mb=6),
        live_area("latent-classes"),
    )


def _expectations(view: View) -> dict[str, str]:
    """The labels of the columns that could hold expected survival, by name."""
    if not view.whole.response.has_time:
        return {}
    columns = view.review.columns
    return {c.name: c.label for c in columns if c.kind == "number" and c.role != "response"}


def register(app: Dash) -> None:
    """Offer expected survival where the response is a time."""

    @live(app, "latent-classes")
    def show(view: View) -> Component | None:
        if not (columns := _expectations(view)):
            return None
        return dmc.Select(
            id="latent-expected",
            label="Compare survival with",
            placeholder="The horizon",
            data=[{"value": name, "label": f"Expected: {text}"} for name, text in columns.items()],
            clearable=True,
            searchable=True,
            size="xs",
            w=260,
        )


class LatentSearch:
    """The search that the values of `INPUTS` or `STATES` ask for."""

    def __init__(self, view: View, profile: str | None, ranks: bool, expected: str | None) -> None:
        self.expected = expected if expected and expected in _expectations(view) else None
        self.view = _following(view, _searched(view.recipe, self.expected))
        self._options = {
            "profile": profile or "guarded",
            "expected": self.expected,
            "ranks": bool(ranks),
            "seed": view.recipe.search.seed,
        }

    @property
    def recipe(self) -> Recipe:
        """The recipe of the searched cohort."""
        return self.view.recipe

    def fit(self) -> LatentFeatures:
        """The formulas."""
        return self.view.result(fit_formulas, scope="sub", **self._options)

    def pin(self, figure: str) -> Component:
        """The button that pins one of this search's figures."""
        own = {k: v for k, v in self._options.items() if k != "seed" and v is not None}
        return pin_button(self.view, figure, options=own)

    def fit_if_any(self) -> LatentFeatures | None:
        """The same, or None where the verdict at the top of the page already says why not."""
        try:
            return self.fit()
        except CedaError:
            return None

    def validation(self) -> CrossValidation | None:
        """Their validation, as far as it has got."""
        return self.view.partial(validate_formulas, scope="sub", **self._options)


def _searched(recipe: Recipe, expected: str | None) -> Recipe:
    """The recipe with expected survival in the cohort, even if that column is no feature.

    Derived features are dropped where they can be, so that adding one repeats no validation.
    """
    if expected is not None:
        recipe = recipe.with_column(expected, use=True)
    splitting = recipe.perspective if recipe.subcollection else ()
    derived = [spec for spec in recipe.derived if spec.name in splitting]
    return changed(recipe, derived=derived, perspective=splitting)


def _following(view: View, recipe: Recipe) -> View:
    """A view of another recipe, whose jobs and progress are those of this one."""
    twin = copy(view)
    for cached in ("review", "whole", "chosen"):
        vars(twin).pop(cached, None)
    twin.recipe = recipe
    return twin

"""Lists of the cohort's features, for a picker that is part of a page's layout.

A picker that a live view drew would arrive after the views that follow it, and so have each of them
rendered twice.
"""

from collections.abc import Iterable
from typing import Any

from dash import Dash, Input, Output
from dash.exceptions import PreventUpdate

from ceda_core.analysis.searching import searchable
from ceda_core.columns import Feature
from ceda_core.errors import CedaError
from components.kit.live.state import STATE
from components.kit.live.view import View
from components.kit.selects import entries


def feature_options(features: Iterable[Feature]) -> list[Any]:
    """Features as the entries of a list."""
    return entries({feature.name: feature.label for feature in features})


def offer_features(app: Dash, id: str, *, searched: bool = False) -> None:
    """Keep the features in this Select or MultiSelect. Mantine drops a choice that has gone.

    With `searched`, covariates and the treatment are left out, as a search leaves them.
    """

    @app.callback(Output(id, "data"), Input(STATE, "data"))
    def offer(state: Any) -> list[Any]:
        try:
            cohort = View(state).cohort
            return feature_options((searchable(cohort) if searched else cohort).features)
        except CedaError:
            raise PreventUpdate from None  # The page's views say what is wrong.

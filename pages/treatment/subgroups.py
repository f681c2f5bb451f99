"""The forest plot, and the effect by baseline risk."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.searching import ALPHA
from ceda_core.analysis.treatment import (
    ArmEffects,
    arm_effects,
    effect_differences,
    risk_bands,
    subgroup_effects,
)
from ceda_core.plots.treatment import bands_forest, subgroups_forest
from components.kit.analyses.search import group_options
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import empty_state
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.treatment.shared import for_each_arm

_ODDS = (
    "The plot shows odds ratios, since risk ratios come nearer to 1 wherever the risk is high. "
    "The download has both."
)


def forest_layout() -> Component:
    """The card."""
    return card(
        "The effect in each subgroup",
        "Compare each interval with the dotted line of the overall effect. One that crosses the "
        "dashed line of no effect does not show that the treatment fails there.",
        live_area("treatment-forest"),
        actions=[
            dmc.Switch(id="treatment-tests", label="Interaction p-values", checked=True, size="xs"),
            download_button("treatment-forest-csv"),
        ],
    )


def bands_layout() -> Component:
    """The card."""
    return card(
        "The effect by prognosis",
        "Patients are banded by the baseline risk or mean that their features predict (in "
        "brackets), from a model that knows neither their arm nor their own outcome.",
        live_area("treatment-bands"),
        actions=[download_button("treatment-bands-csv")],
    )


def _reading(view: View, overall: ArmEffects, levels: pd.DataFrame) -> str:
    """The verdict is the search's, so a p-value that disagrees with it gets a line."""
    words = (
        f"An interaction p-value asks whether the {overall.terms.model_scale} differs between a "
        "feature's levels, and allows for the number of features (Holm)."
    )
    unplanned = levels[(levels["p_adjusted"] <= ALPHA) & ~levels["prespecified"].astype(bool)]
    if unplanned.empty:
        return words
    found = view.result(effect_differences, **group_options(view.recipe)).table
    confirmed = {name for features in found["features"] for name in features}
    if len(alone := unplanned["label"][~unplanned["feature"].isin(confirmed)].unique()):
        words += (
            f" The search under “For whom” does not confirm {text.listing(alone, last=' or ')}: it "
            "also holds the other features equal, and allows for every threshold."
        )
    return words


def register(app: Dash) -> None:
    """Add the callbacks of both cards."""

    @live(app, "treatment-forest", Input("treatment-tests", "checked"))
    def show_forest(view: View, tests: bool) -> Any:
        overall, levels = view.result(arm_effects), view.result(subgroup_effects)
        figures = for_each_arm(
            view,
            overall,
            "subgroups",
            "Forest plot",
            lambda row: subgroups_forest(overall.terms, row, levels, p_values=tests),
            tests=bool(tests),
        )
        lines = [_ODDS] * (overall.terms.scale.tested != "ratio")
        lines += [_reading(view, overall, levels)] if tests else []
        return [html.P(" ".join(lines)), *figures]

    @download(app, "treatment-forest-csv")
    def save_forest(view: View) -> tuple[str, Content]:
        return "treatment-subgroups.csv", summary(view).arms(view.result(subgroup_effects))

    @live(app, "treatment-bands")
    def show_bands(view: View) -> Any:
        overall = view.result(arm_effects)
        terms, bands = overall.terms, view.result(risk_bands, seed=view.recipe.search.seed)
        if bands.empty:
            why = "It needs features, enough events, and patients who were not chosen by outcome."
            return empty_state("No baseline can be estimated", why, icon="treatment")
        reading = "Under one ratio for all, patients at higher risk usually gain or lose more."
        figures = for_each_arm(
            view, overall, "bands", "By prognosis", lambda row: bands_forest(terms, row, bands)
        )
        return [html.P(reading) if terms.scale.multiplies else None, *figures]

    @download(app, "treatment-bands-csv")
    def save_bands(view: View) -> tuple[str, Content]:
        seed = view.recipe.search.seed
        bands = view.result(risk_bands, seed=seed)
        return "treatment-by-baseline.csv", summary(view).arms(bands, seed)

"""The figure that each result's `plot` draws."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from ceda_core.analysis.factors.pairs import Associations
from ceda_core.analysis.groups.categories import Groups
from ceda_core.analysis.groups.extremes import in_leading_order
from ceda_core.analysis.landscape.clustering import Landscape
from ceda_core.analysis.regression.comparison import Comparison
from ceda_core.analysis.regression.model import Regression
from ceda_core.analysis.treatment.result import TreatmentEffects
from ceda_core.display import figure_of
from ceda_core.errors import CedaError
from ceda_core.plots import (
    associations,
    censoring,
    curves,
    effects,
    expansion,
    forest,
    interactions,
    landscape,
    latent,
    perspectives,
    ranking,
    reliability,
    sites,
    synthesis,
    tables,
    treatment,
    tried,
    validation,
)

# Each is registered for the type of its first argument.
for _draw in (
    associations.cross_heatmap,
    censoring.censoring_heatmap,
    censoring.sensitivity_figure,
    censoring.times_histogram,
    curves.curves_figure,
    effects.effects_forest,
    expansion.expansion_figure,
    interactions.joint_risks_figure,
    landscape.landscape_figure,
    latent.plane,
    perspectives.risks_figure,
    ranking.curve_figure,
    ranking.ranking_figure,
    reliability.noise_figure,
    sites.following_forest,
    sites.funnel_figure,
    synthesis.odds_figure,
    tables.contingency_heatmap,
    tried.tried_figure,
    validation.validation_figure,
):
    figure_of.register(_draw)


@figure_of.register
def _associations(result: Associations, most: int = 60) -> go.Figure:
    return associations.mce_heatmap(result, result.closest(most))


@figure_of.register
def _groups(result: Groups, most: int = 5) -> go.Figure:
    top = pd.concat([in_leading_order(result.table, sign).head(most) for sign in "+-"])
    return forest.groups_forest(top, result.overall.risk[0], result.measure)


@figure_of.register
def _landscape(result: Landscape, **options: Any) -> go.Figure:
    return landscape.landscape_figure(result.bands(**options))


@figure_of.register
def _regression(result: Regression) -> go.Figure:
    if result.problem:
        raise CedaError(f"The model is not estimable, so it has no figure. {result.problem}")
    return effects.terms_forest(result.table.dropna(subset="ratio"), result.effect)


@figure_of.register
def _comparison(result: Comparison) -> go.Figure:
    return _regression(result.regression)


@figure_of.register
def _treatment(
    result: TreatmentEffects, arm: str | None = None, p_values: bool = True
) -> go.Figure:
    rows = {row["arm"]: row for row in result.overall.to_dict("records")}
    if arm is not None and arm not in rows:
        raise CedaError(f"`arm` must be one of {', '.join(rows)}, not {arm!r}.")
    row = rows[arm or next(iter(rows))]
    return treatment.subgroups_forest(result.terms, row, result.forest, p_values=p_values)

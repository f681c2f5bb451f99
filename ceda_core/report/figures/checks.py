"""The figures that check a finding: against chance, in other patients, and under censoring."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import work
from ceda_core.analysis.factors import noise_check
from ceda_core.analysis.groups import groups_tried, validate
from ceda_core.analysis.landscape import synthesise
from ceda_core.analysis.latent import LatentFeatures, fit_formulas, validate_formulas
from ceda_core.analysis.options import SearchOptions
from ceda_core.errors import CedaError
from ceda_core.plots import latent
from ceda_core.plots.reliability import noise_figure
from ceda_core.plots.synthesis import odds_figure
from ceda_core.plots.tried import tried_figure
from ceda_core.plots.validation import validation_figure
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.ledger import Mask
from ceda_core.report.disclosure.pictures import coarse_cloud, pooled_bars
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.summaries import HIDDEN
from ceda_core.report.figures.kinds import POOLED, Kind, Sketch, redraw_bars
from ceda_core.report.findings import admitted_top

_MOST_MARKS = 40
"""Each group that a figure marks leaves the ledger less room for the tables."""
_WITHHELD = "Single patients are withheld: each class has its median and quartiles. "
_TRAINING = "These patients also chose the formulas, so even noise would separate them."


def _noise(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    if not release.admit_table(pin.features, "outcomes"):
        return None
    check = work.reuse(noise_check, release.cohort, features=pin.features, seed=recipe.search.seed)
    return noise_figure(check), "The uncertainty left, against what chance alone would leave."


def _tried(release: Release, recipe: Recipe, _pin: Pin) -> Sketch:
    search = SearchOptions.of(recipe.search)
    tried, top = (
        work.reuse(groups_tried, release.cohort, search=search),
        admitted_top(release, search),
    )
    caption = "All groups are grey, and the strongest confirmed are marked."
    if release.limit:
        if not release.total("risk"):
            return None
        marks = tried.groups.table.head(_MOST_MARKS)
        found = replace(tried.groups, table=marks[~release.hidden_groups(marks)])
        tried = replace(coarse_cloud(tried, release.limit), groups=found)
        caption += " The grey is coarser among small groups, so that it gives no small count."
    return tried_figure(tried, top), caption


def _validation(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    share, search = float(pin.options.get("share", 0.3)), SearchOptions.of(recipe.search)
    result = work.reuse(validate, release.cohort, share=share, search=search)
    if result.checked.empty:
        raise CedaError("No group can be checked.")
    caption = f"Groups that were found without {share:.0%} of the patients, and checked in those."
    if not release.limit:
        return validation_figure(result), caption
    marks = result.checked.head(_MOST_MARKS)
    marks = marks[~release.within(result.new).hidden_groups(marks)]
    if marks.empty or not release.total("risk"):
        return None
    # The hover text has each group's counts where it was found too.
    figure = validation_figure(replace(result, table=marks))
    caption += f" Of the {_MOST_MARKS} strongest, those that reveal no small count are drawn."
    return figure.update_traces(hovertext=None, hoverinfo="skip"), caption


def _odds(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    options: dict[str, Any] = pin.model_dump(include={"order", "branches"})
    for side in ("higher", "lower"):
        cuts = str(pin.options.get(f"{side}_cuts", "")).split()
        options |= {side: pin.options.get(side), f"{side}_cuts": list(map(int, cuts)) or None}
    options |= {"cross_fit": bool(pin.options.get("cross_fit", True))}
    result = work.reuse(
        synthesise, release.cohort, **options, search=SearchOptions.of(recipe.search)
    )
    caption, table = (
        "Patients by the number of groups of each direction that they are in.",
        result.table,
    )
    # Those whom no fold placed come first.
    sizes = np.bincount(result.cells + 1, minlength=len(table) + 1)
    hidden = release.hidden_rows(result.cells + 1, "risk", last=list(-sizes))[1:]
    if not (hidden := hidden & (sizes[1:] > 0)).any():
        return odds_figure(result), caption
    if not sizes[1:][~hidden].any():
        return None
    figures = table.select_dtypes("number").mask(pd.Series(hidden, table.index), axis=0)
    figure = odds_figure(replace(result, table=table.assign(**figures)))
    texts = figure.data[0].text
    return figure.update_traces(text=np.where(hidden.reshape(texts.shape), HIDDEN, texts)), caption


def _latent(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    cohort = release.cohort.without(f.name for f in release.cohort.features if f.derived)
    options = {name: pin.options.get(name) for name in ("profile", "expected", "ranks")}
    fit = work.reuse(fit_formulas, cohort, **options, seed=recipe.search.seed)
    if pin.figure == "latent-stability":
        validation = work.reuse(validate_formulas, cohort, **options, seed=recipe.search.seed)
        caption = "How often each feature entered y1. Those of the formula are ticked."
        return latent.stability(validation, fit.formulas[0]), caption
    side = np.full(cohort.n, -1)
    side[fit.classes.members] = fit.classes.event
    if not release.admit_all(side, "size"):
        return None
    draw = _plane if pin.figure == "latent" else _estimate
    return draw(release, fit, [side == 0, side == 1])


def _plane(release: Release, fit: LatentFeatures, _classes: list[Mask]) -> tuple[go.Figure, str]:
    figure, caption = latent.plane(fit), f"The dashed line is the cut-off of y1. {_TRAINING}"
    if not release.limit:
        return figure, caption
    for trace, event in zip(figure.data, (False, True), strict=True):
        trace.update(name=trace.name.partition(f" ({latent.MOST_POINTS:,} of")[0], hoverinfo="skip")
        trace.update(y=[int(event)], marker={"size": 12, "opacity": 1})
        trace.customdata = trace.hovertemplate = None
        for letter, formula in zip("xy", fit.formulas, strict=False):
            scores = fit.scores[formula.name][fit.classes.event == event]
            low, middle, high = np.nanquantile(scores, [0.25, 0.5, 0.75])
            bars = {"array": [high - middle], "arrayminus": [middle - low]}
            trace.update(
                {letter: [middle], f"error_{letter}": bars | {"color": trace.marker.color}}
            )
    return figure, _WITHHELD + caption


def _estimate(release: Release, fit: LatentFeatures, classes: list[Mask]) -> tuple[go.Figure, str]:
    figure, caption = latent.estimate(fit), f"Every formula votes by its side. {_TRAINING}"
    if not release.limit:
        return figure, caption
    middles, bar = np.array(figure.data[0].x), np.zeros(release.cohort.n, np.intp)
    bar[fit.classes.members] = np.digitize(fit.scores["R"], (middles[1:] + middles[:-1]) / 2)
    for trace, members in zip(figure.data, classes, strict=True):
        redraw_bars(trace, pooled_bars(release, members, bar, len(middles)) / members.sum())
    if all(any(trace.y) for trace in figure.data):
        return figure, caption + POOLED
    alone = replace(fit, formulas=fit.formulas[:1], scores=fit.scores.assign(y1=fit.scores["R"]))
    marks = _plane(release, alone, classes)[0]
    marks.layout.shapes, marks.layout.xaxis = figure.layout.shapes, figure.layout.xaxis
    return marks, _WITHHELD + caption


KINDS = {
    "noise": Kind("Null histogram", _noise),
    "tried": Kind("Every group tried", _tried),
    "validation": Kind("As expected, and among new patients", _validation),
    "odds": Kind("Odds table", _odds),
    "latent": Kind("Patients by latent feature", _latent),
    "latent-estimate": Kind("Generalized estimate by class", _latent),
    "latent-stability": Kind("Stability of the chosen features", _latent),
}

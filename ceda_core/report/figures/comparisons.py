"""The figures that compare features with each other, and sub-collections or sites."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ceda_core import text, work
from ceda_core.analysis.factors import associations, cross_table
from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.perspectives import effect_across, interactions, rank_subcollections
from ceda_core.analysis.sites import follow_findings
from ceda_core.errors import CedaError
from ceda_core.plots.associations import cross_heatmap, drawable, mce_heatmap, network_figure
from ceda_core.plots.effects import effects_forest, terms_forest
from ceda_core.plots.interactions import joint_risks_figure, panels_figure
from ceda_core.plots.perspectives import drops_heatmap, ranks_figure
from ceda_core.plots.sites import following_forest, funnel_figure
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.summaries import HIDDEN
from ceda_core.report.figures.kinds import LEFT_OUT, Kind, Sketch
from ceda_core.report.tables.ratios import admitted_model
from ceda_core.report.tables.sites import admitted_sites

_MOST_TERMS = 30


def _ratios(release: Release, recipe: Recipe, _pin: Pin) -> Sketch:
    model = admitted_model(release, release.cohort.names, recipe.search.seed)
    if model is None or model.fitted.problem:
        raise CedaError("The model is not estimable.")
    fitted, terms = model.fitted, [line.term for line in model.lines if line.term]
    if not (shown := [term for term in terms if term["ratio"] != HIDDEN]):
        return None
    known = pd.DataFrame(shown).dropna(subset="ratio")
    caption = f"{text.capitalised(fitted.effect.plural)} with 95% intervals. {fitted.holding}."
    caption += f" The {_MOST_TERMS} clearest are drawn." * (len(known) > _MOST_TERMS)
    figure = terms_forest(known.nsmallest(_MOST_TERMS, "p_value").sort_index(), fitted.effect)
    return figure, caption + LEFT_OUT * (len(shown) < len(terms))


def _associations(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    result = work.reuse(associations, release.cohort)
    if release.limit:  # With more digits, an entropy would give the cells of a small table.
        result = replace(result, matrix=result.matrix.round(2))
    if pin.figure == "network":
        if (links := drawable(result.links(float(pin.options.get("threshold", 1))))).empty:
            raise CedaError("No pair is linked.")
        figure, caption = network_figure(result, links), "A thicker line is a closer association."
    else:
        centre = str(pin.options["centre"]) if "centre" in pin.options else None
        if centre not in (None, *result.matrix.index):
            raise CedaError("That feature has gone.")
        figure = mce_heatmap(result, result.closest(int(pin.options.get("most", 60)), centre))
        caption = "Mutual conditional entropy (MCE): 1 if unrelated, 0 if each gives the other."
    return figure.update_traces(hovertext=None, hoverinfo="skip"), caption


def _cross(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    if not release.admit_table(pin.features, "size"):
        return None
    figure = cross_heatmap(cross_table(release.cohort, pin.features))
    return figure, "Each cell gives patients, and their share of the row."


def _effects(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    if len(pin.features) != 1:
        raise CedaError("An effect is of one feature.")
    if not release.admit_table([*pin.across, *pin.features], "risk"):
        return None
    result = work.reuse(
        effect_across, release.cohort, feature=pin.features[0], perspective=pin.across
    )
    held = "with the other features held equal" if result.adjusted_for else "as observed"
    return effects_forest(
        result
    ), f"The effect in each sub-collection with its 95% interval, {held}."


def _interactions(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    joint = pin.figure == "joint"
    if not release.admit_table([*pin.across, *pin.features], "risk" if joint else "outcomes"):
        return None
    options = recipe.search.model_dump(exclude={"max_order"})
    options |= {"features": pin.features, "perspective": pin.across}
    result = work.reuse(interactions, release.cohort, **options)
    if joint:
        return joint_risks_figure(result), "Each combination of levels, with its 95% interval."
    return panels_figure(result), (
        "Each panel simulates a category's uncertainty, as observed and as if it were like its "
        "sub-collection. The less the two overlap, the more reliable the difference."
    )


def _drops(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    options = recipe.search.model_dump(include={"max_order", "seed"})
    result = work.reuse(rank_subcollections, release.cohort, perspective=pin.across, **options)
    result = result.row(
        {name: str(pin.options[name]) for name in pin.across if name in pin.options}
    )
    if result.drops.empty:
        raise CedaError("No sub-collection can be searched.")
    if pin.figure == "ranks":
        return ranks_figure(result), "A hollow marker is a rank that chance could have given."
    # A drop over its share is the sub-collection's entropy, which may rest on a small count.
    if pin.shares and not release.admit_table(pin.across, "outcomes"):
        return None
    caption = "How much uncertainty each feature removes beyond chance. A dot marks a major factor."
    return drops_heatmap(result, pin.shares), caption


def _by(pin: Pin) -> Any:
    return pin.options.get("by")


def _funnel(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    result, omitted = admitted_sites(release, _by(pin))
    if len(result.table) < 2:
        return None
    caption = (
        f"Each {result.label} against what its case mix predicts. The outer limits allow for their "
        "number." + " Those that would reveal a small count are left out." * omitted
    )
    return funnel_figure(result), caption


def _following(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    search, finding = SearchOptions.of(recipe.search), str(pin.options.get("finding", ""))
    result = work.reuse(follow_findings, release.cohort, by=_by(pin), search=search)
    if (finding := finding or next(iter(result.compared), "")) not in result.compared:
        raise CedaError("There is no such finding.")
    (_, features, inside, against), sites = result.compared[finding], result.sites
    side, names = np.select([against, inside], [0, 1], -1), [*features, _by(pin) or ""]
    rows = result.by_site[result.by_site["finding"] == finding]
    if not release.admit_all(side, "risk", features):
        return None
    told = [
        release.admit_all(
            np.where(sites.codes == sites.levels.index(site), side, -1), "risk", names
        )
        for site in rows["site"]
    ]
    caption = f"The effect in each {result.label} and in all together, with 95% intervals."
    figure = following_forest(replace(result, by_site=rows[told]), finding)
    return figure, caption + LEFT_OUT * (not all(told))


KINDS = {
    "ratios": Kind("Regression on all features", _ratios),
    "network": Kind("Network of associated features", _associations),
    "associations": Kind("Associations between features", _associations),
    "cross": Kind("Patients", _cross, raw=True),
    "effects": Kind("Effect", _effects),
    "joint": Kind("{measure}", _interactions),
    "panels": Kind("Interaction panels", _interactions),
    "drops": Kind("Adjusted drops", _drops),
    "ranks": Kind("Ranks of the features", _drops),
    "funnel": Kind("Funnel plot", _funnel),
    "sites": Kind("A finding from site to site", _following),
}

"""The figures that check a finding: against chance, in other patients, and under censoring."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import plotly.graph_objects as go

from ceda_core import work
from ceda_core.analysis.factors import noise_check
from ceda_core.analysis.groups import groups_tried, validate
from ceda_core.analysis.landscape import synthesise
from ceda_core.analysis.latent import fit_formulas, validate_formulas
from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.survival import censoring_table, follow_up
from ceda_core.errors import CedaError
from ceda_core.plots import censoring, latent
from ceda_core.plots.reliability import noise_figure
from ceda_core.plots.synthesis import odds_figure
from ceda_core.plots.tried import tried_figure
from ceda_core.plots.validation import validation_figure
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.release import Release
from ceda_core.report.figures.kinds import LEFT_OUT, Kind, Sketch
from ceda_core.report.findings import top_groups
from ceda_core.report.tables.follow_up import admitted_sensitivity


def _noise(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    if not release.admit_table(pin.features, "outcomes"):
        return None
    check = work.reuse(noise_check, release.cohort, features=pin.features, seed=recipe.search.seed)
    return noise_figure(check), "The uncertainty left, against what chance alone would leave."


def _tried(release: Release, recipe: Recipe, _pin: Pin) -> Sketch:
    search = SearchOptions.of(recipe.search)
    tried, top = (work.reuse(f, release.cohort, search=search) for f in (groups_tried, top_groups))
    return tried_figure(tried, top), "All groups are grey, and the strongest confirmed are marked."  # type: ignore[arg-type]


def _validation(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    share, search = float(pin.options.get("share", 0.3)), SearchOptions.of(recipe.search)
    result = work.reuse(validate, release.cohort, share=share, search=search)
    if result.checked.empty:
        raise CedaError("No group can be checked.")
    caption = f"Groups that were found without {share:.0%} of the patients, and checked in those."
    return validation_figure(result), caption


def _odds(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    options: dict[str, Any] = pin.model_dump(include={"order", "branches"})
    for side in ("higher", "lower"):
        cuts = str(pin.options.get(f"{side}_cuts", "")).split()
        options |= {side: pin.options.get(side), f"{side}_cuts": list(map(int, cuts)) or None}
    options |= {"cross_fit": bool(pin.options.get("cross_fit", True))}
    result = work.reuse(
        synthesise, release.cohort, **options, search=SearchOptions.of(recipe.search)
    )
    return odds_figure(
        result
    ), "Patients by the number of groups of each direction that they are in."


def _sensitivity(release: Release, recipe: Recipe, _pin: Pin) -> Sketch:
    result, rows = admitted_sensitivity(release, recipe)
    if result.table.empty:
        raise CedaError("There is no finding to test.")
    caption = (
        "Each line runs from the censored faring better (left) to worse (right). The large mark is "
        "the usual estimate, and the line below a group's is the other patients'."
    )
    caption += LEFT_OUT * (len(rows) < len(result.table))
    return (
        (censoring.sensitivity_figure(replace(result, table=rows)), caption) if len(rows) else None
    )


def _latent(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    cohort = release.cohort.without(f.name for f in release.cohort.features if f.derived)
    options = {name: pin.options.get(name) for name in ("profile", "expected", "ranks")}
    fit = work.reuse(fit_formulas, cohort, **options, seed=recipe.search.seed)
    training = "These patients also chose the formulas, so even noise would separate them."
    if pin.figure == "latent":
        return latent.plane(fit), f"The dashed line is the cut-off of y1. {training}"
    if pin.figure == "latent-estimate":
        return latent.estimate(fit), f"Every formula votes by its side. {training}"
    validation = work.reuse(validate_formulas, cohort, **options, seed=recipe.search.seed)
    caption = "How often each feature entered y1. Those of the formula are ticked."
    return latent.stability(validation, fit.formulas[0]), caption


def _censoring(title: str, draw: Callable[[Any], go.Figure], caption: str, *, seeded: bool) -> Kind:
    def sketch(release: Release, recipe: Recipe, _pin: Pin) -> Sketch:
        if seeded:
            return draw(
                work.reuse(censoring_table, release.cohort, seed=recipe.search.seed)
            ), caption
        return draw(work.reuse(follow_up, release.cohort)), caption

    return Kind(title, sketch, exact=True)


_NO_TEST = (
    "The time that was not seen is filled in as if the two were independent. It tests nothing."
)
KINDS = {
    "noise": Kind("Null histogram", _noise),
    "tried": Kind("Every group tried", _tried, exact=True),
    "validation": Kind("As expected, and among new patients", _validation, exact=True),
    "odds": Kind("Odds table", _odds, exact=True),
    "latent": Kind("Patients by latent feature", _latent, exact=True),
    "latent-estimate": Kind("Generalized estimate by class", _latent, exact=True),
    "latent-stability": Kind("Stability of the chosen features", _latent),
    "sensitivity": Kind("{measure} under dependent censoring", _sensitivity),
    "times": _censoring(
        "Event and censoring times",
        censoring.times_histogram,
        "Dashed lines end the time bins.",
        seeded=False,
    ),
    "weights": _censoring(
        "Redistribution weights",
        censoring.redistribution_heatmap,
        "Each row is one patient, as an example, and adds up to 100%.",
        seeded=False,
    ),
    "censoring": _censoring(
        "Censoring time by event time", censoring.censoring_heatmap, _NO_TEST, seeded=True
    ),
    "censoring-entropies": _censoring(
        "Simulated rescaled CEs", censoring.censoring_distributions, _NO_TEST, seeded=True
    ),
}

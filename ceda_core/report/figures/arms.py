"""The figures of one arm against the control."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.treatment import (
    ArmEffects,
    arm_effects,
    effect_differences,
    risk_bands,
    subgroup_effects,
)
from ceda_core.analysis.treatment.pairs import arm_pairs
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import is_measure
from ceda_core.errors import CedaError
from ceda_core.plots import treatment
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.pictures import coarse_effects, pooled_bars
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.treatment import hidden_effects
from ceda_core.report.figures.kinds import LEFT_OUT, POOLED, Kind, Sketch, redraw_bars

_MOST_GROUPS = 12
_Draw = Callable[[Release, Recipe, Pin, ArmEffects, Any], Sketch]


def _of_arm(title: str, draw: _Draw, **more: Any) -> Kind:
    """`draw` is also given the overall effects, and the row of the pin's arm."""

    def sketch(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
        overall = work.reuse(arm_effects, release.cohort)
        terms, own = overall.terms, _own(overall.table, pin)
        if hidden_effects(release, own).any():
            return None
        row = own.to_dict("records")[0]
        drawn = draw(release, recipe, pin, overall, row)
        versus = f"{terms.name(row['arm'])} against {terms.name(terms.control)}"
        return drawn and (drawn[0], f"{versus}. {drawn[1]}")

    return Kind(title, sketch, **more)


def _own(table: pd.DataFrame | None, pin: Pin) -> pd.DataFrame:
    if (
        table is None
        or table.empty
        or (rows := table[table["arm"] == pin.options.get("arm")]).empty
    ):
        raise CedaError("There is nothing of this arm to draw.")
    return rows


def _admitted(release: Release, recipe: Recipe, rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    hidden = hidden_effects(release, rows, recipe.search.seed)
    return rows[~hidden], LEFT_OUT * bool(hidden.any())


def _by_level(cohort: Cohort, _recipe: Recipe, _pin: Pin) -> pd.DataFrame:
    return work.reuse(subgroup_effects, cohort)


def _banded(cohort: Cohort, recipe: Recipe, _pin: Pin) -> pd.DataFrame:
    return work.reuse(risk_bands, cohort, seed=recipe.search.seed)


def _subgroups(release: Release, recipe: Recipe, pin: Pin, overall: ArmEffects, row: Any) -> Sketch:
    levels = _own(_by_level(release.cohort, recipe, pin), pin)
    caption = "Compare each 95% interval with the dotted line of the overall effect."
    if most := int(pin.options.get("rows", 0)):
        place = levels.groupby("feature", sort=False).ngroup()
        fits = (place.value_counts().sort_index() + 1).cumsum() <= most
        kept = place.map(fits) | levels["prespecified"].astype(bool)
        levels, caption = (
            levels[kept],
            caption + " The first features are drawn." * (not kept.all()),
        )
    levels, omitted = _admitted(release, recipe, levels)
    tests = bool(pin.options.get("tests", True))
    figure = treatment.subgroups_forest(overall.terms, row, levels, p_values=tests)
    return (figure, caption + omitted) if len(levels) else None


def _bands(release: Release, recipe: Recipe, pin: Pin, overall: ArmEffects, row: Any) -> Sketch:
    bands = _own(_banded(release.cohort, recipe, pin), pin)
    bands, omitted = _admitted(release, recipe, bands)
    caption = f"Patients are banded by a model that knows neither their arm nor outcome.{omitted}"
    return (treatment.bands_forest(overall.terms, row, bands), caption) if len(bands) else None


def _found(release: Release, recipe: Recipe, pin: Pin, overall: ArmEffects, row: Any) -> Sketch:
    found = work.reuse(effect_differences, release.cohort, search=SearchOptions.of(recipe.search))
    if pin.figure == "chance":
        caption = "With one effect for all, every group stays inside its band in 19 studies of 20."
        tried = _own(found.tried, pin)
        if release.limit:
            step = min(np.ceil(100 * (release.limit + 1) / row["n"]) / 100, 0.5)
            tried = coarse_effects(tried, step)
            caption += " The marks are rounded, so that none gives a count."
        return treatment.chance_figure(overall.terms, tried), caption
    groups, omitted = _admitted(release, recipe, _own(found.table, pin).head(_MOST_GROUPS))
    caption = (
        f"Found post hoc. The marker is the effect to expect, and the ring as observed.{omitted}"
    )
    return (treatment.found_forest(overall.terms, row, groups), caption) if len(groups) else None


def _balance(release: Release, _recipe: Recipe, pin: Pin, overall: ArmEffects, _row: Any) -> Sketch:
    cohort, rows = release.cohort, _own(overall.balance, pin)
    arm = [cohort.study.arms.feature.name] if cohort.study.arms else []
    # A difference in a category is one more equation about its cells.
    shown = [
        is_measure(cohort.feature(name)) or release.admit_table([*arm, name], "size")
        for name in rows["feature"]
    ]
    caption = "Weights should bring every dot left of the line." + LEFT_OUT * (not all(shown))
    return (treatment.balance_figure(rows[shown]), caption) if any(shown) else None


def _overlap(release: Release, _recipe: Recipe, pin: Pin, overall: ArmEffects, row: Any) -> Sketch:
    bars = _own(overall.overlap, pin)
    figure = treatment.overlap_figure(overall.terms, bars)
    caption = "Patients can be compared only where both arms have some."
    if not release.limit:
        return figure, caption
    [pair] = (p for p in work.reuse(arm_pairs, release.cohort).pairs if p.arm == row["arm"])
    assert pair.propensity is not None
    bar, own = np.digitize(pair.propensity, bars["low"].iloc[1:]), release.within(pair.cohort)
    for trace, side, sign in zip(figure.data, (pair.treated, ~pair.treated), (1, -1), strict=True):
        redraw_bars(trace, sign * pooled_bars(own, side, bar, len(bars)) / side.sum())
        if not any(trace.y):
            return None
    return figure, f"{caption} Those who were compared are drawn.{POOLED}"


KINDS = {
    "subgroups": _of_arm("The effect in each subgroup", _subgroups, needs=_by_level),
    "bands": _of_arm("The effect by prognosis", _bands, needs=_banded),
    "treatment-groups": _of_arm("Groups in which the effect differs", _found),
    "chance": _of_arm("All groups against chance", _found),
    "balance": _of_arm("Balance of the arms", _balance),
    "overlap": _of_arm("Overlap of the arms", _overlap, raw=True),
}

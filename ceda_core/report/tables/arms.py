"""The tables of a treatment: each arm against the control, in all patients and in groups."""

from functools import partial
from typing import Any

import pandas as pd

from ceda_core import text, work
from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.treatment import (
    ArmEffects,
    Terms,
    arm_effects,
    effect_differences,
    subgroup_effects,
)
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.report.disclosure.release import Release, together
from ceda_core.report.disclosure.summaries import HIDDEN
from ceda_core.report.disclosure.treatment import LABELS, hidden_effects
from ceda_core.report.parts import Table
from ceda_core.report.tables.results import Figures, over


def compared(cohort: Cohort) -> ArmEffects | None:
    """The overall effects, if there are arms and they can be compared."""
    try:
        return work.reuse(arm_effects, cohort) if cohort.study.arms else None
    except CedaError:
        return None


def _admitted(release: Release, table: pd.DataFrame) -> pd.DataFrame:
    shown = table.astype(object)
    shown.loc[hidden_effects(release, table), ~shown.columns.isin(LABELS)] = HIDDEN
    return shown


def _sides(figures: Figures) -> None:
    nouns = {**figures.measure.tallied, "n": "patients"}
    for side in ("arm", "control"):
        name = side.capitalize()
        columns = {f"{side}_{column}": f"{name}, {noun}" for column, noun in nouns.items()}
        figures.add(f"{name}: {' / '.join(nouns.values())}", over, **columns)


def _effect(figures: Figures, name: str, title: str, write: Any) -> None:
    ends = {name: title, f"{name}_low": f"{title}, 95% from", f"{name}_high": f"{title}, 95% to"}
    figures.add(f"{title} (95% CI)", write, **ends)


def _ratio(figures: Figures, terms: Terms, column: str = "ratio", title: str = "") -> None:
    write = text.ratio if terms.scale.multiplies else terms.measure.difference
    _effect(figures, column, text.capitalised(title or terms.scale.name), write)


def _control(terms: Terms) -> str:
    note = f"The control is {terms.name(terms.control)}."
    if not terms.randomised:
        return f"{note} The arms were not randomised, and the estimates are doubly robust."
    return note + f" Estimates hold {terms.adjusted_for} equal." * bool(terms.adjusted_for)


def effects(release: Release, overall: ArmEffects) -> Table:
    """Each arm's outcome, and its difference and ratio against the control's."""
    terms, table = overall.terms, _admitted(release, overall.table)
    measure = terms.measure
    figures = Figures(table, measure, {"Arm": list(map(terms.name, table["arm"]))})
    _sides(figures)
    if measure.is_absolute:
        figures.estimate("risk", f"Arm: {measure.noun}", interval=False)
        figures.estimate("control_risk", f"Control: {measure.noun}", interval=False)
        if terms.scale.multiplies:
            _effect(figures, "difference", "Difference", measure.difference)
    _ratio(figures, terms)
    figures.add(text.p_heading(), text.p_value, p_value=text.p_heading())
    caption = f"{measure.title}, by {terms.label}"
    later = " Ratios and tests also use later events." * release.cohort.response.has_time
    return figures.made("Treatment effect", caption, _control(terms) + later)


def _arm(terms: Terms, table: pd.DataFrame) -> list[str]:
    several = table["arm"].nunique() > 1
    return [f" ({terms.name(arm)})" * several for arm in table["arm"]]


def subgroups(release: Release, overall: ArmEffects) -> Table | None:
    """The effect at each level of each feature."""
    if (levels := work.reuse(subgroup_effects, release.cohort)).empty:
        return None
    terms, table = overall.terms, _admitted(release, levels)
    names = [
        f"{label}{', prespecified' * bool(planned)}{arm}"
        for label, planned, arm in zip(
            levels["label"], levels["prespecified"], _arm(terms, levels), strict=True
        )
    ]
    table["p_adjusted"] = (
        levels["p_adjusted"].astype(object).mask(levels.duplicated(["arm", "feature"]), "")
    )
    # A feature's hidden levels become one row, since the name of a rare one could point to someone.
    hidden = table[table["n"] == HIDDEN].groupby(["arm", "feature"])["level"]
    table = table.assign(name=names)
    table.update(hidden.transform(lambda own: together(list(own))))
    table = table.drop_duplicates(["arm", "feature", "level"])
    labels = {"Feature": list(table["name"]), "Level": list(table["level"])}
    figures = Figures(table, terms.measure, labels)
    _sides(figures)
    _ratio(figures, terms, terms.scale.tested, terms.model_scale)
    test = f"Interaction {text.p_heading()}"
    figures.add(test, text.p_value, p_adjusted=test)
    note = (
        f"{_control(terms)} The tests allow for the number of features (Holm). A subgroup that is "
        "not marked as prespecified is exploratory."
    )
    caption = f"The effect of {terms.label} in each subgroup"
    return figures.made(
        "Effect by subgroup", caption, note, nested=True, most=60, section="Supplement"
    )


def groups(release: Release, overall: ArmEffects, search: SearchOptions) -> Table | None:
    """The groups in which the search found another effect."""
    found = work.reuse(effect_differences, release.cohort, search=search)
    if found.table.empty:
        return None
    terms, table = overall.terms, _admitted(release, found.table)
    # A hidden row's place between its neighbours would bound its figures, so it goes last.
    table = table.sort_values("n", key=lambda n: n == HIDDEN, kind="stable")
    names = [
        " + ".join(each) + arm
        for each, arm in zip(table["conditions"], _arm(terms, table), strict=True)
    ]
    figures = Figures(table, terms.measure, {"Patients with": names})
    _sides(figures)
    _ratio(figures, terms, "expected_ratio", f"Expected {terms.scale.name}")
    _ratio(figures, terms)
    figures.add("Returns", text.roughly, returns="Returns")
    test = partial(text.shuffled_p, least=found.tests["least_p"].max())
    figures.add(text.p_heading(), test, p_value=text.p_heading())
    note = f"{_control(terms)} The expected effect and the test allow for the search."
    caption = f"Groups in which the effect of {terms.label} differs, found post hoc"
    return figures.made("Treatment groups", caption, note, most=15)

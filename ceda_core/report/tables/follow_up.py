"""For a time to an event: how follow-up ended, the log-rank tests, and dependent censoring."""

from collections.abc import Sequence

import pandas as pd

from ceda_core import text, work
from ceda_core.analysis.survival import (
    HOLDS,
    HOLDS_IF_ALIKE,
    REVERSES,
    Sensitivity,
    censoring_sensitivity,
    follow_up,
)
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.report.disclosure.curves import curves_test
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.summaries import HIDDEN
from ceda_core.report.parts import Table
from ceda_core.report.tables.ratios import Model

_VERDICTS = {
    HOLDS: "Holds throughout",
    HOLDS_IF_ALIKE: "Holds if censoring acts alike in both",
    REVERSES: "Can reverse",
}


def checks(release: Release, sets: Sequence[Sequence[str]], model: Model | None) -> Table:
    """The length of follow-up, early censoring, and the tests of some features' curves."""
    cohort, ended = release.cohort, work.reuse(follow_up, release.cohort)
    response = ended.response
    lost = response.observed.codes == len(response.categories)
    told = release.total("risk") and all(release.admit(each, "size") for each in (lost, ~lost))
    rows = {
        "Median follow-up, by reverse Kaplan-Meier": response.about(ended.median)
        if text.defined(ended.median)
        else "not reached",
        f"Censored before {response.when(response.horizon)}": text.count(ended.lost)
        if told
        else HIDDEN,
    }
    for features in sets:
        name, p_value = curves_test(release, features, None)
        label = " and ".join(cohort.feature(each).label for each in features)
        if text.defined(p_value):
            rows[f"{name}, by {label}"] = text.p_is(p_value)
    if model and text.defined(model.fitted.ph_p_value):
        rows["Proportional hazards in the Cox model"] = text.p_is(model.fitted.ph_p_value)
    note = "The tests use all follow-up, and do not allow for the search that chose a feature."
    frame = pd.DataFrame(list(rows.items()), columns=["Item", "Value"])
    return Table.of("Follow-up", "Follow-up, censoring and tests", note, frame, labels=2)


def admitted_sensitivity(release: Release, recipe: Recipe) -> tuple[Sensitivity, pd.DataFrame]:
    """The check under dependent censoring, and those of its rows that may be shown."""
    result = work.reuse(censoring_sensitivity, release.cohort, **recipe.search.model_dump())
    return result, result.table[~release.hidden_groups(result.table)]


def dependent_censoring(release: Release, recipe: Recipe) -> Table | None:
    """The top findings if the censored fared better or worse. None where that cannot be checked."""
    try:
        result, table = admitted_sensitivity(release, recipe)
    except CedaError:
        return None
    measure = release.cohort.response.measure
    rows = [
        (
            " + ".join(row["conditions"]),
            _VERDICTS.get(row["verdict"], text.UNDEFINED),
            *(measure.interval(min(row[c]), max(row[c])) for c in ("risks", "rest_risks")),
        )
        for row in table.to_dict("records")
    ]
    headings = ["Patients with", "Their direction", measure.heading, "In the other patients"]
    taus = text.between(*(text.number(result.taus[at], 2) for at in (0, -1)))
    note = (
        f"Copula-graphic estimates (Frank copula) for Kendall's tau of {taus} between event and "
        "censoring times. The ranges show that assumption alone, not sampling error."
    )
    caption = f"{measure.title} if censored patients fared better or worse"
    frame = pd.DataFrame(rows, columns=headings)
    return Table.of("Dependent censoring", caption, note, frame, labels=2, section="Supplement")

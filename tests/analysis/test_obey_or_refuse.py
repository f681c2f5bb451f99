"""Every public analysis follows each part of a study, or says why it cannot."""

import inspect
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.analysis.latent.selection import make_selection
from ceda_core.cohort.study import Arms, RepeatedRows, Study
from tests.confounded import KINDS, confounded, prepared

FEATURES = ("real", "proxy", "grade", "n0")

COMPARING = {
    "atypical": lambda c: ceda.atypical(c).table,
    "beyond": lambda c: ceda.beyond(c, ["n0"]).table,
    "censoring_sensitivity": lambda c: ceda.censoring_sensitivity(c).table,
    "code_ids": lambda c: ceda.code_ids(c).table,
    "compare": lambda c: ceda.compare(c).table,
    "compare_parts": lambda c: ceda.compare_parts(c, "n0").table,
    "compare_perspectives": lambda c: ceda.compare_perspectives(c, "proxy", "real").table,
    "compare_sites": lambda c: ceda.compare_sites(c, "n0").table,
    "contingency": lambda c: ceda.contingency(c, ["proxy"]).rows,
    "effect_across": lambda c: ceda.effect_across(c, "proxy", "real").table,
    "expand": lambda c: ceda.expand(c, ["real"], ["proxy"]).base.rows,
    "findings": lambda c: pd.DataFrame({"text": [ceda.findings(c).text]}),
    "groups_tried": lambda c: ceda.groups_tried(c).table,
    "follow_findings": lambda c: ceda.follow_findings(c, "n0").table,
    "interactions": lambda c: ceda.interactions(c, ["real", "proxy"]).table,
    "landscape": lambda c: ceda.landscape(c).table,
    "major_categories": lambda c: ceda.major_categories(c).table,
    "noise_check": lambda c: ceda.noise_check(c, ["proxy"])._preview(),
    "patient_codes": lambda c: ceda.patient_codes(c, {"real": "1"}),
    "patient_finder": lambda c: ceda.patient_finder(c).landscape.table,
    "perspectives": lambda c: ceda.perspectives(c).table,
    "rank": lambda c: ceda.rank(c).table,
    "rank_censoring": lambda c: ceda.rank_censoring(c).table,
    "rank_subcollections": lambda c: ceda.rank_subcollections(c, "n0").table,
    "regress": lambda c: ceda.regress(c).table,
    "risk_curve": lambda c: ceda.risk_curve(c, "proxy").table,
    "side_by_side": lambda c: pd.concat(
        panel.bands.landscape.table if panel.bands else pd.DataFrame({"note": [panel.note]})
        for panel in ceda.side_by_side(c, "n0", ["0", "1"])
    ),
    "stability": lambda c: ceda.stability(c, 3, ()).table,
    "survival_curves": lambda c: ceda.survival_curves(c, ["proxy"]).table,
    "synthesise": lambda c: ceda.synthesise(c).table,
    "treatment_effects": lambda c: ceda.treatment_effects(with_arms(c)).overall,
    "validate": lambda c: ceda.validate(c).table,
}
"""The analyses that compare the outcomes of patients, each with the table that a user reads."""
DESCRIBING = {
    "associations": lambda c: ceda.associations(c).table,
    "censoring_table": lambda c: ceda.censoring_table(c).table,
    "cross_table": lambda c: ceda.cross_table(c, ["proxy", "grade"]).table,
    "follow_up": lambda c: ceda.follow_up(c).weights,
}
"""These compare no outcomes between patients, so there is nothing to hold equal."""
TIMED = {
    "censoring_sensitivity",
    "censoring_table",
    "follow_up",
    "rank_censoring",
    "survival_curves",
}
CASES = [
    (name, kind)
    for name in COMPARING
    for kind in KINDS
    if name not in TIMED or kind in ("timed", "competing")
]


@cache
def cohort_of(kind, adjust=None):
    return prepared(confounded(np.random.default_rng(0), 600, 1.2), kind, FEATURES, adjust)


def with_arms(cohort):
    """The cohort as a trial of a feature that does nothing."""
    arm = cohort.feature("n0")
    arms = Arms(arm, arm.levels, arm.levels[0], randomised=True, prespecified=())
    return replace(cohort, study=replace(cohort.study, arms=arms))


def outcome_of(analysis, cohort):
    """The table, or the refusal in words."""
    try:
        return analysis(cohort)
    except ceda.CedaError as error:
        return str(error)


def test_every_public_analysis_is_listed():
    functions = {name: getattr(ceda, name) for name in ceda.__all__}
    of_a_cohort = {
        name
        for name, function in functions.items()
        if inspect.isfunction(function) and "cohort" in inspect.signature(function).parameters
    }
    assert of_a_cohort - {"prepare_like", "split"} == {*COMPARING, *DESCRIBING}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "kind"), CASES)
def test_covariates_change_the_result_or_are_named_in_a_refusal(name, kind):
    plain = outcome_of(COMPARING[name], cohort_of(kind))
    adjusted = outcome_of(COMPARING[name], cohort_of(kind, ("age",)))
    if isinstance(adjusted, str):
        assert "adjusted for age" in adjusted or adjusted == plain
    else:
        assert not adjusted.equals(plain)


DESIGNS = {
    "weights": ceda.Design(weights="weight"),
    "clusters": ceda.Design(cluster="person"),
    "survey": ceda.Design(weights="weight", strata="stratum", cluster="site"),
}
RESPONSES = {
    "yes/no": "ill",
    "number": "marker",
    "competing": ceda.TimeToEvent(time="first", status="cause", event=[1], competing=[2]),
}
INFERRED = "low$|high$|^p(_|$)|_p$|[pq]_value"
"""The columns that rest on a variance, which is all that clusters alone can change."""
COUNTING = {"cross_table", "patient_codes"}
"""These only count people, or list them."""


@cache
def cohort_under(design, kind, adjust=None):
    """Everyone has two rows, and those in whom `real` does harm have the larger weights."""
    rng = np.random.default_rng(0)
    table = confounded(rng, 500, 1.4).rename_axis("person").reset_index()
    table["marker"] = table["age"] / 10 + table["real"] + rng.normal(size=500)
    table["weight"] = rng.uniform(1, 2, 500) + (table["real"] == table["ill"])
    table["site"], table["stratum"] = table["person"] % 60, table["person"] % 4
    response, named = RESPONSES[kind], design.columns if design else ()
    columns = [*FEATURES, *(adjust or ()), *named, *getattr(response, "sources", [response])]
    twice = table.loc[table.index.repeat(2), columns]
    return ceda.prepare(twice, response, FEATURES, adjust=adjust, design=design, rows="separate")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "kind", "adjust"),
    [
        ("clusters", "number", None),
        ("weights", "competing", None),
        ("survey", "yes/no", ("age",)),
    ],
)
@pytest.mark.parametrize("name", sorted({*COMPARING, *DESCRIBING} - COUNTING))
def test_a_design_changes_the_result_or_is_named_in_a_refusal(name, design, kind, adjust):
    analysis = (COMPARING | DESCRIBING)[name]
    followed = outcome_of(analysis, cohort_under(DESIGNS[design], kind, adjust))
    if isinstance(followed, str) and "design" in followed:
        return
    plain = outcome_of(analysis, cohort_under(None, kind, adjust))
    if isinstance(followed, str):
        assert followed == plain
    elif design != "clusters" or not followed.filter(regex=INFERRED).empty:
        assert not followed.equals(plain)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted({*COMPARING, *DESCRIBING} - TIMED))
def test_a_case_control_study_is_never_told_of_a_risk(name):
    cohort = cohort_under(ceda.Design(case_control=True), "yes/no")
    table = outcome_of((COMPARING | DESCRIBING)[name], cohort)
    cells = [table] if isinstance(table, str) else table.to_numpy().ravel()
    assert not re.findall(r"(?i).{0,40}\brisk.{0,20}", " | ".join(map(str, cells)))


@pytest.mark.parametrize("name", [*COMPARING, *DESCRIBING])
def test_repeated_rows_get_no_p_value(name):
    cohort = replace(cohort_of("timed"), study=Study(RepeatedRows("id", 600, 300)))
    result = outcome_of((COMPARING | DESCRIBING)[name], cohort)
    if isinstance(result, str):
        assert "id repeats" in result
    else:
        assert result.filter(regex="^p(_|$)|_p$|p_value").isna().all(axis=None)


@pytest.mark.parametrize("kind", KINDS)
def test_the_parts_of_a_cohort_and_a_second_file_keep_the_covariates(kind):
    cohort, other = cohort_of(kind, ("age",)), confounded(np.random.default_rng(1), 200)
    for part in (*ceda.split(cohort, ["n0"]).values(), ceda.prepare_like(cohort, other)):
        [covariate] = part.study.covariates
        assert (covariate.name, len(covariate.codes)) == ("age", part.n)


@pytest.mark.parametrize(
    ("response", "columns"),
    [
        ({"columns": ["ill"]}, ["ill"]),
        (
            ceda.TimeToEvent(time="first", status="cause", event=[1], competing=[2]),
            ["first", "cause"],
        ),
    ],
)
def test_a_report_says_what_it_holds_equal_and_drops_what_goes_with_it(response, columns, tmp_path):
    table = confounded(np.random.default_rng(0), 1500, 1.2)
    used = table[[*FEATURES, "age", *columns]]
    report = ceda.make_report(used, ceda.Recipe(response=response, adjust=["age"]))
    report.save(tmp_path / "report.html")
    report.save(tmp_path / "report.xlsx")
    assert "djusted for age" in (tmp_path / "report.html").read_text()
    groups = pd.read_excel(tmp_path / "report.xlsx", "Confirmed groups", engine="calamine").to_csv()
    assert "real" in groups
    assert "proxy" not in groups


def test_a_formula_refuses_a_design():
    with pytest.raises(ceda.CedaError, match="cannot follow this study's design"):
        make_selection(cohort_under(DESIGNS["weights"], "yes/no"), "guarded", None, False, 0)


def test_a_formula_refuses_covariates():
    with pytest.raises(ceda.CedaError, match="adjusted for age"):
        make_selection(cohort_of("yes/no", ("age",)), "guarded", None, False, 0)

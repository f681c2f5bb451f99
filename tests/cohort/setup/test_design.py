"""Trials, surveys, sites and case-control studies are offered, recorded and named."""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core import CedaError, Design, Recipe, Treatment
from ceda_core.cohort.review import review
from ceda_core.recipe import Categories

N = 300
rng = np.random.default_rng(0)
PLAIN = pd.DataFrame({"age": rng.normal(60, 9, N), "ill": [1, 0, 0] * (N // 3)})
RECIPE = Recipe(response=Categories(columns=("ill",)))
SIGNS = {
    "survey": (
        {"final_weight": rng.lognormal(8, 1, N), "stratum": rng.integers(1, 6, N)},
        "weighted by final_weight, 5 strata in stratum",
    ),
    "sites": ({"centre": rng.choice(list("ABCDEFGH"), N)}, "the same centre (8 sites)"),
    "case-control": ({"trio": np.arange(N) // 3 % 7 * 1000 + np.arange(N) // 3}, "share of cases"),
}


def offer(table, recipe, kind):
    return next(question for question in review(table, recipe).setup if question.key == kind)


@pytest.mark.parametrize("kind", SIGNS)
def test_an_offer_never_blocks_and_its_answer_reaches_the_findings_and_the_report(kind):
    table, said = PLAIN.assign(**SIGNS[kind][0]), SIGNS[kind][1]
    question = offer(table, RECIPE, kind)
    assert question.open and not question.blocks

    yes = Recipe.model_validate_json(question.answers[0].applied(RECIPE).model_dump_json())
    cohort = ceda.build(table, yes)
    assert offer(table, yes, kind).chosen == 0
    assert said in repr(cohort) and said in ceda.findings(cohort, max_order=1).text
    assert said in ceda.make_report(table, yes).methods

    no = offer(table, yes, kind).answers[-1].applied(yes)
    assert offer(table, no, kind).chosen == len(question.answers) - 1
    declined = ceda.build(table, no)
    assert [note.brief for note in declined.study.notes] == ["unweighted"] * (kind == "survey")
    assert declined.response.sampling is None


def test_a_body_weight_and_an_uneven_treatment_are_no_signs():
    table = PLAIN.assign(
        weight=rng.normal(75, 15, N),
        birth_weight=rng.normal(3300, 500, N),
        treatment=rng.random(N) < 0.1,
    )
    assert ceda.prepare(table, "ill").notes == ()


def test_a_script_names_the_design_whose_columns_are_no_features():
    table = PLAIN.assign(w=rng.random(N), s=rng.integers(0, 4, N), rx=rng.integers(0, 2, N))
    design, arm = Design(weights="w", strata="s"), Treatment("rx", control=0, randomised=True)
    cohort = ceda.prepare(table, "ill", design=design, treatment=arm)
    assert cohort.names == ("age", "rx") and cohort.notes == ()
    assert (cohort.study.design, cohort.study.arms.control) == (design, "0")
    assert ceda.split(cohort, ["rx"])["0",].study.notes == cohort.study.notes
    with pytest.raises(CedaError, match="no column 'wt'"):
        ceda.prepare(table, "ill", design=Design(weights="wt"))
    with pytest.raises(CedaError, match="`design` must be a `Design`"):
        ceda.prepare(table, "ill", design="w")

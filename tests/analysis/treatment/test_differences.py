"""The search for patients in whom the effect differs, judged by what the user reads."""

import numpy as np
import pytest
import statsmodels.api as sm

import ceda_core as ceda
from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.treatment import arm_effects, chance, effect_differences, risk_bands
from ceda_core.demos import DEMOS
from ceda_core.report import findings
from ceda_core.report.disclosure import Summaries
from tests.trials import FEATURES, RESPONSES, TRUTHS, baseline, prepared, risks, trial


def simulated(seed=0, **truth):
    return trial(np.random.default_rng(seed), **truth)


def overlap(members, truth):
    return (members & truth).sum() / (members | truth).sum()


@pytest.mark.parametrize("kind", RESPONSES)
@pytest.mark.parametrize("effect", [-1.5, 1.5], ids=["benefit", "harm"])
def test_a_group_of_two_conditions_is_found_in_either_direction(kind, effect):
    who = TRUTHS["under two conditions"][1]
    table = simulated(n=3000, effect=effect, who=who)
    result = ceda.treatment_effects(prepared(table, kind))
    top, none = result.table.iloc[0], result.terms.scale.none
    assert result.p_value < 0.05 and top["features"] == ("x0", "b0") and top["returns"] > 0.8
    assert overlap(result.members(table)[0], who(table)) > 0.7
    assert top["n"] == result.members(table)[0].sum()
    assert top["direction"] == "-+"[effect > 0] and (top["expected_ratio"] > none) == (effect > 0)
    assert set(result.modifiers["features"][:2].sum()) == {"x0", "b0"}


def test_the_statistic_is_the_usual_test_of_a_product_term():
    table = simulated(n=4000, effect=-0.6, who=lambda t: t["b0"] == 1)
    found = effect_differences(prepared(table)).modifiers.set_index("features")
    treated = (table["arm"] == "drug").astype(float)
    columns = table[FEATURES].assign(one=1, treated=treated, product=treated * table["b0"])
    wald = sm.Logit(table["ill"], columns).fit(disp=0).tvalues["product"] ** 2
    assert found["g"][[("b0",)]].item() == pytest.approx(wald, rel=0.1)


def test_the_demo_is_neutral_overall_and_helps_its_group():
    demo = DEMOS["trial"]
    table = demo.table()
    cohort = ceda.build(table, demo.recipe)
    first, second = findings.about_arms(cohort)
    assert first.headline.startswith("New drug made no clear difference")
    assert "Biomarker" in second.headline and "New drug lowered the risk" in second.headline
    assert "post hoc" in second.text
    result = ceda.treatment_effects(cohort)
    assert overlap(result.members(table)[0], table["Biomarker"] >= 60) > 0.7
    top = result.table.iloc[0]
    assert top["ratio"] < top["expected_ratio"] < top["expected_ratio_high"] < 1


def test_only_the_arm_whose_effect_differs_gets_a_group():
    table = simulated(n=4500, effect=-1.5, who=lambda t: t["b0"] == 1, share=1 / 3)
    table.loc[(table["arm"] == "placebo") & (table.index % 2 == 0), "arm"] = "vitamin"
    result = ceda.treatment_effects(prepared(table))
    assert set(result.table["arm"]) == {"drug"} and len(result.tests) == 2


def test_the_picture_and_the_verdict_agree():
    for seed, who in enumerate([None, TRUTHS["above one median"][1]]):
        found = effect_differences(prepared(simulated(seed, effect=-1.5, who=who)))
        outside = found.tried["departure"].abs() > found.tried["chance"]
        assert outside.any() == (found.p_value <= 0.05) == (who is not None)


def test_a_table_that_affords_few_draws_gets_about_the_same_bars(monkeypatch):
    cohort = prepared(simulated(n=2500))

    def bars(seed):
        tried = effect_differences(cohort, SearchOptions(seed=seed)).tried
        each = tried["g"] * (tried["chance"] / tried["departure"]) ** 2
        return each.groupby(tried["order"]).median().tolist()

    one, two = bars(0)
    monkeypatch.setattr(chance, "_DRAWN_SUMS", 2e7)
    assert one + 4 < two
    assert np.mean([*map(bars, range(6))], axis=0) == pytest.approx([one, two], abs=1)


def test_a_download_hides_small_counts():
    table = simulated(n=400)
    table["b0"] = (table.index < 30).astype(int)
    cohort = prepared(table)
    result, summaries = ceda.treatment_effects(cohort), Summaries(cohort, 10)
    shown = summaries.arms(result.forest).table
    # The larger level would give the smaller one away.
    assert (shown.query("feature == 'b0'")[["arm_events", "ratio"]] == "hidden").all(axis=None)
    assert not summaries.arms(arm_effects(cohort).table).altered
    for told in (shown, summaries.arms(risk_bands(cohort)).table):
        told = told[told["n"] != "hidden"]
        counts = told[["arm_events", "control_events"]].to_numpy()
        assert len(told) and not ((counts > 0) & (counts <= 10)).any()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "truth"),
    [
        ("yes/no", {"share": 0.7, "effect": -1.2}),
        ("timed", {"share": 0.3, "lost": (0.1, 1.0)}),
        ("number", {"share": 0.7}),
        ("yes/no", {"sites": 30, "whole": True}),
    ],
)
def test_one_effect_for_all_is_seldom_said_to_differ(kind, truth):
    cohorts = (prepared(simulated(seed, n=800, **truth), kind) for seed in range(40))
    told = [findings.about_arms(cohort)[1].headline for cohort in cohorts]
    assert sum(not headline.startswith("No group is confirmed") for headline in told) <= 5


@pytest.mark.slow
def test_the_effect_to_expect_has_at_most_half_the_bias():
    who, new, errors = TRUTHS["in the top fifth"][1], baseline(np.random.default_rng(0), 20_000), []
    for seed in range(50):
        found = effect_differences(prepared(simulated(seed, effect=-1.2, who=who)))
        if len(top := found.table.head(1).query("direction == '-'")):
            inside = new[found.rules.members(top, new)[0]]
            true = risks(inside, -1.2 * who(inside)).mean() / risks(inside, 0).mean()
            errors.append(np.log(top[["ratio", "expected_ratio"]].to_numpy()[0] / true))
    observed, expected = np.mean(errors, axis=0)
    assert len(errors) > 15 and observed < -0.1 and abs(expected) < abs(observed) / 2

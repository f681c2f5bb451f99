"""Adjustment: against statsmodels, published figures and simulations with a known truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import ceda_core as ceda
from ceda_core.cli import main
from tests.cohorts import allowed
from tests.confounded import KINDS, confounded, prepared


def test_standardised_risks_and_expected_events_are_those_of_a_plain_logistic_model():
    table = confounded(np.random.default_rng(0), 3000)
    rows = ceda.contingency(ceda.prepare(table, "ill", adjust=["grade", "n0"]), ["real"]).rows
    model = smf.logit("ill ~ C(grade) + n0 + real", table).fit(disp=0)
    null = smf.logit("ill ~ C(grade) + n0", table).fit(disp=0).predict()
    for level, row in enumerate(rows.itertuples()):
        mean = model.get_prediction(table.assign(real=level), average=True)
        assert row.adjusted == pytest.approx(mean.predicted, abs=1e-4)
        assert (row.adjusted_low, row.adjusted_high) == pytest.approx(mean.conf_int()[0], abs=1e-3)
        due = null[table["real"] == level].sum()
        assert row.observed_over_expected == pytest.approx(row.events / due, rel=1e-3)


def test_a_drop_is_the_likelihood_that_a_feature_gains_beyond_the_covariates():
    table = confounded(np.random.default_rng(1), 3000)
    ranking = ceda.rank(ceda.prepare(table, "ill", adjust=["grade"]), 1, permutations=0)
    null, full = (smf.logit(f"ill ~ C(grade){x}", table).fit(disp=0).llf for x in ("", "+ real"))
    assert ranking.entropy == pytest.approx(-null / 3000, rel=1e-4)
    assert ranking.row(("real",))["ce_drop"] == pytest.approx((full - null) / 3000, rel=0.03)


@pytest.mark.parametrize("kind", ["yes/no", "timed", "competing"])
def test_standardised_risks_cover_the_truth(kind):
    rng, covered = np.random.default_rng(2), []
    horizon = {"horizon": 1.0} if kind != "yes/no" else {}
    big = confounded(rng, 200_000, censoring=False)
    truth = ceda.contingency(prepared(big, kind, ["real"], **horizon), ["real"]).rows["risk"]
    for _ in range(40):
        table = confounded(rng, 800)
        # The old are mostly in one level, whose crude risk is then far too high.
        level = rng.random(800) < expit(2 * (table["age"] - 60) / 10)
        table = confounded(rng, 800, age=table["age"], real=level.astype(int))
        cohort = prepared(table, kind, ["real"], adjust=["age"], **horizon)
        rows = ceda.contingency(cohort, ["real"]).rows
        covered += [*((rows["adjusted_low"] <= truth) & (truth <= rows["adjusted_high"]))]
    assert np.mean(covered) >= 0.88


def test_flchain_men_against_women(data_dir):
    death = ceda.TimeToEvent(time="futime", status="death", event=[1])
    cohort = ceda.prepare(ceda.read_table(data_dir / "flchain.csv"), death, ["sex"], adjust=["age"])
    [men] = ceda.regress(cohort).table.to_dict("records")
    # In R: coxph(Surv(futime, death) ~ sex + ns(age, df = 4), flchain)
    assert men["crude_ratio"] == pytest.approx(1.0878, abs=1e-4)
    for prefix in "adjusted_", "":
        figures = [men[prefix + name] for name in ("ratio", "low", "high")]
        assert figures == pytest.approx([1.507, 1.382, 1.642], abs=1e-3)


def test_nhanes_widowed_against_never_married(data_dir):
    table = ceda.read_table(data_dir / "nhanes_adults.csv.gz")
    cohort = ceda.prepare(table, "Diabetes", ["MaritalStatus"], adjust=["Age", "Gender"])
    terms = ceda.regress(cohort).table.set_index("term")[["crude_ratio", "adjusted_ratio"]]
    ratios = terms.loc["Widowed vs Divorced"] / terms.loc["NeverMarried vs Divorced"]
    assert ratios.tolist() == pytest.approx([4.97, 1.07], abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "runs"), [(500, 60), (5000, 24), (50_000, 3)])
def test_what_only_goes_with_a_covariate_is_seldom_found(kind, n, runs):
    rng, factors, groups = np.random.default_rng([3, n]), 0, 0
    for _ in range(runs):
        cohort = prepared(confounded(rng, n, effect=0), kind, adjust=["age"])
        factors += (ceda.rank(cohort, 2).table["role"] != "chance").any()
        groups += not ceda.major_categories(cohort, 2).table.empty
    assert max(factors, groups) <= allowed(runs)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["yes/no", "timed"])
def test_a_modest_true_factor_is_found_and_little_rides_on_it(kind):
    rng, found, riders, pairs = np.random.default_rng(4), 0, 0, 0
    for _ in range(30):
        cohort = prepared(confounded(rng, 3000, effect=np.log(1.5)), kind, adjust=["age"])
        ranking, groups = ceda.rank(cohort, 2), ceda.major_categories(cohort, 2).table
        found += ranking.row(("real",))["role"] == "major"
        pairs += ranking.table["role"].isin(["concurrent", "interaction"]).any()
        riders += any(features != ("real",) for features in groups["features"])
    assert found >= 24 and max(riders, pairs) <= allowed(30, 0.1)


@pytest.mark.parametrize("kind", ["yes/no", "timed"])
def test_a_protective_drug_given_to_the_old_is_a_lower_risk_group(kind):
    rng = np.random.default_rng(5)
    age = rng.normal(60, 10, 4000)
    drug = (rng.random(4000) < expit((age - 60) / 4)).astype(int)
    table = confounded(rng, 4000, effect=-0.7, age=age, real=drug)
    crude, adjusted = (
        ceda.major_categories(prepared(table, kind, ["real"], adjust=adjust)).table
        for adjust in (None, ["age"])
    )
    assert dict(zip(crude["levels"], crude["direction"], strict=True))["1",] == "+"
    assert dict(zip(adjusted["levels"], adjusted["direction"], strict=True))["1",] == "-"


def test_an_interaction_is_found_under_adjustment():
    rng = np.random.default_rng(6)
    a, b = rng.integers(0, 2, (2, 3000))
    table = confounded(rng, 3000, effect=1, real=a ^ b).assign(a=a, b=b)
    ranking = ceda.rank(ceda.prepare(table, "ill", ["a", "b", "proxy"], adjust=["age"]), 2)
    assert ranking.row(("a", "b"))["role"] == "interaction"


def test_a_change_in_the_mix_of_outcomes_is_found_under_adjustment():
    rng = np.random.default_rng(7)
    table = confounded(rng, 3000, effect=0)
    stroke = rng.random(3000) < 0.3 + 0.4 * table["real"]
    table["what"] = np.where(table["ill"], np.where(stroke, "Stroke", "Bleed"), "None")
    ranking = ceda.rank(ceda.prepare(table, "what", ["real", "proxy"], adjust=["age"]), 1)
    assert ranking.selected["features"].tolist() == [("real",)]


def test_something_can_add_beyond_seven_covariates():
    rng = np.random.default_rng(8)
    others = pd.DataFrame(rng.normal(size=(1500, 6))).add_prefix("c")
    table = confounded(rng, 1500).join(others)
    cohort = ceda.prepare(table, "ill", ["age", "real", "proxy", *others])
    found = ceda.beyond(cohort, ["age", *others]).table
    assert found.loc[found["adds"], "features"].tolist() == [("real",)]


@pytest.mark.parametrize(
    ("adjust", "message"),
    [
        (["agee"], "Cannot adjust for agee. The table has no column 'agee'"),
        (["ward"], "ward is the same for every patient"),
        (["age", "months"], "months is collinear with age"),
        (["age", "proxy", "both"], "both is collinear with age and proxy"),
        (["age", "town"], r"Adjusting for age and town needs [\d,]+ patients with the event"),
        (["ill"], "ill is part of the response"),
    ],
)
def test_a_covariate_that_cannot_be_used_is_named_with_the_cause(adjust, message):
    table = confounded(np.random.default_rng(9), 300).assign(ward="A")
    table["months"], table["town"] = (12 * table["age"]).round(), [f"t{k % 30}" for k in range(300)]
    table["both"] = table["age"] + table["proxy"]
    with pytest.raises(ceda.CedaError, match=message):
        ceda.prepare(table, "ill", ["proxy"], adjust=adjust)


def test_the_command_and_the_recipe_adjust_as_prepare_does(tmp_path, capsys):
    table = confounded(np.random.default_rng(10), 1500)[["ill", "age", "n0", "proxy", "real"]]
    table.to_csv(file := tmp_path / "patients.csv", index=False)
    expected = ceda.rank(ceda.prepare(table, "ill", adjust=["age", "n0"]), 1).table
    ceda.save_recipe(
        ceda.Recipe(response={"columns": ["ill"]}, adjust=["age", "n0"]), tmp_path / "r"
    )
    for how in ["--response", "ill", "--adjust", "age,n0"], ["--recipe", str(tmp_path / "r")]:
        assert main(["rank", str(file), "--max-order", "1", *how]) == 0
        (tmp_path / "out.csv").write_text(capsys.readouterr().out)
        printed = pd.read_csv(tmp_path / "out.csv")
        assert printed["features"].tolist() == ["real", "proxy"]
        assert printed["ce_drop"].tolist() == pytest.approx(expected["ce_drop"].tolist(), rel=1e-4)


def test_blanks_shared_with_a_covariate_do_not_blur_the_known_levels():
    rng = np.random.default_rng(0)
    table = confounded(rng, 5000)
    table.loc[rng.random(5000) < 0.15, ["age", "real"]] = np.nan
    rows = ceda.contingency(prepared(table, "yes/no", ["real"], ["age"]), ["real"]).rows
    known = ceda.contingency(prepared(table.dropna(), "yes/no", ["real"], ["age"]), ["real"]).rows
    for column in "adjusted", "adjusted_low", "adjusted_high":
        assert rows[column][:2].tolist() == pytest.approx(known[column].tolist(), abs=0.003)

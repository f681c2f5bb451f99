"""Each arm against the control: the figures of real trials, and what stands in their way."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, ndtr
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

import ceda_core as ceda
from ceda_core import CedaError, Treatment
from ceda_core.analysis.treatment import arm_effects, risk_bands, subgroup_effects
from ceda_core.cohort.review import review
from ceda_core.recipe import Categories, RowFilter
from ceda_core.report import findings
from ceda_core.stats.inference.contrasts import holm
from tests.trials import FEATURES, RESPONSES, prepared, trial

COUNTS = ["arm_events", "arm_n", "control_events", "control_n"]
RATIO = ["ratio", "ratio_low", "ratio_high"]


def simulated(seed=0, **truth):
    return trial(np.random.default_rng(seed), **truth)


def colon(data_dir, **more):
    death = ceda.TimeToEvent(time="time", status="status", event=[1], cuts=[730, 1825])
    table = ceda.read_table(data_dir / "colon.csv")
    return ceda.prepare(table, death, treatment=Treatment("rx", control="Obs"), **more)


def indomethacin(data_dir, **more):
    table = ceda.read_table(data_dir / "indo_rct.csv")
    return ceda.prepare(table, "outcome", later="bleed", treatment=Treatment("rx"), **more)


def test_indomethacin_lowers_the_risk_and_is_searched_nowhere(data_dir):
    cohort = indomethacin(data_dir)
    result = ceda.treatment_effects(cohort)
    [row] = result.overall.to_dict("records")
    assert [row[name] for name in COUNTS] == [27, 295, 52, 307]
    assert (row["ratio"], row["nnt"]) == approx((27 / 295 / (52 / 307), 1 / (52 / 307 - 27 / 295)))
    newcombe = confint_proportions_2indep(27, 295, 52, 307, method="newcomb")
    assert (row["difference_low"], row["difference_high"]) == approx(newcombe)
    katz = confint_proportions_2indep(27, 295, 52, 307, method="log", compare="ratio")
    assert (row["ratio_low"], row["ratio_high"]) == approx(katz, abs=0.005)
    assert row["p_value"] == approx(0.005, abs=0.0005)
    assert result.table.empty and not {"bleed", "rx"} & set(result.forest["feature"])
    assert ("rx",) not in set(ceda.rank(cohort, max_order=1).table["features"])
    told = ceda.findings(cohort, max_order=1).cards[0]
    assert "lowered the risk" in told.headline and "9 of 100, against 17 of 100" in told.headline
    assert [picture.filled for picture in told.pictures] == [17, 9]
    assert "Number needed to treat, for one event fewer: 13 (8 to 42)" in told.text


def test_colon_matches_r_and_its_sex_interaction_is_not_confirmed(data_dir):
    cohort = colon(data_dir)
    result = ceda.treatment_effects(cohort)
    assert list(result.overall["arm"]) == ["Lev", "Lev+5FU"]
    row = result.overall.iloc[1]
    # With t = (rx == "Lev+5FU") and without Lev: coxph(Surv(time, status) ~ t)
    assert row[RATIO].tolist() == approx([0.68880, 0.54573, 0.86937], abs=1e-5)
    assert [1 - row["risk"], 1 - row["control_risk"]] == approx([0.63401, 0.52567], abs=1e-5)
    men = result.forest.query("arm == 'Lev+5FU' and feature == 'sex' and level == '1'").iloc[0]
    # coxph(Surv(time, status) ~ t * sex), and the first model with subset = sex == 1
    assert men["p_interaction"] == approx(0.04367, abs=1e-4) and men["p_adjusted"] > 0.5
    assert men[RATIO].tolist() == approx([0.5188853, 0.3654877, 0.7366647], abs=1e-5)
    assert result.table.empty and result.p_value > 0.2
    first, second = findings.about_arms(cohort)
    assert "Lev made no clear difference" in first.headline and "Lev+5FU lowered" in first.headline
    assert second.headline.startswith("No group is confirmed") and "been missed" in second.text
    assert "Lev+5FU" in result.plot(arm="Lev+5FU").to_json()


def test_aspirin_in_the_stroke_trial(data_dir):
    table = ceda.read_table(data_dir / "ist.csv.gz")
    values = {"event": [1, 2], "no_event": [3, 4], "unknown": [0, 8, 9]}
    cohort = ceda.prepare(table, "OCCODE", ["AGE"], treatment=Treatment("RXASP"), **values)
    assert arm_effects(cohort).table.loc[0, COUNTS].tolist() == [6000, 9639, 6125, 9646]


def test_covariates_are_held_equal_as_in_r(data_dir):
    # coxph(Surv(time, status) ~ t + node4 + obstruct)
    row = arm_effects(colon(data_dir, adjust=["node4", "obstruct"])).table.iloc[1]
    assert row[RATIO].tolist() == approx([0.6857139, 0.5430857, 0.8658001], abs=0.001)
    # The mean predictions of glm(y ~ t + pep + train, binomial) with t set for all
    row = arm_effects(indomethacin(data_dir, adjust=["pep", "train"])).table.iloc[0]
    assert [row["risk"], row["control_risk"]] == approx([0.09077849, 0.17062459], abs=1e-4)


def test_a_number_is_compared_by_its_means(data_dir):
    table = ceda.read_table(data_dir / "azpro.csv")
    cohort = ceda.prepare(table, "los", ["age75"], treatment=Treatment("procedure"))
    row = arm_effects(cohort).table.iloc[0]
    assert [row["control_risk"], row["risk"]] == approx([5.160, 13.021], abs=0.001)
    # t.test(los ~ procedure)
    assert [row["ratio_low"], row["ratio_high"]] == approx([7.474164, 8.247685], abs=0.001)
    told = findings.effect(arm_effects(cohort))
    assert "raised the mean los" in told.headline and "risk" not in told.text


def test_no_events_in_an_arm_still_give_an_interval():
    table = simulated(n=200)
    table.loc[table["arm"] == "drug", "ill"] = 0
    result = ceda.treatment_effects(prepared(table))
    row = result.overall.iloc[0]
    assert row["ratio"] == row["ratio_low"] == 0 and row["ratio_high"] < 0.2
    assert row["p_value"] < 0.001 and result.table.empty


def test_a_time_without_events_in_an_arm_is_still_tested():
    table = simulated(n=400)
    table.loc[table["arm"] == "drug", "status"] = 0
    first, second = findings.about_arms(prepared(table, "timed"))
    assert first.headline.startswith("drug lowered") and "Hazard ratio not estimable" in first.text
    assert second.headline.startswith("There are too few")


def test_an_arm_that_was_not_followed_to_the_horizon_has_only_a_bound():
    table = simulated()
    table.loc[table["arm"] == "drug", "time"] /= 3
    plain, adjusted = (arm_effects(prepared(table, "timed", x)).table.iloc[0] for x in (None, "x1"))
    assert adjusted["at_least"] and adjusted["risk"] == plain["risk"] < 0.6
    assert np.isnan(adjusted["difference"]) and adjusted["ratio_low"] > 1


def test_the_forest_counts_each_level_and_keeps_the_prespecified_apart():
    table = simulated()
    forest = subgroup_effects(prepared(table, prespecified=["b2"]))
    assert list(forest["feature"].unique()) == ["b2", *(f for f in FEATURES if f != "b2")]
    counts = table.groupby(["b0", "arm"])["ill"].agg(["sum", "size"]).to_numpy().reshape(2, 4)
    assert forest.query("feature == 'b0'")[COUNTS].to_numpy().tolist() == counts.tolist()
    tests = forest.drop_duplicates("feature")
    assert tests["p_adjusted"].iloc[0] == tests["p_interaction"].iloc[0]
    others = multipletests(tests["p_interaction"][1:], method="holm")[1]
    assert tests["p_adjusted"][1:].tolist() == approx(others.tolist())
    assert holm(np.array([0.01, np.nan, 0.03])).tolist() == approx(
        [0.02, np.nan, 0.03], nan_ok=True
    )


def test_the_forest_draws_the_odds_ratios_that_it_tests():
    result = ceda.treatment_effects(prepared(simulated()), max_order=1)
    rows = result.forest.query("feature == 'b1'")
    a, n, c, m = rows[COUNTS].to_numpy().T
    logs = np.log(a / (n - a) / (c / (m - c)))
    variances = 1 / a + 1 / (n - a) + 1 / c + 1 / (m - c)
    assert rows["odds_ratio"].tolist() == approx(np.exp(logs))
    assert rows["odds_ratio_low"].tolist() == approx(np.exp(logs - 1.96 * variances**0.5), 1e-4)
    woolf = 2 * ndtr(-np.ptp(logs) / variances.sum() ** 0.5)
    assert rows["p_interaction"].tolist() == approx([woolf] * 2, abs=1e-3)
    drawn = result.plot().to_json()
    assert "Odds ratio" in drawn and f"{np.exp(logs[0]):.2f} (" in drawn
    assert "Risk ratio" not in drawn


def test_one_ratio_gives_the_sicker_more_benefit():
    table = simulated(n=8000, effect=-1)
    bands = risk_bands(prepared(table))
    assert bands["n"].sum() == 8000 and bands["control_risk"].is_monotonic_increasing
    assert bands["difference"].iloc[-1] < bands["difference_low"].iloc[0]


@pytest.mark.parametrize("kind", RESPONSES)
def test_a_confounded_exposure_shows_no_effect(kind):
    tables = [simulated(seed, effect=0, confounding=1, lost=(0.1, 0.6)) for seed in range(12)]
    assert arm_effects(prepared(tables[0], kind)).table["p_value"][0] < 1e-3
    results = [arm_effects(prepared(table, kind, randomised=False)) for table in tables]
    told = [findings.effect(result).headline for result in results]
    assert sum("no clear association" in headline for headline in told) >= 10
    differences = pd.concat(result.table for result in results)["difference"]
    assert abs(differences.mean()) < 3 * differences.sem()
    balance = pd.concat(result.balance for result in results).groupby("feature")[
        ["before", "after"]
    ]
    assert balance.mean()["before"].max() > 0.5 and balance.mean()["after"].max() < 0.1


def test_an_exposure_that_works_is_estimated_although_its_outcome_model_is_wrong():
    table = simulated(n=6000, confounding=1)
    table["score"] = 3 * table["x1"] * table["b1"] + 2 * (table["arm"] == "drug") + table["x5"] ** 3
    row = arm_effects(prepared(table, "number", randomised=False)).table.iloc[0]
    assert row["difference_low"] < 2 < row["difference_high"] < 2.3


@pytest.mark.parametrize("wrong", ["outcome", "arm"])
def test_an_exposure_has_the_hazard_ratio_of_a_trial_if_either_model_is_right(wrong):
    rng, table = np.random.default_rng(0), simulated(n=12_000)
    plain, product = table["x1"] + table["b1"], table["x1"] * (2 * table["b1"] - 1)
    sick, likely = (plain + product, plain) if wrong == "outcome" else (plain, plain + product)

    def hazard_ratio(chance, **said):
        treated = rng.random(len(table)) < chance
        time = rng.exponential(np.exp(0.7 * treated - 0.8 * sick))
        rows = table.assign(arm=treated, time=time.clip(0, 1.2), status=(time < 1.2).astype(int))
        return arm_effects(prepared(rows, "timed", **said)).table["ratio"][0]

    chance = expit(0.7 * likely)
    assert hazard_ratio(chance) > 0.7
    in_a_trial = hazard_ratio(chance.mean(), adjust=["x1", "b1"])
    assert hazard_ratio(chance, randomised=False) == approx(in_a_trial, abs=0.04)


def test_a_column_that_the_arm_changed_is_in_no_subgroup():
    table = simulated()
    table["x5"] += table["arm"] == "drug"
    result = ceda.treatment_effects(prepared(table))
    assert "x5" not in {*result.forest["feature"], *result.modifiers["features"].sum()}
    assert "differ in x5 far more than randomisation allows" in result.notes[0]


def rearmed(arms, **said):
    table = simulated(n=600)
    return prepared(table.assign(arm=arms(table)), **said)


@pytest.mark.parametrize(
    ("arms", "said", "message"),
    [
        (lambda t: t["arm"], {"control": "sham"}, "no such arm. Its arms are drug and placebo"),
        (lambda t: t["arm"].map({"drug": "A", "placebo": "B"}), {}, "which arm of arm is the"),
        (lambda t: np.where(t.index < 4, "drug", "placebo"), {}, "“drug” of arm has fewer than 10"),
        (lambda t: np.where(t.index < 4, "placebo", "drug"), {}, "The control arm “placebo”"),
        (lambda t: "placebo", {}, "only one arm"),
        (lambda t: t["x0"], {}, "too many to be arms"),
        (lambda t: t["x4"] > 0, {"randomised": False}, "do not overlap: x4"),
        (lambda t: t["b3"], {"randomised": False}, "do not overlap: b3"),
        (lambda t: t["arm"], {"prespecified": ["ill"]}, "ill cannot be a prespecified subgroup"),
    ],
)
def test_what_cannot_be_compared_is_said(arms, said, message):
    with pytest.raises(CedaError, match=message):
        ceda.treatment_effects(rearmed(arms, **said))


def test_an_empty_arm_is_named_and_findings_go_on():
    table = simulated(n=600)[[*FEATURES, "arm", "ill"]]
    recipe = ceda.Recipe(
        response=Categories(columns=("ill",)),
        treatment=Treatment("arm"),
        filters=[RowFilter(column="arm", values=["drug"])],
    )
    first, second, *_ = ceda.findings(ceda.build(table, recipe), max_order=1).cards
    assert "The control arm “placebo” of arm is empty" in first.text
    assert second.title == "Who was analysed"
    with pytest.raises(CedaError, match="No treatment is named"):
        ceda.treatment_effects(ceda.prepare(table, "ill"))


def test_missing_allocations_and_a_tiny_third_arm_are_left_out_and_said():
    cohort = rearmed(lambda t: t["arm"].mask(t.index < 30).mask(t.index > 596, "double"))
    result = ceda.treatment_effects(cohort)
    assert result.overall[["arm", "n"]].to_numpy().tolist() == [["drug", 567]]
    assert result.notes[0] == "30 patients could not be compared, because their arm is missing."
    assert "“double” of arm has fewer than 10 patients" in result.notes[1]
    assert all(note in findings.about_arms(cohort)[0].text for note in result.notes)


def test_patients_who_always_get_an_exposure_are_left_out():
    table = simulated(n=3000)
    table["b3"] *= table["b2"]
    table.loc[table["b3"] == 1, "arm"] = "drug"
    result = arm_effects(prepared(table, randomised=False))
    assert result.left_out[0][0] == table["b3"].sum() == 3000 - result.table["n"][0]


def test_the_set_up_offers_a_trial_or_an_exposure():
    table = simulated(n=300)[["x1", "arm", "ill"]]
    recipe = ceda.Recipe(response=Categories(columns=("ill",)))

    def question(recipe):
        return next(each for each in review(table, recipe).setup if each.key == "trial")

    for at, randomised in enumerate([True, False]):
        said = question(recipe).answers[at].applied(recipe)
        assert said.treatment == Treatment("arm", control="placebo", randomised=randomised)
        assert question(said).chosen == at
    assert question(said).answers[-1].applied(said).treatment is None


def designed(table, response, features, **design):
    said = {"design": ceda.Design(**design), "treatment": Treatment("arm")}
    return ceda.prepare(table, response, features, **said)


def test_weights_give_the_effect_in_the_population():
    table = simulated(n=3000, effect=-2, who=lambda t: t["b0"] == 1)
    table["w"] = np.where(table["b0"] == 1, 1, 4)
    result = ceda.treatment_effects(designed(table, "ill", ["b0", "x1"], weights="w"))
    risks = table.groupby("arm").apply(lambda arm: np.average(arm["ill"], weights=arm["w"]))
    assert result.overall.loc[0, ["risk", "control_risk"]].tolist() == approx(risks.tolist())
    assert result.table.loc[0, ["features", "levels"]].tolist() == [("b0",), ("1",)]


@pytest.mark.parametrize("randomised", ["patients", "sites"])
def test_sites_widen_the_interval_only_if_they_were_randomised_whole(randomised):
    rng, table = np.random.default_rng(0), simulated(n=2000, effect=0)
    site = table["site"] = table.index % 40
    table["score"] += rng.normal(0, 15, 40)[site]
    if randomised == "sites":
        table["arm"] = np.where(site < 20, "drug", "placebo")
    row = arm_effects(designed(table, "score", ["x1"], cluster="site")).table.iloc[0]
    model = OLS(table["score"], np.column_stack([np.ones(2000), table["arm"] == "drug"]))
    limits = model.fit(cov_type="cluster", cov_kwds={"groups": site}, use_t=True).conf_int().iloc[1]
    width = row["difference_high"] - row["difference_low"]
    assert width == approx(limits[1] - limits[0], rel=0.05)


def test_a_case_control_study_has_odds_ratios_and_no_risks():
    table = simulated()
    cohort = designed(table, "ill", FEATURES, case_control=True)
    result = ceda.treatment_effects(cohort)
    (a, b), (c, d) = pd.crosstab(table["arm"], table["ill"]).to_numpy()
    assert result.overall["ratio"][0] == approx(b * c / (a * d))
    assert result.overall[["difference", "nnt"]].isna().all(axis=None) and result.bands.empty
    assert not any("risk" in told.text for told in findings.about_arms(cohort))

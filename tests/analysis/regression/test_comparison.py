from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import chi2
from scipy.stats import t as student

import ceda_core as ceda
from ceda_core.analysis.perspectives.modification import modifiers
from ceda_core.analysis.regression import estimates, model
from ceda_core.cohort.study import RepeatedRows, Study
from ceda_core.demos import DEMOS
from tests import cohorts

TIMES = ceda.TimeToEvent(time="time", status="status")


def simulated(n=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=n), "arm": rng.choice(["a", "b", "c"], n)})
    event = rng.exponential(np.exp(-0.6 * table["x"] - 0.7 * (table["arm"] == "c")))
    end = rng.exponential(3, n)
    return table.assign(time=np.minimum(event, end), status=(event <= end).astype(int))


def plain_design(table):
    return np.column_stack([table["x"], table["arm"] == "b", table["arm"] == "c"]).astype(float)


def test_the_reference_cox_coefficients(data_dir):
    cohort = ceda.prepare(
        ceda.read_table(data_dir / "heart_failure.csv"),
        ceda.TimeToEvent(time="time", status="DEATH_EVENT"),
        ["age", "ejection_fraction", "serum_creatinine"],
    )
    table = ceda.regress(cohort).table
    assert table["coefficient"].tolist() == pytest.approx([0.044164, -0.048876, 0.357834], abs=1e-6)
    assert table["term"][0] == "per 10 more"
    assert table["ratio"][0] == pytest.approx(np.exp(0.44164), rel=1e-5)


def test_cox_with_ties_matches_a_plain_fit():
    table = simulated().assign(time=lambda t: np.ceil(t["time"] * 5))
    found = ceda.regress(ceda.prepare(table, TIMES))
    plain = sm.PHReg(table["time"], plain_design(table), table["status"], ties="efron").fit()
    assert found.table["term"].tolist()[1:] == ["b vs a", "c vs a"]
    assert found.table["coefficient"].tolist() == pytest.approx(plain.params, abs=1e-6)
    assert found.table["p_value"].tolist() == pytest.approx(plain.pvalues, rel=1e-2)
    assert found.table["low"][2] == pytest.approx(np.exp(plain.conf_int()[2, 0]), rel=1e-4)
    arms = plain.params[1:] @ np.linalg.solve(plain.cov_params()[1:, 1:], plain.params[1:])
    assert found.features["p_value"][1] == pytest.approx(chi2.sf(arms, 2), rel=1e-2)


def test_a_fused_response_gets_a_logistic_model_of_its_risk():
    table = simulated().assign(early=lambda t: (t["time"] < 0.05).astype(int))
    found = ceda.regress(ceda.prepare(table, ["status", "early"], ["x", "arm"]))
    either = (table["status"] | table["early"]).to_numpy()
    plain = sm.Logit(either, sm.add_constant(plain_design(table))).fit(disp=0)
    assert (found.model, found.events) == ("Logistic", either.sum())
    assert found.table["coefficient"].tolist() == pytest.approx(plain.params[1:], abs=1e-6)
    assert found.table["p_value"].tolist() == pytest.approx(plain.pvalues[1:], rel=1e-2)


def test_the_proportional_hazards_test_matches_a_loop_over_events():
    table = simulated(150).assign(time=lambda t: np.ceil(t["time"] * 8))
    found = ceda.regress(ceda.prepare(table, TIMES))
    design, time, seen = plain_design(table), table["time"].to_numpy(), table["status"] == 1
    hazard = np.exp(design @ found.table["coefficient"].to_numpy())
    score, information, alive = np.zeros(6), np.zeros((6, 6)), 1.0
    for now in np.unique(time[seen]):
        both, tied = np.hstack([design, design * (1 - alive)]), (seen & (time == now)).to_numpy()
        score += both[tied].sum(axis=0)
        for gone in np.arange(tied.sum()) / tied.sum():
            weights = hazard * (time >= now) * (1 - gone * tied)
            score -= np.average(both, 0, weights)
            information += np.cov(both.T, aweights=weights, ddof=0)
        alive *= 1 - tied.sum() / (time >= now).sum()

    def p_value(added):
        kept = [0, 1, 2, *added]
        test = score[kept] @ np.linalg.solve(information[np.ix_(kept, kept)], score[kept])
        return chi2.sf(test, len(added))

    expected = [p_value([3]), p_value([4, 5]), p_value([3, 4, 5])]
    assert [*found.features["ph_p_value"], found.ph_p_value] == pytest.approx(expected, rel=1e-3)


def test_crossing_hazards_are_marked():
    rng = np.random.default_rng(0)
    columns = cohorts.noise(rng, 400, [2, 2])
    event = rng.exponential(size=400) ** np.where(columns["n0"], 2, 0.7)
    table = ceda.compare(cohorts.timed(columns, event, 3, [0.5, 1, 2]), 1).table
    assert table.set_index("feature")["drifts"].to_dict() == {"n0": True, "n1": False}


def test_a_level_without_events_or_a_copy_spoils_only_its_own_term():
    table = simulated().assign(twice=lambda t: 2 * t["x"])
    table.loc[:14, ["arm", "status"]] = "d", 0
    found = ceda.regress(ceda.prepare(table, TIMES, ["x", "arm", "twice"])).table
    assert found["reason"].tolist() == ["", "", "", estimates.SEPARATED, estimates.ALIASED]
    assert found[["ratio", "p_value"]][3:].isna().all(axis=None)
    without = ceda.regress(ceda.prepare(table[15:], TIMES, ["x", "arm"])).table
    assert found["coefficient"][:3].tolist() == pytest.approx(without["coefficient"], abs=1e-5)


def test_complete_separation_is_not_estimable():
    table = simulated().assign(status=lambda t: (t["x"] > 0).astype(int))
    found = ceda.regress(ceda.prepare(table, "status", ["x", "arm"], follow_up=False))
    assert "separate" in found.problem
    assert found.table["p_value"].isna().all()


@pytest.mark.parametrize(("events", "fitted"), [(4, 0), (9, 1), (14, 2), (15, 2)])
@pytest.mark.parametrize("response", [TIMES, "status"])
def test_five_events_are_needed_for_each_coefficient(events, fitted, response):
    table = simulated().assign(status=lambda t: (t.index < events).astype(int))
    result = ceda.compare(ceda.prepare(table, response, ["x", "arm"]), 1)
    assert (result.table["agreement"] != "not estimable").sum() == fitted
    assert fitted or "needs 5 patients with the event" in result.regression.problem
    assert ("needs 15 patients with the event" in repr(result.regression)) == (4 < events < 15)


def test_a_wide_table_gets_a_model_for_each_feature_beside_the_strongest():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 50))).add_prefix("x")
    table["x2"] += 1.5 * table["x0"]
    table["ill"] = cohorts.logistic(rng, 1.5 * table["x0"] - 1.2 * table["x1"] - 1)
    found = ceda.regress(ceda.prepare(table, "ill", list(table.columns[:50])))
    assert set(found.held) == {"x0", "x1"}
    assert "each feature has a smaller model, beside the strongest" in found.notes[0]
    rows = found.table.set_index("feature")
    for name, names in {"x0": ["x0", "x1"], "x2": ["x0", "x1", "x2"]}.items():
        plain = sm.Logit(table["ill"], sm.add_constant(table[names])).fit(disp=0)
        assert rows["coefficient"][name] == pytest.approx(plain.params[name], abs=1e-6)
    assert rows["crude_low"]["x2"] > 1 > rows["low"]["x2"]


@pytest.mark.parametrize(
    ("file", "response", "found"),
    [
        ("lung.csv", ceda.TimeToEvent(time="time", status="status", event=[2]), None),
        (
            "pbc.csv",
            ceda.TimeToEvent(time="time", status="status", event=[2], competing=[1]),
            "bili",
        ),
        ("alzheimer_csf.csv", "Class", "tau"),
    ],
)
def test_real_wide_tables_get_ratios_and_a_test_of_modifiers(data_dir, file, response, found):
    reference = "Control" if response == "Class" else None
    cohort = ceda.prepare(ceda.read_table(data_dir / file), response, reference=reference)
    tests = ceda.regress(cohort).features.set_index("feature")["p_value"]
    assert tests.notna().all()
    assert found is None or tests[found] < 0.05 / len(tests)
    assert modifiers(cohort).tried >= 3


def test_missing_values_keep_their_patients_and_are_declared():
    table = simulated()
    table.loc[:59, "x"] = np.nan
    found = ceda.regress(ceda.prepare(table, TIMES))
    design = np.column_stack([plain_design(table.fillna(table["x"].mean())), table["x"].isna()])
    plain = sm.PHReg(table["time"], design, table["status"], ties="efron").fit().params
    assert (found.n, found.table["term"][1]) == (400, "missing vs known")
    assert found.table["coefficient"].tolist() == pytest.approx(plain[[0, 3, 1, 2]], abs=1e-6)
    assert any("missing value" in note for note in found.notes)


def test_large_tables_are_bounded_and_say_how(monkeypatch):
    cohort = ceda.prepare(simulated(1500), TIMES)
    monkeypatch.setattr(model, "MAX_PATIENTS", 500)
    assert "random 500 of 1,500" in " ".join(ceda.regress(cohort).notes)
    monkeypatch.setattr(model, "MAX_PRODUCTS", 20_000)
    rng = np.random.default_rng(0)
    wide = ceda.regress(cohorts.categorical(cohorts.noise(rng, 500, [2] * 20), np.arange(500) % 2))
    assert "too many to fit" in wide.notes[0]
    assert wide.n == 500 and wide.table["ratio"].notna().all()


def test_repeated_rows_get_no_p_values():
    cohort = replace(ceda.prepare(simulated(), TIMES), study=Study(RepeatedRows("id", 20, 10)))
    result = ceda.compare(cohort)
    assert result.regression.problem == cohort.study.untestable
    assert result.table["p_value"].isna().all()


def test_disagreements_are_marked():
    rng = np.random.default_rng(0)
    x, bend, hidden, noise = rng.normal(size=(4, 1500))
    # `hidden` only blurs what is measured, so it says nothing alone and much beside it.
    table = pd.DataFrame({"x": x + hidden, "hidden": hidden, "bend": bend, "noise": noise})
    table["ill"] = cohorts.logistic(rng, x + 0.7 * bend**2 - 1.5)
    found = ceda.compare(ceda.prepare(table, "ill"), 1).table.set_index("feature")["agreement"]
    expected = {"x": "both", "hidden": "model only", "bend": "ceda only", "noise": "neither"}
    assert found.to_dict() == expected


def test_cox_misses_the_simulated_interaction():
    demo = DEMOS["simulation-20"]
    result = ceda.compare(ceda.build(demo.table(), demo.recipe), 2)
    found = result.table[result.table["agreement"] != "neither"]
    assert found.set_index("feature")["agreement"].to_dict() == {"V1": "both", "V7": "both"}
    assert result.interactions == (("V2", "V3"),)


def test_each_subcollection_has_its_own_model_or_its_reason():
    table = simulated()
    table.loc[table["arm"] == "b", "status"] = 0
    cohort = ceda.prepare(table, TIMES, ["x", "arm"])
    result = ceda.compare_parts(cohort, ["arm"], 1)
    assert list(result.parts) == ["All patients", "arm: a", "arm: c"]
    assert result.parts["arm: a"].regression.n == (table["arm"] == "a").sum()
    assert "nothing to explain" in result.problems["arm: b"]


def test_a_logistic_model_of_a_survey_matches_svyglm(data_dir):
    """d <- svydesign(~SDMVPSU, strata=~SDMVSTRA, weights=~WTMEC2YR, nest=TRUE, data=adults)
    m <- svyglm(Diabetes == "Yes" ~ Age + Gender + Race1, d, family=quasibinomial())
    coef(m); exp(confint(m, ddf=33))
    """
    table = ceda.read_table(data_dir / "nhanes_adults.csv.gz")
    design = ceda.Design(weights="WTMEC2YR", strata="SDMVSTRA", cluster="SDMVPSU")
    cohort = ceda.prepare(table, "Diabetes", ["Age", "Gender", "Race1"], design=design)
    rows = (
        ceda.regress(cohort)
        .table.set_index("term")
        .loc[["per 10 more", "male vs female", "White vs Black"]]
    )
    assert list(rows["coefficient"]) == pytest.approx(
        [0.05730101, 0.19830051, -0.86157244], abs=1e-6
    )
    assert list(rows["low"]) == pytest.approx([1.052821227**10, 1.040223379, 0.342679755], rel=1e-4)
    assert list(rows["high"]) == pytest.approx([1.06516379**10, 1.42927246, 0.52090586], rel=1e-4)


def test_a_number_in_clusters_matches_svyglm(data_dir):
    """svyglm(los ~ procedure + sex + age75 + admit, svydesign(~hospital, data=azpro))"""
    table = ceda.read_table(data_dir / "azpro.csv")
    rows = ceda.regress(ceda.prepare(table, "los", design=ceda.Design(cluster="hospital"))).table
    assert list(rows["ratio"]) == pytest.approx([8.176271, -1.122335, 1.126922, 2.807318], abs=1e-5)
    errors = (rows["high"] - rows["ratio"]) / student.ppf(0.975, 16)
    assert list(errors) == pytest.approx([0.3402599, 0.1792032, 0.2496961, 0.2242916], rel=1e-4)


def test_a_number_gets_differences_in_its_units_with_the_wider_of_two_intervals():
    table = simulated()
    spread = np.where(table["arm"] == "c", 40, 10)
    table["y"] = 100 + 8 * table["x"] + np.random.default_rng(1).normal(0, spread)
    found = ceda.regress(ceda.prepare(table, "y", ["x", "arm"]))
    plain = sm.OLS(table["y"], sm.add_constant(plain_design(table))).fit()
    margin = student.ppf(0.975, 399) * np.maximum(plain.bse, plain.HC1_se)[1:]
    assert found.ratio_name == "Mean difference"
    assert list(found.table["ratio"]) == pytest.approx(list(plain.params[1:]), abs=1e-5)
    assert list(found.table["high"] - found.table["ratio"]) == pytest.approx(list(margin), rel=5e-3)
    assert found.plot().layout.xaxis.type != "log"

"""Weights, strata, clusters, row counts and case-control sampling.

R's figures are from survey 4.1 and survival 3.5, after:

    d <- read.csv("nhanes_adults.csv.gz"); d$y <- as.numeric(d$Diabetes == "Yes")
    s <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = d)
    f <- read.csv("flchain.csv"); i <- seq_len(nrow(f))
    f$w <- 1 + i %% 7; f$c <- i %% 40; f$h <- f$c %% 5
    k <- svydesign(~c, strata = ~h, weights = ~w, data = f)
"""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

import ceda_core as ceda
from ceda_core import CedaError, Design, Recipe
from ceda_core.cohort.review import review
from ceda_core.demos import DEMOS
from ceda_core.recipe import Categories, RowFilter
from ceda_core.stats import survival
from ceda_core.stats.design.curves import WeightedCurve
from ceda_core.stats.design.sampling import Sampling, critical
from ceda_core.stats.models.fitting import fit
from ceda_core.stats.models.matrix import ModelMatrix
from tests.sampled import RESPONSES, SURVEY, designed, named, sampled

NHANES = Design(weights="WTMEC2YR", strata="SDMVSTRA", cluster="SDMVPSU")
ESTIMATE = ["risk", "risk_low", "risk_high"]


@pytest.fixture(scope="module")
def adults(data_dir):
    return ceda.read_table(data_dir / "nhanes_adults.csv.gz")


@pytest.fixture(scope="module")
def flchain(data_dir):
    table = pd.read_csv(data_dir / "flchain.csv")
    row = np.arange(1, len(table) + 1)
    table = table.assign(w=1 + row % 7, c=row % 40, h=row % 5)
    response = ceda.TimeToEvent(time="futime", status="death", event=[1], cuts=[1000, 3000])
    design = Design(weights="w", strata="h", cluster="c")
    return table, ceda.prepare(table, response, ["age", "sex"], design=design)


def people(seed=0, clusters=30, n=900, odds_ratio=3.0):
    return sampled(np.random.default_rng(seed), clusters, n, odds_ratio)


def overall(cohort):
    found = cohort.response.risk_of()
    return [found.risk[0], found.low[0], found.high[0]]


def test_shares_and_their_intervals_are_those_of_r(adults):
    cohort = ceda.prepare(adults, "Diabetes", ["Gender", "Race1"], design=NHANES)
    # svyciprop(~y, s), and the same of subset(s, Gender == "female").
    assert_allclose(overall(cohort), [0.107958930, 0.099748466, 0.116757561], 1e-7)
    table = ceda.contingency(cohort, ["Gender"])
    assert_allclose(
        table.rows.loc["female", ESTIMATE].tolist(), [0.1040682, 0.0950748, 0.1138054], 1e-6
    )
    assert table.table.loc["female"].tolist() == [5018, 806]
    assert table.rows.loc["female", ["n", "events"]].tolist() == [5824, 806]


def test_a_subcollection_and_a_filter_remember_the_whole_design(adults):
    # svyciprop(~y, subset(s, Race1 == "Mexican" & Gender == "male")), with 28 degrees of freedom.
    in_r = [0.112604720, 0.094091654, 0.134220651]
    cohort = ceda.prepare(adults, "Diabetes", ["Gender", "Race1"], design=NHANES)
    assert_allclose(overall(ceda.split(cohort, ["Gender", "Race1"])["male", "Mexican"]), in_r, 1e-7)
    kept = {"Gender": "male", "Race1": "Mexican"}
    filters = [RowFilter(column=name, values=(value,)) for name, value in kept.items()]
    recipe = Recipe(response=Categories(columns=("Diabetes",)), design=NHANES, filters=filters)
    assert_allclose(overall(ceda.build(adults, recipe)), in_r, 1e-7)


def test_a_mean_is_that_of_r(adults):
    # confint(svymean(~Age, s), df = degf(s))
    cohort = ceda.prepare(adults, "Age", ["Gender"], design=NHANES)
    assert_allclose(overall(cohort), [47.178626, 46.189166, 48.168087], 1e-7)


def test_a_logistic_model_is_that_of_r(adults):
    # svyglm(y ~ Gender + Race1, s, family = quasibinomial)
    cohort = ceda.prepare(adults, "Diabetes", ["Gender", "Race1"], design=NHANES)
    columns = pd.get_dummies(adults[["Gender", "Race1"]].astype(str), drop_first=True, dtype=float)
    model = fit(
        ModelMatrix.of([np.ones((cohort.n, 1)), columns.to_numpy()]), cohort.response.likelihood()
    )
    in_r = [-1.747825, 0.094169, -0.446328, -0.377731, -0.189378, -0.524275]
    assert_allclose(model.coefficients, in_r, atol=1e-6)
    in_r = [0.076079, 0.069410, 0.103968, 0.128362, 0.183201, 0.099771]
    assert_allclose(np.sqrt(np.diag(model.covariance)), in_r, 1e-4)


def test_a_cox_model_is_that_of_r(flchain):
    # svycoxph(Surv(futime, death) ~ sex + age, k)
    table, cohort = flchain
    matrix = ModelMatrix.of([np.column_stack([table["sex"] == "M", table["age"] - 60.0])])
    model = fit(matrix, cohort.response.likelihood(all_follow_up=True))
    assert_allclose(model.coefficients, [0.40137804, 0.11481082], 1e-6)
    assert_allclose(np.sqrt(np.diag(model.covariance)), [0.04789231, 0.00298002], 1e-5)


def test_a_survival_curve_is_that_of_r(flchain):
    # svykm(Surv(futime, death) ~ 1, k) at 3,000 days; with se = TRUE, sqrt(varlog) × surv.
    curves = ceda.survival_curves(flchain[1])
    risk, low, high = curves.table.loc[0, ESTIMATE]
    error = (logit(high) - logit(low)) / 2 / critical(35) * risk * (1 - risk)
    assert risk == pytest.approx(0.19204525, 1e-7)
    assert error == pytest.approx(0.00464948, 0.001)
    last = curves.steps[curves.steps["time"] <= 3000].iloc[-1]
    assert_allclose(last[ESTIMATE].tolist(), [risk, low, high], atol=0.002)
    assert curves.at_risk.iloc[0, 0] == flchain[1].n


def test_a_competing_risk_varies_as_its_numerical_derivatives_say():
    rng = np.random.default_rng(0)
    time, status = rng.integers(1, 12, 80).astype(float), rng.integers(0, 3, 80)
    sampling = Sampling.of(rng.lognormal(0, 1, 80), np.arange(80) % 2, np.arange(80) % 10)

    def risk(cluster, factor):
        weights = sampling.weights * np.where(sampling.cluster == cluster, factor, 1)
        return survival.curve(time, status, weights).incidence()[7]

    slopes = np.array([(risk(at, 1 + 1e-6) - risk(at, 1 - 1e-6)) / 2e-6 for at in range(10)])
    by_hand = sum(5 * slopes[sampling.stratum == stratum].var(ddof=1) for stratum in (0, 1))
    assert WeightedCurve(sampling, np.arange(80), time, status).variance(7) == pytest.approx(
        by_hand
    )


@pytest.mark.parametrize("adjust", [None, ["level"]])
@pytest.mark.parametrize("kind", RESPONSES)
def test_whole_weights_give_the_estimates_of_the_table_written_out(kind, adjust):
    """Equal weights are one case of that."""
    table = people().assign(level=lambda t: t["level"].round().clip(-1, 1))
    table["score"], features = table["score"].round(1), ("real", "grade", "level")
    response = RESPONSES[kind]
    if kind == "time":
        response = response.model_copy(update={"cuts": (0.5, 2.0)})
    for weights in (np.full(len(table), 3), 1 + table["psu"] % 3):
        table["weight"] = weights
        used = table[[*features, "weight", *getattr(response, "sources", [response])]]
        how = {"adjust": adjust, "bins": {"score": [0.7, 1.2, 2]} if kind == "number" else None}
        weighted, written = (
            ceda.prepare(used, response, features, design=design, **how)
            for design in (Design(weights="weight"), Design(frequency="weight"))
        )
        assert written.n == weights.sum()
        columns = ["ce", "risk", *(["adjusted"] if adjust else [])]
        rows = [ceda.contingency(each, ["grade"]).rows[columns] for each in (weighted, written)]
        assert_allclose(*rows, rtol=0.01 if adjust else 1e-9)
        if not adjust:
            assert_allclose(*(ceda.rank(c, 2, 0).table["ce"] for c in (weighted, written)), 1e-9)


@pytest.mark.parametrize("kind", RESPONSES)
def test_scaling_the_weights_changes_nothing(kind):
    table = people()
    cohorts = [designed(table.assign(weight=table["weight"] * k), kind) for k in (1, 1e-6)]
    for analysis in (ceda.rank, ceda.major_categories):
        first, second = (analysis(each, 1).table for each in cohorts)
        assert len(first)
        pd.testing.assert_frame_equal(first, second, rtol=1e-6)


def test_row_counts_equal_the_table_written_out():
    table = people()[["real", "grade", "ill"]]
    counts = table.value_counts().rename("k").reset_index()
    cohorts = (
        ceda.prepare(counts, "ill", design=Design(frequency="k")),
        ceda.prepare(
            counts.loc[counts.index.repeat(counts["k"])].drop(columns="k"), "ill", rows="separate"
        ),
    )
    pd.testing.assert_frame_equal(*(ceda.rank(each).table for each in cohorts))


def test_copies_of_a_patient_in_one_cluster_add_no_evidence():
    table = people(n=400)[["real", "grade", "ill"]].rename_axis("patient_id").reset_index()
    design, thrice = Design(cluster="patient_id"), table.loc[table.index.repeat(3)]
    once, copied = (ceda.prepare(each, "ill", design=design) for each in (table, thrice))
    assert (copied.n, copied.study.untestable) == (1200, None)
    assert_allclose(overall(copied), overall(once))
    first, second = (ceda.major_categories(each, 1).table for each in (once, copied))
    assert set(first["conditions"]) == set(second["conditions"]) != set()
    assert second["g"].max() == pytest.approx(first["g"].max(), 0.1)
    with pytest.raises(CedaError, match="make patient_id the design's cluster"):
        ceda.major_categories(ceda.prepare(thrice, "ill", rows="all"))


def test_the_set_up_keeps_a_patients_rows_as_a_cluster():
    table = people(n=400)[["real", "ill"]].assign(patient_id=np.arange(400) // 2)
    recipe = Recipe(response=Categories(columns=("ill",)))

    def question(recipe):
        return next(each for each in review(table, recipe).setup if each.key == "rows")

    every = question(recipe).answers[-2].applied(recipe)
    assert every.design.cluster == "patient_id" and not question(every).open
    assert ceda.build(table, every).study.untestable is None
    assert question(every).answers[0].applied(every).design.cluster is None


def test_folds_keep_a_cluster_whole():
    table = people()
    folds = designed(table).response.places(seed=0) % 5
    assert (pd.Series(folds).groupby(table["psu"]).nunique() == 1).all()
    assert table["psu"].groupby(folds).nunique().tolist() == [6] * 5


def test_rows_without_a_weight_are_left_out_and_named():
    table = people()
    table.loc[:2, "weight"], table.loc[3:6, "weight"] = 0, np.nan
    cohort = designed(table)
    assert overall(cohort) == overall(designed(table[7:]))
    assert [step.rows for step in cohort.records.exclusions] == [3, 4]
    assert "left out where weight is 0 or weight is missing" in repr(cohort)


@pytest.mark.parametrize(
    ("change", "design", "message"),
    [
        ({"weight": [-1.0] + [2.0] * 899}, SURVEY, "weight has negative weights, in row 1"),
        ({"weight": ["a", "b"] * 450}, SURVEY, "weight cannot be the weights.*It holds a, b"),
        ({"weight": 0}, SURVEY, "All 900 are out: weight is 0"),
        ({}, Design(weights="ill"), "ill is part of the response"),
        ({}, Design(strata="psu", cluster="psu"), "each be a different column"),
    ],
)
def test_a_design_that_cannot_be_is_refused_with_its_cause(change, design, message):
    with pytest.raises(CedaError, match=message):
        ceda.prepare(people().assign(**change), "ill", ["real"], design=design)


def test_a_stratum_with_one_cluster_is_measured_from_the_mean_of_all():
    table = people(clusters=13)
    cohort = designed(table, design=Design(weights="weight", strata="stratum", cluster="psu"))
    assert "only one cluster (stratum 6)" in repr(cohort)
    share, low, high = overall(cohort)
    totals = (table["weight"] * (table["ill"] - share)).groupby(table["psu"]).sum().to_numpy()
    error = np.sqrt(np.square(totals[:12:2] - totals[1::2]).sum() + totals[12] ** 2)
    margin = critical(7) * error / table["weight"].sum() / (share * (1 - share))
    assert logit(high) - logit(low) == pytest.approx(2 * margin)


def test_too_few_clusters_are_not_tested_until_they_are_adjusted_for():
    table, design = people(clusters=4), Design(cluster="psu")
    cohort = designed(table, design=design)
    assert ceda.rank(cohort, 1).table["p_value"].isna().all()
    with pytest.raises(CedaError, match=r"only 4 clusters of psu: too few.*Adjust for psu"):
        ceda.major_categories(cohort)
    within = designed(table, design=design, adjust=["psu"])
    assert set(ceda.major_categories(within, 1).table["features"]) == {("real",)}


def test_a_case_control_study_gets_odds_ratios_and_no_risk(tmp_path):
    table = people()[["real", "grade", "level", "ill"]]
    recipe = Recipe(response=Categories(columns=("ill",)), design=Design(case_control=True))
    cohort, (a, b, c, d) = (
        ceda.build(table, recipe),
        pd.crosstab(table["real"], table["ill"]).stack(),
    )
    margin = 1.959964 * np.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
    row = ceda.contingency(cohort, ["real"]).rows.filter(like="odds_ratio").loc["1"]
    assert_allclose(row, a * d / (b * c) * np.exp([0, -margin, margin]), 1e-4)
    text = ceda.findings(cohort).text
    assert f"odds ratio {a * d / (b * c):.2f}" in text
    ceda.make_report(table, recipe).save(tmp_path / "report.html")
    page = re.sub(
        r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", (tmp_path / "report.html").read_text()
    )
    assert not re.findall(r"(?i).{0,40}\brisk.{0,20}", text + page)


def test_only_a_yes_or_no_can_be_case_control():
    with pytest.raises(CedaError, match="needs a response of cases and controls"):
        designed(people(), "time", Design(case_control=True))


def test_weights_that_are_declined_or_absent_are_owned_up_to(adults):
    demo = DEMOS["nhanes"]
    declined = ceda.prepare(adults, "Diabetes", ["Gender"], design=Design())
    assert "unweighted: WTMEC2YR is not used" in ceda.findings(declined).text
    for result in (ceda.rank(declined), ceda.contingency(declined, ["Gender"])):
        assert "unweighted" in repr(result)
    assert "All figures are unweighted" in repr(ceda.build(demo.table(), demo.recipe))


@pytest.mark.slow
@pytest.mark.parametrize("clusters", [12, 30, 200])
def test_clustered_noise_seldom_gives_a_finding(clusters):
    found = [named(designed(people(seed, clusters, 1500, 1.0)), seed) for seed in range(30)]
    assert max(sum(map(bool, names)) for names in zip(*found, strict=True)) <= 3


@pytest.mark.slow
def test_an_odds_ratio_of_two_within_clusters_is_found():
    found = [named(designed(people(seed, 30, 3000, 2.0)), seed) for seed in range(20)]
    assert min(sum("real" in each for each in names) for names in zip(*found, strict=True)) >= 17

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import binom, nbinom

import ceda_core as ceda
from benchmarks.simulations.models import KINDS, cohort_of, flagged, in_sites, patients
from ceda_core.analysis.sites import site_columns
from ceda_core.stats.models.funnel import CountFunnel
from tests.cohorts import allowed

SITES = ceda.Design(cluster="site")


@pytest.mark.parametrize(
    ("funnel", "counts"),
    [
        (CountFunnel(variance=0.8), binom(50, 0.2)),
        (CountFunnel(variance=1, excess=0.1), nbinom(10, 0.5)),
    ],
)
def test_counts_get_exact_tails(funnel, counts):
    found = funnel.p_values(np.array([0, 0.4, 2.1]), np.full(3, 10.0))
    assert found == pytest.approx(2 * np.array([*counts.cdf([0, 4]), counts.sf(20)]), rel=1e-4)


def test_azpro_is_set_against_a_plain_linear_model(data_dir):
    table = pd.read_csv(data_dir / "azpro.csv")
    result = ceda.compare_sites(ceda.prepare(table, "los", design=ceda.Design(cluster="hospital")))
    mix = sm.add_constant(table[["procedure", "sex", "age75", "admit"]])
    plain = table.assign(due=sm.OLS(table["los"], mix).fit().predict()).groupby("hospital").mean()
    assert list(result.table["observed"]) == pytest.approx(list(plain["los"]))
    assert list(result.table["expected"]) == pytest.approx(list(plain["due"]), abs=0.1)
    assert result.p_value < 0.001 and result.between > 0.5


@pytest.mark.parametrize("kind", KINDS)
def test_an_odd_site_stands_out_and_one_with_sicker_patients_does_not(kind):
    rng = np.random.default_rng(0)
    table, _ = patients(rng, 6000, 1, 4)
    table["site"] = rng.choice(list("ABCDEFGHIJ"), 6000)
    table.loc[table["site"] == "B", "x0"] += 1.5
    predictor = (0.7 * table["x0"] + 0.8 * (table["site"] == "E")).to_numpy()
    result = ceda.compare_sites(cohort_of(rng, table, predictor, kind, design=SITES))
    rows = result.table.set_index("site")
    assert rows["direction"][rows["direction"] != ""].to_dict() == {"E": "+"}
    assert rows["risk"].idxmax() == "B"
    assert "E above what is expected" in result.headline
    limit = np.interp(rows["size"], result.limits["size"], result.limits["outer_high"])
    assert list(rows[result.figure] > limit) == list(rows["direction"] == "+")
    assert [list(trace.text) for trace in result.plot().data[3:]] == [["E"]]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_ordinary_variation_seldom_marks_a_site(kind):
    rng = np.random.default_rng(0)
    assert sum(flagged(rng, kind, 0.3) for _ in range(20)) <= allowed(20)


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_finding_that_varies_is_said_to(kind):
    result = ceda.follow_findings(
        in_sites(np.random.default_rng(1), kind, 0.3, effect=1), max_order=1
    )
    varying = result.table["finding"][result.table["differs"]]
    assert list(varying) == ["x1: 1, against 0"]
    assert result.headline == "“x1: 1, against 0” differs by site."
    assert len(result.plot(finding="x1: 1, against 0").data[0].x) == 21


def test_a_finding_within_sites_and_without_each_matches_plain_fits():
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"x": rng.integers(0, 2, 3000), "site": rng.integers(0, 8, 3000)})
    cohort = cohort_of(
        rng, table, (table["x"] + 0.1 * table["site"]).to_numpy(), "yes/no", design=SITES
    )
    result = ceda.follow_findings(cohort)

    def ratio(rows):
        columns = pd.get_dummies(rows["site"], dtype=float).assign(x=rows["x"])
        return np.exp(sm.Logit(rows["y"], columns).fit(disp=0).params["x"])

    without = [ratio(table[table["site"] != site]) for site in range(8)]
    [row] = result.table.to_dict("records")
    expected = [ratio(table), min(without), max(without)]
    assert [row["ratio"], row["least"], row["most"]] == pytest.approx(expected, rel=5e-3)
    assert row["holds"]
    each = [ratio(own) for _, own in table.groupby("site")]
    assert list(result.by_site["ratio"]) == pytest.approx(each, rel=5e-3)


def test_survey_cycles_are_found_and_follow_the_weights(data_dir):
    table = ceda.read_table(data_dir / "nhanes_adults.csv.gz")
    design = ceda.Design(weights="WTMEC2YR", strata="SDMVSTRA", cluster="SDMVPSU")
    cohort = ceda.prepare(table, "Diabetes", ["SurveyYr", "Age", "Gender"], design=design)
    assert site_columns(cohort) == {"SurveyYr": "SurveyYr"}
    result = ceda.compare_sites(cohort)
    weights = table["WTMEC2YR"] / table["WTMEC2YR"].mean()
    observed = (weights * (table["Diabetes"] == "Yes")).groupby(table["SurveyYr"]).sum()
    assert list(result.table["observed"]) == pytest.approx(list(observed), rel=1e-3)
    assert result.between == 0 and "too few" in result.notes[0]


def test_what_cannot_be_compared_is_refused_with_its_cause():
    rng = np.random.default_rng(3)
    table, predictor = patients(rng, 600, 8)
    with pytest.raises(ceda.CedaError, match="No column is known to name sites"):
        ceda.compare_sites(cohort_of(rng, table, predictor, "yes/no"))
    design = ceda.Design(cluster="site", case_control=True)
    with pytest.raises(ceda.CedaError, match="case-control"):
        ceda.compare_sites(cohort_of(rng, table, predictor, "yes/no", design=design))

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kendalltau

import ceda_core as ceda
from ceda_core.responses.times.censoring import joint_response
from ceda_core.stats import survival
from ceda_core.stats.survival import copula
from tests import cohorts

CUTS = [0.3, 0.6, 1]


def frank_pairs(rng, n, tau):
    """Two unit exponential times whose survival functions are joined by Frank's copula."""
    theta, (u, w) = copula.frank_parameter(tau), rng.random((2, n))
    v = -np.log1p(w * np.expm1(-theta) / (w + (1 - w) * np.exp(-theta * u))) / theta
    return -np.log(u), -np.log(v)


def two_causes(seed=0, n=1500):
    """n0 changes the event, n1 the censoring, and n2 nothing."""
    rng = np.random.default_rng(seed)
    columns = cohorts.noise(rng, n, [2, 2, 2])
    event, end = rng.exponential(1.5 - columns["n0"]), rng.exponential(3 - 2 * columns["n1"])
    return cohorts.timed(columns, event, end, CUTS)


@pytest.mark.parametrize("ticks", [1e9, 5])
def test_the_table_is_the_product_of_its_margins_even_under_strong_dependence(ticks):
    event, end = np.ceil(np.array(frank_pairs(np.random.default_rng(0), 500, 0.8)) * ticks) / ticks
    result = ceda.censoring_table(cohorts.timed({"x": [0] * 500}, event, end, CUTS))
    table = result.table.to_numpy()
    assert table == pytest.approx(np.outer(table.sum(axis=1), table.sum(axis=0)) / 500)
    rescaled = [*result.rows["rescaled_ce"], *result.columns["rescaled_ce"]]
    assert rescaled == pytest.approx([1] * len(rescaled))


@pytest.mark.parametrize(
    ("response", "found"), [("loss", ["n1"]), ("status", ["n0", "n1"]), ("joint", ["n0", "n1"])]
)
def test_each_ranking_finds_what_changes_its_response(response, found):
    ranking = ceda.rank_censoring(two_causes(), response, 2)
    assert cohorts.roles(ranking, "major") == {(name,) for name in found}


@pytest.mark.parametrize("response", ["loss", "joint"])
@pytest.mark.slow
def test_false_findings_stay_rare(response):
    """For loss, even if a feature changes the event, and so who can be seen to be lost."""
    alarms = 0
    for seed in range(60):
        cohort = two_causes(seed, 300).without(["n1"] if response == "loss" else ["n0", "n1"])
        alarms += bool(cohorts.roles(ceda.rank_censoring(cohort, response, 1), "major"))
    assert alarms <= cohorts.allowed(60)


def test_the_joint_response_is_recomputed_for_some_patients():
    cohort = two_causes(n=200)
    joint = replace(cohort, response=joint_response(cohort.response)).take(np.arange(80)).response
    by_event = joint.weights.reshape(80, len(CUTS) + 1, -1).sum(axis=2)
    assert by_event == pytest.approx(cohort.take(np.arange(80)).response.weights)


@pytest.mark.parametrize("tau", [-0.9, -0.5, 0.25, 0.5])
def test_the_copula_graphic_estimate_recovers_the_truth(tau):
    event, end = frank_pairs(np.random.default_rng(0), 40_000, tau)
    assert kendalltau(event, end).statistic == pytest.approx(tau, abs=0.01)
    km = survival.curve(np.minimum(event, end), (event <= end).astype(np.uint8))
    times = np.array([0.3, 0.6])
    assert km.at(copula.incidence(km, tau), times) == pytest.approx(1 - np.exp(-times), abs=0.01)
    assert abs(km.at(km.incidence(), times)[1] - (1 - np.exp(-0.6))) > 0.03


@pytest.mark.parametrize("tau", [-0.9, -0.25, 0.5, 0.9])
def test_dependence_changes_nothing_without_censoring(tau):
    km = survival.curve(np.arange(1.0, 41), np.tile([1, 1, 2, 1], 10))
    assert copula.incidence(km, tau) == pytest.approx(km.incidence(), abs=1e-9)


def test_a_real_finding_holds_and_one_made_by_censoring_reverses():
    cohort = two_causes()
    real = ceda.censoring_sensitivity(cohort, 1).table.iloc[0]
    own = cohort.response.risk_of(cohort.members(real["features"], real["levels"])).risk[0]
    assert (real["features"], real["verdict"]) == (("n0",), "holds")
    assert real["risks"][2] == pytest.approx(own)
    assert list(real["risks"]) == sorted(real["risks"])

    rng = np.random.default_rng(0)
    event, end = frank_pairs(rng, 4000, 0.3)
    columns = cohorts.noise(rng, 4000, [2])
    cohort = cohorts.timed(columns, event, np.where(columns["n0"], end, np.inf), CUTS)
    assert ceda.censoring_sensitivity(cohort, 1).table["verdict"].tolist() == ["reverses"]


def test_major_factors_stand_in_where_no_group_is_confirmed(data_dir):
    wanted = ceda.TimeToEvent(time="time", status="status", event=2, horizon=620)
    cohort = ceda.prepare(ceda.read_table(data_dir / "lung.csv"), wanted)
    table = ceda.censoring_sensitivity(cohort).table
    men = table[table["conditions"] == ("sex: 1",)].iloc[0]
    assert (men["n"], men["direction"], men["confirmed"]) == (138, "+", False)


@pytest.mark.parametrize(
    "analysis", [ceda.censoring_table, ceda.rank_censoring, ceda.censoring_sensitivity]
)
def test_complete_follow_up_says_so(analysis):
    rng = np.random.default_rng(0)
    cohort = cohorts.timed(cohorts.noise(rng, 100, [2]), rng.exponential(size=100), 1, CUTS)
    with pytest.raises(ceda.CedaError, match="Nobody here was censored before time 1"):
        analysis(cohort)

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import ceda_core as ceda
from ceda_core.analysis.groups.cross_fitting import fold_numbers
from ceda_core.analysis.groups.excess import trend_scores
from tests.clinic import plain_matrix
from tests.cohorts import allowed
from tests.planted import planted, prepared


def aged(n=4000, seed=0):
    """Four features restate age, and only smoking acts beside it."""
    rng = np.random.default_rng(seed)
    age = rng.integers(30, 90, n)
    table = pd.DataFrame({f"sign{k}": (age + rng.normal(0, 8, n)).round() for k in range(4)})
    table = table.assign(age=age, smoker=rng.choice(["No", "Yes"], n))
    odds = -2.5 + 2 * (age >= 60) + (table["smoker"] == "Yes")
    return table.assign(ill=(rng.random(n) < expit(odds)).astype(int))


def test_each_leading_group_adds_and_the_others_are_folded_beneath():
    table = aged()
    found = ceda.findings(ceda.prepare(table, "ill"), max_order=2)
    top, groups = found.top, found.groups.table
    assert len(groups) > 25 and {name for names in top["features"] for name in names} == {
        "age",
        "smoker",
    }
    for _, side in top.groupby("direction"):
        model = sm.OLS(table["ill"], sm.add_constant(plain_matrix(table, side))).fit(cov_type="HC0")
        assert (model.pvalues.iloc[1:] < 0.01).all()
    folded = [index for each in top["variants"] for index in each]
    assert len(folded) == len({*folded} - {*top.index}) > 0
    assert {("age: 60 or more",), ("age: under 60",)} <= set(top["conditions"])
    for own, leader in zip(plain_matrix(table, top).T, top.itertuples(), strict=True):
        variants = groups.loc[list(leader.variants)]
        assert (variants["direction"] == leader.direction).all()
        shared = own @ plain_matrix(table, variants) if len(variants) else 0
        assert (2 * shared >= np.minimum(variants["n"], leader.n)).all()


@pytest.mark.parametrize("timed", [False, True])
def test_noise_fills_the_band_and_seldom_leaves_it(timed):
    tried = ceda.groups_tried(prepared(planted("noise", 0, timed)[0]), max_order=2)
    assert tried.table["groups"].sum() == tried.groups.tried
    band, places = tried.band.query("order == 2"), tried.table
    low, high = (np.interp(places["n"], band["n"], band[end]) for end in ("low", "high"))
    reach = (places["risk"] - low) / (high - low)
    within = places["groups"][reach.between(-0.05, 1.05)].sum()
    assert within >= 0.995 * tried.groups.tried and reach.max() > 0.7
    assert tried.plot().data


def test_confirmed_groups_lie_beyond_the_band_and_among_those_tried():
    tried = ceda.groups_tried(ceda.prepare(aged(), "ill"), max_order=1)
    groups, band = tried.groups.table, tried.band
    low, high = (np.interp(groups["n"], band["n"], band[end]) for end in ("low", "high"))
    assert np.where(groups["direction"] == "+", groups["risk"] > high, groups["risk"] < low).all()
    own = np.histogram2d(groups["risk"], groups["n"], (tried.risk_edges, tried.size_edges))[0]
    assert (own <= tried.counts).all()
    with pytest.raises(ceda.CedaError, match="do not try every group"):
        ceda.groups_tried(ceda.prepare(aged(300), "ill"), max_order=1, rule="published")


def hospitals(seed, count=20, each=40):
    """A measure and the risk both differ by hospital, and have nothing to do with each other."""
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(count), each)
    x = rng.normal(size=count)[site] + rng.normal(0, 0.5, len(site))
    ill = rng.random(len(site)) < expit(rng.normal(-1, 1, count))[site]
    table = pd.DataFrame({"site": site, "x": x, "ill": ill.astype(int)})
    return ceda.prepare(table, "ill", ["x"], design=ceda.Design(cluster="site"))


def test_folds_keep_clusters_whole_and_what_cannot_follow_them_says_so():
    cohort = hospitals(0)
    assert (np.ptp(fold_numbers(cohort, 0).reshape(20, -1), axis=1) == 0).all()
    assert ceda.groups_tried(cohort).band.empty
    for refused in ceda.code_ids, lambda c: ceda.major_categories(c, rule="published"):
        with pytest.raises(ceda.CedaError, match="cannot follow this study's design"):
            refused(cohort)


@pytest.mark.slow
def test_a_trend_between_clusters_alone_is_no_trend():
    assert sum(abs(trend_scores(hospitals(seed))[0]) > 1.96 for seed in range(150)) <= allowed(150)


@pytest.mark.slow
def test_a_noise_range_seldom_rides_on_a_real_step():
    ridden = 0
    for seed in range(60):
        table, chance = planted("noise", seed)[0], np.random.default_rng(seed).random(500)
        table["y"] = (chance < 0.12 + 0.3 * (table["x0"] > 0.3)).astype(int)
        ridden += (ceda.major_categories(prepared(table), 2).table["order"] > 1).any()
    assert ridden <= 0.2 * 60


@pytest.mark.slow
def test_expected_means_are_those_of_new_patients():
    def stays(rng, n):
        table = pd.DataFrame({f"x{k}": rng.normal(size=n) for k in range(6)})
        mean = np.exp(1.5 + 0.2 * table["x0"] + 0.15 * table["x1"] + 0.1 * table["x2"])
        return table.assign(days=rng.gamma(3, mean / 3))

    rng, rows = np.random.default_rng(0), []
    population = stays(rng, 20_000)
    for _ in range(30):
        groups = ceda.major_categories(ceda.prepare(stays(rng, 500), "days"), 2)
        top = groups.table.query("direction == '+'").nlargest(2, "risk")
        inside = groups.members(population)[top.index]
        rows.append(top.assign(true=population["days"] @ inside / inside.sum()))
    top = pd.concat(rows)
    assert abs((top["expected"] - top["true"]).mean()) < (top["risk"] - top["true"]).mean()
    assert top["true"].between(top["expected_low"], top["expected_high"]).mean() >= 0.8

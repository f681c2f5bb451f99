"""Expected risks are those that new patients turn out to have."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ceda_core as ceda
from ceda_core.analysis.groups import highlights
from ceda_core.analysis.groups.expectation import EXPECTED
from tests import cohorts
from tests.clinic import QUICK, clinic, cohort_of

LEVELS = [4] * 4 + [2] * 6


def _errors(groups, truth):
    """For the two most extreme groups in each direction, as expected and as observed."""
    rows = []
    for direction in "+-":
        side = groups[groups["direction"] == direction]
        for by in "expected", "risk":
            for group in side.sort_values(by, ascending=direction == "-").head(2).itertuples():
                true = truth(group.features, group.levels)
                covered = group.expected_low <= true <= group.expected_high
                rows.append((direction, group.expected - true, group.risk - true, covered))
    return pd.DataFrame(rows, columns=["direction", "expected", "observed", "covered"])


def _means(errors):
    return pd.concat(errors).groupby("direction").mean()


def _among(population, risks):
    def truth(features, levels):
        inside = np.ones(len(risks), bool)
        for name, level in zip(features, levels, strict=True):
            inside &= population[name] == int(level) if name in population else True
        return risks[inside].mean()

    return truth


@pytest.mark.slow
def test_groups_of_brfss_samples_have_the_expected_risks_in_its_other_people(data_dir):
    table, errors = pd.read_csv(data_dir / "brfss2015.csv.gz"), []
    for outcome in "HeartDiseaseorAttack", "Stroke", "DiffWalk", "HighBP":
        whole = ceda.prepare(table, outcome)
        for seed, n in enumerate([500, 1500, 5000] * 3):
            sampled = np.random.default_rng(seed).permutation(whole.n) < n
            groups = ceda.major_categories(whole.take(np.flatnonzero(sampled))).table

            def truth(features, levels, whole=whole, sampled=sampled):
                return whole.response.events[whole.members(features, levels) & ~sampled].mean()

            errors.append(_errors(groups, truth))
    means = _means(errors)
    assert means["observed"]["+"] > 0.05
    assert means["expected"].abs().max() <= 0.035 and means["covered"].min() >= 0.85


@pytest.mark.slow
@pytest.mark.parametrize("competing", [False, True])
def test_times_have_the_expected_risks_by_the_horizon(competing):
    def hazards(x):
        own = np.exp(-2.2 + 0.35 * x["n0"] + 0.25 * x["n1"] + 0.5 * x["n4"] + 0.4 * x["n5"])
        return own, 1e-9 + competing * np.exp(-1.5 + 0.5 * x["n2"] + 0.5 * x["n4"])

    rng, errors = np.random.default_rng(0), []
    population = cohorts.noise(rng, 40_000, LEVELS)
    own, other = hazards(population)
    truth = _among(population, own / (own + other) * -np.expm1(-own - other))
    for _ in range(30):
        columns = cohorts.noise(rng, 1200, LEVELS)
        event, rival = (rng.exponential(1 / each) for each in hazards(columns))
        left = rng.exponential(2, 1200)
        cohort = cohorts.timed(columns, event, np.minimum(rival, left), [0.5, 1])
        status = np.where(rival < np.minimum(event, left), 2, cohort.response.status)
        response = replace(cohort.response, status=status.astype(np.uint8), competing=competing)
        groups = ceda.major_categories(replace(cohort, response=response), 2).table
        errors.append(_errors(groups, truth))
    means = _means(errors)
    assert means["expected"].abs().max() <= 0.035 and means["covered"].min() >= 0.85
    assert means["expected"]["+"] < means["observed"]["+"]


@pytest.mark.slow
def test_the_best_of_hundreds_of_features_is_not_overstated():
    def risks(x):
        return expit(-3.5 + 0.7 * x["n0"] + 0.6 * x["n1"] + 0.5 * x["n2"])

    rng, errors = np.random.default_rng(0), []
    population = cohorts.noise(rng, 40_000, [4] * 3)
    for _ in range(40):
        columns = cohorts.noise(rng, 300, [4] * 300)
        cohort = cohorts.categorical(columns, cohorts.coin(rng, risks(columns)))
        groups = ceda.major_categories(cohort, 1).table
        errors.append(_errors(groups, _among(population, risks(population))))
    means = _means(errors)
    assert means["expected"].abs().max() <= 0.035 and means["covered"].min() >= 0.85


def test_a_strong_interaction_is_not_shrunk_to_the_main_effects():
    rng = np.random.default_rng(0)
    columns = cohorts.noise(rng, 3000, LEVELS)
    inside = (columns["n0"] == 3) & (columns["n1"] == 0) & (columns["n4"] == 1)
    cohort = cohorts.categorical(columns, cohorts.coin(rng, np.where(inside, 0.8, 0.2)))
    best = ceda.major_categories(cohort).table.iloc[0]
    assert best["features"] == ("n0", "n1", "n4")
    assert best["expected_low"] < 0.8 < best["expected_high"] < 0.9


@pytest.mark.slow
@pytest.mark.parametrize("timed", [False, True])
def test_returns_is_what_repeating_the_search_gives(timed):
    table = ceda.stability(cohort_of(clinic(900), timed), bin_counts=(), max_order=2).table
    assert table["resampled"].min() < 0.5 < table["resampled"].max()
    assert (table["returns"] - table["resampled"]).abs().mean() < 0.08


def test_groups_that_return_lead():
    cohort = cohort_of(clinic())
    groups = ceda.major_categories(cohort, **QUICK).table
    first = highlights(cohort, groups).index[0]
    groups.loc[first, "returns"] = 0.2
    assert highlights(cohort, groups).index[0] != first


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("adjust", [[], ["age"]])
def test_clusters_blocks_and_cells_have_expected_risks(timed, adjust):
    cohort = (
        cohort_of(clinic(), timed).adjusted_for(adjust) if adjust else cohort_of(clinic(), timed)
    )
    land, odds = ceda.landscape(cohort, **QUICK), ceda.synthesise(cohort, **QUICK)
    for table in land.clusters, odds.table[odds.table["n"] > 0]:
        expected, low, high = (table[name] for name in EXPECTED)
        assert ((low < expected) & (expected < high)).all()
        assert np.average(expected, weights=table["n"]) == pytest.approx(
            land.overall.risk[0], abs=0.01
        )
        assert ("adjusted" in table) == bool(adjust)
    first = land.clusters.iloc[0]
    assert land.block(first["start"], first["stop"]).expected.risk[0] == first["expected"]
    assert all(result.plot().data for result in (land, odds))

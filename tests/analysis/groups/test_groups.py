from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.analysis.groups.categories import group_reliability
from ceda_core.analysis.groups.extremes import highlights
from tests.cohorts import allowed, categorical, coin, noise, timed

LEVELS = [2, 2, 2, 3, 4, 4]


def directions(groups):
    return {(row.features, row.levels): row.direction for row in groups.table.itertuples()}


@pytest.mark.slow
def test_noise_seldom_gives_any_group():
    alarms = 0
    for seed in range(300):
        rng = np.random.default_rng(seed)
        cohort = categorical(noise(rng, 400, LEVELS), rng.binomial(1 + seed % 3, 0.2, 400))
        alarms += not ceda.major_categories(cohort).table.empty
    assert alarms <= allowed(300)


@pytest.mark.slow
def test_noise_conditions_seldom_ride_on_a_real_factor():
    found = ridden = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        real = rng.integers(0, 2, 1000)
        cohort = categorical(
            {"real": real, **noise(rng, 1000, LEVELS)}, coin(rng, 0.15 + 0.25 * real)
        )
        groups = ceda.major_categories(cohort)
        found += directions(groups).get((("real",), ("1",))) == "+"
        ridden += (groups.table["order"] > 1).any()
    assert found == 100
    assert ridden <= 15


def test_a_group_at_80_percent_in_a_cohort_at_20_is_found_though_its_entropy_is_the_same():
    marked = np.arange(5000) < 200
    event = np.where(marked, np.arange(5000) < 160, np.arange(5000) >= 4160)
    cohort = categorical({"marked": marked, **noise(np.random.default_rng(0), 5000, [3])}, event)
    row = ceda.major_categories(cohort).table.query("direction == '+'").iloc[0]
    assert (row.features, row.levels, row.n, row.risk) == (("marked",), ("1",), 200, 0.8)
    assert row.overlap > 0.8
    assert (("marked",), ("1",)) not in directions(ceda.major_categories(cohort, rule="published"))


def test_a_pure_three_way_interaction_is_found():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(0, 2, (3, 2000))
    features = {"a": a, "b": b, "c": c, **noise(rng, 2000, LEVELS)}
    cohort = categorical(features, coin(rng, 0.15 + 0.3 * (a ^ b ^ c)))
    found = directions(ceda.major_categories(cohort))
    assert len(found) == 8
    for (features, levels), direction in found.items():
        assert features == ("a", "b", "c")
        assert direction == ("+" if levels.count("1") % 2 else "-")
    assert ceda.rank(cohort).selected["features"].tolist() == [("a", "b", "c")]


def test_equal_risk_with_another_mix_of_outcomes_gets_no_sign():
    response = np.repeat([0, 1, 2, 0, 1, 2], [350, 130, 20, 350, 20, 130])
    groups = ceda.major_categories(categorical({"a": np.arange(1000) // 500}, response))
    assert list(groups.table["direction"]) == ["mix", "mix"]


def test_a_timed_group_shows_its_own_risk_and_not_the_pooled_weights():
    rng = np.random.default_rng(0)
    low = rng.integers(0, 2, 4000)
    event = rng.exponential(1, 4000) / np.where(low, 0.3, 1.5)
    cohort = timed({"low": low}, event, rng.exponential(0.7, 4000), [0.3, 0.6, 1.0])
    row = ceda.major_categories(cohort).table.query("direction == '-'").iloc[0]
    truth = 1 - np.exp(-0.3)
    assert row.risk_low < truth < row.risk_high
    assert cohort.response.weights[low == 1, :-1].sum(axis=1).mean() > row.risk_high


def test_brfss_groups_match_their_patients_and_their_distributions(young_and_unwell):
    table = ceda.major_categories(young_and_unwell).table
    assert table["order"].value_counts().sort_index().tolist() == pytest.approx([14, 21, 4], abs=4)
    for row in table.itertuples():
        members = young_and_unwell.members(row.features, row.levels)
        assert (row.n, row.events) == (
            members.sum(),
            young_and_unwell.response.events[members].sum(),
        )
        assert row.n >= 20 and row.p_value <= 0.05 and row.risk_low < row.risk < row.risk_high
        assert row.direction in ("mix", "+" if row.risk > 404 / 1776 else "-")
        assert row.overlap == group_reliability(young_and_unwell, row.features, row.levels).error


@pytest.mark.slow
def test_the_published_rule_finds_about_the_published_numbers(young_and_unwell):
    table = ceda.major_categories(young_and_unwell, rule="published").table
    first, second, third = table["order"].value_counts().sort_index()
    assert first == 13 and 29 <= second <= 36 and 27 <= third <= 40
    assert table["overlap"].max() <= 0.1
    loose = ceda.major_categories(young_and_unwell, 1, "published-loose").table
    assert len(loose) > first and loose["p_value"].max() < 0.05


@pytest.mark.parametrize("rule", ["adjusted", "published"])
def test_no_groups_is_a_result_with_a_reason(rule):
    flat = categorical(
        {"a": np.arange(200) % 2, "b": np.arange(200) // 100}, np.arange(200) // 2 % 2
    )
    groups = ceda.major_categories(flat, rule=rule)
    assert groups.table.empty and "direction" in groups.table
    assert "100 events in 200 patients" in groups.note
    assert "only 12 patients" in ceda.major_categories(flat.take(np.arange(12)), rule=rule).note


def test_an_unknown_reference_or_rule_is_asked_for():
    cohort = categorical({"a": [0, 1, 0]}, [0, 1, 1])
    with pytest.raises(ceda.CedaError, match="reference"):
        ceda.major_categories(replace(cohort, response=replace(cohort.response, at_risk=None)))
    with pytest.raises(ceda.CedaError, match="not 'best'"):
        ceda.major_categories(cohort, rule="best")


def test_a_code_goes_to_a_category_that_fixes_the_outcome():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 600))
    cohort = categorical({"a": a, "b": b}, coin(rng, np.where(a & b, 1, 0.3)))
    (row,) = ceda.code_ids(cohort).table.itertuples()
    assert (row.levels, row.outcome, row.n, row.ce) == (("1", "1"), "1", (a & b).sum(), 0)
    assert row.meaning == "All patients | a: 1; b: 1 | 1"
    assert row.code.startswith("ALL-") and row.risk_low < 1


@pytest.mark.slow
def test_categories_that_agree_by_chance_seldom_get_a_code():
    alarms = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        cohort = categorical(noise(rng, 400, LEVELS), coin(rng, np.full(400, 0.08)))
        alarms += not ceda.code_ids(cohort).table.empty
    assert alarms <= allowed(60)


def test_highlights_are_extreme_and_no_near_duplicates(young_and_unwell):
    table = ceda.major_categories(young_and_unwell).table
    for direction, picked in highlights(young_and_unwell, table, most=3).groupby("direction"):
        assert len(picked) == 3
        same = table[(table["direction"] == direction) & (table["returns"] >= 0.5)]
        best = same["expected_low"].idxmax() if direction == "+" else same["expected_high"].idxmin()
        assert picked.index[0] == best
        members = map(young_and_unwell.members, picked["features"], picked["levels"])
        for a, b in combinations(members, 2):
            assert (a & b).sum() <= (a | b).sum() / 2

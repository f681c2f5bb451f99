from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import ceda_core as ceda
from ceda_core import work
from ceda_core.analysis.factors.noise import noise_check
from ceda_core.analysis.searching import default_order
from ceda_core.cohort.study import RepeatedRows, Study
from tests.cohorts import allowed, categorical, coin, noise, roles, timed

LEVELS = [2, 2, 3, 4, 5]


@pytest.fixture(scope="module")
def cohort():
    rng = np.random.default_rng(0)
    a = rng.integers(0, 2, 500)
    return categorical({"a": a, **noise(rng, 500, LEVELS)}, rng.binomial(2, 0.1 + 0.3 * a))


def test_raw_figures_match_a_plain_group_by(cohort):
    frame = pd.DataFrame({f.name: f.codes for f in cohort.features}).assign(y=cohort.response.codes)
    ce = {(): entropy(frame["y"].value_counts())}
    for order in (1, 2, 3):
        for members in combinations(cohort.names, order):
            parts = frame.groupby(list(members))["y"]
            ce[members] = sum(len(y) * entropy(y.value_counts()) for _, y in parts) / len(frame)

    table = ceda.rank(cohort, permutations=0).table
    assert len(table) == len(ce) - 1
    assert table["ce"].is_monotonic_increasing
    assert table[["adjusted_drop", "p_value", "role"]].isna().all(axis=None)
    for row in table.itertuples():
        best = min(ce[subset] for subset in combinations(row.features, row.order - 1))
        expected = ce[row.features], ce[()] - ce[row.features], best - ce[row.features]
        assert (row.ce, row.ce_drop, row.sce_drop) == pytest.approx(expected)
        if row.order == 2:
            alone = sum(ce[()] - ce[(name,)] for name in row.features)
            assert row.ecological == pytest.approx(row.ce_drop - alone)


def test_brfss_reference_figures(young_and_unwell):
    ranking = ceda.rank(young_and_unwell)
    best = ranking.table[ranking.table["order"] == 1].iloc[0]
    assert (best["features"], best["role"]) == (("HighBP",), "major")
    assert (ranking.entropy, best["ce"]) == pytest.approx((0.7565562, 0.7310486), abs=1e-7)
    assert ranking.table["adjusted_drop"].round(9).is_monotonic_decreasing


def test_the_result_does_not_depend_on_the_number_of_threads(cohort, monkeypatch):
    tables = []
    for threads in ("1", "3"):
        monkeypatch.setenv("CEDA_THREADS", threads)
        tables.append(ceda.rank(cohort).table)
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert not tables[0].equals(ceda.rank(cohort, seed=1).table)


@pytest.mark.slow
def test_noise_seldom_beats_chance():
    alarms = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        noisy = categorical(noise(rng, 300, LEVELS), coin(rng, np.full(300, 0.2)))
        alarms += (ceda.rank(noisy).table["p_value"] <= 0.05).any()
    assert alarms <= allowed(200)


def test_a_noise_column_of_20_levels_usually_ranks_below_a_real_binary_factor():
    raw_wins = adjusted_wins = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        real = rng.integers(0, 2, 300)
        both = categorical({"real": real, **noise(rng, 300, [20])}, coin(rng, 0.2 + 0.2 * real))
        raw_wins += ceda.rank(both, 1, permutations=0).table["features"][0] == ("real",)
        adjusted_wins += ceda.rank(both, 1).table["features"][0] == ("real",)
    assert raw_wins < 50
    assert adjusted_wins >= 80


@pytest.mark.parametrize("short_share", [0, 0.75])
@pytest.mark.slow
def test_a_feature_that_only_shortens_follow_up_is_no_finding(short_share):
    alarms = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        short = rng.random(400) < short_share
        ends = np.where(short, rng.uniform(0, 0.3, 400), rng.uniform(1, 3, 400))
        features = {"short": short, **noise(rng, 400, [2, 3, 4])}
        uneven = timed(features, rng.exponential(1, 400), ends, [0.3, 0.7, 1.5])
        alarms += np.array(
            [
                (ceda.rank(uneven).table["role"] != "chance").any(),
                len(ceda.major_categories(uneven).table) > 0,
            ]
        )
    assert max(alarms) <= allowed(100)


def test_a_smaller_alpha_takes_enough_shuffles(cohort):
    ranking = ceda.rank(cohort, alpha=0.0025)
    assert ranking.permutations == 1199
    assert roles(ranking, "major") == {("a",)}


def test_a_constant_feature_is_chance_and_follows_the_set_without_it(cohort):
    same = replace(cohort.features[1], codes=np.zeros(500, np.uint8))
    table = ceda.rank(replace(cohort, features=(same, cohort.features[0]))).table
    assert list(table["features"]) == [("a",), ("n0", "a"), ("n0",)]
    assert list(table["role"]) == ["major", "redundant", "chance"]


def test_a_feature_made_from_the_response_is_not_ranked(cohort):
    marked = replace(
        cohort, features=(replace(cohort.features[0], derived=True), *cohort.features[1:])
    )
    assert not any("a" in features for features in ceda.rank(marked).table["features"])


def test_repeated_patients_get_raw_figures_and_the_reason(cohort):
    ranking = ceda.rank(replace(cohort, study=Study(RepeatedRows("id", 20, 10))))
    assert ranking.table["p_value"].isna().all()
    assert ranking.note.startswith("20 rows, 10 patients: id repeats.")


def test_empty_tiny_and_one_valued_cohorts_name_the_cause(cohort):
    with pytest.raises(ceda.CedaError, match="no patients"):
        ceda.rank(cohort.take(np.arange(0)))
    with pytest.raises(ceda.CedaError, match="the same y"):
        ceda.rank(cohort.take(np.flatnonzero(cohort.response.codes == 0)))
    assert "only 12 patients" in ceda.rank(cohort.take(np.arange(12))).note


def test_a_wide_table_gets_a_lower_default_order_or_a_refusal():
    rng = np.random.default_rng(0)
    wide = categorical(noise(rng, 200, [4] * 400), rng.integers(0, 2, 200))
    assert default_order(wide) == 2
    with pytest.raises(ceda.LimitError, match="10,667,000 sets"):
        ceda.rank(wide, max_order=3)


def test_a_cancelled_ranking_stops(cohort):
    class Impatient(work.Watcher):
        fractions = ()

        def report(self, stage, fraction):
            self.fractions += (fraction,)

        def check(self):
            if len(self.fractions) == 3:
                raise work.Cancelled

    with work.watched(watcher := Impatient()), pytest.raises(work.Cancelled):
        ceda.rank(cohort)
    assert 0 < watcher.fractions[-1] < 1


def test_noise_check_sets_a_real_member_apart_from_random_ones(cohort):
    real, idle = noise_check(cohort, ["n2", "a"]), noise_check(cohort, ["a", "n2"])
    assert (len(real.shuffled), len(real.random)) == (299, 200)
    assert real.ce < min(real.shuffled.min(), real.random.min())
    assert idle.random.min() < idle.ce < idle.random.max()

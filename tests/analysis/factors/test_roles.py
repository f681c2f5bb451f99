import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.demos.simulated import adni_simulation
from tests.cohorts import allowed, categorical, coin, logistic, noise, roles, timed


def with_response(kind, rng, features, log_effect):
    """The effect acts on the odds of an event, or on its hazard."""
    if kind == "categorical":
        return categorical(features, logistic(rng, log_effect - 1))
    n = len(log_effect)
    event = rng.exponential(1, n) / np.exp(log_effect)
    return timed(features, event, rng.exponential(2, n), np.quantile(event, [0.2, 0.4, 0.6]))


both_kinds = pytest.mark.parametrize("kind", ["categorical", "timed"])


@pytest.mark.slow
def test_the_published_simulation_gives_v1_v7_and_the_pair_v2_v3():
    truth, exact = {("V1",), ("V7",), ("V2", "V3")}, 0
    bins = {f"V{k}": [edge / 10 for edge in range(1, 10)] for k in range(1, 11)}
    for seed, censoring in enumerate([0.1, 0.2, 0.3] * 3):
        table = adni_simulation(10_000, censoring, seed)
        response = ceda.TimeToEvent(time="time", status="status", event=[1])
        ranking = ceda.rank(ceda.prepare(table, response, bins=bins))
        assert roles(ranking, "major") >= {("V1",), ("V7",)}
        assert ("V2", "V3") in roles(ranking, "interaction")
        exact += roles(ranking, "major", "interaction") == truth
    assert 9 - exact <= allowed(9)


@both_kinds
def test_each_role(kind):
    rng = np.random.default_rng(0)
    a, b, c, d = rng.integers(0, 2, (4, 3000))
    features = {"a": a, "b": b, "c": c, "d": d, **noise(rng, 3000, [3])}
    ranking = ceda.rank(with_response(kind, rng, features, 0.9 * a + 0.8 * b + 1.2 * (c ^ d) - 1))
    table = ranking.table.set_index("features")
    expected = {
        ("a",): "major",
        ("c",): "chance",
        ("c", "d"): "interaction",
        ("a", "b"): "concurrent",
        ("a", "c", "d"): "concurrent",
        ("a", "n0"): "redundant",
    }
    assert {features: table["role"].to_dict()[features] for features in expected} == expected
    assert table["reason"].to_dict()["a", "n0"].startswith("n0 adds nothing")
    assert set(ranking.selected["features"]) == {("a",), ("b",), ("c", "d")}


@both_kinds
@pytest.mark.slow
def test_confounding_is_no_interaction(kind):
    """Sicker patients get a treatment that works, so that it shows nothing alone."""
    false = together = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sick = rng.integers(0, 2, 3000)
        treated = coin(rng, 0.15 + 0.7 * sick)
        features = {"sick": sick, "treated": treated, **noise(rng, 3000, [3])}
        ranking = ceda.rank(with_response(kind, rng, features, 1.8 * sick - 1.2 * treated))
        false += bool(roles(ranking, "interaction"))
        together += ("sick", "treated") in roles(ranking, "concurrent")
    assert false <= allowed(40)
    assert together >= 35


@both_kinds
@pytest.mark.slow
def test_a_noisy_copy_is_no_interaction_and_yields_to_the_original(kind):
    false = yielded = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        real = rng.integers(0, 4, 600)
        copy = np.where(rng.random(600) < 0.7, real, rng.integers(0, 4, 600))
        features = {"copy": copy, "real": real, **noise(rng, 600, [4, 5])}
        ranking = ceda.rank(with_response(kind, rng, features, 0.8 * real - 1))
        false += bool(roles(ranking, "interaction", "concurrent"))
        yielded += list(ranking.selected["repeated_by"]) == [("copy",)]
    assert false <= allowed(40)
    assert yielded >= 34


@both_kinds
def test_beyond_named_factors_only_new_information_adds(kind):
    rng = np.random.default_rng(3)
    stage, marker = rng.integers(0, 4, 2500), rng.integers(0, 2, 2500)
    proxy = np.where(rng.random(2500) < 0.8, stage, rng.integers(0, 4, 2500))
    features = {"proxy": proxy, "stage": stage, "marker": marker, **noise(rng, 2500, [2, 2, 3])}
    cohort = with_response(kind, rng, features, 0.7 * stage + 0.9 * marker - 1)
    given = ["stage", "n1", "n0"]
    found = ceda.beyond(cohort, given)
    assert list(found.table.loc[found.table["adds"], "features"]) == [("marker",)]
    best = found.table.iloc[0]
    assert best["gain"] == pytest.approx(found.ce - best["ce"])
    assert (best["lower"], best["higher"]) == ("0", "1")
    assert best["ratio_low"] < np.exp(0.9) < best["ratio_high"]

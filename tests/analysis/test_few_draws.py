"""A costly search takes a few null draws and a large-sample tail. Its error rate must hold."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ceda_core as ceda
from ceda_core.stats.counting import sample
from ceda_core.stats.inference.shuffles import extended

RESPONSES = {
    "yes/no": "ill",
    "number": "cost",
    "timed": ceda.TimeToEvent(time="years", status="died", event=[1]),
}


def noise(seed, response, n=2_000):
    """Some levels are rare, some features go together, and one shortens follow-up."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=n)
    table = pd.DataFrame({f"x{k}": (shared + rng.normal(size=n)).round(2) for k in range(4)})
    for k in range(3):
        table[f"c{k}"] = rng.choice(list("abcd"), n, p=[0.7, 0.2, 0.08, 0.02])
    features, event = list(table), rng.exponential(8, n)
    end = rng.uniform(0.2, 3, n) * np.where(table["c0"] == "b", 0.5, 1)
    outcomes = {
        "ill": (rng.random(n) < 0.1).astype(int),
        "cost": np.exp(rng.normal(size=n)) * (rng.random(n) < 0.4),
        "years": np.minimum(event, end),
        "died": (event <= end).astype(int),
    }
    return ceda.prepare(table.assign(**outcomes), response, features=features)


def test_the_tail_of_a_few_maxima_is_passed_as_seldom_as_it_should_be():
    rng = np.random.default_rng(0)
    for df, cells in ((1, 5), (1, 5_000), (3, 5_000)):
        law = stats.chi2(df)
        maxima = law.ppf(rng.random((400, sample.FEW_DRAWS)) ** (1 / cells))
        bars = np.array([extended(few, 299)[-3] for few in maxima])
        assert np.mean(1 - law.cdf(bars) ** cells) < 1.1 * 3 / 300


@pytest.mark.slow
@pytest.mark.parametrize("kind", RESPONSES)
def test_noise_seldom_gives_a_finding(kind, monkeypatch):
    monkeypatch.setattr(sample, "DRAWING_SECONDS", 0)
    cohorts = [noise(seed, RESPONSES[kind]) for seed in range(40)]
    groups = sum(not ceda.major_categories(each).table.empty for each in cohorts)
    sets = sum((ceda.rank(each).table["role"] != "chance").any() for each in cohorts)
    assert max(groups, sets) <= stats.binom.ppf(0.99, 40, 0.05)

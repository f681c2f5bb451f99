"""Trends, thresholds and q-values of single features."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ceda_core as ceda
from ceda_core.analysis.factors import stated_factors
from ceda_core.columns.steps import steps_of
from tests import truths
from tests.cohorts import allowed, roles


def ordinary(rng, n):
    """Six normal and four binary features."""
    numbers = {f"x{k}": rng.normal(0, 1, n) for k in range(6)}
    return numbers | {f"b{k}": rng.integers(0, 2, n) for k in range(4)}


def study(rng, kind, features, score, **options):
    response = truths.outcome(rng, kind, score)[0]
    if kind == "number":
        return ceda.prepare(pd.DataFrame(features | response), "y", list(features), **options)
    return truths.prepared(kind, features, response, **options)


def test_trend_and_threshold_match_plain_correlations_among_the_known_values():
    rng = np.random.default_rng(0)
    x = rng.normal(50, 10, 900).round()
    blank = rng.random(900) < 0.2
    cohort = study(rng, "yes/no", {"x": np.where(blank, np.nan, x)}, 1.5 * (x >= 58) - 1.5)
    found, steps = ceda.rank(cohort).trends.loc["x"], steps_of(cohort.feature("x"))
    ill, x, share = cohort.response.events[~blank], x[~blank], cohort.response.events.mean()

    sides = {cut: x >= cut for cut in steps.bounds[1:-1]}
    best = max(sides, key=lambda cut: abs(stats.pearsonr(sides[cut], ill).statistic))
    assert (found["cut"], found["threshold"]) == (best, f"{best:.0f} or more")
    assert found["stepped"] and abs(best - 58) <= 1
    scores = stats.norm.ppf((stats.rankdata(steps.codes[~blank]) - 0.5) / len(x))
    slope = stats.linregress(stats.zscore(scores), ill).slope / (share * (1 - share))
    middle = (stats.rankdata(steps.codes[~blank]) - 0.5) / len(x)
    gap = ill[middle > 0.7].mean() - ill[middle < 0.3].mean()
    assert found["gap"] == pytest.approx(gap / (share * (1 - share)), rel=1e-3)
    assert found["slope"] == pytest.approx(slope, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["yes/no", "timed", "number"])
@pytest.mark.parametrize("adjust", [[], ["age"]])
def test_skewed_noise_has_no_trend(kind, adjust):
    alarms = discoveries = 0
    for seed in range(60):
        rng = np.random.default_rng([5, seed])
        age = rng.normal(0, 1, 300)
        features = {f"x{k}": np.exp(age + rng.normal(0, 1, 300)) for k in range(4)}
        features |= {"age": age, "rare": (rng.random(300) < 0.08).astype(int)}
        table = ceda.rank(study(rng, kind, features, age * len(adjust) - 2, adjust=adjust), 1).table
        alarms += (table["role"] == "major").any()
        discoveries += (table["q_value"] <= 0.05).any()
    assert max(alarms, discoveries) <= allowed(60)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "adjust"), [("yes/no", []), ("timed", []), ("number", ["x1"])])
def test_a_monotone_factor_is_stated_nearly_as_often_as_a_correlation_finds_it(kind, adjust):
    stated = plain = 0
    for seed in range(40):
        rng = np.random.default_rng([6, seed])
        features = ordinary(rng, 400)
        slope = 0.45 if kind == "yes/no" else 0.35
        cohort = study(rng, kind, features, slope * features["x0"] - 1.5, adjust=adjust)
        stated += ("x0",) in stated_factors(cohort, 2).singles
        scores = cohort.response.stages()[0][1].at(np.zeros(400)).residuals
        plain += stats.pearsonr(features["x0"], scores).pvalue <= 0.05 / 10
    assert stated >= plain - 6 >= 14


def test_a_threshold_within_the_top_bin_is_found():
    rng = np.random.default_rng(3)
    features = ordinary(rng, 1200)
    ranking = ceda.rank(study(rng, "yes/no", features, 2 * (features["x2"] > 1.6) - 2), 1)
    assert roles(ranking, "major") == {("x2",)}
    assert ranking.trends.loc["x2", "stepped"]
    assert ranking.trends.loc["x2", "cut"] == pytest.approx(1.6, abs=0.15)


def test_among_very_many_normal_tails_stand_in_for_the_draws():
    rng = np.random.default_rng(0)
    features = ordinary(rng, 12_000)
    cohort = study(rng, "yes/no", features, 0.2 * features["b0"])
    found = ceda.rank(cohort, 1).trends
    table = pd.crosstab(features["b0"], cohort.response.events)
    wanted = stats.chi2_contingency(table, correction=False).pvalue
    assert found.loc["b0", "own_p"] == pytest.approx(wanted, rel=1e-3)
    assert list(found.index[found["p_value"] <= 0.05]) == ["b0"]


def test_age_is_confirmed_in_heart_failure(data_dir):
    table = ceda.read_table(data_dir / "heart_failure.csv")
    cohort = ceda.prepare(table, ceda.TimeToEvent(time="time", status="DEATH_EVENT", event=[1]))
    stated = stated_factors(cohort).table.set_index("features")
    assert set(stated.index) == {("age",), ("ejection_fraction",), ("serum_creatinine",)}
    levels = cohort.feature("age").levels
    assert stated.loc[[("age",)]].to_numpy().tolist() == [[levels[:1], levels[-1:]]]


def test_alon_has_about_as_many_discoveries_as_wilcoxon_tests(data_dir):
    table = ceda.read_table(data_dir / "alon.csv.gz")
    cohort = ceda.prepare(table, "class", reference="n")
    genes, tumour = table[list(cohort.names)].astype(float), cohort.response.events
    wilcoxon = stats.mannwhitneyu(genes[tumour], genes[~tumour]).pvalue
    theirs = set(genes.columns[stats.false_discovery_control(wilcoxon) <= 0.05])
    ranked = ceda.rank(cohort, 1).table
    ours = {name for (name,) in ranked.loc[ranked["q_value"] <= 0.05, "features"]}
    assert len(theirs) == 96 and 80 <= len(ours) <= 112 and len(ours & theirs) >= 75

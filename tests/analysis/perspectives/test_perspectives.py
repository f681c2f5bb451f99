from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from benchmarks.simulations.models import KINDS, modified
from ceda_core.analysis.perspectives.modification import modifiers
from ceda_core.demos import DEMOS
from tests.cohorts import allowed, categorical, logistic, noise, timed

USUAL = ([0], [0.5], [-0.67, 0, 0.67], [-0.5, 0.5], [1], [0])
RARE = ([1.8], [2], [0, 2], [1.5, 2.3], [1.6], [-2, 0, 2])


def correlated(rng, n, cuts=USUAL):
    shared = rng.normal(size=n)
    return {
        f"x{k}": np.digitize(0.7 * (shared + rng.normal(size=n)), c) for k, c in enumerate(cuts)
    }


def main_effects(columns):
    slopes = zip((0.9, 0.7, 0.4, -0.4, 0.8), columns.values(), strict=False)
    return sum(slope * (codes - codes.mean()) for slope, codes in slopes)


def with_odds(rng, columns, predictor):
    return categorical(columns, logistic(rng, predictor - 1.5))


def with_hazards(rng, columns, predictor):
    """Follow-up is far longer for one level of a feature."""
    time = rng.weibull(1.5, len(predictor)) * np.exp(-predictor / 1.5)
    return timed(columns, time, rng.exponential(1 + 2 * columns["x1"]), [0.5, 1, 1.5])


def with_kinds(rng, columns, predictor):
    """Two kinds of outcome, the second with a cause of its own."""
    log_odds = np.column_stack([0 * predictor, predictor - 1.5, 2 * columns["x5"] - 2])
    return categorical(columns, (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1))


@pytest.mark.parametrize(
    ("make", "n", "cuts"),
    [
        (with_odds, 2000, USUAL),
        (with_odds, 300, USUAL),
        (with_odds, 1000, RARE),
        (with_hazards, 1000, USUAL),
        (with_hazards, 400, RARE),
        (with_kinds, 4000, USUAL),
    ],
)
@pytest.mark.slow
def test_main_effects_alone_seldom_claim_a_modifier(make, n, cuts):
    rng, runs, claims = np.random.default_rng(0), 150, 0
    for _ in range(runs):
        columns = correlated(rng, n, cuts)
        found = modifiers(make(rng, columns, main_effects(columns)))
        assert found.tried
        claims += len(found.table) > 0
    assert claims <= allowed(runs)


@pytest.mark.parametrize("make", [with_odds, with_hazards, with_kinds])
def test_a_planted_modifier_is_found_and_explained(make):
    """The features that go with x0 seem to be modified too, until its product is allowed for."""
    rng = np.random.default_rng(1)
    columns = correlated(rng, 8000) | {"m": rng.integers(0, 2, 8000)}
    product = (columns["x0"] - 0.5) * (columns["m"] - 0.5)
    result = ceda.perspectives(make(rng, columns, main_effects(columns) - 1.4 * product))
    rows = {row["features"]: row for row in result.table.to_dict("records")}
    assert set(result.table["features"][:2]) == {("m",), ("x0",)}
    assert rows["m",]["modified"] == ("x0",)
    assert rows["m",]["reason"] == "x0 matters more where m is “0” than where it is “1”."
    assert rows["x0", "m"]["modified"] == rows["x1",]["modified"] == ()


def test_a_reversal_is_put_in_words_unless_it_rests_on_a_missing_level():
    rng = np.random.default_rng(2)
    a, b = rng.integers(0, 2, (2, 3000))
    cohort = categorical({"a": a, "b": b}, logistic(rng, 1.0 * (a == b)))
    first = replace(cohort.features[0], label="Diet", levels=("Lean", "Rich"))
    [(reason, _)] = modifiers(replace(cohort, features=(first, cohort.features[1]))).table[
        "reasons"
    ]
    assert reason.startswith("b acts in opposite directions where Diet is")
    blank = replace(first, levels=("Known", "Missing"))
    assert modifiers(replace(cohort, features=(blank, cohort.features[1]))).table.empty


def test_a_wide_table_is_tested_among_its_strongest_features_and_says_so():
    rng = np.random.default_rng(3)
    columns = noise(rng, 600, [4] * 60 + [2, 2])
    y = logistic(rng, 3.5 * columns["n60"] * columns["n61"] - 0.8 * columns["n60"] - 1.5)
    result = ceda.perspectives(categorical(columns, y), 1)
    assert "of the 62 features" in result.modifiers.narrowed and "182 coefficients" in repr(result)
    assert list(map(set, result.modifiers.table["features"])) == [{"n60", "n61"}]
    untested = result.table[
        [name not in result.modifiers.among for (name,) in result.table["features"]]
    ]
    assert len(untested) and not untested["reason"].str.contains("acts differently").any()


def test_too_few_events_for_any_two_features_are_named():
    rng = np.random.default_rng(3)
    result = ceda.perspectives(categorical(noise(rng, 300, [4] * 5), np.arange(300) < 20), 1)
    assert "cannot be estimated" in result.note and "15 coefficients" in result.note


@pytest.mark.slow
@pytest.mark.parametrize("make", [with_odds, with_hazards])
def test_main_effects_alone_seldom_claim_a_modifier_in_a_wide_table(make):
    rng, runs, claims = np.random.default_rng(0), 50, 0
    for _ in range(runs):
        columns = correlated(rng, 250, USUAL * 6)
        found = modifiers(make(rng, columns, main_effects(columns)))
        assert found.narrowed
        claims += len(found.table) > 0
    assert claims <= allowed(runs)


def test_noise_suggests_nothing_and_bad_orders_are_refused():
    rng = np.random.default_rng(4)
    cohort = categorical(noise(rng, 1000, [2, 3, 4]), rng.integers(0, 2, 1000))
    assert ceda.perspectives(cohort).best().empty
    with pytest.raises(ceda.CedaError, match="max_order must be 1 or 2"):
        ceda.perspectives(cohort, max_order=3)


@pytest.mark.parametrize(("kinds", "tested"), [(2, True), (3, False)])
def test_only_a_response_with_several_kinds_needs_its_reference(kinds, tested):
    rng = np.random.default_rng(5)
    cohort = categorical(noise(rng, 500, [2, 3]), rng.integers(0, kinds, 500))
    result = ceda.perspectives(replace(cohort, response=replace(cohort.response, at_risk=None)))
    assert (result.note is None) == tested


@pytest.mark.slow
def test_brfss_leads_with_the_published_perspective(brfss):
    best = ceda.perspectives(brfss).table.iloc[0]
    assert best["features"] == ("GenHlth", "Age")
    assert {"HighBP", "DiffWalk"} <= set(best["modified"])


def test_an_effect_that_only_fades_is_no_reversal():
    demo = DEMOS["nhanes"]
    reasons = modifiers(ceda.build(demo.table(), demo.recipe)).table["reasons"].explode()
    assert "Age matters more where Cancer is “No” than where it is “Yes”" in set(reasons)
    assert not reasons.str.contains("opposite").any()


def test_a_factor_without_effect_in_a_small_part_is_seldom_called_reversed():
    rng, reversals = np.random.default_rng(5), 0
    for _ in range(60):
        part, age = (rng.random(4000) < 0.1).astype(int), rng.integers(0, 3, 4000)
        y = logistic(rng, np.where(part, -1.6, -4.4 + 1.5 * age))
        reasons = modifiers(categorical({"part": part, "age": age}, y)).table["reasons"].explode()
        reversals += any(reason.startswith("age acts in opposite") for reason in reasons)
    assert reversals <= 1


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "study"), [*((k, "design") for k in KINDS), ("number", "plain")])
def test_clusters_weights_and_unequal_spreads_seldom_give_a_modifier(kind, study):
    rng = np.random.default_rng(0)
    assert sum(modified(rng, kind, study) for _ in range(40)) <= allowed(40)
    assert sum(modified(rng, kind, study, product=1.5) for _ in range(4)) >= 3


def test_a_modifier_of_a_number_is_told_in_its_units():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 2, (4000, 2)), columns=["a", "b"])
    table["days"] = 20 + table["a"] * (2 + 6 * table["b"]) + rng.normal(size=4000)
    cohort = ceda.prepare(table, "days", ["a", "b"])
    means = table.groupby(["b", "a"])["days"].mean().unstack()
    weak, strong = means[1] - means[0]
    [(_, reason)] = modifiers(cohort).table["reasons"]
    assert f"(mean differences of {strong:+.1f} and {weak:+.1f} for “1” against “0”)" in reason
    effects = ceda.effect_across(cohort, "a", ["b"]).table
    assert list(effects["ratio"]) == pytest.approx([weak, strong], abs=1e-3)

"""The views of one perspective: rankings side by side, effects, rivals and interaction panels."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

import ceda_core as ceda
from ceda_core import work
from ceda_core.plots.effects import effects_forest
from ceda_core.plots.interactions import joint_risks_figure, panels_figure
from ceda_core.plots.perspectives import drops_heatmap, ranks_figure, risks_figure
from tests.cohorts import allowed, categorical, logistic, noise, timed


def respond(kind, rng, columns, predictor):
    if kind == "odds":
        return categorical(columns, logistic(rng, predictor - 1.0))
    time = rng.exponential(np.exp(-predictor))
    return timed(columns, time, rng.exponential(3, len(time)), [0.2, 0.5])


@pytest.fixture(params=["odds", "hazard"])
def uneven(request):
    """`a` matters in part 0 and `b` in part 1. Part 2 is empty and part 3 tiny."""
    rng = np.random.default_rng(0)
    part = np.repeat([0, 1, 3], [1500, 1500, 6])
    a, b, c = rng.integers(0, 2, (3, len(part)))
    columns = {"part": part, "a": a, "b": b, "c": c}
    return respond(request.param, rng, columns, np.where(part == 0, a, b) * 1.0)


def test_each_subcollection_has_its_own_factors_or_a_reason(uneven):
    previews = []

    class Watching(work.Watcher):
        def preview(self, result):
            previews.append(result)

    with work.watched(Watching()):
        result = ceda.rank_subcollections(uneven, ["part"])
    table = result.table
    assert list(table["n"]) == [1500, 1500, 0, 6]
    assert list(table["factors"]) == [(("a",),), (("b",),), (), ()]
    assert table["note"][2] == "No patients." and table["note"][3].startswith("Too few patients")
    assert [int(preview.table["done"].sum()) for preview in previews] == [2, 3]
    alone = ceda.contingency(ceda.split(uneven, "part")["0",], ["a"])
    assert (table["entropy"][0], table["risk"][0]) == pytest.approx(
        (alone.entropy, alone.overall.risk[0])
    )
    blanks = [note.text for note in drops_heatmap(previews[1]).layout.annotations]
    assert blanks == ["Waiting", "No patients", "Not searched"]
    ranks = {trace.name: trace.y for trace in ranks_figure(result).data}
    assert ranks["a"][0] == ranks["b"][1] == 0
    assert list(risks_figure(result).data[0].y) == list(table["risk"].dropna())


@pytest.mark.slow
def test_the_subcollections_share_one_error_rate():
    rng, runs, claims = np.random.default_rng(1), 40, 0
    for _ in range(runs):
        cohort = categorical(noise(rng, 500, [5, 2, 3]), rng.integers(0, 2, 500))
        claims += ceda.rank_subcollections(cohort, ["n0"], 1).table["factors"].map(len).any()
    assert claims <= allowed(runs)


def test_an_effect_that_differs_is_estimated_and_tested(uneven):
    result = ceda.effect_across(uneven, "a", ["part"])
    first, second, empty, _ = result.table.to_dict("records")
    assert first["ratio_low"] < np.e < first["ratio_high"]
    assert second["ratio_low"] < 1 < second["ratio_high"]
    assert np.isnan(empty["ratio"]) and empty["note"] == "no patients at “1”"
    assert result.p_value < 1e-4 and result.adjusted_for == ("b", "c")
    assert "not estimable: no patients" in effects_forest(result).layout.yaxis2.ticktext[2]


def test_ratios_match_a_plain_model_and_confounding_is_adjusted_away():
    rng = np.random.default_rng(2)
    part, sick = rng.integers(0, 2, (2, 6000))
    treated = logistic(rng, (4 * sick - 2) * part)
    events = logistic(rng, 2.0 * sick - 2)
    cohort = categorical({"part": part, "sick": sick, "treated": treated}, events)
    result = ceda.effect_across(cohort, "treated", ["part"])
    design = np.column_stack([treated * (1 - part), treated * part, part, sick, np.ones(6000)])
    plain = sm.Logit(events, design).fit(disp=0)
    limits = result.table[["ratio_low", "ratio_high"]]
    assert np.allclose(np.log(limits), plain.conf_int()[:2], atol=2e-3)
    assert result.p_value > 0.05
    assert ceda.effect_across(cohort.without(["sick"]), "treated", ["part"]).p_value < 1e-6


def test_too_few_events_give_unadjusted_effects_and_say_so():
    rng = np.random.default_rng(3)
    cohort = categorical(noise(rng, 200, [2] * 2 + [4] * 20), rng.integers(0, 2, 200))
    result = ceda.effect_across(cohort, "n0", ["n1"])
    assert result.adjusted_for == () and "not adjusted" in result.note


@pytest.mark.parametrize("kind", ["odds", "hazard"])
def test_a_noisy_copy_of_a_perspective_adds_nothing_to_it(kind):
    rng = np.random.default_rng(4)
    a, b = rng.integers(0, 2, (2, 3000))
    columns = {"a": a, "b": b, "copy": a ^ (rng.random(3000) < 0.2)}
    cohort = respond(kind, rng, columns, 1.0 * (a + b))

    def adds(first, second):
        return list(ceda.compare_perspectives(cohort, first, second).table["adds"])

    assert adds(["a"], ["copy"]) == adds(["a", "b"], ["b"]) == [True, False]
    assert adds(["a"], ["b"]) == [True, True]
    with pytest.raises(ceda.CedaError, match="are the same"):
        adds(["a", "b"], ["b", "a"])


@pytest.mark.parametrize("rule", ["adjusted", "published"])
def test_panels_say_which_feature_adds_where(uneven, rule):
    result = ceda.interactions(uneven, ["a", "b"], ["part"], rule=rule)
    extra = result.table.groupby("subcollection")["extra"].sum().map(set)
    assert list(extra) == [{"a"}, {"b"}, set(), set()]
    assert set(result.table["note"][8:12]) == {"No patients"}
    assert "a adds to b" in panels_figure(result).to_json()
    assert len(joint_risks_figure(result).data) == 4


@pytest.mark.parametrize("kind", ["odds", "hazard"])
@pytest.mark.slow
def test_panels_of_noise_seldom_claim_extra_information(kind):
    rng, runs, claims = np.random.default_rng(5), 60, 0
    for _ in range(runs):
        cohort = respond(kind, rng, noise(rng, 600, [2, 3, 2]), np.zeros(600))
        claims += ceda.interactions(cohort, ["n0", "n1"], ["n2"]).table["extra"].map(len).any()
    assert claims <= allowed(runs)


def test_a_row_of_brfss_matches_its_subcollections(brfss, young_and_unwell):
    row = ceda.interactions(brfss, ["HighBP", "DiffWalk"], ["GenHlth", "Age"], {"GenHlth": "5"})
    alone = ceda.contingency(young_and_unwell, ["HighBP", "DiffWalk"]).rows
    assert len(row.table) == 16 and row.fixed == "GenHlth: 5"
    assert list(row.table["risk"][:4]) == list(alone["risk"])


def test_mistakes_are_named(uneven):
    with pytest.raises(ceda.CedaError, match="not part of the perspective"):
        ceda.interactions(uneven, ["a", "part"], ["part"])
    with pytest.raises(ceda.CedaError, match="'b' is not a feature of the perspective"):
        ceda.effect_across(uneven, "a", ["part"], {"b": "0"})
    with pytest.raises(ceda.CedaError, match="no patients with part: 2"):
        ceda.effect_across(uneven, "a", ["part", "b"], {"part": "2"})
    made = replace(
        uneven, features=(replace(uneven.features[0], derived=True), *uneven.features[1:])
    )
    with pytest.raises(ceda.CedaError, match="made from the response"):
        ceda.effect_across(made, "a", ["part"])

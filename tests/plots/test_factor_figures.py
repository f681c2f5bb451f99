import html
from dataclasses import replace

import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.plots import theme
from ceda_core.plots.expansion import WIDTH, expansion_figure
from ceda_core.plots.tables import MAX_ROWS, contingency_heatmap, crossed_figure
from tests.cohorts import categorical, noise, timed


@pytest.mark.parametrize("text", ["<a href='x'>y</a>", "%{x}", "$x$", "a & b"])
def test_escaped_text_holds_nothing_that_plotly_runs(text):
    escaped = theme.escape(text)
    assert html.unescape(escaped) == text
    assert not any(mark in escaped for mark in ("<", "%{", "$"))


def test_a_long_table_keeps_its_largest_rows_and_its_true_totals():
    rng = np.random.default_rng(0)
    cohort = categorical(noise(rng, 3000, [5, 5, 5]), rng.integers(0, 2, 3000))
    figure = contingency_heatmap(ceda.contingency(cohort, cohort.names))
    assert len(figure.data[0].z) == MAX_ROWS + 1
    assert "40 largest of 125" in figure.layout.title.text
    assert figure.data[1].text[-1] == "3,000"


def test_without_a_reference_no_risk_is_drawn():
    cohort = categorical({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, [0, 1, 1, 1])
    cohort = replace(cohort, response=replace(cohort.response, at_risk=None))
    assert "Risk" not in contingency_heatmap(ceda.contingency(cohort, ["a"])).to_json()
    assert "triangle" not in expansion_figure(ceda.expand(cohort, ["a"], ["b"])).to_json()


def test_a_risk_that_is_only_a_lower_bound_says_so():
    event, end = np.array([1.0, 9, 1, 9]), np.array([5.0, 5, 2, 2])
    cohort = timed({"a": [0, 0, 1, 1]}, event, end, [3])
    known, bounded, _ = contingency_heatmap(ceda.contingency(cohort, ["a"])).data[3].text
    assert known.startswith("<b>50.0%") and bounded.startswith("<b>at least 50.0%")


def test_coinciding_dots_stand_apart():
    rows = np.arange(80)
    cohort = categorical({"a": rows % 2, "b": rows // 2 % 4}, rows // 8 % 2)
    figure = expansion_figure(ceda.expand(cohort, ["a"], ["b"]))
    dots = [trace for trace in figure.data if "markers" in trace.mode]
    assert np.concatenate([trace.y for trace in dots]) == pytest.approx(np.ones(10))
    assert len(set(np.concatenate([trace.x for trace in dots]))) == 10


def test_many_dots_take_several_tiers_so_that_each_label_has_room():
    rows = np.arange(4000)
    cohort = categorical(
        {"a": rows % 10, "b": rows // 10 % 10, "c": rows // 100 % 10}, rows % 7 < 3
    )
    figure = expansion_figure(ceda.expand(cohort, ["a"], ["b", "c"]))
    tiers = {}
    for trace in (trace for trace in figure.data if "markers" in trace.mode):
        tiers.setdefault(trace.xaxis, []).extend(trace.x)
    assert len(tiers) > 1 and sum(map(len, tiers.values())) == 10 * 21
    pixels = WIDTH / np.ptp(figure.layout.xaxis.range)
    assert min(np.diff(sorted(x)).min() for x in tiers.values()) * pixels > 12
    assert sum(trace.showlegend is not False for trace in figure.data) == 3


def test_cells_are_shaded_by_their_distance_from_expectation_and_not_by_their_size():
    rows = np.arange(3000)
    ill = rows // 3 % 100 < np.array([2, 10, 18])[rows % 3]
    shades = np.array(ceda.contingency(categorical({"a": rows % 3}, ill), ["a"]).plot().data[0].z)
    assert np.sign(shades.round(6)).tolist() == [[-1, -1], [0, 0], [1, 1], [0, 0]]


def test_two_features_make_a_grid_with_a_gap_for_an_empty_category():
    cohort = categorical({"a": [0, 0, 0, 0, 1, 1], "b": [1, 1, 0, 0, 0, 0]}, [1, 1, 0, 0, 0, 1])
    [grid] = crossed_figure(ceda.contingency(cohort, ["a", "b"])).data
    assert grid.text[0][1].startswith("▲ <b>100.0%") and grid.text[0][0].startswith("▼ <b>0.0%")
    assert grid.z[1][1] is None


def test_a_volcano_marks_and_names_the_features_that_pass():
    rng = np.random.default_rng(0)
    features = noise(rng, 400, [2] * 60)
    ill = rng.random(400) < 0.45 + 0.35 * (features["n3"] - features["n7"])
    figure = ceda.rank(categorical(features, ill), 1).plot(volcano=True)
    assert [len(trace.x) for trace in figure.data] == [58, 1, 1]
    assert [(each.text, each.x > 0) for each in figure.layout.annotations] == [
        ("n7", False),
        ("n3", True),
    ]

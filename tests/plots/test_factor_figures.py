import html
from dataclasses import replace

import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.plots import theme
from ceda_core.plots.expansion import expansion_figure
from ceda_core.plots.tables import MAX_ROWS, contingency_heatmap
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

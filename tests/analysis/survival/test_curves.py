import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

import ceda_core as ceda
from ceda_core.analysis.survival.curves import MAX_CURVES, MAX_STEPS
from ceda_core.plots.censoring import redistribution_heatmap, times_histogram
from ceda_core.plots.curves import curves_figure
from tests import cohorts


def simulated(n, levels=3, ticks=None):
    rng = np.random.default_rng(0)
    columns = cohorts.noise(rng, n, [levels])
    event, end = rng.exponential(1 + 0.3 * columns["n0"]), rng.exponential(3, n)
    if ticks:
        event, end = np.ceil(event * ticks) / ticks, np.ceil(end * ticks) / ticks
    return cohorts.timed(columns, event, end, [0.5, 1, 2])


@pytest.mark.parametrize("ticks", [None, 4])
def test_curves_and_the_logrank_test_match_statsmodels(ticks):
    cohort = simulated(200, ticks=ticks)
    time, status, codes = cohort.response.time, cohort.response.status, cohort.features[0].codes
    curves = ceda.survival_curves(cohort, ["n0"])
    assert curves.p_value == pytest.approx(survdiff(time, status, codes)[1])
    plain = SurvfuncRight(time[codes == 1], status[codes == 1])
    steps = curves.steps[curves.steps["name"] == "n0: 1"].set_index("time")
    assert (1 - steps["risk"][plain.surv_times]).tolist() == pytest.approx(plain.surv_prob)
    at_risk = curves.at_risk.loc["n0: 1"]
    assert at_risk.tolist() == [(time[codes == 1] >= tick).sum() for tick in at_risk.index]


def test_a_group_stands_against_the_rest():
    cohort = simulated(200)
    inside = cohort.members(["n0"], ["2"])
    curves = ceda.survival_curves(cohort, ["n0"], ["2"])
    assert curves.table["n"].tolist() == [inside.sum(), (~inside).sum()]
    plain = survdiff(cohort.response.time, cohort.response.status, inside)[1]
    assert curves.p_value == pytest.approx(plain)


def test_lung_has_its_documented_median(data_dir):
    wanted = ceda.TimeToEvent(time="time", status="status", event=2)
    curves = ceda.survival_curves(ceda.prepare(ceda.read_table(data_dir / "lung.csv"), wanted))
    assert curves.table["median"].tolist() == [310]
    assert np.isnan(curves.p_value)


def test_median_follow_up_is_not_shortened_by_early_events():
    event = np.array([1, 1, 1, 1, 99, 99, 99])
    cohort = cohorts.timed({"x": [0] * 7}, event, np.array([9, 9, 9, 9, 4, 6, 8]), [2])
    assert ceda.follow_up(cohort).median == 6
    assert np.isnan(cohorts.timed({"x": [0] * 7}, event, 100, [2]).response.median_follow_up)


def test_a_competing_event_is_not_taken_as_censoring():
    table = pd.DataFrame({"time": [1, 2, 3, 4], "status": [2, 1, 2, 1]})
    wanted = ceda.TimeToEvent(time="time", status="status", event=1, competing=2, cuts=[4])
    curves = ceda.survival_curves(ceda.prepare(table, wanted))
    assert curves.steps["risk"].tolist() == pytest.approx([0, 0.25, 0.25, 0.5])
    assert curves_figure(curves).layout.yaxis.title.text.startswith("Risk of")


def test_figures_stay_small_for_a_large_cohort():
    cohort = simulated(60_000, levels=15)
    curves, ends = ceda.survival_curves(cohort, "n0"), ceda.follow_up(cohort)
    assert (len(curves.table), curves.left_out) == (MAX_CURVES, 15 - MAX_CURVES)
    assert curves.steps.groupby("name").size().max() <= MAX_STEPS + 1
    figure = curves_figure(curves)
    assert len(figure.to_json()) < 400_000
    first = cohort.feature("n0").codes == cohort.feature("n0").levels.index(
        curves.table["name"][0].split(": ")[1]
    )
    thinned = curves.steps[curves.steps["name"] == curves.table["name"][0]]
    assert thinned["censored"].sum() == (cohort.response.status[first] == 0).sum() > 0
    assert sum(trace.mode == "markers" and len(trace.x) > 0 for trace in figure.data) == MAX_CURVES
    labels = sorted(note.y for note in figure.layout.annotations if "n0" in note.text)
    assert len(labels) == MAX_CURVES and np.diff(labels).min() > 0.05
    for draw in (redistribution_heatmap, times_histogram):
        assert len(draw(ends).to_json()) < 10_000


@pytest.mark.parametrize("ticks", [None, 1, 10])
def test_the_histogram_and_the_examples_match_the_patients(ticks):
    cohort = simulated(300, ticks=ticks)
    result, time, seen = ceda.follow_up(cohort), cohort.response.time, cohort.response.status == 1
    plain = pd.cut(time[seen], [*result.table["start"], np.inf]).value_counts()
    assert result.table["event"].tolist() == plain.tolist()
    assert result.table["censored"].sum() == (~seen).sum()
    assert result.weights.sum(axis=1).tolist() == pytest.approx([1] * len(result.examples))
    late = (result.examples["time"] >= 0.5) & (result.examples["ended"] == "censored")
    assert late.any() and not result.weights[late].iloc[:, 0].any()


def test_a_response_without_times_is_refused():
    with pytest.raises(ceda.CedaError, match="needs a time-to-event response"):
        ceda.survival_curves(cohorts.categorical({"x": [0, 1]}, [0, 1]))

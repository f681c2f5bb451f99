import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

from ceda_core.stats import survival
from ceda_core.stats.inference.risk import proportions, wilson

CUTS = (2.0, 5.0, 8.0)


@st.composite
def follow_ups(draw, statuses=(0, 1, 2)):
    """Unsorted and heavily tied, with times of zero."""
    patient = st.tuples(st.integers(0, 10), st.sampled_from(statuses))
    time, status = zip(*draw(st.lists(patient, min_size=1, max_size=25)), strict=True)
    return np.array(time, float), np.array(status, np.uint8)


def pass_weight_along(time, status, cuts):
    """Redistribution as it is defined: patient by patient, to everyone later."""
    order = np.lexsort((status == 0, time))
    held = np.eye(len(time))
    for i in order:
        later = np.flatnonzero(time > time[i])
        if status[i] == 0 and len(later):
            held[:, later] += held[:, [i]] / len(later)
            held[:, i] = 0
    weights = np.zeros((len(time), len(cuts) + 2))
    for i in order:
        if status[i] == 0 or time[i] > cuts[-1]:
            column = -1
        else:
            column = -2 if status[i] == 2 else sum(time[i] > cut for cut in cuts)
        weights[:, column] += held[:, i]
    return weights


def test_the_ten_patient_example():
    time, status = np.arange(1.0, 11), np.array([1, 1, 0, 1, 1, 0, 1, 0, 1, 1])
    weights = survival.redistribute(time, status, time)
    np.testing.assert_allclose(
        weights[2, [3, 4, 6, 8, 9]], [1 / 7, 1 / 7, 5 / 28, 15 / 56, 15 / 56]
    )
    np.testing.assert_allclose(weights[5, [6, 8, 9]], [1 / 4, 3 / 8, 3 / 8])
    np.testing.assert_allclose(weights[7, [8, 9]], [1 / 2, 1 / 2])


@given(follow_ups())
def test_the_closed_form_equals_passing_weight_along(case):
    weights = survival.redistribute(*case, CUTS, competing=True)
    np.testing.assert_allclose(weights, pass_weight_along(*case, CUTS), atol=1e-12)


@given(follow_ups(statuses=(0, 1)))
def test_weights_rebuild_kaplan_meier(case):
    time, status = case
    rebuilt = 1 - np.cumsum(survival.redistribute(time, status, CUTS).mean(axis=0))[:-1]
    for cut, value in zip(CUTS, rebuilt, strict=True):
        steps = np.unique(time[time <= cut])
        plain = np.prod([1 - status[time == t].sum() / (time >= t).sum() for t in steps])
        assert value == pytest.approx(plain, abs=1e-12)


@given(follow_ups(), st.randoms(use_true_random=False))
def test_weights_depend_on_neither_row_order_nor_unit(case, random):
    time, status = case
    order = random.sample(range(len(time)), len(time))
    years = [cut / 365.25 for cut in CUTS]
    other = survival.redistribute(time[order] / 365.25, status[order], years, competing=True)
    np.testing.assert_allclose(other, survival.redistribute(*case, CUTS, competing=True)[order])


@pytest.mark.parametrize("competing", [False, True])
def test_risk_and_interval_follow_statsmodels(competing):
    rng = np.random.default_rng(0)
    time = rng.exponential(5, 400).round(1)
    status = rng.integers(0, 3 if competing else 2, 400)
    if competing:
        peer = CumIncidenceRight(time, status)
        at = np.searchsorted(peer.times, 4, "right") - 1
        risk, error = peer.cinc[0][at], peer.cinc_se[0][at]
    else:
        peer = SurvfuncRight(time, status)
        at = np.searchsorted(peer.surv_times, 4, "right") - 1
        risk, error = 1 - peer.surv_prob[at], peer.surv_prob_se[at]
    found = survival.risks(time, status, np.zeros(400, int), 1, 4.0)
    assert found.risk[0] == pytest.approx(risk)
    expected = wilson(risk, risk * (1 - risk) / error**2)
    assert (found.low[0], found.high[0]) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("events", [0, 3, 10])
def test_without_censoring_the_interval_is_that_of_a_proportion(events):
    time = np.where(np.arange(10) < events, np.linspace(1, 2, 10), 9.0)
    found = survival.risks(time, np.ones(10, int), np.zeros(10, int), 1, 5.0)
    plain = proportions([events], [10])
    np.testing.assert_allclose(
        [found.risk, found.low, found.high], [plain.risk, plain.low, plain.high]
    )


def test_a_group_with_few_followed_to_the_horizon_gets_a_lower_bound():
    time, status = np.array([1.0, 2, 1, 6, 1, 2, 1, 2]), np.array([1, 0, 1, 0, 0, 1, 1, 1])
    found = survival.risks(time, status, np.array([0, 0, 1, 1, 2, 2, 3, 3]), 5, 5.0)
    np.testing.assert_array_equal(found.risk, [0.5, 0.5, 0.5, 1, np.nan])
    np.testing.assert_array_equal(found.at_least, [True, False, True, False, False])
    assert found.high[0] == 1


def test_only_patients_who_leave_too_few_behind_count_as_having_no_event():
    # The first patient's weight goes to the seven others. The one censored at 6 leaves two.
    time, status = np.arange(1.0, 9), np.array([0, 1, 1, 1, 1, 0, 1, 1])
    found = survival.risks(time, status, np.zeros(8, int), 1, 9.0)
    assert found.risk[0] == pytest.approx(6 / 7) and found.at_least[0]


@pytest.mark.parametrize("competing", [False, True])
def test_the_interval_among_few_is_the_beta_product(competing):
    rng = np.random.default_rng(1)
    time, status = rng.uniform(0, 6, 30), rng.integers(0, 3 if competing else 2, 30)
    free, risk = np.ones(200_000), 0
    for i in np.argsort(time):
        if status[i] and time[i] <= 5:
            share = rng.beta(1, (time >= time[i]).sum(), len(free))
            risk, free = risk + free * share * (status[i] == 1), free * (1 - share)
    upper = risk + free * rng.beta(1, (time > 5).sum(), len(free))
    found = survival.risks(time, status, np.zeros(30, int), 1, 5.0)
    assert found.low[0] == pytest.approx(np.quantile(risk, 0.025), abs=0.015)
    assert found.high[0] == pytest.approx(np.quantile(upper, 0.975), abs=0.015)


@pytest.mark.parametrize("truth", [0.1, 0.5, 0.8, 0.95])
def test_groups_of_40_with_a_quarter_followed_all_have_a_risk_that_holds(truth):
    rng, runs = np.random.default_rng(2), 600
    event = rng.exponential(-1 / np.log(1 - truth), 40 * runs)
    censoring = rng.uniform(0, 4 / 3, 40 * runs)
    group = np.repeat(np.arange(runs), 40)
    time, status = np.minimum(event, censoring), (event <= censoring).astype(int)
    found = survival.risks(time, status, group, runs, 1.0)
    assert np.isfinite([found.risk, found.low, found.high]).all()
    assert (found.risk >= 0.995).mean() <= 0.01
    assert ((found.low <= truth) & (truth <= found.high)).mean() >= 0.93


@given(follow_ups())
def test_expected_events_are_those_of_the_log_rank_test(case):
    time, status = case
    seen, due = np.split(survival.logrank_scores(time, status, CUTS, competing=True), 2, axis=1)
    np.testing.assert_allclose(seen.sum(axis=0), due.sum(axis=0), atol=1e-9)
    group = np.arange(len(time)) % 2 == 0
    event_times = time[(status == 1) & (time <= CUTS[-1])]
    plain = sum((time[group] >= t).sum() / (time >= t).sum() for t in event_times)
    assert due[group, :-1].sum() == pytest.approx(plain)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ceda_core import Recipe, TimeToEvent, prepare, read_table
from ceda_core.cohort.draft import patients_before_response
from ceda_core.cohort.review import review
from ceda_core.errors import CedaError
from ceda_core.responses.times.status_choice import status_meanings


def response(status, time=None, **options):
    table = pd.DataFrame({"t": range(1, len(status) + 1) if time is None else time, "s": status})
    return prepare(table, TimeToEvent(time="t", status="s", **options)).response


@pytest.mark.parametrize(
    ("name", "values", "meanings"),
    [
        ("s", [0, 1], ["censored", "event"]),
        ("s", [False, True], ["censored", "event"]),
        ("s", ["Alive", "Dead"], ["censored", "event"]),
        ("s", ["0:LIVING", "1:DECEASED"], ["censored", "event"]),
        ("s", ["Alive", "Dead", "Transplant"], ["censored", "event", None]),
        ("s", ["Alive", "Dead", "Relapse"], ["censored", None, None]),
        ("s", [1, 2], [None, None]),
        ("s", [0, 1, 2], [None, None, None]),
        ("censored", [0, 1], [None, None]),
        ("CNSR", [0, 1], [None, None]),
    ],
)
def test_only_evident_status_values_are_preselected(name, values, meanings):
    table = pd.DataFrame({name: [*values, values[0], None]})
    listed = status_meanings(patients_before_response(table, Recipe()), Recipe(), name)
    assert [value.meaning for value in listed] == meanings
    assert [value.count for value in listed] == [2, *[1] * (len(values) - 1)]


def test_status_values_are_mapped():
    assert response([1, 2, 2], event=[2]).status.tolist() == [0, 1, 1]
    assert response([1.0, 2.0], event=["2"]).status.tolist() == [0, 1]
    assert response([True, False], event=[1]).status.tolist() == [1, 0]
    assert response([0, 1, 2], event=[1, 2]).status.tolist() == [0, 1, 1]
    competing = response([0, 1, 2], event=[2], competing=[1])
    assert (competing.status.tolist(), competing.competing) == ([0, 2, 1], True)
    assert response(["dead", "Alive", "DEAD "]).event_name == "death"


@pytest.mark.parametrize(
    ("status", "options", "message"),
    [
        ([1, 2, 2], {}, r"Say which values of s .* 1 \(1 patient\), 2 \(2 patients\)"),
        ([0, 1, 2], {"event": [2]}, r"Say whether .*: 0 \(1 patient\), 1 \(1 patient\)"),
        ([0, 1, 2], {"event": [2], "censored": [0]}, r"Say whether .*: 1 \(1 patient\)"),
        ([0, 1], {"event": [1], "censored": [1]}, "two meanings"),
        ([0, 1], {"event": [1], "competing": [2]}, "No patient has the competing event 2"),
        ([0, 0], {}, "No patient had the event"),
        ([0, 1], {"event": [2]}, r"No patient had the event \(s = 2\)"),
        ([0, 1], {"cuts": [-1]}, "positive times"),
        ([0, 1], {"time": ["soon", "late"]}, "holds text"),
        ([0, 1], {"time": [0, 0]}, "Every follow-up time is zero"),
        ([0, 1, 1], {"time": ["3", "4", ">60"]}, ">60, which is not an exact time"),
        ([0, 1, 1], {"time": [5, -3, 0]}, "t is negative in row 2"),
    ],
)
def test_mistakes_name_their_cause(status, options, message):
    with pytest.raises(CedaError, match=message):
        response(status, **options)


def test_missing_and_negative_are_left_out_and_counted_but_zero_is_kept():
    table = pd.DataFrame({"t": [0, -3, None, 4, 5, 6], "s": [1, 1, 1, None, 0, 1]})
    wanted = TimeToEvent(time="t", status="s", drop_negative=True)
    cohort = prepare(table, wanted)
    assert (cohort.rows.tolist(), cohort.response.time.tolist()) == ([0, 4, 5], [0, 5, 6])
    steps = review(table, Recipe(response=wanted)).flow.exclusions
    assert [step.rows for step in steps] == [1, 1, 1]


def test_nearly_equal_times_tie_with_each_other_and_with_cuts():
    found = response([1, 0, 1, 1], [0.1 + 0.2, 0.3, 1, 0.3 - 0.1 - 0.2], cuts=[0.3, 1])
    assert found.time.tolist() == [0.3, 0.3, 1, 0]
    assert found.weights[:2].tolist() == [[1, 0, 0], [0, 1, 0]]


@given(st.integers(0, 10**6), st.sampled_from([8, 60, 900]), st.booleans())
def test_default_bins_do_not_depend_on_the_unit_or_the_row_order(seed, n, whole):
    rng = np.random.default_rng(seed)
    days = np.minimum(rng.exponential(700, n), rng.choice([1826, 9000]))
    days = np.ceil(days) if whole else days
    status = np.append(1, rng.random(n - 1) < 0.6)
    order = rng.permutation(n)
    in_days, in_years = response(status, days), response(status[order], days[order] / 365.25)
    np.testing.assert_allclose(in_days.weights[order], in_years.weights, atol=1e-9)
    assert in_days.events.any()
    assert np.isfinite(in_days.risk_of().risk[0])


def test_default_cuts_are_round_and_of_equal_mass_while_a_fifth_are_followed():
    rng = np.random.default_rng(0)
    event, loss = rng.exponential(1000, (2, 5000)).round()
    found = response((event <= loss).astype(int), np.minimum(event, loss))
    assert all(cut % 10 == 0 for cut in found.cuts)
    assert 0.2 <= (found.time >= found.horizon).mean() < 0.225
    mass = found.weights.sum(axis=0)[:3]
    assert mass == pytest.approx([mass.mean()] * 3, rel=0.05)


def test_the_horizon_is_the_end_of_the_study_or_the_one_given():
    time, status = [*range(1, 365, 7), *[365] * 50], [1] * 52 + [0] * 50
    assert response(status, time).horizon == 365
    assert response(status, time, horizon=90).cuts == (25, 60, 90)


DATES = pd.DataFrame(
    {
        "start": ["14/01/2020", "01/02/2020", "01/03/2020"],
        "death_date": ["24/01/2020", None, None],
        "seen": ["2020-01-20", "2020-02-15", None],
    }
)
FROM_DATES = {"time": "death_date", "start": "start", "last_contact": "seen"}


def test_follow_up_from_dates():
    found = prepare(DATES, TimeToEvent(**FROM_DATES)).response
    assert (found.time.tolist(), found.status.tolist()) == ([10, 14], [1, 0])
    assert (found.unit, found.event_name) == ("days", "death")
    assert prepare(DATES, TimeToEvent(**FROM_DATES, unit="weeks")).response.time[1] == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seen": ["2020-01-20", "2020-01-15", None]}, "ends before it starts in row 2"),
        ({"start": ["04/01/2020", "01/02/2020", None]}, "day or the month"),
        ({"death_date": ["24/01/2020", "unknown", None]}, "unclear whether the event happened"),
        ({"start": [1, 2, 3]}, "one holds dates and the other numbers"),
    ],
)
def test_faulty_dates_name_their_cause(change, message):
    with pytest.raises(CedaError, match=message):
        prepare(DATES.assign(**change), TimeToEvent(**FROM_DATES))


@pytest.mark.parametrize(
    ("file", "wanted", "counts"),
    [
        ("lung.csv", {"time": "time", "status": "status", "event": [2]}, [63, 165]),
        (
            "pbc.csv",
            {"time": "time", "status": "status", "event": 2, "competing": 1},
            [232, 161, 25],
        ),
        ("rotterdam.csv", {"time": "dtime", "status": "death"}, [1710, 1272]),
        ("flchain.csv", {"time": "futime", "status": "death"}, [5705, 2169]),
    ],
)
def test_documented_event_counts(data_dir, file, wanted, counts):
    found = prepare(read_table(data_dir / file), TimeToEvent(**wanted)).response
    assert np.bincount(found.status).tolist() == counts


def test_a_status_that_was_given_a_meaning_is_not_taken_for_missing():
    assert len(response([0, 1, 0, 1, 9]).status) == 4
    assert response([0, 1, 0, 1, 9], event=[1, 9]).status.tolist() == [0, 1, 0, 1, 1]
    found = response(["Dead", "Alive", "Unknown"], event="Dead", censored=["Alive", "Unknown"])
    assert found.status.tolist() == [1, 0, 0]

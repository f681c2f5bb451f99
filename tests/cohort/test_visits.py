import numpy as np
import pandas as pd
import pytest

from ceda_core import Recipe, TimeToEvent, build, prepare, read_table
from ceda_core.cohort.review import review
from ceda_core.cohort.visits import onset_response
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, ColumnChoice, Onset, RowFilter, Visits

VISITS = pd.DataFrame(
    [
        ("a", 12, 24, "AD"),
        ("a", 0, 28, "MCI"),
        ("a", 24, 10, "AD"),
        ("b", 6, 30, "MCI"),
        ("b", 24, 29, "MCI"),
        ("b", 36, 28, None),
        ("c", 0, 20, "AD"),
        ("d", 0, 27, "MCI"),
    ],
    columns=["patient_id", "month", "MMSE", "dx"],
)
ONSET = Onset(column="dx", values=("AD",))
BY_DX = Categories(columns=("dx",))


def test_repeated_patients_are_reported():
    assert prepare(VISITS, "dx", rows="all").study.untestable.startswith("7 rows, 4 patients")
    found = review(VISITS, Recipe())
    assert (found.patient_id, found.people, found.visit_time) == ("patient_id", 4, "month")
    assert [note.ask for note in found.questions] == ["visits"]
    assert build(VISITS, Recipe(response=BY_DX, patient_id=False)).study.untestable is None


def test_repeated_rows_without_an_identifier_are_different_people():
    cohort = prepare(pd.DataFrame({"hospital_id": [1, 1, 2, 2] * 9, "y": [0, 1] * 18}), "y")
    assert (cohort.n, cohort.study.untestable, cohort.ids) == (36, None, None)


@pytest.mark.parametrize(
    ("visits", "rows"),
    [
        (Visits(time="month"), [1, 3, 6, 7]),
        (Visits(time="month", keep="last"), [2, 6, 7]),
        (Visits(), [0, 3, 6, 7]),
    ],
)
def test_one_visit_is_kept(visits, rows):
    cohort = build(VISITS, Recipe(response=BY_DX, visits=visits))
    assert (cohort.rows.tolist(), cohort.study.untestable) == (rows, None)
    assert cohort.ids.tolist() == VISITS["patient_id"][rows].tolist()


def onset_recipe(**more):
    visits = Visits(time="month", onset=ONSET, summarise=("MMSE",))
    return Recipe(visits=visits, response=onset_response(ONSET, "Diagnosis"), **more)


def test_onset_is_the_first_visit_with_the_value_else_censored_at_the_last():
    cohort = build(VISITS, onset_recipe())
    assert cohort.ids.tolist() == ["a", "b", "d"]
    assert cohort.response.time.tolist() == [12, 18, 0]
    assert cohort.response.status.tolist() == [1, 0, 0]
    assert cohort.response.risk_label == "diagnosis reaching AD by 18 months"
    steps = review(VISITS, onset_recipe()).flow.exclusions
    assert [(step.reason, step.rows) for step in steps] == [
        ("Later visits of the same patients", 4),
        ("Already had the event at the first visit", 1),
    ]


def test_summaries_stop_at_the_onset_and_are_left_out_by_default():
    assert "over follow-up" in review(VISITS, onset_recipe()).column("MMSE (mean)").reason
    assert "MMSE (mean)" not in build(VISITS, onset_recipe()).names
    use = dict.fromkeys(["MMSE (mean)", "MMSE (SD)"], ColumnChoice(use=True))
    cohort = build(VISITS, onset_recipe(columns=use))
    assert cohort.feature("MMSE (mean)").values.tolist() == [26, 29, 27]
    np.testing.assert_allclose(cohort.feature("MMSE (SD)").values, [8**0.5, 1, np.nan])


def test_a_filter_never_removes_the_visit_with_the_event():
    cohort = build(VISITS, onset_recipe(filters=(RowFilter(column="MMSE", low=28),)))
    assert cohort.response.status.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("table", "visits", "message"),
    [
        (VISITS.drop(columns="patient_id"), Visits(), "which column identifies a patient"),
        (VISITS, Visits(time="dx"), "in what order"),
        (VISITS, Visits(summarise=("dx",)), "no mean"),
        (VISITS, Visits(time="month", keep="last", onset=ONSET), "already show the outcome"),
        (
            VISITS.assign(dx=["AD"] * 3 + ["MCI"] * 5),
            Visits(time="month", onset=ONSET),
            "exact time",
        ),
    ],
)
def test_mistakes_name_their_cause(table, visits, message):
    with pytest.raises(CedaError, match=message):
        build(table, Recipe(response=BY_DX, visits=visits))


def test_paquid_becomes_a_time_to_dementia_cohort(data_dir):
    table = read_table(data_dir / "paquid_long.csv")
    with pytest.raises(CedaError, match="2,250 rows, 500 patients"):
        prepare(table, "dem")
    wanted = TimeToEvent(start="age_init", time="agedem", status="dem", unit="years")
    cohort = build(table, Recipe(visits=Visits(time="age"), response=wanted))
    first = table.sort_values("age").groupby("ID").head(1).sort_index()
    assert (cohort.n, cohort.study.untestable) == (500, None)
    assert cohort.response.status.sum() == first["dem"].sum()
    np.testing.assert_allclose(cohort.response.time, first["agedem"] - first["age_init"])
    assert {"age_init", "MMSE", "CEP"} <= set(cohort.names)


def test_an_onset_can_have_its_exact_time_in_another_column():
    table = VISITS.assign(when=[9, 9, 9, 40, 40, 40, -2, None])
    onset = Onset(column="dx", values=("AD",), at="when")
    recipe = Recipe(visits=Visits(time="month", onset=onset), response=onset_response(onset, "dx"))
    cohort = build(table, recipe)
    assert cohort.ids.tolist() == ["a", "b", "d"]
    assert cohort.response.time.tolist() == [9, 34, 0]
    assert "when" not in cohort.names

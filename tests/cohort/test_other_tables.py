"""A second file in other codes or units, and a later export of the same table."""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cohort import carried_over, is_same_table, mismatches
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, ColumnChoice, Recipe, RowFilter, TimeToEvent


def clinic(seed, n=900):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["Female", "Male"], n)
    return pd.DataFrame(
        {
            "sex": sex,
            "glucose": rng.normal(100, 20, n).round(),
            "age": rng.integers(30, 90, n),
            "days": rng.integers(1, 2000, n),
            "status": (rng.random(n) < np.where(sex == "Male", 0.5, 0.15)).astype(int),
        }
    )


FIRST, SECOND = clinic(0), clinic(1)
RECODED = SECOND.assign(sex=SECOND["sex"].str[0], status=SECOND["status"] + 1)
VALUES = {"sex": {"F": "Female", "M": "Male"}, "status": {1: 0, 2: 1}}
TIMED = TimeToEvent(time="days", status="status", event=1)


@pytest.fixture(params=["status", TIMED], ids=["yes or no", "time"])
def first(request):
    more = {"follow_up": False} if request.param == "status" else {}
    return ceda.prepare(FIRST, request.param, ["sex", "glucose", "age"], **more)


def test_matched_values_give_the_result_of_the_same_codes(first):
    expected = ceda.validate(first, ceda.prepare_like(first, SECOND), max_order=1)
    found = ceda.validate(first, ceda.prepare_like(first, RECODED, VALUES), max_order=1)
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert set(found.table["verdict"]) == {"Replicated"}
    assert found.notes == ()


def test_shifted_status_codes_are_never_read_as_they_are(first):
    with pytest.raises(CedaError, match="status holds 1, 2 in the second file, and 0, 1 in"):
        ceda.prepare_like(first, RECODED)
    with pytest.raises(CedaError, match="Did you mean 'status'"):
        ceda.prepare_like(first, RECODED, {"Status": {1: 0}})


def test_words_match_codes_and_a_value_can_be_missing(first):
    words = SECOND.assign(status=SECOND["status"].map({0: "lebt", 1: "verstorben"}))
    words.loc[:9, "status"] = "verzogen"
    values = {"status": {"lebt": 0, "verstorben": 1, "verzogen": None}}
    assert ceda.prepare_like(first, words, values).n == 890


def test_only_evident_matches_are_suggested(first):
    found = {each.name: each.likely for each in mismatches(first, RECODED)}
    assert found == {"status": (None, None), "sex": ("Female", "Male")}
    assert mismatches(first, SECOND) == []


def test_another_unit_is_pointed_out_but_older_patients_are_not():
    first = ceda.prepare(FIRST, TIMED)
    other = SECOND.assign(
        glucose=SECOND["glucose"] / 18, days=SECOND["days"] / 30, age=SECOND["age"] // 3 + 65
    )
    notes = ceda.prepare_like(first, other).notes
    assert [note.split(" may be on another scale")[0] for note in notes] == ["glucose", "days"]
    with pytest.raises(CedaError, match=r"was followed to.*days may be on another scale"):
        ceda.validate(first, ceda.prepare(other, TIMED), max_order=1)
    in_days = ceda.prepare(other.assign(days=SECOND["days"]), TIMED)
    assert ceda.validate(first, in_days, max_order=1).notes == notes[:1]


def test_nearly_the_same_columns_are_the_same_table():
    names = list(FIRST)
    assert is_same_table([*names, "bmi"], names)
    assert is_same_table(["gender", *names[1:]], names)
    assert not is_same_table(["sex", "age", "status", "stage", "grade", "nodes"], names)


def test_choices_that_need_a_lost_column_are_dropped_and_named():
    recipe = Recipe(
        columns={"glucose": ColumnChoice(cuts=(110,)), "age": ColumnChoice(cuts=(65,))},
        filters=[RowFilter(column="age", low=40), RowFilter(column="sex", values=["Male"])],
        response=Categories(columns=["status"]),
        adjust=["age"],
    )
    assert carried_over(recipe, SECOND) == (recipe, [])
    later = SECOND.drop(columns="age")
    carried, remarks = carried_over(recipe, later)
    cohort = ceda.build(later, carried)
    assert (cohort.n, cohort.feature("glucose").cuts) == ((later["sex"] == "Male").sum(), (110,))
    assert ["age" in remark for remark in remarks] == [True, True]

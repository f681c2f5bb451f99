import numpy as np
import pandas as pd
import pytest

from ceda_core import prepare

AGES = list(range(18, 91)) * 2


def numbers(values, decimal="."):
    table = pd.DataFrame({"x": values, "y": np.arange(len(values)) % 2})
    table.attrs["decimal"] = decimal
    return prepare(table, "y", ["x"]).feature("x").values


def test_case_and_spaces_give_one_level_in_its_commonest_spelling(look):
    column, whole = look(["yes ", "Yes", "YES", "Yes", " no", "no"])
    assert (column.levels, column.counts) == (("no", "Yes"), (2, 4))
    assert "of the same word" in whole.assumptions[0].text


@pytest.mark.parametrize("typed", ["Se\u0301ve\u0300re", "Sévère.", "Ｓéｖèｒｅ"])
def test_a_word_is_one_level_however_it_was_typed(look, typed):
    column, _ = look(["Sévère", typed, "Sévère", "Mild"])
    assert (column.levels, column.counts) == (("Mild", "Sévère"), (1, 3))


def test_full_width_digits_are_numbers():
    assert numbers(["１２.５", "3", "４0"]).tolist() == [12.5, 3, 40]


def test_genotypes_keep_their_case(look):
    assert set(look(["AA", "Aa", "aa", "Aa"])[0].levels) == {"AA", "Aa", "aa"}


def test_none_is_an_answer(look):
    assert look(["Severe", "None", "Mild", "None"])[0].levels == ("None", "Mild", "Severe")


@pytest.mark.parametrize("blank", ["NA", "n/a", ".", None, " ", "#N/A"])
def test_words_for_missing_in_a_number_column(look, blank):
    column, _ = look(["1.5", blank, "2", blank, blank])
    assert (column.kind, column.levels) == ("number", ("1.5", "2", "Missing"))


def test_na_among_categories_is_missing_unless_the_user_says_otherwise(look):
    assert look(["EU", "NA", "EU"])[0].levels == ("EU", "Missing")
    assert look(["EU", "NA", "EU"], missing=())[0].levels == ("EU", "NA")


def test_a_missing_feature_is_a_visible_level():
    table = pd.DataFrame({"x": ["a", None, "b"] * 4, "y": [0, 1] * 6})
    cohort = prepare(table, "y")
    assert cohort.n == 12
    assert cohort.feature("x").levels == ("a", "b", "Missing")
    assert cohort.feature("x").codes.tolist() == [0, 2, 1] * 4


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*AGES, 999], ("999",)),
        ([*AGES, 998, 999], ("998", "999")),
        ([*AGES, 99, 999], ("999",)),
        ([*AGES, -99], ("-99",)),
        ([1, 2, 3, 4, 5, 77, 99], ("77", "99")),
        ([1, 2, 3, 4, 5, -9], ("-9",)),
        ([0, 1, 0, 1, 9], ("9",)),
        ([60, 70, 72, 99], ()),
        ([61, 65, 88], ()),
        (list(range(1, 10)), ()),
        ([-1, 0, 1], ()),
        ([*range(-12, 12)], ()),
        ([*range(26), 77], ()),
    ],
)
def test_codes_far_outside_the_range_are_missing(look, values, codes):
    column, whole = look(values)
    assert column.missing_codes == codes
    assert column.missing == len(codes)
    assert bool(whole.assumptions) == bool(codes)


@pytest.mark.parametrize("pulses", [[*range(50, 96), 99], [*range(50, 130), *[99] * 9]])
def test_a_code_near_the_range_is_only_suggested(look, pulses):
    column, whole = look(pulses)
    assert column.missing == 0
    assert [(note.ask, note.values) for note in whole.questions] == [("missing", ("99",))]
    column, whole = look(pulses, missing=[99])
    assert column.missing == pulses.count(99)
    assert not whole.questions


def test_an_assumed_code_can_be_taken_back(look):
    assert look([*AGES, 999], missing=())[0].missing == 0


def test_detection_limits_fall_in_the_outer_bins():
    values = ["<0.01", ">1700", *(f"{x:.2f}" for x in np.geomspace(0.02, 1650, 38))]
    table = pd.DataFrame({"crp": values, "y": [0, 1] * 20})
    for bins in (None, {"crp": [0.01, 1700]}):
        feature = prepare(table, "y", bins=bins).feature("crp")
        assert feature.codes[:2].tolist() == [0, len(feature.levels) - 1]
        assert "Missing" not in feature.levels


def test_a_detection_limit_among_few_values_keeps_its_text(look):
    assert look(["5", "<5", "7", ">10", "10"])[0].levels == ("<5", "5", "7", "10", ">10")


@pytest.mark.parametrize(
    ("typed", "decimal", "expected"),
    [
        (["1,250.5", "12%", "1 250", "−3", "1e3"], ".", [1250.5, 12, 1250, -3, 1000]),
        (["1,250", "980"], ".", [1250, 980]),
        (["1,250", "980"], ",", [1.25, 980]),
        (["1,250", "0,435"], ".", [1.25, 0.435]),
        (["1.250,5", "1.250", "<0,5"], ",", [1250.5, 1250, 0.4]),
        (["1,5", "2.5", "3"], ".", [1.5, 2.5, 3]),
        (["1\u00a0250", "1'250", "$4"], ".", [1250, 1250, 4]),
        ([f"{kg} kg" for kg in range(60, 80)], ".", list(range(60, 80))),
    ],
)
def test_numbers_as_typed(typed, decimal, expected):
    assert numbers(typed, decimal).tolist() == pytest.approx(expected)


def test_two_units_are_never_compared(look):
    column, _ = look([f"{x} kg" for x in range(60, 80)] + [f"{x} lb" for x in range(130, 150)])
    assert column.kind == "category"


def test_one_stray_word_leaves_the_column_numeric_and_is_listed(look):
    column, whole = look(["4.1", "5.2", "haemolysed", "3.9"])
    assert (column.kind, column.missing) == ("number", 1)
    assert "haemolysed" in whole.assumptions[0].text


@pytest.mark.parametrize(
    "levels", [("038.9", "38.9"), ("1", "2", "3+"), ("<=20", "20-50", ">50"), ("1-3", "4-6")]
)
def test_codes_and_ranges_stay_text(look, levels):
    column, _ = look([*reversed(levels)] * 3)
    assert (column.kind, column.levels, column.cuts) == ("category", levels, None)


def test_many_codes_are_never_binned(look):
    for codes, name in ((["038.9", *map(str, range(400, 420))], "dx"), (range(20), "hospital")):
        column, _ = look(list(codes) * 5, name)
        assert column.cuts is None
        assert len(column.levels) == len(codes)


def test_markup_and_formulas_are_left_as_typed(look):
    texts = ["<b>x</b>", "a.b", "=1+1", "1-3"]
    assert set(look(texts * 2)[0].levels) == set(texts)


@pytest.mark.parametrize(
    ("values", "span"),
    [
        (["03/09/2018", "14/09/2018"], "2018-09-03 to 2018-09-14"),
        (["03/09/2018", "09/14/2018"], "2018-03-09 to 2018-09-14"),
        (["3.9.18", "14.9.18", "43360"], "2018-09-03 to 2018-09-17"),
        (["2018-09-03 14:30", "2018-09-14T08:00:00Z"], "2018-09-03 to 2018-09-14"),
        (["03SEP2018", "Sep 14, 2018", "5 September 2018"], "2018-09-03 to 2018-09-14"),
        (["2018-09-03", "2018-09-14", "9999-12-31", "1900-01-01"], "2018-09-03 to 2018-09-14"),
        ([43346, 43357], "2018-09-03 to 2018-09-14"),
        ([20180903, 20180914], "2018-09-03 to 2018-09-14"),
        (pd.to_datetime(["2018-09-03", "2018-09-14"], utc=True), "2018-09-03 to 2018-09-14"),
    ],
)
def test_a_column_of_dates_has_one_format(look, values, span):
    column, whole = look(values, "visit_date")
    assert (column.kind, column.span, column.used) == ("date", span, False)
    assert not whole.questions


def test_ambiguous_dates_are_asked_about(look):
    values = ["03/09/2018", "04/09/2018"]
    assert [note.ask for note in look(values)[1].questions] == ["day_first"]
    column, whole = look(values, day_first=False)
    assert column.span == "2018-03-09 to 2018-04-09"
    assert not whole.questions


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([True, False, True], ("False", "True")),
        (pd.array([True, None, False], "boolean"), ("False", "True", "Missing")),
        (pd.array([2, None, 1], "Int64"), ("1", "2", "Missing")),
        (pd.array([None, None], "Int64"), ("Missing",)),
        ([1.0, 0.0, -0.0], ("0", "1")),
        ([0.1 + 0.2, 0.3, 1], ("0.3", "1")),
        (np.array([0.1, 0.2], np.float32), ("0.1", "0.2")),
        ([1.0, np.inf, 2.0], ("1", "2", "Missing")),
        (pd.Categorical(["b", "a"], ["c", "b", "a"]), ("b", "a")),
        (pd.Categorical([10, 2]), ("2", "10")),
        (pd.cut([1, 15], [0, 10, 20]), ("(0, 10]", "(10, 20]")),
        (pd.Series([1, "1", 2.0], dtype=object), ("1", "2")),
        (pd.to_timedelta([1, 2], unit="D"), ("1", "2")),
        ([[1], [2]], ("[1]", "[2]")),
        ([2**60, 2**60 + 1], (str(2**60), str(2**60 + 1))),
    ],
)
def test_columns_made_with_pandas(look, values, levels):
    assert look(values)[0].levels == levels


def test_retyping(look):
    assert look(["01", "02", "10"], kind="number")[0].levels == ("1", "2", "10")
    assert look(list(range(20, 40)) * 5, kind="category")[0].cuts is None
    assert look([43346, 43357], kind="date")[0].span == "2018-09-03 to 2018-09-14"
    assert not look(["a", "b", "a"], kind="text")[0].used
    assert look(["a", "b"], kind="number")[0].missing == 2
    assert look(["a", "b"], kind="date")[0].missing == 2


def test_blood_pressure_becomes_two_numbers(look):
    column, whole = look(["120/80", "95 / 60", None, "140/80 mmHg"], "BP")
    assert not column.used
    assert whole.column("BP (systolic)").levels == ("95", "120", "140", "Missing")
    assert whole.column("BP (diastolic)").counts == (1, 2, 1)
    assert len(look(["20/40", "20/20", "20/200"])[1].columns) == 1

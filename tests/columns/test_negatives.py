import numpy as np
import pandas as pd
import pytest

from ceda_core import CedaError, Recipe, TimeToEvent, build, prepare, read_table
from ceda_core.recipe import Categories, ColumnChoice

CHANGES = [f"{tenths / 10}" for tenths in range(40)]


def questions(whole):
    return [note.text for note in whole.questions if note.ask == "kind"]


@pytest.mark.parametrize("form", ["({})", "( {} )", "{}-", "{} −", "(${})", "$({})", "({}%)"])
@pytest.mark.parametrize("mean", [6, 1, -3])
@pytest.mark.parametrize(("delimiter", "decimal"), [(",", "."), (";", ",")])
def test_a_file_with_marked_negatives_gives_the_clean_numbers(
    tmp_path, form, mean, delimiter, decimal
):
    values = np.random.default_rng(0).normal(mean, 3, 200).round(1)
    cells = [(form.format(-x) if x < 0 else str(x)).replace(".", decimal) for x in values]
    rows = [f"{cell}{delimiter}{at % 2}" for at, cell in enumerate(cells)]
    path = tmp_path / "changes.csv"
    path.write_text("\n".join([f"change{delimiter}ill", *rows]), encoding="utf-8")
    assert (values < 0).any()
    assert prepare(read_table(path), "ill").feature("change").values.tolist() == values.tolist()


def test_the_reading_is_listed_as_an_assumption(look):
    column, whole = look(["1.5", "(2.5)", "3", "(2.5)", "n/a", "1,000.5-"])
    assert column.levels == ("-1000.5", "-2.5", "1.5", "3", "Missing")
    assert whole.assumptions[0].text == "Read as negative in 3 rows: (2.5), 1,000.5-."
    assert not whole.questions


@pytest.mark.parametrize(
    ("values", "marked", "meanwhile"),
    [
        ([*map(str, range(18, 91)), "(45)"], "(45)", "read as missing"),
        ([*CHANGES, "-1.2", "(0.5)"], "(0.5)", "read as missing"),
        ([f"{age}-" for age in range(0, 90, 5)] * 5, "0-", "kept as text"),
        ([f"({text})" for text in CHANGES], "(0.0)", "kept as text"),
        (["0", "1", "2.5", "3", "4-", "4", "4+"] * 5, "4-", "kept as text"),
        (["0", "1", "(1)", "2"] * 5, "(1)", "kept as text"),
    ],
)
def test_a_mark_that_may_mean_something_else_is_asked_about(look, values, marked, meanwhile):
    column, whole = look(values)
    (question,) = questions(whole)
    assert question.startswith(f"Do values such as {marked}")
    assert meanwhile in question
    assert (column.kind == "number") == (column.missing > 0) == (meanwhile == "read as missing")
    assert not questions(look(values, kind="number")[1])
    assert not questions(look(values, kind="category")[1])


@pytest.mark.parametrize(
    ("choice", "expected"),
    [(ColumnChoice(kind="number"), -45), (ColumnChoice(cuts=(50,)), np.nan)],
)
def test_the_type_settles_the_doubt_and_cut_points_do_not(choice, expected):
    table = pd.DataFrame({"age": ["(45)", *map(str, range(18, 91))], "ill": [0, 1] * 37})
    recipe = Recipe(response=Categories(columns=("ill",)), columns={"age": choice})
    np.testing.assert_equal(build(table, recipe).feature("age").values[:2], [expected, 18])


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("x", ("0-17", "18-64", "65-")),
        ("x", ("A+", "A-", "O-")),
        ("x", ("(-)", "(+)")),
        ("x", ("(0, 10]", "(10, 20)")),
        ("x", ("1 (low)", "2 (high)")),
        ("icd", ("1.1", "2.-", "3.5")),
    ],
)
def test_other_brackets_and_dashes_stay_as_typed(look, name, levels):
    column, whole = look([*levels] * 5, name)
    assert (column.kind, set(column.levels)) == ("category", set(levels))
    assert not whole.questions


def test_a_marked_time_is_refused_as_negative():
    table = pd.DataFrame({"time": [*CHANGES, "(0.5)"], "died": [0, 1] * 20 + [1]})
    with pytest.raises(CedaError, match="row 41"):
        prepare(table, TimeToEvent(time="time", status="died"))

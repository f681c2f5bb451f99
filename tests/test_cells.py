import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cells import MISSING_MARKS, as_number
from ceda_core.columns import numbers


@pytest.mark.parametrize(
    ("text", "decimal", "number"),
    [
        ("−2.5", ".", -2.5),
        ("+.5e1", ".", 5),
        ("1,250.5", ".", 1250.5),
        ("1.250,5", ",", 1250.5),
        ("1’250", ".", 1250),
        ("1\u202f250,5", ",", 1250.5),
    ],
)
def test_a_file_a_column_and_a_single_text_give_the_same_number(text, decimal, number, tmp_path):
    (tmp_path / "a.csv").write_text(f"x;y\n{text};1\n{text};2\n", "utf-8")
    table = ceda.read_table(tmp_path / "a.csv", ceda.recipe.Reading(decimal=decimal))
    assert table["x"].tolist() == [number, number]
    assert numbers.parse([text], decimal, units=False).numbers == [number]
    assert as_number(text, decimal, grouped=True) == number


@pytest.mark.parametrize("text", ["", ".", "-", "nan", "inf", "1_000", "1,250", "1.2.3", "e5"])
def test_what_is_no_plain_number(text):
    assert as_number(text) is None


@pytest.mark.parametrize("mark", sorted(MISSING_MARKS))
def test_what_is_missing_among_numbers_in_a_file_is_missing_among_categories(mark):
    table = pd.DataFrame({"x": ["a", "b", mark.upper()] * 4, "y": [0, 1] * 6})
    assert ceda.prepare(table, "y", ["x"]).feature("x").levels == ("a", "b", "Missing")

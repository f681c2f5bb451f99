import numpy as np
import pytest

from ceda_core.errors import CedaError


@pytest.fixture
def column(read):
    def column(cells, delimiter=",", **choices):
        rows = [f'{row}{delimiter}"{cell}"' for row, cell in enumerate(cells)]
        return read("\n".join([f"id{delimiter}x", *rows]), **choices)["x"]

    return column


@pytest.mark.parametrize(
    ("cells", "delimiter", "numbers"),
    [
        (["1", " 2 ", "-3", "+4", "−5"], ",", [1, 2, -3, 4, -5]),
        (["0", "0.5", ".5", "1e-3", "1.2E+02"], ",", [0, 0.5, 0.5, 0.001, 120]),
        (["1", "NA", "n/a", ".", "NaN", "#N/A", "#DIV/0!", ""], ",", [1] + [np.nan] * 7),
        (["1,250.5", "950", "1 250", "1'250"], ",", [1250.5, 950, 1250, 1250]),
        (["1,250", "950"], ",", [1250, 950]),
        (["1.250", "950"], ",", [1.25, 950]),
        (["0,435", "1,250"], ",", [0.435, 1.25]),
        (["1,250", "2"], ";", [1.25, 2]),
        (["1,5", "2,5"], ";", [1.5, 2.5]),
        (["1.234,5", "1.250", "950"], ";", [1234.5, 1250, 950]),
        (["1.250.000", "1.250"], ";", [1250000, 1250]),
        (["1.5", "1.250"], ";", [1.5, 1.25]),
        (["1.015", "1.020"], ";", [1.015, 1.02]),
        (["1,55", "2.5", "1.125"], "\t", [1.55, 2.5, 1.125]),
    ],
)
def test_numbers(column, cells, delimiter, numbers):
    np.testing.assert_array_equal(column(cells, delimiter), np.array(numbers), strict=True)


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "NA"],
        ["None", "1", "2"],
        ["NA", "NA"],
        ["038.9", "38.9"],
        ["007", "12"],
        ["<0.01", "3", "NA"],
        ["12%", "3"],
        ["Yes", "yes ", "YES"],
        ["TRUE", "FALSE"],
        ["03/09/2018", "14/09/2018"],
        ["inf", "1"],
        ["1e999", "1"],
        ["1,3", "2", "2,4"],
        ["12345678901234567890", "12345678901234567891"],
        ["<b>x</b>", "=1+1", "1-3"],
    ],
)
def test_text_stays_as_typed(column, cells):
    assert column(cells).tolist() == cells


def test_blank_text_is_missing(column):
    assert column(["a", "", "  "]).isna().tolist() == [False, True, True]


def test_long_identifiers_are_never_rounded(column):
    assert column(["9007199254740993", "1"])[0] == 9007199254740993
    assert column(["9007199254740993", ""])[0] == "9007199254740993"


def test_other_columns_settle_a_doubtful_mark(read):
    assert read("crp;cells\n0,5;1.250\n1,5;950\n")["cells"].tolist() == [1250, 950]
    assert read("crp;cells\n0.5;1,250\n1.5;950\n")["cells"].tolist() == [1250, 950]


@pytest.mark.parametrize(("cell", "delimiter"), [("1.250", ";"), ("1,250", "\t")])
def test_a_doubtful_mark_that_changes_the_order_is_asked_about(column, cell, delimiter):
    with pytest.raises(CedaError, match=f"“x”, {cell} could be a decimal or"):
        column([cell, "950"], delimiter)
    read_with = {mark: column([cell, "950"], delimiter, decimal=mark)[0] for mark in ".,"}
    assert read_with[cell[1]] == 1.25
    assert sorted(read_with.values()) == [1.25, 1250]

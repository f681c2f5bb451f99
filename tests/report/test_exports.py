import csv
import io

import numpy as np
import pandas as pd
import pytest

from ceda_core.exports import csv_bytes, csv_text


def rows(table):
    return list(csv.reader(io.StringIO(csv_text(table), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1+1", "\t=1", "\r=1"])
@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_a_formula_stays_text_in_cells_headers_and_row_labels(text, dtype):
    table = pd.DataFrame({text: pd.array([text], dtype)}, index=pd.Index([text], name="level"))
    assert rows(table) == [["level", f"'{text}"], [f"'{text}", f"'{text}"]]


@pytest.mark.parametrize("text", ["+", "-", "-3", "-0.5", "<b>x</b>", "a.b", 'a,"b"', "a\r=1"])
def test_harmless_text_is_unchanged(text):
    assert rows(pd.DataFrame({"x": [text]})) == [["x"], [text]]


def test_tuples_are_readable_and_numbers_are_whole():
    table = pd.DataFrame({"features": [("Age", "BMI"), ("=x",)], "ce": [-1 / 3, np.nan]})
    assert rows(table)[1:] == [["Age × BMI", repr(-1 / 3)], ["'=x", ""]]


def test_row_numbers_are_left_out_and_the_table_is_untouched():
    table = pd.DataFrame([["=1", 1], ["=2", 2]], columns=["x", "x"]).iloc[[1]]
    assert rows(table) == [["x", "x"], ["'=2", "2"]]
    assert table.iloc[0, 0] == "=2"


def test_a_file_tells_excel_that_it_is_utf8():
    assert csv_bytes(pd.DataFrame({"µg": [1]})) == b"\xef\xbb\xbf\xc2\xb5g\r\n1\r\n"

import csv
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ceda_core.errors import CedaError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252", "utf-16", "utf-32"])
def test_regional_csv(read, encoding):
    table = read("age;crp (µg)\r\n61;0,435\r\n".encode(encoding))
    assert table.to_dict("list") == {"age": [61], "crp (µg)": [0.435]}
    assert (table.attrs["delimiter"], table.attrs["decimal"]) == (";", ",")


def test_a_guessed_encoding_is_noted_and_can_be_replaced(read):
    content = "miasto,wiek\nŁódź,61\n".encode("cp1250")
    assert "read as windows-1252" in read(content).attrs["notes"][0]
    assert read(content, encoding="cp1250")["miasto"][0] == "Łódź"


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,x\n2,y",
        "a,b\r1,x\r2,y\r",
        "a,b\r\n1,x\n2,y\r\n\r\n\r\n",
        "a,b\r\r\n1,x\r\r\n2,y\r\r\n",
        "a,b\n1,x\n2,y\n\x1a",
        "a\tb\n1\tx\n2\ty\n",
        "a|b\n1|x\n2|y\n",
        "a  b\n1  x\n2  y\n",
        "a, b\n1, x\n2, y\n",
        '"a", "b"\n"1", "x"\n"2", "y"\n',
        "a,b,\n1,x,\n2,y,\n,,\n",
        "a,b\n1,x,\n2,y,\n",
        "a,b,\n1,x\n2,y\n",
        "sep=:\na:b\n1:x\n2:y\n",
        "```csv\na,b\n1,x\n2,y\n```\n",
        "| a | b|\n|---|---|\n| 1 | x|\n| 2 | y|\n",
    ],
)
def test_dialects(read, text):
    assert read(text).to_dict("list") == {"a": [1, 2], "b": ["x", "y"]}


def test_commas_that_line_up_are_not_taken_for_the_delimiter(read):
    table = read("Weight, kg;CRP, mg\n61,5;2,5\n73,5;4,25\n")
    assert table.to_dict("list") == {"Weight, kg": [61.5, 73.5], "CRP, mg": [2.5, 4.25]}


def test_a_stated_delimiter_is_used(read):
    assert list(read("a~b,c\n1~x,y\n", delimiter="~")) == ["a", "b,c"]


def test_row_names_from_r_do_not_shift_the_columns(read):
    table = read('"age" "note"\n"1" 61 "a \\"b\\""\n"2" 48 "c"\n')
    assert table.to_dict("list") == {"Column 1": [1, 2], "age": [61, 48], "note": ['a "b"', "c"]}


def test_quotes_and_line_breaks_stay_in_their_cell(read):
    table = read('id,note\n1,"two\nlines, ""quoted"""\n2,5\'11" tall\n3,C:\\x\n')
    assert list(table["note"]) == ['two\nlines, "quoted"', "5'11\" tall", "C:\\x"]


def test_a_writer_that_omits_empty_last_values(read):
    table = read("a,b,c\n1,2\n3,4\n5,6,7\n8,9\n")
    assert table["c"].isna().tolist() == [True, True, False, True]
    assert "rows 2, 3, 5" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name,age\n1,Ann,61\n2,Li, Bo,48\n3,Cy,50\n4,Di,52\n", "line 3 has 4 values"),
        ("id,name,age\n1,Ann,\n2,Li,Bo,\n3,Cy,50\n", "line 3 has 4 values"),
        ("id,crp\n1,0,5\n2,0,7\n3,1,2\n", "line 2 has 3 values"),
        ("id,age,died\n1,61,0\n2,1\n3,50,1\n", "line 3 has only 2 of 3"),
        ("id,age,died\n1,61,0\n2,48,1\n3,5", "line 4 .* cut short"),
        ("id,age,died\nP1,61,0\nP2,48,1\nP", "line 4 .* cut short"),
        ('id,note\n1,"tall\n2,short\n3,x\n', "line 2 opens a quote"),
        ('id,note\n1,"tall\n2,short\n3,"x"\n', "line 2 opens a quote"),
        ('id,note\n1,"a"\n2,"cut sh', "line 3 opens a quote"),
    ],
)
def test_rows_that_may_have_slipped_are_named(read, text, message):
    with pytest.raises(CedaError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"encoding": "klingon"}, "not an encoding"),
        ({"delimiter": "ab"}, "cannot separate columns"),
        ({"header_row": 9}, "row 9 is empty"),
    ],
)
def test_impossible_choices(read, choice, message):
    with pytest.raises(CedaError, match=message):
        read("a,b\n1,2\n", **choice)


NAMES = ["age", "Weight, kg", "crp (µg/l)", "a.b", "=1+1", "<b>x</b>", 'the "x"', "a;b", "Größe"]
WORDS = ["None", "yes", "a, b", "x;y", 'say "no"', "two\nlines", "é", "<0.01", "12%", "a\tb", "a|b"]
NUMBERS = st.integers(-(10**8), 10**8).map(lambda cents: cents / 100)


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 12))
    columns = {"id": list(range(1, rows + 1))}
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=6, unique=True)):
        cells = draw(st.sampled_from([NUMBERS, st.sampled_from(WORDS)]))
        columns[name] = draw(st.lists(st.none() | cells | cells, min_size=rows, max_size=rows))
    return columns


@settings(max_examples=150)
@given(
    columns=tables(),
    delimiter=st.sampled_from(",;\t|"),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "windows-1252", "utf-16"]),
    above=st.sampled_from([[], [["Ward 3, spring export"], []], [[], []]]),
    padded=st.booleans(),
)
def test_random_tables_in_random_dialects(
    read, columns, delimiter, marks, quoting, line_end, encoding, above, padded
):
    def typed(cell):
        if isinstance(cell, float):
            return f"{cell:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
        return cell

    text = StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows(row + [""] * padded * (len(columns) - len(row)) for row in above)
    writer.writerow(columns)
    writer.writerows(map(typed, row) for row in zip(*columns.values(), strict=True))

    expected = {
        name: [np.nan if c is None else c for c in cells] for name, cells in columns.items()
    }
    table = read(text.getvalue().encode(encoding))
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected), check_exact=True)

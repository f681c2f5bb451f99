"""Titles, headers and footers, which text files and spreadsheets share."""

import pytest

from ceda_core.errors import CedaError

HEADER = "id,sex,age,weight\n"
ROWS = "P1,F,61,70.5\nP2,M,48,82\nP3,F,55,64\n"
CLEAN = {
    "id": ["P1", "P2", "P3"],
    "sex": ["F", "M", "F"],
    "age": [61, 48, 55],
    "weight": [70.5, 82, 64],
}
LAYOUTS = {
    "title": "Ward 3\n\n" + HEADER + ROWS,
    "padded title": "Ward 3,,,\n,,,\n" + HEADER + ROWS,
    "title with commas": "Ward 3,spring,final\n" + HEADER + ROWS,
    "export details": "Study:,X\nDate:,2020-01-31\n" + HEADER + ROWS,
    "comment as wide as the table": "# a,b,c,d\n" + HEADER + ROWS,
    "groups above": "Patient,,Measures,\n" + HEADER + ROWS,
    "repeated groups above": "Patient,Patient,Measures,Measures\n" + HEADER + ROWS,
    "names on two levels": "id,sex,Measures,\n,,age,weight\n" + ROWS,
    "units": HEADER + ",,years,kg\n" + ROWS,
    "units in brackets": HEADER + "-,-,[a],(stone)\n" + ROWS,
    "empty rows": HEADER + "\n" + ROWS.replace("82\n", "82\n,,,\n  \n"),
    "empty columns": "".join(f",{row.replace(',', ',,', 1)},\n" for row in (HEADER + ROWS).split()),
    "repeated header": HEADER + ROWS.replace("82\n", "82\n" + HEADER),
    "totals": HEADER + ROWS + "Total,,164,216.5\n",
    "totals and notes": HEADER + ROWS + "Mean:,,55,72\n\nSource: ward book\n* estimated,,,\n",
    "legend": HEADER + ROWS + ",,,\nKey,,,\nF is female,,,\nM is male,,,\n",
}


@pytest.fixture(params=["text", "workbook"])
def read_as(request, read, xlsx):
    def read_as(text, **choices):
        if request.param == "text":
            return read(text, **choices)
        return read(xlsx({"Data": [line.split(",") for line in text.splitlines()]}), **choices)

    return read_as


@pytest.mark.parametrize("layout", LAYOUTS)
def test_same_as_the_clean_file(read_as, layout):
    assert read_as(LAYOUTS[layout]).to_dict("list") == CLEAN


def test_what_was_left_out_is_noted(read_as):
    attrs = read_as("\nWard 3\n" + HEADER + ",,years,kg\n" + ROWS + "Total,,164,216.5\n").attrs
    assert attrs["header_row"] == 3
    assert attrs["labels"] == {"age": "age (years)", "weight": "weight (kg)"}
    assert [f"row {n}" in note for n, note in zip("348", attrs["notes"], strict=True)] == [True] * 3


def test_a_stated_header_row_is_used(read_as):
    table = read_as("a,b\n10,20\n1,2\n3,4\n", header_row=2)
    assert table.to_dict("list") == {"10": [1, 3], "20": [2, 4]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("bp,bp,\n120,125,1\n130,135,0\n", ["bp", "bp (2)", "Column 3"]),
        ("bp,bp,bp (2)\n1,2,3\n", ["bp", "bp (3)", "bp (2)"]),
        (",age\n0,61\n1,48\n", ["Column 1", "age"]),
        (",sex,arm\np1,F,A\np2,M,B\np3,F,A\n", ["Column 1", "sex", "arm"]),
        ("a,b,,,\n1,2,3,4,5\n6,7,8,9,0\n", ["a", "b", "Column 3", "Column 4", "Column 5"]),
        (",V1,,V2,\nid,BP,HR,BP,HR\n1,2,3,4,5\n", ["id", "V1 BP", "V1 HR", "V2 BP", "V2 HR"]),
        ("id,2019,2020\nP1,3,4\nP2,5,6\n", ["id", "2019", "2020"]),
        ("id,Na,K\n1,140,4.1\n2,138,3.9\n", ["id", "Na", "K"]),
        ("# of visits, age \n1,61\n2,48\n", ["# of visits", "age"]),
        ("id,empty\n1,\n2,\n", ["id", "empty"]),
    ],
)
def test_names(read, text, names):
    assert list(read(text)) == names


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "P0,X,NA,NA\n" + ROWS,
        HEADER + "P0,X,-,-\n" + ROWS,
        HEADER + "P0,X,refused,not done\n" + ROWS,
        HEADER + "P0,,,\n" + ROWS,
        HEADER + ROWS + "P4,,,\n",
        HEADER + ROWS + "\nP4,,,\n",
        "id,surgery,age\nP1,Partial,61\nP2,Partial,48\nP3,None,55\nP4,Total,70\n",
        "surgery,age\nTotal,61\nPartial,48\nNone,55\nTotal,70\n",
        "pain,treated\nNo pain,yes\nMild pain,no\nNo pain,yes\nBad pain,\n",
        "sex,score\nF,n\nM,3\nF,4\nM,3\n",
        "id,a,b,c\nP1,IIa,high,unknown\nP2,1,2,3\nP3,2,3,4\nP4,1,1,1\n",
        "id,crp\nP1,pending\nP2,3\nP3,4\nP4,5\n",
    ],
)
def test_unusual_patients_are_not_taken_for_headers_or_notes(read, text):
    assert len(read(text)) == 4


@pytest.mark.parametrize(
    "text", [ROWS, "F,yes\nM,no\nF,no\nM,yes\n", "61,120,200\n48,130,180\n55,110,190\n"]
)
def test_a_file_without_names_is_refused(read, text):
    with pytest.raises(CedaError, match="row 1 holds values where the column names should be"):
        read(text)


def test_details_above_a_narrow_table(read_as):
    table = read_as("Study:,X\nSite:,Y\nage,died\n61,0\n62,1\n")
    assert table.to_dict("list") == {"age": [61, 62], "died": [0, 1]}


@pytest.mark.parametrize(
    ("last", "rows"), [(",,6", 12), (",732,6", 12), ("F,61,6", 13), (",,5", 13)]
)
def test_sums_without_a_label(read_as, last, rows):
    assert len(read_as("sex,age,died\n" + "F,60,1\nM,62,0\n" * 6 + last)) == rows


def test_a_second_table_is_not_taken_for_patients(read_as):
    with pytest.raises(CedaError, match="row 6 seems to start a second table"):
        read_as(HEADER + ROWS + "\n,group,n,mean\n,F,2,58\n,M,1,48\n")


def test_rows_that_were_never_split_into_columns(read, xlsx):
    for content in ('"a;b"\n"1;2"\n', xlsx({"Data": [["a;b"], ["1;2"]]})):
        with pytest.raises(CedaError, match="each row is a single cell, with “;”"):
            read(content)

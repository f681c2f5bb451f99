from datetime import date, datetime
from io import BytesIO

import pandas as pd
import pytest
import xlwt

from ceda_core import read_table
from ceda_core.errors import CedaError

ROWS = [["age", "sex"], [61, "F"], [48.5, "M"]]
TABLE = {"age": [61, 48.5], "sex": ["F", "M"]}


def test_xls(read):
    book, saved = xlwt.Workbook(), BytesIO()
    sheet = book.add_sheet("Data")
    for i, row in enumerate(ROWS):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(saved)
    assert read(saved.getvalue()).to_dict("list") == TABLE

    # Locking a workbook puts a password record after the first one.
    locked = bytearray(saved.getvalue())
    second = locked.index(b"\x09\x08\x10\x00") + 20
    locked[second : second + 6] = b"\x2f\x00\x02\x00\x01\x00"
    with pytest.raises(CedaError, match="password-protected"):
        read(bytes(locked))


def test_ods(read, ods):
    def cell(value):
        kind = '"string" office:string-value' if isinstance(value, str) else '"float" office:value'
        return f'<table:table-cell office:value-type={kind}="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    assert read(ods(rows)).to_dict("list") == TABLE


@pytest.mark.parametrize(
    "first",
    [
        {"Sheet1": []},
        {"Sheet1": [["Collected in 2020"], ["by the ward"], ["and checked"], ["twice"]]},
        {"Sheet1": [["name", "meaning"], ["age", "in years"], ["sex", "F or M"]]},
        {"Codebook": [["name", "code"], ["F", 1], ["M", 2], ["X", 3]]},
    ],
)
def test_the_sheet_with_the_table_is_found(read, xlsx, first):
    table = read(xlsx(first | {"Patients": ROWS}))
    assert table.to_dict("list") == TABLE
    assert (table.attrs["sheet"], table.attrs["sheets"]) == ("Patients", [*first, "Patients"])


def test_choosing_a_sheet(read, xlsx):
    book = xlsx({"A": ROWS, "B": [["x", "y"], [1, 2]], "C": []})
    assert list(read(book, sheet="B")) == ["x", "y"]
    with pytest.raises(CedaError, match=r"no sheet “D”\. Choose from A, B, C"):
        read(book, sheet="D")
    with pytest.raises(CedaError, match="“C” is empty"):
        read(book, sheet="C")


def test_stored_types(read, xlsx):
    rows = [
        ["seen", "mixed", "code", "smoker", "typed", "crp", "both"],
        [date(2018, 9, 3), date(2018, 9, 3), "007", True, "12", 0.1 + 0.2, 1.125],
        [datetime(2018, 9, 14, 8, 30), "unknown", 7, False, "0,55", "n/a", "2,25"],
        ["NA", None, None, None, None, None, None],
        [None, None, None, True, "3", 2, 3],
    ]
    table = read(xlsx({"Data": rows})).iloc[:2]
    assert table["seen"].tolist() == [pd.Timestamp(2018, 9, 3), pd.Timestamp(2018, 9, 14, 8, 30)]
    assert table["mixed"].tolist() == ["2018-09-03", "unknown"]
    assert table["code"].tolist() == ["007", "7"]
    assert table["smoker"].tolist() == ["TRUE", "FALSE"]
    assert table["typed"].tolist() == [12, 0.55]
    assert table["crp"].tolist() == pytest.approx([0.3, float("nan")], nan_ok=True)
    assert table["both"].tolist() == [1.125, 2.25]


def test_a_cell_merged_downwards_holds_for_each_row(read, xlsx):
    rows = [[], [], ["", "arm", "age"], ["", "", 61], ["", "", 48], ["", "B", 55]]
    table = read(xlsx({"Data": rows}, lambda sheet: sheet.merge_range("B4:B5", "A")))
    assert table.to_dict("list") == {"arm": ["A", "A", "B"], "age": [61, 48, 55]}
    assert table.attrs["header_row"] == 3


def test_real_workbooks(data_dir):
    several = read_table(data_dir / "formats" / "datasets.xlsx")
    assert several.shape == (150, 5)
    assert several.attrs["sheets"] == ["iris", "mtcars", "chickwts", "quakes"]
    messy = read_table(data_dir / "formats" / "messy_bp.xlsx")
    assert messy.shape == (20, 13)
    assert messy.loc[0, ["pat_id", "Visit 1 BP", "Visit 3 HR"]].tolist() == [1, "167/92", 77]

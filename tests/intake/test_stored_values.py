"""Numbers, dates and data sets as Stata, SAS and SPSS store them."""

import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from ceda_core import CedaError, Recipe, prepare, read_table
from ceda_core.cohort.review import review
from ceda_core.intake.formats.precision import from_short
from ceda_core.recipe import Reading

TYPED = [5.7, 0.1, -6.5, 123.4, 0.0, 19.99, 250.0]
WRITERS = {"dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav}


@pytest.mark.parametrize("stored", [np.float32, np.float64])
@pytest.mark.parametrize("write", [pd.DataFrame.to_stata, pd.DataFrame.to_parquet])
def test_single_precision_is_read_as_typed(tmp_path, write, stored):
    values = np.repeat(np.float32([5.2, 5.6, 5.7, 6.5]), 20).astype(stored)
    write(pd.DataFrame({"hba1c": values, "died": [0, 1] * 40}), tmp_path / "upload")
    table = read_table(tmp_path / "upload")
    assert table["hba1c"].unique().tolist() == [5.2, 5.6, 5.7, 6.5]
    assert (prepare(table, "died", bins={"hba1c": [5.7]}).feature("hba1c").codes == 0).sum() == 40


def test_single_precision_written_out_as_text_is_read_as_typed(tmp_path):
    (tmp_path / "a.csv").write_text("site,exact\n3.60000014305115,0.123456789012\n2.5,0.25\n")
    table = read_table(tmp_path / "a.csv")
    assert table.to_dict("list") == {"site": [3.6000001, 2.5], "exact": [0.123456789012, 0.25]}


@pytest.mark.parametrize("width", [4, 5, 6, 7])
def test_short_numbers_of_a_sas_data_set(width):
    cut = [struct.unpack(">d", struct.pack(">d", x)[:width].ljust(8, b"\0"))[0] for x in TYPED]
    assert cut != TYPED
    assert from_short(np.array(cut), width, transport=False).tolist() == TYPED


def transport(tmp_path, name, version=5, **columns):
    path = tmp_path / f"{name}.xpt"
    pyreadstat.write_xport(
        pd.DataFrame(columns), path, table_name=name, file_format_version=version
    )
    return path.read_bytes()


@pytest.mark.parametrize("width", [4, 5])
def test_short_numbers_of_a_transport_file(tmp_path, read, width):
    data = bytearray(transport(tmp_path, "LAB", x=TYPED))
    data[data.index(b"NAMESTR") + 60 + 5] = width
    start = data.index(b"OBS     HEADER") + 60
    rows = b"".join(data[start + 8 * at :][:width] for at in range(len(TYPED)))
    assert read(bytes(data[:start]) + rows.ljust(80))["x"].tolist() == TYPED


@pytest.mark.parametrize(
    ("package", "display", "number", "expected"),
    [
        ("dta", "%tdnn/dd/CCYY", 22132, "2020-08-05"),
        ("dta", "%-td", -1, "1959-12-31"),
        ("dta", "%dM_d,_CY", 22132, "2020-08-05"),
        ("dta", "%tcDDmonCCYY_HH:MM", 22132 * 86_400_000 + 60_000, "2020-08-05 00:01"),
        ("dta", "%tw", 60 * 52 + 1, "2020-01-08"),
        ("dta", "%tmCCYY-NN", 727, "2020-08-01"),
        ("dta", "%tq", 242, "2020-07-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%ty", 2020, "2020-01-01"),
        *(
            ("xpt", display, 22132, "2020-08-05")
            for display in ("DATE9.", "WORDDATE18.", "MONYY7.", "YYQ6.", "JULIAN7.", "NLDATE20.")
        ),
        ("xpt", "E8601DA10.", 22132, "2020-08-05"),
        ("xpt", "E8601DZ25.", 22132 * 86_400, "2020-08-05"),
        ("xpt", "DTDATE9.", 22132 * 86_400, "2020-08-05"),
        *(
            ("sav", display, (22132 + 137_775) * 86_400, "2020-08-05")
            for display in ("EDATE10", "MOYR8", "QYR8", "WKYR10", "DATETIME20")
        ),
    ],
)
def test_every_date_format_is_a_date(tmp_path, package, display, number, expected):
    stored = pd.DataFrame({"x": [number, number + 1.0, None], "n": [1.0, 2.0, 3.0]})
    WRITERS[package](stored, tmp_path / "upload", variable_format={"x": display})
    table = read_table(tmp_path / "upload")
    assert table["x"][0] == pd.Timestamp(expected) and pd.isna(table["x"][2])
    assert [column.role for column in review(table, Recipe()).columns] == ["date", "feature"]


def test_a_number_that_is_no_date_is_missing_and_noted(tmp_path):
    stored = pd.DataFrame({"x": [22132, 9e9, 1e30]})
    pyreadstat.write_dta(stored, tmp_path / "upload", variable_format={"x": "%td"})
    table = read_table(tmp_path / "upload")
    assert table["x"].isna().tolist() == [False, True, True]
    assert "2 of the values are no dates" in table.attrs["notes"][0]


@pytest.mark.parametrize("version", [5, 8])
@pytest.mark.parametrize("library_header", [0, 240])
def test_the_data_sets_of_a_transport_file_are_its_sheets(tmp_path, version, library_header):
    first = transport(tmp_path, "DM", version, age=[61.0, 72.0, 83.0])
    second = transport(tmp_path, "LB", version, crp=np.arange(50.0), hb=np.arange(50.0))
    path = tmp_path / "upload"
    path.write_bytes(first + second[library_header:])
    table = read_table(path)
    assert (table.shape, table.attrs["sheets"]) == ((50, 2), ["DM", "LB"])
    assert "2 data sets; “LB” was read" in table.attrs["notes"][0]
    assert read_table(path, Reading(sheet="DM"))["age"].tolist() == [61, 72, 83]
    with pytest.raises(CedaError, match=r"no data set “AE”\. Choose from DM, LB"):
        read_table(path, Reading(sheet="AE"))

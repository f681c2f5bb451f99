"""SPSS, Stata, SAS and Parquet files, which state their own types."""

from datetime import date
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from ceda_core import read_table


@pytest.fixture
def spss(tmp_path):
    def spss(values, labels, **options):
        path = tmp_path / "upload"
        table = pd.DataFrame({"x": values})
        pyreadstat.write_sav(table, path, variable_value_labels={"x": labels}, **options)
        return read_table(path)

    return spss


def test_labels_are_in_code_order_and_declared_missing_codes_are_missing(spss):
    labels = {1: "None", 2: "Mild", 10: "Bad", 99: "Refused"}
    table = spss([10, 1, 99, 2, 5], labels, missing_ranges={"x": [99]}, column_labels=["Pain"])
    assert list(table["x"].cat.categories) == ["None", "Mild", "5", "Bad"]
    assert table["x"].cat.codes.tolist() == [3, 0, -1, 1, 2]
    assert table.attrs["labels"] == {"x": "Pain"}


def test_two_codes_with_one_label_stay_apart(spss):
    assert spss([1, 2], {1: "Other", 2: "Other"}, compress=True)["x"].tolist() == [
        "Other (1)",
        "Other (2)",
    ]


def test_a_measurement_with_a_labelled_code_stays_numeric(spss):
    table = spss([*range(18, 90), 999], {18: "18 or younger", 999: "Unknown"})
    assert (table["x"].min(), table["x"].max(), table["x"].isna().sum()) == (18, 89, 1)
    assert "999 (Unknown)" in table.attrs["notes"][0]


@pytest.mark.parametrize("name", ["sample.sav", "sample_missing.sav", "sample.dta"])
def test_real_labelled_files(data_dir, name):
    table = read_table(data_dir / "formats" / name)
    assert list(table["myord"].cat.categories) == ["low", "medium", "high"]
    assert table["mylabl"].value_counts().to_dict() == {"Male": 3, "Female": 2}
    assert table["mydate"].dtype.kind == "M"
    assert table["mydate"][1] == pd.Timestamp(1880, 5, 6)
    assert table["mynum"].dropna().tolist() == [1.1, 1.2, -1000.3, -1.4, 1000.3]


def test_real_sas_files(data_dir):
    assert read_table(data_dir / "formats" / "sample.sas7bdat")["mychar"].tolist() == list("abcde")
    survey = read_table(data_dir / "formats" / "nhanes_DEMO_G.xpt")
    assert (len(survey), (survey["RIDAGEYR"] == 0).sum()) == (9756, 392)
    assert survey.attrs["labels"]["RIAGENDR"] == "Gender"


def test_parquet(tmp_path):
    stored = {
        "age": [61, None],
        "code": ["038.9", " "],
        "pain": pa.DictionaryArray.from_arrays([1, 0], ["None", "Mild"]),
        "seen": [date(2018, 9, 3), None],
        "crp": pa.array([0.1, None], pa.float32()),
        "dose": [Decimal("2.5"), None],
        "died": [True, None],
        "drugs": [["a"], []],
    }
    pq.write_table(pa.table(stored), tmp_path / "upload")
    table = read_table(tmp_path / "upload")
    assert table.iloc[0].tolist() == [
        61,
        "038.9",
        "Mild",
        pd.Timestamp(2018, 9, 3),
        0.1,
        2.5,
        "true",
    ]
    assert table.iloc[1].dropna().to_dict() == {"pain": "None"}
    assert list(table["pain"].cat.categories) == ["None", "Mild"]
    assert "drugs" in table.attrs["notes"][0]

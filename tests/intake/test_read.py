import gzip
import json
import random

import pandas as pd
import pyreadstat
import pytest

from ceda_core import read_table
from ceda_core.errors import CedaError, LimitError

TEXT = b"age,sex\n61,F\n48,M\n"
TABLE = {"age": [61, 48], "sex": ["F", "M"]}


@pytest.mark.parametrize(
    "name",
    [
        *("alzheimer_csf.csv", "brfss2015.csv.gz", "flchain.csv", "heart_failure.csv", "lung.csv"),
        *("paquid_long.csv", "pbc.csv", "rotterdam.csv", "formats/redcap_longitudinal_data.csv"),
        "formats/redcap_simple_data.csv",
    ],
)
def test_clean_files_read_as_in_pandas(data_dir, name):
    table = read_table(data_dir / name)
    expected = pd.read_csv(data_dir / name, dtype=_text_in(table))
    pd.testing.assert_frame_equal(table, expected, check_exact=True)
    numbers = pd.read_csv(data_dir / name, nrows=2000).select_dtypes("number")
    assert not set(numbers.dropna(axis="columns", how="all")) & set(_text_in(table))
    assert json.loads(json.dumps(table.attrs))["notes"] == []


def _text_in(table):
    return {name: "str" for name in table if table[name].dtype == "str"}


def test_packed_files(read, zipped, xlsx):
    book = xlsx({"Data": [["age", "sex"], [61, "F"], [48, "M"]]})
    for content in (
        gzip.compress(TEXT),
        gzip.compress(book),
        zipped({"a/": b"", "a/v.csv": TEXT, "__MACOSX/a/._v.csv": b"x" * 99, "a.pdf": b"x" * 99}),
        zipped({"v.csv.gz": gzip.compress(TEXT)}),
        zipped({"v.xlsx": book}),
    ):
        assert read(content).to_dict("list") == TABLE


def test_the_files_of_an_archive_are_offered_like_sheets(read, zipped):
    archive = zipped({"key.csv": b"a,b\n1,2\n", "visits.csv": TEXT})
    table = read(archive)
    assert table.to_dict("list") == TABLE
    assert table.attrs["sheets"] == ["key.csv", "visits.csv"]
    assert list(read(archive, sheet="key.csv")) == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"\xef\xbb\xbf \r\n", "it is empty"),
        (b",,\n,,\n", "it is empty"),
        (b"age,sex\n", "column names but no rows"),
        (b"%PDF-1.7\n1 0 obj", "it is a PDF"),
        (b"\x89PNG\r\n\x1a\n", "it is an image"),
        (b"<!DOCTYPE html><html>", "a web page"),
        (b'[{"age": 61}]', "it is JSON"),
        (random.Random(0).randbytes(5000), "not a table"),
        (TEXT.decode().encode("utf-16-le"), "unusual encoding"),
        (gzip.compress(TEXT)[:-9], "cut short"),
        (b"\x1c\0\0\0\0\0\0\0ENCRYPTEDSAV\x15", "password-protected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_not_a_table(read, content, cause):
    with pytest.raises(CedaError, match=f"^Cannot read visits: .*{cause}[^\n]*$"):
        read(content)


def test_archives_that_hold_no_table(read, zipped, xlsx):
    locked = bytearray(zipped({"v.csv": TEXT}))
    locked[locked.rindex(b"PK\x01\x02") + 8] |= 1
    for content, cause in (
        (bytes(locked), "password-protected"),
        (zipped({"content.xml": b"?", "META-INF/manifest.xml": b"<encryption-data>"}), "password"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password-protected"),
        (zipped({}), "empty"),
        (xlsx({"Data": []}), "empty"),
        (zipped({"[Content_Types].xml": b"", "word/document.xml": b""}), "Word"),
        (zipped({"xl/workbook.xml": b"<"}), "damaged"),
    ):
        with pytest.raises(CedaError, match=cause):
            read(content)


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(CedaError, match=r"absent\.csv: there is no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(CedaError, match="it is a folder"):
        read_table(tmp_path)


@pytest.fixture(params=["csv", "gzip", "zip", "xlsx", "sav", "dta", "xport", "parquet"])
def saved(request, tmp_path, zipped, xlsx):
    """Turns a table into the bytes of a file, in each format."""

    def saved(table):
        text = table.to_csv(index=False).encode()
        match request.param:
            case "csv":
                return text
            case "gzip":
                return gzip.compress(text)
            case "zip":
                return zipped({"v.csv": text})
            case "xlsx":
                return xlsx({"Data": [list(table), *table.to_numpy().tolist()]})
            case "parquet":
                return table.to_parquet()
        getattr(pyreadstat, f"write_{request.param}")(table, tmp_path / "saved")
        return (tmp_path / "saved").read_bytes()

    return saved


WHOLE = pd.DataFrame({"a": range(1000, 1200), "b": 0.5, "c": "yes"})


def test_a_file_cut_short(read, saved):
    content = saved(WHOLE)
    with pytest.raises(CedaError, match="cut short"):
        read(content[: len(content) * 3 // 4 // 13 * 13 - 1])


@pytest.mark.parametrize(("limit", "size"), [("ROWS", 200), ("COLUMNS", 3)])
def test_the_limits_on_shape_are_exact(read, saved, monkeypatch, limit, size):
    content = saved(WHOLE)
    monkeypatch.setenv(f"CEDA_MAX_{limit}", str(size))
    assert read(content).to_dict("list") == WHOLE.to_dict("list")
    monkeypatch.setenv(f"CEDA_MAX_{limit}", str(size - 1))
    with pytest.raises(LimitError, match=f"limit of {size - 1} {limit.lower()}.*CEDA_MAX_{limit}"):
        read(content)


def test_the_size_limit_holds_for_unpacked_data(read, saved, monkeypatch):
    content = saved(pd.DataFrame({"a": range(6000), "b": "x" * 200}))
    monkeypatch.setenv("CEDA_MAX_MEGABYTES", "1")
    with pytest.raises(LimitError, match="limit of 1 MB"):
        read(content)

"""The report and its workbook, from Python and from the command."""

import json
import re
import zipfile
from functools import cache
from io import BytesIO

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import ceda_core as ceda
from ceda_core.cli import main
from ceda_core.recipe import Pin, RowFilter, Sharing
from tests.report.wards import AWKWARD, RECIPES, tables, ward

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

GROUP = {"features": ("kind",), "levels": ("=1+1",)}
PINS = (
    Pin(figure="table", features=("site",)),
    Pin(figure="table", features=("kind", "smoker"), shares=True),
    Pin(figure="expansion", features=("kind",), added=("site", "weight")),
    Pin(figure="risks", features=("site", "smoker")),
    Pin(figure="groups", within={"sex": "F"}),
    Pin(figure="reliability", **GROUP),
    Pin(figure="landscape", clusters=20),
    Pin(figure="curves", **GROUP),
    Pin(figure="table", features=("kind",), within={"site": "Island"}),
    Pin(figure="table", features=("gone",)),
)
FEW = re.compile(
    r"(?<![\d,.])([1-9]|10) (patient|event|row)|n = ([1-9]|10)\)|\bof ([1-9]|10)(?![\d,.%])(?! to)"
)


def with_(recipe, **fields):
    return recipe.model_copy(update=fields)


@cache
def report_of(kind, limit=10):
    recipe = with_(RECIPES[kind], sharing=Sharing(hide_up_to=limit, pins=PINS))
    return ceda.make_report(ward(kind), recipe)


def texts(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts(each)
    elif isinstance(value, str):
        yield value


def small_counts(report):
    """Every count from 1 to 10 in the page's words, table cells, figure labels and hover texts."""
    page = BeautifulSoup(report.html(), "html.parser")
    plots = json.loads(page.find(id="plots").string)
    found = [m[0] for text in [page.main.get_text(" "), *texts(plots)] for m in FEW.finditer(text)]
    cells = [part for cell in page.select("td.number") for part in cell.text.split(" / ")]
    cells += [t for p in plots for trace in p["data"] for t in texts(trace.get("text", []))]
    cells += [
        t.rpartition("<br>")[2]
        for p in plots
        for d in p["data"]
        for t in texts(d.get("hovertext", []))
    ]
    return found + [text for text in cells if re.fullmatch(r"([1-9]|10)( \(.*\))?", text)]


@pytest.mark.parametrize("kind", RECIPES)
def test_the_file_holds_no_small_count_and_no_id(kind):
    report = report_of(kind)
    assert small_counts(report) == []
    assert "MRN-" not in report.html()
    sheets = pd.read_excel(BytesIO(report.workbook()), sheet_name=None, engine="calamine")
    assert list(sheets) == ["About", *(table.title for table in report.tables)]
    for name in set(sheets) & {"Patient flow", "Ratios", "Risk by level", "Confirmed groups"}:
        counts = sheets[name].filter(["Rows", "Patients", "Events"])
        numbers = counts.apply(pd.to_numeric, errors="coerce")
        assert not ((numbers > 1) & (numbers <= 10)).any(axis=None)
        if "Events" in numbers:
            assert not (numbers["Patients"] - numbers["Events"]).between(1, 10).any()
    assert not any("MRN-" in sheet.to_string() for sheet in sheets.values())


def test_the_search_for_small_counts_finds_them_when_nothing_is_hidden():
    assert {"7", "3", "7 (0.8%)"} <= set(small_counts(report_of("binary", 0)))


def test_pins_are_drawn_or_say_why_not():
    drawn = report_of("timed").figures[-len(PINS) :]
    assert [each.pin for each in drawn if each.figure] == list(PINS[:8])
    assert "small count" in drawn[8].caption and "cannot be drawn" in drawn[9].caption


def test_the_flow_hides_a_few_exclusions_and_the_total_that_would_give_them():
    flow = tables(report_of("binary"))["patient-flow"].frame
    assert list(flow["Rows"]) == ["hidden", "hidden", 897]
    assert list(tables(report_of("binary", 0))["patient-flow"].frame["Rows"]) == [900, 3, 897]


def test_the_baseline_is_the_file_crossed_with_the_perspective():
    table = ward().dropna(subset="died")
    rows = tables(report_of("binary", 0))["baseline"].frame.set_index(["Feature", "Level"])
    expected = pd.crosstab(table["smoker"].fillna("Unknown"), table["sex"], margins=True)
    expected = expected[["All", "F", "M"]]
    for level in ("No", "Yes", "Unknown"):
        cells = zip(expected.loc[level], expected.loc["All"], strict=True)
        assert list(rows.loc["smoker", level][:3]) == [f"{k} ({k / n:.1%})" for k, n in cells]


def test_awkward_levels_stay_text():
    report = report_of("binary")
    page = BeautifulSoup(report.html(), "html.parser")
    assert len(page.find_all("script")) == 3 and not page.find("b")
    assert set(AWKWARD) <= {cell.text for cell in page.find_all("th")}
    assert not page.select("[src], [href]:not([href^='data:'])")
    with zipfile.ZipFile(BytesIO(report.workbook())) as book:
        assert not any(b"<f>" in book.read(name) for name in book.namelist())
    baseline = pd.read_excel(BytesIO(report.workbook()), "Baseline", engine="calamine")
    assert set(AWKWARD) <= set(baseline["Level"])


def test_a_filter_on_ids_is_not_quoted():
    table = ward()
    rule = RowFilter(column="patient_id", values=list(table["patient_id"][:400]))
    page = ceda.make_report(table, with_(RECIPES["binary"], filters=(rule,))).html()
    assert "Outside a filter on patient_id" in page and "MRN-" not in page


def test_a_few_events_in_all_are_hidden_and_a_few_patients_are_refused():
    table = ward().assign(died=["Yes"] * 6 + ["No"] * 894)
    report = ceda.make_report(table, RECIPES["binary"])
    assert "hidden" in report.findings[0].headline and small_counts(report) == []
    assert set(tables(report)["ranking"].frame["CE"]) == {"hidden"}
    few = with_(RECIPES["binary"], perspective=("site",), subcollection=("Island",))
    with pytest.raises(ceda.CedaError, match="Choose more patients"):
        ceda.make_report(ward(), few)


def test_the_command_writes_both_files(tmp_path, capsys):
    ward("timed").to_csv(tmp_path / "ward.csv", index=False)
    flags = ["--time", "days", "--status", "died", "--event", "Yes", "--cuts", "100,200"]
    flags += ["--out", str(tmp_path / "r.html"), "--hide-up-to", "2"]
    assert main(["report", str(tmp_path / "ward.csv"), *flags]) == 0
    assert "Counts of 1 to 2 are hidden" in (tmp_path / "r.html").read_text()
    flow = pd.read_excel(tmp_path / "r-tables.xlsx", "Patient flow", engine="calamine")
    assert list(flow["Rows"]) == [900, 3, 897]
    assert "Wrote" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--out", "r.rtf"], "must end in .html, .docx or .pdf"),
        (["--out", "r.pdf", "--figures", "f.png"], "must end in .zip"),
        (["--out", "nowhere/r.html"], "no folder"),
        (["--out", "r.html", "--workbook", "ward.xlsx"], "the data itself"),
        (["--out", "r.html", "--hide-up-to", "-1"], "whole number"),
        (["--out", "r.html", "--recipe", "r.json"], "cannot go with --recipe"),
    ],
)
def test_the_command_refuses_before_it_writes(tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ward.xlsx").write_text("data")
    assert main(["report", "ward.xlsx", "--response", "died", *flags]) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["data"]

"""From an uploaded table to a risk landscape."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from ceda_core import beyond, prepare


def rows(ceda, grid):
    return ceda.page.locator(f"#{grid} .ag-center-cols-container .ag-row")


def choose(ceda, control, label):
    ceda.page.locator(f"#{control}").get_by_text(label, exact=True).click()
    ceda.settle()


def open_section(ceda, title):
    ceda.page.get_by_role("tab", name=title).click()
    ceda.settle()


def downloaded(ceda, button):
    return pd.read_csv(io.BytesIO(ceda.download(ceda.page.locator(f"#{button}"))[1]), dtype=str)


def cells(ceda):
    return ceda.page.locator("#factors-heatmap .heatmap-label").all_text_contents()


def test_brfss_gives_the_published_figures(ceda, data_dir):
    page = ceda.page
    ceda.upload(data_dir / "brfss2015.csv.gz")
    ceda.press("Use the built-in recipe")
    ceda.go("Data")
    ceda.choose_perspective()
    ceda.choose_response("Stroke", "Heart disease")
    ceda.choose_perspective("General health", "Age")
    ceda.choose_subcollection("General health: Poor; Age: 18 to 49")
    expect(ceda.summary).to_contain_text("1,776 patients")
    expect(ceda.summary).to_contain_text("404 events")

    ceda.go("Factors")
    best = rows(ceda, "factors-grid").first
    for text in "High blood pressure", "0.73105", "0.02551", "Major":
        expect(best).to_contain_text(text)
    expect(page.locator("#factors-ranked")).to_contain_text("(H): 0.75656")
    assert cells(ceda) == [
        "729",
        "43",
        "56",
        "15",
        "643",
        "63",
        "175",
        "52",
        "1,372",
        "106",
        "231",
        "67",
    ]
    for text in "0.5293", "0.9134", "0.7566", "31.1%", "28.2% to 34.1%":
        expect(page.locator("#factors-heatmap")).to_contain_text(text)
    choose(ceda, "factors-cells", "Row shares")
    assert cells(ceda)[:4] == ["86.5%", "5.1%", "6.6%", "1.8%"]
    assert page.locator("#factors-dots .scatterlayer .point").count() >= 2 + 3 * 4
    ranking = downloaded(ceda, "factors-csv").set_index("features")
    assert len(ranking) == 18 + 153 + 816
    assert float(ranking["ce"]["HighBP"]) == pytest.approx(0.7310486)

    choose(ceda, "factors-order", "Pairs")
    ceda.select("factors-member", "Difficulty walking")
    rows(ceda, "factors-grid").filter(has_text="High cholesterol").click()
    ceda.settle()
    expect(page.locator("#factors-heatmap")).to_contain_text(
        "High cholesterol · Difficulty walking"
    )
    assert len(cells(ceda)) == 5 * 4

    ceda.go("Groups")
    expect(rows(ceda, "groups-grid").first).to_contain_text("risk")
    expect(page.locator("#groups-overlap .barlayer .trace")).to_have_count(2)
    ceda.select("groups-search-rule", "As published: by overlap")
    assert (downloaded(ceda, "groups-csv")["order"] == "1").sum() == 13

    ceda.go("Risk landscape")
    expect(page.locator(".figure .heatmaplayer image").first).to_be_attached()


@pytest.fixture
def registry(ceda, tmp_path):
    """Simulated: one level fixes the outcome, one site is tiny, and one has no events."""
    rng = np.random.default_rng(0)
    mark = rng.choice(["<b>x</b>", "=1+1", "1-3"], 900)
    site = np.repeat(["Large", "Quiet", "Tiny"], [840, 48, 12])
    ill = (site != "Quiet") & ((mark == "<b>x</b>") | (rng.random(900) < 0.2))
    table = pd.DataFrame(
        {
            "patient_id": [f"P{k:04}" for k in range(900)],
            "a.b": mark,
            "site": site,
            "ward": np.where(site == "Large", rng.choice(["East", "West"], 900), "East"),
            "smoker": rng.choice(["No", "Yes"], 900),
            "ill": np.where(ill, "Yes", "No"),
        }
    )
    table.to_csv(tmp_path / "registry.csv", index=False)
    ceda.upload(tmp_path / "registry.csv")
    ceda.choose_response("ill")
    return table


def test_markup_and_formulas_stay_text(ceda, registry):
    ceda.go("Factors")
    expect(rows(ceda, "factors-grid").first).to_contain_text("a.b")
    ticks = ceda.page.locator("#factors-heatmap .ytick").all_text_contents()
    assert set(filter(None, ticks)) == {"<b>x</b>", "=1+1", "1-3", "All patients"}
    assert set(downloaded(ceda, "factors-table-csv")["a.b"]) == {"<b>x</b>", "'=1+1", "1-3"}
    ceda.go("Groups")
    expect(ceda.page.locator("#groups-forest")).to_contain_text("a.b: <b>x</b>")


def test_code_ids_are_ringed_and_listed_with_their_patients(ceda, registry):
    ceda.choose_perspective("site")
    ceda.choose_subcollection("site: Large")
    ceda.go("Factors")
    expect(ceda.page.locator("#factors-dots .legend")).to_contain_text("Code-ID")
    ceda.go("Groups")
    open_section(ceda, "Code-IDs")
    expected = registry.loc[(registry["a.b"] == "<b>x</b>") & (registry["site"] == "Large")]
    assert list(downloaded(ceda, "codes-patients-csv")["id"]) == list(expected["patient_id"])


def test_what_adds_beyond_a_known_factor(ceda, registry):
    ceda.go("Factors")
    open_section(ceda, "Beyond known factors")
    ceda.select("beyond-given", "site")
    expected = beyond(prepare(registry, "ill"), ["site"]).table
    for text in "a.b", f"{expected['adjusted_gain'][0]:.5f}", "Yes":
        expect(rows(ceda, "beyond-grid").first).to_contain_text(text)
    expect(ceda.page.locator("#beyond")).to_contain_text(f"{expected['adds'].sum()} of 3 other")


def test_empty_tiny_and_eventless_subcollections_say_why(ceda, registry):
    ceda.choose_perspective("site", "ward")
    ceda.go("Groups")
    for title, message in {
        "site: Tiny; ward: West": "There are no patients",
        "site: Tiny; ward: East": "only 12 patients",
        "site: Quiet; ward: East": "All 48 patients here have the same",
    }.items():
        ceda.choose_subcollection(title)
        expect(ceda.page.locator("#page")).to_contain_text(message)
    ceda.choose_subcollection("site: Large; ward: East")
    expect(rows(ceda, "groups-grid").first).to_contain_text("a.b")

"""From a file to its findings, and on to a report that opens offline."""

import io
import json

import docx
import pandas as pd
import pytest
from playwright.sync_api import expect

import ceda_core as core
from tests.cohort.test_rows import visits
from tests.report.wards import AWKWARD, RECIPES, ward


@pytest.fixture
def file(tmp_path):
    ward().to_csv(tmp_path / "ward.csv", index=False)
    return tmp_path / "ward.csv"


def save(ceda, button, folder):
    name, content = ceda.download(ceda.page.locator(button))
    (folder / name).write_bytes(content)
    return folder / name


def load(ceda, path):
    ceda.page.locator("#recipe-load input").set_input_files(path)
    ceda.settle()


def test_a_first_response_leads_to_findings_and_each_to_its_evidence(ceda, file):
    page = ceda.page
    ceda.upload(file)
    ceda.toggle("response", "died")
    expect(page.locator("h1")).to_have_text("Findings")
    expect(page.locator(".headline")).to_have_count(6)
    expect(page.locator(".headline").first).to_contain_text("Among 897 patients")
    expect(page.locator("#findings-factors dd").first).to_contain_text("(<b>x</b>)")
    assert page.locator("main b").count() == 0

    page.get_by_role("link", name="The held-out check").click()
    expect(page.get_by_role("tab", name="Does it hold?")).to_have_attribute("aria-selected", "true")
    expect(page.locator("#landscape-shown")).to_contain_text("Held")
    expect(page.locator("#landscape-held")).to_contain_text("Replicated")
    ceda.go("Data")
    ceda.toggle("response", "died")
    ceda.toggle("response", "died")
    expect(page.locator("h1")).to_have_text("Data")


def test_an_open_question_keeps_the_user_on_the_data_page(ceda, tmp_path):
    visits("Fallnummer", 0).to_csv(tmp_path / "visits.csv", index=False)
    ceda.upload(tmp_path / "visits.csv")
    ceda.toggle("response", "died")
    expect(ceda.page.locator("#setup")).to_contain_text("What is a row?")
    expect(ceda.page.locator("h1")).to_have_text("Data")
    ceda.go("Findings")
    expect(ceda.page.locator("#page")).to_contain_text("No findings yet")


def test_a_pinned_figure_reaches_a_report_that_opens_offline(ceda, file, browser, tmp_path):
    ceda.upload(file)
    ceda.choose_response("died")
    ceda.go("Factors")
    ceda.press("Pin to the report")
    assert [pin["features"] for pin in ceda.state["recipe"]["sharing"]["pins"]] == [["kind"]]
    ceda.go("Report")
    report = save(ceda, "#report-html", tmp_path)
    assert save(ceda, "#report-workbook", tmp_path).read_bytes().startswith(b"PK")
    ceda.press("Unpin")
    assert ceda.state["recipe"]["sharing"]["pins"] == []

    with browser.new_context(offline=True) as context:
        page, requests = context.new_page(), []
        reader = type(ceda)(page, ceda.faults)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        expect(page.locator(".js-plotly-plot")).to_have_count(page.locator("figure").count())
        pinned = page.locator("figure").last
        expect(pinned.locator(".ytick")).to_contain_text(sorted(AWKWARD))
        _, svg = reader.download(pinned.get_by_role("button", name="SVG"))
        assert b"Contingency table by kind (All patients, n = 897). Patients by outcome." in svg
        assert [url for url in requests if not url.startswith("blob:")] == [report.as_uri()]


def test_parts_and_style_are_chosen_and_reach_the_preview_and_word(ceda, file):
    page = ceda.page
    ceda.upload(file)
    ceda.choose_response("died")
    ceda.go("Report")
    page.get_by_role("checkbox", name="Include Findings").click()
    expect(page.locator("#report-preview h3").first).to_have_text("Methods")
    ceda.press("Move Ratios up")
    expect(page.locator("#report-preview")).to_contain_text("Table 1. Odds ratios")
    page.locator("#report-style").click()
    page.get_by_role("option", name="The Lancet").click()
    expect(page.locator("#report-preview")).to_contain_text("<0·0001")
    word = docx.Document(io.BytesIO(ceda.download(page.locator("#report-word"))[1]))
    assert "<0·0001" in {cell.text for row in word.tables[0].rows for cell in row.cells}
    assert "Findings" not in {paragraph.text for paragraph in word.paragraphs}


def test_summary_downloads_follow_the_limit(ceda, file):
    def groups():
        ceda.go("Groups")
        return pd.read_csv(
            io.BytesIO(ceda.download(ceda.page.locator("#groups-csv"))[1]), dtype=str
        )

    ceda.upload(file)
    ceda.choose_response("died")
    assert "hidden" in set(groups()["events"])
    expect(ceda.message).to_contain_text("hides counts up to 10")
    ceda.go("Report")
    ceda.page.locator("#report-hide").fill("0")
    ceda.page.locator("#report-hide").press("Enter")
    expect(ceda.page.locator("#report-limit")).to_contain_text("No counts are hidden")
    exact = core.major_categories(core.build(ward(), RECIPES["binary"])).table
    shown = groups()
    assert list(shown["events"].astype(int)) == list(exact["events"])
    assert "'=1+1" in set(shown["levels"])


def test_a_recipe_comes_back_for_a_demo_a_file_and_another_file(
    ceda, new_visitor, server, file, tmp_path
):
    ceda.open_demo("nhefs")
    ceda.choose_subcollection("Sex: Male")
    ceda.go("Report")
    demo = save(ceda, "#recipe-save", tmp_path).rename(tmp_path / "demo.json")
    other = new_visitor(server)
    other.go("Report")
    load(other, demo)
    assert other.state == ceda.state
    expect(other.message).to_have_text("The recipe is loaded.")

    ceda.upload(file)
    ceda.choose_response("died")
    ceda.go("Report")
    own, before = save(ceda, "#recipe-save", tmp_path), ceda.state
    assert json.loads(own.read_text())["origin"]["sha256"] == before["key"]
    assert "'ward.csv'" in save(ceda, "#recipe-script", tmp_path).read_text()
    load(ceda, demo)
    expect(ceda.message).to_contain_text("cannot do without Months, Status and Sex")
    assert ceda.state == before

    ward(seed=1).drop(columns="site").to_csv(tmp_path / "later.csv", index=False)
    other.upload(tmp_path / "later.csv")
    other.go("Report")
    load(other, own)
    expect(other.message).to_contain_text("saved for other data (ward.csv)")
    expect(other.message).to_contain_text("lacks columns that the recipe had: site.")
    expect(other.summary).to_contain_text("897 patients")


@pytest.mark.parametrize("kind", ["binary", "timed"])
def test_every_download_of_a_page_is_a_summary_or_says_patient_level(ceda, kind, tmp_path):
    page, names = ceda.page, set()
    ward(kind).to_csv(tmp_path / "ward.csv", index=False)
    core.save_recipe(RECIPES[kind], tmp_path / "recipe.json")
    ceda.upload(tmp_path / "ward.csv")
    ceda.go("Report")
    load(ceda, tmp_path / "recipe.json")
    titles = ["Factors", "Perspectives", "Groups", "Risk landscape"]
    for title in ["Survival"] if kind == "timed" else titles:
        ceda.go(title)
        for tab in page.locator(".sections").get_by_role("tab").all():
            tab.click()
            ceda.settle()
            if page.get_by_text("Choose one or more known factors").count():
                continue
            for button in page.locator("main button[id$=csv]").all():
                name, content = ceda.download(button)
                names.add(name)
                assert name.startswith("patient-level") == ("patient-level" in button.inner_text())
                table = pd.read_csv(io.BytesIO(content))
                if not name.startswith("patient-level") and {"n", "events"} <= set(table):
                    n, events = (pd.to_numeric(table[c], errors="coerce") for c in ("n", "events"))
                    assert not pd.concat([n, events, n - events]).between(1, 10).any(), name
    some = {"groups.csv", "effects.csv", "odds-table.csv", "patient-level-atypical.csv"}
    assert (
        {"survival-curves.csv", "dependent-censoring.csv"} if kind == "timed" else some
    ) <= names

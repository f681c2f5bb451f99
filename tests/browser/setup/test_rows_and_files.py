"""What a row is, choices that outlast a file or a sheet, and a second file in other codes."""

import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.setup.test_data import pick
from tests.cohort.test_other_tables import FIRST, RECODED, SECOND
from tests.cohort.test_rows import counted_table, events, people, visits


@pytest.fixture
def saved(tmp_path):
    def save(table, name="study.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def test_repeated_patients_are_asked_about_and_take_one_click(ceda, saved, tmp_path):
    ceda.upload(saved(visits("Fallnummer", 0)))
    ceda.toggle("response", "died")
    expect(ceda.page.locator("#setup")).to_contain_text("60 patients: Fallnummer repeats")
    ceda.page.screenshot(path=tmp_path / "rows.png")
    ceda.press("Accept")
    expect(ceda.summary).to_contain_text("60 patients15 events")
    expect(ceda.page.locator("#setup")).to_have_count(0)


def test_events_and_counts_need_no_answer(ceda, saved):
    ceda.upload(saved(events()))
    ceda.toggle("response", "relapse")
    expect(ceda.summary).to_contain_text("40 patients10 events")
    expect(ceda.page.locator("#setup-offer")).to_contain_text("rows are joined into one")
    ceda.upload(saved(counted_table("Freq")[0], "counts.csv"))
    ceda.toggle("response", "died")
    expect(ceda.summary).to_contain_text("2,000 patients500 events")


def test_a_later_export_is_offered_the_earlier_choices(ceda, saved, tmp_path):
    offer = ceda.page.locator("#earlier-offer")
    ceda.upload(saved(FIRST, "march.csv"))
    expect(offer).to_be_empty()
    ceda.choose_response("status")
    ceda.choose_perspective("sex")
    chosen = ceda.state["recipe"]
    ceda.upload(saved(people().rename(columns={"died": "status"}), "unrelated.csv"))
    expect(offer).to_be_empty()
    ceda.upload(saved(SECOND.head(700).assign(stage="I"), "april.csv"))
    ceda.reload()
    expect(offer).to_contain_text("march.csv")
    ceda.page.screenshot(path=tmp_path / "earlier.png")
    ceda.press("Use the earlier choices")
    expect(ceda.summary).to_contain_text("700 patients")
    expect(offer).to_be_empty()
    for part in ("response", "perspective"):
        assert ceda.state["recipe"][part] == chosen[part]


def test_what_the_first_release_stored_opens_and_is_offered(ceda, saved):
    ceda.upload(saved(people(80)))
    key = ceda.state["key"]
    ceda.open_demo("nhefs")
    released = {
        "response": {"columns": ["died"], "reference": None, "meanings": {}},
        "columns": {"age": {"cuts": [65]}},
    }
    store = "([key, text]) => { localStorage.clear(); localStorage['ceda:recipe:' + key] = text }"
    ceda.page.evaluate(store, [key, json.dumps(released)])
    ceda.upload(saved(people(120), "later.csv"))
    ceda.press("Use the earlier choices")
    expect(ceda.summary).to_contain_text("120 patients30 events")
    assert ceda.state["recipe"]["columns"]["age"]["cuts"] == [65]
    ceda.upload(saved(people(80)))
    expect(ceda.summary).to_contain_text("80 patients20 events")


def test_the_offer_names_a_filter_that_cannot_be_carried_over(ceda, saved):
    recipe = {"response": {"columns": ["died"]}, "filters": [{"column": "age", "low": 40}]}
    tables = [{"key": "0" * 32, "name": "march.csv", "columns": list(people()), "recipe": recipe}]
    ceda.page.evaluate("text => { localStorage['ceda:tables'] = text }", json.dumps(tables))
    ceda.upload(saved(people(120).drop(columns="age")))
    expect(ceda.page.locator("#earlier-offer")).to_contain_text("filter on age will be dropped")
    ceda.press("Use the earlier choices")
    expect(ceda.summary).to_contain_text("120 patients30 events")


def test_looking_at_another_sheet_loses_nothing(ceda, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        people(80).to_excel(book, sheet_name="Patients", index=False)
        FIRST.head(60).to_excel(book, sheet_name="Pilot", index=False)
    ceda.upload(tmp_path / "book.xlsx")
    pick(ceda, "Sheet", "Patients")
    ceda.choose_response("died")
    ceda.choose_perspective("sex")
    pick(ceda, "Sheet", "Pilot")
    expect(ceda.summary).to_contain_text("60 rows")
    ceda.choose_response("status")
    ceda.reload()
    pick(ceda, "Sheet", "Patients")
    expect(ceda.summary).to_contain_text("80 patients20 events")
    assert ceda.state["recipe"]["perspective"] == ["sex"]
    pick(ceda, "Sheet", "Pilot")
    expect(ceda.summary).to_contain_text("60 patients")


def test_the_brfss_recipe_stays_on_offer_beside_a_response(ceda, saved, data_dir):
    table = pd.read_csv(data_dir / "brfss2015.csv.gz", nrows=5000)
    ceda.upload(saved(table))
    ceda.choose_response("Stroke")
    ceda.press("No, thanks")
    expect(ceda.page.locator("#known-recipe")).to_have_count(0)
    ceda.press("Undo")
    ceda.press("Use the built-in recipe")
    recipe = ceda.state["recipe"]
    assert recipe["response"]["columns"] == ["Stroke"]
    assert recipe["columns"]["GenHlth"]["label"] == "General health"
    expect(ceda.page.locator("#known-recipe")).to_have_count(0)


@pytest.mark.parametrize("left_out", [["days"], []], ids=["yes or no", "time"])
def test_a_second_files_codes_are_matched(ceda, saved, tmp_path, left_out):
    page, held = ceda.page, ceda.page.locator("#landscape-held")
    ceda.upload(saved(FIRST.drop(columns=left_out)))
    ceda.choose_response("status")
    assert ("time" in ceda.state["recipe"]["response"]) != bool(left_out)
    ceda.go("Risk landscape")
    page.get_by_role("tab", name="Does it hold?").click()
    pick(ceda, "New patients", "A second file")
    second = saved(RECODED.assign(glucose=RECODED["glucose"] / 18), "second.csv")
    page.locator("#landscape-second input[type=file]").set_input_files(second)
    expect(held).to_contain_text("status holds 1, 2 in the second file")
    pick(ceda, "status = 1", "0")
    pick(ceda, "status = 2", "1")
    page.screenshot(path=tmp_path / "matching.png")
    ceda.press("Use these values")
    for text in ("tried on 900", "glucose may be on another scale", "100%"):
        expect(held).to_contain_text(text)
    expect(held).not_to_contain_text("the first file lacks")
    page.screenshot(path=tmp_path / "matched.png")

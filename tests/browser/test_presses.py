"""A button acts on the values on screen, however soon after them it is pressed."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.report.wards import ward


@pytest.fixture
def opened(ceda, tmp_path):
    ward(n=300).to_csv(tmp_path / "ward.csv", index=False)
    ceda.upload(tmp_path / "ward.csv")
    ceda.choose_response("died")
    return ceda


@pytest.fixture
def report(opened):
    opened.go("Report")
    return opened


def saved(ceda):
    return json.loads(ceda.download(ceda.page.locator("#recipe-save"))[1])["recipe"]


def is_edit(callback):
    return "outputs" not in callback


def test_a_report_hides_up_to_the_limit_that_was_just_typed(report):
    field, button = report.page.locator("#report-hide"), report.page.locator("#report-html")
    field.fill("0")
    field.press("Enter")
    report.settle()
    unhidden = report.download(button)[1]
    field.fill("20")
    at_once = report.download(button)[1]
    report.settle()
    assert report.state["recipe"]["sharing"]["hide_up_to"] == 20
    assert at_once != unhidden
    assert at_once == report.download(button)[1]
    field.fill("30")
    assert saved(report)["sharing"]["hide_up_to"] == 30


def test_a_press_outlasts_the_redrawing_of_its_button(report):
    page = report.page
    page.locator("#report-hide").fill("20")
    page.locator("#report-workbook").hover()
    page.mouse.down()
    report.settle()
    with page.expect_download() as started:
        page.mouse.up()
    assert started.value.suggested_filename.endswith(".xlsx")


def test_a_download_waits_for_an_edit_on_its_way(report):
    page = report.page
    edit = report.withhold(is_edit)
    page.locator("#report-hide").fill("20")
    with page.expect_download() as started:
        page.locator("#recipe-save").click()
        edit().continue_()
    recipe = json.loads(Path(started.value.path()).read_bytes())["recipe"]
    assert recipe["sharing"]["hide_up_to"] == 20


def test_nothing_is_made_under_another_value_than_a_refused_one(report):
    page, made = report.page, []
    page.on("download", lambda download: made.append(download))
    field = page.locator("#report-hide")
    for text, cause in (("2000", "less than or equal to 1000"), ("", "needs a number")):
        for refused_first in (False, True):
            field.fill(text)
            if refused_first:
                field.press("Tab")
                report.settle()
            report.press("Save the recipe")
            expect(report.message).to_contain_text(cause)
            expect(report.message).to_contain_text("Nothing was done")
            expect(field).to_have_value("10")
    assert not made
    assert saved(report)["sharing"]["hide_up_to"] == 10


def test_nothing_is_made_after_an_edit_that_failed_on_its_way(report):
    page, made = report.page, []
    page.on("download", lambda download: made.append(download))
    edit = report.withhold(is_edit)
    page.locator("#report-hide").fill("20")
    page.locator("#recipe-save").click()
    edit().fulfill(status=500, body="Internal error")
    expect(report.message).to_contain_text("Nothing was done")
    report.settle()
    expect(page.locator("#report-hide")).to_have_value("10")
    assert not made
    report.faults[:] = [f for f in report.faults if "500" not in f and "Callback error" not in f]


def test_a_pin_is_of_the_patients_just_chosen(opened):
    page = opened.page
    opened.choose_perspective("kind")
    opened.go("Factors")
    edit = opened.withhold(is_edit)
    page.locator("input#subcollection").click()
    page.get_by_role("option").nth(1).click()
    page.get_by_role("button", name="Pin to the report").first.click()
    edit().continue_()
    opened.settle()
    recipe = opened.state["recipe"]
    [pin] = recipe["sharing"]["pins"]
    assert pin["within"] == {"kind": recipe["subcollection"][0]}


def test_a_download_waits_for_a_pin_on_its_way(opened):
    page = opened.page
    opened.go("Factors")
    opened.press("Pin to the report")
    opened.go("Report")
    unpin = opened.withhold(is_edit)
    page.get_by_role("button", name="Unpin").click()
    with page.expect_download() as started:
        page.locator("#recipe-save").click()
        unpin().continue_()
    recipe = json.loads(Path(started.value.path()).read_bytes())["recipe"]
    assert not recipe["sharing"]["pins"]


def test_a_field_that_waits_for_a_pause_in_typing_comes_before_the_press(opened):
    page = opened.page
    opened.press("Edit weight")
    bins = page.get_by_label("Number of bins")
    bins.fill("6")
    opened.settle()
    expect(page.locator(".data-levels tbody tr")).to_have_count(6)
    bins.fill("3")
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    opened.settle()
    assert opened.state["recipe"]["columns"]["weight"]["bins"] == 6
    expect(bins).to_have_value("6")

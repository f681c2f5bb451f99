"""The set-up: it asks what is open, holds findings back meanwhile, and can be answered again."""

import numpy as np
from playwright.sync_api import expect

from tests.cohort.setup.test_follow_up import elderly, staggered, ward


def opened(ceda, tmp_path, table, response):
    table.to_csv(tmp_path / "study.csv", index=False)
    ceda.upload(tmp_path / "study.csv")
    ceda.toggle("response", response)
    return ceda.page.locator("#setup")


def test_a_clean_table_goes_straight_to_its_findings(ceda, tmp_path):
    setup = opened(ceda, tmp_path, staggered(0).drop(columns="time"), "died")
    expect(ceda.page.locator("h1")).to_have_text("Findings")
    expect(setup).to_have_count(0)
    expect(ceda.page.locator("#setup-offer")).to_have_count(0)


def test_a_status_becomes_a_time_to_event_until_the_user_says_otherwise(ceda, tmp_path):
    setup = opened(ceda, tmp_path, staggered(0), "died")
    expect(ceda.summary).to_contain_text("Risk of death by")
    expect(ceda.page.locator("#setup-offer")).to_contain_text("died is analysed as a time to event")
    ceda.press("Set-up")
    ceda.page.screenshot(path=tmp_path / "timed.png")
    setup.get_by_label("Yes: analyse whether it happened").check()
    ceda.press("Accept")
    expect(ceda.summary).to_contain_text("Risk of died")
    ceda.reload()
    assert ceda.state["recipe"]["response"]["follow_up"] is False
    expect(setup).to_have_count(0)


def test_findings_wait_for_an_answer_which_takes_one_click(ceda, tmp_path):
    table = staggered(0, "v17", "v3")
    table["centre"] = np.resize(list("ABCD"), len(table))
    setup = opened(ceda, tmp_path, table, "v3")
    expect(setup).to_contain_text(f"{table['v3'].sum()} events among 1,200 patients")
    ceda.go("Findings")
    expect(ceda.page.locator("#page")).to_contain_text("No findings yet")
    expect(ceda.summary).not_to_contain_text("Risk")
    ceda.page.screenshot(path=tmp_path / "waiting.png")
    ceda.press("Accept")
    expect(setup).to_have_count(0)
    expect(ceda.summary).to_contain_text("Clusters: 4 sites (centre)")
    expect(ceda.page.locator("#page")).to_contain_text(
        "Tests compare only rows with the same centre"
    )
    assert ceda.state["recipe"]["response"]["time"] == "v17"
    ceda.press("Undo")
    expect(ceda.page.locator("#page")).to_contain_text("No findings yet")


def test_a_survey_is_offered_beside_the_findings(ceda, tmp_path):
    table = staggered(0).drop(columns="time")
    table["final_weight"] = np.random.default_rng(0).lognormal(8, 1, len(table))
    opened(ceda, tmp_path, table, "died")
    expect(ceda.page.locator("#setup-offer")).to_contain_text("This may be a survey")
    expect(ceda.page.locator("#page")).to_contain_text("What the data cannot say")
    ceda.page.screenshot(path=tmp_path / "offer.png")
    ceda.press("Answer")
    ceda.press("Accept")
    expect(ceda.summary).to_contain_text("Survey: weighted by final_weight")
    expect(ceda.page.locator("#setup-offer")).to_have_count(0)


def test_the_time_to_event_dialog_lets_discharge_compete(ceda, tmp_path):
    opened(ceda, tmp_path, ward(n=600), "died")
    ceda.press("Time to event…")
    ceda.page.get_by_role("textbox", name="Time", exact=True).click()
    ceda.page.get_by_role("option", name="los").click()
    ceda.settle()
    meaning = ceda.page.get_by_role("group", name="Meaning of 0")
    expect(meaning.get_by_label("Competing event")).to_be_checked()
    ceda.press("Apply")
    assert ceda.state["recipe"]["response"]["competing"] == ["0"]


def test_an_age_as_the_time_gets_its_start(ceda, tmp_path):
    opened(ceda, tmp_path, elderly(n=400), "died")
    assert ceda.state["recipe"]["response"]["start"] == "age"

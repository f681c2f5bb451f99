"""Saying which values are events, and a second file with the first one's patients."""

import pandas as pd
from playwright.sync_api import expect


def opened(ceda, tmp_path, values):
    ages = [30 + 7 * at % 50 for at in range(len(values))]
    pd.DataFrame({"age": ages, "relapse": values}).to_csv(tmp_path / "ward.csv", index=False)
    ceda.upload(tmp_path / "ward.csv")
    ceda.choose_response("relapse")
    return ceda.page.locator("#prompt"), ceda.page.locator("#summary")


def test_a_stray_is_left_out_until_the_user_gives_it_a_meaning(ceda, tmp_path):
    prompt, summary = opened(ceda, tmp_path, ["Yes"] * 20 + ["No"] * 40 + ["Probable"] * 20)
    expect(prompt).to_contain_text("Left out 20 patients whose relapse is unknown: Probable.")
    expect(summary).to_contain_text("60 patients20 events")
    ceda.page.screenshot(path=tmp_path / "header.png")
    prompt.get_by_role("button", name="Change").click()
    ceda.page.get_by_role("group", name="Meaning of Probable").get_by_label(
        "Event", exact=True
    ).check()
    ceda.page.screenshot(path=tmp_path / "dialog.png")
    ceda.press("Accept")
    expect(summary).to_contain_text("80 patients40 events")
    expect(prompt).to_be_empty()
    ceda.page.get_by_role("button", name="Values…").click()
    ceda.press("Close")
    expect(ceda.page.locator("#setup")).to_have_count(0)


def test_the_setup_asks_whether_blank_means_no(ceda, tmp_path):
    _, summary = opened(ceda, tmp_path, ["Yes"] * 20 + [None] * 60)
    expect(ceda.page.locator("#setup")).to_contain_text("Does a blank in relapse mean no event?")
    expect(summary).not_to_contain_text("Risk")
    ceda.press("Accept")
    expect(summary).to_contain_text("80 patients20 events")

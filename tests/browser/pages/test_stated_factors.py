"""A confounded drug reads the same way on Findings, Factors and Groups."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.cohorts import logistic
from tests.truths import outcome


@pytest.mark.parametrize("timed", [False, True])
def test_steroids_protect_on_every_page(ceda, tmp_path, timed):
    rng, page = np.random.default_rng(0), ceda.page
    severity = rng.normal(0, 1, 3000)
    given = logistic(rng, 2 * severity)
    score = 1.5 * severity - 0.8 * given - 1
    table = pd.DataFrame({"Severity": severity, "Steroids": np.where(given, "Yes", "No")})
    table["Pulse"] = 80 + 10 * severity + rng.normal(0, 10, 3000)
    table["died"] = logistic(rng, score)
    if timed:
        table["followup_years"], table["died"] = outcome(rng, "timed", score)[0].values()
    table.round(3).to_csv(tmp_path / "ward.csv", index=False)
    ceda.upload(tmp_path / "ward.csv")
    ceda.choose_response("died")
    if timed and page.locator("#setup-accept").is_visible():
        page.locator("#setup-accept").click()
        ceda.settle()
    for title, area in ("Findings", "#findings-factors"), ("Factors", "#factors-major"):
        ceda.go(title)
        expect(page.locator(area)).to_contain_text("also differ in Severity")
        expect(page.locator(area)).to_contain_text("the other way round")
        expect(page.locator(area)).to_contain_text("repeating a confirmed factor: Pulse.")
        page.locator(area).scroll_into_view_if_needed()
        page.screenshot(path=tmp_path / f"{title}.png")
    assert ("time" in ceda.state["recipe"]["response"]) == timed
    ceda.go("Groups")
    expect(page.locator("#groups-top")).to_contain_text("Set aside")


def test_a_number_shows_its_curve_and_its_threshold_becomes_the_cut(ceda, tmp_path):
    rng, page = np.random.default_rng(0), ceda.page
    table = pd.DataFrame({"Age.y": rng.integers(30, 90, 1500), "Sex": rng.choice(["F", "M"], 1500)})
    table["died"] = logistic(rng, 2 * (table["Age.y"] >= 78) - 2)
    table.to_csv(tmp_path / "ward.csv", index=False)
    ceda.upload(tmp_path / "ward.csv")
    ceda.choose_response("died")
    ceda.go("Factors")
    expect(page.locator("#factors-line")).to_contain_text("Edges of the bins")
    ceda.press("Cut at 78 on every page")
    assert ceda.state["recipe"]["columns"]["Age.y"]["cuts"] == [78]
    expect(page.locator("#factors-major")).to_contain_text("if 78 or more")
    expect(page.get_by_role("button", name="Cut at 78")).to_have_count(0)

"""A survey and a case-control study, from the set-up through every page."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.setup.test_setup import opened
from tests.browser.test_every_page import later_sections
from tests.confounded import confounded


def screens(ceda):
    """Open every section of every page in the navigation, and yield its name."""
    for title in ceda.page.locator("#navigation a[href^='/']").all_inner_texts():
        ceda.go(title)
        yield title
        yield from (f"{title}, {section}" for section in later_sections(ceda))


def test_a_survey_is_followed_on_every_page_or_named_in_a_refusal(ceda, data_dir):
    ceda.upload(data_dir / "nhanes_adults.csv.gz")
    ceda.toggle("response", "Diabetes")
    expect(ceda.summary).to_contain_text("14.3%")
    expect(ceda.summary).to_contain_text("Survey: unweighted")
    ceda.press("Answer")
    ceda.press("Accept")
    expect(ceda.summary).to_contain_text("10.8% (95% interval 10.0% to 11.7%)")
    expect(ceda.page.locator("#page")).to_contain_text("29 strata in SDMVSTRA, 62 clusters")
    ceda.choose_perspective("SurveyYr")
    seen, warnings = [], []
    for screen in screens(ceda):
        seen.append(screen)
        expect(ceda.summary).to_contain_text("Survey: weighted by WTMEC2YR")
        warnings += ceda.page.locator("#page .notice.warning:visible").all_inner_texts()
    assert {"Findings", "Factors", "Groups", "Perspectives", "Report"} <= set(seen)
    assert [each for each in warnings if "design" not in each] == []


def test_no_page_of_a_case_control_study_speaks_of_risk(ceda, tmp_path):
    table = confounded(np.random.default_rng(0), 900, 1.4)
    table["ward"] = np.arange(len(table)) % 40
    setup = opened(ceda, tmp_path, table[["age", "real", "grade", "n0", "ward", "ill"]], "ill")
    ceda.press("Set-up")
    setup.get_by_label("By their outcome").check()
    setup.get_by_label("Clusters, or sites", exact=True).first.click()
    ceda.page.get_by_role("option", name="ward").click()
    ceda.page.screenshot(path=tmp_path / "named.png")
    ceda.press("Accept")
    expect(ceda.summary).to_contain_text("Clusters: 40 sites (ward)")
    expect(ceda.summary).to_contain_text("Case-control: odds ratios")
    expect(ceda.page.locator("#page")).to_contain_text("odds ratio")
    ceda.choose_perspective("n0")
    said = {}
    for screen in screens(ceda):
        words = re.findall(r"(?i).{0,50}\brisk.{0,30}", ceda.page.locator("body").inner_text())
        said |= dict.fromkeys(words, screen)
    assert not said, "\n".join(f"{screen}: {words}" for words, screen in said.items())

"""The set-up's panel sorts the columns into those known at the start and later ones."""

import re

from playwright.sync_api import expect

from ceda_core import read_table
from tests.cohort.setup.test_known_at_start import followed, forms

QUESTION = "What was known at the start?"
COUNT_CLICKS = """() => {
  window.clicks = 0;
  addEventListener("pointerdown", () => window.clicks++, true);
}"""


def test_the_stroke_trial_reaches_findings_on_its_baseline_in_few_clicks(ceda, data_dir, tmp_path):
    page, setup = ceda.page, ceda.page.get_by_role("group", name=QUESTION)
    page.evaluate(COUNT_CLICKS)
    ceda.go("Data")
    with page.expect_file_chooser() as chooser:
        page.locator("#upload").click()
    chooser.value.set_files(data_dir / "ist.csv.gz")
    ceda.settle()
    page.locator("input#response").click()
    page.keyboard.type("FDEAD")
    page.get_by_role("listbox").get_by_text("FDEAD", exact=True).click()
    ceda.settle()
    expect(setup.get_by_label("All after this column came later").first).to_have_value("RXHEP")
    expect(setup).to_contain_text("2,033 of the 2,034 with “Y” have the outcome")
    expect(setup).to_contain_text("27 columns known at the start")
    expect(ceda.summary).not_to_contain_text("Risk")
    page.screenshot(path=tmp_path / "asked.png")
    ceda.press("Accept")
    expect(setup).to_have_count(0)
    if page.locator("h1").inner_text() != "Findings":
        ceda.go("Findings")
    findings = page.locator("#page")
    expect(findings).to_contain_text("RCONSC")
    expect(findings).to_contain_text("AGE")
    page.screenshot(path=tmp_path / "findings.png")
    later = read_table(data_dir / "ist.csv.gz").columns[27:].drop("FDEAD")
    assert not set(later) & set(re.findall(r"\w+", findings.inner_text()))
    assert ceda.state["recipe"]["timing"] == {"last_known": "RXHEP", "later": [], "known": []}
    # Choosing the file in the system's dialog takes two more.
    assert 4 <= page.evaluate("window.clicks") + 2 < 15


def test_columns_are_sorted_by_boundary_search_and_label(ceda, tmp_path):
    labels = {"b": "Ward at discharge", "m": "Country"}
    table = forms().fillna({"h": ""})
    table.to_stata(tmp_path / "trial.dta", write_index=False, variable_labels=labels)
    ceda.upload(tmp_path / "trial.dta")
    ceda.toggle("response", "y")
    setup, tally = ceda.page.get_by_role("group", name=QUESTION), ceda.page.locator("#timing-tally")
    expect(tally).to_contain_text("3 columns known")
    setup.get_by_label("All after this column came later").first.click()
    ceda.page.get_by_role("option", name="d", exact=True).click()
    expect(tally).to_contain_text("4 columns known")
    for search, button, known in (("DISCH", "Tick all found", 3), ("count", "Untick all found", 4)):
        setup.get_by_label("Search names and labels").fill(search)
        expect(setup.locator("#timing-list input")).to_have_count(1)
        ceda.press(button)
        expect(tally).to_contain_text(f"{known} columns known")
    ceda.press("Accept")
    said = {"last_known": "d", "later": ["b"], "known": ["m"]}
    assert ceda.state["recipe"]["timing"] == said
    ceda.press("Set-up")
    expect(setup.get_by_label("Ward at discharge")).to_be_checked()
    ceda.press("Accept")
    assert ceda.state["recipe"]["timing"] == said


def test_a_suspect_beside_a_time_to_event_can_be_cleared(ceda, tmp_path):
    table = followed().rename(columns={"t": "time", "y": "death"})
    table["grade"] = table["death"] & table["c"]
    table.to_csv(tmp_path / "cancer.csv", index=False)
    ceda.upload(tmp_path / "cancer.csv")
    ceda.toggle("response", "death")
    setup = ceda.page.get_by_role("group", name=QUESTION)
    expect(setup).to_contain_text("It equals the follow-up in")
    ceda.page.screenshot(path=tmp_path / "timed.png")
    setup.get_by_label("grade", exact=True).uncheck()
    expect(setup).to_contain_text("4 columns known at the start; 2 ticked")
    ceda.press("Accept")
    expect(ceda.summary).to_contain_text("Risk of death by")
    timing = ceda.state["recipe"]["timing"]
    assert (timing["later"], timing["known"]) == (["s", "r"], ["grade"])

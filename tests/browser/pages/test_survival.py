import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from pages import PAGES
from pages.survival.page import SECTIONS


class Chooser:
    """The dialog for a time-to-event response."""

    def __init__(self, ceda):
        self.ceda, self.dialog = ceda, ceda.page.get_by_role("dialog")
        ceda.press("Time to event…")
        self.problem = self.dialog.locator("#timed-problem")

    def field(self, label):
        return self.dialog.get_by_role("textbox", name=label, exact=True)

    def pick(self, label, option):
        self.field(label).click()
        self.ceda.page.get_by_role("option", name=option, exact=True).click()
        self.ceda.settle()

    def meaning(self, value, meaning):
        group = self.dialog.get_by_role("group", name=f"Meaning of {value}", exact=True)
        return group.get_by_label(meaning, exact=True)

    def apply(self):
        self.ceda.press("Apply")


def open_tab(ceda, title):
    ceda.page.get_by_role("tab", name=title, exact=True).click()
    ceda.settle()
    return ceda.page.get_by_role("tabpanel")


@pytest.fixture
def upload(ceda, tmp_path):
    def send(table):
        table.to_csv(tmp_path / "patients.csv", index=False)
        ceda.upload(tmp_path / "patients.csv")

    return send


def test_a_real_file_goes_through_every_page(ceda, data_dir):
    ceda.upload(data_dir / "lung.csv")
    chooser = Chooser(ceda)
    expect(chooser.dialog).to_contain_text("2 (165 patients)")
    chooser.apply()
    expect(chooser.problem).to_contain_text("Say what these status values mean: 1, 2.")
    chooser.meaning("1", "Censored").check()
    chooser.meaning("2", "Event").check()
    chooser.pick("Unit", "days")
    chooser.field("Event name").fill("death")
    chooser.field("Time bins end at").fill("90, 180")
    chooser.field("Horizon").fill("365")
    chooser.apply()
    expect(chooser.dialog).to_be_hidden()
    for text in ("165 events", "63 censored", "follow-up: 588 days", "death by 365 days: 59.1%"):
        expect(ceda.summary).to_contain_text(text)

    for page in (page for page in PAGES if page.title != "Treatment"):
        ceda.go(page.title)
        expect(ceda.page.get_by_role("button", name="Retry")).to_have_count(0)
        expect(ceda.page.locator("#page")).not_to_contain_text("Nothing to analyse")

    ceda.go("Survival")
    ceda.page.get_by_text("By feature").click()
    ceda.page.locator("input#survival-pick").click()
    ceda.page.get_by_role("option", name="sex", exact=True).click()
    expect(ceda.page.locator("#survival-test")).to_contain_text("p = 0.001")
    ceda.page.get_by_text("By confirmed group").click()
    expect(ceda.page.locator("#survival-test")).to_contain_text("picked for standing out")
    ceda.page.get_by_text("By sub-collection").click()
    shown = {
        "Curves": "Number at risk",
        "Follow-up": "Censored at",
        "Cox model": "Hazard ratio",
        "Who is lost": "early loss to follow-up",
        "If censoring matters": "Holds",
        "Censoring table": "cannot show whether censoring is independent",
    }
    for title in SECTIONS.layouts:
        section = open_tab(ceda, title)
        expect(section).to_contain_text(shown[title])
        _, content = ceda.download(section.get_by_role("button", name="Download CSV").first)
        assert content.count(b"\n") > 2

    before, chooser = ceda.state, Chooser(ceda)
    expect(chooser.meaning("2", "Event")).to_be_checked()
    chooser.apply()
    assert ceda.state == before


def test_curves_of_a_confirmed_group_and_of_each_subcollection(ceda):
    ceda.open_demo("alzheimer")
    ceda.go("Survival")
    expect(ceda.page.locator("#survival-curves .ag-row")).to_have_count(4)
    ceda.page.get_by_text("By confirmed group").click()
    expect(ceda.page.locator("#survival-test")).to_contain_text("picked for standing out")
    expect(ceda.page.locator("#survival-figure")).to_contain_text("The other patients")
    section = open_tab(ceda, "Cox model")
    section.get_by_label("Compare in each").check()
    expect(section.locator("#survival-cox-parts .ag-row")).to_have_count(5)


def test_dates_with_an_end_before_the_start(ceda, upload):
    start = pd.Timestamp("2020-01-01")
    ends = pd.Series(start + pd.to_timedelta([-3, *range(20, 1200, 20)], "D")).dt.date
    dead = np.arange(60) % 2 == 0
    upload(
        pd.DataFrame({"entry": start.date(), "died": ends[dead], "seen": ends, "x": [1, 2, 3] * 20})
    )
    chooser = Chooser(ceda)
    for label, option in {"Time": "died", "Start": "entry", "Last contact": "seen"}.items():
        chooser.pick(label, option)
    chooser.pick("Unit", "years")
    chooser.apply()
    expect(chooser.problem).to_contain_text("Follow-up ends before it starts in row 1.")
    chooser.dialog.get_by_label("Leave out negative times").check()
    chooser.apply()
    for text in ("59 patients", "29 events", "30 censored", "years"):
        expect(ceda.summary).to_contain_text(text)


def test_faults_and_empty_subcollections_name_their_cause(ceda, upload):
    time = [*range(1, 61), *range(1, 61), *np.arange(1, 61) / 10]
    status = [1, 0] * 30 + [0] * 60 + [1, 0] * 30
    arm = np.repeat(["full", "well", "brief"], 60)
    table = pd.DataFrame({"time": time, "status": status, "arm": arm, "x": [*"abc"] * 60})
    upload(pd.concat([table, table[:1].assign(time=-3)]))
    chooser = Chooser(ceda)
    chooser.apply()
    expect(chooser.problem).to_contain_text("time is negative in row 181.")
    chooser.dialog.get_by_label("Leave out negative times").check()
    chooser.meaning("1", "Censored").check()
    chooser.apply()
    expect(chooser.problem).to_contain_text("No status value is marked as the event")
    chooser.meaning("1", "Event").check()
    chooser.field("Horizon").fill("900")
    chooser.apply()
    expect(chooser.problem).to_contain_text("Choose an earlier horizon")
    chooser.field("Horizon").fill("40")
    chooser.apply()
    expect(chooser.dialog).to_be_hidden()

    ceda.choose_perspective("arm")
    ceda.go("Survival")
    expect(ceda.page.get_by_role("row").filter(has_text="brief")).to_contain_text("at least 83.6%")
    ceda.choose_subcollection("arm: well")
    expect(ceda.page.locator("#page")).to_contain_text("None of the 60 patients here had the event")
    ceda.choose_subcollection("arm: brief")
    expect(ceda.page.locator("#page")).to_contain_text("was followed to time 40")

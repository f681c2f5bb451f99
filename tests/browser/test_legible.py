"""No text in a figure or a table is cut off, broken or printed over another, on any screen."""

import os

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from ceda_core.demos import DEMOS
from pages import PAGES
from tests.browser.legibility import faults

pytestmark = pytest.mark.slow

EVERY = {key: [page.title for page in PAGES if page.visible(DEMOS[key].recipe)] for key in DEMOS}
EACH_KIND = {"alzheimer": EVERY["alzheimer"], "trial": ["Treatment"], "nhanes": ["Groups"]}
"""Pages that have each kind of figure and table that a demo opens with."""
SWEPT = EVERY if os.environ.get("CEDA_TEST_EVERY_SCREEN") else EACH_KIND

# What lies above a page's sections is checked once, and then spared from being drawn again.
SET_ASIDE = """() => {
  for (const part of document.querySelectorAll("#page :is(.figure, .table)")) {
    if (!part.closest(".section")) part.style.display = "none";
  }
}"""


def section(ceda, title):
    ceda.page.get_by_role("tab", name=title).click()
    ceda.settle()


def pick(ceda, field, option):
    field.click()
    ceda.page.get_by_role("option", name=option, exact=True).click()
    ceda.settle()


def faults_with(ceda, where, *names):
    """Of a place that must have these figures."""
    for name in names:
        expect(ceda.page.get_by_role("figure", name=name).first).to_be_attached()
    return list(faults(ceda, where))


@pytest.mark.parametrize("key", SWEPT)
def test_every_section_of_a_demo(ceda, key):
    ceda.open_demo(key)
    found = []
    for title in SWEPT[key]:
        ceda.go(title)
        found += faults(ceda, f"{key}, {title}")
        for tab in ceda.page.locator(".sections").get_by_role("tab").all()[1:]:
            ceda.page.evaluate(SET_ASIDE)
            tab.click()
            found += faults(ceda, f"{key}, {title}, {tab.inner_text()}")
    assert not found, "\n".join(found)


def test_what_a_choice_brings_up(ceda):
    page = ceda.page
    ceda.open_demo("nhefs")
    ceda.go("Risk landscape")
    page.locator("#landscape-cluster-grid .ag-cell").first.click()
    expect(page.locator("#landscape-member-grid")).to_be_attached()
    found = faults_with(ceda, "A cluster")
    page.evaluate(SET_ASIDE)
    page.locator("#landscape-member-grid .ag-cell").first.click()
    expect(page.locator("#landscape-patient .table").first).to_be_attached()
    found += faults_with(ceda, "One patient")

    ceda.toggle("adjust", "Sex")
    ceda.go("Factors")
    page.locator("#factors-order").get_by_text("Pairs").click()
    found += faults_with(ceda, "An adjusted pair", "One feature by the other")
    section(ceda, "Beyond known factors")
    found += faults_with(ceda, "Beyond known factors")
    section(ceda, "Among the features")
    page.locator("#associations-grid .ag-cell").first.click()
    expect(page.get_by_role("dialog").get_by_role("figure")).to_be_attached()
    found += faults_with(ceda, "Two features")
    page.keyboard.press("Escape")

    ceda.go("Data")
    page.get_by_text("Ask whether a treatment or an exposure works").click()
    pick(ceda, page.get_by_role("textbox", name="Treatment or exposure"), "Quit smoking by 1982")
    ceda.go("Treatment")
    found += faults_with(ceda, "An exposure", "Balance", "Overlap")
    assert not found, "\n".join(found)


def test_a_wide_table_from_many_sites(ceda, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 50)).round(2)).add_prefix("marker ")
    table["ill"] = table["marker 0"] - table["marker 1"] + rng.normal(size=400) > 0.5
    table.assign(ward=rng.choice(list("ABCDEFGH"), 400)).to_csv(tmp_path / "t.csv", index=False)
    ceda.upload(tmp_path / "t.csv")
    ceda.choose_response("ill")
    ceda.press("Set-up")
    pick(ceda, ceda.page.get_by_label("Clusters, or sites", exact=True).first, "ward")
    ceda.press("Accept")
    ceda.go("Factors")
    found = faults_with(ceda, "A wide table", "Volcano plot")
    ceda.go("Perspectives")
    section(ceda, "Sites and years")
    found += faults_with(ceda, "Sites", "Funnel plot by ward")
    assert not found, "\n".join(found)


def test_a_figure_leaves_the_dark_theme_with_its_colours_and_its_design(ceda):
    ceda.page.emulate_media(color_scheme="dark")
    ceda.open_demo("nhanes")
    ceda.go("Factors")
    figure = ceda.page.get_by_role("figure", name="Contingency table")
    _, svg = ceda.download(figure.get_by_role("button", name="SVG"))
    assert "unweighted" in svg.decode()
    expect(figure.locator(".dash-graph")).to_have_css("mix-blend-mode", "screen")
    ceda.page.emulate_media(media="print")
    expect(figure.locator(".dash-graph")).to_have_css("mix-blend-mode", "normal")
    expect(figure.locator(".dash-graph")).to_have_css("filter", "none")

"""The tour, links to a view, projector mode, the themes, and use without a mouse."""

import re

import pytest
from playwright.sync_api import expect

import ceda_core
from ceda_core.demos import DEMOS


def arrived(ceda):
    """Wait until a link's or the tour's choices are all in place."""
    expect(ceda.page.locator("html[data-restoring]")).to_have_count(0, timeout=60_000)
    ceda.settle()


def copy_link(ceda):
    ceda.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    ceda.press("Copy link")
    expect(ceda.message).to_contain_text("Link copied")
    return ceda.page.evaluate("navigator.clipboard.readText()")


def follow(new_visitor, server, link):
    reader = new_visitor(server)
    reader.visit(link)
    arrived(reader)
    return reader


def test_the_tour_tells_the_results(ceda):
    demo = DEMOS["nhanes"]
    cohort = ceda_core.build(demo.table(), demo.recipe)
    page, text = ceda.page, ceda.page.locator("#tour-text")

    def turn(place):
        page.keyboard.press("PageDown" if place % 2 else "ArrowRight")
        expect(page.locator("#tour-place")).to_have_text(f"{place} of 6")
        arrived(ceda)

    ceda.press("Take the tour")
    risk = round(100 * cohort.response.events.mean())
    expect(text).to_contain_text(re.compile(f"{cohort.n:,} patients.* is {risk} of 100"))
    turn(2)
    factor = page.locator("#factors-grid .ag-row-selected .ag-cell").first.inner_text()
    expect(text).to_contain_text(f"{factor} says most")
    expect(page.locator(".spotlight")).to_contain_text("contingency table")
    page.locator("#factors-grid .ag-row-selected .ag-cell").first.click()  # It takes the focus.
    turn(3)
    combined = text.inner_text()
    turn(4)
    who, _, exact, n, *_ = page.locator(".spotlight .ag-row-selected .ag-cell").all_inner_texts()
    assert f"rise to {float(exact.partition('%')[0]):.0f} of 100" in combined
    expect(text).to_contain_text(f"in {n} patients")
    assert all(condition in combined for condition in who.split(" + "))
    expect(text).to_contain_text(exact)
    turn(5)
    expect(text).to_contain_text(page.locator("#landscape-overview strong").inner_text())
    turn(6)
    expect(text).to_contain_text(page.locator(".spotlight .headline").inner_text())

    # Its numbers are not those of other patients.
    ceda.choose_subcollection("Age: under 50")
    expect(page.locator("#tour")).to_be_hidden()


def test_a_link_restores_the_recipe_controls_and_row(ceda, new_visitor, server):
    expect(ceda.page.get_by_role("button", name="Copy link")).to_be_hidden()
    ceda.open_demo("nhanes")
    ceda.choose_subcollection("Age: 65 or more")
    ceda.go("Factors")
    ceda.page.locator("#factors-order").get_by_text("Pairs").click()
    ceda.page.locator("#factors-cells").get_by_text("Row shares").click()
    ceda.settle()
    ceda.page.locator("#factors-grid").get_by_role("button", name="Next Page").click()
    expect(ceda.page.locator("#factors-grid")).to_contain_text("11 to 20")
    ceda.page.locator("#factors-grid .ag-row[row-index='10'] .ag-cell").first.click()
    ceda.settle()

    reader = follow(new_visitor, server, copy_link(ceda))
    assert reader.state == ceda.state
    assert reader.page.url == ceda.page.url
    for part in (
        "#factors-grid .ag-row-selected:has(.ag-cell)",
        "#factors-heatmap",
        "#factors-dots",
    ):
        expect(reader.page.locator(part)).to_have_text(ceda.page.locator(part).text_content())


def test_a_link_restores_the_section_and_the_landscape_s_zoom(ceda, new_visitor, server):
    ceda.open_demo("nhanes")
    ceda.go("Risk landscape")
    ceda.page.locator("#landscape-cluster-grid .ag-row[row-index='2'] .ag-cell").first.click()
    ceda.settle()
    ceda.press("Zoom in")
    ceda.page.get_by_role("tab", name="Atypical patients").click()
    ceda.settle()

    reader = follow(new_visitor, server, copy_link(ceda))
    expect(reader.page.get_by_role("tab", selected=True)).to_have_text("Atypical patients")
    bar = ceda.page.locator("#landscape-bar").text_content()
    assert "Show all" in bar
    expect(reader.page.locator("#landscape-bar")).to_have_text(bar)


def test_a_cut_link_is_explained_and_the_analysis_stays(ceda):
    ceda.open_demo("nhefs")
    link = copy_link(ceda)
    ceda.open_demo("nhanes")
    ceda.page.goto("about:blank")
    ceda.visit(link[:-40])
    expect(ceda.message).to_contain_text("cut short")
    assert ceda.state["key"] == "demo:nhanes"


def test_projector_mode_enlarges_text_and_figures_and_hover_still_aims(ceda):
    ceda.open_demo("nhanes")
    ceda.go("Groups")
    page = ceda.page
    texts = [page.locator(s).first for s in ("h1", ".ag-header-cell-text", ".xtick text")]
    before = [text.bounding_box()["height"] for text in texts]
    ceda.press("Projector")
    ceda.reload()
    expect(page.get_by_role("button", name="Projector")).to_have_attribute("aria-pressed", "true")
    for text, height in zip(texts, before, strict=True):
        assert text.bounding_box()["height"] / height == pytest.approx(1.3, abs=0.1)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    point = page.locator("#groups-forest .point").last
    point.scroll_into_view_if_needed()
    box = point.evaluate("point => point.getBoundingClientRect().toJSON()")
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    expect(page.locator("#groups-forest .hovertext")).to_be_visible()


def test_the_theme_follows_the_system_until_switched_and_downloads_stay_light(ceda):
    page, root = ceda.page, ceda.page.locator("html")
    ceda.open_demo("nhanes")
    ceda.go("Groups")
    page.emulate_media(color_scheme="dark")
    expect(root).to_have_attribute("data-mantine-color-scheme", "dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 23, 27)")
    _, svg = ceda.download(page.get_by_role("button", name="SVG").first)
    assert b"fill: rgb(23, 37, 46)" in svg
    assert b"invert" not in svg
    page.emulate_media(media="print")
    expect(page.locator(".dash-graph").first).to_have_css("filter", "none")
    expect(page.locator("h1")).to_have_css("color", "rgb(23, 37, 46)")
    page.emulate_media(media="screen")
    ceda.press("Light theme")
    ceda.reload()
    expect(root).to_have_attribute("data-mantine-color-scheme", "light")


def test_the_keyboard_reaches_the_page_the_bar_and_the_glossary(ceda):
    page, keys = ceda.page, ceda.page.keyboard
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Enter"):  # Skip; upload, tour, first demo.
        keys.press(key)
    expect(page.locator("h1")).to_have_text("Findings")
    ceda.settle()
    expect(page.locator("main")).to_be_focused()

    page.locator("input#subcollection").focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        keys.press(key)
        ceda.settle()
    assert ceda.state["recipe"]["subcollection"]
    expect(page.locator("input#subcollection")).to_be_focused()

    glossary = page.get_by_role("button", name="Glossary")
    glossary.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("button", name="Close")).to_be_focused()
    keys.press("Escape")
    expect(glossary).to_be_focused()

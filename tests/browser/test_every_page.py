"""Every demo on every page: no console error, no serious axe-core fault, nothing too wide."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from ceda_core.demos import DEMOS
from pages import PAGES

IN_DEPTH = {"nhanes": "light", "breast-cancer": "dark", "nhefs": "dark"}
"""A fused, a binary and a time-to-event response, whose every section is opened, and the theme."""
SERIOUS = ("serious", "critical")
AXE = Axe()

FAULTS = """async () => {
  // Colours are judged at rest, not halfway through a transition.
  const finite = (animation) => animation.effect.getComputedTiming().endTime < 2000;
  await Promise.allSettled(document.getAnimations().filter(finite).map((a) => a.finished));
  return (await axe.run({ resultTypes: ["violations"], preload: false })).violations;
}"""


def faults(ceda, where):
    """What is wrong with the screen as it stands."""
    page = ceda.page
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.axe_script)
    found = [
        f"{where}: {rule['id']} at {node['target']}: {node['failureSummary']}"
        for rule in page.evaluate(FAULTS)
        if rule["impact"] in SERIOUS
        for node in rule["nodes"]
    ]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        found.append(f"{where}: wider than the window")
    return found


def use_theme(ceda, theme):
    ceda.page.emulate_media(color_scheme=theme)
    expect(ceda.page.locator("html")).to_have_attribute("data-mantine-color-scheme", theme)


def later_sections(ceda):
    """Open each section after the first in turn, and yield its title."""
    for tab in ceda.page.locator(".sections").get_by_role("tab").all()[1:]:
        tab.click()
        expect(tab).to_have_attribute("aria-selected", "true")
        ceda.settle()
        yield tab.inner_text()


@pytest.mark.parametrize("key", DEMOS)
def test_every_page_of_a_demo(ceda, key):
    use_theme(ceda, IN_DEPTH.get(key, "light"))
    ceda.open_demo(key)
    found = []
    for page in PAGES:
        if not page.visible(DEMOS[key].recipe):
            continue
        ceda.go(page.title)
        expect(ceda.page.locator("#page .card").first).to_be_attached()
        found += faults(ceda, page.title)
        for section in later_sections(ceda) if key in IN_DEPTH else ():
            found += faults(ceda, f"{page.title}, {section}")
    assert not found, "\n".join(found)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_empty_pages_and_the_panels_on_a_tablet(ceda, theme):
    ceda.page.set_viewport_size({"width": 768, "height": 1024})
    use_theme(ceda, theme)
    found = faults(ceda, "The gallery")
    ceda.go("Factors")
    expect(ceda.page.get_by_role("heading", name="No data yet")).to_be_visible()
    found += faults(ceda, "No data")
    ceda.press("Glossary")
    expect(ceda.page.get_by_role("dialog")).to_contain_text("Sub-collection")
    found += faults(ceda, "The glossary")
    ceda.page.keyboard.press("Escape")
    ceda.press("Tour")
    expect(ceda.page.locator(".spotlight")).to_be_visible()
    ceda.settle()
    found += faults(ceda, "The tour")
    assert not found, "\n".join(found)

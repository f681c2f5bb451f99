"""No text in a figure or a table is cut off or printed over another, on any screen."""

import os

import pytest

from ceda_core.demos import DEMOS
from pages import PAGES

SCREENS = [(1920, False), (1280, False), (1280, True), (768, True), (768, False), (390, False)]
"""Each width in pixels, and whether in projector mode."""
FIRST = {"nhanes": ("Factors", "Groups", "Risk landscape"), "nhefs": ("Survival",)}
"""The pages that CI looks at. With CEDA_TEST_EVERY_SCREEN, it is every section of every demo."""
EVERYTHING = bool(os.environ.get("CEDA_TEST_EVERY_SCREEN"))

FAULTS = """() => {
  const all = (part, root = document) => [...root.querySelectorAll(part)];
  const box = (each) => each.getBoundingClientRect();
  const found = document.documentElement.scrollWidth > innerWidth ? ["wider than the window"] : [];
  for (const figure of all("figure:has(.main-svg)")) {
    const say = (what) => found.push(`${figure.ariaLabel}: ${what}`);
    const frame = box(figure.querySelector(".main-svg"));
    const texts = all(".main-svg :is(text:not(:has(.line)), text .line)", figure).filter(
      (text) => box(text).width > 0 && text.textContent.trim(),
    );
    // A box is taller than its letters, and that of a slanted text says nothing of its neighbours.
    const slanted = (text) =>
      /rotate\\((?!-?9?0[,)])/.test(text.closest("text").getAttribute("transform"));
    const boxes = texts.map(box);
    const slack = 5 * frame.width / figure.querySelector(".main-svg").getAttribute("width");
    texts.forEach((text, at) => {
      const a = boxes[at];
      const clipped = text.closest(".subplot [clip-path] .textpoint")?.closest(".subplot");
      const edge = clipped ? box(figure.querySelector(".nsewdrag")) : frame;
      const sideways = a.left < edge.left - 2 || a.right > edge.right + 2;
      if (sideways || a.top < frame.top - slack || a.bottom > frame.bottom + slack) {
        say(`“${text.textContent}” is cut off`);
      }
      const under = texts.slice(0, at).find((other, k) => {
        const b = boxes[k];
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        return across > 2 && down > slack && !slanted(text) && !slanted(other);
      });
      if (under) say(`“${text.textContent}” overprints “${under.textContent}”`);
    });
  }
  for (const table of all("#page .grid")) {
    const isPreview = table.id === "data-rows"; // It has a file's every column, and scrolls.
    for (const cell of all(".ag-cell, .ag-header-cell-text", table)) {
      const isCut = cell.scrollWidth > cell.clientWidth + 1;
      const isOff = !isPreview && box(cell).right > box(table).right + 2;
      if (isCut || isOff) found.push(`${table.id}: “${cell.textContent}” is cut off`);
    }
  }
  return found;
}"""


def faults(ceda, where):
    """Of the page as it stands, on each screen in turn."""
    page, found = ceda.page, []
    for width, projector in SCREENS:
        page.set_viewport_size({"width": width, "height": 1024})
        if projector != page.evaluate("'projector' in document.documentElement.dataset"):
            page.locator("#projector").click()
        ceda.settle()
        screen = f"{where} at {width}{' for a projector' * projector}"
        found += [f"{screen}: {fault}" for fault in page.evaluate(FAULTS)]
    page.set_viewport_size({"width": SCREENS[0][0], "height": 1024})
    return found


@pytest.mark.slow
@pytest.mark.parametrize("key", DEMOS if EVERYTHING else FIRST)
def test_text_is_whole_on_every_screen(ceda, key):
    ceda.open_demo(key)
    found = []
    every = [page.title for page in PAGES if page.visible(DEMOS[key].recipe)]
    for title in every if EVERYTHING else FIRST[key]:
        ceda.go(title)
        found += faults(ceda, title)
        for tab in ceda.page.locator(".sections").get_by_role("tab").all()[1:] * EVERYTHING:
            tab.click()
            ceda.settle()
            found += faults(ceda, f"{title}, {tab.inner_text()}")
    assert not found, "\n".join(found)

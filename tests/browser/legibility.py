"""Finds text in figures and tables that is cut off, broken or printed over another.

CEDA_TEST_SCREENSHOTS names a folder that gets a picture of each place on a laptop, and one of
each screen with a fault.
"""

import os
from pathlib import Path

LAPTOP = (1280, False)
SCREENS = [LAPTOP, (1920, False), (1280, True), (768, False), (768, True), (390, False)]
"""Each width in pixels, and whether in projector mode."""
PICTURES = os.environ.get("CEDA_TEST_SCREENSHOTS")

FITTED = """async (projector) => {
  if (projector !== "projector" in document.documentElement.dataset) window.ceda.toggleProjector();
  for (let quiet = 0; quiet < 4; quiet = document.querySelector("[data-fitting]") ? 0 : quiet + 1) {
    await new Promise(requestAnimationFrame);
  }
}"""

FAULTS = """() => {
  const all = (part, root = document) => [...root.querySelectorAll(part)];
  const box = (each) => each.getBoundingClientRect();
  const found = document.documentElement.scrollWidth > innerWidth ? ["wider than the window"] : [];
  // Whether two texts meet in the first one's own frame, which tells slanted ones apart.
  const meets = (text, other) => {
    const [own, { x, y, width, height }] = [text.getBBox(), other.getBBox()];
    const turn = text.getScreenCTM().inverse().multiply(other.getScreenCTM());
    const ends = [x, x + width].flatMap((x) => [y, y + height].map((y) => new DOMPoint(x, y)));
    const seen = new DOMQuad(...ends.map((end) => end.matrixTransform(turn))).getBounds();
    const across = Math.min(own.x + own.width, seen.right) - Math.max(own.x, seen.left);
    const down = Math.min(own.y + own.height, seen.bottom) - Math.max(own.y, seen.top);
    return across > 0 && down > 4;
  };
  for (const figure of all("figure:has(.main-svg)")) {
    const say = (what) => found.push(`${figure.ariaLabel}: ${what}`);
    const frame = box(figure.querySelector(".main-svg"));
    if (!frame.width) continue;
    const texts = all(".main-svg :is(text:not(:has(.line)), text .line)", figure).filter(
      (text) => box(text).width > 0 && text.textContent.trim(),
    );
    const boxes = texts.map(box);
    // A box is taller than its letters.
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
        return across > 2 && down > slack && meets(text, other) && meets(other, text);
      });
      if (under) say(`“${text.textContent}” overprints “${under.textContent}”`);
    });
  }
  const brokenWord = (cell) => {
    const [nodes, range] = [document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), new Range()];
    while (nodes.nextNode()) {
      for (const word of nodes.currentNode.data.matchAll(/[\\p{L}\\d][\\p{L}\\d.,]+/gu)) {
        range.setStart(nodes.currentNode, word.index);
        range.setEnd(nodes.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) return word[0];
      }
    }
  };
  for (const table of all("#page :is(.grid, table)").filter((each) => box(each).width)) {
    const say = (what) => found.push(`${table.id || table.className}: ${what}`);
    // The preview of a file has its every column, and a report's table its printed shape.
    const scrolls = table.matches("#data-rows, .report-table > table");
    const edge = Math.min(box(table).right, box(table.closest(".card") ?? table).right);
    for (const cell of all(".ag-cell, .ag-header-cell-text, th, td", table)) {
      const isCut = cell.scrollWidth > cell.clientWidth + 1;
      const isOff = !scrolls && box(cell).right > edge + 2;
      if (isCut || isOff) say(`“${cell.textContent}” is cut off`);
      if (brokenWord(cell)) say(`“${brokenWord(cell)}” is broken`);
    }
  }
  return found;
}"""


def faults(ceda, where):
    """Of the page as it stands, on each screen in turn, starting with the one that it is on."""
    page = ceda.page
    ceda.settle()
    for width, projector in SCREENS[:: 1 if page.viewport_size["width"] == LAPTOP[0] else -1]:
        page.set_viewport_size({"width": width, "height": 1024 if width < LAPTOP[0] else 720})
        page.evaluate(FITTED, projector)
        screen = f"{where} at {width}{' for a projector' * projector}"
        if found := page.evaluate(FAULTS):
            ceda.settle()  # A table may be a moment behind its place.
            found = page.evaluate(FAULTS)
        if PICTURES and (found or (width, projector) == LAPTOP):
            page.screenshot(path=Path(PICTURES, f"{screen}.png"), full_page=True)
        yield from (f"{screen}: {fault}" for fault in found)

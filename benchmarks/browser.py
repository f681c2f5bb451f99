"""What a user waits for in Chromium, from a click to the last change that it causes on screen."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.harness import BRFSS, Row
from tests.browser.conftest import Visitor, running

# `began` is the user's last action, and `ended` the last change within each watched part.
CLOCK = """
  window.clock = { began: 0, ended: {} };
  for (const name of ["click", "change"]) {
    addEventListener(name, (event) => { clock.began = event.timeStamp; }, true);
  }
  new MutationObserver((changes) => {
    for (const part of Object.keys(clock.ended)) {
      const changed = changes.some(({ target }) => target.closest?.(part));
      if (changed) clock.ended[part] = performance.now();
    }
  }).observe(document, { childList: true, subtree: true });
"""
LEADS = {
    "Findings": "#findings-factors",
    "Factors": "#factors-major",
    "Perspectives": "#perspectives-overview",
    "Groups": "#groups-top",
    "Risk landscape": "#landscape-figure",
}
"""The part of each page that answers its question, at the top of the screen."""
YOUNG_AND_UNWELL = "General health: Poor; Age: 18 to 49"


def waited(tab: Any, act: Callable[[], object], *parts: str) -> list[float]:
    """Seconds from the last click in `act` until each part, then the whole page, stops changing."""
    parts = (*parts, "#page")
    tab.page.evaluate("ended => { clock.ended = ended; }", dict.fromkeys(parts, 0))
    act()
    tab.settle()
    clock = tab.page.evaluate("clock")
    assert min(clock["ended"].values()) > clock["began"], f"Nothing was drawn in {parts}."
    return [(clock["ended"][part] - clock["began"]) / 1000 for part in parts]


@contextmanager
def dashboard(*, warm: bool) -> Iterator[tuple[Any, float]]:
    """A tab on a new server, and the seconds from starting the server to its first page."""
    command, settings = ["app.py", "--no-browser", "--port", "0"], {"CEDA_WARM": str(int(warm))}
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = Visitor(browser.new_page(viewport={"width": 1280, "height": 720}), [])
        tab.sees_everything = False
        tab.page.add_init_script(CLOCK)
        began = time.perf_counter()
        with running(Path(folder), command, settings) as server:
            tab.page.goto(server.url)
            tab.page.locator("#upload").wait_for()
            yield tab, time.perf_counter() - began
        assert not tab.faults, tab.faults


def _presenter() -> list[Row]:
    """A default server, whose first demo is clicked as soon as it is shown."""
    with dashboard(warm=True) as (tab, start):
        first, _ = waited(tab, tab.page.locator(".demo").first.click, LEADS["Findings"])
    return [
        Row("Start to the first page", start, at_most=5),
        Row("A demo's click to its main factors, just after start", first, at_most=2),
    ]


def _computed_views(tab: Any) -> list[Row]:
    tab.open_demo("nhanes")
    times: dict[str, list[list[float]]] = {title: [] for title in LEADS}
    for _ in range(4):
        for title, lead in LEADS.items():
            times[title].append(waited(tab, partial(tab.go, title), lead))
    rows = []
    for title, (_, *again) in times.items():
        first, whole = map(statistics.median, zip(*again, strict=True))
        rows.append(Row(f"Computed view, {title}: its lead", first))
        rows.append(Row(f"Computed view, {title}: every figure", whole, at_most=0.3))
    return rows


def _researcher(tab: Any) -> list[Row]:
    tab.go("Data")
    (upload,) = waited(tab, partial(tab.upload, BRFSS))
    rows = [Row("Upload BRFSS, to its review", upload, at_most=3)]
    tab.press("Use the built-in recipe")
    tab.go("Data")
    tab.choose_subcollection(YOUNG_AND_UNWELL)
    for title in ("Factors", "Groups", "Risk landscape"):
        (cold,) = waited(tab, partial(tab.go, title))
        rows.append(Row(f"1,776 patients, not yet computed: {title}", cold, at_most=2))
    return rows


def measure() -> list[Row]:
    """The second server warms no demos, so that only the work being timed uses the cores."""
    rows = _presenter()
    with dashboard(warm=False) as (tab, _):
        return rows + _computed_views(tab) + _researcher(tab)

"""What a user waits for in Chromium, from a click to the last change that it causes on screen."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Playwright, sync_playwright

from benchmarks.harness import BRFSS, Row
from tests.browser.conftest import Visitor, running

# `began` is the user's last action, and `ended` the last change within each watched part. AG Grid's
# words for screen readers are not on screen, and follow a table after a fixed 0.2 s.
CLOCK = """
  window.clock = { began: 0, ended: {} };
  for (const name of ["click", "change", "wheel"]) {
    addEventListener(name, (event) => { clock.began = event.timeStamp; }, true);
  }
  new MutationObserver((changes) => {
    const seen = changes.filter(({ target }) => !target.matches?.("[class^=ag-aria]"));
    for (const part of Object.keys(clock.ended)) {
      if (seen.some(({ target }) => target.closest?.(part))) clock.ended[part] = performance.now();
    }
  }).observe(document, { childList: true, subtree: true });
"""
PAGES = "Factors", "Perspectives", "Groups", "Risk landscape", "Findings"
LONG_PAGES = "Factors", "Groups", "Risk landscape", "Findings"
OTHER_PAGES = {
    "Survival": "nhefs",
    "Latent features": "breast-cancer",
    "Data": "nhanes",
    "Report": "nhanes",
}
INSTANT = 0.3
YOUNG_AND_UNWELL = "General health: Poor; Age: 18 to 49"


def waited(tab: Any, act: Callable[[], object], part: str = "#page") -> float:
    """Seconds from the last click in `act` until a part of the page stops changing."""
    tab.page.evaluate("ended => { clock.ended = ended; }", {part: 0})
    act()
    # Playwright's own checks run in the page, and would add a tenth to the time.
    time.sleep(INSTANT)
    tab.settle()
    clock = tab.page.evaluate("clock")
    assert clock["ended"][part] > clock["began"], f"Nothing was drawn in {part}."
    return (clock["ended"][part] - clock["began"]) / 1000


def _open(tab: Any, title: str) -> None:
    tab.page.locator("#navigation").get_by_role("link", name=title, exact=True).click()


@contextmanager
def _new_browser(playwright: Playwright) -> Iterator[Any]:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    tab = Visitor(browser.new_page(viewport={"width": 1280, "height": 720}), [])
    tab.sees_everything = False
    tab.page.add_init_script(CLOCK)
    yield tab
    assert not tab.faults, tab.faults
    browser.close()


@contextmanager
def dashboard(playwright: Playwright, *, warm: bool) -> Iterator[tuple[Any, float]]:
    """A tab on a new server, and the seconds from starting the server to its first page."""
    command, settings = ["app.py", "--no-browser", "--port", "0"], {"CEDA_WARM": str(int(warm))}
    with _new_browser(playwright) as tab, tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with running(Path(folder), command, settings) as server:
            tab.page.goto(server.url)
            tab.page.locator("#upload").wait_for()
            yield tab, time.perf_counter() - began


def _until_warm(tab: Any) -> float:
    """Seconds until the server has computed all that it does unasked."""
    began = busy = time.perf_counter()
    while time.perf_counter() - busy < 4:
        if tab.page.evaluate("fetch('/api/health').then((answer) => answer.json())")["running"]:
            busy = time.perf_counter()
        time.sleep(0.05)
    return busy - began


def _presenter(playwright: Playwright) -> list[Row]:
    """A default server, whose first demo is clicked as soon as it is shown."""
    with dashboard(playwright, warm=True) as (tab, start):
        first = waited(tab, tab.page.locator(".demo").first.click, "#findings-factors")
        rows = [
            Row("Start to the first page", start, at_most=5),
            Row("A demo's click to its main factors, just after start", first, at_most=2),
            Row("Then until every demo is warm", _until_warm(tab)),
        ]
        for title in PAGES[:-1]:
            seconds = waited(tab, partial(_open, tab, title))
            rows.append(Row(f"Warm demo, first visit: {title}", seconds, at_most=INSTANT))
    return rows


def _medians(runs: list[list[Row]]) -> list[Row]:
    return [
        replace(same[0], value=statistics.median(row.value for row in same))
        for same in zip(*runs, strict=True)
    ]


def _again(what: str, times: Mapping[str, Callable[[], float]], budget: float | None) -> list[Row]:
    """The median of three rounds, after one that computes."""
    rounds = [[measure() for measure in times.values()] for _ in range(4)]
    return [
        Row(f"{what}: {title}", statistics.median(later), at_most=budget)
        for title, (_, *later) in zip(times, zip(*rounds, strict=True), strict=True)
    ]


def _visits(tab: Any, what: str) -> list[Row]:
    return _again(what, {t: partial(waited, tab, partial(_open, tab, t)) for t in PAGES}, INSTANT)


def _pick(tab: Any, title: str) -> None:
    tab.page.locator("input#subcollection").click()
    tab.page.get_by_role("listbox").get_by_text(title, exact=True).click()


def _computed_views(tab: Any) -> list[Row]:
    def other_patients(title: str) -> float:
        tab.go(title)
        waited(tab, partial(_pick, tab, "Age: 65 or more"))
        return waited(tab, partial(_pick, tab, "All patients"))

    def the_rest(title: str) -> float:
        tab.go(title)
        tab.page.mouse.move(700, 130)
        return waited(tab, partial(_scroll, tab))

    def other_page(demo: str, title: str) -> float:
        tab.go("Findings")
        tab.open_demo(demo)
        return waited(tab, partial(_open, tab, title))

    others = {title: partial(other_page, demo, title) for title, demo in OTHER_PAGES.items()}
    rows = _again("Computed page", others, INSTANT)
    tab.open_demo("nhanes")
    return [
        *rows,
        *_visits(tab, "Computed page"),
        *_again("Another sub-collection", {t: partial(other_patients, t) for t in PAGES}, INSTANT),
        *(_slowest_section(tab, title) for title in PAGES[:-1]),
        *_again("Scroll, to all of the page", {t: partial(the_rest, t) for t in LONG_PAGES}, None),
    ]


def _large_screen(tab: Any) -> list[Row]:
    """More is in sight there, and so drawn at once."""
    laptop = tab.page.viewport_size
    tab.page.set_viewport_size({"width": 1920, "height": 1080})
    rows = [*_visits(tab, "Computed page"), *(_slowest_section(tab, title) for title in PAGES[:-1])]
    tab.page.set_viewport_size(laptop)
    return [replace(row, work=f"At 1920 × 1080. {row.work}") for row in rows]


def _slowest_section(tab: Any, title: str) -> Row:
    tab.go(title)
    if title == "Risk landscape":
        _scroll(tab)
    first, *rest = tab.page.get_by_role("tab").all()
    times = {each.inner_text(): partial(waited, tab, each.click) for each in (*rest, first)}
    return max(_again(f"Slowest section of {title}", times, INSTANT), key=lambda row: row.value)


def _scroll(tab: Any) -> None:
    tab.page.mouse.wheel(0, 300)
    while tab.page.locator(".undrawn").count():
        tab.page.wait_for_timeout(50)
        tab.settle()


def _researcher(tab: Any) -> list[Row]:
    tab.go("Data")
    rows = [Row("Upload BRFSS, to its review", waited(tab, partial(tab.upload, BRFSS)), at_most=3)]
    tab.press("Use the built-in recipe")
    tab.go("Data")
    tab.choose_subcollection(YOUNG_AND_UNWELL)
    tab.sees_everything = True
    for title in ("Factors", "Groups", "Risk landscape"):
        cold = waited(tab, partial(_open, tab, title))
        rows.append(Row(f"1,776 patients, not yet computed, all of {title}", cold, at_most=2))
    tab.sees_everything = False
    return rows + _visits(tab, "Computed page of that upload")


def measure() -> list[Row]:
    """The last server warms no demos, so that only the work being timed uses the cores."""
    with sync_playwright() as playwright:
        rows = _medians([_presenter(playwright) for _ in range(3)])
        with dashboard(playwright, warm=False) as (tab, _):
            return rows + _computed_views(tab) + _large_screen(tab) + _researcher(tab)

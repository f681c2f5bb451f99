"""The server under load, on loopback: a lecture room, and many uploads.

Chromium walks through the demos once, and each visitor then sends the requests that it sent.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import requests
from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import BRFSS, ROOT, Row, brfss_table
from ceda_core.demos import known_recipe
from ceda_core.recipe import Recipe, Search

VISITORS = 30
SECONDS = 40
PAUSE_SECONDS = 2, 8
"""A visitor reads a page for a time between these."""
DEMOS = "nhanes", "nhefs"
PAGES = "Findings", "Factors", "Perspectives", "Groups", "Risk landscape"
UPLOADS = 200
CACHE_MEGABYTES = 20
"""Small enough that its share for results is full after about a quarter of the uploads."""
PATIENCE = 120

Callback = dict[str, Any]
_IDLE = """() => {
  if (document.querySelector("._dash-loading-callback, .working")) window.busy = Date.now();
  return Date.now() - (window.busy ??= Date.now()) > 500 && delete window.busy;
}"""


@contextmanager
def _dashboard(**settings: str) -> Iterator[tuple[str, int]]:
    """Give a new server's address and process id. No setting of the user's reaches it."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("CEDA_")}
    with tempfile.NamedTemporaryFile("w") as log:
        words = [sys.executable, "app.py", "--no-browser", "--port", "0"]
        process = subprocess.Popen(words, cwd=ROOT, env=plain | settings, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + PATIENCE
            while not (
                link := re.search(r"running at (\S+)/\n", printed := Path(log.name).read_text())
            ):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{words} did not start:\n{printed}")
                time.sleep(0.1)
            yield link[1], process.pid
        finally:
            process.terminate()
            process.wait(PATIENCE)


class _Visitor:
    def __init__(self, url: str) -> None:
        self._url, self._session = url, requests.Session()
        self._session.trust_env = False

    def upload(self, content: bytes, name: str = "table.csv") -> str:
        answer = self._session.post(
            f"{self._url}/api/upload", content, headers={"X-File-Name": name}, timeout=PATIENCE
        )
        answer.raise_for_status()
        return answer.json()["key"]

    def call(self, callback: Callback) -> str:
        """Send one callback. Raises if the user would see a fault."""
        address = f"{self._url}/_dash-update-component"
        answer = self._session.post(address, json=callback, timeout=PATIENCE)
        answer.raise_for_status()
        if '"Retry"' in answer.text or "unexpected fault" in answer.text:
            raise requests.RequestException(f"A fault in {callback['output']}")
        return answer.text

    def show(self, callback: Callback) -> None:
        """Send one callback, and poll as a live view does until it waits for nothing."""
        while '"waiting":{"' in (text := self.call(callback)):
            changes = json.loads(text)["response"]
            callback = _with(callback, {"ticket": next(iter(changes.values()))["ticket"]})
            time.sleep(0.1)


def _with(callback: Callback, values: dict[str, Any]) -> Callback:
    """The callback with other values in some stores, or another "ticket"."""

    def put(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        name = str(part["id"]) if part["property"] == "data" else part["property"]
        return part | {"value": values[name]} if name in values else part

    return callback | {side: list(map(put, callback.get(side, []))) for side in ("inputs", "state")}


def _go(page: Page, title: str) -> None:
    page.locator("#navigation").get_by_role("link", name=title, exact=True).click()
    page.wait_for_function(_IDLE)


def _record(url: str) -> dict[tuple[str, str], list[Callback]]:
    """The callbacks behind each page of each demo, once its results are computed."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = os.environ.get("CEDA_TEST_CHROMIUM") or next(filter(None, found), None)
    sent: list[Any] = []
    pages = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        for demo in DEMOS:
            page = browser.new_context(bypass_csp=True).new_page()
            page.set_default_timeout(PATIENCE * 1000)
            page.on("request", lambda request: sent.append(request.post_data_json))
            page.goto(url)
            page.locator(f'#page [id*=\'"demo":"{demo}"\']').click()
            page.wait_for_function(_IDLE)
            # The first round computes, and the second is kept.
            for title in PAGES[1:] + PAGES[:1] + PAGES[1:] + PAGES[:1]:
                sent.clear()
                _go(page, title)
                pages[demo, title] = list(filter(None, sent))
            page.close()
    return pages


def _brfss_recipe() -> Recipe:
    known = known_recipe(brfss_table())
    assert known is not None
    return known.recipe


def _show_factors(visitor: _Visitor, factors: list[Callback], key: str, recipe: Recipe) -> None:
    stores = {
        "state": {"key": key, "recipe": recipe.model_dump(mode="json")},
        "shown": {"key": key},
    }
    for callback in factors:
        visitor.show(_with(callback, stores))


def _lecture(url: str, pages: dict[tuple[str, str], list[Callback]]) -> list[Row]:
    views: list[float] = []
    whole_pages: list[float] = []
    rankings: list[float] = []
    errors: list[Exception] = []
    researcher, recipe, over = _Visitor(url), _brfss_recipe(), threading.Event()
    key = researcher.upload(BRFSS.read_bytes(), BRFSS.name)

    def research() -> None:
        for seed in count(1):
            start = time.perf_counter()
            everyone = recipe.model_copy(
                update={"search": Search(seed=seed), "subcollection": None}
            )
            _show_factors(researcher, pages[DEMOS[0], "Factors"], key, everyone)
            rankings.append(time.perf_counter() - start)
            if over.is_set():
                return

    def browse(seed: int) -> None:
        visitor, chance = _Visitor(url), random.Random(seed)
        pause = chance.uniform(0, PAUSE_SECONDS[1])
        while not over.wait(pause):
            opened = time.perf_counter()
            try:
                for callback in chance.choice(list(pages.values())):
                    start = time.perf_counter()
                    visitor.show(callback)
                    # The other callbacks do next to nothing, and would flatter the figure.
                    if ".ticket" in callback["output"]:
                        views.append(time.perf_counter() - start)
            except requests.RequestException as error:
                errors.append(error)
            whole_pages.append(time.perf_counter() - opened)
            pause = chance.uniform(*PAUSE_SECONDS)

    with ThreadPoolExecutor(VISITORS + 1) as pool:
        running = [pool.submit(research), *(pool.submit(browse, n) for n in range(VISITORS))]
        time.sleep(SECONDS)
        over.set()
    for each in running:
        each.result()
    room = f"{VISITORS} visitors, while one ranks all of BRFSS"
    return [
        Row(f"{room}: pages opened in {SECONDS} s", len(whole_pages), ""),
        Row("The same: errors", len(errors), "", at_most=0),
        Row("The same: a computed view, median", float(np.median(views))),
        Row("The same: a computed view, 95th percentile", np.quantile(views, 0.95), at_most=1),
        Row(
            "The same: all of a page's requests in turn, 95th percentile",
            np.quantile(whole_pages, 0.95),
            at_most=1,
        ),
        Row("The same: the ranking, with reliability, slowest", max(rankings)),
    ]


def _resident_megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 1e6


def _uploads(factors: list[Callback]) -> list[Row]:
    """Each file is another visitor's, has its Factors page shown, and is never removed."""
    recipe, memory = _brfss_recipe(), []
    with _dashboard(CEDA_CACHE_MEGABYTES=str(CACHE_MEGABYTES), CEDA_WARM="0") as (url, pid):
        for number in range(UPLOADS):
            rows = brfss_table().sample(5_000, random_state=number)
            visitor = _Visitor(url)
            key = visitor.upload(rows.to_csv(index=False).encode())
            _show_factors(visitor, factors, key, recipe)
            memory.append(_resident_megabytes(pid))
    half = UPLOADS // 2
    return [
        Row(
            f"Memory after {half} uploads of 5,000 rows, with a cache of {CACHE_MEGABYTES} MB",
            memory[half - 1],
            "MB",
        ),
        Row(f"Memory after {UPLOADS}", memory[-1], "MB", at_most=1.05 * memory[half - 1]),
    ]


def measure() -> list[Row]:
    """Both loads."""
    with _dashboard() as (url, _):
        pages = _record(url)
        lecture = _lecture(url, pages)
    return [*lecture, *_uploads(pages[DEMOS[0], "Factors"])]

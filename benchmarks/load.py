"""The server under load, on loopback: a lecture room, a hall, and many uploads.

Chromium walks through the demos once, and each visitor then sends the requests that it sent.
"""

import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import count, cycle
from pathlib import Path
from typing import Any

import numpy as np
import requests
from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import BRFSS, ROOT, Row, brfss_table
from ceda_core.demos import known_recipe
from ceda_core.recipe import Recipe, Search

VISITORS = 30
HALL, CONNECTIONS = 200, 6
"""The visitors in a hall, of whom a tenth upload a file, and what each browser keeps open."""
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
    def __init__(self, url: str, connections: int = 1) -> None:
        self._url, sessions = url, [requests.Session() for _ in range(connections)]
        for session in sessions:
            session.trust_env, session.cookies = False, sessions[0].cookies
            session.get(f"{url}/api/health", timeout=PATIENCE).raise_for_status()
        self._sessions = cycle(sessions)

    def _post(self, path: str, **sent: Any) -> requests.Response:
        post = partial(next(self._sessions).post, self._url + path, timeout=PATIENCE, **sent)
        try:
            answer = post()
        except requests.ConnectionError:
            answer = post()  # As a browser does, if the server has just closed an idle connection.
        answer.raise_for_status()
        return answer

    def upload(self, content: bytes, name: str = "table.csv") -> str:
        return self._post("/api/upload", data=content, headers={"X-File-Name": name}).json()["key"]

    def call(self, callback: Callback) -> str:
        """Send one callback. Raises if the user would see a fault."""
        answer = self._post("/_dash-update-component", json=callback)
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


@cache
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


class _Room:
    """Visitors who open pages until it is `over`, and how long they waited."""

    def __init__(self, url: str, pages: dict[tuple[str, str], list[Callback]]) -> None:
        self._url, self._pages, self.over = url, pages, threading.Event()
        self.views: list[float] = []
        self.whole_pages: list[float] = []
        self.errors: list[Exception] = []

    def browse(self, seed: int, connections: int = 1, file: bytes = b"") -> None:
        chance = random.Random(seed)
        self.over.wait(chance.uniform(0, PAUSE_SECONDS[1]))
        visitor, pause = _Visitor(self._url, connections), 0.0
        if file:
            factors = self._pages[DEMOS[0], "Factors"]
            _show_factors(visitor, factors, visitor.upload(file), _brfss_recipe())
        while not self.over.wait(pause):
            opened = time.perf_counter()
            try:
                for callback in chance.choice(list(self._pages.values())):
                    start = time.perf_counter()
                    visitor.show(callback)
                    # The other callbacks do next to nothing, and would flatter the figure.
                    if ".ticket" in callback["output"]:
                        self.views.append(time.perf_counter() - start)
            except requests.RequestException as error:
                self.errors.append(error)
            self.whole_pages.append(time.perf_counter() - opened)
            pause = chance.uniform(*PAUSE_SECONDS)

    def measure(self, title: str, people: list[Callable[[], None]]) -> list[Row]:
        with ThreadPoolExecutor(len(people)) as pool:
            running = list(map(pool.submit, people))
            time.sleep(SECONDS)
            self.over.set()
        for each in running:
            each.result()
        slow = float(np.quantile(self.views, 0.95))
        return [
            Row(f"{title}: pages opened in {SECONDS} s", len(self.whole_pages), ""),
            Row("The same: errors", len(self.errors), "", at_most=0),
            Row("The same: a computed view, median", float(np.median(self.views))),
            Row("The same: a computed view, 95th percentile", slow, at_most=1),
        ]


def _sample(seed: int) -> bytes:
    return brfss_table().sample(5_000, random_state=seed).to_csv(index=False).encode()


def _hall(url: str, pages: dict[tuple[str, str], list[Callback]]) -> list[Row]:
    room = _Room(url, pages)
    return room.measure(
        f"{HALL} visitors with {CONNECTIONS} connections each, a tenth of them uploading",
        [partial(room.browse, n, CONNECTIONS, b"" if n % 10 else _sample(n)) for n in range(HALL)],
    )


def _lecture(url: str, pages: dict[tuple[str, str], list[Callback]]) -> list[Row]:
    rankings: list[float] = []
    researcher, recipe, room = _Visitor(url), _brfss_recipe(), _Room(url, pages)
    key = researcher.upload(BRFSS.read_bytes(), BRFSS.name)

    def research() -> None:
        for seed in count(1):
            start = time.perf_counter()
            everyone = recipe.model_copy(
                update={"search": Search(seed=seed), "subcollection": None}
            )
            _show_factors(researcher, pages[DEMOS[0], "Factors"], key, everyone)
            rankings.append(time.perf_counter() - start)
            if room.over.is_set():
                return

    people: list[Callable[[], None]] = [
        research,
        *(partial(room.browse, n) for n in range(VISITORS)),
    ]
    return [
        *room.measure(f"{VISITORS} visitors, while one ranks all of BRFSS", people),
        Row(
            "The same: all of a page's requests in turn, 95th percentile",
            np.quantile(room.whole_pages, 0.95),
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
            visitor = _Visitor(url)
            key = visitor.upload(_sample(number))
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
    """Every load."""
    # The hall's end of the connections is in this process.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096 if most < 0 else min(4096, most), most))
    with _dashboard() as (url, _):
        pages = _record(url)
        rooms = [*_lecture(url, pages), *_hall(url, pages)]
    return [*rooms, *_uploads(pages[DEMOS[0], "Factors"])]

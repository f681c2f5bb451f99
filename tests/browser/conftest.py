"""One real server for the session, and a Chromium page that knows the shell.

    def test_something(ceda, data_dir):
        ceda.upload(data_dir / "heart_failure.csv")
        ceda.choose_response("DEATH_EVENT")
        ceda.go("Factors")
        expect(ceda.page.get_by_text("ejection_fraction").first).to_be_visible()

Every helper returns once the page has settled. A console error, a request to another host or a
fault in the server's log fails the test. CEDA_TEST_CHROMIUM names the browser to use.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
TIMEOUT_MS = 180_000
"""Only ends a test that hangs. The benchmarks judge speed."""

SETTLED = "(everything) => window.ceda?.settled?.({ everything })"
"""The dashboard's own signal."""


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log: Path
    temp: Path
    """The server's own temporary folder, which holds its uploads."""


@contextmanager
def running(folder, command, env):
    log, temp = folder / "server.log", folder / "temp"
    temp.mkdir()
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, *map(str, command)],
            cwd=ROOT,
            env={**os.environ, "CEDA_TOKEN": "", "CEDA_WARM": "0", "TMPDIR": str(temp), **env},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not (link := re.search(r"running at (\S+)\n", log.read_text())):
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield Server(link[1], process, log, temp)
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """`with start_server("--token", "t", CEDA_MAX_ROWS="9") as server:` gives a test its own."""

    def start(*arguments, script="app.py", **env):
        command = [script, "--no-browser", "--port", "0", *arguments]
        return running(tmp_path_factory.mktemp("server"), command, env)

    return start


@pytest.fixture(scope="session")
def server(start_server):
    with start_server() as started:
        yield started


def chromium_path():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("CEDA_TEST_CHROMIUM") or next(filter(None, found), None)


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=TIMEOUT_MS / 3)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=chromium_path())
        yield chromium
        chromium.close()


class Visitor:
    """One tab of one visitor. `page` is Playwright's."""

    sees_everything = True
    """Whether `settle` has what is out of sight drawn too, as scrolling would."""

    def __init__(self, page, faults):
        self.page, self.faults = page, faults
        page.on("pageerror", lambda error: faults.append(f"Page error: {error}"))
        page.on("console", self._note_console)

    def _note_console(self, message):
        # Chromium reports every refused upload, which the page then explains.
        refused = message.location["url"].endswith("/api/upload") and "status of 4" in message.text
        if message.type == "error" and not refused:
            self.faults.append(f"Console error: {message.text}")

    def settle(self):
        """Wait until no callback, job, upload or drawing is under way."""
        self.page.wait_for_function(SETTLED, arg=self.sees_everything, timeout=TIMEOUT_MS)

    def wait_for_libraries(self):
        """Before a server is stopped: the page fetches Plotly and AG Grid once it is idle."""
        self.page.locator(".preload").wait_for(state="attached")
        self.page.wait_for_function("() => Boolean(window.Plotly)")

    def visit(self, url):
        self.page.goto(url)
        self.settle()

    def reload(self):
        self.page.reload()
        self.settle()

    def new_tab(self):
        tab = Visitor(self.page.context.new_page(), self.faults)
        tab.visit(self.page.url)
        return tab

    def go(self, title):
        """Open a page by its title in the navigation."""
        self.page.locator("#navigation").get_by_role("link", name=title, exact=True).click()
        expect(self.page.locator("h1")).to_have_text(title)
        self.settle()

    def press(self, name):
        """Click the button with this name."""
        self.page.get_by_role("button", name=name, exact=True).first.click()
        self.settle()

    def select(self, control, label):
        """Choose an entry in the list with this id."""
        self.page.locator(f"input#{control}").click()
        self.page.get_by_role("option", name=label, exact=True).click()
        self.settle()

    def point_at(self, x, y):
        """Rest the pointer on a figure. Plotly clicks what it last saw hovered, up to 50 ms ago."""
        self.page.mouse.move(x, y, steps=3)
        self.page.evaluate("new Promise((resolve) => setTimeout(resolve, 150))")

    def withhold(self, matches):
        """Keep back the next callback whose JSON `matches`, as a slow network would.

        Returns a function that waits for that request and gives its route, to continue or answer.
        """
        routes, flag = [], f"withheld{id(matches)}"

        def meet(route):
            if routes or not matches(route.request.post_data_json):
                return route.fallback()
            routes.append(route)
            return self.page.evaluate("(flag) => { window[flag] = true; }", flag)

        def route():
            self.page.wait_for_function("(flag) => window[flag]", arg=flag)
            return routes[0]

        self.page.route("**/_dash-update-component*", meet)
        return route

    def _menu(self):
        self.page.locator("#dataset").click()
        return self.page.get_by_role("menu")

    def open_demo(self, key):
        """Open a demo from the header bar, staying on the current page."""
        self._menu().locator(f'[id*=\'"demo":"{key}"\']').click()
        self.page.wait_for_function(
            "key => JSON.parse(sessionStorage['ceda:state']).key == key", arg=f"demo:{key}"
        )
        self.settle()

    def upload(self, path):
        """Upload a file on the Data page. If it is refused, `message` says why."""
        if not self.page.locator("#upload").count():
            self.go("Data")
        self.page.locator("#upload input[type=file]").set_input_files(path)
        self.settle()

    def remove_my_data(self, answer="were removed"):
        self._menu().get_by_text("Remove my data").click()
        self.page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(self.message).to_contain_text(answer)
        self.settle()

    def toggle(self, picker, label):
        """Click one entry in the list of the picker with this id."""
        field = self.page.locator(f"input#{picker}")
        field.focus()
        if not self.page.get_by_role("listbox").count():
            field.press("ArrowDown")
        labels = self.page.get_by_role("listbox").locator(".option-label")
        labels.get_by_text(label, exact=True).click()
        self.settle()
        field.blur()

    def _pick_only(self, picker, labels):
        field = self.page.locator(f".mantine-MultiSelect-root:has(input#{picker})")
        for label in field.locator(".mantine-Pill-label").all_inner_texts():
            self.toggle(picker, label)
        for label in labels:
            self.toggle(picker, label)

    def choose_response(self, *labels):
        """Make these columns, by the labels on screen, the whole response, and stay on the page."""
        with self.staying():
            self._pick_only("response", labels)

    @contextmanager
    def staying(self):
        """A table's first response leads from Data to Findings. This comes back."""
        title = self.page.locator("h1").inner_text()
        yield
        if self.page.locator("h1").inner_text() != title:
            self.go(title)

    def choose_reference(self, label):
        self.toggle("reference", label)

    def choose_perspective(self, *labels):
        self._pick_only("perspective", labels)

    def choose_subcollection(self, title):
        """By its title: "General health: Poor; Age: 18 to 49", or "All patients"."""
        self.toggle("subcollection", title)

    def download(self, button):
        """Click a button (a locator) and return the downloaded file's name and bytes."""
        with self.page.expect_download() as started:
            button.click()
        return started.value.suggested_filename, Path(started.value.path()).read_bytes()

    @property
    def summary(self):
        """The header bar's patients, events and risk."""
        return self.page.locator("#summary")

    @property
    def message(self):
        """The floating message, as after a refused upload or choice."""
        return self.page.locator("#message")

    @property
    def state(self):
        """The tab's {"key", "recipe"}."""
        return self.page.evaluate("JSON.parse(sessionStorage['ceda:state'])")


@pytest.fixture
def new_visitor(browser):
    """`new_visitor(server)` opens it in a browser profile with no cookies or storage."""
    contexts, faults, logs = [], [], {}

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            faults.append(f"Outside request: {request.url}")

    def arrive(server):
        logs.setdefault(server.log, len(server.log.read_text()))
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("request", note_request)
        visitor = Visitor(context.new_page(), faults)
        visitor.visit(server.url)
        return visitor

    yield arrive
    seen = list(faults)
    for context in contexts:
        context.close()
    written = [log.read_text()[start:] for log, start in logs.items()]
    assert not seen + [text for text in written if "Unexpected" in text or "Traceback" in text]


@pytest.fixture
def ceda(new_visitor, server):
    """A new visitor on the Data page of the session's server."""
    return new_visitor(server)

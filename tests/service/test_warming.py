import threading
import time

import pytest

from ceda_core import work
from ceda_core.demos import DEMOS
from ceda_core.service import warming
from ceda_core.service.warming import Step, Warmer

DEMO = DEMOS["breast-cancer"]
gate = threading.Event()
events = []


def slow(cohort):
    events.append("started")
    try:
        while not gate.wait(0.01):
            work.check()
    except work.Cancelled:
        events.append("stopped")
        raise
    return cohort.n


def until(condition, meanwhile=lambda: None):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, events
        meanwhile()
        time.sleep(0.01)


@pytest.fixture
def under_way(space, monkeypatch):
    """A warmer whose one step has started, and the thread that it runs in."""
    gate.clear()
    events.clear()
    warmer = Warmer(space)
    thread = threading.Thread(target=warmer.warm, args=[DEMO, [Step(slow, {})]], daemon=True)
    thread.start()
    until(lambda: events)
    # However slow this machine, visitors count as busy until the test says otherwise.
    monkeypatch.setattr(warming, "QUIET_SECONDS", 3600)
    yield warmer, thread
    gate.set()
    monkeypatch.setattr(warming, "QUIET_SECONDS", 0)
    thread.join(30)


def ask(space, wait=0):
    return space.ask(f"demo:{DEMO.key}", DEMO.recipe, slow, "sub", {}, client="visitor", wait=wait)


def test_warming_stops_for_a_visitor_and_then_fills_the_cache(space, under_way, monkeypatch):
    warmer, thread = under_way
    warmer.give_way()
    until(lambda: "stopped" in events)
    gate.set()
    monkeypatch.setattr(warming, "QUIET_SECONDS", 0)
    thread.join(30)
    assert ask(space).value == 569
    assert events == ["started", "stopped", "started"]


def test_a_visitor_takes_over_the_job_that_they_need(space, under_way):
    warmer, _ = under_way
    ask(space)
    warmer.give_way()
    given_up = time.monotonic() + 3 * warming.GRACE_SECONDS
    until(lambda: time.monotonic() > given_up, lambda: ask(space))
    gate.set()
    assert ask(space, wait=30).value == 569
    assert events == ["started"]

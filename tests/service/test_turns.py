import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from ceda_core.service import turns
from components.kit.live.view import View
from tests.cluster.rig import until


def test_a_third_data_set_waits_and_more_work_on_the_first_does_not(monkeypatch):
    monkeypatch.setattr(turns, "SECONDS", 600)
    monkeypatch.setattr(turns, "_places", [])
    started = threading.Event()

    def third():
        with turns.turn("c"):
            started.set()

    with ThreadPoolExecutor(1) as pool, turns.turn("a"):
        with turns.turn("b"):
            pool.submit(third)
            until(lambda: len(turns._places) == 3, "the third")
            with turns.turn("a"):
                assert not started.is_set()
        assert started.wait(30)


def test_long_work_holds_up_nobody(monkeypatch):
    monkeypatch.setattr(turns, "SECONDS", 0.01)
    with ExitStack() as running:
        for source in "abcde":
            running.enter_context(turns.turn(source))
        assert {place.source for place in turns._places} >= set("abcde")


def test_one_visitors_review_holds_up_no_other_visitors(make_app, monkeypatch):
    server, begun, finish = make_app().server, threading.Event(), threading.Event()

    def review(source, _recipe):
        if source == "demo:nhefs":
            begun.set()
            finish.wait(60)
        return source

    def look(key):
        with server.test_request_context():
            return View({"key": key}).review

    monkeypatch.setattr(server.extensions["ceda"], "review", review)
    with ThreadPoolExecutor(2) as pool:
        pool.submit(look, "demo:nhefs")
        try:
            assert begun.wait(30)
            assert pool.submit(look, "demo:nhanes").result(30) == "demo:nhanes"
        finally:
            finish.set()

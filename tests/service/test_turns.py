import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from ceda_core.service import turns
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

import io
import threading
import time
from collections import Counter, defaultdict
from functools import partial

import pytest

from ceda_core import work
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, Recipe, Search
from ceda_core.service.jobs import job as jobs

RECIPE = Recipe(response=Categories(columns=["ill"]))
calls = Counter()
events = defaultdict(threading.Event)


def size(subject, extra=0):
    calls["size"] += 1
    return len(subject) if hasattr(subject, "columns") else subject.n + extra


def held(cohort, name="a"):
    """Runs until the test lets it finish."""
    calls[name] += 1
    work.preview("so far")
    try:
        while not events["finish"].wait(0.01):
            work.report("Holding", 0.5)
            events[f"{name} started"].set()
    except work.Cancelled:
        events[f"{name} stopped"].set()
        raise
    return cohort.n


def built_on_held(cohort, number=0):
    return work.reuse(held, cohort) + number


def failing(cohort, expected):
    calls["failing"] += 1
    raise (CedaError if expected else KeyError)(f"{cohort.n} zebras")


@pytest.fixture
def source(space, csv):
    calls.clear()
    events.clear()
    for name in ("finish", "a started", "a stopped"):
        events[name].clear()
    return space.add("me", "a.csv", io.BytesIO(csv)).id


@pytest.fixture
def ask(space, source):
    def ask(analysis, *, client="c", wait=30, recipe=RECIPE, scope="sub", **options):
        return space.ask(source, recipe, analysis, scope, options, client=client, wait=wait)

    return ask


@pytest.fixture
def start(ask):
    def start(analysis=held, **options):
        status = ask(analysis, wait=0, **options)
        assert events["a started"].wait(30)
        return status.key

    return start


def test_a_result_is_reused_whenever_the_cohort_is_the_same(ask):
    other = RECIPE.model_copy(update={"search": Search(seed=4), "perspective": ("ward",)})
    assert [ask(size).value, ask(size, extra=0).value, ask(size, recipe=other).value] == [90] * 3
    assert calls["size"] == 1


def test_scopes(ask):
    yaks = RECIPE.model_copy(update={"perspective": ("ward",), "subcollection": ("Yak",)})
    sizes = [ask(size, recipe=yaks, scope=scope).value for scope in ("sub", "whole", "table")]
    assert sizes == [45, 90, 90]


def test_progress_and_previews_reach_only_those_who_asked(space, start):
    key = start()
    status = space.jobs.follow(key, "c", 0)
    assert (status.done, status.value, status.stage) == (False, "so far", "Holding")
    assert space.jobs.follow(key, "stranger", 0) is None
    events["finish"].set()
    final = space.jobs.follow(key, "c", 30)
    assert (final.done, final.value) == (True, 90)
    assert final.version != status.version


def test_long_jobs_do_not_block_a_quick_one(ask):
    for name in "abcdefgh":
        ask(held, name=name, wait=0)
    assert ask(size).value == 90


def test_a_job_stops_when_the_last_client_leaves_and_can_be_run_again(space, ask, start):
    key = start()
    start(client="second")
    space.jobs.leave("c")
    assert not events["a stopped"].wait(0.1)
    assert space.jobs.follow(key, "second", 0) is not None
    space.jobs.leave("second")
    assert events["a stopped"].wait(30)
    events["finish"].set()
    assert ask(held).value == 90
    assert calls["a"] == 2


def test_a_job_that_nobody_polls_stops(start, monkeypatch):
    start()
    monkeypatch.setattr(jobs, "PATIENCE", 0.05)
    assert events["a stopped"].wait(30)


def test_removing_the_data_stops_its_jobs(space, start):
    key = start()
    space.forget("me")
    assert events["a stopped"].wait(30)
    assert space.jobs.follow(key, "c", 0) is None


def test_more_jobs_than_threads_share_one_step_without_deadlock(ask, start):
    many = [partial(ask, built_on_held, number=i, client=f"{i}/c") for i in range(jobs.THREADS + 4)]
    start(built_on_held)
    assert [job(wait=0).value for job in many] == [None] * len(many)
    events["finish"].set()
    assert [job().value for job in many] == [90 + i for i in range(len(many))]
    assert ask(held).value == 90
    assert calls["a"] == 1


def test_a_job_takes_over_a_shared_step_whose_runner_was_cancelled(space, ask, start):
    start()
    ask(built_on_held, client="second", wait=0)
    time.sleep(0.1)
    space.jobs.leave("c")
    assert events["a stopped"].wait(30)
    events["finish"].set()
    assert ask(built_on_held, client="second").value == 90


def test_failures_are_reported_and_not_cached(space, ask, caplog):
    assert str(ask(failing, expected=True).error) == "90 zebras"
    assert "Unexpected" not in caplog.text
    assert "unexpected fault (KeyError)" in str(ask(failing, expected=False).error)
    assert "KeyError" in caplog.text
    assert "90 zebras" not in caplog.text
    space.jobs.leave("c")
    ask(failing, expected=False)
    assert calls["failing"] == 3


def test_a_visitor_waits_for_their_own_jobs_and_others_do_not(space, ask):
    for name in "abcdefghijkl":
        ask(held, name=name, wait=0, client="busy/tab")
    waiting = ask(size, wait=0.1, client="busy/another tab")
    assert (waiting.done, waiting.stage) == (False, jobs.HELD_BACK)
    assert ask(size, extra=1, client="other/tab").value == 91
    space.jobs.leave("busy/tab")
    assert space.jobs.follow(waiting.key, "busy/another tab", 30).value == 90


def test_a_job_left_by_an_outdated_request_is_asked_for_again_and_is_no_fault(space, ask, source):
    def outdated_request():
        assert events["a started"].wait(30)
        space.jobs.leave("c")

    threading.Thread(target=outdated_request).start()
    status = ask(held)
    assert (status.done, status.error) == (False, None)
    assert space.jobs.follow(status.key, "c", 0) is None
    events["finish"].set()
    assert ask(held).value == 90

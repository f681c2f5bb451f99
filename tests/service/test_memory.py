import gzip
import io
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from ceda_core import LimitError, Recipe, rank, work
from ceda_core.recipe import Categories
from ceda_core.service import memory
from ceda_core.service.faults import DataGone
from tests.cluster.rig import until

RECIPE = Recipe(response=Categories(columns=["ill"]))
computed = []
finish = threading.Event()


def large(cohort, name):
    computed.append(name)
    return np.zeros(400_000, np.uint8)


def built_on_large(cohort):
    return sum(len(work.reuse(large, cohort, name=name)) for name in "abcdabcd")


def slow(cohort):
    while not finish.wait(0.01):
        work.check()
    return 1


@pytest.fixture
def space(make_app, monkeypatch):
    monkeypatch.setenv("CEDA_MEMORY_MEGABYTES", "1")
    monkeypatch.setenv("CEDA_CACHE_MEGABYTES", "1")
    computed.clear()
    finish.clear()
    return make_app().server.extensions["ceda"]


@pytest.fixture
def ask(space, csv):
    source = space.add("me", "a.csv", io.BytesIO(csv)).id

    def ask(analysis, client="me/view", wait=30, **options):
        return space.ask(source, RECIPE, analysis, "sub", options, client=client, wait=wait)

    space.whole(source, RECIPE)
    return ask


def test_work_starts_in_turn_as_it_fits_and_what_exceeds_the_bound_runs_alone():
    shared, started = memory.Memory(1, lambda *_: False), []

    def run(name, size):
        with shared.claim(name) as claim:
            shared.grow(claim, size, lambda: None)
            started.append(name)

    with ThreadPoolExecutor(2) as pool, shared.claim("first") as first:
        shared.grow(first, 600_000, pytest.fail)
        pool.submit(run, "huge", 5e6)
        until(shared.queued, "the huge one")
        pool.submit(run, "would fit", 100_000)
        until(lambda: shared.queued() == ["huge", "would fit"], "both")
        run("small", 100)
    assert started == ["small", "huge", "would fit"]


def test_counted_rows_claim_the_memory_of_the_table_written_out():
    table = pd.DataFrame({"ill": [0, 1], "n": [400_000, 600_000]})
    assert memory.working_bytes(table, "n") > memory.working_bytes(table.iloc[[0] * 1_000_000])
    assert memory.working_bytes(table, "absent") == memory.working_bytes(table)


def test_a_job_says_that_it_waits_for_memory_and_can_be_cancelled_meanwhile(space, ask):
    with space.memory.claim("other") as other:
        space.memory.grow(other, 1e6, pytest.fail)
        until(lambda: ask(large, name="a", wait=0).stage == memory.WAITING, "the message")
        space.jobs.leave("me/view")
        until(lambda: not space.memory.queued(), "the job to leave")
    assert computed == []
    assert ask(large, name="a").done


@pytest.mark.parametrize("removed", [False, True])
def test_an_upload_waits_for_the_memory_that_it_needs_unpacked(space, csv, removed):
    packed = io.BytesIO(gzip.compress(csv + csv.partition(b"\n")[2] * 50))
    with ThreadPoolExecutor(1) as pool, space.memory.claim("other") as other:
        space.memory.grow(other, 1e6, pytest.fail)
        adding = pool.submit(space.add, "me", "a.csv.gz", packed)
        until(lambda: space.waits("me"), "the queue")
        assert not space.waits("another")
        if removed:
            space.forget("me")
            assert isinstance(adding.exception(30), DataGone)
    assert len(space.uploads.of("me")) == (not removed)


def test_a_machine_that_is_too_small_refuses_a_file_and_stops_a_job(space, ask, csv, monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 5000)
    monkeypatch.setattr(memory, "resident_bytes", lambda: 4900)
    with pytest.raises(LimitError, match="GB of memory"):
        space.add("me", "b.csv", io.BytesIO(csv * 2))
    assert "ran out of memory" in str(ask(slow).error)


def test_a_view_keeps_the_results_that_it_has_while_it_waits_for_another(space, ask):
    keys = [ask(large, name=name).key for name in "abcd"]
    space.jobs.leave("me/view", keep=keys)
    space.jobs.sweep()
    for name in "efg":
        ask(large, client="me/other", name=name)
    assert all(ask(large, name=name, wait=0).done for name in "abcd")
    assert computed == list("abcdefg")
    for client in ("me/view", "me/other"):
        space.jobs.leave(client)
    space.sweep()
    assert space.results.bytes < 1_000_000


def test_a_job_keeps_what_it_builds_on(ask):
    assert ask(built_on_large).value == 3_200_000
    assert computed == list("abcd")


def test_the_default_order_shares_the_result_of_the_order_that_it_stands_for(ask):
    keys = [ask(rank, max_order=order, permutations=0).key for order in (None, 3, 1)]
    assert keys[0] == keys[1] != keys[2]

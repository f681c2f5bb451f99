import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from flask import Flask

from ceda_core import work
from ceda_core.service.storage.cache import MemoryCache, weigh
from ceda_core.service.storage.keys import result_key


def small_cache(exists=lambda _: True):
    return MemoryCache(Flask(__name__), 1, exists)


def analysis(cohort, order=3, names=()):
    return cohort, order, names


def test_keys_follow_content_not_spelling():
    key = result_key(analysis, "cohort", {})
    assert key == result_key(analysis, "cohort", {"names": [], "order": np.int64(3)})
    assert key != result_key(analysis, "cohort", {"order": 2})
    assert key != result_key(analysis, "another", {})


def test_what_cannot_be_keyed_by_content_is_refused():
    with pytest.raises(TypeError, match="plain data"):
        result_key(analysis, "cohort", {"names": pd.DataFrame()})
    with pytest.raises(TypeError, match="top level"):
        result_key(lambda cohort: cohort, "cohort", {})


def test_weights_count_arrays_and_text():
    table = pd.DataFrame({"x": np.zeros(50_000), "text": ["abcdefgh"] * 50_000})
    assert 800_000 < weigh(table) < 1_400_000


def test_what_is_purged_leaves_memory_at_once():
    owners = {"owner"}
    cache = small_cache(owners.__contains__)
    with work.collecting_later():
        held = weakref.ref(cache.once("owner", "a", lambda: np.zeros(10)))
        assert held() is not None
        owners.clear()
        cache.purge()
        assert held() is None


def test_the_least_recently_used_go_when_the_bytes_run_out():
    cache = small_cache()
    for key in "abcad":
        cache.once("owner", key, lambda: np.zeros(300_000, np.uint8))
    assert [key for key in "abcd" if cache.get("owner", key) is not None] == ["a", "c", "d"]


def test_eight_threads_share_one_computation():
    cache, calls, all_waiting = small_cache(), [], threading.Barrier(8)
    waited = threading.local()

    def wait_once():
        if not hasattr(waited, "done"):
            waited.done = True
            all_waiting.wait(30)

    def compute():
        calls.append(1)
        wait_once()
        return "value"

    with ThreadPoolExecutor(8) as pool:
        values = list(pool.map(lambda _: cache.once("o", "k", compute, wait_once), range(8)))
    assert values == ["value"] * 8
    assert len(calls) == 1


def test_a_value_finished_after_its_owner_left_is_not_kept():
    owners = {"owner"}
    cache = small_cache(owners.__contains__)

    def compute():
        owners.clear()
        cache.purge()
        return "value"

    assert cache.once("owner", "key", compute) == "value"
    assert cache.get("owner", "key") is None


def test_large_values_evict_each_other_and_not_the_small():
    cache = small_cache()
    for key, size in zip("abcd", [10, 900_000, 900_000, 900_000], strict=True):
        cache.once("owner", key, lambda size=size: np.zeros(size, np.uint8))
    assert [key for key in "abcd" if cache.get("owner", key) is not None] == ["a", "c", "d"]
    assert not cache.drop_large({"owner"})
    assert cache.drop_large(set())
    assert [key for key in "abcd" if cache.get("owner", key) is not None] == ["a", "d"]

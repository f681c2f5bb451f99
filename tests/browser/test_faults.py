"""Parts of a cluster fail under a user, who must end with the result and their recipe."""

import resource
import sys

import pytest
from playwright.sync_api import expect

from tests.cluster.rig import rigged, until

APP = "tests/cluster/held_app.py"
RESULT = "Counted 120 patients"
SLOW_MS = 60_000


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("faults")) as rig:
        rig.broker = rig.start_redis()
        rig.web = rig.start_web(APP)
        rig.workers = rig.start_workers(2)
        rig.web.wait_for_port()
        yield rig


def rows(count):
    return "died,ward\n" + "".join(f"{int(i % 4 == 0)},Zebra {i % 3}\n" for i in range(count))


@pytest.fixture
def name(request):
    """The file's name, which is also the held job's."""
    return f"{request.node.name}.csv"


@pytest.fixture
def waiting(rig, new_visitor, name, tmp_path):
    """A visitor whose job is under way."""
    ceda = new_visitor(rig.web)
    (tmp_path / name).write_text(rows(120))
    ceda.upload(tmp_path / name)
    ceda.choose_response("died")
    state = ceda.state
    ceda.wait_for_libraries()
    ceda.page.locator("#navigation").get_by_role("link", name="Held").click()
    expect(ceda.page.locator("#held")).to_contain_text("Holding", timeout=SLOW_MS)
    yield ceda
    expect(ceda.page.locator("#held")).to_have_text(RESULT, timeout=SLOW_MS)
    assert ceda.state == state
    assert "Zebra" not in rig.logs()
    assert "Unexpected" not in rig.logs()


def expect_retry(ceda, words):
    expect(ceda.page.locator("#held")).to_contain_text(words, timeout=SLOW_MS)
    expect(ceda.page.locator("#held .working")).to_have_count(0)
    return ceda.page.locator("#held").get_by_role("button", name="Retry")


def test_a_worker_is_killed_in_mid_job(rig, waiting, name):
    [pid] = until(lambda: rig.marks(name), "the job")
    next(worker for worker in rig.workers if worker.process.pid == pid).kill()
    retry = expect_retry(waiting, "The worker that ran this analysis has stopped")
    rig.release(name)
    retry.click()


def test_redis_restarts(rig, waiting, name):
    rig.broker.kill()
    try:
        retry = expect_retry(waiting, "cannot reach its job queue")
        assert waiting.page.request.get(f"{rig.web.url}api/health").status == 503
        until(lambda: rig.marks(f"{name} stopped"), "the job to stop")
    finally:
        rig.broker = rig.start_redis()
    until(lambda: waiting.page.request.get(f"{rig.web.url}api/health").ok, "a worker to return")
    rig.release(name)
    retry.click()


def test_the_web_process_restarts(rig, waiting, name):
    rig.web.kill()
    expect(waiting.message).to_contain_text("does not answer")
    rig.release(name)
    rig.web = rig.start_web(APP, rig.web.port).wait_for_port()
    expect(waiting.message).to_be_empty(timeout=SLOW_MS)
    waiting.faults[:] = [fault for fault in waiting.faults if "net::ERR" not in fault]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process.")
def test_the_upload_folder_is_full(rig, waiting, name, tmp_path):
    rig.release(name)
    (tmp_path / "more.csv").write_text(rows(30_000))
    before = set((rig.folder / "shared").iterdir())
    # The system then fails a write part of the way through, as on a full disk.
    pid, size = rig.web.process.pid, resource.RLIMIT_FSIZE
    usual = resource.prlimit(pid, size)
    resource.prlimit(pid, size, (100_000, usual[1]))
    try:
        waiting.upload(tmp_path / "more.csv")
    finally:
        resource.prlimit(pid, size, usual)
    expect(waiting.message).to_contain_text("could not store the file")
    assert set((rig.folder / "shared").iterdir()) == before
    waiting.go("Held")


def test_a_cache_entry_is_corrupt(rig, waiting, name):
    rig.release(name)
    expect(waiting.page.locator("#held")).to_have_text(RESULT, timeout=SLOW_MS)
    until(lambda: not rig.redis.keys("*:job:*"), "the job to be forgotten")
    for entry in rig.redis.keys("*:result:*"):
        rig.redis.setrange(entry, 10, "damage")
    # A web process that has not yet fetched the result. Cookies ignore the port.
    fresh = rig.start_web(APP).wait_for_port()
    state = waiting.state
    waiting.page.goto(fresh.url)
    waiting.settle()
    waiting.page.evaluate("state => window.ceda.consider(state)", state)
    waiting.go("Held")
    assert "Ignored a damaged entry" in fresh.log.read_text()
    assert len(rig.marks(name)) == 2

"""Remove my data deletes what this browser sent, and confirms only what happened."""

import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import Visitor, chromium_path
from tests.cluster.rig import until
from tests.report.wards import ward


@pytest.fixture
def file(tmp_path):
    ward(n=200).to_csv(tmp_path / "ward.csv", index=False)
    return tmp_path / "ward.csv"


def copies(server, file):
    stored = (path for path in server.temp.glob("ceda-uploads-*/*") if path.is_file())
    return {path for path in stored if path.read_bytes() == file.read_bytes()}


@pytest.fixture
def started(browser, server, tmp_path):
    """`with started() as ceda:` is one run of a browser that keeps its profile on disk."""

    @contextmanager
    def start():
        faults = []
        with browser.browser_type.launch_persistent_context(
            tmp_path / "profile", executable_path=chromium_path()
        ) as context:
            ceda = Visitor(context.new_page(), faults)
            ceda.visit(server.url)
            yield ceda
            assert not faults

    return start


def test_a_reopened_browser_can_delete_its_file_but_not_open_it(started, ceda, server, file):
    ceda.upload(file)
    others = copies(server, file)
    with started() as first:
        first.upload(file)
        assert len(copies(server, file) - others) == 1
    with started() as second:
        seen = second.page.locator("body").inner_text()
        assert "ward.csv" not in seen
        second.remove_my_data()
        assert copies(server, file) == others
        assert "removed" not in seen
        expect(second.message).to_contain_text("Your file, its results")


def test_a_file_that_has_expired_is_not_said_to_be_removed(ceda, server, file):
    others = copies(server, file)
    ceda.upload(file)
    [mine] = copies(server, file) - others
    [label] = mine.parent.glob(f"{mine.name}.*")
    os.utime(label, (0, 0))
    until(lambda: not label.exists(), "the file to expire")
    ceda.remove_my_data("found no file from this browser")
    expect(ceda.message).not_to_contain_text("were removed")


def test_a_removal_that_failed_is_not_confirmed(ceda, server, file):
    ceda.upload(file)
    before = copies(server, file)
    for failure in (
        lambda route: route.abort(),
        lambda route: route.fulfill(status=500, body="Internal error"),
        lambda route: route.fulfill(status=200, body="<h1>Sign in to the proxy</h1>"),
    ):
        ceda.page.route("**/api/remove", failure, times=1)
        ceda.remove_my_data("not confirmed. Your files may still be on the server")
        assert copies(server, file) == before
        expect(ceda.page.locator("#dataset")).to_have_text("ward.csv")
        ceda.press("Dismiss")
    ceda.faults[:] = [fault for fault in ceda.faults if "Failed to load resource" not in fault]
    ceda.remove_my_data()
    assert len(before - copies(server, file)) == 1

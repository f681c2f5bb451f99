import tempfile

import pytest

from ceda_core.settings import server_settings
from pages.dashboard import create_app


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """Stands in for the system's temporary folder."""
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def make_app(temp, monkeypatch):
    monkeypatch.delenv("CEDA_TOKEN", raising=False)
    apps = []

    def make(**options):
        apps.append(create_app(server_settings(**options), warm_up=False))
        return apps[-1]

    yield make
    for app in apps:
        app.server.extensions["ceda"].close()


@pytest.fixture
def app(make_app):
    return make_app()


@pytest.fixture
def space(app):
    return app.server.extensions["ceda"]


@pytest.fixture
def csv():
    rows = (
        f"{'Yes' if i % 3 else 'No'},{'Zebra' if i % 2 else 'Yak'},{i % 5}\n" for i in range(90)
    )
    return f"ill,ward,score\n{''.join(rows)}".encode()

import json
from contextlib import suppress

import pytest
from dash import Input, html

from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, Search
from ceda_core.service.web.access import visitor
from ceda_core.settings import server_settings
from components.kit.live.area import live
from pages.dashboard import create_app
from tests.views import body_of, request_for


def faulty(table):
    raise MemoryError


@pytest.fixture
def show(monkeypatch):
    """`show(key, word)` gives the words that a new visitor gets. `show.renders` lists the work."""
    monkeypatch.delenv("CEDA_TOKEN", raising=False)
    monkeypatch.setattr("components.kit.live.view.INLINE_SECONDS", 60)
    app = create_app(server_settings(), warm_up=False)

    @live(app, "probe", Input("word", "value"), in_page=False)
    def render(view, word):
        show.renders.append(word)
        if word == "faulty":
            with suppress(CedaError):
                view.result(faulty, scope="table")
        if word == "private":
            word = view.table["ward"][0]
        return html.P([word, view.key, view.recipe.search.seed, word == "mine" and visitor()])

    def show(key, word, seed=0, client=None):
        request = request_for(app, "probe", key, Recipe(search=Search(seed=seed)), {"word": word})
        body = body_of(client or app.server.test_client(), request)
        return json.loads(body)["props"]["tree"][2:]

    show.server = app.server
    show.renders = []
    yield show
    app.server.extensions["ceda"].close()


def test_visitors_share_a_demos_view_for_the_same_choices_only(show):
    choices = [("demo:nhefs", "a", 0), ("demo:nhefs", "b", 0), ("demo:nhefs", "a", 1)]
    for key, word, seed in [*choices, ("demo:nhanes", "a", 0), *choices]:
        assert show(key, word, seed) == [word, key, seed, False]
    assert len(show.renders) == 4


def test_what_is_private_or_met_a_fault_is_rendered_each_time(show):
    assert show("demo:nhefs", "mine") != show("demo:nhefs", "mine")
    for _ in range(2):
        show("demo:nhefs", "faulty")
        show("an upload's key", "a")
    assert len(show.renders) == 6


def test_a_view_of_an_upload_is_kept_for_its_owner_alone_and_goes_with_it(show):
    owner, other = show.server.test_client(), show.server.test_client()
    key = owner.post("/api/upload", data="ward,ill\nZebra,1\nZebra,0\n").json["key"]
    assert [show(key, "private", client=owner)[0] for _ in range(2)] == ["Zebra", "Zebra"]
    assert len(show.renders) == 1
    assert "Zebra" not in str(show(key, "private", client=other))

    kept = show.server.extensions["ceda"].views._backend
    assert len(kept.entries()) == 1
    owner.post("/api/remove")
    assert not kept.entries()
    assert "Zebra" not in str(show(key, "private", client=owner))

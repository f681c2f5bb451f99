from contextlib import suppress

import pytest
from dash import Input, html

from app import create_app
from ceda_core.errors import CedaError
from ceda_core.service.access import visitor
from components.live import live


def faulty(table):
    raise MemoryError


@pytest.fixture
def show(monkeypatch):
    """`show(key, word)` gives the answer that a new visitor gets. `show.renders` lists the work."""
    monkeypatch.delenv("CEDA_TOKEN", raising=False)
    monkeypatch.setattr("components.view.INLINE_SECONDS", 60)
    app = create_app(warm_up=False)

    @live(app, "probe", Input("word", "value"), in_page=False)
    def render(view, word):
        show.renders.append(word)
        if word == "faulty":
            with suppress(CedaError):
                view.result(faulty, scope="table")
        return html.P([word, view.key, view.recipe.search.seed, word == "mine" and visitor()])

    output = next(name for name in app.callback_map if "probe-body" in name)
    callback = app.callback_map[output]

    def show(key, word, seed=0):
        values = {
            "state": {"key": key, "recipe": {"search": {"seed": seed}}},
            "tab": {"id": "t", "pressed": 0, "cancel": False},
            "word": word,
        }
        request = {
            "output": output,
            "outputs": [out.to_dict() for out in callback["output"]],
            "inputs": [{**i, "value": values.get(i["id"])} for i in callback["inputs"]],
            "state": callback["state"],
        }
        return app.server.test_client().post("/_dash-update-component", json=request).json

    show.renders = []
    yield show
    app.server.extensions["ceda"].close()


def body(answer):
    return answer["response"]["probe-body"]["children"]["props"]["children"]


def test_visitors_share_a_demos_view_for_the_same_choices_only(show):
    choices = [("demo:nhefs", "a", 0), ("demo:nhefs", "b", 0), ("demo:nhefs", "a", 1)]
    for key, word, seed in [*choices, ("demo:nhanes", "a", 0), *choices]:
        assert body(show(key, word, seed)) == [word, key, seed, False]
    assert len(show.renders) == 4


def test_what_is_private_or_met_a_fault_is_rendered_each_time(show):
    assert body(show("demo:nhefs", "mine")) != body(show("demo:nhefs", "mine"))
    for _ in range(2):
        show("demo:nhefs", "faulty")
        show("an upload's key", "a")
    assert len(show.renders) == 6

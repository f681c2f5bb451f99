"""What is warmed at start is what the pages ask for, option for option."""

import threading
from types import SimpleNamespace

from werkzeug.serving import make_server

from app import create_app
from ceda_core.demos import DEMOS
from ceda_core.service.warming import Warmer
from components.warming import first_views


def test_the_pages_find_every_warmed_result_ready(new_visitor, tmp_path, monkeypatch):
    monkeypatch.delenv("CEDA_TOKEN", raising=False)
    flask, demo = create_app(warm_up=False).server, DEMOS["nhefs"]
    space, asked = flask.extensions["ceda"], {}
    plain_ask = space.ask

    def ask(source, recipe, analysis, *rest, client, wait):
        status = plain_ask(source, recipe, analysis, *rest, client=client, wait=wait)
        asked[status.key] = analysis.__name__
        return status

    monkeypatch.setattr(space, "ask", ask)
    steps = first_views(demo.recipe)
    Warmer(space).warm(demo, steps)
    warmed = dict(asked)
    asked.clear()
    assert len(warmed) == len(steps)

    front = make_server("127.0.0.1", 0, flask, threaded=True)
    threading.Thread(target=front.serve_forever, daemon=True).start()
    (log := tmp_path / "log").touch()
    try:
        ceda = new_visitor(SimpleNamespace(url=f"http://127.0.0.1:{front.port}/", log=log))
        ceda.open_demo(demo.key)
        for title in ("Findings", "Factors", "Groups", "Risk landscape"):
            ceda.go(title)
        ceda.page.close()
    finally:
        front.shutdown()
        space.close()
    assert not [name for key, name in warmed.items() if key not in asked]

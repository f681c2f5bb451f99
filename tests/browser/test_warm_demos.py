"""What is warmed at start is what the pages ask for, option for option."""

import threading
from types import SimpleNamespace

from werkzeug.serving import make_server

from ceda_core.demos import DEMOS
from ceda_core.service.warming import Step, Warmer
from ceda_core.settings import server_settings
from pages.dashboard import create_app
from pages.warming import first_views


def test_the_pages_use_every_warmed_result_and_view(new_visitor, tmp_path, monkeypatch):
    monkeypatch.delenv("CEDA_TOKEN", raising=False)
    app, demo = create_app(server_settings(), warm_up=False), DEMOS["nhefs"]
    space, results, views = app.server.extensions["ceda"], {}, set()
    plain_ask, plain_get = space.ask, space.views.get

    def ask(source, recipe, analysis, *rest, client, wait):
        status = plain_ask(source, recipe, analysis, *rest, client=client, wait=wait)
        results[status.key] = analysis.__name__
        return status

    def get(owner, key):
        views.add(key)
        return plain_get(owner, key)

    monkeypatch.setattr(space, "ask", ask)
    monkeypatch.setattr(space.views, "get", get)
    steps = first_views(app, demo)
    Warmer(space).warm(demo, [step for step in steps if isinstance(step, Step)])
    warmed_results = dict(results)
    results.clear()
    Warmer(space).warm(demo, [step for step in steps if not isinstance(step, Step)])
    warmed_views = {key for key in views if plain_get(f"demo:{demo.key}", key)}
    views.clear()
    assert len(warmed_results) + len(warmed_views) == len(steps)

    front = make_server("127.0.0.1", 0, app.server, threaded=True)
    threading.Thread(target=front.serve_forever, daemon=True).start()
    (log := tmp_path / "log").touch()
    try:
        ceda = new_visitor(SimpleNamespace(url=f"http://127.0.0.1:{front.port}/", log=log))
        ceda.open_demo(demo.key)
        for title in ("Findings", "Factors", "Perspectives", "Groups", "Risk landscape"):
            ceda.go(title)
        ceda.page.close()
    finally:
        front.shutdown()
        space.close()
    assert warmed_views <= views
    assert not [name for key, name in warmed_results.items() if key not in results]

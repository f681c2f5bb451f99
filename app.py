"""The dashboard. `python app.py` runs it; a WSGI server takes `app:server`."""

# ruff: noqa: E402
import gc

# Imports make some 400,000 objects that last. Searching them for garbage would take a sixth of the
# start, and later hold up a click now and then.
gc.disable()

import sys
from functools import cache, partial
from pathlib import Path

from dash import Dash
from flask import Flask

from ceda_core import cli
from ceda_core.service.settings import read_settings
from ceda_core.service.warming import warm
from ceda_core.service.web.access import add_headers
from ceda_core.service.web.server import create_server
from components.kit.feedback import announce_error
from components.shell import frame
from pages import PAGES
from pages.warming import first_views

gc.freeze()
gc.enable()


def create_app(*, token: str | None = None, demos_only: bool = False, warm_up: bool = True) -> Dash:
    """A dashboard with a workspace of its own. The environment has its other settings."""
    chosen = read_settings(token=token, demos_only=demos_only)
    flask = create_server(chosen)
    app = Dash(
        __name__,
        server=flask,  # type: ignore[arg-type]
        assets_folder=str(Path(__file__).parent / "assets"),
        use_pages=False,
        title="CEDA",
        update_title=None,
        index_string=frame.INDEX.replace("{%prefix%}", chosen.prefix),
        routes_pathname_prefix="/",
        requests_pathname_prefix=f"{chosen.prefix}/",
        suppress_callback_exceptions=True,
        on_error=announce_error,
        # Named outright, because environment variables could otherwise switch these on.
        enable_mcp=False,
        shared_storage=None,
    )
    with flask.app_context():
        frame.install(app, PAGES)
    add_headers(flask, app.csp_hashes())
    if warm_up:
        warm(flask, partial(first_views, app))
    return app


@cache
def _server() -> Flask:
    return create_app().server


def __getattr__(name: str) -> Flask:
    """`server` is made on first use, so that importing `create_app` starts nothing."""
    if name == "server":
        return _server()
    raise AttributeError(name)


if __name__ == "__main__":
    sys.exit(cli.main())

"""The Dash app: the shell and every page, on a server of their own."""

from functools import partial
from pathlib import Path

from dash import Dash

from ceda_core.service.warming import warm
from ceda_core.service.web import add_headers, create_server
from ceda_core.settings import Settings
from components.kit.feedback import announce_error
from components.shell import frame
from pages import PAGES
from pages.warming import first_views


def create_app(chosen: Settings, *, warm_up: bool = True) -> Dash:
    """A dashboard with a workspace of its own."""
    flask = create_server(chosen)
    app = Dash(
        __name__,
        server=flask,  # type: ignore[arg-type]
        assets_folder=str(Path(__file__).parents[1] / "assets"),
        # The index loads it ahead of Dash's own scripts.
        assets_ignore=r"natives\.js",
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

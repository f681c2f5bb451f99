"""The commands that keep running: the dashboard, and a worker for it."""

import argparse
import gc
import importlib
import sys
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from ceda_core.cli.console import Parser
from ceda_core.errors import CedaError

if TYPE_CHECKING:
    from ceda_core.settings import Settings


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def serve_parser() -> argparse.ArgumentParser:
    """The arguments of plain `ceda`."""
    parser = Parser(
        prog="ceda",
        description="Start the CEDA dashboard.",
        epilog="Without a browser: ceda rank --help, and ceda report --help",
    )
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a table to open, for you only")
    add("--port", type=_port, default=8050, help="default 8050; 0 takes any free port")
    add("--host", default="127.0.0.1", help="default 127.0.0.1; other machines need --token")
    add("--no-browser", action="store_true", help="print the link without opening it")
    add("--token", help="guards every route (CEDA_TOKEN)")
    add("--demos-only", action="store_true", help="take no files, and need no token")
    parser.set_defaults(run=_serve)
    return parser


def _find_dashboard() -> None:
    """Make `components` and `pages` importable."""
    package = Path(__file__).parents[1]
    installed = package / "_app"
    sys.path.insert(0, str(installed if installed.is_dir() else package.parent))


def load_dashboard(chosen: "Settings") -> Any:
    """The dashboard's WSGI application."""
    _find_dashboard()
    # Imports make some 400,000 objects that last. Searching them for garbage would slow the start,
    # and later hold up a click now and then.
    gc.disable()
    dashboard = importlib.import_module("pages.dashboard")
    gc.freeze()
    gc.enable()
    return dashboard.create_app(chosen).server


def _serve(args: argparse.Namespace) -> None:
    # Imported here, so that --help answers at once.
    from ceda_core.service.web.front import serve
    from ceda_core.service.web.routes import invite
    from ceda_core.service.web.server import exit_on_signals
    from ceda_core.settings import server_settings

    chosen = server_settings(token=args.token, demos_only=args.demos_only)
    chosen.require_guard(args.host)
    if chosen.demos_only and args.file:
        raise CedaError("A server for the demos only cannot open a file. Leave one of them out.")
    exit_on_signals()
    server = load_dashboard(chosen)
    space = server.extensions["ceda"]

    def announce(port: int) -> None:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(args.host, args.host)
        link = f"http://{f'[{host}]' if ':' in host else host}:{port}{chosen.prefix}{path}"
        # The output of a server with a public address goes to a log, which is no place for a token.
        if chosen.token and not chosen.url:
            link += "?" + urlencode({"token": chosen.token})
        deleting = "" if chosen.redis_url or chosen.demos_only else " and delete uploads"
        print(f"CEDA is running at {link}\nPress Ctrl-C to stop{deleting}.", flush=True)
        if not args.no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    try:
        path = invite(space, args.file) if args.file else "/"
        serve(server, args.host, args.port, announce)
    finally:
        space.close()


def worker_parser() -> argparse.ArgumentParser:
    """The arguments of `ceda worker`."""
    parser = Parser(
        prog="ceda worker",
        description="Run the analyses of the dashboards that have the same CEDA_REDIS_URL.",
    )
    parser.set_defaults(run=_work)
    return parser


def _work(_: argparse.Namespace) -> None:
    from ceda_core.service.jobs.cluster import require_extra

    require_extra()
    from ceda_core.service.jobs.cluster.worker import run_worker

    _find_dashboard()
    run_worker(lambda: print("CEDA's worker is ready.", flush=True))

"""The `ceda` command: the dashboard, and analyses without a browser."""

import argparse
import importlib
import os
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlencode

from ceda_core.errors import CedaError

# Each command imports what it needs when it runs, so that --help and mistakes answer at once.


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CedaError(f"{message}. See {self.prog} --help.")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _serve_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ceda",
        description="Start the CEDA dashboard.",
        epilog="To rank features without a browser, see: ceda rank --help",
    )
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a table to open, for you only")
    add("--port", type=_port, default=8050, help="default 8050; 0 takes any free port")
    add("--host", default="127.0.0.1", help="default 127.0.0.1; other machines need --token")
    add("--no-browser", action="store_true", help="print the link without opening it")
    add("--token", default=os.environ.get("CEDA_TOKEN"), help="guards every route (CEDA_TOKEN)")
    parser.set_defaults(run=_serve)
    return parser


def _serve(args: argparse.Namespace) -> None:
    from ceda_core.service.access import is_loopback
    from ceda_core.service.routes import invite
    from ceda_core.service.server import exit_on_signals, serve

    if not args.token and not is_loopback(args.host):
        raise CedaError(
            f"Other machines could reach {args.host}, so it needs --token or CEDA_TOKEN."
        )
    exit_on_signals()
    package = Path(__file__).parent
    installed = package / "_app"
    sys.path.insert(0, str(installed if installed.is_dir() else package.parent))
    server = importlib.import_module("app").create_app(token=args.token).server
    space = server.extensions["ceda"]

    def announce(port: int) -> None:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(args.host, args.host)
        link = f"http://{f'[{host}]' if ':' in host else host}:{port}{path}"
        if args.token:
            link += "?" + urlencode({"token": args.token})
        print(f"CEDA is running at {link}\nPress Ctrl-C to stop and delete uploads.", flush=True)
        if not args.no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    try:
        path = invite(space, args.file) if args.file else "/"
        serve(server, args.host, args.port, announce)
    finally:
        space.close()


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _serve_parser().parse_args(words)
        args.run(args)
    except CedaError as error:
        print("ceda:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0

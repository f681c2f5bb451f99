"""The Flask server under the dashboard, and waitress in front of it."""

import atexit
import logging
import signal
import sys
from collections.abc import Callable

import waitress
from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException

from ceda_core.errors import CedaError, LimitError
from ceda_core.service.faults import Fault, explain, start_logging
from ceda_core.service.web.access import guard
from ceda_core.service.web.proxy import mounted
from ceda_core.service.web.routes import routes
from ceda_core.service.workspace import Workspace
from ceda_core.settings import Settings, settings

THREADS = 64
"""Requests handled at once. Most of them only wait briefly for a job."""
CONNECTIONS = 500
"""A browser keeps six open, so waitress's 100 would shut out most of a lecture room."""
LARGEST_CALLBACK = 5_000_000
"""Bytes in a request to a server that takes no files."""


def create_server(chosen: Settings) -> Flask:
    """A guarded server with a workspace, which is closed when the process ends."""
    server = Flask(__name__, static_folder=None)
    if chosen.demos_only:
        server.config["MAX_CONTENT_LENGTH"] = LARGEST_CALLBACK
    server.wsgi_app = mounted(server.wsgi_app, chosen)  # type: ignore[assignment]
    guard(server, chosen)
    if chosen.url or chosen.redis_url:
        start_logging()
    atexit.register(Workspace(server, chosen).close)
    server.register_blueprint(routes)
    server.register_error_handler(Exception, _answer_error)
    return server


def _answer_error(error: Exception) -> HTTPException | tuple[Response, int]:
    """Takes the place of Flask's own handler, which would log the exception's message."""
    if isinstance(error, HTTPException):
        return error
    shown = explain(error)
    status = 500 if isinstance(shown, Fault) else 413 if isinstance(shown, LimitError) else 400
    return jsonify(error=str(shown)), status


def exit_on_signals() -> None:
    """Leave by an exception when told to stop, so that uploads are deleted on the way out."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        # Under nohup, SIGHUP is ignored on purpose.
        if number is not None and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda *_: sys.exit())


def serve(server: Flask, host: str, port: int, listening: Callable[[int], None]) -> None:
    """Serve until interrupted. `listening` is told the port once requests are accepted."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        front = waitress.create_server(
            server,
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=THREADS,
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            max_request_body_size=(server.config["MAX_CONTENT_LENGTH"] or settings().max_bytes) + 1,
            # `mounted` decides whose forwarded headers count, under any WSGI server.
            clear_untrusted_proxy_headers=False,
            ident="CEDA",
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "there is no such address"
        raise CedaError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port or --host."
        ) from None
    # A name with several addresses gives a server of another class, which lists them.
    bound = getattr(front, "effective_listen", None)
    listening(int(bound[0][1] if bound else front.effective_port))
    front.run()

"""The Flask server under the dashboard."""

import atexit
import mimetypes
import signal
import sys

from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException

from ceda_core.errors import LimitError
from ceda_core.service.faults import Fault, explain, start_logging
from ceda_core.service.web.access import guard
from ceda_core.service.web.proxy import mounted
from ceda_core.service.web.routes import routes
from ceda_core.service.workspace import Workspace
from ceda_core.settings import Settings

LARGEST_CALLBACK = 5_000_000
"""Bytes in a request to a server that takes no files."""
_FILE_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_server(chosen: Settings) -> Flask:
    """A guarded server with a workspace, which is closed when the process ends."""
    # Windows reads these from its registry, where a program may have set them to text/plain.
    for ending, kind in _FILE_TYPES.items():
        mimetypes.add_type(kind, ending)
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

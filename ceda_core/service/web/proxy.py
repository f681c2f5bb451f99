"""Serving behind a reverse proxy, and under a URL prefix."""

from collections.abc import Iterable
from ipaddress import ip_address
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import request
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.middleware.proxy_fix import ProxyFix

from ceda_core.service.workspace import workspace
from ceda_core.settings import Settings

_TRUSTED = "ceda.trusted_proxy"


def mounted(application: WSGIApplication, chosen: Settings) -> WSGIApplication:
    """The application under its prefix, believing forwarded headers from trusted proxies only."""
    # It answers without the prefix too, since some proxies take it off.
    direct = DispatcherMiddleware(application, {chosen.prefix: application})
    forwarded = ProxyFix(direct, x_for=1, x_proto=1, x_host=0)

    def dispatch(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        environ[_TRUSTED] = _is_trusted(environ.get("REMOTE_ADDR", ""), chosen)
        return (forwarded if environ[_TRUSTED] else direct)(environ, start)

    return dispatch


def _is_trusted(peer: str, chosen: Settings) -> bool:
    try:
        return any(ip_address(peer) in network for network in chosen.trusted_proxy)
    except ValueError:
        return False


def from_trusted_proxy() -> bool:
    """Whether this request was handed on by a proxy that the settings name."""
    return request.environ.get(_TRUSTED, False)


def user_name() -> str:
    """Who a trusted proxy says is signed in, or ""."""
    header = workspace().settings.user_header
    if not header or not from_trusted_proxy():
        return ""
    # WSGI reads a header's bytes as Latin-1.
    sent = request.headers.get(header, "").encode("latin-1")
    return sent.decode(errors="backslashreplace").strip()


def address(path: str) -> str:
    """The link to one of CEDA's own paths, such as "/factors". Every link is made here."""
    return workspace().settings.prefix + path


def path_of(link: str) -> str:
    """The reverse of `address`."""
    return link.rstrip("/").removeprefix(workspace().settings.prefix) or "/"

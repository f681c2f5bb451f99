"""Who may talk to the server, and the headers that keep its answers private."""

import re
import secrets
from collections.abc import Sequence
from urllib.parse import urlsplit

from flask import Flask, Response, g, request

from ceda_core.service.web.proxy import from_trusted_proxy, user_name
from ceda_core.service.web.signin import require_token, set_cookie
from ceda_core.service.workspace import workspace
from ceda_core.settings import Settings, is_loopback

VISITOR_COOKIE = "ceda_visitor"
BROWSER_COOKIE = "ceda_browser"
_BROWSER_SECONDS = 365 * 24 * 3600
_VISITOR = re.compile(r"[0-9a-f]{64}")
_PROGRAM_FILES = ("/_dash-component-suites/", "/assets/")
"""The only answers that a browser may keep: they are the same for everyone."""


def new_visitor() -> str:
    """An identity that cannot be guessed."""
    return secrets.token_hex(32)


def visitor() -> str:
    """Who sent this request: a proxy's user, or else a browser, which gets a cookie at first."""
    g.identified = times_identified() + 1
    if name := user_name():
        # No cookie can equal this.
        return f"user:{name.encode().hex()}"
    return _identity(VISITOR_COOKIE)


def browser() -> str:
    """Which browser sent this request, even if it was closed since; "" for a proxy's user.

    It may delete what it uploaded, and never open it: the next person at a shared computer has
    the same one.
    """
    return "" if user_name() else _identity(BROWSER_COOKIE)


def _identity(cookie: str) -> str:
    sent = request.cookies.get(cookie, "")
    return g.setdefault(cookie, sent if _VISITOR.fullmatch(sent) else new_visitor())


def times_identified() -> int:
    """How often this request has asked for the `visitor`, as all that is private must."""
    return g.get("identified", 0)


def _refusal(text: str, status: int) -> Response:
    return Response(text, status, mimetype="text/plain")


def guard(server: Flask, chosen: Settings) -> None:
    """Check every request before any route sees it."""
    server.before_request(_refuse_other_names)
    server.before_request(_refuse_other_sites)
    if chosen.token:
        server.before_request(require_token)
    if not chosen.serves_others:
        server.before_request(_require_this_machine)
    if not chosen.redis_url and not chosen.demos_only:
        server.before_request(_require_one_process)
    server.after_request(_remember_visitor)


def _refuse_other_names() -> Response | None:
    """Stops a site that points its own name at this server."""
    name, chosen = urlsplit(f"//{request.host}").hostname or "", workspace().settings
    if is_loopback(name) or name == chosen.hostname:
        return None
    if chosen.hostname:
        return _refusal("CEDA answers only to the name in CEDA_URL.", 400)
    # Such a site has no token, and demos are no secret.
    if chosen.serves_others:
        return None
    return _refusal("Without a token, CEDA answers only to localhost.", 400)


def _refuse_other_sites() -> Response | None:
    origin = request.headers.get("Origin")
    foreign = origin is not None and origin.partition("://")[2] != request.host
    # A link from elsewhere may open a page; nothing else may come from another site.
    embedded = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and (
        request.method != "GET" or request.headers.get("Sec-Fetch-Mode") != "navigate"
    )
    return _refusal("Requests from other sites are refused.", 403) if foreign or embedded else None


def _require_this_machine() -> Response | None:
    # A proxy on this machine makes the whole network look local.
    relayed = not from_trusted_proxy() and any(
        header in request.headers for header in ("Forwarded", "X-Forwarded-For", "X-Real-IP")
    )
    if relayed or not is_loopback(request.remote_addr or ""):
        return _refusal("Without a token, CEDA serves only its own machine. Set CEDA_TOKEN.", 403)
    return None


def _require_one_process() -> Response | None:
    if request.environ.get("wsgi.multiprocess"):
        return _refusal("Several web processes need CEDA_REDIS_URL to share uploads.", 500)
    return None


def _remember_visitor(response: Response) -> Response:
    # A refused request from another site comes without the cookie, and must not replace it.
    welcome = response.status_code < 400 and not request.path.startswith(_PROGRAM_FILES)
    if not welcome or user_name():
        return response
    if request.cookies.get(VISITOR_COOKIE) != visitor():
        set_cookie(response, VISITOR_COOKIE, visitor())
    # Each new file renews it, so that it outlasts the file.
    due = request.endpoint in ("ceda.upload", "ceda.claim")
    if not workspace().settings.demos_only and (
        due or request.cookies.get(BROWSER_COOKIE) != browser()
    ):
        set_cookie(response, BROWSER_COOKIE, browser(), _BROWSER_SECONDS)
    return response


def add_headers(server: Flask, script_hashes: Sequence[str]) -> None:
    """Let pages load nothing but the server's own files, and let no browser keep data."""
    policy = {
        "default-src": "'self'",
        "script-src": " ".join(["'self'", *script_hashes]),
        # Plotly, AG Grid and Mantine all write their styles into the page.
        "style-src": "'self' 'unsafe-inline'",
        "img-src": "'self' data: blob:",
        "font-src": "'self' data:",
        "object-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'self'",
        "frame-ancestors": "'none'",
    }
    headers = {
        "Content-Security-Policy": "; ".join(f"{name} {rule}" for name, rule in policy.items()),
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }

    @server.after_request
    def protect(response: Response) -> Response:
        response.headers.update(headers)
        if not request.path.startswith(_PROGRAM_FILES):
            response.headers["Cache-Control"] = "no-store"
        return response

"""Who may talk to the server, and the headers that keep its answers private."""

import hmac
import ipaddress
import re
import secrets
from collections.abc import Sequence
from urllib.parse import urlencode, urlsplit

from flask import Flask, Response, g, redirect, request
from werkzeug.wrappers import Response as BaseResponse

VISITOR_COOKIE = "ceda_visitor"
_VISITOR = re.compile(r"[0-9a-f]{64}")
_PROGRAM_FILES = ("/_dash-component-suites/", "/assets/")
"""The only answers that a browser may keep: they are the same for everyone."""


def is_loopback(host: str) -> bool:
    """Whether an address can be reached from this machine only."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def new_visitor() -> str:
    """An identity that cannot be guessed."""
    return secrets.token_hex(32)


def visitor() -> str:
    """Who sent this request. A first request gets a new identity, which its answer sets."""
    if "visitor" not in g:
        sent = request.cookies.get(VISITOR_COOKIE, "")
        g.visitor = sent if _VISITOR.fullmatch(sent) else new_visitor()
    return g.visitor


def _refusal(text: str, status: int) -> Response:
    return Response(text, status, mimetype="text/plain")


def guard(server: Flask, token: str | None) -> None:
    """Check every request before any route sees it."""
    server.before_request(_refuse_other_sites)
    if token:
        server.before_request(lambda: _require_token(token))
    else:
        server.before_request(_require_this_machine)
    server.after_request(_remember_visitor)


def _refuse_other_sites() -> Response | None:
    origin = request.headers.get("Origin")
    foreign = origin is not None and origin.partition("://")[2] != request.host
    # A link from elsewhere may open a page; nothing else may come from another site.
    embedded = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and (
        request.method != "GET" or request.headers.get("Sec-Fetch-Mode") != "navigate"
    )
    return _refusal("Requests from other sites are refused.", 403) if foreign or embedded else None


def _require_this_machine() -> Response | None:
    # The Host check stops a site that points its own name at 127.0.0.1.
    if not is_loopback(urlsplit(f"//{request.host}").hostname or ""):
        return _refusal("Without a token, CEDA answers only to localhost.", 400)
    if not is_loopback(request.remote_addr or ""):
        return _refusal("Without a token, CEDA serves only its own machine. Set CEDA_TOKEN.", 403)
    return None


def _require_token(token: str) -> BaseResponse | None:
    proof = hmac.new(token.encode(), b"signed in", "sha256").hexdigest()
    # Cookies ignore ports, so two servers on one host need two names.
    cookie = f"ceda_access_{proof[:8]}"
    if request.method == "GET" and _same(request.args.get("token", ""), token):
        rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
        # Leaves the token out of the address bar, where a projector would show it.
        response = redirect(request.base_url + (f"?{rest}" if rest else ""))
        _set_cookie(response, cookie, proof)
        return response
    if _same(request.cookies.get(cookie, ""), proof):
        return None
    return _refusal("This server needs its token. Open the link that ends in ?token=…", 401)


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(), wanted.encode())


def _set_cookie(response: BaseResponse, name: str, value: str) -> None:
    response.set_cookie(name, value, httponly=True, samesite="Lax", secure=request.is_secure)


def _remember_visitor(response: Response) -> Response:
    # A refused request from another site comes without the cookie, and must not replace it.
    welcome = response.status_code < 400 and not request.path.startswith(_PROGRAM_FILES)
    if welcome and request.cookies.get(VISITOR_COOKIE) != visitor():
        _set_cookie(response, VISITOR_COOKIE, visitor())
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

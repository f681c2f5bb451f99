"""The token: as a link, on a sign-in page, or in a header."""

import hmac
from urllib.parse import quote, urlencode

from flask import Response, jsonify, redirect, render_template_string, request
from werkzeug.wrappers import Response as BaseResponse

from ceda_core.service.web.proxy import address
from ceda_core.service.workspace import workspace

_LARGEST_FORM = 10_000
# Self-contained, because the style sheets need the token too.
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Sign in · CEDA</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2526; background: #f6f7f7; }
form { display: grid; gap: .75rem; max-width: 22rem; margin: 18vh auto; padding: 2rem;
  background: #fff; border: 1px solid #d9dede; border-radius: 8px; }
h1, p { margin: 0; }
h1 { font-size: 1.4rem; }
input, button { font: inherit; padding: .5rem; border: 1px solid #6b7677; border-radius: 6px; }
button { color: #fff; background: #0f6f6a; border-color: #0f6f6a; cursor: pointer; }
[role=alert] { color: #a13d00; }
</style>
<form method="post">
<h1>Sign in to CEDA</h1>
<p>Whoever runs this server can give you its token.</p>
<label for="token">Token</label>
<input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
{% if tried %}<p role="alert">That is not this server's token.</p>{% endif %}
<button>Sign in</button>
</form>
</html>"""


def require_token() -> BaseResponse | tuple[Response, int] | None:
    """Let a request through if it has the token, or the cookie that the token earned."""
    token = workspace().settings.token
    proof = hmac.new(token.encode(), b"signed in", "sha256").hexdigest()
    # Cookies ignore ports, so two servers on one host need two names.
    cookie = f"ceda_access_{proof[:8]}"
    offered = _offered()
    if _same(offered, token):
        response = redirect(_without_token(), 303)
        set_cookie(response, cookie, proof)
        return response
    bearer = request.authorization.token if request.authorization else None
    if _same(request.cookies.get(cookie, ""), proof) or _same(bearer or "", token):
        return None
    challenge = {"WWW-Authenticate": "Bearer"}
    if "text/html" in request.accept_mimetypes.values():
        return Response(render_template_string(_PAGE, tried=bool(offered)), 401, challenge)
    refusal = jsonify(error="This server needs its token. Reload the page to sign in.")
    refusal.headers.update(challenge)
    return refusal, 401


def _offered() -> str:
    if request.method == "GET":
        return request.args.get("token", "")
    is_form = request.mimetype == "application/x-www-form-urlencoded"
    small = 0 < (request.content_length or 0) < _LARGEST_FORM
    # curl calls any body a form, and reading an upload as one would empty it.
    if is_form and small and request.endpoint != "ceda.upload":
        return request.form.get("token", "").strip()
    return ""


def _without_token() -> str:
    """This page's address, without the token that a projector would show."""
    rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
    return address(quote(request.path)) + (f"?{rest}" if rest else "")


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(), wanted.encode())


def set_cookie(response: BaseResponse, name: str, value: str, seconds: int | None = None) -> None:
    """Set a cookie that scripts cannot read, and that never leaves TLS or CEDA's prefix.

    Without `seconds`, it ends when the browser closes.
    """
    path = workspace().settings.prefix or "/"
    response.set_cookie(
        name,
        value,
        max_age=seconds,
        path=path,
        httponly=True,
        samesite="Lax",
        secure=request.is_secure,
    )

"""Serves the style sheet and the script that the dashboard has in common with a report."""

from importlib.resources import files

from dash import Dash
from flask import Response

from ceda_core.service.web import address

_SHEET, _SCRIPT = "findings.css", "figures.js"


def register(app: Dash) -> None:
    """Add both to every page."""
    for name, kind, listed in (
        (_SHEET, "text/css", app.config.external_stylesheets),
        (_SCRIPT, "text/javascript", app.config.external_scripts),
    ):
        content = files("ceda_core.report").joinpath("web", name).read_bytes()
        app.server.add_url_rule(
            f"/shared/{name}", name, lambda c=content, k=kind: Response(c, mimetype=k)
        )
        listed.append(address(f"/shared/{name}"))

"""The Flask server, its guards and its routes."""

from ceda_core.service.web.access import add_headers, times_identified, visitor
from ceda_core.service.web.proxy import address, path_of, user_name
from ceda_core.service.web.routes import DEMOS_ONLY
from ceda_core.service.web.server import create_server

__all__ = [
    "DEMOS_ONLY",
    "add_headers",
    "address",
    "create_server",
    "path_of",
    "times_identified",
    "user_name",
    "visitor",
]

"""The Flask server, its guards and its routes."""

from ceda_core.service.web.access import times_identified, visitor
from ceda_core.service.web.proxy import address, path_of, user_name
from ceda_core.service.web.routes import DEMOS_ONLY

__all__ = ["DEMOS_ONLY", "address", "path_of", "times_identified", "user_name", "visitor"]

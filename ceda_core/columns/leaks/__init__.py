"""Find the outcome in disguise: columns that were not known at the start."""

from ceda_core.columns.leaks.boundary import likely_boundary
from ceda_core.columns.leaks.search import find_signs
from ceda_core.columns.leaks.signs import Endpoint, Sign

__all__ = ["Endpoint", "Sign", "find_signs", "likely_boundary"]

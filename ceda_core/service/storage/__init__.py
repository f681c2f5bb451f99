"""Uploads, and the caches of what is made from them."""

from ceda_core.service.storage.keys import digest
from ceda_core.service.storage.uploads import too_large

__all__ = ["digest", "too_large"]

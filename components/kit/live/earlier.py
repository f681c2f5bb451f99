"""The tables that this browser has had open, with the choices that were last made for each."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from ceda_core.recipe import Recipe

EARLIER = "earlier"
"""Store of {"tables": those tables, latest first}, which `assets/shell/earlier.js` fills."""


class Earlier(BaseModel):
    """One sheet of one file. The first release kept only its key and recipe."""

    key: str
    recipe: Recipe
    name: str | None = None
    sheet: str | None = None
    columns: tuple[str, ...] | None = None


def earlier_tables(remembered: Any) -> list[Earlier]:
    """Those in the store's data that this version can read."""
    tables = []
    for entry in (remembered or {}).get("tables", ()):
        with suppress(ValidationError):
            tables.append(Earlier.model_validate(entry))
    return tables

"""The size of input that is accepted."""

import os
from dataclasses import dataclass, fields

from ceda_core.errors import CedaError


@dataclass(frozen=True)
class Limits:
    """Each limit is set by an environment variable: `rows` by `CEDA_MAX_ROWS`, and so on."""

    megabytes: int = 500
    rows: int = 5_000_000
    columns: int = 2_000
    sets: int = 5_000_000

    @property
    def bytes(self) -> int:
        """Largest file, once unpacked."""
        return self.megabytes * 1_000_000


def limits() -> Limits:
    """The limits in force."""
    chosen = {}
    for field in fields(Limits):
        variable = f"CEDA_MAX_{field.name.upper()}"
        if text := os.environ.get(variable):
            if not text.isdecimal():
                raise CedaError(f"{variable} must be a whole number, not {text!r}.")
            chosen[field.name] = int(text)
    return Limits(**chosen)

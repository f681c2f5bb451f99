"""A formula as a file. Every release so far writes version 1."""

from typing import Literal, Self

from pydantic import Field, ValidationError

from ceda_core.errors import CedaError
from ceda_core.recipe.choices import Level, Visits
from ceda_core.recipe.formula import Formula
from ceda_core.stats.latent.chain import Constants

MAX_BYTES = 20_000_000


class FormulaFile(Constants):
    """A formula and how its columns are read. It holds constants, and no patient's row."""

    format: Literal["ceda-formula"] = "ceda-formula"
    version: Literal[1] = 1
    formula: Formula
    missing: dict[str, tuple[Level, ...]] = Field(default_factory=dict)
    """The codes that the user said mean "not known", by column."""
    patient_id: str | None = None
    visits: Visits | None = None

    def to_json(self) -> str:
        """The file's text. Numbers keep their full precision."""
        return self.model_dump_json(indent=1)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote."""
        if len(text) > MAX_BYTES:
            raise CedaError("This file is too large to be a saved formula.")
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            places = [".".join(map(str, fault["loc"])) for fault in error.errors()]
            absent = [fault["loc"] for fault in error.errors() if fault["type"] == "missing"]
            if {"", "format"} & set(places) or ("formula",) in absent:
                raise CedaError(
                    "This is not a saved formula. Choose a file that Save formula made."
                ) from None
            if "version" in places:
                raise CedaError("This formula comes from another version of CEDA.") from None
            # Only the formula's own checks give a reason that is written for a user.
            reason = error.errors()[0].get("ctx", {}).get("error", "part of it cannot be read")
            raise CedaError(f"The saved formula is damaged: {reason}. Save it again.") from error

"""The recipe as a file. Every release so far writes version 1, and new fields have defaults."""

import hashlib
import json
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from ceda_core.errors import CedaError
from ceda_core.recipe.choices import Choice, Recipe
from ceda_core.text import listing

MAX_BYTES = 5_000_000
_PARTS = {
    "reading": "how the file is read",
    "columns": "the columns",
    "patient_id": "the patients' IDs",
    "visits": "repeated visits",
    "drop_copies": "repeated rows",
    "count": "the column that counts patients",
    "filters": "which patients are kept",
    "response": "the response",
    "timing": "what was known at the start",
    "adjust": "what is adjusted for",
    "design": "the study's design",
    "treatment": "the treatment",
    "declined": "the set-up's answers",
    "derived": "the derived features",
    "perspective": "the perspective",
    "subcollection": "the sub-collection",
    "search": "the search",
    "sharing": "the report",
}
"""The fields of a recipe, as a user knows them."""


class Origin(Choice):
    """Which data a recipe was made for: a file by its hash, or a demo by its key."""

    name: str
    sha256: str | None = None
    """The first 32 digits."""
    demo: str | None = None

    @classmethod
    def of(cls, path: str | Path) -> Self:
        """A file's name and hash."""
        with Path(path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(name=Path(path).name, sha256=digest[:32])


class SavedRecipe(Choice):
    """Every choice in an analysis, and none of its rows."""

    format: Literal["ceda-recipe"] = "ceda-recipe"
    origin: Origin | None = None
    columns: tuple[str, ...] = ()
    """The names of that table's columns."""
    recipe: Recipe

    def to_json(self) -> str:
        """The file's text. Defaults are spelled out, so that it outlasts a change to them."""
        return self.model_dump_json(indent=1)


def parse_recipe(content: bytes) -> SavedRecipe:
    """A saved recipe, or a bare one, from the bytes of its file."""
    if len(content) > MAX_BYTES:
        raise CedaError("That file is too large to be a recipe. Choose one that CEDA saved.")
    try:
        given = json.loads(content)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or not {"recipe", "response", "version"} & given.keys():
        raise CedaError("That file is not a recipe. Choose one that CEDA saved.")
    try:
        return SavedRecipe.model_validate(given if "recipe" in given else {"recipe": given})
    except ValidationError as error:
        fields = [fault["loc"][1:2] for fault in error.errors() if fault["loc"][0] == "recipe"]
        if ("version",) in fields:
            raise CedaError(
                "The recipe is from another version of CEDA. Open it with that one."
            ) from None
        parts = [words for field, words in _PARTS.items() if (field,) in fields]
        what = f"What it says about {listing(parts, last=' and ')}" if parts else "Part of it"
        raise CedaError(
            f"The recipe is damaged. {what} cannot be read. Save it from CEDA again."
        ) from error


def read_recipe(path: str | Path) -> SavedRecipe:
    """The saved recipe in a file."""
    try:
        with Path(path).open("rb") as file:
            return parse_recipe(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise CedaError(f"The recipe {path} cannot be opened: {error.strerror}.") from None


def load_recipe(path: str | Path) -> Recipe:
    """Read a recipe that the dashboard or `save_recipe` saved.

    Args:
        path: The JSON file.

    Returns:
        The recipe.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     save_recipe(Recipe(perspective=["Age"]), f"{folder}/recipe.json")
        ...     load_recipe(f"{folder}/recipe.json").perspective
        ('Age',)
    """
    return read_recipe(path).recipe


def save_recipe(recipe: Recipe, path: str | Path, data: str | Path | None = None) -> None:
    """Save a recipe as versioned JSON.

    Args:
        recipe: Every choice.
        path: Where it goes.
        data: The file that it is for, whose hash is saved with it.

    Returns:
        Nothing.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     save_recipe(Recipe(search={"seed": 7}), f"{folder}/recipe.json")
        ...     load_recipe(f"{folder}/recipe.json").search.seed
        7
    """
    saved = SavedRecipe(origin=None if data is None else Origin.of(data), recipe=recipe)
    Path(path).write_text(saved.to_json(), encoding="utf-8")

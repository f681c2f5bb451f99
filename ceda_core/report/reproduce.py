"""The recipe as a file, and as a script that gives the same numbers."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from pprint import pformat
from typing import Literal, Self

import pandas as pd
from pydantic import ValidationError

from ceda_core.cohort.draft import make_draft, response_columns
from ceda_core.errors import CedaError
from ceda_core.recipe import Choice, Recipe
from ceda_core.recipe.derivations import GroupCount
from ceda_core.text import listing

MAX_BYTES = 5_000_000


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

    def check(self, table: pd.DataFrame, origin: Origin) -> list[str]:
        """Refuse a table without a column that the recipe needs, and say what else differs."""
        recipe, remarks = self.recipe, []
        # Some columns, such as the two halves of a blood pressure, are made from the file's.
        draft = make_draft(table, recipe)
        present = {*draft.read.columns, *draft.patients.columns, *map(str, table.columns)}
        present |= {derived.name for derived in recipe.derived}
        needed, known = (
            [name for name in dict.fromkeys(names) if name and name not in present]
            for names in (_needed(recipe), (*_needed(recipe), *self.columns, *recipe.columns))
        )
        lacking = f"This table lacks columns that the recipe had: {listing(known or [''], 20)}."
        if needed:
            raise CedaError(f"{lacking} It cannot do without {listing(needed, 20)}.")
        own = self.origin
        if own and (own.sha256, own.demo) != (origin.sha256, origin.demo):
            remarks.append(
                f"The recipe was saved for other data ({own.name}), so results may differ."
            )
        return [*remarks, lacking] if known else remarks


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
        faults = {".".join(map(str, fault["loc"])): fault["msg"] for fault in error.errors()}
        if "recipe.version" in faults:
            raise CedaError(
                "The recipe is from another version of CEDA. Open it with that one."
            ) from None
        place, fault = next(iter(faults.items()))
        raise CedaError(f"The recipe cannot be read at {place}: {fault}.") from None


def read_recipe(path: str | Path) -> SavedRecipe:
    """The saved recipe in a file."""
    try:
        with Path(path).open("rb") as file:
            return parse_recipe(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise CedaError(f"The recipe {path} cannot be opened: {error.strerror}.") from None


def load_recipe(path: str | Path) -> Recipe:
    """A recipe that the dashboard or `save_recipe` saved."""
    return read_recipe(path).recipe


def save_recipe(recipe: Recipe, path: str | Path, data: str | Path | None = None) -> None:
    """Save a recipe, with the hash of the `data` file that it is for."""
    saved = SavedRecipe(origin=None if data is None else Origin.of(data), recipe=recipe)
    Path(path).write_text(saved.to_json(), encoding="utf-8")


def _needed(recipe: Recipe) -> Iterator[str | None]:
    visits = recipe.visits
    yield from response_columns(recipe)
    yield from (rule.column for rule in recipe.filters)
    yield from (recipe.patient_id or None, *recipe.perspective)
    if visits:
        yield from (visits.time, *visits.summarise)
        yield from (visits.onset.column, visits.onset.at) if visits.onset else ()
    for derived in recipe.derived:
        if isinstance(derived, GroupCount):
            yield from (condition.column for group in derived.groups for condition in group)


def script(recipe: Recipe, origin: Origin, *, tested: bool) -> str:
    """A Python script that prints the exact tables. Groups are searched for only if `tested`."""
    choices = recipe.model_dump(mode="json", exclude_defaults=True, exclude={"sharing"})
    # A derived feature's kind is a default, and also what tells the kinds apart.
    for short, derived in zip(choices.get("derived", ()), recipe.derived, strict=True):
        short["kind"] = derived.kind
    reading = f"ceda.read_table(sys.argv[1] if sys.argv[1:] else {origin.name!r}, recipe.reading)"
    lines = [
        '"""Repeats an analysis from CEDA. Its tables are exact: no count is hidden."""',
        "",
        *([] if origin.demo else ["import sys", ""]),
        "import ceda_core as ceda",
        *(["from ceda_core.demos import DEMOS"] if origin.demo else []),
        "",
        f"recipe = ceda.Recipe.model_validate(\n{pformat(choices, width=96, sort_dicts=False)}\n)",
        f"table = {f'DEMOS[{origin.demo!r}].table()' if origin.demo else reading}",
        "cohort = ceda.build(table, recipe)",
    ]
    if recipe.perspective and recipe.subcollection:
        lines.append("cohort = ceda.split(cohort, recipe.perspective)[recipe.subcollection]")
    lines += [
        "",
        "ranking = ceda.rank(cohort, recipe.search.max_order, seed=recipe.search.seed)",
        "print(ranking.table.head(20).to_string())",
    ]
    if tested:
        lines += [
            "groups = ceda.major_categories(cohort, **recipe.search.model_dump())",
            "print(groups.table.head(20).to_string())",
        ]
    return "\n".join([*lines, ""])

"""What a demo is."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files

import pandas as pd

from ceda_core.recipe import Recipe


@dataclass(frozen=True)
class Demo:
    """A table that opens in one click, with the recipe that shows it well."""

    key: str
    title: str
    summary: str
    """One line on what it shows."""
    credit: str
    simulated: bool
    table: Callable[[], pd.DataFrame]
    """Returns a fresh copy of the same table at every call."""
    recipe: Recipe


@dataclass(frozen=True)
class KnownRecipe:
    """The recipe for a public file that users bring themselves."""

    title: str
    recipe: Recipe


def shipped_table(stem: str) -> pd.DataFrame:
    """A table written by a script in `derive`. Parquet keeps the order of its levels."""
    with files(__package__).joinpath("data", f"{stem}.parquet").open("rb") as file:
        return pd.read_parquet(file)

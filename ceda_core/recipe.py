"""The recipe: every choice that leads from a file to a result, as one validated JSON value."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Level = str | int | float | bool


class Choice(BaseModel):
    """A part of a recipe. A field left at None is decided from the data."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Reading(Choice):
    """How a file becomes a table."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = Field(default=None, ge=1)


class ColumnChoice(Choice):
    """What the user said about one column."""

    label: str | None = None
    use: bool | None = None
    kind: Literal["number", "category", "date", "text"] | None = None
    cuts: tuple[float, ...] | None = None
    level_labels: dict[str, str] = {}
    """The name to show for a level, by the level's own text ("0", "18 to 24")."""


class Categories(Choice):
    """A response of one categorical or binned column, or of several fused into one."""

    columns: tuple[str, ...] = Field(min_length=1)
    reference: tuple[Level, ...] | None = None
    """The level of each column that means "no event"."""


class TimeToEvent(Choice):
    """A response that is the time until an event, censored for some patients."""

    time: str
    status: str
    event: tuple[Level, ...] | None = None
    competing: tuple[Level, ...] = ()
    censored: tuple[Level, ...] | None = None
    cuts: tuple[float, ...] | None = None
    unit: str | None = None


class Search(Choice):
    """How factors and groups are searched for."""

    max_order: int | None = Field(default=None, ge=1, le=3)
    rule: Literal["adjusted", "published", "published-loose"] = "adjusted"
    max_overlap: float = Field(default=0.1, gt=0, lt=1)
    seed: int = Field(default=0, ge=0)


class Recipe(Choice):
    """Every choice in an analysis. Columns are named as in the file."""

    version: Literal[1] = 1
    reading: Reading = Reading()
    columns: dict[str, ColumnChoice] = {}
    response: Categories | TimeToEvent | None = None
    perspective: tuple[str, ...] = ()
    subcollection: tuple[str, ...] | None = None
    """One level of each perspective feature, or None for the whole cohort."""
    search: Search = Search()

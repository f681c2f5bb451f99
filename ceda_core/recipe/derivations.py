"""The part of a recipe that holds features fitted to the response, frozen as they were found.

`ceda_core.cohort.derived` builds each kind from these values alone, without a search.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ceda_core.recipe.formula import Formula


class Frozen(BaseModel):
    """A validated value that cannot change."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Derivation(Frozen):
    """What every kind of derived feature has."""

    name: str = Field(min_length=1)
    """No column and no other derived feature has it. The label is this, marked as derived."""


class Condition(Frozen):
    """One level or range of a column, in terms that outlast changes to its bins and labels."""

    column: str
    cuts: tuple[float, ...] | None = None
    bins: tuple[int, ...] = ()
    """With `cuts`: the bins that meet the condition, counted from 0."""
    values: tuple[str, ...] = ()
    """The values that meet it, by their own text: with `cuts`, those among `apart`."""
    apart: tuple[str, ...] = ()
    """With `cuts`: the limits, such as ">60", that are in no bin."""
    missing: bool = False


class GroupCount(Derivation):
    """A synthesised variable: how many of some groups a patient is in, binned."""

    kind: Literal["group-count"] = "group-count"
    groups: tuple[tuple[Condition, ...], ...] = Field(min_length=1)
    cuts: tuple[int, ...] = Field(max_length=20)
    """The lower edge of every bin but the first."""


class LatentFeature(Derivation):
    """The side of a formula's cut-off that a patient is on."""

    kind: Literal["formula"] = "formula"
    formula: Formula


Derived = Annotated[GroupCount | LatentFeature, Field(discriminator="kind")]
"""Every kind, as a union."""

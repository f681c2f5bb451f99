"""A latent feature as its constants, and the arithmetic that replays them. Nothing is refitted."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ceda_core.stats.latent.chain import Chain, Constants, Floats

Profile = Literal["guarded", "published"]
Values = Mapping[str, NDArray]
"""By column: numbers with NaN where missing, or the names of levels."""


class Ranks(Constants):
    """A look-up table from a column's training values to their ranks, as shares of 1."""

    values: tuple[float, ...] = Field(min_length=1)
    shares: tuple[float, ...]

    @model_validator(mode="after")
    def _tabulated(self) -> Self:
        if len(self.values) != len(self.shares) or (np.diff(self.values) <= 0).any():
            raise ValueError("ranks need rising values, each with one share")
        return self


class Measurement(Constants):
    """An input that is one numeric column."""

    kind: Literal["measure"] = "measure"
    column: str
    label: str
    median: float
    """Stands in for a missing value."""
    low: float
    high: float
    ranks: Ranks | None = None

    def evaluate(self, values: Values) -> Floats:
        """The input for each patient."""
        x = np.where(np.isnan(values[self.column]), self.median, values[self.column])
        return np.interp(x, self.ranks.values, self.ranks.shares) if self.ranks else x


class Nominal(Constants):
    """A column of categories, with what each level contributes."""

    column: str
    label: str
    points: dict[str, float]
    otherwise: float = 0.0
    """What a level that is not listed contributes: 0, unless there is a level for all the rest."""
    renamed: dict[str, str] = Field(default_factory=dict)
    """The level of each value in the file that the user gave another name."""

    def evaluate(self, values: Values) -> Floats:
        """What it contributes for each patient."""
        return np.array([self.points.get(level, self.otherwise) for level in values[self.column]])


class CategoryScore(Constants):
    """The input that adds up the contributions of all the columns of categories."""

    kind: Literal["categories"] = "categories"
    parts: tuple[Nominal, ...] = Field(min_length=1)

    @property
    def label(self) -> str:
        """The name that people read."""
        return "Category score"

    def evaluate(self, values: Values) -> Floats:
        """The input for each patient."""
        return np.sum([part.evaluate(values) for part in self.parts], axis=0)


Input = Annotated[Measurement | CategoryScore, Field(discriminator="kind")]


class Formula(Constants):
    """One latent feature, with all that is needed to work it out for a new patient."""

    name: str
    inputs: tuple[Input, ...]
    """In the order in which they were joined."""
    chain: Chain
    classes: tuple[str, str]
    """The event class, then the other."""
    fitted_to: str
    """Who the training patients were, in words."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if len(self.inputs) != len(self.chain.cuts):
            raise ValueError("every input needs one cut")
        if len({source.column for source in self.sources}) < len(self.sources):
            raise ValueError("a column can be used only once")
        return self

    @property
    def sources(self) -> tuple[Measurement | Nominal, ...]:
        """The columns that it reads."""
        return tuple(
            source
            for given in self.inputs
            for source in (given.parts if isinstance(given, CategoryScore) else (given,))
        )

    @property
    def title(self) -> str:
        """Its name with its inputs: "y1 (Age, BMI)"."""
        return f"{self.name} ({', '.join(given.label for given in self.inputs)})"

    def evaluate(self, values: Values) -> Floats:
        """Each patient's value."""
        return self.chain.evaluate([given.evaluate(values) for given in self.inputs])

    def sides(self, y: Floats) -> NDArray[np.object_]:
        """The class on whose side each value lies."""
        return np.array(self.classes, object)[1 - self.chain.predicts_event(y)]

"""A latent feature's arithmetic: cuts, and the joins that mix one input after another."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

Floats = NDArray[np.float64]
Sign = Literal[1, -1]


class Constants(BaseModel):
    """A part of a formula, which may come from a file and so is validated."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Cut(Constants):
    """Where a column best divides the two classes."""

    low: float
    centre: float
    """The largest value on the lower side."""
    threshold: float
    """Midway from `centre` to the next value."""
    high: float
    weight: float = Field(ge=0, le=1)
    """How cleanly the cut divides: 1 without a mistake, about 0.25 for a useless column."""
    contrast: float = Field(ge=-1, le=1)
    """The share of the event class on the lower side, minus that of the other class."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not (self.low <= self.centre <= self.threshold <= self.high and self.low < self.high):
            raise ValueError("a cut must lie within its range")
        return self

    @property
    def span(self) -> float:
        """The range of the training values."""
        return self.high - self.low

    def normalise(self, values: Floats) -> Floats:
        """Values as a share of the range, with 0 at the cut."""
        return (values - self.centre) / self.span


class Join(Constants):
    """How one more input is mixed into a formula."""

    share: float = Field(ge=0, le=1)
    """η: the share of the two plain terms. The rest goes to their product."""
    signs: tuple[Sign, Sign, Sign]
    product: Cut | None
    """None if the product was constant."""
    result: Cut
    margin: float
    """The gap between the classes as a share of the range; negative where they overlap."""


def coefficients(
    share: float, signs: Sequence[int], first: Cut, second: Cut, product: Cut | None
) -> tuple[float, float, float]:
    """What a join multiplies the formula so far, the new input and their product by."""
    return (
        share * signs[0] * first.weight,
        share * signs[1] * second.weight,
        (1 - share) * signs[2] * product.weight if product else 0.0,
    )


def mixture(factors: Sequence[float], u: Floats, v: Floats, product: Cut | None) -> Floats:
    """Two normalised columns and their normalised product, added up with these factors."""
    plain = factors[0] * u + factors[1] * v
    return plain + factors[2] * product.normalise(u * v) if product else plain


class Chain(Constants):
    """The arithmetic of a formula: a cut for each input, and a join for each after the first."""

    cuts: tuple[Cut, ...] = Field(min_length=1)
    joins: tuple[Join, ...] = ()

    @model_validator(mode="after")
    def _linked(self) -> Self:
        if len(self.joins) != len(self.cuts) - 1:
            raise ValueError("every input after the first needs one join")
        return self

    @property
    def last(self) -> Cut:
        """The cut of the finished formula, before it is normalised."""
        return self.joins[-1].result if self.joins else self.cuts[0]

    @property
    def weight(self) -> float:
        """How cleanly the formula divides the patients that it was fitted to."""
        return self.last.weight

    @property
    def threshold(self) -> float:
        """The cut-off on the formula's value. A value equal to it is on the lower side."""
        return (self.last.threshold - self.last.centre) / self.last.span

    @property
    def event_below(self) -> bool:
        """Whether the lower side is that of the event class."""
        return self.last.contrast > 0

    def factors(self) -> list[tuple[float, float, float]]:
        """The `coefficients` of each join."""
        so_far = (self.cuts[0], *(join.result for join in self.joins))
        return [
            coefficients(join.share, join.signs, first, second, join.product)
            for join, first, second in zip(self.joins, so_far, self.cuts[1:], strict=False)
        ]

    def evaluate(self, inputs: Sequence[Floats]) -> Floats:
        """The formula's value, given each input's."""
        y, *others = (cut.normalise(x) for cut, x in zip(self.cuts, inputs, strict=True))
        for join, factors, v in zip(self.joins, self.factors(), others, strict=True):
            y = join.result.normalise(mixture(factors, y, v, join.product))
        return y

    def predicts_event(self, y: Floats) -> NDArray[np.bool_]:
        """Which values are on the event class's side."""
        return (y <= self.threshold) == self.event_below

    def towards_event(self, y: Floats) -> Floats:
        """The distance from the threshold, positive on the event class's side."""
        return self.threshold - y if self.event_below else y - self.threshold

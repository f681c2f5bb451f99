"""What a model's coefficient says to a reader: a ratio, or a difference in a number's units."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ceda_core import text
from ceda_core.measures import Measure
from ceda_core.stats.survival import Floats


@dataclass(frozen=True)
class Effect:
    """An odds or hazard ratio. Tables hold it in their `ratio` columns, whatever it is."""

    scale: str
    measure: Measure
    unit: float = 1.0
    """What a coefficient of 1 stands for, on the scale of the model."""

    is_ratio: ClassVar[bool] = True
    none: ClassVar[int] = 1
    """The value that means no effect."""
    noun: ClassVar[str] = "ratio"
    remarks: ClassVar[tuple[str, ...]] = ()
    """What a reader of such a table must be told."""

    @property
    def name(self) -> str:
        """For a heading: "Odds ratio"."""
        return f"{self.scale.capitalize()} ratio"

    @property
    def plural(self) -> str:
        """Inside a sentence: "odds ratios"."""
        return f"{self.scale} ratios"

    @property
    def reading(self) -> str:
        """Like "above 1 is higher risk"."""
        return f"above {self.none} is {self.measure.side(True)}"

    @np.errstate(over="ignore")
    def of(self, coefficients: Floats) -> Floats:
        """The effects that a model's coefficients stand for."""
        return np.exp(coefficients)

    def value(self, figure: float) -> str:
        """Like "1.56"."""
        return text.number(figure, 2)

    def text(self, figure: float, low: float, high: float) -> str:
        """With its interval: "1.56 (1.31 to 1.85)"."""
        return text.ratio(figure, low, high)


@dataclass(frozen=True)
class MeanDifference(Effect):
    """A difference of means."""

    is_ratio, none, noun = False, 0, "difference"
    remarks = ("Each `ratio` is a difference of means.",)

    @property
    def name(self) -> str:
        return "Mean difference"

    @property
    def plural(self) -> str:
        return "mean differences"

    def of(self, coefficients: Floats) -> Floats:
        return coefficients * self.unit

    def value(self, figure: float) -> str:
        return self.measure.gap(figure)

    def text(self, figure: float, low: float, high: float) -> str:
        return self.measure.difference(figure, low, high)


class Scale(NamedTuple):
    """What the `ratio` of a table of a treatment's effects is."""

    name: str
    """"risk ratio", "hazard ratio", "odds ratio" or, for a number, "difference of means"."""
    modelled: bool
    """Whether it comes from a model, and not from the two arms' own estimates."""
    multiplies: bool

    @property
    def heading(self) -> str:
        """For a column or an axis."""
        return text.capitalised(self.name)

    @property
    def none(self) -> float:
        """Its value where the treatment does nothing."""
        return float(self.multiplies)

    @property
    def tested(self) -> str:
        """The column that tests of a difference in effect compare. No risk ratio can serve all."""
        return "odds_ratio" if self.multiplies and not self.modelled else "ratio"

    def additive(self, ratio: Any) -> Any:
        """On the scale on which effects add up."""
        with np.errstate(divide="ignore"):
            return np.log(ratio) if self.multiplies else ratio

    def natural(self, effect: Any) -> Any:
        """The way back from `additive`."""
        return np.exp(effect) if self.multiplies else effect

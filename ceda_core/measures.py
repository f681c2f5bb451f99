"""What an outcome's estimates are called, and how they are written.

A table holds its estimate in `risk`, `risk_low` and `risk_high` whatever the outcome, so that one
analysis and one figure serve them all. The response's measure says what those figures are.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from scipy.special import expit, logit

from ceda_core import text

ODDS = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")
"""The columns that a table gains in a case-control study."""


@dataclass(frozen=True)
class Measure:
    """The risk of an event. Its subclasses are the other measures."""

    label: str
    """The outcome inside a sentence: "death by 180 days"."""

    noun: ClassVar[str] = "risk"
    extremes: ClassVar[tuple[str, str]] = ("ill", "well")
    """What patients at either end of the outcome are."""
    tallied: ClassVar[dict[str, str]] = {"events": "events"}
    """The columns that a view counts beside the patients, each with its noun."""
    gap_unit: ClassVar[str] = " points"
    """What follows a difference between two values."""
    rough: ClassVar[int] = 0
    """The `decimals` for one patient's estimate."""
    tickformat: ClassVar[str] = ".0%"
    """How an axis writes it."""
    rangemode: ClassVar[str] = "tozero"
    """Whether an axis reaches 0, in Plotly's word."""
    cell_key: ClassVar[str] = "events/n"
    """The heading of a column of `cell`s."""
    who: ClassVar[str] = "Who is at"
    """What comes before "highest risk"."""
    elsewhere: ClassVar[str] = "new patients"
    """Where an expected value holds."""
    is_absolute: ClassVar[bool] = True
    """Whether it holds for a new patient, and does not follow from how these were sampled."""

    @property
    def phrase(self) -> str:
        """Inside a sentence: "risk of death"."""
        return f"{self.noun} of {self.label}"

    @property
    def title(self) -> str:
        """For a heading or an axis: "Risk of death"."""
        return text.capitalised(self.phrase)

    @property
    def heading(self) -> str:
        """For a column: "Risk"."""
        return text.capitalised(self.noun)

    @property
    def brief(self) -> str:
        """The shortest name that a sentence can use alone: "risk", "mean BMI"."""
        return self.noun

    @property
    def personal(self) -> str:
        """For one patient: "risk of death", "expected BMI"."""
        return self.phrase

    def least(self, figures: Iterable[float]) -> float:
        """Where an axis that holds these figures starts."""
        return 0

    def of_100(self, figure: float) -> int | None:
        """How many of 100 patients a picture marks, if it can be drawn so."""
        return round(100 * figure)

    def relative(self, figures: Any, overall: float) -> dict[str, Any]:
        """Columns that set some values against the overall one."""
        odds = figures / (1 - figures)
        return {"odds": odds, "relative_odds": odds * (1 - overall) / overall}

    def side(self, higher: bool) -> str:
        """A direction: "higher risk"."""
        return f"{'higher' if higher else 'lower'} {self.noun}"

    def direction(self, sign: str) -> str:
        """A group's `direction` in words: "Higher risk"."""
        words = "another mix of outcomes" if sign == "mix" else self.side(sign == "+")
        return text.capitalised(words)

    def groups(self, sign: str) -> str:
        """The groups of one direction: "higher-risk groups"."""
        return f"{self.side(sign == '+').replace(' ', '-')} groups"

    def scaled(self, figure: Any) -> Any:
        """On a scale on which equal steps matter about equally: log odds."""
        return logit(figure)

    def unscaled(self, step: Any) -> Any:
        """The inverse of `scaled`."""
        return expit(step)

    def value(self, figure: float, decimals: int = 1, *, at_least: bool = False) -> str:
        """Like "22.7%". `decimals` are those of a percentage; other measures follow in step."""
        return text.percent(figure, decimals, at_least=at_least)

    def gap(self, difference: float, decimals: int = 1) -> str:
        """A difference between two values, with its sign and without a unit: "+4.1"."""
        return text.number(100 * difference, decimals, signed=True)

    def difference(self, difference: float, low: float, high: float) -> str:
        """Like "+4.1 points (+1.0 to +7.2)"."""
        if not text.defined(difference):
            return text.UNDEFINED
        return f"{self.gap(difference)}{self.gap_unit} ({self.gap(low)} to {self.gap(high)})"

    @property
    def finer(self) -> Self:
        """For the difference that a treatment makes, which is small beside the outcome's spread."""
        return self

    def interval(self, low: float, high: float, decimals: int = 1) -> str:
        """Like "20.9% to 24.8%"."""
        if not (text.defined(low) and text.defined(high)):
            return text.UNDEFINED
        return text.between(self.value(low, decimals), self.value(high, decimals))

    def estimate(
        self, figure: float, low: float, high: float, at_least: bool = False, decimals: int = 1
    ) -> str:
        """A value with its interval: "22.7% (20.9% to 24.8%)"."""
        if not text.defined(figure):
            return text.UNDEFINED
        shown = self.value(figure, decimals, at_least=at_least)
        return f"{shown} ({self.interval(low, high, decimals)})"

    def row(self, row: Any, prefix: str = "", decimals: int = 1) -> str:
        """The estimate in one row of a result's table."""
        figure, low, high, at_least = (row[prefix + name] for name in _ESTIMATE)
        return self.estimate(figure, low, high, at_least, decimals)

    def rows(self, table: Any, prefix: str = "") -> list[str]:
        """The estimate in each row of a result's table."""
        return list(map(self.estimate, *(table[prefix + name] for name in _ESTIMATE)))

    def expected(self, row: Any, decimals: int = 1) -> str:
        """What to expect in new patients, in one row of a result's table."""
        figures = row["expected"], row["expected_low"], row["expected_high"]
        return self.estimate(*figures, decimals=decimals)

    def events(self, events: float) -> list[str]:
        """What is `tallied`, in words: ["7 events"]."""
        return [text.counted(events, noun[:-1], noun) for noun in self.tallied.values()]

    def basis(self, events: float, n: float, *, in_full: bool = False) -> str:
        """What an estimate rests on: "7 events in 41" or, `in_full`, "7 events in 41 patients"."""
        named = in_full or not self.tallied
        patients = text.counted(n, "patient") if named else text.count(n)
        return " in ".join([*self.events(events), patients])

    def cell(self, figure: float, events: float, n: float) -> str:
        """The least that says what was seen in some patients: "27/295", "5.2 in 295"."""
        return f"{text.count(events)}/{text.count(n)}"

    def size(self, events: int, n: int, *, compact: bool = False) -> str:
        """What follows a value in a label: "(7 in 41)" or, if `compact`, "of 41"."""
        return f"of {n:,}" if compact else f"({events:,} in {n:,})"

    def observed(self, row: Any, *, in_full: bool = False) -> str:
        """What stands beside an expected value: "17.1%, 7 events in 41"."""
        shown = self.value(row["risk"], at_least=row["at_least"])
        return f"{shown}, {self.basis(row['events'], row['n'], in_full=in_full)}"

    def adjusted(self, row: Any) -> str:
        """A row's standardised value, with its events against those that the covariates predict."""
        ratio = text.number(row["observed_over_expected"], 2)
        return f"{self.value(row['adjusted'])}, with {ratio} times the predicted events"

    def plain(self, figure: float, overall: float, at_least: bool = False) -> str:
        """For a headline: "23 of 100" or, where the `overall` risk is rare, "4 per 1,000"."""
        return text.frequency(figure, overall, at_least)


@dataclass(frozen=True)
class ShareOfCases(Measure):
    """In a case-control study, where the sampling sets how many have the outcome."""

    noun = "share of cases"
    tallied: ClassVar[dict[str, str]] = {"events": "cases"}
    who, elsewhere = "Who has the", "a new sample"
    is_absolute = False

    @property
    def phrase(self) -> str:
        return f"share of cases ({self.label})"

    def side(self, higher: bool) -> str:
        return f"{'higher' if higher else 'lower'} odds"

    def observed(self, row: Any, *, in_full: bool = False) -> str:
        seen = super().observed(row, in_full=in_full)
        ratio, low, high = (row.get(name, math.nan) for name in ODDS)
        if not text.defined(ratio):
            return seen
        ends = text.between(text.number(low, 2), text.number(high, 2))
        return f"{seen}; odds ratio {text.number(ratio, 2)} ({ends})"


@dataclass(frozen=True)
class Mean(Measure):
    """The mean of a number, in its own units."""

    spread: float = 1.0
    """The standard deviation among all patients, which sets the decimals."""

    noun = "mean"
    extremes = ("high", "low")
    tallied: ClassVar[dict[str, str]] = {}
    gap_unit, rough = "", 1
    tickformat, rangemode = ",~g", "normal"
    cell_key, who = "mean in n", "Who has the"

    @property
    def phrase(self) -> str:
        return f"mean {self.label}"

    @property
    def brief(self) -> str:
        return self.phrase

    @property
    def personal(self) -> str:
        return f"expected {self.label}"

    @property
    def finer(self) -> Self:
        return replace(self, spread=self.spread / 5)

    def least(self, figures: Iterable[float]) -> float:
        return float(min(filter(text.defined, figures), default=math.nan))

    def of_100(self, figure: float) -> int | None:
        return None

    def relative(self, figures: Any, overall: float) -> dict[str, Any]:
        return {}

    def _decimals(self, decimals: int) -> int:
        return max(decimals - math.floor(math.log10(self.spread / 2)), 0)

    def side(self, higher: bool) -> str:
        return f"{'higher' if higher else 'lower'} {self.label}"

    def groups(self, sign: str) -> str:
        return f"{'higher' if sign == '+' else 'lower'}-mean groups"

    def scaled(self, figure: Any) -> Any:
        return figure * _LOGISTIC_SPREAD / self.spread

    def unscaled(self, step: Any) -> Any:
        return step * self.spread / _LOGISTIC_SPREAD

    def value(self, figure: float, decimals: int = 1, *, at_least: bool = False) -> str:
        return text.number(figure, self._decimals(decimals))

    def gap(self, difference: float, decimals: int = 1) -> str:
        return text.number(difference, self._decimals(decimals), signed=True)

    def cell(self, figure: float, events: float, n: float) -> str:
        return f"{self.value(figure)} in {text.count(n)}" if text.defined(figure) else text.count(n)

    def size(self, events: int, n: int, *, compact: bool = False) -> str:
        return f"({n:,})"

    def adjusted(self, row: Any) -> str:
        return self.value(row["adjusted"])

    def plain(self, figure: float, overall: float, at_least: bool = False) -> str:
        return self.value(figure)


_ESTIMATE = ("risk", "risk_low", "risk_high", "at_least")
_LOGISTIC_SPREAD = math.pi / math.sqrt(3)

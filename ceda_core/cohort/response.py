"""The response of a cohort: what happened to each patient."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.errors import CedaError
from ceda_core.stats.risk import Risks, proportions

OutcomeMeaning = Literal["event", "no_event", "unknown"]


@dataclass(frozen=True)
class OutcomeValue:
    """One value of a response column."""

    value: str
    """Its own text, to put in `Meanings`."""
    label: str
    count: int
    meaning: OutcomeMeaning | None
    """None if the user must say."""


@dataclass(frozen=True)
class Outcome:
    """How one column of a response was read."""

    name: str
    label: str
    values: tuple[OutcomeValue, ...]
    reference: str | None
    """The level that means no event, or the first of several."""
    question: str
    """What the user must say about the values, apart from choosing a reference."""


class Response(ABC):
    """What every analysis may ask of a response, whatever its type."""

    label: str
    """What the response is, for a heading: "Stroke × Heart attack"."""
    columns: tuple[str, ...]
    """The table's columns that it was made from."""

    @property
    @abstractmethod
    def categories(self) -> tuple[str, ...]:
        """The names of the K columns of a contingency table."""

    @property
    @abstractmethod
    def weights(self) -> NDArray[np.float64]:
        """Each patient's share in each category: n × K, with rows that sum to 1."""

    @property
    @abstractmethod
    def adverse(self) -> NDArray[np.bool_] | None:
        """Which categories count towards risk; None until the user has named the reference."""

    @property
    @abstractmethod
    def risk_label(self) -> str:
        """The words after "Risk of": "stroke or heart attack", "death by 180 days"."""

    @property
    @abstractmethod
    def events(self) -> NDArray[np.bool_]:
        """Which patients were seen to have the outcome that risk counts."""

    @abstractmethod
    def risks(self, group: NDArray[np.integer], size: int) -> Risks:
        """The risk in each of `size` groups, given each patient's group (-1 for none)."""

    @abstractmethod
    def take(self, rows: NDArray[np.integer]) -> Self:
        """The response of some of the patients."""

    @abstractmethod
    def problem(self) -> str | None:
        """Why these patients' response cannot be analysed, or None if it can."""

    @abstractmethod
    def content(self) -> tuple[object, ...]:
        """Everything that results depend on, as arrays and plain values."""

    def risk_of(self, members: NDArray[np.bool_] | None = None) -> Risks:
        """The risk in one group of patients, or in all, as a single entry."""
        if members is None:
            members = np.ones(len(self.events), bool)
        return self.risks(members.astype(np.int8) - 1, 1)

    def require_risk(self) -> NDArray[np.bool_]:
        """The adverse categories. A guess would invert every finding, so there is none."""
        if self.adverse is None:
            raise CedaError(
                f"Say which value of {self.label} is the reference (no event) before risks are "
                f"shown: {', '.join(self.categories)}."
            )
        return self.adverse


@dataclass(frozen=True, eq=False)
class CategoryResponse(Response):
    """A response that puts each patient in exactly one category."""

    label: str
    columns: tuple[str, ...]
    names: tuple[str, ...]
    codes: NDArray[np.uint8]
    at_risk: tuple[bool, ...] | None
    """For each category, whether it counts towards risk."""
    outcome: str = ""
    """The adverse categories in words."""
    read_as: tuple[Outcome, ...] = ()
    """What each column's values were taken to mean, in the whole cohort."""

    @property
    def question(self) -> str:
        """What the user must say before there are events, apart from choosing a reference."""
        return next((column.question for column in self.read_as if column.question), "")

    def require_risk(self) -> NDArray[np.bool_]:
        if self.question:
            raise CedaError(
                f"{self.question} Risks are shown once you say: in the header, or with `event`, "
                "`no_event` or `unknown` in the recipe's `meanings`."
            )
        return super().require_risk()

    @property
    def categories(self) -> tuple[str, ...]:
        return self.names

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.eye(len(self.names))[self.codes]

    @property
    def adverse(self) -> NDArray[np.bool_] | None:
        return None if self.at_risk is None else np.array(self.at_risk)

    @property
    def risk_label(self) -> str:
        return self.outcome or self.label

    @property
    def events(self) -> NDArray[np.bool_]:
        return self.require_risk()[self.codes]

    def risks(self, group: NDArray[np.integer], size: int) -> Risks:
        slot = group.astype(np.intp) + 1
        n = np.bincount(slot, minlength=size + 1)[1:]
        return proportions(np.bincount(slot[self.events], minlength=size + 1)[1:], n)

    def take(self, rows: NDArray[np.integer]) -> Self:
        return replace(self, codes=self.codes[rows])

    def problem(self) -> str | None:
        if self.codes.min() < self.codes.max():
            return None
        return (
            f"All {len(self.codes):,} patients here have the same {self.label} "
            f"({self.names[self.codes[0]]}), so there is nothing to explain."
        )

    def content(self) -> tuple[object, ...]:
        return self.label, self.columns, self.names, self.codes, self.at_risk, self.outcome

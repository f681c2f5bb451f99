"""What is known of how a cohort's rows came about, which every analysis must follow."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.unfollowed import Unfollowed
from ceda_core.columns.feature import Feature
from ceda_core.recipe import Design, Treatment
from ceda_core.text import counted, listing


@dataclass(frozen=True)
class RepeatedRows:
    """A table in which some patients have several rows."""

    identifier: str
    """The label of the column that identifies a patient."""
    rows: int
    patients: int

    def __str__(self) -> str:
        return (
            f"{counted(self.rows, 'row')}, {counted(self.patients, 'patient')}: {self.identifier} "
            "repeats. Reliability figures need one row for each patient; choose which on the Data "
            "page."
        )


@dataclass(frozen=True, eq=False)
class Study:
    """The parts of a study. The defaults describe a plain sample of independent patients."""

    repeated: RepeatedRows | None = None
    selected_by_response: bool = False
    """Whether the patients were chosen by a feature that was derived from their response."""
    covariates: tuple[Feature, ...] = ()
    """What every comparison holds equal."""
    design: Design | None = None
    treatment: Treatment | None = None
    unfollowed: tuple[Unfollowed, ...] = ()
    """What the results ignore of the design and the treatment, which each of them must say."""

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The study of some of the patients."""
        return replace(self, covariates=tuple(each.take(rows) for each in self.covariates))

    @property
    def adjusted_for(self) -> str:
        """The covariates in words: "Age and Sex", or "" without any."""
        return listing((each.label for each in self.covariates), last=" and ")

    @property
    def unit(self) -> str:
        """What to call a row."""
        return "row" if self.repeated else "patient"

    @property
    def untestable(self) -> str | None:
        """Why no test is valid on these rows, or None if tests are."""
        if self.repeated:
            return str(self.repeated)
        if self.selected_by_response:
            return (
                "These patients were chosen by a feature derived from their own response, so tests "
                "on them would mislead. For p-values and groups, choose a perspective without a "
                "derived feature."
            )
        return None

"""What is known of how a cohort's rows came about, which every analysis must follow."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.feature import Feature
from ceda_core.recipe import Design
from ceda_core.stats.design.sampling import Sampling
from ceda_core.text import counted, listing

LEAST_DF = 5
"""Tests need this many more clusters than strata."""


class StudyNote(NamedTuple):
    """What a reader must know of the design, for the header bar, the findings and the methods."""

    kind: str
    brief: str
    sentence: str


@dataclass(frozen=True, eq=False)
class Clusters:
    """The column whose equal values make rows alike: a site, a patient or a survey's unit."""

    label: str
    names: tuple[str, ...]
    codes: NDArray[np.integer]
    """Each patient's position among `names`."""
    are_sites: bool

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The clusters of some of the patients."""
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True)
class RepeatedRows:
    """A table in which some patients have several rows."""

    identifier: str
    """The label of the column that identifies a patient."""
    rows: int
    patients: int
    clustered: bool = False
    """Whether the design keeps each patient's rows in one cluster, so that tests hold."""

    def __str__(self) -> str:
        return (
            f"{counted(self.rows, 'row')}, {counted(self.patients, 'patient')}: {self.identifier} "
            "repeats. Reliability figures need one row for each patient; choose which on the Data "
            f"page, or make {self.identifier} the design's cluster."
        )


@dataclass(frozen=True, eq=False)
class Arms:
    """Which treatment each patient was given."""

    feature: Feature
    """Its level is Missing for a patient with no arm."""
    names: tuple[str, ...]
    """Every arm in the file, whether or not any of these patients is in it."""
    control: str | None
    """None until the user says, if no name makes it evident."""
    randomised: bool
    prespecified: tuple[str, ...]

    @property
    def kind(self) -> str:
        """What to call it."""
        return "treatment" if self.randomised else "exposure"

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The arms of some of the patients."""
        return replace(self, feature=self.feature.take(rows))

    def content(self) -> tuple[object, ...]:
        """Everything that results depend on, as arrays and plain values."""
        own = self.feature
        said = self.names, self.control, self.randomised, self.prespecified
        return (own.name, own.label, own.levels, *said), own.codes


@dataclass(frozen=True, eq=False)
class Study:
    """The parts of a study. The defaults describe a plain sample of independent patients."""

    repeated: RepeatedRows | None = None
    selected_by_response: bool = False
    """Whether the patients were chosen by a feature that was derived from their response."""
    covariates: tuple[Feature, ...] = ()
    """What every comparison holds equal."""
    design: Design | None = None
    arms: Arms | None = None
    """The treatment, which has a test of its own and is never searched as a feature."""
    sampling: Sampling | None = None
    """The weights, strata and clusters, which the response carries too."""
    clusters: Clusters | None = None
    notes: tuple[StudyNote, ...] = ()

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The study of some of the patients."""
        return replace(
            self,
            covariates=tuple(each.take(rows) for each in self.covariates),
            arms=self.arms and self.arms.take(rows),
            sampling=self.sampling and self.sampling.take(rows),
            clusters=self.clusters and self.clusters.take(rows),
        )

    @property
    def unsearched(self) -> set[str]:
        """The names of the features that are never findings: covariates, and the treatment."""
        return {each.name for each in (*self.covariates, self.arms and self.arms.feature) if each}

    @property
    def adjusted_for(self) -> str:
        """The covariates in words: "Age and Sex", or "" without any."""
        return listing((each.label for each in self.covariates), last=" and ")

    @property
    def sentences(self) -> tuple[str, ...]:
        """The notes in full."""
        return tuple(note.sentence for note in self.notes)

    @property
    def is_weighted(self) -> bool:
        """Whether the design makes some patients count for more than others."""
        return bool(self.sampling and np.ptp(self.sampling.weights))

    @property
    def ignores_weights(self) -> bool:
        """Whether it seems to be a survey, whose weights are not used."""
        return any(note.brief == "unweighted" for note in self.notes)

    @property
    def unit(self) -> str:
        """What to call a row."""
        return "row" if self.repeated else "patient"

    @property
    def dependent(self) -> str | None:
        """Why not even an interval holds on these rows, or None if it does."""
        if self.repeated and not self.repeated.clustered:
            return str(self.repeated)
        if not (self.sampling and self.clusters) or self.sampling.df >= LEAST_DF:
            return None
        label, count = self.clusters.label, len(self.sampling.occupied)
        strata = count - self.sampling.df
        within = f" and {strata} strata" if strata > 1 else ""
        if len(self.sampling.stratum) > count:
            remedy = "Choose patients from more of them"
        else:
            remedy = "Merge strata" if within else f"Adjust for {label}, to compare within each"
        return (
            f"These patients are in only {counted(count, 'cluster')} of {label}{within}: too few "
            f"clusters to show how they vary. Tests need {LEAST_DF + strata}. {remedy}."
        )

    @property
    def untestable(self) -> str | None:
        """Why no test is valid on these rows, or None if tests are."""
        if self.selected_by_response:
            return (
                "These patients were chosen by a feature derived from their own response, so tests "
                "on them would mislead. For p-values and groups, choose a perspective without a "
                "derived feature."
            )
        return self.dependent

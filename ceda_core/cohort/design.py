"""From a recipe's design to each patient's weight and cluster, and to the words for them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.study import LEAST_DF, Clusters, Study, StudyNote
from ceda_core.columns.column import Column
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Design, Recipe
from ceda_core.stats.design.sampling import Sampling
from ceda_core.text import counted, listing

CASE_CONTROL = StudyNote(
    "Case-control",
    "odds ratios",
    "The patients were chosen by their outcome, so the share of cases follows from the sampling "
    "and holds for no other patients. Odds ratios do hold. Any matching is ignored.",
)


def unweighted(weights: str = "") -> StudyNote:
    """For a survey whose weights are not used, with their label if the table has them."""
    unused = f"{weights} is not used" if weights else "the survey's weights are not used"
    return StudyNote(
        "Survey",
        "unweighted",
        f"All figures are unweighted: {unused}, so they describe this sample and not the "
        "population.",
    )


@dataclass(frozen=True, eq=False)
class Sampled:
    """The whole design, before any filter, so that every part of it remembers the rest."""

    patients: Patients
    design: Design
    study: Study

    @classmethod
    def of(cls, patients: Patients, recipe: Recipe, patient_id: str | None) -> Self:
        """Leaves out, and counts, the rows that the design gives no place."""
        design = recipe.design or Design()
        if len(set(design.columns)) < len(design.columns):
            raise CedaError("The weights, strata and clusters must each be a different column.")
        if both := set(design.columns) & set(recipe.response.sources if recipe.response else ()):
            raise CedaError(f"{listing(both)} is part of the response, so not of the design too.")
        before = len(patients.exclusions)
        if design.weights:
            _require_weights(patients, column := patients.column(design.weights))
            patients = patients.drop(column.numbers() == 0, f"{column.label} is 0")
        for name in design.columns:
            column = patients.column(name)
            patients = patients.drop(column.index < 0, f"{column.label} is missing")
        weights, strata, cluster = (
            patients.column(name) if name else None
            for name in (design.weights, design.strata, design.cluster)
        )
        study = _study(weights, strata, cluster, recipe, patient_id)
        reasons = [step.reason for step in patients.exclusions[before:]]
        notes = tuple(_notes(study, weights, strata, reasons))
        notes += (CASE_CONTROL,) * design.case_control
        return cls(patients, design, replace(study, notes=notes))

    def study_of(self, patients: Patients) -> Study:
        """For those who are left after filters."""
        if not self.design.columns:
            return self.study
        return self.study.take(pd.Index(self.patients.rows).get_indexer(pd.Index(patients.rows)))


def _require_weights(patients: Patients, column: Column) -> None:
    if column.kind != "number" or column.strays:
        words = f" It holds {listing(column.strays or column.texts(), 3)}." * bool(column.filled)
        raise CedaError(f"{column.label} cannot be the weights, which must be numbers.{words}")
    if (negative := column.numbers() < 0).any():
        raise CedaError(
            f"{column.label} has negative weights, in {patients.row_numbers(negative)}. A weight "
            "says for how many people a row stands: correct them, or make them missing."
        )


def _study(
    weights: Column | None,
    strata: Column | None,
    cluster: Column | None,
    recipe: Recipe,
    patient_id: str | None,
) -> Study:
    clusters, units = None, None
    if cluster:
        sites = not (weights or strata or cluster.name == patient_id)
        clusters = Clusters(cluster.label, tuple(cluster.texts()), cluster.index, sites)
        # A few sites say nothing of how sites vary, but each can have a term of its own.
        held = not strata and cluster.name in recipe.adjust and len(cluster.values) <= LEAST_DF
        units = None if held else cluster.index
    study = Study(design=recipe.design, clusters=clusters)
    if not (first := weights or strata or (None if units is None else cluster)):
        return study
    numbers = weights.numbers() if weights else np.ones(len(first.index))
    return replace(study, sampling=Sampling.of(numbers, strata.index if strata else None, units))


def _notes(
    study: Study, weights: Column | None, strata: Column | None, left_out: list[str]
) -> Iterator[StudyNote]:
    sampling, clusters = study.sampling, study.clusters
    gone = f" Rows are left out where {listing(left_out, last=' or ')}." if left_out else ""
    if clusters and not (weights or strata):
        many = counted(len(clusters.names), "site" if clusters.are_sites else "patient")
        how = "Intervals and tests allow for the likeness of" if sampling else "Tests compare only"
        sentence = f"{how} rows with the same {clusters.label} ({many}).{gone}"
        yield StudyNote("Clusters", f"{many} ({clusters.label})", sentence)
    elif sampling:
        parts = [f"weighted by {weights.label}"] if weights else []
        parts += [f"{len(sampling.sizes):,} strata in {strata.label}"] if strata else []
        if clusters and len(sampling.stratum) < len(sampling.cluster):
            parts.append(f"{len(sampling.stratum):,} clusters in {clusters.label}")
        sentence = (
            f"Estimates, intervals and tests follow the survey's design: {listing(parts)}. "
            f"Counts are of people in the sample.{gone}{_lonely(sampling, strata)}"
        )
        yield StudyNote("Survey", parts[0], sentence)


def _lonely(sampling: Sampling, strata: Column | None) -> str:
    alone = np.flatnonzero(sampling.sizes == 1)
    if strata is None or not len(alone):
        return ""
    names = listing(strata.text(value) for value in strata.values[alone])
    return (
        f" A stratum with only one cluster ({strata.label} {names}) is compared with the mean of "
        "all, which errs towards wider intervals."
    )


def nested(identifier: Column, sampling: Sampling | None) -> bool:
    """Whether all rows of each patient are in one cluster."""
    if sampling is None:
        return False
    known: NDArray[np.bool_] = identifier.index >= 0
    people, clusters = identifier.index[known], sampling.cluster[known]
    home = np.zeros(len(identifier.values), clusters.dtype)
    home[people] = clusters
    return bool((home[people] == clusters).all())

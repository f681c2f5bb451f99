"""The latent features of a cohort, and how they place its patients."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.latent.fitting import FormulaFit, fit, formulas, prepare_numbers
from ceda_core.analysis.latent.selection import Selection, infinite, make_selection
from ceda_core.analysis.latent.validation import CrossValidation, validate_formulas
from ceda_core.analysis.latent.writing import formula_text
from ceda_core.cohort.build import prepare
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.setup.rows import RowChoice
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.recipe import Level, TimeToEvent
from ceda_core.recipe.formula import Formula, Profile
from ceda_core.responses.classes import Classes
from ceda_core.stats.latent.chain import Cut, Floats
from ceda_core.stats.latent.compactness import compactness, linked_groups
from ceda_core.stats.latent.grouping import best_cut, generalized_estimate
from ceda_core.text import listing

_BLOCK = 5_000
"""Patients who are scored at once, which bounds the memory on a wide table."""


@dataclass(frozen=True, eq=False, repr=False)
class LatentFeatures(Plotted):
    """Formulas with their training figures. Only `validation` says how good they are."""

    shown = ("name", "features", "weight", "threshold")

    table: pd.DataFrame
    """A row for each formula, best first: `name`, `features` (in the order joined), `labels`,
    `weight`, `threshold`, `event_side` and `formula` (its steps in full precision)."""
    formulas: tuple[Formula, ...]
    classes: Classes
    scores: pd.DataFrame
    """Each formula's value and the generalized estimate `R`, by position in the table from 0."""
    estimate_cut: Cut | None
    """Where `R` divides the classes; None if it is constant."""
    compactness: tuple[float, float, float]
    """Of the event class, of the other, and overall, in the plane of y1 and y2."""
    anomalies: pd.DataFrame
    """`row` (from 1), `id`, `class`, `y1`, `distance` (past the cut-off), `wrong_side`, `alone`."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    ids: NDArray | None = None
    validation: CrossValidation | None = None

    @property
    def auc(self) -> float:
        """The cross-validated AUC of y1; NaN if it was not validated."""
        return self.validation.auc if self.validation else math.nan

    @property
    def p_value(self) -> float:
        """The permutation p-value of y1's weight; NaN if it was not validated."""
        return self.validation.p_value if self.validation else math.nan

    @property
    def training_errors(self) -> int:
        """The patients on the wrong side of y1's cut-off."""
        return int(self.anomalies["wrong_side"].sum())


def latent_features(
    table: pd.DataFrame,
    response: str | Sequence[str] | TimeToEvent,
    profile: Profile = "guarded",
    validate: bool = True,
    *,
    features: Iterable[str] | None = None,
    reference: Level | Sequence[Level] | None = None,
    follow_up: bool = True,
    patient_id: str | None = None,
    rows: RowChoice | None = None,
    count: str | Literal[False] | None = None,
    expected: str | None = None,
    ranks: bool = False,
    seed: int = 0,
) -> LatentFeatures:
    """Join a table's columns into short formulas that separate two classes.

    Args:
        table: A row for each patient, as from `read_table`.
        response: As in `prepare`.
        profile: "guarded", or "published" for the criterion as published.
        validate: Whether to cross-validate, and to refit on shuffled classes.
        features: As in `prepare`.
        reference: As in `prepare`.
        follow_up: As in `prepare`.
        patient_id: As in `prepare`.
        rows: As in `prepare`.
        count: As in `prepare`.
        expected: With a time to an event, a column of expected survival. The event class is then
            those who fell short of it.
        ranks: Whether to replace each number by its rank, which tames extreme values.
        seed: Fixes the random draws.

    Returns:
        The formulas, best first. Their `auc` is cross-validated.

    Example:
        >>> import ceda_core as ceda
        >>> from ceda_core.demos import DEMOS
        >>> cells = DEMOS["breast-cancer"].table().iloc[:, [0, 1, 4, -1]]
        >>> ceda.latent_features(cells, "Diagnosis").auc > 0.9
        True
    """
    prepared = partial(prepare, table, response, reference=reference, follow_up=follow_up)
    prepared = partial(prepared, patient_id=patient_id, rows=rows, count=count)
    cohort = prepared(features)
    unused = [str(name) for name in table.columns if str(name) not in cohort.names]
    if expected is not None and expected not in cohort.names:
        cohort = prepared([*cohort.names, expected])
    for name, column in table.items():
        if str(name) in cohort.names and column.dtype.kind == "f" and np.isinf(column).any():
            raise infinite(str(name))
    result = fit_formulas(cohort, profile, expected, ranks, seed)
    result = replace(result, notes=(*cohort.notes, *result.notes))
    unused = [name for name in unused if name not in (*cohort.response.columns, expected)]
    if unused and features is None:
        note = f"Left out as constant, identifying, or no baseline feature: {listing(unused)}."
        result = replace(result, notes=(note, *result.notes))
    if not validate:
        return result
    return replace(result, validation=validate_formulas(cohort, profile, expected, ranks, seed))


def fit_formulas(
    cohort: Cohort,
    profile: Profile = "guarded",
    expected: str | None = None,
    ranks: bool = False,
    seed: int = 0,
) -> LatentFeatures:
    """The formulas of a cohort, not yet validated."""
    selection = make_selection(cohort, profile, expected, ranks, seed)
    fitted = fit(prepare_numbers(selection, selection.sample), selection.sample, selection.events)
    if not fitted.groups:
        raise CedaError("No column varies enough in these patients. Add a column of measurements.")
    classes = selection.classes
    found = formulas(fitted, cohort.title)
    scores = _scores(fitted, classes.members)
    scores.index = pd.Index(cohort.rows[classes.members], name="position")
    searched = np.searchsorted(classes.members, selection.sample)
    plane = scores.iloc[searched, : min(len(found), 2)].to_numpy()
    compact, lone = _compactness(selection, plane)
    alone = np.isin(np.arange(len(scores)), searched[lone])
    ids = None if cohort.ids is None else cohort.ids[classes.members]
    return LatentFeatures(
        table=_table(found),
        formulas=found,
        classes=classes,
        scores=scores,
        estimate_cut=best_cut(
            scores["R"].to_numpy()[searched], selection.events, selection.guarded
        ),
        compactness=compact,
        anomalies=_anomalies(found[0], scores["y1"], classes, ids, alone),
        notes=selection.notes,
        warnings=selection.warnings,
        ids=ids,
    )


def _table(found: Sequence[Formula]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "name": formula.name,
            "features": tuple(source.column for source in formula.sources),
            "labels": tuple(given.label for given in formula.inputs),
            "weight": formula.chain.weight,
            "threshold": formula.chain.threshold,
            "event_side": "lower" if formula.chain.event_below else "upper",
            "formula": formula_text(formula),
        }
        for formula in found
    )


def _scores(fitted: FormulaFit, patients: NDArray[np.intp]) -> pd.DataFrame:
    values = np.empty((len(fitted.groups), len(patients)))
    for start in range(0, len(patients), _BLOCK):
        work.check()
        inputs = fitted.inputs(patients[start : start + _BLOCK])
        values[:, start : start + _BLOCK] = [group.evaluate(inputs) for group in fitted.groups]
    scores = {f"y{place}": y for place, y in enumerate(values, start=1)}
    chains = [group.chain for group in fitted.groups]
    return pd.DataFrame(scores | {"R": generalized_estimate(chains, list(values))})


def _compactness(
    selection: Selection, plane: Floats
) -> tuple[tuple[float, float, float], NDArray[np.bool_]]:
    """The three figures, and which of the selection's sample are alone in their group."""
    ones, twos = np.split(plane, [selection.events])
    groups = linked_groups(ones, twos), linked_groups(twos, ones)
    first, second = map(compactness, groups)
    overall = float(np.average([first, second], weights=selection.classes.sizes))
    return (first, second, overall), np.concatenate([np.bincount(g)[g] == 1 for g in groups])


def _anomalies(
    formula: Formula, y: pd.Series, classes: Classes, ids: NDArray | None, alone: NDArray[np.bool_]
) -> pd.DataFrame:
    values = y.to_numpy()
    wrong = formula.chain.predicts_event(values) != classes.event
    odd = np.flatnonzero(wrong | alone)
    listed = pd.DataFrame(
        {
            "row": y.index[odd] + 1,
            "id": None if ids is None else ids[odd],
            "class": np.where(classes.event[odd], *classes.names),
            "y1": values[odd],
            "distance": np.abs(values - formula.chain.threshold)[odd] * np.where(wrong[odd], 1, -1),
            "wrong_side": wrong[odd],
            "alone": alone[odd],
        }
    )
    return listed.sort_values("distance", ascending=False, kind="stable", ignore_index=True)

"""A formula away from its cohort: saved as a file, and worked out for new patients."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis.latent.selection import two_classes
from ceda_core.cohort.draft import column_names, make_draft
from ceda_core.cohort.formulas import source_values
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Recipe
from ceda_core.recipe.formula import CategoryScore, Formula, Measurement, Values
from ceda_core.recipe.formula_file import FormulaFile
from ceda_core.text import listing, number_text


class SavedFormula(FormulaFile):
    """A formula's file, which can score a table."""

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each patient's `row` (from 1), `id`, `value`, `side` and any `flags`."""
        choices = {
            source.column: ColumnChoice(
                kind="number" if isinstance(source, Measurement) else "category",
                missing=self.missing.get(source.column),
            )
            for source in self.formula.sources
        }
        # Choices for columns that visits are summarised into would be choices for no column.
        present = set(column_names(table))
        choices = {name: choice for name, choice in choices.items() if name in present}
        draft = make_draft(
            table, Recipe(columns=choices, patient_id=self.patient_id, visits=self.visits)
        )
        if draft.problem is not None:
            raise draft.problem
        patients = draft.patients
        if absent := [s.column for s in self.formula.sources if s.column not in patients.columns]:
            raise CedaError(
                f"The file lacks what the formula needs: {listing(absent)}. "
                "Give its columns exactly these names."
            )
        scored = score(self.formula, source_values(self.formula, patients))
        return pd.DataFrame({"row": patients.rows + 1, "id": draft.ids}).join(scored)


def save_formula(formula: Formula, recipe: Recipe | None = None) -> SavedFormula:
    """Make a formula stand alone, so that it can be stored and used on other patients.

    Args:
        formula: One of the `formulas` of `latent_features`.
        recipe: The recipe that the cohort was built from, if there was one.

    Returns:
        The formula, whose `to_json` gives its text.

    Example:
        >>> import ceda_core as ceda
        >>> from ceda_core.demos import DEMOS
        >>> cells = DEMOS["breast-cancer"].table().iloc[:, [0, 1, 4, -1]]
        >>> found = ceda.latent_features(cells, "Diagnosis", validate=False)
        >>> save_formula(found.formulas[0]).version
        1
    """
    if recipe is None:
        return SavedFormula(formula=formula)

    def with_names(given: Measurement | CategoryScore) -> Measurement | CategoryScore:
        if isinstance(given, Measurement):
            return given
        parts = []
        for part in given.parts:
            names = recipe.column(part.column).level_labels
            renamed = {text: name.strip() for text, name in names.items() if name.strip()}
            parts.append(part.model_copy(update={"renamed": renamed}))
        return CategoryScore(parts=tuple(parts))

    codes = {source.column: recipe.column(source.column).missing for source in formula.sources}
    return SavedFormula(
        formula=formula.model_copy(update={"inputs": tuple(map(with_names, formula.inputs))}),
        missing={name: values for name, values in codes.items() if values is not None},
        patient_id=(recipe.patient_id or None) if recipe.visits else None,
        # New patients have no outcome yet.
        visits=recipe.visits and recipe.visits.model_copy(update={"onset": None}),
    )


def load_formula(text: str | bytes) -> SavedFormula:
    """Read what `SavedFormula.to_json` wrote.

    Args:
        text: The JSON.

    Returns:
        The formula, whose `apply` scores any table that has its columns.

    Example:
        >>> import ceda_core as ceda
        >>> from ceda_core.demos import DEMOS
        >>> cells = DEMOS["breast-cancer"].table().iloc[:, [0, 1, 4, -1]]
        >>> found = ceda.latent_features(cells, "Diagnosis", validate=False)
        >>> saved = ceda.save_formula(found.formulas[0]).to_json()
        >>> len(load_formula(saved).apply(cells))
        569
    """
    return SavedFormula.from_json(text)


def score(formula: Formula, values: Values) -> pd.DataFrame:
    """Each patient's `value`, the `side` that it is on, and `flags` on doubtful inputs."""
    y = formula.evaluate(values)
    flags = np.full(len(y), "", object)
    for marked, text in _doubts(formula, values):
        flags[marked] += np.where(flags[marked] == "", "", " ").astype(object) + text
    return pd.DataFrame({"value": y, "side": formula.sides(y), "flags": flags})


def score_patient(formula: Formula, patient: Mapping[str, float | str]) -> pd.Series:
    """`score` for one patient, given a number or a level for each column."""
    return score(formula, {name: np.array([value]) for name, value in patient.items()}).iloc[0]


def _doubts(formula: Formula, values: Values) -> Iterator[tuple[NDArray[np.bool_], str]]:
    for source in formula.sources:
        x, label = values[source.column], source.label
        if isinstance(source, Measurement):
            yield np.isnan(x), f"{label} is missing, so the training median was used."
            span = f"{number_text(source.low)} to {number_text(source.high)}"
            outside = (x < source.low) | (x > source.high)
            yield outside, f"{label} is outside the training range ({span})."
        else:
            unseen = ~pd.Series(x).isin(list(source.points)).to_numpy()
            counts = "as Other" if source.otherwise else "nothing"
            yield unseen, f"{label} has a level that is not in the formula, which counts {counts}."


def accuracy_in(
    cohort: Cohort, formula: Formula, applied: pd.DataFrame, expected: str | None = None
) -> tuple[int, float, float, float]:
    """Patients, AUC, sensitivity and specificity of what `apply` gave for the cohort's table."""
    from ceda_core.analysis.latent.baselines import accuracy

    classes = two_classes(cohort, expected)
    if set(classes.names) != set(formula.classes):
        raise CedaError(f"Its classes are not those of the formula: {' and '.join(classes.names)}.")
    truth = classes.event == (classes.names == formula.classes)
    y = applied.set_index("row")["value"].reindex(cohort.rows[classes.members] + 1).to_numpy()
    if np.isnan(y).any():
        raise CedaError("Its patients are not read in the same way as the formula's.")
    chain = formula.chain
    return len(y), *accuracy(truth, chain.towards_event(y), chain.predicts_event(y))

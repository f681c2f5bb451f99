"""Work out a latent feature from a table's columns."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.column import Column
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.columns.rows import Patients
from ceda_core.columns.vocabulary import fold
from ceda_core.errors import CedaError
from ceda_core.recipe.derivations import LatentFeature
from ceda_core.recipe.formula import Formula, Measurement, Nominal


def source_values(formula: Formula, patients: Patients) -> dict[str, NDArray]:
    """What `Formula.evaluate` takes."""
    values: dict[str, NDArray] = {}
    for source in formula.sources:
        column = patients.column(source.column)
        if isinstance(source, Measurement):
            if column.kind != "number" or (column.strays and not column.filled):
                raise CedaError(f"The formula needs {column.label} as numbers, which it is not.")
            values[source.column] = column.numbers()
        else:
            values[source.column] = _levels(source, column)
    return values


def spelled_levels(source: Nominal) -> Mapping[str, str]:
    """The level of each text that a file may hold, apart from blanks."""
    own = {level: level for level in source.points if level != MISSING}
    return own | source.renamed


def _levels(source: Nominal, column: Column) -> NDArray[np.object_]:
    exact = spelled_levels(source)
    loose = {fold(text): level for text, level in exact.items()}
    levels = [exact.get(t) or loose.get(fold(t)) or t for t in column.texts()]
    return np.array([*levels, MISSING], object)[column.index]


def latent_feature(spec: LatentFeature, patients: Patients) -> Feature:
    """A formula as a feature with two levels, one for each side of its cut-off."""
    formula = spec.formula
    y = formula.evaluate(source_values(formula, patients))
    event, other = (f"{name} side" for name in formula.classes)
    codes = formula.chain.predicts_event(y).astype(np.uint8)
    return Feature(spec.name, spec.name, (other, event), codes, y)

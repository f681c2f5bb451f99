"""Blood pressure is typed as "120/80". Give each half a column of numbers."""

import re
from dataclasses import replace

import numpy as np

from ceda_core.columns.column import Column, sorted_numbers
from ceda_core.recipe import Recipe

_READING = re.compile(r"(\d{2,3}) ?/ ?(\d{2,3})( ?mm ?hg)?", re.IGNORECASE)


def _halves(column: Column, recipe: Recipe) -> list[Column]:
    if column.kind != "category" or not any(map(_READING.fullmatch, column.values[:5])):
        return []
    found = map(_READING.fullmatch, column.values)
    pairs = np.array([match.group(1, 2) if match else ("nan", "nan") for match in found], float)
    # Visual acuity (20/40) and scores (28/30) have the smaller number first.
    valid = (pairs[:, 0] > pairs[:, 1]) & (pairs[:, 0] >= 50)
    if column.counts[valid].sum() < 0.9 * column.filled:
        return []
    halves = []
    for word, numbers in zip(("systolic", "diastolic"), pairs.T, strict=True):
        name = f"{column.name} ({word})"
        label = recipe.column(name).label or f"{column.label} ({word})"
        index, values = sorted_numbers(column.index, np.where(valid, numbers, np.nan))
        halves.append(Column(name, label, "number", index, values))
    return halves


def with_pressures(columns: dict[str, Column], recipe: Recipe) -> dict[str, Column]:
    """Add the two halves after each column of readings, which they replace as features."""
    result = {}
    for name, column in columns.items():
        halves = [half for half in _halves(column, recipe) if half.name not in columns]
        aside = "Split into systolic and diastolic pressure."
        result[name] = replace(column, aside=aside) if halves else column
        result |= {half.name: half for half in halves}
    return result

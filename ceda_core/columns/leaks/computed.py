"""Predicted probabilities, which a model computed from the other columns.

A sum or a ratio of baseline columns, such as BMI, was known at the start and is left alone. What
marks a model's output is that the others explain its log odds far better than its plain values.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns import names
from ceda_core.columns.column import Column, Floats
from ceda_core.columns.leaks.named import called
from ceda_core.columns.leaks.signs import Marks, Sign, spread_rows
from ceda_core.columns.values import FEW
from ceda_core.text import percent

_ROWS, _TERMS, _TRIED = 1500, 150, 8
_UNEXPLAINED = 0.05
_REASON = "It looks like a predicted probability, computed from other columns."


def predictions(columns: list[Column], events: Marks) -> dict[str, Sign]:
    """The columns that hold a model's risks, as shares or percentages."""
    shaped = [column for column in columns if _could_be_risk(column)]
    if not shaped:
        return {}
    rows = spread_rows(np.arange(len(events)), _ROWS)
    outcome = _standard(events[rows].astype(float))
    numbers = _standard(np.array([_numbers(column, rows) for column in shaped]))
    standard = {column.name: own for column, own in zip(shaped, numbers, strict=True)}
    ties = dict(zip(standard, np.abs(numbers @ outcome) * np.sqrt(len(rows)), strict=True))
    related = [c for c in shaped if ties[c.name] > 2]
    found = {c.name: Sign(_REASON, "suspect") for c in related if called(c, names.PREDICTED)}
    # Shares come before percentages, which any measurement under 100 resembles.
    related.sort(key=lambda column: (column.values[-1] > 1, -ties[column.name]))
    terms = [
        (c.name, term)
        for c in (columns if related else ())
        for term in ([standard[c.name]] if c.name in standard else _terms(c, rows))
    ]
    if not terms:
        return found
    owners = np.array([name for name, _ in terms], object)
    matrix = np.array([term for _, term in terms])
    for column in related[:_TRIED]:
        left = _unexplained(column, rows, matrix, owners != column.name)
        if left is not None:
            counts = f"The other columns explain {percent(1 - left)} of its variation."
            found[column.name] = Sign(_REASON, "suspect", counts)
    return found


def _could_be_risk(column: Column) -> bool:
    if column.kind != "number" or len(column.values) <= FEW:
        return False
    return bool(column.values[0] >= 0 and column.values[-1] <= 100)


def _numbers(column: Column, rows: NDArray[np.intp]) -> Floats:
    """A column's numbers, with the median of its values for a blank."""
    index = column.index.take(rows)
    if column.filled < len(column.index):
        index[index < 0] = len(column.values) // 2
    return column.values.take(index)


def _standard(values: Floats) -> Floats:
    """With mean 0 and length 1 along the last axis."""
    centred = values - values.mean(axis=-1, keepdims=True)
    length = np.sqrt(np.vecdot(centred, centred))[..., None]
    return centred / np.where(length, length, 1)


def _terms(column: Column, rows: NDArray[np.intp]) -> Iterator[Floats]:
    if len(column.values) <= FEW:
        index = column.index[rows]
        yield from (_standard((index == at).astype(float)) for at in np.unique(index)[1:])
    elif column.kind == "number":
        yield _standard(_numbers(column, rows))


def _unexplained(
    column: Column, rows: NDArray[np.intp], terms: Floats, others: Marks
) -> float | None:
    """The share of a prediction's variance that other columns leave, or None if it is none."""
    risk = _numbers(column, rows) / (1 if column.values[-1] <= 1 else 100)
    inner = (column.index[rows] >= 0) & (risk > 0.002) & (risk < 0.998)
    if inner.sum() < 30:
        return None
    risk = risk[inner]
    # Plain and logged values stand for measurements; the rest are logistic and survival models.
    links = risk, np.log(risk), np.log(risk / (1 - risk)), np.log(-np.log1p(-risk))
    targets = np.column_stack([_standard(link) for link in (*links, np.log(-np.log(risk)))])
    # The targets are centred, so the terms need not be.
    spread = np.zeros((len(rows), 2))
    spread[inner] = targets[:, [0, 2]]
    plain_ties, ties = np.abs(terms @ spread).T
    # Another output of the same model would explain the plain values too.
    ties[~others | ((plain_ties > 0.95) & (plain_ties > ties))] = -1
    best = np.argsort(-ties)[: min(_TERMS, len(risk) // 4, int((ties >= 0).sum()))]
    if not len(best):
        return None
    chosen = terms[best][:, inner].T
    chosen = chosen - chosen.mean(axis=0)
    gram = chosen.T @ chosen + 1e-9 * np.eye(len(best))
    errors = targets - chosen @ np.linalg.solve(gram, chosen.T @ targets)
    left = (errors**2).sum(axis=0) * len(risk) / (len(risk) - len(best) - 1)
    modelled = float(left[2:].min())
    # Small shares have log odds like their logarithms, and so do ratios such as BMI.
    plain = left[0] if column.values[-1] <= 1 else left[:2].min()
    return modelled if modelled < min(_UNEXPLAINED, plain / 3) else None

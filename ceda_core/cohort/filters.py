"""Keep only the patients that the user asked for."""

from datetime import date

import numpy as np

from ceda_core.columns.column import Column, require_settled_dates
from ceda_core.columns.feature import MISSING
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import RowFilter
from ceda_core.text import listing


def _number(bound: float | date) -> float:
    return (bound - date(1970, 1, 1)).days if isinstance(bound, date) else bound


def describe(rule: RowFilter, label: str) -> str:
    """Who a filter keeps, in words: "Age is 65 or more"."""
    low, high = (
        f"{bound:.12g}" if isinstance(bound, float) else bound for bound in (rule.low, rule.high)
    )
    conditions = [] if rule.values is None else [" or ".join(listing([v]) for v in rule.values)]
    if low and high:
        conditions.append(f"from {low} to {high}")
    elif low or high:
        conditions.append(f"at least {low}" if low else f"at most {high}")
    return f"{label} is {' and '.join(conditions) or 'known'}"


def _passing(column: Column, rule: RowFilter) -> np.ndarray:
    passes = np.ones(len(column.values), bool)
    if rule.values is not None:
        passes = column.matches(rule.values)
    if rule.low is not None or rule.high is not None:
        if not column.numeric:
            raise CedaError(f"{column.label} holds no numbers, so filter it by its values.")
        require_settled_dates(column)
        values = np.floor(column.values) if column.kind == "date" else column.values
        # A patient with ">60" is not known to have at least 90.
        least, most = values.copy(), values.copy()
        for number, edge in column.edges.items():
            (least if number in column.above else most)[values == number] = edge
        passes &= least >= (-np.inf if rule.low is None else _number(rule.low))
        passes &= most <= (np.inf if rule.high is None else _number(rule.high))
    return np.append(passes, MISSING in (rule.values or ()))[column.index]


def apply_filters(patients: Patients, rules: tuple[RowFilter, ...]) -> Patients:
    """Leave out those who fail a filter. A missing value fails, unless Missing is asked for."""
    for rule in rules:
        column = patients.column(rule.column)
        reason = f"Outside the filter “{describe(rule, column.label)}”"
        patients = patients.drop(~_passing(column, rule), reason)
    return patients

"""Which columns are no features by default, judged without the response."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ceda_core.columns import names, vocabulary
from ceda_core.columns.column import Column
from ceda_core.columns.levels import RARE
from ceda_core.columns.values import FEW

Role = Literal[
    "feature", "response", "identifier", "text", "date", "constant", "design", "outcome", "derived"
]


@dataclass(frozen=True)
class Verdict:
    """A column's role, and why it is not a feature."""

    role: Role
    reason: str = ""
    doubt: str = ""
    """What the user should check about a column that stays a feature."""


def find_patient_id(columns: dict[str, Column]) -> str | None:
    """The column that evidently identifies a patient."""
    for family in (names.PATIENT_ID, names.LIKELY_PATIENT_ID):
        for name, column in columns.items():
            if name not in family:
                continue
            distinct, filled = len(column.values), column.filled
            # A "patient" column of yes and no, or the "study_id" of three pooled trials, is none.
            many = (
                distinct > FEW or filled <= (100 if family is names.PATIENT_ID else 10) * distinct
            )
            answers = distinct <= FEW and vocabulary.no_event(column.texts()) is not None
            if many and distinct > 1 and filled > len(column.index) / 2:  # noqa: SIM102
                if not answers or (distinct > 2 and column.numeric):
                    return name
    return None


def _is_row_number(column: Column) -> bool:
    """Distinct whole numbers that all but fill their range."""
    n = len(column.values)
    if n < 30 or n < len(column.index) or not column.whole:
        return False
    # Ages 18 to 90, once each, fill their range too, but no numbering starts at 18.
    first = column.values[0]
    return (first in (0, 1) or first >= 1000) and column.values[-1] - first < 1.2 * n


def _text_role(column: Column) -> Verdict | None:
    distinct, filled = len(column.values), column.filled
    varied = distinct > filled / 2
    if column.name in names.NOTES and (varied or distinct > FEW):
        return Verdict("text", "Free text.")
    sample = column.values[:: max(distinct // 100, 1)]
    prose = np.mean([text.count(" ") for text in sample]) >= 3
    if varied and prose and distinct > min(FEW, 0.9 * filled):
        return Verdict("text", "Free text.")
    shared = column.counts[column.counts >= RARE].sum()
    if distinct > FEW and (distinct > 0.8 * filled or shared < filled / 20):
        reason = f"{distinct:,} different values in {filled:,} rows: too few patients share one."
        return Verdict("identifier" if distinct == filled else "text", reason)
    return None


def plain_role(column: Column, redcap: bool) -> Verdict | None:
    """Why a column is no feature whatever the response is, or None if it may be one."""
    name, distinct, filled = column.name, len(column.values), column.filled
    if not filled:
        return Verdict("constant", "Empty.")
    if distinct == 1 and filled == len(column.index):
        return Verdict("constant", "The same for every patient.")
    if column.aside:
        return Verdict("derived", column.aside)
    if column.kind == "date":
        return Verdict("date", "A date. It can be the start or end of follow-up.")
    if column.kind == "text":
        return Verdict("text", "Free text.")
    if name in names.PERSONAL and (distinct > 2 or distinct == filled):
        return Verdict("identifier", "A personal detail.")
    named = name in names.IDENTIFIER or name in names.PATIENT_ID
    if named and (column.whole or not column.numeric) and distinct > filled / 2:  # noqa: SIM102
        if name not in names.CODE or distinct == filled:
            return Verdict("identifier", "An identifier.")
    if column.numeric and name in names.SURVEY_DESIGN:
        return Verdict("design", "A sampling weight or survey design variable.")
    form_status = redcap and distinct <= 3 and names.REDCAP_FORM_STATUS.search(name)
    if form_status or name.casefold().startswith("redcap_"):
        return Verdict("design", "REDCap's own record keeping.")
    if not column.numeric:
        return _text_role(column)
    if _is_row_number(column):
        return Verdict("identifier", "A running number, different in every row.")
    return None

"""Which columns are no features by default, judged without the response."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ceda_core.columns import names, vocabulary
from ceda_core.columns.column import Column
from ceda_core.columns.leaks import Sign
from ceda_core.columns.levels import RARE
from ceda_core.columns.values import FEW

Role = Literal[
    "feature", "response", "identifier", "text", "date", "constant", "design", "outcome", "derived"
]
_NUMBERED = names.Pattern(
    r"(.* )?(no|nr|nbr|num|number|n[uú]m[eé]ro|key|mrn|ipp|nhc|dni|cpr|bsn|barcode|accession)",
    r".*(nummer|nr)|(id|identifiant|identificador|n[uú]m[eé]ro|nr) .*",
    "(pa[tcz]ient[ei]?|pacjent|proband|case|fall|subject|sujet|person)( ?id)?",
)
_WEIGHT = re.compile("wt|wgt|weight|gewicht|poids|pond|peso|vikt", re.IGNORECASE)


@dataclass(frozen=True)
class Verdict:
    """A column's role, and why it is not a feature."""

    role: Role
    reason: str = ""
    sign: Sign | None = None
    """What suggests that it was not known at the start, whether or not the user agrees."""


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


def is_row_number(column: Column) -> bool:
    """Distinct whole numbers that all but fill their range."""
    n = len(column.values)
    if n < 30 or n < len(column.index) or not column.whole:
        return False
    # Ages 18 to 90, once each, fill their range too, but no numbering starts at 18.
    first = column.values[0]
    return (first in (0, 1) or first >= 1000) and column.values[-1] - first < 1.2 * n


def is_named_as_id(name: str) -> bool:
    """Whether a name ends as those of identifiers do. The values must still bear it out."""
    return name in names.PATIENT_ID or name in names.IDENTIFIER or name in _NUMBERED


def _is_serial(column: Column) -> bool:
    """Whole numbers that never repeat, and are not spread as a measurement is."""
    values = column.values
    if len(values) < max(20, 0.98 * column.filled) or not column.whole or values[0] < 0:
        return False
    if is_named_as_id(column.name) or column.label in _NUMBERED:
        return True
    # A measurement is rounded, or has about half as many ties as values that differ by 1.
    ties = column.filled - len(values)
    if (values % 10 == 0).mean() > 0.5:
        return False
    if values[0] >= 1000 and (np.diff(values) == 1).sum() >= 16 * (1 + ties):
        return True
    # A measurement thins out towards its ends, so its range is over 4 standard deviations.
    flat = np.ptp(values) < (3.55 + 4 / np.sqrt(len(values))) * values.std()
    even = abs(np.median(values) - (values[0] + values[-1]) / 2) < 0.2 * np.ptp(values)
    one_width = values[0] >= 1e8 and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}")
    return bool(one_width or (flat and even and values[0] >= 1e5))


def _is_sampling_weight(column: Column) -> bool:
    """A weight that no body or baby has: thousands, and widely spread."""
    if column.kind != "number" or len(column.values) <= FEW or column.values[0] < 0:
        return False
    if column.values[-1] < 7000 or not _WEIGHT.search(f"{column.name} {column.label}"):
        return False
    low, high = np.nanquantile(column.numbers(), [0.1, 0.9])
    return bool(high > 5000 and high > 2.5 * low)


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
    if column.numeric and (name in names.SURVEY_DESIGN or _is_sampling_weight(column)):
        return Verdict("design", "A sampling weight or survey design variable.")
    form_status = redcap and distinct <= 3 and names.REDCAP_FORM_STATUS.search(name)
    if form_status or name.casefold().startswith("redcap_"):
        return Verdict("design", "REDCap's own record keeping.")
    if not column.numeric:
        return _text_role(column)
    if is_row_number(column):
        return Verdict("identifier", "A running number, different in every row.")
    if _is_serial(column):
        return Verdict("identifier", "Whole numbers that label the rows, and measure nothing.")
    return None

"""From cells to typed columns: numbers, dates, missing values, levels, roles and leaks."""

from ceda_core.columns.bins import parse_cuts
from ceda_core.columns.column import Note
from ceda_core.columns.dates import DAYS_IN
from ceda_core.columns.evidence.answers import answers_to
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.columns.levels import DEFAULT_BINS
from ceda_core.columns.values import FEW

__all__ = [
    "DAYS_IN",
    "DEFAULT_BINS",
    "FEW",
    "MISSING",
    "Feature",
    "Note",
    "answers_to",
    "parse_cuts",
]

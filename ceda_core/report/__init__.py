"""Results in words and as files."""

from ceda_core.exports import csv_bytes, readable
from ceda_core.report.compose import make_report, within
from ceda_core.report.document import Report
from ceda_core.report.landscape import one_risk, overview
from ceda_core.report.parts import Drawn, Overview, Part, PrintedTable, Prose, Table
from ceda_core.report.reproduce import script
from ceda_core.report.tables.baseline import column_choices

__all__ = [
    "Drawn",
    "Overview",
    "Part",
    "PrintedTable",
    "Prose",
    "Report",
    "Table",
    "column_choices",
    "csv_bytes",
    "make_report",
    "one_risk",
    "overview",
    "readable",
    "script",
    "within",
]

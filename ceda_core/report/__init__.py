"""Results in words and as files."""

from ceda_core.report.compose import make_report, within
from ceda_core.report.document import Report
from ceda_core.report.exports import csv_bytes, readable
from ceda_core.report.figures import Drawn
from ceda_core.report.landscape import one_risk, overview
from ceda_core.report.reproduce import script

__all__ = [
    "Drawn",
    "Report",
    "csv_bytes",
    "make_report",
    "one_risk",
    "overview",
    "readable",
    "script",
    "within",
]

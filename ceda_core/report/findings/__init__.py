"""The results in plain sentences, the same on the Findings page and in a report.

Given a report's `release`, a sentence rests only on counts that its ledger admits.
"""

from ceda_core.report.findings.about_cohort import cautions, overall
from ceda_core.report.findings.about_factors import differences, factors
from ceda_core.report.findings.about_groups import groups, held_out, no_groups
from ceda_core.report.findings.gathered import findings
from ceda_core.report.findings.parts import EvidenceLink, Finding, Picture, Point
from ceda_core.report.findings.searches import (
    HELD_OUT,
    admitted_top,
    check_held_out,
    obstacle,
    top_groups,
)

__all__ = [
    "HELD_OUT",
    "EvidenceLink",
    "Finding",
    "Picture",
    "Point",
    "admitted_top",
    "cautions",
    "check_held_out",
    "differences",
    "factors",
    "findings",
    "groups",
    "held_out",
    "no_groups",
    "obstacle",
    "overall",
    "top_groups",
]

"""The results in plain sentences, the same on the Findings page and in a report.

Given a report's `release`, a sentence rests only on counts that its ledger admits.
"""

from ceda_core.report.findings.about_cohort import cautions, overall
from ceda_core.report.findings.about_factors import differences, factors, remarks, unstated
from ceda_core.report.findings.about_groups import beside_factors, groups, held_out, no_groups
from ceda_core.report.findings.about_treatment import (
    about_arms,
    effect,
    for_whom,
    treatment_methods,
)
from ceda_core.report.findings.gathered import findings
from ceda_core.report.findings.parts import EvidenceLink, Finding, Picture, Point
from ceda_core.report.findings.searches import (
    admitted_top,
    check_held_out,
    check_shown,
    fit_to_lead,
    obstacle,
    top_groups,
)

__all__ = [
    "EvidenceLink",
    "Finding",
    "Picture",
    "Point",
    "about_arms",
    "admitted_top",
    "beside_factors",
    "cautions",
    "check_held_out",
    "check_shown",
    "differences",
    "effect",
    "factors",
    "findings",
    "fit_to_lead",
    "for_whom",
    "groups",
    "held_out",
    "no_groups",
    "obstacle",
    "overall",
    "remarks",
    "top_groups",
    "treatment_methods",
    "unstated",
]

"""The results in plain sentences, the same on the Findings page and in a report.

With a `limit` above 0, no sentence rests on a count from 1 to that limit.
"""

from ceda_core.report.findings.about_cohort import cautions, overall
from ceda_core.report.findings.about_factors import differences, factors
from ceda_core.report.findings.about_groups import groups, held_out, no_groups
from ceda_core.report.findings.parts import Evidence, Finding, Picture, Point, listed
from ceda_core.report.findings.searches import (
    HELD_OUT,
    check_held_out,
    obstacle,
    shown_groups,
    top_groups,
)

__all__ = [
    "HELD_OUT",
    "Evidence",
    "Finding",
    "Picture",
    "Point",
    "cautions",
    "check_held_out",
    "differences",
    "factors",
    "groups",
    "held_out",
    "listed",
    "no_groups",
    "obstacle",
    "overall",
    "shown_groups",
    "top_groups",
]

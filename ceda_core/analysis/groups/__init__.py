"""Which combinations of levels mark high or low risk, and does that hold?"""

from ceda_core.analysis.groups.categories import (
    Groups,
    confirmed_groups,
    group_reliability,
    major_categories,
)
from ceda_core.analysis.groups.codes import MAX_ROW_CE, code_ids, patients_of
from ceda_core.analysis.groups.extremes import highlights
from ceda_core.analysis.groups.holding import HELD_OUT, SPLITS
from ceda_core.analysis.groups.memberships import definitions, shortlist
from ceda_core.analysis.groups.resampling import stability
from ceda_core.analysis.groups.tried import GroupsTried, groups_tried
from ceda_core.analysis.groups.validation import REPLICATED, Validation, replicate, validate

__all__ = [
    "HELD_OUT",
    "MAX_ROW_CE",
    "REPLICATED",
    "SPLITS",
    "Groups",
    "GroupsTried",
    "Validation",
    "code_ids",
    "confirmed_groups",
    "definitions",
    "group_reliability",
    "groups_tried",
    "highlights",
    "major_categories",
    "patients_of",
    "replicate",
    "shortlist",
    "stability",
    "validate",
]

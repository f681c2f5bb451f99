"""When do events happen, and could censoring mislead?"""

from ceda_core.analysis.survival.censoring import censoring_table, rank_censoring
from ceda_core.analysis.survival.curves import Curves, survival_curves
from ceda_core.analysis.survival.endings import follow_up
from ceda_core.analysis.survival.sensitivity import (
    HOLDS,
    HOLDS_IF_ALIKE,
    REVERSES,
    UNKNOWN,
    Sensitivity,
    censoring_sensitivity,
)

__all__ = [
    "HOLDS",
    "HOLDS_IF_ALIKE",
    "REVERSES",
    "UNKNOWN",
    "Curves",
    "Sensitivity",
    "censoring_sensitivity",
    "censoring_table",
    "follow_up",
    "rank_censoring",
    "survival_curves",
]

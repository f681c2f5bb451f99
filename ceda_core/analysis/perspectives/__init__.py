"""Where does the cohort differ, and how?"""

from ceda_core.analysis.perspectives.effects import Effects, effect_across
from ceda_core.analysis.perspectives.panels import Interactions, interactions
from ceda_core.analysis.perspectives.rivals import compare_perspectives
from ceda_core.analysis.perspectives.subcollections import (
    SubcollectionRankings,
    rank_subcollections,
)
from ceda_core.analysis.perspectives.suggestions import Perspectives, perspectives

__all__ = [
    "Effects",
    "Interactions",
    "Perspectives",
    "SubcollectionRankings",
    "compare_perspectives",
    "effect_across",
    "interactions",
    "perspectives",
    "rank_subcollections",
]

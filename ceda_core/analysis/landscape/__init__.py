"""How do the groups fall across patients, and who is like this one?"""

from ceda_core.analysis.landscape.bands import MAX_BANDS
from ceda_core.analysis.landscape.clustering import MAX_BRANCHES, Landscape, landscape
from ceda_core.analysis.landscape.comparison import Panel, side_by_side
from ceda_core.analysis.landscape.outliers import atypical, kinds_of
from ceda_core.analysis.landscape.patient import (
    Finder,
    Profile,
    levels_from,
    levels_of,
    locate,
    patient_codes,
    patient_finder,
)
from ceda_core.analysis.landscape.prediction import predictor
from ceda_core.analysis.landscape.roster import membership_table, with_levels
from ceda_core.analysis.landscape.synthesis import Synthesis, Variable, synthesise

__all__ = [
    "MAX_BANDS",
    "MAX_BRANCHES",
    "Finder",
    "Landscape",
    "Panel",
    "Profile",
    "Synthesis",
    "Variable",
    "atypical",
    "kinds_of",
    "landscape",
    "levels_from",
    "levels_of",
    "locate",
    "membership_table",
    "patient_codes",
    "patient_finder",
    "predictor",
    "side_by_side",
    "synthesise",
    "with_levels",
]

"""Does a treatment work, and for whom?"""

from ceda_core.analysis.treatment.differences import Differences, effect_differences
from ceda_core.analysis.treatment.overall import ArmEffects, Terms, arm_effects
from ceda_core.analysis.treatment.result import TreatmentEffects, treatment_effects
from ceda_core.analysis.treatment.subgroups import risk_bands, subgroup_effects

__all__ = [
    "ArmEffects",
    "Differences",
    "Terms",
    "TreatmentEffects",
    "arm_effects",
    "effect_differences",
    "risk_bands",
    "subgroup_effects",
    "treatment_effects",
]

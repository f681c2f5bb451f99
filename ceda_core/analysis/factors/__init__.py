"""Which features and sets explain the response?"""

from ceda_core.analysis.factors.curve import RiskCurve, has_curve, risk_curve
from ceda_core.analysis.factors.expansion import expand
from ceda_core.analysis.factors.increment import Increments, beyond
from ceda_core.analysis.factors.noise import noise_check
from ceda_core.analysis.factors.pairs import LINKED, Associations, associations, cross_table
from ceda_core.analysis.factors.ranking import Ranking, rank
from ceda_core.analysis.factors.stated import LEADING, Factor, Stated, stated_factors
from ceda_core.analysis.factors.tables import Contingency, contingency

__all__ = [
    "LEADING",
    "LINKED",
    "Associations",
    "Contingency",
    "Factor",
    "Increments",
    "Ranking",
    "RiskCurve",
    "Stated",
    "associations",
    "beyond",
    "contingency",
    "cross_table",
    "expand",
    "has_curve",
    "noise_check",
    "rank",
    "risk_curve",
    "stated_factors",
]

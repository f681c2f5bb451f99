"""What does a conventional model say?"""

from ceda_core.analysis.regression.comparison import (
    BOTH,
    CEDA_ONLY,
    MODEL_ONLY,
    NEITHER,
    Comparison,
    compare,
    compare_parts,
)
from ceda_core.analysis.regression.model import Regression, regress

__all__ = [
    "BOTH",
    "CEDA_ONLY",
    "MODEL_ONLY",
    "NEITHER",
    "Comparison",
    "Regression",
    "compare",
    "compare_parts",
    "regress",
]

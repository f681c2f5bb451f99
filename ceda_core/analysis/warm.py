"""Compiling the numeric loops before anyone waits for them."""

import numpy as np

from ceda_core.analysis.factors.ranking import rank
from ceda_core.analysis.groups.categories import major_categories
from ceda_core.analysis.perspectives.modification import modifiers
from ceda_core.analysis.regression.model import regress
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.columns.ranges import Ordering
from ceda_core.responses.categories.response import CategoryResponse
from ceda_core.responses.times.response import TimeResponse
from ceda_core.stats.latent.grouping import group_columns


def warm_up() -> None:
    """Search a tiny cohort with each type of response, which loads or compiles most kernels."""
    rows = np.arange(160)
    bits = [(rows >> k & 1).astype(np.uint8) for k in range(3)]
    features = (
        *(Feature(f"x{k}", "x", ("0", "1"), codes) for k, codes in enumerate(bits)),
        Feature("x3", "x", ("0", "1", "2"), (rows % 3).astype(np.uint8), ordering=Ordering(3)),
    )
    for response in (
        CategoryResponse("y", ("y",), ("0", "1"), bits[0], (False, True)),
        TimeResponse("y", ("y",), np.where(bits[0], 1.0, 3.0), bits[0], (2.0,)),
    ):
        cohort = Cohort(features, response, rows)
        rank(cohort)
        major_categories(cohort)
        modifiers(cohort)
        rank(cohort.adjusted_for(["x2"]), max_order=1, permutations=0)
        regress(cohort)
    group_columns(np.array(bits, float), events=80, guarded=True, most=len(bits))

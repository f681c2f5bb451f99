"""Small data sets that ship with their recipes, and recipes for well-known public files."""

import pandas as pd

from ceda_core.demos.breast_cancer import BREAST_CANCER
from ceda_core.demos.brfss import BRFSS, is_brfss
from ceda_core.demos.model import Demo, KnownRecipe
from ceda_core.demos.simulated import ALZHEIMER, SIMULATIONS
from ceda_core.demos.surveys import NHANES, NHEFS
from ceda_core.demos.trials import HIDDEN_BENEFIT, INDOMETHACIN

__all__ = ["DEMOS", "Demo", "KnownRecipe", "known_recipe"]

DEMOS: dict[str, Demo] = {
    demo.key: demo
    for demo in (
        NHANES,
        NHEFS,
        INDOMETHACIN,
        BREAST_CANCER,
        ALZHEIMER,
        HIDDEN_BENEFIT,
        *SIMULATIONS,
    )
}


def known_recipe(table: pd.DataFrame) -> KnownRecipe | None:
    """The built-in recipe for this table, if it is a file that CEDA knows."""
    return BRFSS if is_brfss(table) else None

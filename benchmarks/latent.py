"""Latent features: one fit, and validation with its shuffles, on usual, wide and long tables."""

from functools import partial

import numpy as np
import pandas as pd

import ceda_core as ceda
from benchmarks.harness import BRFSS, Row, brfss, seconds
from ceda_core.analysis.latent.features import fit_formulas
from ceda_core.analysis.latent.validation import validate_formulas
from ceda_core.demos import DEMOS


def _wide() -> ceda.Cohort:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2_000, 1_999))).add_prefix("x")
    table["ill"] = table["x0"] + table["x1"] + rng.normal(size=len(table)) > 0
    return ceda.prepare(table, "ill")


def measure() -> list[Row]:
    """The rows without a budget show that time stays bounded."""
    fit = partial(ceda.latent_features, DEMOS["breast-cancer"].table(), "Diagnosis", validate=False)
    fit()
    validated = seconds(partial(fit, validate=True), 1)
    rows = [
        Row("Latent features, 569 × 30: fit", seconds(fit), at_most=0.3),
        Row("Latent features, 569 × 30: fit and validation", validated, at_most=60),
    ]
    cohorts = {
        "333 × 130": ceda.prepare(ceda.read_table(BRFSS.with_name("alzheimer_csf.csv")), "Class"),
        "BRFSS, sampled": brfss(),
        "2,000 × 1,999 simulated, sampled and screened": _wide(),
    }
    for name, cohort in cohorts.items():
        rows.append(Row(f"Latent features, {name}: fit", seconds(partial(fit_formulas, cohort), 1)))
    slowest = seconds(partial(validate_formulas, cohorts["333 × 130"]), 1)
    return [*rows, Row("Latent features, 333 × 130: validation", slowest, at_most=30)]

"""Latent features: short formulas of numeric columns that separate two classes."""

from ceda_core.analysis.latent.features import LatentFeatures, fit_formulas, latent_features
from ceda_core.analysis.latent.saved import (
    SavedFormula,
    accuracy_in,
    load_formula,
    save_formula,
    score_patient,
)
from ceda_core.analysis.latent.validation import (
    FOLDS,
    REPEATS,
    SHUFFLES,
    CrossValidation,
    validate_formulas,
)
from ceda_core.analysis.latent.writing import cells, spreadsheet_formula, steps

__all__ = [
    "FOLDS",
    "REPEATS",
    "SHUFFLES",
    "CrossValidation",
    "LatentFeatures",
    "SavedFormula",
    "accuracy_in",
    "cells",
    "fit_formulas",
    "latent_features",
    "load_formula",
    "save_formula",
    "score_patient",
    "spreadsheet_formula",
    "steps",
    "validate_formulas",
]

"""Categorical Exploratory Data Analysis: subgroup discovery for patient tables."""

from ceda_core.analysis.codes import code_ids
from ceda_core.analysis.expansion import expand
from ceda_core.analysis.groups import major_categories
from ceda_core.analysis.increment import beyond
from ceda_core.analysis.landscape import landscape
from ceda_core.analysis.latent.features import latent_features
from ceda_core.analysis.latent.saved import load_formula, save_formula
from ceda_core.analysis.noise import noise_check
from ceda_core.analysis.ranking import rank
from ceda_core.analysis.tables import contingency
from ceda_core.cohort.build import build, prepare
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import split
from ceda_core.errors import CedaError, LimitError
from ceda_core.intake import read_table
from ceda_core.recipe import Recipe, TimeToEvent

__all__ = [
    "CedaError",
    "Cohort",
    "LimitError",
    "Recipe",
    "TimeToEvent",
    "beyond",
    "build",
    "code_ids",
    "contingency",
    "expand",
    "landscape",
    "latent_features",
    "load_formula",
    "major_categories",
    "noise_check",
    "prepare",
    "rank",
    "read_table",
    "save_formula",
    "split",
]

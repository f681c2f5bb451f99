"""Categorical Exploratory Data Analysis: subgroup discovery for patient tables."""

from ceda_core.analysis.associations import associations, cross_table
from ceda_core.analysis.atypical import atypical
from ceda_core.analysis.censoring import censoring_table, rank_censoring
from ceda_core.analysis.codes import code_ids
from ceda_core.analysis.comparison import compare, compare_parts
from ceda_core.analysis.curves import survival_curves
from ceda_core.analysis.effects import effect_across
from ceda_core.analysis.expansion import expand
from ceda_core.analysis.follow_up import follow_up
from ceda_core.analysis.groups import major_categories
from ceda_core.analysis.increment import beyond
from ceda_core.analysis.interactions import interactions
from ceda_core.analysis.landscape import landscape
from ceda_core.analysis.latent.features import latent_features
from ceda_core.analysis.latent.saved import load_formula, save_formula
from ceda_core.analysis.noise import noise_check
from ceda_core.analysis.patient import patient_codes, patient_finder
from ceda_core.analysis.perspectives import perspectives
from ceda_core.analysis.ranking import rank
from ceda_core.analysis.regression import regress
from ceda_core.analysis.rivals import compare_perspectives
from ceda_core.analysis.sensitivity import censoring_sensitivity
from ceda_core.analysis.side_by_side import side_by_side
from ceda_core.analysis.stability import stability
from ceda_core.analysis.subcollections import rank_subcollections
from ceda_core.analysis.synthesis import synthesise
from ceda_core.analysis.tables import contingency
from ceda_core.analysis.validation import validate
from ceda_core.cohort.build import build, prepare
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import split
from ceda_core.errors import CedaError, LimitError
from ceda_core.intake import read_table
from ceda_core.recipe import Recipe, TimeToEvent
from ceda_core.report.compose import make_report
from ceda_core.report.reproduce import load_recipe, save_recipe

__all__ = [
    "CedaError",
    "Cohort",
    "LimitError",
    "Recipe",
    "TimeToEvent",
    "associations",
    "atypical",
    "beyond",
    "build",
    "censoring_sensitivity",
    "censoring_table",
    "code_ids",
    "compare",
    "compare_parts",
    "compare_perspectives",
    "contingency",
    "cross_table",
    "effect_across",
    "expand",
    "follow_up",
    "interactions",
    "landscape",
    "latent_features",
    "load_formula",
    "load_recipe",
    "major_categories",
    "make_report",
    "noise_check",
    "patient_codes",
    "patient_finder",
    "perspectives",
    "prepare",
    "rank",
    "rank_censoring",
    "rank_subcollections",
    "read_table",
    "regress",
    "save_formula",
    "save_recipe",
    "side_by_side",
    "split",
    "stability",
    "survival_curves",
    "synthesise",
    "validate",
]

"""The public names, which `ceda_core` offers as its own."""

from ceda_core.analysis.factors import (
    associations,
    beyond,
    contingency,
    cross_table,
    expand,
    noise_check,
    rank,
    risk_curve,
)
from ceda_core.analysis.groups import code_ids, major_categories, stability, validate
from ceda_core.analysis.groups.tried import groups_tried
from ceda_core.analysis.landscape import (
    atypical,
    landscape,
    patient_codes,
    patient_finder,
    side_by_side,
    synthesise,
)
from ceda_core.analysis.latent import latent_features, load_formula, save_formula
from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.perspectives import (
    compare_perspectives,
    effect_across,
    interactions,
    perspectives,
    rank_subcollections,
)
from ceda_core.analysis.regression import compare, compare_parts, regress
from ceda_core.analysis.sites import compare_sites, follow_findings
from ceda_core.analysis.survival import (
    censoring_sensitivity,
    censoring_table,
    follow_up,
    rank_censoring,
    survival_curves,
)
from ceda_core.analysis.treatment import treatment_effects
from ceda_core.cohort import Cohort, prepare, prepare_like
from ceda_core.cohort.build import build
from ceda_core.cohort.split import split
from ceda_core.errors import CedaError, LimitError
from ceda_core.intake import read_table
from ceda_core.recipe import Design, Recipe, TimeToEvent, Treatment, load_recipe, save_recipe
from ceda_core.report import make_report
from ceda_core.report.findings import findings

__all__ = [
    "CedaError",
    "Cohort",
    "Design",
    "LimitError",
    "Recipe",
    "SearchOptions",
    "TimeToEvent",
    "Treatment",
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
    "compare_sites",
    "contingency",
    "cross_table",
    "effect_across",
    "expand",
    "findings",
    "follow_findings",
    "follow_up",
    "groups_tried",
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
    "prepare_like",
    "rank",
    "rank_censoring",
    "rank_subcollections",
    "read_table",
    "regress",
    "risk_curve",
    "save_formula",
    "save_recipe",
    "side_by_side",
    "split",
    "stability",
    "survival_curves",
    "synthesise",
    "treatment_effects",
    "validate",
]

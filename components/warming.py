"""The slow results behind a demo's first views, in the order that a visitor meets them."""

from ceda_core.analysis.atypical import atypical
from ceda_core.analysis.codes import code_ids
from ceda_core.analysis.groups import major_categories
from ceda_core.analysis.landscape import landscape
from ceda_core.analysis.memberships import shortlist
from ceda_core.analysis.perspectives import perspectives
from ceda_core.analysis.ranking import rank
from ceda_core.recipe import Recipe
from ceda_core.report import findings
from ceda_core.service.warming import Step
from components.landscape.settings import DEFAULTS, as_options
from components.search import group_options, rank_options


def first_views(recipe: Recipe) -> list[Step]:
    """Findings, Factors, Groups and the landscape, with the options that those pages pass."""
    ranking, groups = rank_options(recipe), group_options(recipe)
    members, columns, whole_picture = as_options(recipe, list(DEFAULTS.values()))
    return [
        Step(rank, ranking),
        Step(major_categories, groups),
        Step(findings.top_groups, groups),
        Step(perspectives, {"seed": recipe.search.seed}, "whole"),
        Step(findings.check_held_out, groups),
        Step(code_ids, ranking),
        Step(shortlist, members),
        Step(landscape, whole_picture),
        Step(atypical, columns),
    ]

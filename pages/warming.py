"""A demo's first views and the slow results behind them, in the order that a visitor meets them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from dash import Dash

from ceda_core.analysis.factors import rank, stated_factors
from ceda_core.analysis.groups import code_ids, confirmed_groups, shortlist
from ceda_core.analysis.landscape import atypical, landscape
from ceda_core.analysis.perspectives import perspectives, rank_subcollections
from ceda_core.analysis.treatment import risk_bands, subgroup_effects
from ceda_core.demos import Demo
from ceda_core.errors import CedaError
from ceda_core.report import findings
from ceda_core.service.warming import Draw, Step
from ceda_core.service.workspace import DEMO
from components.kit.analyses.search import group_options, rank_options
from components.kit.live.area import bodies
from components.kit.live.state import opened
from components.kit.live.view import View
from pages.landscape.settings import DEFAULTS, as_options


def first_views(app: Dash, demo: Demo) -> list[Step | Draw]:
    """Findings, Factors, Perspectives, Groups and the landscape, as those pages first ask."""
    recipe, shape = demo.recipe, list(DEFAULTS.values())
    ranking, groups = rank_options(recipe), group_options(recipe)
    members, columns, whole_picture = as_options(recipe, shape)

    def view(id: str, *values: object) -> Draw:
        return partial(_draw, app, opened(DEMO + demo.key, recipe), id, values)

    side_by_side: list[Step | Draw] = [
        Step(rank_subcollections, {"perspective": recipe.perspective, **ranking}, "whole"),
        view("perspectives-overview", None),
    ]
    arms: list[Step | Draw] = [
        Step(findings.about_arms, groups),
        view("findings-arms"),
        Step(subgroup_effects, {}),
        Step(risk_bands, {"seed": recipe.search.seed}),
    ]
    return [
        *(arms if recipe.treatment else ()),
        Step(rank, ranking),
        Step(stated_factors, ranking),
        Step(confirmed_groups, groups),
        Step(findings.top_groups, groups),
        Step(perspectives, {"seed": recipe.search.seed}, "whole"),
        Step(findings.check_held_out, groups),
        *(view(f"findings-{name}") for name in ("factors", "groups", "differences", "held")),
        view("factors-major"),
        view("factors-ranked", "1", None, False, None),
        *(side_by_side if recipe.perspective else ()),
        view("groups-top"),
        view("groups-list", "0", "any", None),
        Step(shortlist, members),
        Step(landscape, whole_picture),
        Step(atypical, columns),
        view("landscape", None, [], *shape),
        view("landscape-cluster-list", *shape),
        Step(code_ids, ranking),
    ]


def _draw(app: Dash, state: dict[str, Any], id: str, values: Sequence[object]) -> None:
    # A view that a demo cannot show says so to its visitor.
    with app.server.test_request_context(), suppress(CedaError):
        bodies(app)[id](View(state), values)

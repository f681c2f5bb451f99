"""Whether the effect differs at all, by which features, and in which groups."""

from dataclasses import replace
from functools import partial
from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.treatment import (
    ArmEffects,
    Differences,
    arm_effects,
    effect_differences,
    subgroup_effects,
)
from ceda_core.plots.treatment import chance_figure, found_forest
from ceda_core.report import findings
from components.kit.analyses.findings import finding_card
from components.kit.analyses.search import group_options
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.treatment.shared import for_each_arm

MOST_GROUPS = 12


def layout() -> Component:
    """One view, since all of it waits for one search."""
    return live_area("treatment-search")


def _groups(view: View, overall: ArmEffects, found: Differences) -> Component | None:
    def draw(row: Any) -> Any:
        own = found.table[found.table["arm"] == row["arm"]].head(MOST_GROUPS)
        return found_forest(overall.terms, row, own) if len(own) else None

    if found.table.empty:
        return None
    return card(
        "Confirmed groups",
        "Found post hoc. The marker is the effect to expect in new patients, and the ring is the "
        "observed one. A group that seldom returns in four fifths of the patients is fragile.",
        *for_each_arm(view, overall, "treatment-groups", "Confirmed groups", draw),
        actions=[download_button("treatment-groups-csv")],
    )


def _chance(view: View, overall: ArmEffects, found: Differences) -> Component:
    def draw(row: Any) -> Any:
        own = found.tried[found.tried["arm"] == row["arm"]]
        return chance_figure(overall.terms, own) if len(own) else None

    return card(
        "All groups against chance",
        "Each mark is a group; of many, a sample with the strongest. If the effect is the same for "
        "all, every mark stays inside its band in 19 studies of 20.",
        *for_each_arm(view, overall, "chance", "Groups against chance", draw),
    )


def _modifiers(overall: ArmEffects, found: Differences) -> Component:
    least = found.tests["least_p"].max()
    columns = [
        GridColumn("conditions", "Best division of the feature", width=320),
        *([GridColumn("arm", "Arm")] * (len(overall.table) > 1)),
        GridColumn("g", "Strength of evidence (χ²)", partial(text.number, decimals=1)),
        GridColumn("p_value", "p-value", partial(text.shuffled_p, least=least)),
    ]
    return card(
        "Which features change the effect?",
        "Each feature alone, divided where the effect differs most. P-values allow for the whole "
        "search.",
        grid("treatment-modifiers", found.modifiers, columns),
    )


def register(app: Dash) -> None:
    """Add the section's callbacks."""

    @live(app, "treatment-search")
    def show(view: View) -> Any:
        overall = view.result(arm_effects)
        found = view.result(effect_differences, **group_options(view.recipe))
        planned = view.result(subgroup_effects, prespecified_only=True)
        told = replace(findings.for_whom(overall, found, planned), evidence=None)
        cards: list[Any] = [finding_card(told)]
        if len(found.tried):
            cards += [
                _groups(view, overall, found),
                _chance(view, overall, found),
                _modifiers(overall, found),
            ]
        return html.Div(cards, className="findings")

    @download(app, "treatment-groups-csv")
    def save(view: View) -> tuple[str, Content]:
        found = view.result(effect_differences, **group_options(view.recipe))
        return "treatment-groups.csv", summary(view).arms(found.table)

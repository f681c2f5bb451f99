"""Each arm against the control, its curves, and the checks of an exposure."""

from dataclasses import replace
from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core.analysis.survival import survival_curves
from ceda_core.analysis.treatment import ArmEffects, arm_effects
from ceda_core.plots.curves import curves_figure
from ceda_core.plots.treatment import balance_figure, overlap_figure
from ceda_core.report import findings
from components.kit.analyses.findings import finding_card
from components.kit.analyses.pins import pin_button
from components.kit.blocks import card, toolbar
from components.kit.download import Content, download, download_button, summary
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.treatment.shared import for_each_arm


def layout() -> Component:
    """One view, so that a refusal is said once."""
    return live_area("treatment-overall")


def _curves(view: View) -> Component | None:
    arms = view.cohort.study.arms
    if not (arms and view.cohort.response.has_time):
        return None
    chosen: dict[str, Any] = {"features": [arms.feature.name]}
    figure = curves_figure(view.result(survival_curves, **chosen))
    reading = "Each step is an event, and each tick a patient whose follow-up ended without one."
    if not arms.randomised or view.cohort.study.covariates:
        reading += " The curves are as observed, with nothing held equal."
    pin = pin_button(view, "curves", **chosen)
    return card("Curves by arm", reading, graph(figure, "Curves by arm", pin=pin))


def _checks(view: View, overall: ArmEffects) -> list[Component]:
    balance, overlap = overall.balance, overall.overlap
    if balance is None or overlap is None:
        return []
    alike = for_each_arm(
        view,
        overall,
        "balance",
        "Balance",
        lambda row: balance_figure(balance[balance["arm"] == row["arm"]]),
    )
    shared = for_each_arm(
        view,
        overall,
        "overlap",
        "Overlap",
        lambda row: overlap_figure(overall.terms, overlap[overlap["arm"] == row["arm"]]),
    )
    return [
        card(
            "Were the arms made alike?",
            "How far apart they are in each feature. Weights should bring every dot left of the "
            "line.",
            *alike,
        ),
        card(
            "Do the arms overlap?",
            "Patients can be compared only where both arms have some who were as likely to get it.",
            *shared,
        ),
    ]


def register(app: Dash) -> None:
    """Add the section's callbacks."""

    @live(app, "treatment-overall")
    def show(view: View) -> Any:
        overall = view.result(arm_effects)
        told = replace(findings.effect(overall), evidence=None)
        first = finding_card(told, toolbar(download_button("treatment-overall-csv")))
        return html.Div([first, _curves(view), *_checks(view, overall)], className="findings")

    @download(app, "treatment-overall-csv")
    def save(view: View) -> tuple[str, Content]:
        return "treatment-effects.csv", summary(view).arms(view.result(arm_effects).table)

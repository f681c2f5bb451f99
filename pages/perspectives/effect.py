"""One feature's effect across the sub-collections, with a direct test of the difference."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.perspectives import Effects, effect_across
from ceda_core.analysis.searching import ALPHA
from ceda_core.plots.effects import effects_forest
from ceda_core.report.disclosure import noted
from components.kit.analyses import perspective_controls
from components.kit.analyses.perspective_controls import chosen, kept
from components.kit.analyses.pins import pin_across
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.perspectives.overview import ROW

FEATURE = "perspectives-feature"


def layout() -> Component:
    """The section."""
    return card(
        "Does a feature act differently?",
        "Right of the dashed line (▲) the outcome is higher, and left of it (▼) lower; lines are "
        "95% intervals. Go by the test, not by which intervals happen to cross the line.",
        live_area("perspectives-features"),
        live_area("perspectives-effect"),
        actions=[download_button("perspectives-effect-csv")],
    )


def register(app: Dash) -> None:
    """Add the section's callbacks."""

    @live(app, "perspectives-features", kept(FEATURE))
    def picker(view: View, name: str | None) -> Component:
        entries = {f.name: f.label for f in perspective_controls.other_features(view)}
        return perspective_controls.wide_select(
            FEATURE, "Feature", entries, *perspective_controls.usable(view, name)
        )

    @live(app, "perspectives-effect", chosen(FEATURE), chosen(ROW))
    def show(view: View, name: str | None, row: str | None) -> Any:
        if name is None:
            return None
        result, within = _result(view, name, row), perspective_controls.within(view, row)
        pin = pin_across(view, "effects", within, features=perspective_controls.usable(view, name))
        adjusted = f"Adjusted for {text.counted(len(result.adjusted_for), 'other feature')}."
        if covariates := view.whole.study.adjusted_for:
            adjusted += f" They include {covariates}."
        return [
            notice(_verdict(result, len(perspective_controls.other_features(view)))),
            graph(
                effects_forest(result), f"Effect of {result.label} in each sub-collection", pin=pin
            ),
            notice(result.note, tone="warning")
            if result.note
            else html.P(adjusted, className="muted"),
        ]

    @download(app, "perspectives-effect-csv", kept(FEATURE), kept(ROW))
    def save(view: View, name: str | None, row: str | None) -> tuple[str, Content]:
        result = _result(view, name, row)
        return "effects.csv", noted(
            summary(view, whole=True).effects(result),
            within=result.fixed,
            feature=result.label,
            reference=result.reference,
            scale=result.scale,
            adjusted_for=", ".join(result.adjusted_for),
            difference_p=result.p_value,
        )


def _result(view: View, name: str | None, row: str | None) -> Effects:
    return view.result(
        effect_across,
        scope="whole",
        feature=perspective_controls.usable(view, name)[0],
        perspective=view.recipe.perspective,
        within=perspective_controls.within(view, row),
    )


def _verdict(result: Effects, features: int) -> list[Any]:
    """The reader may try every feature, so only a p-value that survives that is called clear."""
    where = f"these sub-collections ({result.fixed})" if result.fixed else "these sub-collections"
    if not text.defined(result.p_value):
        return [f"These data cannot show whether {result.label} differs across {where}."]
    test = f"Direct test on the {result.scale} scale: {text.p_is(result.p_value)}"
    if result.p_value * features <= ALPHA:
        lead, rest = "acts differently", f", which holds even if all {features} features are tried."
    elif result.p_value <= ALPHA:
        lead, rest = "may act differently", f", but trying {features} features often gives as much."
    else:
        lead, rest = "shows no clear difference", ". A small difference may still exist."
    return [html.Strong(f"{result.label} {lead} across {where}. "), test, rest]

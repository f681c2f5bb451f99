"""Single features by their shape: one number's curve, and a wide table's volcano."""

from typing import Any

from dash import ALL, Dash, Input, ctx, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import has_curve, risk_curve
from ceda_core.plots.ranking import curve_figure, volcano_figure
from ceda_core.recipe import Recipe
from components.kit.analyses.pins import pin_button
from components.kit.blocks import button, card
from components.kit.graph import graph
from components.kit.grid import selected_key, selection
from components.kit.live.area import live, live_area
from components.kit.live.edits import edit
from components.kit.live.view import View
from pages.factors.ranked import GRID, current_ranking


def layout() -> list[Component]:
    """The places of two cards, each of which is there only if it applies."""
    return [live_area("factors-curve"), live_area("factors-volcano")]


def register(app: Dash) -> None:
    """Add the cards' callbacks."""

    @live(app, "factors-curve", selection(GRID))
    def show_curve(view: View, rows: Any) -> Component | None:
        cohort, features = view.cohort, (selected_key(rows) or ((),))[0]
        if len(features) != 1 or features[0] not in cohort.names or cohort.study.untestable:
            return None
        if cohort.response.adverse is None or not has_curve(cohort.feature(features[0])):
            return None
        curve = view.result(risk_curve, feature=features[0])
        row, cut = current_ranking(view).row(features), curve.threshold
        confirmed = row is not None and row["role"] == "major"
        actions, note = [], "This feature is not confirmed, so its shape may be chance."
        if confirmed and text.defined(cut) and curve.cuts != (cut,):
            choice = {"factors-cut": features[0].encode().hex(), "at": repr(cut).encode().hex()}
            actions = [button(f"Cut at {text.number_text(cut)} on every page", choice)]
            note = (
                "The threshold was chosen on these patients. Once it is the cut, they will "
                "overstate the difference between its sides."
            )
        return card(
            f"{curve.measure.heading} over {curve.label}",
            "The curve follows the raw values; the tables use the bins.",
            graph(
                curve_figure(curve),
                f"Curve over {curve.label}",
                id="factors-line",
                pin=pin_button(view, "curve", features=features),
            ),
            html.P(note, className="muted") if actions or not (confirmed or view.pending) else None,
            actions=actions,
        )

    @edit(app, Input({"factors-cut": ALL, "at": ALL}, "n_clicks"))
    def adopt(view: View, _clicks: Any) -> Recipe:
        name, cut = (bytes.fromhex(ctx.triggered_id[key]).decode() for key in ("factors-cut", "at"))
        bins = {"cuts": (float(cut),), "binning": None, "bins": None}
        return view.recipe.with_column(name, **bins, level_labels={}, order=())

    @live(app, "factors-volcano")
    def show_volcano(view: View) -> Component | None:
        ranking = current_ranking(view)
        if not ranking.is_wide or ranking.trends.empty or ranking.measure is None:
            return None
        return card(
            "Every feature at once (volcano plot)",
            "Higher is clearer; further out is a larger effect. Of the marked features, about one "
            "in twenty is expected to be chance.",
            graph(
                volcano_figure(ranking),
                "Volcano plot",
                id="factors-volcano-dots",
                pin=pin_button(view, "volcano"),
            ),
        )

"""The heatmap, and the bar that says what is chosen."""

from typing import Any

from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core.analysis.groups import shortlist
from ceda_core.analysis.landscape import MAX_BANDS, Landscape, atypical
from ceda_core.plots.landscape import landscape_figure
from ceda_core.report import landscape as wording
from components.kit.analyses.pins import pin_button
from components.kit.blocks import button, card, toolbar
from components.kit.download import patients_button
from components.kit.feedback import empty_state, link, notice
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.landscape import settings as shared
from pages.landscape.focus import FIGURE, FOCUS, ZOOM_IN, ZOOM_OUT, Focus
from pages.landscape.settings import Controls

MEMBERS_CSV = "landscape-members-csv"


def layout() -> Component:
    """The page's first card."""
    return card(
        "Patients × groups",
        "Patients run down, and groups across. Colour marks who is in a ▲\u00a0higher or a "
        "▼\u00a0lower group.",
        live_area("landscape"),
        actions=[shared.controls()],
    )


def register(app: Dash) -> None:
    """Draw the landscape."""

    @live(app, "landscape", Input(FOCUS, "data"), shared.STRIPS, *shared.INPUTS)
    def show(view: View, stored: Any, strips: list[str] | None, *values: str) -> Any:
        settings, cohort = Controls(view, values), view.cohort
        if note := view.result(shortlist, **settings.groups).note:
            return empty_state(
                "No landscape to draw", note, link("Groups", "/groups"), icon="landscape"
            )
        land, focus = settings.landscape, Focus.of(settings, stored)
        marks = view.result(atypical, **settings.columns).marks
        features = [cohort.feature(name) for name in strips or () if name in cohort.names]
        start, stop = focus.window or (0, cohort.n)
        columns = next((b.columns for b in land.branches if b.name == focus.branch), None)
        figure = landscape_figure(
            land.bands(start, stop, features, marks),
            outline=(focus.chosen[0], focus.chosen[1], columns) if focus.chosen else None,
        )
        shape = {name: settings.all[name] for name in ("order", "clusters", "branches")}
        return [
            _overview(land, focus),
            graph(figure, "Risk landscape", id=FIGURE, pin=pin_button(view, "landscape", **shape)),
            html.Div(_bar(land, focus), id="landscape-chosen", role="status"),
            _footnote(land),
        ]


def _hint(land: Landscape, focus: Focus) -> str:
    start, stop = focus.window or (0, len(land.order))
    if stop - start <= MAX_BANDS:
        return "Each row is one patient. Click one to open them below."
    return "Click a block to describe it, or drag down the picture to zoom in to single patients."


def _overview(land: Landscape, focus: Focus) -> Component:
    """It stays while something is chosen, so that a click does not move the picture."""
    lines = [html.Strong(wording.overview(land)), html.P(_hint(land, focus), className="muted")]
    return html.Div(lines, id="landscape-overview")


def _bar(land: Landscape, focus: Focus) -> Component | None:
    if focus.span is None:
        return None
    if focus.stand_in:
        cluster = land.clusters["cluster"].iloc[land.cluster_at(focus.span[0])]
        lines = [
            html.Strong(f"The new patient would lie here, in cluster {cluster}."),
            html.Span("The framed row is their nearest neighbour.", className="muted"),
        ]
        back = toolbar(button("Show all", ZOOM_OUT, kind="quiet"))
        return html.Div([html.Div(lines), back], id="landscape-bar")
    chosen = land.block(focus.span[0], focus.span[1], focus.branch)
    detail = wording.traits(chosen, 2) if focus.chosen else None
    can_zoom = focus.chosen not in (None, focus.window) and focus.span[1] - focus.span[0] > 1
    actions = toolbar(
        button("Zoom in", ZOOM_IN) if can_zoom else None,
        patients_button(MEMBERS_CSV),
        button("Show all" if focus.window else "Clear", ZOOM_OUT, kind="quiet"),
    )
    lines = [html.Strong(wording.headline(land, chosen)), html.Span(detail, className="muted")]
    return html.Div([html.Div(lines), actions], id="landscape-bar")


def _footnote(land: Landscape) -> Component:
    if len(land.table) == 1:
        return notice(
            "Only one group was confirmed, so patients divide into those in it and the rest."
        )
    rest = ""
    if land.left_out:
        rest = (
            f"Shown are the strongest groups that overlap least; {land.left_out:,} were left out. "
        )
    counts = " and ".join(f"its {noun}" for noun in (*land.measure.tallied.values(), "size"))
    return html.P(
        f"{rest}A line leads down from each column to its name. A fainter band has fewer of its "
        "patients in the group. Beside each cluster is "
        f"the {land.measure.noun} to expect in new patients, with {counts}.",
        className="muted",
    )

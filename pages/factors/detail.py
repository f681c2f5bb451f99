"""One ranked set: its contingency heatmap, its CE-expansion and its null histogram."""

from math import prod
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, State, dcc, html
from dash.development.base_component import Component

from ceda_core.analysis.factors import contingency, expand, noise_check
from ceda_core.analysis.groups import code_ids
from ceda_core.plots.expansion import expansion_figure
from ceda_core.plots.reliability import noise_figure
from ceda_core.plots.tables import contingency_heatmap, crossed_figure
from ceda_core.plots.theme import SERIES
from components.kit.analyses.pins import pin_button
from components.kit.analyses.search import rank_options
from components.kit.blocks import card
from components.kit.choices import about
from components.kit.download import Content, download, download_button, summary
from components.kit.features import feature_options
from components.kit.graph import graph
from components.kit.grid import selected_key, selection
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.factors import dot
from pages.factors.ranked import GRID, current_ranking

ADDED = "factors-added"
BASE = "factors-base"
SUGGESTED, MOST_DOTS = 3, 100


def layout() -> list[Component]:
    """The three cards."""
    cells = dmc.SegmentedControl(
        id="factors-cells",
        data=["Counts", "Row shares"],
        value="Counts",
        size="xs",
    )
    return [
        card(
            "Who has which outcome (contingency table)",
            "Orange and ▲ mean more events or higher values than among all patients, and blue and "
            "▼ the reverse. Colour is stronger where a count is further from expectation.",
            live_area("factors-table"),
            actions=[cells, download_button("factors-table-csv")],
        ),
        card(
            "Where another feature sharpens the outcome (CE-expansion)",
            "Each dot is a group of patients: click one to open it. To its right, another feature "
            "splits it. The lower a dot, the more certain the outcome; ▲ and ▼ give the side, size "
            "the patients, a ring a code-ID.",
            live_area("factors-adding"),
            live_area("factors-expansion"),
            *dot.layout(),
        ),
        card(
            "Could it be chance?",
            "The heaps are what chance gives. A real factor's dashed line lies left of both.",
            live_area("factors-noise"),
        ),
    ]


def _chosen(view: View, rows: Any) -> tuple[str, ...]:
    """The selected set; empty if there is none, or it belongs to an earlier choice of patients."""
    features = (selected_key(rows) or ((),))[0]
    return features if set(features) <= set(view.cohort.names) else ()


def _weakest_last(view: View, features: tuple[str, ...]) -> tuple[str, ...]:
    row = current_ranking(view).row(features)
    if row is None:
        return features
    last = row["weakest"] if isinstance(row["weakest"], str) else row["added"]
    return (*(name for name in features if name != last), last)


def _prompt() -> Component:
    return html.P("Choose a row of the ranking.", className="muted")


def register(app: Dash) -> None:
    """Add the cards' callbacks."""

    @live(app, "factors-table", selection(GRID), Input("factors-cells", "value"))
    def show_table(view: View, rows: Any, cells: str) -> Any:
        if not (features := _chosen(view, rows)):
            return _prompt()
        table = view.result(contingency, features=features)
        figure = contingency_heatmap(table, cells != "Counts")
        row, verdict = current_ranking(view).row(features), None
        if row is not None and isinstance(row["role"], str):
            verdict = html.P(
                [html.Span(row["role"].capitalize(), className="badge"), " ", row["reason"]]
            )
        pin = pin_button(view, "table", features=features, shares=cells != "Counts")
        parts = [verdict, graph(figure, "Contingency table", id="factors-heatmap", pin=pin)]
        if (table.table % 1).to_numpy().any():
            shared = "Counts have decimals because a censored patient is shared among later times."
            parts.append(html.P(shared, className="muted"))
        if crossed := crossed_figure(table):
            pin = pin_button(view, "crossed", features=features)
            parts.insert(
                1, graph(crossed, "One feature by the other", id="factors-crossed", pin=pin)
            )
        return parts

    @download(app, "factors-table-csv", State(GRID, "selectedRows", allow_optional=True))
    def save_table(view: View, rows: Any) -> tuple[str, Content]:
        return "contingency.csv", summary(view).contingency(_chosen(view, rows))

    @live(app, "factors-adding", selection(GRID))
    def show_added(view: View, rows: Any) -> list[Component] | None:
        if not (features := _chosen(view, rows)):
            return None
        ordered = _weakest_last(view, features)
        base = ordered[:-1] or ordered
        suggested = dict.fromkeys(
            [*ordered[len(base) :], *current_ranking(view).partners(base, SUGGESTED)]
        )
        # The plot opens with as many features as leave it readable at a glance.
        names = list(suggested)[:SUGGESTED]
        categories = prod(len(view.cohort.feature(name).levels) for name in base)
        dots = categories * np.cumsum([len(view.cohort.feature(name).levels) for name in names])
        picker = dmc.MultiSelect(
            id=ADDED,
            label="Added features",
            data=feature_options(f for f in view.cohort.features if f.name not in base),
            value=names[: max(int((dots <= MOST_DOTS).sum()), 1)],
            maxValues=len(SERIES),
            **about(features),
            searchable=True,
            size="xs",
        )
        # The plot follows these two and not the row, or it would first be drawn with old choices.
        return [picker, dcc.Store(id=BASE, data=list(base))]

    expanded = Input(BASE, "data", allow_optional=True), Input(ADDED, "value", allow_optional=True)
    dot.register(app, *expanded)

    @live(app, "factors-expansion", *expanded)
    def show_expansion(view: View, base: list[str] | None, added: list[str] | None) -> Any:
        cohort = view.cohort
        if not base or not set(base) <= set(cohort.names):
            return _prompt()
        added = [name for name in added or [] if name in cohort.names and name not in base]
        result = view.result(expand, features=base, added=added)
        testable = cohort.response.adverse is not None and not (
            cohort.study.untestable or cohort.study.covariates or cohort.response.sampling
        )
        codes = view.partial(code_ids, **rank_options(view.recipe)) if testable else None
        figure = expansion_figure(result, codes.table if codes else None)
        pin = pin_button(view, "expansion", features=base, added=added)
        return graph(figure, "CE-expansion", id=dot.FIGURE, pin=pin)

    @live(app, "factors-noise", selection(GRID))
    def show_noise(view: View, rows: Any) -> Component:
        if not (features := _chosen(view, rows)):
            return _prompt()
        ordered = _weakest_last(view, features)
        check = view.result(noise_check, features=ordered, seed=view.recipe.search.seed)
        return graph(
            noise_figure(check),
            "Null histogram",
            id="factors-null",
            pin=pin_button(view, "noise", features=ordered),
        )

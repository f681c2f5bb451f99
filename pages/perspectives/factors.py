"""The factors of each sub-collection: their drops, their ranks and the major ones."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core.analysis.perspectives import SubcollectionRankings
from ceda_core.plots.perspectives import MAX_FEATURES, drops_heatmap, ranks_figure
from components.kit.analyses import perspective_controls
from components.kit.analyses.pins import pin_across
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.perspectives.overview import ROW, factor_names, searched

UNITS = ["Share explained", "Adjusted drop"]
COLUMNS = [
    GridColumn("title", "Sub-collection", width=220),
    GridColumn("n", "Patients", width=90),
    GridColumn("found", "Major factors and interactions (×), strongest first", width=520),
]


def layout() -> Component:
    """The section."""
    unit = dmc.SegmentedControl(id="perspectives-unit", data=UNITS, value=UNITS[0], size="xs")
    return card(
        "What explains the outcome in each?",
        "Stronger colour explains more, and ● marks a feature that, taken alone, beats chance. A "
        "missing ● may only mean fewer patients: “One feature's effect” tests for a difference.",
        live_area("perspectives-factors"),
        actions=[unit, download_button("perspectives-drops-csv")],
    )


def register(app: Dash) -> None:
    """Add the section's callbacks."""

    @live(
        app,
        "perspectives-factors",
        Input("perspectives-unit", "value"),
        perspective_controls.chosen(ROW),
    )
    def show(view: View, unit: str, row: str | None) -> Any:
        if (result := searched(view)) is None:
            return None
        within, shares = perspective_controls.within(view, row), unit == UNITS[0]
        # All sub-collections are searched together, and the row is picked afterwards.
        pins = [
            pin_across(view, "drops", {}, options=within, shares=shares),
            pin_across(view, "ranks", {}, options=within),
        ]
        return [*_figures(result.row(within), shares, pins), *_majors(result.row(within))]

    @download(app, "perspectives-drops-csv")
    def save(view: View) -> tuple[str, Content]:
        result = searched(view)
        assert result is not None
        titles = list(map(result.title, result.drops["levels"]))
        # A drop over its share is the sub-collection's entropy, which may rest on a small count.
        table = result.drops.assign(levels=titles).drop(columns="share")
        return "drops-by-sub-collection.csv", summary(view, whole=True).uncounted(table)


def _figures(result: SubcollectionRankings, shares: bool, pins: list[Component]) -> list[Any]:
    if result.drops.empty:
        reason = "None of these sub-collections can be searched. Try a coarser perspective."
        return [notice(reason)] if result.table["done"].all() else []
    features = result.drops["feature"].nunique()
    cut = f"The leading {MAX_FEATURES} of {features:,} features are drawn; the download has all."
    return [
        graph(drops_heatmap(result, shares), "Adjusted drops in each sub-collection", pin=pins[0]),
        html.P(cut, className="muted") if features > MAX_FEATURES else None,
        html.H3("How the ranks shift"),
        html.P(
            "Lines that cross show features changing places. A hollow marker is not clearly "
            "beyond chance there, so its rank says little.",
            className="muted",
        ),
        graph(ranks_figure(result), "Ranks in each sub-collection", pin=pins[1]),
    ]


def _majors(result: SubcollectionRankings) -> list[Component]:
    table = result.table
    found = [
        row["note"]
        or ", ".join(factor_names(result, row["factors"]))
        or ("None beats chance." if row["done"] else "Searching…")
        for row in table.to_dict("records")
    ]
    shown = table.assign(title=list(map(result.title, table["levels"])), found=found)
    return [
        html.H3("Major factors in each"),
        html.P(
            "All sub-collections share one 5% chance of a false finding, so the Factors page may "
            "list more for any one of them.",
            className="muted",
        ),
        grid("perspectives-majors", shown, COLUMNS, page_size=20),
    ]

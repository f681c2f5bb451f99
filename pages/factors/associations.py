"""Associations among features: a section with a network, a heatmap and one pair's table."""

from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import LINKED, Associations, associations, cross_table
from ceda_core.plots.associations import cross_heatmap, drawable, mce_heatmap, network_figure
from components.kit.analyses.pins import pin_button
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import empty_state, notice
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid, selection
from components.kit.live.area import live, live_area
from components.kit.live.view import View

MAX_DRAWN = 150
"""Features in one figure."""
NEIGHBOURS = 25
PAIR = "associations-chosen"
"""Holds the `pair` of features whose table is open."""
COLUMNS = [
    GridColumn("pair", "Features", width=420),
    GridColumn("mce", "Distance (MCE)", help="0 if each fixes the other, 1 if they are unrelated"),
    GridColumn(
        "p_value", "p-value", text.p_value, help="Against independence, for all pairs tried"
    ),
]


def layout() -> Component:
    """The section. It computes nothing until it is in the page."""
    threshold = dmc.Slider(
        id="associations-threshold",
        min=0.5,
        max=1,
        step=0.005,
        precision=3,
        value=LINKED,
        marks=[{"value": mark, "label": f"{mark:g}"} for mark in (0.5, 0.6, 0.7, 0.8, 0.9, LINKED)],
        thumbLabel="Link features up to this MCE",
        w=300,
        mb=18,
    )
    slider = html.Div(
        [html.Span("Link features up to this MCE", className="picker-label"), threshold]
    )
    network = card(
        "Which features go together?",
        "Linked features share information, so one may partly stand in for the other. "
        "Thicker links are closer (MCE 0 is closest, 1 unrelated). Click one for its table.",
        live_area("associations-network"),
        actions=[slider],
    )
    heatmap = card(
        "Every pair (mutual conditional entropy, MCE)",
        "Stronger colour is closer: MCE is 0 if two features fix each other and 1 if unrelated. "
        "Columns are in the rows' order, so blocks are families. Click a cell for its table.",
        live_area("associations-heatmap"),
    )
    pairs = card(
        "Closest pairs",
        "Choose a row, with a click or Enter, for the pair's table.",
        live_area("associations-pairs"),
        actions=[download_button("associations-csv")],
    )
    dialog = dmc.Modal(
        live_area("associations-table"),
        id="associations-dialog",
        title="How two features go together",
        size="min(60rem, 95vw)",
        closeButtonProps={"aria-label": "Close"},
    )
    return html.Div([network, heatmap, pairs, dialog, dcc.Store(PAIR)], className="page")


def register(app: Dash) -> None:
    """Add the section's callbacks."""
    live(app, "associations-network", Input("associations-threshold", "value"))(_network)
    centre = Input("associations-centre", "value", allow_optional=True)
    live(app, "associations-heatmap", centre)(_heatmap)
    live(app, "associations-pairs")(_pairs)
    live(app, "associations-table", Input(PAIR, "data"))(_table)
    app.clientside_callback(
        ClientsideFunction("associations", "open"),
        Output(PAIR, "data"),
        Output("associations-dialog", "opened"),
        Input("associations-links", "clickData", allow_optional=True),
        Input("associations-cells", "clickData", allow_optional=True),
        selection("associations-grid"),
        State("associations-links", "figure", allow_optional=True),
        State("associations-cells", "figure", allow_optional=True),
        prevent_initial_call=True,
    )

    @download(app, "associations-csv")
    def save(view: View) -> tuple[str, Content]:
        return "associations.csv", summary(view).uncounted(view.result(associations).table)


def _network(view: View, threshold: float) -> Any:
    result = view.result(associations)
    links = result.links(threshold)
    if links.empty:
        sentence = f"No pair is closer than chance with an MCE of {threshold:g} or less."
        advice = " Move the slider to the right." if len(result.links(1)) else ""
        return empty_state("No links", sentence + advice)
    shown = drawable(links)
    summary = f"{text.counted(len(links), 'link')} at MCE {threshold:g} or less"
    if len(shown) < len(links):
        summary += f"; the closest {len(shown)} are drawn"
    if view.cohort.response.sampling:
        summary += ". Pairs are not tested under a design, so a weak link may be chance"
    elif not view.cohort.study.untestable:
        summary += ". Pairs that chance could explain are not linked"
    figure = network_figure(result, shown).update_layout(meta={"names": list(result.matrix.index)})
    return [
        html.P(f"{summary}.", className="muted"),
        graph(
            figure,
            "Network of associated features",
            id="associations-links",
            pin=pin_button(view, "network", options={"threshold": threshold}),
        ),
    ]


def _heatmap(view: View, centre: str | None) -> Any:
    result = view.result(associations)
    centre = centre if centre in result.matrix.index else None
    names = result.closest(NEIGHBOURS if centre else MAX_DRAWN, centre)
    figure = mce_heatmap(result, names).update_layout(meta={"names": names})
    shown = {"most": len(names)} | ({"centre": centre} if centre else {})
    pin = pin_button(view, "associations", options=shown)
    constant = ", ".join(result.labels[name] for name in result.constant)
    return [
        _centre_picker(result, centre) if len(result.matrix) > NEIGHBOURS else None,
        graph(figure, "MCE of every pair of features", id="associations-cells", pin=pin),
        notice(f"Left out, being the same for all these patients: {constant}.")
        if constant
        else None,
    ]


def _centre_picker(result: Associations, centre: str | None) -> Component:
    count = len(result.matrix)
    everything = "All" if count <= MAX_DRAWN else f"The {MAX_DRAWN} most closely linked of"
    return dmc.Select(
        id="associations-centre",
        label=f"Show only the {NEIGHBOURS} features closest to",
        placeholder=f"{everything} {count:,} features",
        data=[{"value": n, "label": t} for n, t in result.labels.items() if n in result.matrix],
        value=centre,
        searchable=True,
        clearable=True,
        clearButtonProps={"aria-label": "Show all features"},
        size="xs",
        maw=360,
    )


def _pairs(view: View) -> Component:
    result = view.result(associations)
    pair = [" and ".join(result.labels[n] for n in names) for names in result.table["features"]]
    return grid("associations-grid", result.table.assign(pair=pair), COLUMNS, key=["features"])


def _table(view: View, opened: dict[str, Any] | None) -> Any:
    if not opened:
        return None
    pair = opened["pair"]
    matrix, table = view.result(associations).matrix, view.result(cross_table, features=pair)
    if not set(pair) <= set(matrix.index):
        return None
    name = " and ".join(table.labels)
    reading = (
        f"MCE {text.number(matrix[pair[0]][pair[1]])}. Each cell gives patients and "
        "their share of the row. Rows look alike if the features are unrelated."
    )
    return [
        html.H3(name),
        html.P(reading, className="muted"),
        graph(cross_heatmap(table), name, pin=pin_button(view, "cross", features=pair)),
    ]

"""The confirmed groups, and the reliability of the chosen one."""

from typing import Any

from dash import Dash, Input, State, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import stated_factors
from ceda_core.analysis.groups import Groups, confirmed_groups, group_reliability, groups_tried
from ceda_core.plots import theme
from ceda_core.plots.forest import groups_forest
from ceda_core.plots.reliability import overlap_figure
from ceda_core.plots.tried import MOST_MARKED, tried_figure
from ceda_core.report.findings import beside_factors, top_groups
from components.kit.analyses.group_columns import GROUP, risk_columns, worded
from components.kit.analyses.pins import pin_button
from components.kit.analyses.search import group_options, order_notice, rank_options
from components.kit.analyses.variants import folded_variants
from components.kit.blocks import card, toolbar
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import empty_state, notice
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid, selected_key, selection
from components.kit.live.area import live, live_area
from components.kit.live.later import added_later
from components.kit.live.view import View
from components.kit.selects import segments

GRID = "groups-grid"
KEY = ["features", "levels"]
MOST_ROWS = 1500

_DIRECTION = GridColumn("sign", "Direction", tone="direction", width=125)
_OVERLAP = GridColumn(
    "overlap", "Overlap", text.number, help="Of the two distributions below.", width=75
)
_P_VALUE = GridColumn("p_value", "p-value", shown="p_text", width=75)
_SIGNS = {"+": "▲ Higher", "-": "▼ Lower", "mix": "◆ Other mix"}


def layout() -> list[Component]:
    """The cards."""
    orders = {"0": "All", "1": "1 condition", "2": "2 conditions", "3": "3 conditions"}
    signs = {"any": "Any direction", **_SIGNS}
    filters = segments("groups-order", orders), segments("groups-sign", signs)
    return [
        card(
            "The leading groups",
            "What to expect in new patients. “Returns” is how often a search of four fifths of "
            "the patients would find the group again.",
            live_area("groups-top"),
            actions=[live_area("groups-search")],
        ),
        card(
            "All confirmed groups",
            "Strongest evidence first. “Other mix” means that the kind or timing of outcomes "
            "differs, in no one direction. Choose a row to see how reliable it is.",
            toolbar(*filters),
            live_area("groups-list"),
            actions=[download_button("groups-csv")],
        ),
        added_later(
            "groups-deeper",
            card(
                "How reliable is this group?",
                "The less the two heaps overlap, the more surely the group's uncertainty differs "
                "from everyone's. A share that mirrors everyone's (80% against 20%) overlaps all "
                "the same.",
                live_area("groups-reliability"),
            ),
            card(
                "Every group tried",
                "Grey shows all the groups, and is stronger where there are more. Chance alone "
                "fills the band, which is wider for groups of more conditions.",
                live_area("groups-tried"),
            ),
            height=1050,
        ),
    ]


def _groups(view: View) -> Groups:
    return view.result(confirmed_groups, **group_options(view.recipe))


def register(app: Dash) -> None:
    """Add the cards' callbacks."""

    @live(app, "groups-top")
    def show_top(view: View) -> list[Any]:
        groups = _groups(view)
        parts: list[Any] = [order_notice(view)]
        if groups.rule != "adjusted":
            parts.append(notice(_UNADJUSTED, tone="warning"))
        if groups.table.empty:
            return [*parts, empty_state("No group is confirmed", groups.note or "", icon="groups")]
        found = groups.table["direction"].value_counts()
        words = (groups.measure.side(True), groups.measure.side(False), "another mix of outcomes")
        counts = [f"{found[d]:,} of {w}" for d, w in zip(_SIGNS, words, strict=True) if d in found]
        parts.append(html.P(f"Confirmed among {groups.tried:,} groups tried: {', '.join(counts)}."))
        if groups.adjusted_for:
            parts.append(
                html.P(f"Higher and lower are among patients alike in {groups.adjusted_for}.")
            )
        stated = view.result(stated_factors, **rank_options(view.recipe))
        top = view.result(top_groups, **group_options(view.recipe))
        if len(top):
            figure = groups_forest(top, groups.overall.risk[0], groups.measure)
            pin = pin_button(view, "groups")
            parts.append(graph(figure, "The leading groups", id="groups-forest", pin=pin))
            parts.append(folded_variants(groups, top))
        lines = beside_factors(groups, top, stated)
        return [*parts, *(html.P(line, className="muted") for line in lines)]

    @live(
        app,
        "groups-list",
        Input("groups-order", "value"),
        Input("groups-sign", "value"),
        State(GRID, "selectedRows", allow_optional=True),
    )
    def show_list(view: View, order: str, sign: str, chosen: Any) -> list[Any]:
        groups = _groups(view)
        table = groups.table
        table = table[(table["order"] == int(order)) | (order == "0")]
        table = table[(table["direction"] == sign) | (sign == "any")]
        signs = _SIGNS | {
            d: f"{theme.DIRECTION_MARKS[d]} {groups.measure.direction(d)}" for d in "+-"
        }
        rows = worded(table.head(MOST_ROWS), groups.measure).assign(
            sign=lambda t: t["direction"].map(signs),
            p_text=lambda t: [text.shuffled_p(p, groups.least_p) for p in t["p_value"]],
        )
        keys = list(zip(rows["features"], rows["levels"], strict=True))
        selected = selected_key(chosen) if selected_key(chosen) in keys else next(iter(keys), None)
        # Only the published rules go by the overlap.
        overlap = [_OVERLAP] if groups.rule != "adjusted" and table["overlap"].count() else []
        columns = [
            GROUP,
            _DIRECTION,
            *risk_columns(groups.table, groups.measure),
            *overlap,
            _P_VALUE,
        ]
        rest = f"The strongest {MOST_ROWS:,} of {len(table):,} are listed; the download has all."
        return [
            grid(
                GRID, rows, columns, key=KEY, selected=selected, empty="No such group is confirmed."
            ),
            html.P(rest, className="muted") if len(table) > MOST_ROWS else None,
        ]

    @live(app, "groups-reliability", selection(GRID))
    def show_reliability(view: View, chosen: Any) -> Any:
        key, table = selected_key(chosen), _groups(view).table
        row = next((r for r in table.itertuples() if (r.features, r.levels) == key), None)
        if row is None:
            return html.P("Choose a group in the table.", className="muted")
        return _reliability(view, row)

    @live(app, "groups-tried")
    def show_tried(view: View) -> Component:
        options = group_options(view.recipe)
        tried = view.result(groups_tried, **options)
        figure = tried_figure(tried, view.result(top_groups, **options))
        caption = (
            f"{text.counted(tried.groups.tried, 'group')}. Up to {MOST_MARKED // 2} confirmed ones "
            "are marked in each direction. One outside the band is not confirmed if it has a "
            "needless condition, and a half of a steady trend can be confirmed inside it."
        )
        if tried.band.empty:
            caption = (
                f"{text.counted(tried.groups.tried, 'group')}. There is no band, because under "
                "this design chance depends on a group's weights and clusters as well as its size."
            )
        return graph(
            figure,
            "Every group tried",
            id="groups-all",
            caption=caption,
            pin=pin_button(view, "tried"),
        )

    @download(app, "groups-csv")
    def save(view: View) -> tuple[str, Content]:
        return "groups.csv", summary(view).groups(_groups(view).table)


def _reliability(view: View, row: Any) -> list[Component]:
    seed = view.recipe.search.seed
    test = view.result(group_reliability, features=row.features, levels=row.levels, seed=seed)
    return [
        html.P([html.Strong(" + ".join(row.conditions)), f". Overlap {text.number(test.error)}."]),
        graph(
            overlap_figure(test, row.direction),
            "Alternative and null distributions",
            id="groups-overlap",
            pin=pin_button(view, "reliability", features=row.features, levels=row.levels),
        ),
    ]


_UNADJUSTED = (
    "The published rules do not allow for the many groups tried, so some of these may be chance, "
    "and they can miss a group whose uncertainty is the same as everyone's."
)

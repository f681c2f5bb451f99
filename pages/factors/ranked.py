"""The ranked tables of feature sets."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import Dash, Input, State
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import Ranking, rank
from ceda_core.analysis.searching import ALPHA
from components.kit.analyses.search import ORDERS, rank_options
from components.kit.blocks import card, toolbar
from components.kit.download import Content, download, download_button, summary
from components.kit.features import offer_features
from components.kit.grid import GridColumn, grid, selected_key
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.selects import segments

GRID = "factors-grid"
MOST_ROWS = 1500
_DIRECTION = "By its trend, threshold or highest level, with only the covariates held equal."


def entropy_text(value: float) -> str:
    """An entropy or a drop, as the page's tables show it."""
    return text.number(value, 5) if text.defined(value) else "–"


def _ratio(value: float) -> str:
    return text.number(value, 1) if text.defined(value) else "–"


_SET = GridColumn("name", "Features", width=230)
_ADJUSTED = GridColumn(
    "adjusted_drop",
    "Beyond chance (adjusted drop)",
    entropy_text,
    help="The CE-drop minus its mean under shuffled responses. The table is sorted by it.",
    width=140,
)
_SHARE = GridColumn(
    "share",
    "Share explained",
    lambda share: text.percent(share) if text.defined(share) else "–",
    help="Of the uncertainty, beyond chance. The grey end of a bar is what chance would explain.",
    bar=("bar", "whole_bar"),
    width=150,
)
_RAW = [
    GridColumn(
        "ce",
        "Uncertainty left (CE)",
        entropy_text,
        help="Conditional entropy; lower is better.",
        width=105,
    ),
    GridColumn(
        "ce_drop",
        "Removed (CE-drop)",
        entropy_text,
        help="H minus CE. It favours many categories.",
        width=90,
    ),
    GridColumn(
        "sce_drop",
        "Last step (SCE-drop)",
        entropy_text,
        help="The gain over the best subset.",
        width=95,
    ),
]
_P = GridColumn("p_value", "p-value", shown="p_text", help="Allows for every set tried.", width=75)
_Q = GridColumn("q_value", "q-value", text.p_value, help="The false discovery rate.", width=75)
_ROLE = GridColumn("verdict", "Role", help="Open a row to see the reason.", width=100)
_PUBLISHED = [
    GridColumn("ecological", "Ecological effect", entropy_text, help="Above 0 for pure noise too."),
    GridColumn("interacting", "SCE-drop ÷ own drop", _ratio, help="Above 3 for pure noise too."),
]


def layout() -> Component:
    """The card."""
    controls = toolbar(
        segments("factors-order", {**ORDERS, 0: "All"}),
        dmc.Select(
            id="factors-member",
            value=None,
            placeholder="With any feature",
            searchable=True,
            clearable=True,
            clearButtonProps={"aria-label": "Clear"},
            size="xs",
            w=200,
            **{"aria-label": "Only sets with this feature"},
        ),
        dmc.Switch(
            id="factors-raw",
            label="Ecological and interacting effects",
            checked=False,
            mb=6,
            size="xs",
        ),
    )
    return card(
        "Ranking",
        "Each row is judged alone, so a major one may repeat a stronger one. Choose a row to see "
        "its table and plots below.",
        controls,
        live_area("factors-ranked"),
        actions=[download_button("factors-csv", "Download all sets")],
    )


def current_ranking(view: View) -> Ranking:
    """The ranking or, while its shuffles run, the raw figures."""
    options = rank_options(view.recipe)
    return view.partial(rank, **options) or view.result(rank, **options, permutations=0)


def register(app: Dash) -> None:
    """Add the card's callbacks."""

    offer_features(app, "factors-member", searched=True)

    @live(
        app,
        "factors-ranked",
        Input("factors-order", "value"),
        Input("factors-member", "value"),
        Input("factors-raw", "checked"),
        State(GRID, "selectedRows", allow_optional=True),
    )
    def show(view: View, order: str, member: str | None, raw: bool, chosen: Any) -> list[Any]:
        ranking = current_ranking(view)
        table = ranking.table
        if order != "0":
            table = table[table["order"] == int(order)]
        if member in ranking.labels:
            table = table.loc[[member in features for features in table["features"]]]
        rows = _shown(view, ranking, table.head(MOST_ROWS))
        selected = selected_key(chosen)
        if not selected or selected[0] not in set(rows["features"]):
            # The top raw row may not stay on top, so nothing opens by itself until the end.
            selected = None if view.pending or rows.empty else (rows["features"].iloc[0],)
        # For a single feature the last step is the whole drop, and gives way to its direction.
        lead, figures, tests = [_SET, _SHARE], _RAW, [_P, _ROLE]
        if order == "1":
            figures, tests = _RAW[:2], [_P, *[_Q] * ranking.is_wide, _ROLE]
            if ranking.measure:
                title = f"{ranking.measure.direction('+')} at"
                lead.append(GridColumn("direction", title, help=_DIRECTION, width=130))
        columns = [*lead, _ADJUSTED, *figures, *(_PUBLISHED if raw else []), *tests]
        empty = f"The search stops at {ORDERS[ranking.max_order].lower()}."
        return [
            grid(
                GRID, rows, columns, key=["features"], selected=selected, page_size=10, empty=empty
            ),
            dmc.Text(_footnote(ranking, len(table)), className="muted"),
        ]

    @download(app, "factors-csv")
    def save(view: View) -> tuple[str, Content]:
        return "ranking.csv", summary(view).uncounted(
            view.result(rank, **rank_options(view.recipe)).table
        )


def _direction(view: View, ranking: Ranking, row: Any) -> str:
    """Where a feature's outcome is the higher, unless that may be chance."""
    if row.order > 1 or not (row.role == "major" or (ranking.is_wide and row.q_value <= ALPHA)):
        return ""
    [name] = row.features
    if name not in ranking.trends.index or (trend := ranking.trends.loc[name])["own_p"] > 0.01:
        return "Some levels" if ranking.adjusted_for else _highest(view, name)
    feature = view.cohort.feature(name)
    if feature.ordering and feature.values is not None and feature.ordering.edges:
        return "Higher values" if trend["rises"] else "Lower values"
    return feature.levels[(feature.ordering.steps - 1 if feature.ordering else 1) * trend["rises"]]


def _highest(view: View, name: str) -> str:
    """By the lower end of its interval, so that a few patients do not decide."""
    feature = view.cohort.feature(name)
    risks = view.cohort.response.risks(feature.codes, len(feature.levels))
    return feature.levels[np.nan_to_num(risks.low, nan=-np.inf).argmax()]


def _shown(view: View, ranking: Ranking, table: pd.DataFrame) -> pd.DataFrame:
    untested, longest = "testing…" if view.pending else "not tested", table["ce_drop"].max() or 1
    beyond = table["adjusted_drop"].clip(0)
    return table.assign(
        share=beyond / ranking.entropy,
        bar=beyond.fillna(0) / longest,
        whole_bar=table["ce_drop"] / longest,
        direction=[_direction(view, ranking, row) for row in table.itertuples()],
        name=[ranking.name(features) for features in table["features"]],
        p_text=[text.shuffled_p(p, ranking.least_p, untested) for p in table["p_value"]],
        verdict=[
            role.capitalize() if isinstance(role, str) else untested for role in table["role"]
        ],
    )


def _footnote(ranking: Ranking, matching: int) -> str:
    start = f"left by {ranking.adjusted_for}" if ranking.adjusted_for else "before any feature (H)"
    draws = "outcomes drawn from their model" if ranking.adjusted_for else "shuffles"
    sentence = (
        f"Uncertainty {start}: {entropy_text(ranking.entropy)}. "
        f"{text.counted(len(ranking.table), 'set')} ranked"
    )
    sentence += (
        f" against {ranking.permutations} {draws}." if ranking.permutations else " by raw CE."
    )
    if matching > MOST_ROWS:
        sentence += f" The best {MOST_ROWS:,} of {matching:,} are listed; the download has all."
    return sentence

"""Every sub-collection side by side, as a grid of buttons."""

import json
from itertools import groupby
from typing import Any

import pandas as pd
from dash import ALL, Dash, Input, Output, ctx, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core import text
from ceda_core.analysis.perspectives import SubcollectionRankings, rank_subcollections
from ceda_core.plots import theme
from ceda_core.plots.forest import signs
from ceda_core.plots.perspectives import risks_figure
from ceda_core.recipe import Pin, Recipe
from components.kit.analyses import perspective_controls
from components.kit.analyses.pins import toggle
from components.kit.blocks import attributes, card
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import link, notice
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.edits import acted, changed, edit
from components.kit.live.view import View

ROW = "perspectives-row"
LEADING = 2
"""Factors named in a cell."""
MAX_DRAWN = 60


def searched(view: View) -> SubcollectionRankings | None:
    """The sub-collections as far as they have been searched."""
    search, names = view.recipe.search, view.recipe.perspective
    if not names:
        raise PreventUpdate  # The page is about to show the suggestions instead.
    options = {"perspective": names, "max_order": search.max_order, "seed": search.seed}
    return view.partial(rank_subcollections, scope="whole", **options)


def factor_names(result: SubcollectionRankings, factors: tuple[tuple[str, ...], ...]) -> list[str]:
    """Major factors and interactions in words."""
    return [" × ".join(result.labels[name] for name in names) for names in factors]


def layout() -> Component:
    """The section."""
    return card(
        "Sub-collections side by side",
        "Each box gives the outcome with its 95% interval, above (▲) or below (▼) that of all "
        "patients. Click a box to open its patients on the other pages.",
        live_area("perspectives-overview"),
        actions=[download_button("perspectives-overview-csv")],
    )


def register(app: Dash) -> None:
    """Add the section's callbacks."""
    live(app, "perspectives-overview", perspective_controls.chosen(ROW))(_render)

    @edit(app, Input({"open-subcollection": ALL}, "n_clicks"))
    def open_one(view: View, _clicks: Any) -> Recipe:
        levels = tuple(json.loads(ctx.triggered_id["open-subcollection"]))
        return changed(
            view.recipe, subcollection=None if levels == view.recipe.subcollection else levels
        )

    @app.callback(
        Output(ROW, "value"), Input({"follow-row": ALL}, "n_clicks"), prevent_initial_call=True
    )
    def follow(_clicks: Any) -> str:
        if not acted():
            raise PreventUpdate
        return ctx.triggered_id["follow-row"]

    @download(app, "perspectives-overview-csv")
    def save(view: View) -> tuple[str, Content]:
        result = searched(view)
        assert result is not None
        table = result.table.drop(columns="done")
        factors = ["; ".join(factor_names(result, each)) for each in table["factors"]]
        titles = list(map(result.title, table["levels"]))
        table = table.assign(levels=titles, factors=factors)
        shown = summary(view, whole=True).parts(table, ["levels", "factors"], entropies=["entropy"])
        return "sub-collections.csv", shown


def _render(view: View, row: str | None) -> Any:
    if (result := searched(view)) is None:
        return None
    within, opened = perspective_controls.within(view, row), view.recipe.subcollection
    followed = result.row(within)
    parts = [_grid(result, within, opened)]
    if covariates := view.whole.study.adjusted_for:
        noun = result.measure.noun
        sentence = f"The factors are adjusted for {covariates}. Each box's {noun} is as observed."
        parts.append(html.P(sentence, className="muted"))
    if opened:
        sentence = f"{result.title(opened)} is open. The other pages now show only these patients."
        parts.append(
            notice(sentence, link("Its factors", "/factors"), link("Its groups", "/groups"))
        )
    if text.defined(result.overall) and 0 < (followed.table["n"] > 0).sum() <= MAX_DRAWN:
        free = [name for name in result.perspective if name not in within]
        pin = toggle(view, Pin(figure="risks", within=within, features=tuple(free)))
        name = f"{result.measure.heading} in each sub-collection"
        parts.append(graph(risks_figure(followed), name, pin=pin))
    return parts


def _grid(
    result: SubcollectionRankings, within: dict[str, str], opened: tuple[str, ...] | None
) -> Component:
    rows = result.table.to_dict("records")
    followed = set(result.row(within).table["levels"])
    boxes = {
        row["levels"]: _box(
            result, row, row["levels"] == opened, bool(within) and row["levels"] in followed
        )
        for row in rows
    }
    *down, across = result.perspective
    if not down:
        return html.Div(list(boxes.values()), className="subcollections")

    def heading(
        names: list[str], levels: tuple[str, ...], scope: str, follows: bool = True
    ) -> Component:
        fixed, text = dict(zip(names, levels, strict=True)), " · ".join(levels)
        control = html.Button(
            text,
            id={"follow-row": perspective_controls.EVERY if fixed == within else json.dumps(fixed)},
            type="button",
            title="Show every sub-collection" if fixed == within else f"Follow this {scope}",
            className="follow",
            **attributes(aria_pressed=str(fixed == within).lower()),
        )
        return html.Th(control if follows else text, scope=scope[:3])

    columns = dict.fromkeys(levels[-1:] for levels in boxes)
    corner = html.Th(" · ".join(result.labels[name] for name in down), scope="col")
    head = [
        html.Tr(
            [html.Td(), html.Th(result.labels[across], colSpan=len(columns), scope="colgroup")]
        ),
        html.Tr([corner, *(heading([across], c, "column", len(down) == 1) for c in columns)]),
    ]
    body = [
        html.Tr([heading(down, shared, "row"), *(html.Td(boxes[levels]) for levels in line)])
        for shared, line in groupby(boxes, lambda levels: levels[:-1])
    ]
    return html.Div(
        html.Table([html.Thead(head), html.Tbody(body)]), className="subcollection-grid"
    )


def _box(result: SubcollectionRankings, row: dict, opened: bool, followed: bool) -> Component:
    title = result.title(row["levels"])
    lines: list[Any] = [html.Strong(title, className="box-title")]
    if row["n"]:
        lines += _figures(result, row)
    lines.append(
        html.Span(_finding(result, row), className="finding" if row["factors"] else "muted")
    )
    return html.Button(
        lines,
        id={"open-subcollection": json.dumps(row["levels"])},
        type="button",
        disabled=not row["n"],
        className="subcollection followed" if followed else "subcollection",
        **attributes(aria_pressed=str(opened).lower()),
    )


def _figures(result: SubcollectionRankings, row: dict) -> list[Component]:
    size, h = text.counted(row["n"], "patient"), text.number(row["entropy"], 2)
    entropy = html.Span(f"Uncertainty (H) {h}", className="muted")
    if "risk" not in row:
        return [html.Span(size, className="muted"), entropy]
    measure = result.measure
    size = " · ".join([size, *measure.events(row["events"])])
    risk: list[Any] = [f"{measure.heading} {text.UNDEFINED}"]
    if text.defined(row["risk"]):
        [sign] = signs(pd.DataFrame([row]), result.overall)
        mark = theme.mark(sign)
        tone = {"+": "higher", "-": "lower"}.get(sign, "")
        risk = [
            html.B(mark + measure.value(row["risk"], at_least=row["at_least"]), className=tone),
            html.Span(f" {measure.interval(row['risk_low'], row['risk_high'])}", className="muted"),
        ]
    return [html.Span(risk), html.Span(size, className="muted"), entropy]


def _finding(result: SubcollectionRankings, row: dict) -> str:
    if row["note"] or not row["done"]:
        return row["note"] or "Searching…"
    names = factor_names(result, row["factors"])
    more = f" and {len(names) - LEADING} more" if len(names) > LEADING else ""
    return f"Factors: {', '.join(names[:LEADING])}{more}" if names else "No factor beats chance."

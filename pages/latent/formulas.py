"""The formulas: the list, one of them step by step, and the ways to take it elsewhere."""

from itertools import count
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.latent import (
    LatentFeatures,
    cells,
    save_formula,
    spreadsheet_formula,
    steps,
)
from ceda_core.errors import CedaError
from ceda_core.plots import latent as plots
from ceda_core.recipe import CategoryScore, Formula, LatentFeature, Measurement, Recipe
from ceda_core.report import latent as wording
from ceda_core.text import number_text
from components.kit.blocks import button, card, columns, toolbar
from components.kit.download import Content, download, download_button, summary
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid, selected_key, selection
from components.kit.live.area import live, live_area
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from pages.latent.options import INPUTS, STATES, LatentSearch

GRID = "latent-grid"
_SELECTED = State(GRID, "selectedRows", allow_optional=True)
COLUMNS = [
    GridColumn("name", "Formula", width=90),
    GridColumn("joined", "Features, in the order joined", width=460),
    GridColumn("weight", "Training weight", help="1 is a clean split; noise gives 0.25 to 0.5."),
    GridColumn("threshold", "Cut-off", wording.value),
]


def section() -> list[Component]:
    """The chosen formula, then all of them."""
    return [live_area("latent-formula"), live_area("latent-list")]


def _chosen(fit: LatentFeatures, rows: Any) -> Formula:
    name = (selected_key(rows) or ("",))[0]
    return next((formula for formula in fit.formulas if formula.name == name), fit.formulas[0])


def register(app: Dash) -> None:
    """Add the section's callbacks."""

    @live(app, "latent-formula", selection(GRID), *INPUTS)
    def show(view: View, rows: Any, *options: Any) -> Any:
        if not (fit := LatentSearch(view, *options).fit_if_any()):
            return None
        formula = save_formula(_chosen(fit, rows), view.recipe).formula
        plane = card(
            "Where the patients fall (training)",
            "The dashed line is the cut-off of y1, which decides the side."
            + (" The dotted line is that of y2." if len(fit.formulas) > 1 else ""),
            graph(
                plots.plane(fit),
                "Patients by latent feature",
                pin=LatentSearch(view, *options).pin("latent"),
            ),
        )
        return [columns(_worked(formula), plane), _uses(formula, view.recipe)]

    @live(app, "latent-list", *INPUTS, _SELECTED)
    def show_list(view: View, *values: Any) -> Any:
        if not (fit := LatentSearch(view, *values[:-1]).fit_if_any()):
            return None
        table = fit.table.assign(joined=fit.table["labels"].map(" → ".join))
        return card(
            "Every formula",
            "Each feature is used once, and y1 is the best. Choose a row to see its steps above.",
            grid(GRID, table, COLUMNS, key=["name"], selected=selected_key(values[-1])),
            actions=[download_button("latent-csv")],
        )

    @download(app, "latent-csv", *STATES)
    def save_list(view: View, *options: Any) -> tuple[str, Content]:
        return "latent-features.csv", summary(view).uncounted(
            LatentSearch(view, *options).fit().table
        )

    @download(app, "latent-save", _SELECTED, *STATES)
    def save(view: View, rows: Any, *options: Any) -> tuple[str, bytes]:
        formula = _chosen(LatentSearch(view, *options).fit(), rows)
        return f"formula-{formula.name}.json", save_formula(formula, view.recipe).to_json().encode()

    @download(app, "latent-workbook", _SELECTED, *STATES)
    def save_workbook(view: View, rows: Any, *options: Any) -> tuple[str, bytes]:
        formula = _chosen(LatentSearch(view, *options).fit(), rows)
        return f"formula-{formula.name}.xlsx", wording.workbook(formula)

    @edit(app, Input({"latent-add": ALL}, "n_clicks"), _SELECTED, *STATES)
    def add(view: View, clicks: list[int | None], rows: Any, *options: Any) -> Recipe | None:
        if not any(clicks):
            return None
        formula = _chosen(LatentSearch(view, *options).fit(), rows)
        recipe, name = _adding(view, save_formula(formula, view.recipe).formula)
        if ctx.triggered_id["latent-add"] == "perspective":
            return changed(recipe, perspective=(name,), subcollection=None)
        return recipe

    @edit(app, Input({"latent-remove": ALL}, "n_clicks"))
    def remove(view: View, clicks: list[int | None]) -> Recipe | None:
        if not any(clicks):
            return None
        gone = _added(view.recipe)[ctx.triggered_id["latent-remove"]]
        return changed(view.recipe, derived=[d for d in view.recipe.derived if d != gone])


def _added(recipe: Recipe) -> list[LatentFeature]:
    return [spec for spec in recipe.derived if isinstance(spec, LatentFeature)]


def _adding(view: View, formula: Formula) -> tuple[Recipe, str]:
    """The recipe with this formula among its features, once, and the feature's name."""
    recipe = view.recipe
    for spec in _added(recipe):
        if spec.formula == formula:
            return recipe, spec.name
    taken = {c.name for c in view.review.columns} | {spec.name for spec in recipe.derived}
    names = (f"Formula {formula.name}" + (f" #{n}" if n > 1 else "") for n in count(1))
    name = next(name for name in names if name not in taken)
    spec = LatentFeature(name=name, formula=formula)
    return changed(recipe, derived=(*recipe.derived, spec)), name


def _worked(formula: Formula) -> Component:
    lines = [
        html.Li([html.Code(f"{step.name} = {step.expression}"), html.Span(step.meaning)])
        for step in steps(formula, rounded=True)
    ]
    return card(
        f"Formula {formula.name}",
        "" if formula.name == "y1" else "This formula is not cross-validated.",
        html.P(wording.rule(formula), className="latent-rule"),
        html.H3("The order of joining, with the training weight"),
        html.Ol(
            [html.Li(line) for line in wording.joining_order(formula)], className="latent-list"
        ),
        html.H3("Step by step, rounded for reading"),
        html.Ol(lines, className="latent-steps"),
        *_inputs(formula),
    )


def _inputs(formula: Formula) -> list[Component]:
    """What the names in brackets stand for, where that is more than a column."""
    parts: list[Component] = []
    if any(isinstance(given, Measurement) and given.ranks for given in formula.inputs):
        sentence = (
            "A rank is the share of training patients with a lower value, counting ties as half."
        )
        parts.append(html.P(sentence, className="muted"))
    for given in formula.inputs:
        if isinstance(given, CategoryScore):
            items = [
                html.Li(
                    f"{part.label}: "
                    + "; ".join(
                        f"{level} {text.number(points, 6, signed=True)}"
                        for level, points in part.points.items()
                    )
                )
                for part in given.parts
            ]
            title = f"{given.label}: add up the points of {text.counted(len(items), 'answer')}"
            parts.append(
                html.Details([html.Summary(title), html.Ul(items, className="latent-list")])
            )
    return parts


def _uses(formula: Formula, recipe: Recipe) -> Component:
    added = [
        toolbar(
            html.Span(f"In the cohort: {spec.name}, from {spec.formula.title}."),
            button("Remove", {"latent-remove": at}, kind="quiet", icon="remove"),
        )
        for at, spec in enumerate(_added(recipe))
    ]
    return card(
        f"Use {formula.name} elsewhere",
        "A saved formula holds constants, and no patient's row. Added to the cohort, it is marked "
        "as derived and gets no p-value, because it was fitted to this response.",
        toolbar(
            download_button("latent-save", "Save formula"),
            download_button("latent-workbook", "Formula in Excel"),
            button("Add as a feature", {"latent-add": "feature"}),
            button("Use as the perspective", {"latent-add": "perspective"}),
        ),
        *added,
        _spreadsheet(formula),
    )


def _spreadsheet(formula: Formula) -> Component:
    try:
        texts = {"point": spreadsheet_formula(formula), "comma": spreadsheet_formula(formula, True)}
    except CedaError as error:
        return html.P(str(error), className="muted")
    where = cells(formula)
    places = ", ".join(f"{source.label} in {where[source.column]}" for source in formula.sources)
    cut_off = number_text(formula.chain.threshold)
    side = "at most" if formula.chain.event_below else "above"
    tabs = dmc.TabsList([dmc.TabsTab(f"Decimal {mark}", value=mark) for mark in texts])
    panels = [dmc.TabsPanel(_copyable(text), value=mark) for mark, text in texts.items()]
    return html.Details(
        [
            html.Summary("Copy as a spreadsheet formula"),
            html.P(
                f"Put {places}. Paste the formula into a free cell of row 2, and fill it down. "
                f"A result {side} {cut_off} is on the side of "
                f"“{formula.classes[0]}”."
            ),
            dmc.Tabs([tabs, *panels], id="latent-decimal", value="point"),
        ],
        className="latent-sheet",
    )


def _copyable(text: str) -> Component:
    copy = html.Button("Copy", className="button latent-copy")
    return html.Div([html.Code(text), copy], className="latent-cell")

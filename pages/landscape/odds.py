"""The odds table, and the synthesised variables that can be added to the cohort."""

import re
from itertools import count
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.groups import definitions
from ceda_core.analysis.landscape import Synthesis, Variable, synthesise
from ceda_core.cohort import freeze_groups
from ceda_core.errors import CedaError
from ceda_core.plots.synthesis import odds_figure
from ceda_core.recipe import GroupCount, Recipe
from ceda_core.report import one_risk
from components.kit.analyses.group_columns import risk_columns, with_risk_texts
from components.kit.analyses.pins import pin_button
from components.kit.blocks import button, card, toolbar
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.kit.selects import select
from pages.landscape import settings as shared
from pages.landscape.settings import Controls

_SIDES = {"higher": ("+", "▲ Higher"), "lower": ("-", "▼ Lower")}
_IDS = [f"landscape-{side}{part}" for part in ("", "-cuts") for side in _SIDES] + ["landscape-fit"]
_INPUTS = [Input(id, "value", allow_optional=True) for id in _IDS]
_STATES = [State(id, "value", allow_optional=True) for id in _IDS]
_FITS = {"held-out": "Held-out folds", "same": "The same patients"}
_COLUMNS = [
    GridColumn("higher", "In ▲ groups", width=110),
    GridColumn("lower", "In ▼ groups", width=110),
]
_ODDS = [
    GridColumn(
        "odds", "Observed odds", shown="odds_text", help="Those with it ÷ those without.", width=90
    ),
    GridColumn(
        "relative_odds",
        "Odds ÷ everyone's odds",
        shown="relative_text",
        help="A ratio of odds. It lies further from 1 than a ratio of shares does.",
    ),
]


def layout() -> Component:
    """The card of the odds table."""
    return card(
        "Patients by how many groups they are in (odds table)",
        "Rows count a patient's ▲ groups and columns their ▼ groups. A cell is coloured if it "
        "clearly differs from all patients.",
        live_area("landscape-odds-controls"),
        live_area("landscape-odds"),
        actions=[download_button("landscape-odds-csv")],
    )


def register(app: Dash) -> None:
    """Add the callbacks."""

    @live(app, "landscape-odds-controls", *shared.INPUTS)
    def controls(view: View, *values: str) -> Component | None:
        try:
            land = Controls(view, values).landscape
        except CedaError:
            return None  # The table's own view says why.
        fields = []
        for side, (direction, title) in _SIDES.items():
            options = {
                name: f"{branch.title if at else f'All ({name})'}, "
                f"{text.counted(len(branch.columns), 'group')}"
                for at, (name, branch) in enumerate(land.choices(direction).items())
            }
            if options:
                cuts = dmc.TextInput(
                    id=f"landscape-{side}-cuts",
                    label="Its bins start at",
                    placeholder="Automatic; or 1, 4",
                    debounce=True,
                    size="xs",
                    w=140,
                )
                fields += [
                    select(
                        f"landscape-{side}", f"{title} branch", options, next(iter(options)), w=240
                    ),
                    cuts,
                ]
        return toolbar(*fields, select("landscape-fit", "Figures from", _FITS, "held-out", w=170))

    @live(app, "landscape-odds", *_INPUTS, *shared.INPUTS)
    def show(view: View, *values: Any) -> list[Any]:
        result = _synthesis(view, values)
        table = result.table[result.table["n"] > 0]
        table, measure = with_risk_texts(table, view.measure), result.measure
        if odds := _ODDS if "odds" in table else []:
            bound = table["at_least"].map({True: "at least ", False: ""})
            table = table.assign(
                odds_text=bound + table["odds"].map(text.number),
                relative_text=bound + table["relative_odds"].map(lambda each: text.number(each, 2)),
            )
        source = (
            "Each patient is placed by groups that were found without them."
            if result.cross_fitted
            else "These patients also chose the groups, which the expected figures allow for."
        )
        if covariates := view.cohort.study.adjusted_for:
            source += f" Colours follow the figures adjusted for {covariates}."
        variables = {"higher": result.higher, "lower": result.lower}
        return [
            notice(result.note, tone="warning") if result.note else None,
            graph(odds_figure(result), "Odds table", pin=_pin(view, values)),
            html.P(
                f"Overall {measure.phrase}: {one_risk(result.overall, measure)}. {source}",
                className="muted",
            ),
            *(_offer(side, variable) for side, variable in variables.items() if variable),
            grid(
                "landscape-odds-grid",
                table,
                [*_COLUMNS, *risk_columns(table, view.measure), *odds],
                page_size=16,
            ),
        ]

    @download(app, "landscape-odds-csv", *_STATES, *shared.STATES)
    def save(view: View, *values: Any) -> tuple[str, Content]:
        table = _synthesis(view, values).table
        return "odds-table.csv", summary(view).parts(table, ["higher", "lower"])

    @edit(app, Input({"landscape-add": ALL, "as": ALL}, "n_clicks"), *_STATES, *shared.STATES)
    def add(view: View, _clicks: Any, *values: Any) -> Recipe:
        variable = getattr(_synthesis(view, values), ctx.triggered_id["landscape-add"])
        recipe, name = _with_variable(view, variable)
        if ctx.triggered_id["as"] == "perspective":
            return changed(recipe, perspective=(name,), subcollection=None)
        return recipe


def _synthesis(view: View, values: tuple[Any, ...]) -> Synthesis:
    return view.result(synthesise, **_options(view, values))


def _pin(view: View, values: tuple[Any, ...]) -> Component:
    options = _options(view, values)
    shape = {name: options.pop(name) for name in ("order", "branches")}
    own = {
        name: " ".join(map(str, value)) if isinstance(value, list) else value
        for name, value in options.items()
        if name != "search" and value is not None
    }
    return pin_button(view, "odds", options=own, **shape)


def _options(view: View, values: tuple[Any, ...]) -> dict[str, Any]:
    higher, lower, higher_cuts, lower_cuts, fit, *rest = values
    settings = Controls(view, rest)
    land = settings.landscape
    return dict(
        # A branch of the last landscape stays in its control until that is drawn again.
        higher=higher if higher in land.choices("+") else None,
        lower=lower if lower in land.choices("-") else None,
        higher_cuts=_cuts(higher_cuts),
        lower_cuts=_cuts(lower_cuts),
        cross_fit=fit != "same",
        **settings.columns,
    )


def _cuts(text: str | None) -> list[int] | None:
    parts = re.findall(r"[^\s,;]+", text or "")
    if not all(re.fullmatch(r"[0-9]{1,2}", part) for part in parts):
        raise CedaError("Type the first count of each bin as whole numbers under 100, like 1, 4.")
    return [int(part) for part in parts if int(part)] or None


def _offer(side: str, variable: Variable) -> Component:
    return toolbar(
        html.Span(variable.name, className="landscape-name"),
        button("Add as a feature", {"landscape-add": side, "as": "feature"}),
        button("Use as the perspective", {"landscape-add": side, "as": "perspective"}),
    )


def _with_variable(view: View, variable: Variable) -> tuple[Recipe, str]:
    """The recipe with the variable in it once, and the name that it has there."""
    recipe, cohort = view.recipe, view.cohort
    groups = freeze_groups(view.table, recipe, definitions(variable.groups))
    stem = f"{variable.name}, found in {cohort.title}" if cohort.conditions else variable.name
    taken = {*map(str, view.table.columns), *(spec.name for spec in recipe.derived)}
    for number in count(1):
        spec = GroupCount(
            name=f"{stem} #{number}" if number > 1 else stem, groups=groups, cuts=variable.cuts
        )
        if spec in recipe.derived or spec.name not in taken:
            break
    return changed(recipe, derived=tuple(dict.fromkeys((*recipe.derived, spec)))), spec.name

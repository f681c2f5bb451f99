"""Do the groups hold in other patients, and how often do they come back?"""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.groups import (
    HELD_OUT,
    REPLICATED,
    SPLITS,
    Validation,
    confirmed_groups,
    replicate,
    stability,
    validate,
)
from ceda_core.cohort import Aligned, align, frozen_recipe
from ceda_core.cohort import select as subcollection
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from ceda_core.plots.validation import validation_figure
from ceda_core.report import findings
from components.kit.analyses.group_columns import GROUP, SIZE, expected_column
from components.kit.analyses.pins import pin_button
from components.kit.analyses.search import group_options
from components.kit.blocks import card, tile, tiles
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.second_file import SecondFile, second_file, second_file_control, second_file_key
from components.kit.selects import select
from pages.landscape import matching
from pages.landscape.lists import DIRECTION, first_of, named

_SECOND, _SOURCE = "landscape-second", "landscape-source"
_SOURCES = {"0.3": "A held-out 30%", "0.5": "A held-out half", "file": "A second file"}
_MOST_ROWS = 500
_HELD = [
    GridColumn("risk", "Observed where found", shown="found_text", width=180),
    GridColumn("new_risk", "Among new patients", shown="new_text", width=250),
    GridColumn(
        "verdict",
        "Verdict",
        width=125,
        help="Replicated: it differs from the other new patients the same way, by a 95% interval.",
    ),
]
_NEW_RATIO = GridColumn(
    "new_observed_over_expected",
    "New events ÷ predicted",
    partial(text.number, decimals=2),
    help="Against those that the new patients' covariates predict. The verdict follows this.",
    width=110,
)
_SHOWN = [
    GROUP,
    DIRECTION,
    GridColumn("found", "Splits that found it", text.roughly, width=120),
    GridColumn("held", "Splits in which it also held", text.roughly, width=120),
    GridColumn("verdict", "Verdict", width=110),
]


def held_layout() -> list[Component]:
    """The check of the leading groups, and that of a whole search."""
    reading = (
        f"The patients were split {SPLITS} times. A group held if, in half of the splits or more, "
        f"it stood out in {1 - HELD_OUT:.0%} of the patients and then clearly differed in the rest."
    )
    return [card("Do the leading groups hold?", reading, live_area("landscape-shown")), _new_card()]


def _new_card() -> Component:
    return card(
        "Does the whole search hold in new patients?",
        "Bins and groups are frozen, then tried on patients who had no part in finding them. "
        "Holding a share out needs a new search, whose groups may differ from those above.",
        html.Div(
            [second_file_control(_SECOND), matching.layout()],
            id="landscape-second-place",
            hidden=True,
        ),
        live_area("landscape-held"),
        actions=[
            select(_SOURCE, "New patients", _SOURCES, "0.3"),
            download_button("landscape-held-csv"),
        ],
    )


def stability_layout() -> Component:
    """The card for resampling and other bins."""
    return card(
        "How often does each group come back?",
        "The search is run again on four fifths of the patients, and with numbers cut into other "
        "bins. A group that seldom returns may be real, but its exact wording is not settled.",
        live_area("landscape-stability"),
        actions=[download_button("landscape-stability-csv")],
    )


def register(app: Dash) -> None:
    """Add the callbacks."""

    app.clientside_callback(
        "(source) => source !== 'file'",
        Output("landscape-second-place", "hidden"),
        Input(_SOURCE, "value"),
    )
    matching.register(app, _SECOND)
    stores = (f"{_SECOND}-key", matching.MATCHED)
    matched_values = Input(matching.MATCHED, "data", allow_optional=True)

    @live(app, "landscape-shown")
    def shown(view: View) -> Component:
        checked = view.result(findings.check_held_out, **group_options(view.recipe))
        if checked is None:
            return html.P("There is no group to check.", className="muted")
        return grid("landscape-shown-grid", named(checked.table, view.measure), _SHOWN)

    @live(app, "landscape-held", Input(_SOURCE, "value"), second_file_key(_SECOND), matched_values)
    def held(view: View, source: str, arrived: Any, matched: Any) -> list[Any]:
        result = _validation(view, source, arrived, matched)
        notes = [notice(note, tone="warning") for note in result.notes]
        table = named(result.table.head(_MOST_ROWS), view.measure)
        table = table.assign(
            found_text=list(map(view.measure.observed, table.to_dict("records"))),
            new_text=_new_risks(table, view.measure),
        )
        ratio = [_NEW_RATIO] if _NEW_RATIO.name in table else []
        first = [replace(GROUP, width=230), DIRECTION, expected_column(view.measure)]
        listed = [
            grid("landscape-held-grid", table, [*first, *_HELD[:-1], *ratio, _HELD[-1]]),
            first_of(len(table), len(result.table)),
        ]
        if result.checked.empty:
            return [*notes, notice("None of the groups can be checked in these patients."), *listed]
        # A report is made from one file.
        pin = (
            None
            if source == "file"
            else pin_button(view, "validation", options={"share": float(source)})
        )
        figure = graph(validation_figure(result), "As expected, and among new patients", pin=pin)
        return [*notes, _summary(result, view.measure), figure, *listed]

    @download(
        app, "landscape-held-csv", State(_SOURCE, "value"), *(State(s, "data") for s in stores)
    )
    def save_held(view: View, source: str, *second: Any) -> tuple[str, Content]:
        return "validation.csv", summary(view).validation(_validation(view, source, *second))

    @live(app, "landscape-stability")
    def stable(view: View) -> list[Any]:
        result = view.result(stability, **group_options(view.recipe))
        table = named(result.table.head(_MOST_ROWS), view.measure)
        columns = [
            GROUP,
            DIRECTION,
            SIZE,
            _times("resampled", "Came back in other samples", result.samples),
        ]
        if counts := result.bin_counts:
            title = f"Came back with {text.listing(map(str, counts), last=' or ')} bins"
            columns.append(_times("rebinned", title, len(counts)))
        total = text.counted(len(result.table), "group")
        steady = int((result.table["resampled"] >= 0.8).sum())
        return [
            html.P(f"{steady:,} of {total} came back in at least 80% of the samples."),
            None
            if counts
            else notice("No feature is a binned number, so there are no other bins to try."),
            grid("landscape-stability-grid", table, columns),
            first_of(len(table), len(result.table)),
        ]

    @download(app, "landscape-stability-csv")
    def save_stable(view: View) -> tuple[str, Content]:
        table = view.result(stability, **group_options(view.recipe)).table
        return "stability.csv", summary(view).groups(table)


def _times(name: str, title: str, runs: int) -> GridColumn:
    return GridColumn(name, title, lambda share: f"{round(share * runs)} of {runs}", width=130)


def _new_risks(table: pd.DataFrame, measure: Measure) -> list[str]:
    sizes = zip(table["new_events"], table["new_n"], strict=True)
    return [
        f"{risk}, {measure.basis(events, n)}" if n else "no patients"
        for risk, (events, n) in zip(measure.rows(table, "new_"), sizes, strict=True)
    ]


def _validation(view: View, source: str, arrived: Any, matched: Any) -> Validation:
    options = group_options(view.recipe)
    if source != "file":
        return view.result(validate, share=float(source), **options)
    if (second := second_file(arrived)) is None:
        raise CedaError("Upload other patients with the same columns. The open data set stays.")
    if second.source.id == view.source.id:
        raise CedaError("That is the open file. Upload one with other patients.")
    new = _new_patients(view, second, matching.matched_values(view, arrived, matched))
    return replicate(view.result(confirmed_groups, **options), new)


def _new_patients(view: View, second: SecondFile, values: dict[str, Any]) -> Aligned:
    """The second file's patients who belong to the chosen sub-collection."""
    recipe, whole = view.recipe, view.whole
    frozen = frozen_recipe(whole, second.table, values)
    try:
        new = align(whole, second.cohort(frozen))
    except CedaError as error:
        raise CedaError(f"{second.title} cannot be used. {error}") from None
    if recipe.subcollection is None:
        return new
    for name in recipe.perspective:
        if name not in new.cohort.names:
            raise CedaError(f"{second.title} has no column {name}, which the perspective needs.")
    return Aligned(subcollection(new.cohort, recipe.perspective, recipe.subcollection), new.notes)


def _summary(result: Validation, measure: Measure) -> Component:
    checked, (found, new) = result.checked, result.distances
    replicated = int((checked["verdict"] == REPLICATED).sum())
    sizes = f"Found in {result.overall.n[0]:,} patients, tried on {result.new_overall.n[0]:,}."
    distances = [measure.gap(each).lstrip("+") for each in (new, result.expected_distance, found)]
    return tiles(
        tile("Point the same way", text.percent(result.same_direction, 0), sizes),
        tile(
            "Replicated",
            f"{replicated:,} of {len(checked):,}",
            "Still beyond chance among the new patients.",
        ),
        tile(
            f"Mean distance from the overall {measure.noun}",
            f"{distances[0]}{measure.gap_unit}",
            f"Expected: {distances[1]}. Observed where they were found: {distances[2]}.",
        ),
    )

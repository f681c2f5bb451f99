"""Suggested perspectives, for the Perspectives page and the header bar alike."""

import json
from typing import Any

from dash import ALL, Dash, Input, ctx, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.perspectives import Perspectives, perspectives
from ceda_core.recipe import Recipe
from components.kit.blocks import attributes, card
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import empty_state, notice
from components.kit.grid import GridColumn, grid, selected_key, selection
from components.kit.live.area import live, live_area
from components.kit.live.edits import changed, edit
from components.kit.live.view import View

COLUMNS = [
    GridColumn("title", "Perspective", width=250),
    GridColumn("subcollections", "Sub-collections", width=110),
    GridColumn(
        "adjusted_drop",
        "Outcome differs (adjusted drop)",
        lambda drop: text.number(drop, 4),
        help="How much uncertainty the split removes, beyond chance",
        width=130,
    ),
    GridColumn("differs", "Features that act differently", width=180),
    GridColumn("reason", "How", width=300),
]


def search(view: View) -> Perspectives:
    """The search of the whole cohort."""
    return view.result(perspectives, scope="whole", seed=view.recipe.search.seed)


def offers(view: View, place: str) -> list[Component | None]:
    """A button for each of the best perspectives. `register_offers(app, place)` answers them."""
    result = search(view)
    current = set(view.recipe.perspective)
    buttons = [
        html.Button(
            [
                html.Strong(_title(result, row["features"])),
                html.Span(row["reason"]),
                html.Small(
                    text.counted(row["subcollections"], "sub-collection"), className="muted"
                ),
            ],
            id={"suggestion": json.dumps(row["features"]), "place": place},
            type="button",
            className="suggestion",
            **attributes(aria_current="true" if set(row["features"]) == current else None),
        )
        for row in result.best().to_dict("records")
    ]
    nothing = empty_state(
        "No perspective stands out",
        "No feature splits these patients better than chance would. You can still split by any "
        "feature that matters clinically, under Perspective in the bar above.",
    )
    return [
        html.Div(buttons, className="suggestions") if buttons else nothing,
        notice(note) if (note := result.note or result.modifiers.narrowed) else None,
    ]


def register_offers(app: Dash, place: str) -> None:
    """Adopt the perspective whose button is pressed."""

    @edit(app, Input({"suggestion": ALL, "place": place}, "n_clicks"))
    def choose(view: View, _clicks: Any) -> Recipe | None:
        return _adopt(view, json.loads(ctx.triggered_id["suggestion"]))


def _adopt(view: View, names: Any) -> Recipe | None:
    same = tuple(names) == view.recipe.perspective
    return None if same else changed(view.recipe, perspective=names, subcollection=None)


def _title(result: Perspectives, names: tuple[str, ...], between: str = " × ") -> str:
    return between.join(result.labels[name] for name in names)


def layout() -> list[Component]:
    """The best suggestions, then every perspective that was tried."""
    return [
        card(
            "Suggested perspectives",
            "A perspective splits the patients into sub-collections that are analysed apart. It "
            "pays when the outcome differs between them, or other features act differently.",
            live_area("perspectives-offers"),
        ),
        card(
            "Every perspective tried",
            "“Act differently” is a direct test, allowing for every feature and pair, of "
            "odds ratios, hazard ratios or mean differences. Choose a row to split by it.",
            live_area("perspectives-tried"),
            actions=[download_button("perspectives-tried-csv")],
        ),
    ]


def register(app: Dash) -> None:
    """Add the section's callbacks."""
    live(app, "perspectives-offers")(lambda view: offers(view, "page"))
    register_offers(app, "page")

    @live(app, "perspectives-tried")
    def tried(view: View) -> Component:
        result = search(view)
        table = result.table
        among = result.modifiers.among
        shown = table.assign(
            title=[_title(result, names) for names in table["features"]],
            differs=[
                _title(result, names, ", ") or ("None found" if set(own) <= among else "Not tested")
                for own, names in zip(table["features"], table["modified"], strict=True)
            ],
        )
        # Where no feature acts differently, the reason would only repeat the other columns.
        shown["reason"] = shown["reason"].where(table["modified"].map(len) > 0, "")
        columns = COLUMNS if shown["reason"].any() else COLUMNS[:-1]
        return grid("perspectives-tried-grid", shown, columns, key=["features"])

    @edit(app, selection("perspectives-tried-grid"))
    def choose(view: View, rows: Any) -> Recipe | None:
        return _adopt(view, key[0]) if (key := selected_key(rows)) else None

    @download(app, "perspectives-tried-csv")
    def save(view: View) -> tuple[str, Content]:
        return "perspectives.csv", summary(view, whole=True).uncounted(search(view).table)

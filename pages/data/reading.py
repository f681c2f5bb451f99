"""How the file was read, and the controls that change it."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, State, html
from dash.development.base_component import Component

from ceda_core.recipe import Reading, Recipe
from components.kit.live.earlier import EARLIER, earlier_tables
from components.kit.live.edits import changed
from components.kit.live.view import View
from components.kit.selects import select
from pages.data.actions import reviewed
from pages.data.form import Form, on_change

_FORM = "data-reading"
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "mac-roman": "Mac Roman",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_DELIMITERS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
_DECIMALS = {".": "Point (1.5)", ",": "Comma (1,5)"}
CHOICES: dict[str, tuple[str, dict[str, str]]] = {
    "sheet": ("Sheet", {}),
    "encoding": ("Characters", _ENCODINGS),
    "delimiter": ("Separator", _DELIMITERS),
    "decimal": ("Decimal mark", _DECIMALS),
    "header_row": ("Names in row", {}),
    "row_names": ("First value of each row", {"true": "A row name", "false": "The first column"}),
}
"""The label of each part of a reading, and the options that are the same for every file."""


def controls(view: View) -> Component | None:
    """The choices that apply to this kind of file."""
    if view.source.is_demo:
        return None
    found, form = view.table.attrs, Form(_FORM)
    sheets = {sheet: sheet for sheet in found.get("sheets") or ()}
    offered = {field: options for field, (_, options) in CHOICES.items()} | {
        "sheet": sheets if len(sheets) > 1 else {},
        "decimal": {} if found.get("header_row") is None else _DECIMALS,
        "row_names": {},
    }
    fields: list[Component] = [
        select(label=CHOICES[field][0], labels={value: value} | options, **form.field(field, value))
        for field, options in offered.items()
        if options and (value := found.get(field))
    ]
    if (row := found.get("header_row")) is not None:
        fields.append(
            dmc.NumberInput(
                label=CHOICES["header_row"][0],
                min=0,
                allowDecimal=False,
                debounce=400,
                size="xs",
                **form.field("header_row", row),
            )
        )
    if (named := found.get("row_names")) is not None:
        label, options = CHOICES["row_names"]
        drawn = form.field("row_names", str(named).lower())
        fields.append(select(label=label, labels=options, **drawn))
    return html.Div([*fields, form.memory()], className="data-reading") if fields else None


def _change(view: View, _subject: str, touched: dict[str, Any], remembered: Any) -> Recipe:
    for earlier in earlier_tables(remembered) if "sheet" in touched else ():
        if (earlier.key, earlier.sheet) == (view.key, touched["sheet"]):
            return earlier.recipe
    # What was chosen for one sheet says nothing about another.
    before = Reading() if "sheet" in touched else view.recipe.reading
    reading = changed(
        before, **{field: None if value == "" else value for field, value in touched.items()}
    )
    recipe = changed(view.recipe, reading=reading)
    if reviewed(view, recipe).problem is None:
        return recipe
    # The table now has other columns, which the response and the filters do not fit.
    return Recipe(
        reading=reading, columns=recipe.columns, search=recipe.search, sharing=recipe.sharing
    )


def register(app: Dash) -> None:
    """Add the controls' callback."""
    on_change(app, _FORM, _change, State(EARLIER, "data"))

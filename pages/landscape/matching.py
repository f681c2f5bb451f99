"""The form in which the user says which of a second file's values are which of the first's."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from ceda_core.cohort import Mismatch, mismatches
from ceda_core.errors import CedaError
from ceda_core.text import counted
from components.kit.blocks import button, toolbar
from components.kit.choices import kept_store
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.second_file import second_file, second_file_key

MATCHED = "landscape-matched"
"""Store of the data keys of both files, and the values that were matched between them."""
_VALUE, _FILES = "landscape-value", "landscape-matching-files"
_MISSING = "missing"
_MOST = 20


def layout() -> Component:
    """The form's place, and its answers."""
    return html.Div([live_area("landscape-matching"), kept_store(MATCHED)])


def matched_values(view: View, arrived: Any, matched: Any) -> dict[str, Any]:
    """The answers that were given for these two files."""
    return matched["values"] if matched and matched["files"] == [view.key, arrived["key"]] else {}


def _column(found: Mismatch, said: dict[str, str] | None) -> Component:
    # A file's text may hold characters that Dash does not take in an id.
    options = [{"value": value.encode().hex(), "label": value} for value in found.ours]
    fields = []
    for value, count, likely in zip(found.theirs, found.counts, found.likely, strict=True):
        ours = likely if said is None else said.get(value)
        fields.append(
            dmc.Select(
                id={"type": _VALUE, "of": found.name.encode().hex(), "is": value.encode().hex()},
                label=f"{found.label} = {value}",
                description=counted(count, "row"),
                data=[*options, {"value": _MISSING, "label": "Missing"}],
                value=None if ours is None else ours.encode().hex() or _MISSING,
                placeholder="As it is",
                w=170,
            )
        )
    return dmc.Group(fields, align="end", mb="xs")


def register(app: Dash, second: str) -> None:
    """Add the form's callbacks, for the upload control with the id `second`."""

    @live(app, "landscape-matching", second_file_key(second), Input(MATCHED, "data"))
    def form(view: View, arrived: Any, matched: Any) -> Component | None:
        try:
            file = second_file(arrived)
            found = mismatches(view.whole, file.table)[:_MOST] if file else []
        except CedaError:
            return None  # The view below says what is wrong.
        if not found:
            return None
        said = matched_values(view, arrived, matched)
        hint = "The second file has values that the first lacks. Say what each is in the first."
        return html.Details(
            [
                html.Summary(f"Match values ({counted(len(found), 'column')})"),
                html.P(hint, className="muted"),
                *(_column(each, said.get(each.name)) for each in found),
                toolbar(button("Use these values", "landscape-match", kind="primary")),
                dcc.Store(id=_FILES, data=[view.key, arrived["key"]]),
            ],
            open=not said,
            className="landscape-matching",
        )

    @app.callback(
        Input("landscape-match", "n_clicks"),
        State({"type": _VALUE, "of": ALL, "is": ALL}, "value"),
        State(_FILES, "data"),
        prevent_initial_call=True,
    )
    def match(clicks: int | None, _values: list[str | None], files: list[str]) -> None:
        if not clicks:
            return
        values: dict[str, dict[str, str]] = {}
        for field in ctx.states_list[0]:
            name, theirs = (bytes.fromhex(field["id"][part]).decode() for part in ("of", "is"))
            own = values.setdefault(name, {})
            if ours := field.get("value"):
                own[theirs] = "" if ours == _MISSING else bytes.fromhex(ours).decode()
        set_props(MATCHED, {"data": {"files": files, "values": values}})

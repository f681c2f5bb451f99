"""The menu of data sets, with Remove my data."""

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from ceda_core.demos import DEMOS
from ceda_core.errors import CedaError
from ceda_core.service.web import address, user_name, visitor
from ceda_core.service.workspace import workspace
from components.kit.blocks import as_button, attributes, button, toolbar
from components.kit.icons import icon
from components.kit.live.view import View
from components.shell.demos import demo_id


def picker(view: View) -> Component:
    """The open data set, and a menu of the others."""
    try:
        title = view.source.title
    except CedaError:
        title = "None open"
    own = [
        dmc.MenuItem(upload.name, **attributes(data_action="open", data_key=upload.key))
        for upload in workspace().uploads.of(visitor())
    ]
    items = [
        dmc.MenuLabel("Demos"),
        *(dmc.MenuItem(demo.title, id=demo_id(demo, "menu")) for demo in DEMOS.values()),
    ]
    yours = [
        dmc.MenuDivider(),
        dmc.MenuLabel(f"Your data, as {name}" if (name := user_name()) else "Your data"),
        *own,
        dmc.MenuItem("Upload a file", href=address("/"), leftSection=icon("upload")),
        dmc.MenuItem(
            "Remove my data", leftSection=icon("remove"), **attributes(data_action="ask-to-remove")
        ),
    ]
    if not workspace().settings.demos_only:
        items += yours
    target = dmc.MenuTarget(
        html.Span([html.Span(title), icon("down")], id="dataset"),
        boxWrapperProps=as_button(
            "dataset", w="100%", title=title, aria_label=f"Data set: {title}"
        ),
    )
    menu = dmc.Menu(
        [target, dmc.MenuDropdown(items)],
        position="bottom-start",
        shadow="md",
    )
    return html.Div([html.Span("Data set", className="picker-label"), menu])


def remove_dialog() -> Component:
    """Asks before removing, because the saved choices cannot be brought back."""
    text = (
        "This deletes your uploaded files and their results from the server, also those from "
        "before this browser was last closed, and your saved choices from this browser. The "
        "original files on your computer stay as they are."
    )
    answers = toolbar(
        button("Keep", action="keep"), button("Remove", kind="primary", action="remove")
    )
    return dmc.Modal(
        dmc.Stack([html.P(text), answers], align="end"),
        id="remove-dialog",
        title="Remove my data?",
        withCloseButton=False,
        centered=True,
    )

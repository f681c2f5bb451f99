"""The panel of the guided tour. `assets/shell/tour.js` leads the way."""

from dash import dcc, html
from dash.development.base_component import Component

from components.kit.blocks import attributes, button, toolbar

STOPS = "tour-stops"


def start_id(place: str) -> dict[str, str]:
    """The id of a button that starts the tour."""
    return {"type": "tour", "place": place}


def layout() -> Component:
    """The panel, which leaves the page behind it usable."""
    told = html.Div(
        [html.H2(id="tour-title"), html.P(id="tour-text")], **attributes(aria_live="polite")
    )
    controls = toolbar(
        html.Span(id="tour-place", className="muted"),
        button("End tour", kind="quiet", action="end-tour"),
        button("Back", "tour-back", action="tour-back"),
        button("Next", "tour-next", kind="primary", action="tour-next"),
    )
    return html.Dialog(
        [told, controls, dcc.Store(id=STOPS)], id="tour", **attributes(aria_label="Tour")
    )

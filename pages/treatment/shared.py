"""What the page's sections share."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
from dash import html

from ceda_core.analysis.treatment import ArmEffects
from components.kit.analyses.pins import pin_button
from components.kit.graph import graph
from components.kit.live.view import View


def for_each_arm(
    view: View,
    overall: ArmEffects,
    pin: str,
    name: str,
    draw: Callable[[Any], go.Figure | None],
    **options: bool,
) -> list[Any]:
    """What `draw` gives for each row of the overall table, under headings if there are several."""
    terms, parts = overall.terms, []
    for row in overall.table.to_dict("records"):
        versus = f"{terms.name(row['arm'])} against {terms.name(terms.control)}"
        if (figure := draw(row)) is not None:
            heading = html.H3(versus) if len(overall.table) > 1 else None
            pinned = pin_button(view, pin, options={"arm": row["arm"], **options})
            parts += [
                heading,
                html.Div(graph(figure, f"{name}, {versus}", pin=pinned), className="wide"),
            ]
    return parts

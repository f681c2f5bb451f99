"""What the page's sections share."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
from dash import html

from ceda_core.analysis.treatment import ArmEffects
from components.kit.graph import graph


def for_each_arm(
    overall: ArmEffects, name: str, draw: Callable[[Any], go.Figure | None]
) -> list[Any]:
    """What `draw` gives for each row of the overall table, under headings if there are several."""
    terms, parts = overall.terms, []
    for row in overall.table.to_dict("records"):
        versus = f"{terms.name(row['arm'])} against {terms.name(terms.control)}"
        if (figure := draw(row)) is not None:
            heading = html.H3(versus) if len(overall.table) > 1 else None
            parts += [heading, html.Div(graph(figure, f"{name}, {versus}"), className="wide")]
    return parts

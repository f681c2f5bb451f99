"""The two dendrograms of the risk landscape."""

from typing import Any

import numpy as np

from ceda_core import text
from ceda_core.analysis.landscape.clustering import Branch, Landscape
from ceda_core.plots import theme

Trace = dict[str, Any]
Shape = dict[str, Any]
_MOST_LINKS = 120
_CORNERS = np.array([[0, 2], [0, 4], [1, 4], [1, 3]])
"""Where a link has the position and the height of each of its corners."""


def column_tree(land: Landscape) -> Shape:
    """The groups' tree, from 0 up to 1."""
    links = land.column_tree.links() - [0.5, 0.5, 0, 0, 0]
    links[:, 2:] /= max(land.column_tree.heights[-1], 1)
    return theme.strokes(links[:, _CORNERS], theme.NEUTRAL, 1.2)


def row_tree(land: Landscape, start: int, stop: int, width: float) -> Shape:
    """The highest links of the patients' trees between two positions, in a share of the width."""
    links = np.vstack([s.tree.links() + np.array([1, 1, 0, 0, 0]) * s.start for s in land.sections])
    links = links[(links[:, 1] > start) & (links[:, 0] < stop)]
    links = links[np.argsort(-links[:, 4], kind="stable")[:_MOST_LINKS]]
    # A child whose own link is not drawn reaches down to the leaves.
    links[:, 2:4] *= np.isin(links[:, 2:4], links[:, 4])
    # On a plain scale the last merges of many patients would leave no room for the others.
    links[:, 2:] = width * (1 - 0.95 * np.sqrt(links[:, 2:] / links[:, 4].max(initial=1e-9)))
    return theme.strokes(links[:, _CORNERS[:, ::-1]], theme.NEUTRAL, 1.2) | {"xref": "paper"}


def _name(branch: Branch, pixels: float) -> str:
    """As much as fits."""
    mark = theme.DIRECTION_MARKS[branch.direction]
    worded = (f"{mark} {'; '.join(branch.words[:count])}" for count in (2, 1))
    choices = (*worded, f"{mark} Branch {branch.name}", f"{mark} {branch.name}", mark, "")
    return theme.escape(next(text for text in choices if pixels > 6.2 * len(text) + 6 * bool(text)))


def _about(land: Landscape, branch: Branch) -> str:
    size = text.counted(len(branch.columns), "group")
    return theme.hover(
        [f"Branch {branch.name}", land.measure.direction(branch.direction), size, *branch.words]
    )


def branch_bars(land: Landscape, pixels: int) -> Trace:
    """A named bar of its colour over each branch, about `pixels` wide in all."""
    branches, column = land.branches, pixels / len(land.table)
    return {
        "type": "bar",
        "x": [(branch.columns[0] + branch.columns[-1]) / 2 for branch in branches],
        "y": [0.6] * len(branches),
        "base": -0.65,
        "width": [len(branch.columns) - 0.06 for branch in branches],
        "marker": {"color": theme.SERIES[: len(branches)]},
        "text": [_name(branch, column * len(branch.columns)) for branch in branches],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "constraintext": "none",
        "textfont": {"color": "white", "size": 11},
        "hovertext": [_about(land, branch) for branch in branches],
        "hoverinfo": "text",
        "showlegend": False,
    }

"""The two dendrograms of the risk landscape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ceda_core import text
from ceda_core.analysis.landscape.clustering import Branch, Landscape
from ceda_core.plots import theme

Trace = dict[str, Any]
_MOST_LINKS = 120


def column_tree(land: Landscape, pixels: int) -> list[Trace]:
    """The groups' tree, about `pixels` wide, with a named bar of its colour under each branch."""
    links = land.column_tree.links() - [0.5, 0.5, 0, 0, 0]
    links[:, 2:] /= max(land.column_tree.heights[-1], 1)
    return [_lines(links), _bars(land, pixels)]


def row_tree(land: Landscape, start: int, stop: int) -> Trace:
    """The highest links of the patients' trees that lie between two positions."""
    links = np.vstack([s.tree.links() + np.array([1, 1, 0, 0, 0]) * s.start for s in land.sections])
    links = links[(links[:, 1] > start) & (links[:, 0] < stop)]
    links = links[np.argsort(-links[:, 4], kind="stable")[:_MOST_LINKS]]
    # A child whose own link is not drawn reaches down to the leaves.
    links[:, 2:4] *= np.isin(links[:, 2:4], links[:, 4])
    trace = _lines(links)
    # On a plain scale the last merges of many patients would leave no room for the others.
    return trace | {"x": -np.sqrt(trace["y"]), "y": trace["x"]}


def _lines(links: NDArray[np.float64]) -> Trace:
    gap = np.full((len(links), 1), np.nan)
    x, y = (np.hstack([links[:, c], gap]).ravel() for c in ([0, 0, 1, 1], [2, 4, 4, 3]))
    return {
        "type": "scatter",
        "x": x.astype(np.float32),
        "y": y.astype(np.float32),
        "mode": "lines",
        "line": {"color": theme.NEUTRAL, "width": 1.2},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _name(branch: Branch, pixels: float) -> str:
    """As much as fits."""
    marked = f"{theme.DIRECTION_MARKS[branch.direction]} {branch.name}"
    worded = (f"{marked} · {'; '.join(branch.words[:count])}" for count in (2, 1))
    choices = (*worded, marked, branch.name, "")
    return theme.escape(next(text for text in choices if pixels > 6.2 * len(text)))


def _about(land: Landscape, branch: Branch) -> str:
    size = text.counted(len(branch.columns), "group")
    return theme.hover(
        [f"Branch {branch.name}", land.measure.direction(branch.direction), size, *branch.words]
    )


def _bars(land: Landscape, pixels: int) -> Trace:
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

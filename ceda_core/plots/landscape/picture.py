"""The risk landscape: a heatmap of patients × groups between its trees and strips.

The first trace is the heatmap, so a click's trace number tells it from a strip.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ceda_core.analysis.landscape.bands import Bands
from ceda_core.analysis.landscape.clustering import Landscape
from ceda_core.measures import Measure
from ceda_core.plots import theme
from ceda_core.plots.landscape.names import names_below
from ceda_core.plots.landscape.strips import DrawnStrip, in_a_row, strips
from ceda_core.plots.landscape.trees import Shape, Trace, branch_bars, column_tree, row_tree

Outline = tuple[int, int, range | None]
"""The positions to start and stop at, and the columns; None for all."""

_BANDS, _PATIENTS, _TREE, _KEY_LINE = 255, 420, 48, 15
"""Heights in pixels. Bands leave room for the first names on a laptop's screen."""
_WHOLE, _HALF = 930, 500
"""The widths that text is broken for. A tablet shrinks the first to fit."""
_MOST_NAMES = 32
_FIXED: dict[str, Any] = {"ticks": "", "fixedrange": True}
_ABOVE = {
    **{"xref": "paper", "x": 0, "xanchor": "left", "yref": "paper", "y": 1, "yanchor": "bottom"},
    **{"align": "left", "showarrow": False, "font": {"size": 11}},
}


def landscape_figure(
    view: Bands, *, outline: Outline | None = None, compact: bool = False
) -> go.Figure:
    """Draw bands, with an `outline` around some. `compact` suits half of a page's width."""
    land, beside = view.landscape, strips(view)
    left, width = (0.05, 0.08) if compact else (0.08, 0.05)
    row, numbered = in_a_row(view, beside)
    edge, patients = 1 - width * numbered["range"][1], _patient_axis(view, compact)
    across, right = _HALF if compact else _WHOLE, theme.room(patients["ticktext"], 13)
    start, pixels = (across - right) * np.array([left, edge - left])
    places = 10 + start + pixels * (np.arange(len(land.table)) + 0.5) / len(land.table)
    names, stems, below = names_below(land.table, places, across)
    height = _TREE + _body(view) + below
    hidden = {"visible": False, "fixedrange": True}
    layout: dict[str, Any] = {
        "xaxis": _describing_axis(land, [left, edge]),
        "yaxis": patients | {"domain": [below / height, 1 - _TREE / height]},
        "xaxis2": numbered | {"domain": [edge, 1], "anchor": "y", "side": "top", **_FIXED},
        "yaxis2": {"domain": [1 - _TREE / height, 1], "range": [-0.7, 1.05], **hidden},
        "yaxis3": {"domain": [0, below / height], "range": [below, 0], "anchor": "x", **hidden},
    }
    traces = [
        _memberships(view),
        branch_bars(land, round(pixels)) | {"yaxis": "y2"},
        names | {"yaxis": "y3"},
    ]
    shapes = [
        column_tree(land) | {"yref": "y2"},
        row_tree(land, view.edges[0], view.edges[-1], left),
        stems | {"yref": "y3"},
        *_rules(land, outline),
    ]
    traces += [trace | {"xaxis": "x2"} for trace in row]
    key = list(_key(land, beside, across - 20))
    top = _KEY_LINE * len(key) + 10
    figure = theme.figure(
        top + height + 10,
        margin={"l": 10, "r": right, "t": top, "b": 10},
        shapes=shapes,
        showlegend=False,
        annotations=[{"text": "<br>".join(key), **_ABOVE}, *_heading(view, 1 - _TREE / height)],
        dragmode=False if compact else "zoom",
        **layout,
    )
    # Either would have Plotly measure every label, which doubles the time of a first draw.
    for axis in ("xaxis", "yaxis"):
        figure.layout.template.layout[axis].update(automargin=False, title=None)
    return figure.add_traces(traces)


def _body(view: Bands) -> int:
    return _PATIENTS if view.names else _BANDS


def _patient_axis(view: Bands, compact: bool) -> dict[str, Any]:
    start, stop = int(view.edges[0]), int(view.edges[-1])
    ticks: dict[float, str] = {}
    if view.names and len(view.names) <= _MOST_NAMES:
        ticks = {start + at + 0.5: theme.wrap(name, 24, 1) for at, name in enumerate(view.names)}
    else:
        for cluster in view.landscape.clusters.to_dict("records"):
            low, high = max(cluster["start"], start), min(cluster["stop"], stop)
            room = ((low + high) / 2 - max(ticks, default=-np.inf)) * _body(view) / (stop - start)
            if low < high and room >= 13:
                ticks[(low + high) / 2] = _cluster_label(cluster, view.landscape.measure, compact)
    return {
        "range": [stop, start],
        "side": "right",
        "anchor": "x2",
        "tickmode": "array",
        "tickvals": list(ticks),
        "ticktext": list(ticks.values()),
        "tickfont": {"size": 12},
        "ticklabeloverflow": "allow",
        "showgrid": False,
        "fixedrange": compact,
    }


def _heading(view: Bands, y: float) -> list[dict[str, Any]]:
    """What the labels at the right are, unless they name patients or outcomes."""
    land = view.landscape
    if (view.names and len(view.names) <= _MOST_NAMES) or land.clusters["outcome"].any():
        return []
    words = theme.wrap(f"Each cluster's expected {land.measure.noun}", 15)
    return [{"text": words, **_ABOVE, "x": 1, "y": y, "xshift": 6, "yshift": 4}]


def _cluster_label(cluster: dict[Any, Any], measure: Measure, compact: bool) -> str:
    about = measure.value(cluster["expected"])
    size = " " + measure.size(cluster["events"], cluster["n"], compact=compact)
    if cluster["outcome"]:
        about, size = cluster["outcome"], f" ({cluster['n']:,})"
    return f"<b>{cluster['cluster']}</b> {theme.wrap(about, 14 if compact else 24, 1)}{size}"


def _memberships(view: Bands) -> Trace:
    """One heatmap, signed by direction. Plotly takes as long over one column as over twenty."""
    sizes, groups = np.diff(view.edges)[:, None], view.landscape.table
    # Rounded away from the ends, so that 0 and 100 mean nobody and everybody.
    shares = np.clip(np.rint(100 * view.counts / sizes), view.counts > 0, 99)
    shares = np.where(view.counts == sizes, 100, shares).astype(np.int8)
    names = [theme.escape(name[:30]) for name in view.names or ()]
    here = "%{text}" if names else "%{customdata}% of this band's patients are in it"
    texts = [
        [f"{name} is {'in' if inside else 'not in'} it" for inside in row]
        for name, row in zip(names, view.counts, strict=False)
    ]
    return {
        "type": "heatmap",
        "x": np.arange(len(groups) + 1) - 0.5,
        "xgap": 1,
        "y": view.edges.astype(np.int32),
        "z": np.where(groups["direction"] == "+", shares, -shares),
        "customdata": shares,
        "zmin": -100,
        "zmax": 100,
        "colorscale": theme.RISK_SCALE,
        "showscale": False,
        "text": texts or None,
        "hovertemplate": f"%{{x}}<br><i>{here}</i><extra></extra>",
    }


def _describing_axis(land: Landscape, domain: list[float]) -> dict[str, Any]:
    """Its unseen labels describe each column once, where the cells would each need a copy."""
    labels, measure = [], land.measure
    for group in land.table.to_dict("records"):
        risks = f"Expect {measure.expected(group)}", f"Observed {measure.observed(group)}"
        heading = f"{measure.direction(group['direction'])}, branch {group['branch']}"
        labels.append(theme.hover([heading, *group["conditions"], *risks]))
    return theme.named_axis(labels, domain=domain, showticklabels=False, **_FIXED)


def _key(land: Landscape, beside: list[DrawnStrip], pixels: int) -> Iterator[str]:
    """The branches in words, and the strips' colours. Plotly draws text faster than legends."""

    def entry(colour: str, words: str) -> str:
        return f"<span style='color:{colour}'>■</span> {words}"

    letters = 64 if pixels < _HALF else 100
    branches = [
        entry(colour, f"{theme.wrap('; '.join(branch.words), letters, 1)} ({branch.name})")
        for branch, colour in zip(land.branches, theme.SERIES, strict=False)
    ]
    branches.insert(0, "<b>Branches of like groups</b>")
    levels = [
        [
            f"<b>Strip {at + 1}: {theme.wrap(strip.title, 40, 1)}</b>",
            *(entry(area["fillcolor"], area["name"]) for area in strip.areas if area["showlegend"]),
        ]
        for at, strip in enumerate(beside)
    ]
    for entries in (branches, *levels):
        yield from theme.packed(entries, "\u00a0\u00a0 ", pixels, 11)


def _rules(land: Landscape, outline: Outline | None) -> list[Shape]:
    left, right = -0.5, len(land.table) - 0.5
    between = [((left, y), (right, y)) for y in land.clusters["start"].tolist()[1:]]
    shapes = [theme.strokes(between, theme.INK, 0.7)]
    if outline:
        start, stop, columns = outline
        if columns:
            left, right = columns.start - 0.5, columns.stop - 0.5
        frame = {"x0": left, "x1": right, "y0": start, "y1": stop}
        shapes.append({"type": "rect", **frame, "line": {"color": theme.INK, "width": 3}})
    return shapes

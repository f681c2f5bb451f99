"""The risk landscape: a heatmap of patients × groups between its trees and strips.

The first traces are the columns, in order, so a click's trace number names its group.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from ceda_core.analysis.bands import Bands, Strip
from ceda_core.analysis.landscape import Landscape
from ceda_core.plots import theme
from ceda_core.report import words

_BODY, _TREE, _LABELS, _LEGEND_LINE = 430, 62, 235, 22
"""Heights in pixels."""
_EMPTY, _WELL, _UNKNOWN = "#F7F8F9", "#E3E8EB", ("#8FA1AC", "#C4B99A")
_STRIP_CELLS = 30
_MOST_LINKS = 120
_MOST_NAMES = 32
_MOST_KEYS = 8

Trace = dict[str, Any]


def landscape_figure(
    view: Bands,
    *,
    outline: tuple[int, int, range | None] | None = None,
    compact: bool = False,
) -> go.Figure:
    """Draw bands. `outline` frames (start, stop, columns); `compact` suits a narrow place."""
    land, strips = view.landscape, (view.outcome, *view.strips)
    start, stop = int(view.edges[0]), int(view.edges[-1])
    left, width = (0.0, 0.1) if compact else (0.07, 0.045)
    right = 1 - len(strips) * (width + 0.01)
    body = _BODY / (_BODY + _TREE)
    colours = [_outcome_colours(view), *map(_level_colours, view.strips)]
    top = _LEGEND_LINE * (len(strips) + compact) + 8
    layout: dict[str, Any] = {
        "xaxis": _group_axis(land, [left, right], compact),
        "yaxis": _patient_axis(view, [0, body], f"x{len(strips) + 2}", compact),
        "xaxis2": {"domain": [0, max(left, 0.001)], "visible": False, "fixedrange": True},
        "yaxis2": {"domain": [body, 1], "visible": False, "fixedrange": True},
    }
    traces = [*_columns(view), *_column_tree(land)]
    if not compact:
        traces.append(_row_tree(land, start, stop))
    for at, (strip, palette) in enumerate(zip(strips, colours, strict=True)):
        edge, axis, legend = right + 0.01 + at * (width + 0.01), at + 3, f"legend{at + 2}"
        name = "Outcome" if at == 0 else strip.label
        layout[f"xaxis{axis}"] = {
            **_slanted([theme.wrap(name, 28, 1)]),
            "domain": [edge, min(edge + width, 1)],
            "anchor": "y",
        }
        layout[legend] = _legend(strip.label, 1 + (len(strips) - at - 1) * _LEGEND_LINE / _BODY)
        traces += [_strip(view, strip, palette, f"x{axis}"), *_keys(strip, palette, legend)]
    figure = theme.figure(
        top + _TREE + _BODY + _LABELS,
        margin={"l": 10, "r": 10, "t": top, "b": _LABELS},
        shapes=_rules(land, outline),
        dragmode=False if compact else "zoom",
        **layout,
    )
    return figure.add_traces(traces)


def group_title(conditions: Sequence[str]) -> str:
    """A group's conditions on one line."""
    return " + ".join(conditions)


def _slanted(labels: Sequence[str]) -> dict[str, Any]:
    return theme.named_axis(labels, tickangle=-58, tickfont={"size": 11}, fixedrange=True)


def _group_axis(land: Landscape, domain: list[float], compact: bool) -> dict[str, Any]:
    def label(conditions: Sequence[str], direction: str) -> str:
        room = (46 if compact else 66) // len(conditions)
        text = group_title([_shortened(condition, room) for condition in conditions])
        mark, colour = theme.DIRECTION_MARKS[direction], theme.DIRECTION_COLOURS[direction]
        return f"{theme.escape(text)} <span style='color:{colour}'>{mark}</span>"

    labels = list(map(label, land.table["conditions"], land.table["direction"]))
    return {**_slanted(labels), "domain": domain, "anchor": "y"}


def _shortened(condition: str, room: int) -> str:
    """Cut the middle out, because the level at the end tells groups apart."""
    if len(condition) <= room:
        return condition
    tail = min(len(condition.rpartition(": ")[2]) + 2, room * 3 // 5)
    return f"{condition[: room - tail - 1].rstrip()}…{condition[-tail:]}"


def _patient_axis(view: Bands, domain: list[float], anchor: str, compact: bool) -> dict[str, Any]:
    land, start, stop = view.landscape, view.edges[0], view.edges[-1]
    ticks: dict[float, str] = {}
    if view.names and len(view.names) <= _MOST_NAMES:
        ticks = {start + at + 0.5: theme.wrap(name, 24, 1) for at, name in enumerate(view.names)}
    else:
        for cluster in land.clusters.to_dict("records"):
            low, high = max(cluster["start"], start), min(cluster["stop"], stop)
            if (high - low) * _BODY / (stop - start) >= 12:
                about = cluster["outcome"] or words.percent(cluster["risk"], 0 if compact else 1)
                size = "" if compact else f" of {words.count(cluster['n'])}"
                size = size.replace(" of", ",") if land.by_response else size
                ticks[(low + high) / 2] = (
                    f"<b>{cluster['cluster']}</b> {theme.wrap(about, 22, 1)}{size}"
                )
    return {
        "domain": domain,
        "range": [stop, start],
        "side": "right",
        "anchor": anchor,
        "tickvals": list(ticks),
        "ticktext": list(ticks.values()),
        "tickfont": {"size": 12},
        "showgrid": False,
        "fixedrange": compact,
    }


def _columns(view: Bands) -> list[Trace]:
    sizes = np.diff(view.edges)
    # Rounded away from the ends, so that 0 and 100 mean nobody and everybody.
    shares = np.clip(np.rint(100 * view.counts / sizes[:, None]), view.counts > 0, 99)
    shares = np.where(view.counts == sizes[:, None], 100, shares).astype(np.uint8)
    traces = []
    for at, group in enumerate(view.landscape.table.to_dict("records")):
        risk = words.risk(group["risk"], group["risk_low"], group["risk_high"])
        heading = f"{theme.DIRECTION_WORDS[group['direction']]}, branch {group['branch']}"
        about = [heading, *group["conditions"], f"{risk} of {words.count(group['n'])}"]
        trace = {
            "type": "heatmap",
            "x": [at - 0.47, at + 0.47],
            "y": view.edges.astype(np.int32),
            "z": shares[:, at : at + 1],
            "zmin": 0,
            "zmax": 100,
            "colorscale": [[0, _EMPTY], [1, theme.DIRECTION_COLOURS[group["direction"]]]],
            "showscale": False,
        }
        here = "%{z}% of this band's patients are in it"
        if view.names:
            here = "%{text}"
            trace["text"] = [
                [f"{theme.wrap(name, 30, 1)} is {'in' if inside else 'not in'} it"]
                for name, inside in zip(view.names, view.counts[:, at], strict=True)
            ]
        traces.append(
            trace | {"hovertemplate": f"{theme.hover(about)}<br><i>{here}</i><extra></extra>"}
        )
    return traces


def _lines(links: np.ndarray, colour: str, width: float) -> tuple[Trace, np.ndarray, np.ndarray]:
    """A line trace without its data, then the positions and heights that draw the links."""
    gap = np.full((len(links), 1), np.nan)
    along, height = (np.hstack([links[:, c], gap]).ravel() for c in ([0, 0, 1, 1], [2, 4, 4, 3]))
    line = {"color": colour, "width": width}
    trace = {"type": "scatter", "mode": "lines", "line": line, "hoverinfo": "skip"}
    return trace | {"showlegend": False}, along.astype(np.float32), height.astype(np.float32)


def _column_tree(land: Landscape) -> list[Trace]:
    links = land.column_tree.links() - [0.5, 0.5, 0, 0, 0]
    links[:, 2:] /= max(land.column_tree.heights[-1], 1)
    trunk, traces = np.ones(len(links), bool), []
    for branch, colour in zip(land.branches, cycle(theme.SERIES)):
        first, last = branch.columns[0], branch.columns[-1]
        inside = (links[:, 0] >= first) & (links[:, 1] <= last)
        trunk &= ~inside
        trace, x, y = _lines(links[inside], colour, 1.5)
        about = f"{words.counted(len(branch.columns), 'group')}, {theme.DIRECTION_WORDS[branch.direction].lower()}"
        fits = len(branch.columns) / len(land.table) > 0.011 * (len(branch.name) + 2)
        bar = {
            "type": "bar",
            "x": [(first + last) / 2],
            "y": [0.42],
            "base": -0.46,
            "width": len(branch.columns) - 0.06,
            "marker": {"color": colour},
            "text": [f"{theme.DIRECTION_MARKS[branch.direction]} {branch.name}" if fits else ""],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"color": "white", "size": 11},
            "hovertemplate": f"{theme.hover([f'Branch {branch.name}', about])}<extra></extra>",
            "showlegend": False,
        }
        traces += [trace | {"x": x, "y": y}, bar]
    trace, x, y = _lines(links[trunk], theme.NEUTRAL, 1)
    return [t | {"yaxis": "y2"} for t in (trace | {"x": x, "y": y}, *traces)]


def _row_tree(land: Landscape, start: int, stop: int) -> Trace:
    links = np.vstack([s.tree.links() + np.array([1, 1, 0, 0, 0]) * s.start for s in land.sections])
    links = links[(links[:, 1] > start) & (links[:, 0] < stop)]
    links = links[np.argsort(-links[:, 4], kind="stable")[:_MOST_LINKS]]
    # A child whose own link is not drawn reaches down to the leaves.
    links[:, 2:4] *= np.isin(links[:, 2:4], links[:, 4])
    trace, y, x = _lines(links, theme.NEUTRAL, 1)
    return trace | {"x": -np.sqrt(x), "y": y, "xaxis": "x2"}


def _outcome_colours(view: Bands) -> list[str]:
    shades = np.linspace(0.5, 1, len(view.ill)) if len(view.ill) > 1 else [0.8]
    scale = [[0, "#FFFFFF"], [0.5, "#F2A777"], [0.75, theme.HIGHER], [1, "#4A1503"]]
    ill = dict(zip(view.ill, sample_colorscale(scale, list(shades)), strict=True))
    others = cycle(_UNKNOWN)
    return [
        ill.get(level) or (_WELL if level in view.well else next(others))
        for level in range(len(view.outcome.levels))
    ]


def _level_colours(strip: Strip) -> list[str]:
    return [_WELL, *(colour for colour, _ in zip(cycle(theme.SERIES), strip.levels[1:]))]


def _strip(view: Bands, strip: Strip, colours: list[str], axis: str) -> Trace:
    """Each band's levels side by side, as wide as their shares, with the plain ones last."""
    order = np.argsort([colour == _WELL for colour in colours], kind="stable")
    sizes = np.diff(view.edges)
    reached = np.cumsum(strip.counts[:, order], axis=1) / sizes[:, None]
    middles = (np.arange(_STRIP_CELLS) + 0.5) / _STRIP_CELLS
    codes = order[(reached[:, None, :] <= middles[:, None]).sum(axis=2)]
    return {
        "type": "heatmap",
        "x": np.linspace(-0.5, 0.5, _STRIP_CELLS + 1),
        "y": view.edges.astype(np.int32),
        "z": codes.astype(np.uint8),
        "zmin": -0.5,
        "zmax": len(colours) - 0.5,
        "colorscale": [
            [(at + end) / len(colours), c] for at, c in enumerate(colours) for end in (0, 1)
        ],
        "showscale": False,
        "hoverinfo": "none",
        "xaxis": axis,
    }


def _keys(strip: Strip, colours: list[str], legend: str) -> list[Trace]:
    shown = np.sort(np.argsort(-strip.counts.sum(axis=0), kind="stable")[:_MOST_KEYS])
    return [
        {
            "type": "scatter",
            "x": [None],
            "y": [None],
            "mode": "markers",
            "marker": {"symbol": "square", "size": 11, "color": colours[level]},
            "name": theme.wrap(strip.levels[level], 36, 1),
            "legend": legend,
            "showlegend": True,
        }
        for level in shown
        if strip.counts[:, level].any()
    ]


def _legend(title: str, y: float) -> dict[str, Any]:
    return {
        "title": {"text": f"<b>{theme.wrap(title, 36, 1)}</b>", "side": "left"},
        "orientation": "h",
        "font": {"size": 11},
        "bgcolor": "rgba(0,0,0,0)",
        "x": 0,
        "y": y,
        "yanchor": "bottom",
        "itemclick": False,
        "itemdoubleclick": False,
    }


def _rules(land: Landscape, outline: tuple[int, int, range | None] | None) -> list[dict[str, Any]]:
    left, right = -0.5, len(land.table) - 0.5
    line = {"color": theme.INK, "width": 0.7}
    shapes = [
        {"type": "line", "x0": left, "x1": right, "y0": y, "y1": y, "line": line}
        for y in land.clusters["start"].tolist()[1:]
    ]
    if outline:
        start, stop, columns = outline
        if columns:
            left, right = columns.start - 0.5, columns.stop - 0.5
        frame = {"x0": left, "x1": right, "y0": start, "y1": stop}
        shapes.append({"type": "rect", **frame, "line": {"color": theme.INK, "width": 3}})
    return shapes

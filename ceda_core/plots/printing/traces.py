"""Plotly's traces on a sheet. Dashes, tints and fills repeat whatever colour alone would say."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ceda_core.plots import theme
from ceda_core.plots.printing.layout import (
    GAP,
    PIXEL,
    Layout,
    Spec,
    array,
    errors,
    positions,
    tick_text,
)
from ceda_core.plots.printing.lettering import KEY, LEADING, parsed
from ceda_core.plots.printing.sheet import Sheet, colour

DASHES = {"solid": (), "dash": (4, 3), "dot": (1, 2)}
_PATTERNS = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2, 2), (8, 2), (4, 1, 1, 1, 1, 1), (1, 3))
_TINTS = (1, 0.1, 0.45)
_FILLS = ("full", "none", "left", "bottom", "right", "top")
_SYMBOLS = {
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "x": "X",
    "x-thin": "x",
    "cross": "P",
    "pentagon": "p",
    "star": "*",
    "hexagram": "H",
    "triangle-up": "^",
    "triangle-down": "v",
    "triangle-right": ">",
    "triangle-left": "<",
    "line-ns": "|",
}


def line_style(sheet: Sheet, ink: str, dash: str) -> Spec:
    """The look of one of several lines."""
    variant = sheet.variant("line", (ink, dash))
    thick = 1.2 if variant < len(_PATTERNS) else 2.2
    return {"color": ink, "dashes": _PATTERNS[variant % len(_PATTERNS)], "linewidth": thick}


def _ink(trace: Spec) -> str:
    own = (trace.get(part, {}).get("color") for part in ("line", "marker"))
    usual = theme.SERIES[trace["place"] % len(theme.SERIES)]
    return next((each for each in own if isinstance(each, str)), usual)


def _line(sheet: Sheet, trace: Spec) -> Spec:
    line, ink = trace.get("line", {}), _ink(trace)
    dash, thick = line.get("dash", "solid"), PIXEL * line.get("width", 2)
    style = {"color": ink, "dashes": DASHES.get(dash, (4, 3)), "linewidth": thick}
    if trace.get("name") and thick:
        style = line_style(sheet, ink, dash)
    return style | {"alpha": trace.get("opacity", 1)}


def _markers(sheet: Sheet, trace: Spec, x: NDArray, y: NDArray) -> None:
    marker, ink = trace.get("marker", {}), _ink(trace)
    opacity = marker.get("opacity", 1) * trace.get("opacity", 1)
    given = marker.get("symbol", "circle"), marker.get("color", ink), marker.get("size", 6)
    looks = list(zip(*(np.resize(array(each, object), len(x)) for each in given), strict=True))
    fill = "full"
    if trace.get("name") and trace.get("legendgroup") and not isinstance(given[0], str):
        # Its symbols say something else, so they cannot tell it from the other traces.
        fill = _FILLS[sheet.variant("marker", ink) % len(_FILLS)]
    for look in dict.fromkeys(looks) if opacity else ():
        (symbol, shade, size), own = look, [each == look for each in looks]
        sheet.pen.plot(
            x[own],
            y[own],
            linestyle="none",
            marker=_SYMBOLS.get(symbol.removesuffix("-open"), "o"),
            markersize=PIXEL * size * (0.7 if "diamond" in symbol else 0.9),
            fillstyle="none" if symbol.endswith("-open") else fill,
            markerfacecolor=colour(shade, opacity),
            markeredgecolor=colour(marker.get("line", {}).get("color", shade), opacity),
            markeredgewidth=0.7,
            zorder=3,
        )


def _path(layout: Layout, trace: Spec) -> tuple[NDArray, NDArray]:
    across, up = layout.of(trace)
    x, y = across(positions(trace, "x")), up(positions(trace, "y"))
    if trace.get("line", {}).get("shape") == "hv":
        return np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1]
    return x, y


def scatter(sheet: Sheet, layout: Layout, trace: Spec) -> None:
    """Lines, bands, intervals, markers and text."""
    across, up = layout.of(trace)
    x, y = across(positions(trace, "x")), up(positions(trace, "y"))
    mode, ink = trace.get("mode", "lines+markers"), _ink(trace)
    clip, path = sheet.within(across.ends, up.ends), _path(layout, trace)
    if fill := trace.get("fill"):
        outline = np.column_stack(path)
        if fill == "tonexty":
            other = _path(layout, layout.traces[trace["place"] - 1])
            outline = np.vstack([outline, np.column_stack(other)[::-1]])
        pieces = np.split(outline, np.flatnonzero(np.isnan(outline[:, 0])))
        pieces = [piece[np.isfinite(piece).all(axis=1)] for piece in pieces]
        shade = colour(trace["fillcolor"]) if "fillcolor" in trace else colour(ink, 0.35)
        band = PolyCollection(pieces, facecolors=[shade], linewidths=0)
        sheet.pen.add_collection(band, autolim=False).set_clip_box(clip)
    if "lines" in mode and (style := _line(sheet, trace))["linewidth"]:
        sheet.pen.plot(*path, **style)[0].set_clip_box(clip)
    for letter, axis in ("x", across), ("y", up):
        if ends := errors(trace, letter):
            points = [(axis(end), y) if letter == "x" else (x, axis(end)) for end in ends]
            shade = trace[f"error_{letter}"].get("color", ink)
            bars = LineCollection(
                list(np.transpose(points, (2, 0, 1))), colors=shade, linewidths=0.9
            )
            sheet.pen.add_collection(bars, autolim=False).set_clip_box(clip)
    if "markers" in mode:
        _markers(sheet, trace, x, y)
    if "text" in mode and "text" in trace:
        labels = layout.cells(trace) or list(map(parsed, array(trace["text"], object).ravel()))
        places = np.resize(trace.get("textposition", "middle center"), len(x))
        sizes = np.resize(array(trace.get("marker", {}).get("size", 0)), len(x))
        for label, place, size, at_x, at_y in zip(labels, places, sizes, x, y, strict=False):
            dy, dx = (
                {"top": 1, "right": 1, "bottom": -1, "left": -1}.get(w, 0) for w in place.split()
            )
            sides = ("center", "left", "right")[dx], ("middle", "bottom", "top")[dy]
            sheet.write(label, at_x + dx * PIXEL * size / 2, at_y + dy * PIXEL * size / 2, *sides)


def _boxes(left: Any, right: Any, bottom: Any, top: Any) -> list[NDArray]:
    left, right, bottom, top = np.broadcast_arrays(left, right, bottom, top)
    return list(
        np.transpose([(left, bottom), (right, bottom), (right, top), (left, top)], (2, 0, 1))
    )


def _fill(sheet: Sheet, boxes: list[NDArray], ink: str, opacity: float = 1) -> None:
    face = colour(ink, opacity * _TINTS[sheet.variant("fill", ink) % len(_TINTS)])
    shapes = PolyCollection(boxes, facecolors=[face], edgecolors=ink, linewidths=0.5)
    sheet.pen.add_collection(shapes, autolim=False)


def _lane(layout: Layout, trace: Spec, at: NDArray) -> tuple[NDArray, NDArray]:
    """The two sides of each bar or box. Grouped ones share their place."""
    room = 0.85 * (np.abs(np.diff(at)).min() if len(at) > 1 else 1)
    peers = [t for t in layout.of(trace)[1].traces if t["type"] == trace["type"]]
    peers = [trace] if layout.spec.get("barmode", "group") != "group" else peers
    start = at - room / 2 + room / len(peers) * sum(t["place"] < trace["place"] for t in peers)
    return start, start + room / len(peers)


def bar(sheet: Sheet, layout: Layout, trace: Spec) -> None:
    """Upright or lying bars."""
    (across, up), (x, y) = layout.of(trace), (positions(trace, letter) for letter in "xy")
    if trace.get("orientation") == "h":
        boxes = _boxes(across(0), across(x), *map(up, _lane(layout, trace, y)))
    else:
        boxes = _boxes(*map(across, _lane(layout, trace, x)), up(0), up(y))  # type: ignore[call-arg]
    marker = trace.get("marker", {})
    inks = np.resize(array(marker.get("color", _ink(trace)), object), len(boxes))
    for ink in dict.fromkeys(inks):
        own = [box for box, each in zip(boxes, inks, strict=True) if each == ink]
        _fill(sheet, own, ink, marker.get("opacity", 1))


def box(sheet: Sheet, layout: Layout, trace: Spec) -> None:
    """Lying boxes whose quantiles are given."""
    (across, up), ink = layout.of(trace), _ink(trace)
    low, high = map(up, _lane(layout, trace, positions(trace, "y")))
    ends = [across(trace[name]) for name in ("lowerfence", "q1", "median", "q3", "upperfence")]
    sheet.pen.hlines((low + high) / 2, ends[0], ends[4], colors=ink, linewidths=0.7)
    _fill(sheet, _boxes(ends[1], ends[3], low, high), ink, 0.6)
    sheet.pen.vlines(ends[2], low, high, colors=theme.INK, linewidths=0.9)


def _edges(at: NDArray, cells: int) -> NDArray:
    """Of a heatmap's cells, given those edges or the cells' middles."""
    if len(at) > cells:
        return at
    step = np.diff(at) if cells > 1 else [1]
    return np.append(at - np.append(step[0], step)[:cells] / 2, at[-1] + step[-1] / 2)


def heatmap(sheet: Sheet, layout: Layout, trace: Spec) -> None:
    """Cells with their texts and any colour bar."""
    (across, up), z = layout.of(trace), array(trace["z"])
    steps = [(at, colour(css)) for at, css in trace.get("colorscale", theme.AMOUNT_SCALE)]
    shades = LinearSegmentedColormap.from_list("", steps)
    norm = Normalize(trace.get("zmin", np.nanmin(z)), trace.get("zmax", np.nanmax(z)))
    rows, columns = np.indices(z.shape).reshape(2, -1)
    x, y = (
        np.clip(axis(_edges(positions(trace, axis.letter), size)), *axis.ends)
        for axis, size in ((across, z.shape[1]), (up, z.shape[0]))
    )
    boxes = _boxes(x[columns], x[columns + 1], y[rows], y[rows + 1])
    gap = PIXEL * trace.get("xgap", 0)
    faces = shades(norm(z.ravel()))
    cells = PolyCollection(boxes, zorder=0.5, facecolors=faces, edgecolors="white", linewidths=gap)
    sheet.pen.add_collection(cells, autolim=False)
    for label, box in zip(layout.cells(trace), boxes, strict=False):
        sheet.write(label, *box.mean(axis=0))
    if trace.get("showscale", True):
        _colour_bar(sheet, layout, trace.get("colorbar", {}), shades, norm)


def _colour_bar(sheet: Sheet, layout: Layout, spec: Spec, shades: Any, norm: Any) -> None:
    title, x = parsed(spec.get("title", {}).get("text", "")), layout.at("paper", "x", 1) + 2 * GAP
    floor, top = layout.at("paper", "y", [0, 1])
    sheet.write(title, x, top, "left", "top")
    top -= LEADING * (len(title) + 1)
    edges = np.linspace(max(top - 120, floor), top, 41)
    strip = _boxes(x, x + 7, edges[:-1], edges[1:])
    faces = shades(np.linspace(0, 1, len(strip)))
    sheet.pen.add_collection(PolyCollection(strip, color=faces, linewidths=0.2), autolim=False)
    ticks = array(spec.get("tickvals", MaxNLocator(3).tick_values(norm.vmin, norm.vmax)))
    numbers = [tick_text(t, ticks[1] - ticks[0], spec.get("tickformat", "")) for t in ticks]
    for tick, name in zip(ticks, spec.get("ticktext", numbers), strict=True):
        if 0 <= norm(tick) <= 1:
            sheet.write(parsed(name), x + 10, edges[0] + norm(tick) * (top - edges[0]), "left")


def key(sheet: Sheet, trace: Spec, x: float, y: float) -> None:
    """A sample of a trace, for the legend."""
    end, mode = x + KEY - GAP, trace.get("mode", "lines+markers")
    if trace["type"] != "scatter":
        opacity = trace.get("marker", {}).get("opacity", 1)
        _fill(sheet, _boxes([x], end, y - 3, y + 3), _ink(trace), opacity)
        return
    if "fillcolor" in trace:
        sheet.pen.fill_between([x, end], y - 3, y + 3, color=colour(trace["fillcolor"]), lw=0)
    if "lines" in mode:
        sheet.pen.plot([x, end], [y, y], **_line(sheet, trace))
    if "markers" in mode:
        inks = set(array(trace.get("marker", {}).get("color", ()), object).flat)
        ink = inks.pop() if len(inks) == 1 else theme.NEUTRAL if inks else _ink(trace)
        marker = trace.get("marker", {}) | {"size": 10, "color": ink}
        if not isinstance(symbols := marker.get("symbol", ""), str):
            marker["symbol"] = symbols[:1] if len(set(symbols)) == 1 else ["circle"]
        _markers(sheet, trace | {"marker": marker}, array([(x + end) / 2]), array([y]))


DRAW = {"scatter": scatter, "bar": bar, "box": box, "heatmap": heatmap}

"""A Plotly figure as SVG, PDF or PNG, at a journal's width."""

import logging
import struct
import threading
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import plotly.graph_objects as go
import typst

from ceda_core.plots import theme
from ceda_core.plots.printing import lettering, traces
from ceda_core.plots.printing.layout import GAP, PIXEL, Axis, Layout, Spec
from ceda_core.plots.printing.lettering import KEY, LEADING, parsed
from ceda_core.plots.printing.sheet import Sheet, colour

FULL_WIDTH, PAGE_HEIGHT = 176, 235
"""In millimetres."""
_POINTS = 72 / 25.4
_SETTINGS: Any = {"svg.fonttype": "none", "text.hinting": "no_hinting"}
_ALONE = b"""
#set page(width: float(sys.inputs.width) * 1mm, height: auto, margin: 0mm)
#image(bytes(sys.inputs.svg), format: "svg", width: 100%)
"""
_LOCK = threading.Lock()
"""matplotlib's settings and fonts are shared by all threads."""
# It reports each font that has no bold face.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


@dataclass(frozen=True, eq=False)
class Printed:
    """A figure that is laid out for paper. Sizes are in millimetres."""

    sheet: Sheet
    width: float
    height: float
    bottom: float = 0
    """How much of the sheet lies below it, in points."""

    def pages(self, tallest: float) -> Iterator["Printed"]:
        """Cut between rows of text into pieces that fit a page, since text must not shrink."""
        count, top = -(-self.height // tallest), self.sheet.height
        while top > 0:
            last = top <= tallest * _POINTS
            cut = 0 if last else self.sheet.gap_above(top - self.sheet.height / count)
            yield Printed(self.sheet, self.width, (top - cut) / _POINTS, cut)
            top = cut

    def svg(self) -> str:
        """In vectors, with text that stays text."""
        with _LOCK, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
            # The warning would put a letter of the user's data in the log.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = self.sheet.cropped(self.bottom, self.bottom + self.height * _POINTS)
            figure.savefig(file := StringIO(), format="svg", metadata={"Date": None})
        return file.getvalue()

    def _typeset(self, **options: Any) -> bytes:
        inputs = {"svg": self.svg(), "width": str(self.width)}
        return typst.compile(_ALONE, font_paths=fonts(), sys_inputs=inputs, **options)

    def pdf(self) -> bytes:
        """As a page of its own size, with the same vectors and text."""
        return self._typeset(pdf_tags=False)

    def png(self, dpi: int) -> bytes:
        """In pixels."""
        image, per_metre = self._typeset(format="png", ppi=dpi), round(dpi / 0.0254)
        # Typst does not record the resolution, which journals check. It follows the header.
        chunk = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
        return image[:33] + struct.pack(">I13sI", 9, chunk, zlib.crc32(chunk)) + image[33:]


@cache
def fonts() -> typst.Fonts:
    """The machine's, and those that come with matplotlib, in which figures may be measured."""
    return typst.Fonts(font_paths=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))])


def printed(figure: go.Figure, width: float = FULL_WIDTH) -> Printed:
    """Lay a figure out at `width` millimetres or, if its text would not fit, at the full width."""
    with _LOCK:
        layout = Layout(figure, width * _POINTS)
        sheet = _drawn(layout)
    height = sheet.height / _POINTS
    if width < FULL_WIDTH and (sheet.collisions or layout.is_cramped or height > PAGE_HEIGHT):
        return printed(figure)
    return Printed(sheet, width, height)


def _drawn(layout: Layout) -> Sheet:
    sheet = Sheet(layout.width, layout.height)
    for trace in layout.traces:
        traces.DRAW[trace["type"]](sheet, layout, trace)
    for axis in layout.axes.values():
        _axis(sheet, layout, axis)
    for shape in layout.spec.get("shapes", ()):
        _shape(sheet, layout, shape)
    for note in layout.notes:
        _annotation(sheet, layout, note)
    sheet.write(layout.title, GAP, layout.height - 2, "left", "top")
    for entry, label, x, line in layout.legend:
        y = layout.height - 2 - (LEADING + 2) * (line + len(layout.title))
        sheet.write(label, x + KEY * bool(entry), y, "left", "top")
        if entry:
            traces.key(sheet, entry, x, y - LEADING / 2)
    return sheet


def _axis(sheet: Sheet, layout: Layout, axis: Axis) -> None:
    if axis.column is not None:
        sheet.write(axis.title, axis.column, axis.ends[1], "left", "bottom")
        for place, label in zip(axis(axis.ticks), axis.labels, strict=True):
            sheet.write(label, axis.column, place, "left")
        return
    lying, out = axis.letter == "x", 1 if axis.is_far else -1
    other = layout.axes.get(axis.spec.get("anchor", ""), layout.axes["y" if lying else "x"])
    edge, places = other.ends[axis.is_far], axis(axis.ticks)
    if axis.ticks and not axis.is_named:
        along, across = sheet.pen.hlines, sheet.pen.vlines
        along, across = (along, across) if lying else (across, along)  # type: ignore[assignment]
        across(places, *other.ends, colors=theme.GRID, linewidths=0.5, zorder=0)
        across(places, edge, edge + 2 * out, colors=theme.INK, linewidths=0.5)
        along(edge, *axis.ends, colors=theme.INK, linewidths=0.5)
    start, middle, keys = edge + out * GAP, float(np.mean(axis.ends)), axis.keys
    beyond = edge + out * (axis.depth + GAP / 2)
    if lying:
        up = "bottom" if axis.is_far else "top"
        for place, label in zip(places, axis.labels, strict=True):
            sheet.write(label, place, start, up=up, angle=90 * axis.turned)
        sheet.write(axis.title, middle, beyond, up=up)
        return
    side = "left" if axis.is_far else "right"
    for at, (place, label) in enumerate(zip(places, axis.labels, strict=True)):
        sheet.write(label, start - KEY * any(keys), place, side)
        ink, sign = (any(keys) and keys[at]) or ("", "")
        if dash := {"━": "solid", "╍": "dash"}.get(sign):
            line = traces.line_style(sheet, ink, dash)
            sheet.pen.plot([start - KEY + GAP, start - GAP], [place] * 2, **line)
        else:
            sheet.write(parsed(sign), start - GAP, place, side, ink=ink)
    sheet.write(axis.title, beyond, middle, side, angle=90)


def _shape(sheet: Sheet, layout: Layout, shape: Spec) -> None:
    x, y = (layout.at(shape.get(f"{c}ref", c), c, [shape[f"{c}0"], shape[f"{c}1"]]) for c in "xy")
    line = shape.get("line", {})
    ink, thick = line.get("color", theme.INK), PIXEL * line.get("width", 2)
    if shape["type"] == "line":
        dashes = traces.DASHES.get(line.get("dash", "solid"), (4, 3))
        sheet.pen.plot(x, y, color=ink, linewidth=thick, dashes=dashes, zorder=1)
    else:
        face = colour(shape.get("fillcolor", "none"), shape.get("opacity", 1))
        corners = x[[0, 1, 1, 0]], y[[0, 0, 1, 1]]
        sheet.pen.fill(*corners, facecolor=face, edgecolor=ink, linewidth=thick, zorder=0)


def _annotation(sheet: Sheet, layout: Layout, note: Spec) -> None:
    place = []
    for letter in "xy":
        reference, value = note.get(f"{letter}ref", letter), note[letter]
        if reference in layout.axes and layout.axes[reference].is_log:
            value = 10**value
        place.append(layout.at(reference, letter, value) + PIXEL * note.get(f"{letter}shift", 0))
    if "axref" in note:  # The text stands apart, with a line to its point.
        tail = [layout.at(note[f"a{letter}ref"], letter, note[f"a{letter}"]) for letter in "xy"]
        inward = lettering.width(parsed(note["text"])) * {"left": 1, "right": -1}.get(
            note.get("xanchor", ""), 0
        )
        sheet.pen.plot(
            [place[0], tail[0] + inward], [place[1], tail[1]], color=theme.NEUTRAL, lw=0.3
        )
        place = tail
    at_edge = note.get("xref") == "paper" and {0: "left", 1: "right"}.get(note["x"])
    sheet.write(
        parsed(note.get("text", "")),
        float(place[0]),
        float(place[1]),
        note.get("xanchor", at_edge or "center"),
        note.get("yanchor", "middle"),
        angle=-note.get("textangle", 0),
        border=note.get("bordercolor"),
    )

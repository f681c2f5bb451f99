"""The look that every figure shares, and the one place where users' text is made safe for it."""

import html
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import plotly.graph_objects as go

HIGHER = "#C2410C"
"""Higher risk, and nothing else. Show it with a sign or a word."""
LOWER = "#1D6FB8"
"""Lower risk, and nothing else."""
NEUTRAL = "#6B7280"
ACCENT = "#0F6F6A"
INK = "#17252E"
GRID = "#E5E7EB"

SERIES = ("#0F6F6A", "#7A4FB5", "#B8860B", "#B5508F", "#4B5563", "#6B8E23", "#3AA6A0", "#8C564B")
"""For things that are merely different. None is close to a colour of risk."""
AMOUNT_SCALE = ((0, "#F4F9F8"), (1, ACCENT))
RISK_SCALE = ((0, LOWER), (0.5, "#F7F7F7"), (1, HIGHER))

DIRECTION_COLOURS = {"+": HIGHER, "-": LOWER, "mix": NEUTRAL}
DIRECTION_MARKS = {"+": "▲", "-": "▼", "mix": "◆"}
DIRECTION_SYMBOLS = {"+": "triangle-up", "-": "triangle-down", "mix": "diamond"}

SCREEN_ONLY = "screen only"
"""The `name` of an annotation that a journal's column has no room for."""

FONT = {"family": "system-ui, 'Segoe UI', Roboto, Arial, sans-serif", "size": 13, "color": INK}
_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "linecolor": GRID,
    "zeroline": False,
    "title": {"standoff": 8, "font": {"size": 13}},
}
# Plotly's own default template would add 7 kB to every figure.
_TEMPLATE = go.layout.Template(
    layout={
        "font": FONT,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "colorway": SERIES,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "title": {"side": "left"},
        },
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "namelength": 0},
        "xaxis": _AXIS | {"ticklabelstandoff": 4},
        "yaxis": _AXIS,
    }
)


def figure(height: int, **layout: Any) -> go.Figure:
    """An empty figure in the product's style."""
    return go.Figure(layout={"template": _TEMPLATE, "height": height, **layout})


def escape(text: object) -> str:
    """Text that Plotly shows as it is, not as tags, links or a hover template's fields."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def wrap(text: object, width: int, lines: int = 3) -> str:
    """Escaped text on up to `lines` lines of about `width` characters.

    Too long a text loses its middle, since conditions often differ only in the level at their end.
    """
    whole = str(text)
    rows, kept = textwrap.wrap(whole, width), min(width * lines, len(whole))
    while len(rows) > lines and (kept := kept - 1):
        head, tail = whole[: kept - kept // 2], whole[len(whole) - kept // 2 :]
        rows = textwrap.wrap(f"{head.rstrip()}…{tail.lstrip()}", width)
    return "<br>".join(map(escape, rows))


def hover(lines: Iterable[object]) -> str:
    """Escaped hover text, whose first line is bold."""
    first, *rest = map(escape, lines)
    return "<br>".join([f"<b>{first}</b>", *rest])


def named_axis(labels: Sequence[str], *, downwards: bool = False, **options: Any) -> dict[str, Any]:
    """An axis with escaped `labels` at 0, 1, 2, …

    Plotting against positions keeps equal labels apart, and a label like "1-3" from being a date.
    """
    span = [-0.5, len(labels) - 0.5]
    return {
        "tickmode": "array",
        "tickvals": list(range(len(labels))),
        "ticktext": list(labels),
        "range": span[::-1] if downwards else span,
        "showgrid": False,
        "ticklabeloverflow": "allow",
        **options,
    }


def room(labels: Iterable[str], size: int = 13) -> int:
    """A margin, in pixels, that is likely to hold the widest of these escaped labels.

    Plotly widens a margin that is too small, but only by drawing the whole figure again.
    """
    lines = (re.sub("<.*?>", "", line) for label in labels for line in label.split("<br>"))
    widths = (sum(map(_ems, html.unescape(line))) for line in lines)
    return round(size * max(widths, default=0)) + 14


def packed(parts: Sequence[str], between: str, pixels: float, size: int) -> Iterator[str]:
    """Escaped parts of a text, with as many on each line as are likely to fit."""
    line = parts[0]
    for part in parts[1:]:
        if room([longer := f"{line}{between}{part}"], size) > pixels:
            yield line
            longer = part
        line = longer
    yield line


def _ems(letter: str) -> float:
    """About its width in DejaVu Sans, the widest of the usual system fonts."""
    if letter in " .,:;'()-/fijlrtI":
        return 0.35
    if letter in "%&+<>=@mwMW" or letter > "\u2000":
        return 1.0
    return 0.72 if letter.isupper() else 0.65 if letter.isdigit() else 0.62


def rule(*, x: float | None = None, y: float | None = None, axis: str = "x") -> dict[str, Any]:
    """The shape of a dashed line across the plot, at `x` on `axis` or else at `y`."""
    ends: dict[str, Any] = {"x0": 0, "x1": 1, "xref": "paper", "y0": y, "y1": y}
    if x is not None:
        ends = {"x0": x, "x1": x, "xref": axis, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "line", **ends, "line": {"color": NEUTRAL, "width": 1, "dash": "dash"}}


def strokes(
    lines: Iterable[Iterable[Sequence[float]]], colour: str, width: float
) -> dict[str, Any]:
    """One shape of many lines of (x, y) points, which Plotly draws far sooner than a trace."""
    path = "".join("M" + "L".join(f"{x:.7g},{y:.7g}" for x, y in line) for line in lines)
    return {"type": "path", "path": path, "line": {"color": colour, "width": width}}


def above(x: float, label: str) -> dict[str, Any]:
    """An annotation over the plot, for the top of an upright `rule`."""
    return {"x": x, "y": 1, "yref": "paper", "yanchor": "bottom", "text": label, "showarrow": False}


def mark(direction: str) -> str:
    """What stands before a figure that is higher or lower: "▲ "."""
    return "" if direction == "mix" else f"{DIRECTION_MARKS[direction]} "


def markers(directions: Iterable[str], size: float = 12) -> dict[str, Any]:
    """Markers whose shape and colour both give each one's direction."""
    signs = list(directions)
    symbols, colours = [DIRECTION_SYMBOLS[s] for s in signs], [DIRECTION_COLOURS[s] for s in signs]
    return {"size": size, "symbol": symbols, "color": colours}


def error_bars(value: Any, low: Any, high: Any, **look: Any) -> dict[str, Any]:
    """The intervals around some arrays of values, without caps."""
    return {
        "array": (high - value).tolist(),
        "arrayminus": (value - low).tolist(),
        "width": 0,
        **look,
    }


def cells(font_size: int = 13, **look: Any) -> dict[str, Any]:
    """How a heatmap looks whose cells show their `text`."""
    written = {"texttemplate": "%{text}", "textfont": {"size": font_size, "color": INK}}
    return {**written, "showscale": False, "xgap": 2, "ygap": 2, **look}

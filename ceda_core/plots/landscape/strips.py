"""The strips beside the risk landscape: the outcome, chosen features and atypical patients."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray
from plotly.colors import sample_colorscale

from ceda_core import text
from ceda_core.analysis.landscape.bands import Bands, Strip
from ceda_core.plots import theme
from ceda_core.plots.landscape.trees import Trace
from ceda_core.stats.counting.entropy import Floats

_PLAIN, _UNKNOWN = "#E3E8EB", ("#8FA1AC", "#C4B99A")
_ILL_SCALE = [[0, "#F2A777"], [0.5, theme.HIGHER], [1, "#4A1503"]]
_CLEAR = "rgba(0,0,0,0)"
_GAP = 0.16
_MOST_LEVELS = 8
"""In a legend or a hover label."""


@dataclass(frozen=True)
class DrawnStrip:
    """A strip's areas, which span x from 0 to 1, and what each band says under the pointer."""

    title: str
    width: float
    """Relative to the outcome's strip."""
    hovers: list[str]
    areas: list[Trace]


def strips(view: Bands) -> list[DrawnStrip]:
    """Every strip, from the left."""
    drawn = [_shares(view, view.outcome, _outcome_colours(view))]
    for strip in view.strips:
        others = zip(strip.levels[1:], cycle(theme.SERIES))
        drawn.append(_shares(view, strip, [_PLAIN, *(colour for _, colour in others)]))
    if view.marks is not None and view.marks.counts[:, 1:].any():
        drawn.append(_marks(view, view.marks))
    return drawn


def in_a_row(view: Bands, drawn: list[DrawnStrip]) -> tuple[list[Trace], dict[str, Any]]:
    """The traces of some strips under a clear layer for the pointer, and the axis of them all."""
    widths = np.array([strip.width for strip in drawn])
    ends = np.cumsum(widths + _GAP)
    hovers = {
        "type": "heatmap",
        "x": [0, *ends],
        "y": view.edges.astype(np.int32),
        "z": np.zeros((len(view.counts), len(drawn)), np.uint8),
        "colorscale": [[0, _CLEAR], [1, _CLEAR]],
        "showscale": False,
        "text": np.transpose([strip.hovers for strip in drawn]).tolist(),
        "hoverinfo": "text",
    }
    areas = [
        area | {"x": (end - strip.width * (1 - area["x"])).astype(np.float32)}
        for strip, end in zip(drawn, ends, strict=True)
        for area in strip.areas
    ]
    # A strip is too narrow for its name, so a number ties it to the key.
    numbers = [str(at + 1) for at in range(len(drawn))]
    axis = theme.named_axis(numbers, tickvals=(ends - widths / 2).tolist(), range=[0, ends[-1]])
    return [hovers, *areas], axis


def _outcome_colours(view: Bands) -> list[str]:
    shades = np.linspace(0, 1, len(view.ill)).tolist() if len(view.ill) > 1 else [0.6]
    ill = dict(zip(view.ill, sample_colorscale(_ILL_SCALE, shades), strict=True))
    others = cycle(_UNKNOWN)
    return [
        ill.get(level) or (_PLAIN if level in view.well else next(others))
        for level in range(len(view.outcome.levels))
    ]


def _shares(view: Bands, strip: Strip, colours: list[str]) -> DrawnStrip:
    """Each band's levels side by side, as wide as their shares, with the plain ones last."""
    order = np.argsort([colour == _PLAIN for colour in colours], kind="stable")
    shares = strip.counts / np.diff(view.edges)[:, None]
    ends = np.cumsum(shares[:, order], axis=1)[:, np.argsort(order)]
    areas = _areas(view, strip, ends - shares, ends, colours)
    return DrawnStrip(strip.label, 1, _hovers(view, strip), areas)


def _marks(view: Bands, strip: Strip) -> DrawnStrip:
    """A tick wherever a band has an atypical patient. As a share, a few would not be seen."""
    starts = np.tile([0, 0, 0.5], (len(strip.counts), 1))
    ends = starts + (strip.counts > 0) * [0, 0.5, 0.5]
    areas = _areas(view, strip, starts, ends, ["", theme.INK, theme.SERIES[5]])
    return DrawnStrip(strip.label, 0.35, _hovers(view, strip), areas)


def _areas(
    view: Bands, strip: Strip, starts: Floats, ends: Floats, colours: list[str]
) -> list[Trace]:
    """Each level that has a colour as one shape, from its start to its end in every band."""
    totals, down = strip.counts.sum(axis=0), np.repeat(view.edges, 2)[1:-1]
    named = _commonest(totals)
    return [
        {
            "type": "scatter",
            "x": np.repeat([*ends[:, level], *starts[::-1, level]], 2),
            "y": np.concatenate([down, down[::-1]]).astype(np.int32),
            "mode": "lines",
            "line": {"color": colours[level], "width": 0},
            "fill": "toself",
            "fillcolor": colours[level],
            "hoverinfo": "skip",
            "name": theme.wrap(strip.levels[level], 40, 1),
            "showlegend": level in named,
        }
        for level in np.flatnonzero(totals).tolist()
        if colours[level]
    ]


def _hovers(view: Bands, strip: Strip) -> list[str]:
    texts = []
    for band, counts in enumerate(strip.counts):
        levels = _commonest(counts)
        if view.names:
            lines = [view.names[band][:60], strip.levels[levels[0]][:60]]
        else:
            lines = [text.counted(counts.sum(), "patient")]
            lines += [f"{strip.levels[level][:60]}: {counts[level]:,}" for level in levels]
        texts.append(theme.hover(lines))
    return texts


def _commonest(counts: NDArray[np.intp]) -> list[int]:
    ranked = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return sorted(ranked[counts[ranked] > 0].tolist())

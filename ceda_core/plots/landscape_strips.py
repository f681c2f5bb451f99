"""The strips beside the risk landscape: the outcome, chosen features and atypical patients."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from numpy.typing import NDArray
from plotly.colors import sample_colorscale

from ceda_core.analysis.bands import Bands, Strip
from ceda_core.plots import theme
from ceda_core.plots.landscape_trees import Trace
from ceda_core.report import words

_PLAIN, _UNKNOWN = "#E3E8EB", ("#8FA1AC", "#C4B99A")
_ILL_SCALE = [[0, "#F2A777"], [0.5, theme.HIGHER], [1, "#4A1503"]]
_CELLS = 40
_MOST_LEVELS = 8
"""In a legend or a hover label."""


@dataclass(frozen=True)
class Drawn:
    """A strip's traces, which span x from −0.5 to 0.5, and its legend's entries."""

    name: str
    title: str
    width: float
    """Relative to the outcome's strip."""
    traces: list[Trace]
    keys: list[Trace]


def strips(view: Bands) -> list[Drawn]:
    """Every strip, from the left."""
    drawn = [_shares(view, view.outcome, "Outcome", _outcome_colours(view))]
    for strip in view.strips:
        others = zip(strip.levels[1:], cycle(theme.SERIES))
        drawn.append(_shares(view, strip, strip.label, [_PLAIN, *(colour for _, colour in others)]))
    return drawn if view.marks is None else [*drawn, _marks(view, view.marks)]


def _outcome_colours(view: Bands) -> list[str]:
    shades = np.linspace(0, 1, len(view.ill)).tolist() if len(view.ill) > 1 else [0.6]
    ill = dict(zip(view.ill, sample_colorscale(_ILL_SCALE, shades), strict=True))
    others = cycle(_UNKNOWN)
    return [
        ill.get(level) or (_PLAIN if level in view.well else next(others))
        for level in range(len(view.outcome.levels))
    ]


def _shares(view: Bands, strip: Strip, name: str, colours: list[str]) -> Drawn:
    """Each band's levels side by side, as wide as their shares, with the plain ones last."""
    order = np.argsort([colour == _PLAIN for colour in colours], kind="stable")
    reached = np.cumsum(strip.counts[:, order], axis=1) / np.diff(view.edges)[:, None]
    middles = (np.arange(_CELLS) + 0.5) / _CELLS
    codes = order[(reached[:, None, :] <= middles[:, None]).sum(axis=2)]
    traces = [_cells(view, codes, colours), _hovers(view, strip)]
    return Drawn(name, strip.label, 1, traces, _keys(strip, colours))


def _marks(view: Bands, strip: Strip) -> Drawn:
    """A tick wherever a band has an atypical patient. As a share, a few would not be seen."""
    colours = ["#FFFFFF", theme.INK, theme.SERIES[5]]
    codes = (strip.counts[:, 1:] > 0) * np.arange(1, len(colours))
    traces = [_cells(view, codes, colours), _hovers(view, strip)]
    return Drawn(strip.label, strip.label, 0.35, traces, _keys(strip, colours, first=1))


def _cells(view: Bands, codes: NDArray[np.intp], colours: list[str]) -> Trace:
    steps = [[(at + end) / len(colours), c] for at, c in enumerate(colours) for end in (0, 1)]
    return {
        "type": "heatmap",
        "x": np.linspace(-0.5, 0.5, codes.shape[1] + 1),
        "y": view.edges.astype(np.int32),
        "z": codes.astype(np.uint8),
        "zmin": -0.5,
        "zmax": len(colours) - 0.5,
        "colorscale": steps,
        "showscale": False,
        "hoverinfo": "skip",
    }


def _hovers(view: Bands, strip: Strip) -> Trace:
    """A clear layer with one text a band, where the cells would each need a copy."""
    texts = []
    for band, counts in enumerate(strip.counts):
        levels = _commonest(counts)
        if view.names:
            lines = [view.names[band][:60], strip.levels[levels[0]][:60]]
        else:
            lines = [words.counted(counts.sum(), "patient")]
            lines += [f"{strip.levels[level][:60]}: {counts[level]:,}" for level in levels]
        texts.append([theme.hover(lines)])
    clear = _cells(view, np.zeros((len(texts), 1), np.intp), ["rgba(0,0,0,0)"])
    return clear | {"text": texts, "hoverinfo": "text"}


def _commonest(counts: NDArray[np.intp]) -> list[int]:
    ranked = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return sorted(ranked[counts[ranked] > 0].tolist())


def _keys(strip: Strip, colours: list[str], first: int = 0) -> list[Trace]:
    return [
        {
            "type": "scatter",
            "x": [None],
            "y": [None],
            "mode": "markers",
            "marker": {"symbol": "square", "size": 11, "color": colours[level]},
            "name": theme.wrap(strip.levels[level], 40, 1),
            "showlegend": True,
        }
        for level in _commonest(strip.counts.sum(axis=0))
        if level >= first
    ]

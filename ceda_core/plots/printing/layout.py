"""Where a figure's axes lie on paper. Text keeps its size, so labels wrap and rows grow."""

from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ceda_core import text
from ceda_core.plots.printing import lettering
from ceda_core.plots.printing.lettering import KEY, LEADING, Label, parsed, width, wrapped
from ceda_core.plots.theme import SCREEN_ONLY

PIXEL = 0.6
"""In points, so that 13 px on screen becomes about 8 pt."""
GAP, COLOUR_BAR = 4.0, 58.0
Spec = dict[str, Any]


def array(values: Any, dtype: Any = float) -> NDArray:
    """Plotly's values, which may be packed as text."""
    if isinstance(values, dict):
        shape = [int(size) for size in str(values.get("shape", "-1")).split(",")]
        values = np.frombuffer(b64decode(values["bdata"]), values["dtype"]).reshape(shape)
    return np.array(values, dtype)


def positions(trace: Spec, letter: str) -> NDArray:
    """A trace's x or y. Without any, they count from 0."""
    if letter in trace:
        return array(trace[letter])
    if "z" in trace:
        return np.arange(array(trace["z"]).shape[letter == "x"], dtype=float)
    if "median" in trace:
        return array([array(trace[end]) for end in ("lowerfence", "upperfence")]).ravel()
    return np.arange(len(array(trace["y" if letter == "x" else "x"])), dtype=float)


def errors(trace: Spec, letter: str) -> list[NDArray]:
    """The ends of a trace's intervals along x or y, if it has any."""
    if "array" not in (bars := trace.get(f"error_{letter}", {})):
        return []
    at = positions(trace, letter)
    return [at - array(bars.get("arrayminus", bars["array"])), at + array(bars["array"])]


def cell_texts(trace: Spec) -> list[Label]:
    """What a heatmap writes in its cells, or a trace of text at its points."""
    written = trace.get("texttemplate") if "z" in trace else trace.get("mode") == "text"
    return list(map(parsed, array(trace.get("text", []), object).ravel())) if written else []


def tick_text(value: float, step: float, form: str) -> str:
    """A number on an axis, with the decimals that its ticks need."""
    scale = 100 if form.endswith("%") else 1
    decimals = len(f"{abs(step) * scale:.8f}".rstrip("0").partition(".")[2])
    return text.number(value * scale, decimals) + "%" * (scale > 1)


@dataclass
class Axis:
    """One of Plotly's axes, with its traces."""

    letter: str
    spec: Spec
    traces: list[Spec]
    domain: tuple[float, float]
    ends: tuple[float, float] = (0, 1)
    """On paper, in points."""
    limits: tuple[float, float] = (0, 1)
    ticks: list[float] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    title: Label = field(default_factory=list)
    turned: bool = False
    column: float | None = None
    """The left edge of an axis that is a column of text beside the plot. Its title heads it."""

    def __post_init__(self) -> None:
        self.limits = tuple(array(self.spec["range"])) if "range" in self.spec else self._range()
        if not self.spec.get("visible", True):
            return
        self.title = parsed(self.spec.get("title", {}).get("text", ""))
        low, high = sorted(self.limits)
        most = self.spec.get("nticks", 6)
        ticks: Any = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
        ticks = 10 ** np.arange(np.floor(low), high + 1) if self.is_log else ticks
        ticks = array(self.spec.get("tickvals", ticks))
        step = np.abs(np.diff(ticks)).min() if len(ticks) > 1 else 1
        form = self.spec.get("tickformat", "")
        names = self.spec.get("ticktext", [tick_text(tick, step, form) for tick in ticks])
        for tick, name in zip(ticks, names, strict=True):
            if low - 1e-9 <= self._linear(tick) <= high + 1e-9:
                self.ticks.append(tick)
                self.labels.append(parsed(name) if self.spec.get("showticklabels", True) else [])

    def _range(self) -> tuple[float, float]:
        parts = [
            p for t in self.traces for p in (positions(t, self.letter), *errors(t, self.letter))
        ]
        values = self._linear(np.concatenate([[], *parts]))
        values = values[np.isfinite(values)]
        along = "h" if self.letter == "x" else "v"
        bars = any(t["type"] == "bar" and t.get("orientation", "v") == along for t in self.traces)
        from_zero = bars or self.spec.get("rangemode") == "tozero" or not len(values)
        values = np.append(values, [0] * from_zero)
        low, high = values.min(), values.max()
        pad = 0.06 * (high - low) or 0.5
        return low - pad * (low < 0 or not from_zero), high + pad

    @property
    def is_log(self) -> bool:
        """Whether `limits` are powers of ten."""
        return self.spec.get("type") == "log"

    @property
    def is_named(self) -> bool:
        """Whether it has rows or columns with names, and not numbers."""
        return self.spec.get("tickmode") == "array" and not self.is_log and bool(self.ticks)

    @property
    def is_far(self) -> bool:
        """Whether its labels are at the top or on the right."""
        return self.spec.get("side") in ("top", "right")

    @property
    def slot(self) -> float:
        """The points for one unit."""
        return abs((self.ends[1] - self.ends[0]) / (self.limits[1] - self.limits[0]))

    @property
    def keys(self) -> list[tuple[str, str] | None]:
        """For each label, the line that it names."""
        return list(map(lettering.sample, self.spec.get("ticktext", ())))

    @property
    def depth(self) -> float:
        """How far its labels reach from the plot."""
        if self.letter == "y" or self.turned:
            return max(map(width, self.labels), default=0) + KEY * any(self.keys) + GAP
        apart = PIXEL * max(self.spec.get("title", {}).get("standoff", 0) - 8, 0)
        return LEADING * max(map(len, self.labels), default=0) + GAP + apart

    @property
    def margin(self) -> float:
        """The same with its title."""
        return self.depth + (LEADING * len(self.title) + GAP) * bool(self.title)

    def _linear(self, values: Any) -> NDArray:
        with np.errstate(all="ignore"):
            return np.log10(array(values)) if self.is_log else array(values)

    def __call__(self, values: Any) -> NDArray:
        """Values as points on paper."""
        share = (self._linear(values) - self.limits[0]) / (self.limits[1] - self.limits[0])
        return self.ends[0] + share * (self.ends[1] - self.ends[0])


class Layout:
    """A figure's parts, placed on a sheet of some width. The origin is at the bottom left."""

    def __init__(self, figure: go.Figure, sheet_width: float) -> None:
        self.width, self.spec = sheet_width, figure.layout.to_plotly_json()
        shown = (trace for trace in figure.data if trace.visible in (None, True))
        self.traces = [trace.to_plotly_json() | {"place": at} for at, trace in enumerate(shown)]
        self.axes = {name: self._axis(name) for name in self._axis_names()}
        self.title = self._across(self.spec.get("title", {}).get("text", ""))
        self._paper: dict[str, tuple[list[float], NDArray]] = {}
        notes = self.spec.get("annotations", ())
        self.notes = [note for note in notes if note.get("name") != SCREEN_ONLY]
        self._columns = [axis for axis in self._along("y") if axis.spec.get("anchor") == "free"]
        for axis in self._columns:
            here = "paper", axis.spec.get("position"), axis.spec.get("shift")
            for note in [n for n in self.notes if (n.get("xref"), n["x"], n.get("xshift")) == here]:
                axis.title = parsed(note["text"])
                self.notes.remove(note)
        self._place_across()
        self.legend = list(self._legend())
        self._place_down()
        for axis in self._along("x"):
            if other := self.axes.get(axis.spec.get("scaleanchor", "")):
                half = (axis.ends[1] - axis.ends[0]) / other.slot / 2
                axis.limits = np.mean(axis.limits) - half, np.mean(axis.limits) + half

    def _axis_names(self) -> list[str]:
        used = (t.get(f"{letter}axis", letter) for t in self.traces for letter in "xy")
        return list(dict.fromkeys(["x", "y", *used]))

    def _axis(self, name: str) -> Axis:
        spec, letter = self._axis_spec(name), name[0]
        domain = self._axis_spec(spec.get("overlaying", name)).get("domain", (0, 1))
        own = [t for t in self.traces if t.get(f"{letter}axis", letter) == name]
        return Axis(letter, spec, own, (round(domain[0], 6), round(domain[1], 6)))

    def _axis_spec(self, name: str) -> Spec:
        return self.spec.get(f"{name[0]}axis{name[1:]}", {})

    def _along(self, letter: str) -> list[Axis]:
        return [axis for axis in self.axes.values() if axis.letter == letter]

    def _across(self, markup: str) -> Label:
        return wrapped(lettering.joined(parsed(markup)), self.width - 2 * GAP)

    def of(self, trace: Spec) -> tuple[Axis, Axis]:
        """A trace's two axes."""
        return self.axes[trace.get("xaxis", "x")], self.axes[trace.get("yaxis", "y")]

    def at(self, reference: str, letter: str, value: Any) -> NDArray:
        """A shape's or an annotation's coordinate, in points."""
        if reference == "paper":
            return np.interp(value, *self._paper[letter])
        axis = self.axes[reference.removesuffix(" domain")]
        return np.interp(value, (0, 1), axis.ends) if "domain" in reference else axis(value)

    def _stretches(self, letter: str) -> list[tuple[float, float]]:
        return list(pairwise(sorted({0, 1, *(e for a in self._along(letter) for e in a.domain)})))

    def _settle(self, letter: str, start: float, sizes: NDArray) -> None:
        edges = [0, *(end for _, end in self._stretches(letter))]
        self._paper[letter] = edges, start + np.append(0, np.cumsum(sizes))
        for axis in self._along(letter):
            axis.ends = tuple(self.at("paper", letter, axis.domain))

    def _columns_need(self, measure: Any) -> NDArray:
        """The width of each stretch at which its cells and headings have this measure."""
        needs = dict.fromkeys(self._stretches("x"), 0.0)
        for axis in self._along("x"):
            cells = [c for t in axis.traces if self.of(t)[1].is_named for c in cell_texts(t)]
            upright = axis.is_named and not axis.spec.get("tickangle")
            widest = max(map(measure, cells + axis.labels * upright), default=0)
            if cells and not axis.is_named:  # Numbers at risk shrink, so the first may overhang.
                widest = float(np.mean(list(map(measure, cells))))
            needs[axis.domain] = max((widest + GAP) * len(axis.ticks) * bool(widest), 48)
        return np.array([needs[each] for each in self._stretches("x")])

    def _place_across(self) -> None:
        least, best = self._columns_need(lettering.narrowest), self._columns_need(width)
        plot = min(max(0.26 * self.width, least.sum()), 0.8 * self.width)
        upright = [axis for axis in self._along("y") if axis.spec.get("anchor") != "free"]
        sides = [[axis for axis in upright if axis.is_far == far] for far in (False, True)]
        bar = COLOUR_BAR * any("z" in t and t.get("showscale", True) for t in self.traces)
        for axis in upright:
            high = PIXEL * self.spec.get("height", 420) * (axis.domain[1] - axis.domain[0])
            axis.title = wrapped(axis.title, max(0.65 * high, 70))
        wanted = [max((axis.margin for axis in side), default=0) for side in sides]
        room = self.width - plot - bar - 2 * GAP
        # Figures stand on the right, and read worse than names do when they are wrapped.
        right = min(wanted[1], max(0.6 * room, room - wanted[0]))
        for far, side in enumerate(sides):
            allowed = right if far else min(room - right, 0.55 * self.width)
            for axis in (a for a in side if a.is_named and a.margin > allowed):
                most = max(allowed - axis.margin + max(map(width, axis.labels)), 30)
                # On the left a break is only where a screen needed one.
                axis.labels = [
                    wrapped(label if far or width(label) <= most else lettering.joined(label), most)
                    for label in axis.labels
                ]
        left, right = (max([10, *(axis.margin for axis in side)]) + 2 for side in sides)
        if self._columns:
            left, right = self._place_columns()
        plot = self.width - left - right - bar
        self.is_cramped = bool(plot < least.sum())
        if plot >= best.sum():
            shares = np.diff(self._stretches("x")).ravel()
            sizes = best + (plot - best.sum()) * shares
        elif plot > least.sum():
            sizes = least + (best - least) * (plot - least.sum()) / (best - least).sum()
        else:
            sizes = least * plot / least.sum()
        self._settle("x", left, sizes)
        for axis in self._along("x"):
            self._fit_labels(axis)

    def _place_columns(self) -> tuple[float, float]:
        """Returns the margins that they take. The first column gives way to the plot."""
        widths = [max(map(width, [a.title, *a.labels])) + 1.5 * GAP for a in self._columns]
        if (excess := sum(widths) - 0.8 * self.width) > 0:
            first, widths[0] = self._columns[0], max(widths[0] - excess, 70)
            first.labels = [wrapped(label, widths[0] - GAP) for label in first.labels]
        far = np.array([axis.spec["position"] for axis in self._columns], bool)
        left, right = np.dot(~far, widths), np.dot(far, widths)
        starts = np.cumsum([0, *widths[:-1]]) + np.where(far, self.width - left - right + GAP, 1)
        for axis, start in zip(self._columns, starts, strict=True):
            axis.column = start
        return left + GAP, right + GAP

    def _fit_labels(self, axis: Axis) -> None:
        axis.title = wrapped(axis.title, self.width - 2 * GAP)
        if axis.is_named:
            axis.turned = max(map(lettering.narrowest, axis.labels)) > axis.slot - 1
            axis.labels = [
                wrapped(lettering.joined(label), 130 if axis.slot > 2 * LEADING else np.inf)
                if axis.turned
                else wrapped(label, max(axis.slot - GAP, lettering.narrowest(label)))
                for label in axis.labels
            ]
            return
        places, widths = axis(axis.ticks), np.array(list(map(width, axis.labels)))
        for step in range(1, len(places)):
            room = np.abs(np.diff(places[::step])) - (widths[::step][1:] + widths[::step][:-1]) / 2
            if (room > GAP / 2).all():
                axis.labels = [[] if at % step else label for at, label in enumerate(axis.labels)]
                return

    def cells(self, trace: Spec) -> list[Label]:
        """A trace's `cell_texts`, each within its column."""
        across = self.of(trace)[0]
        most = across.slot - 1 if across.is_named else np.inf
        return [wrapped(cell, most) for cell in cell_texts(trace)]

    def _legend(self) -> Iterator[tuple[Spec | None, Label, float, int]]:
        """Each entry's trace, name, left edge and first line."""
        named = [t for t in self.traces if t.get("name") and t.get("showlegend", True)]
        if not self.spec.get("showlegend", len(named) > 1):
            return
        named.sort(key=lambda trace: trace.get("legendrank", 1000))
        heading = self._across(self.spec.get("legend", {}).get("title", {}).get("text", ""))
        yield None, heading, GAP, 0
        x, line, below = GAP, len(heading), len(heading)
        for trace in named:
            label = wrapped(parsed(trace["name"]), self.width - KEY - 2 * GAP)
            if x + KEY + width(label) > self.width:
                x, line = GAP, below
            yield trace, label, x, line
            x, below = x + KEY + width(label) + 3 * GAP, max(below, line + len(label))

    def _place_down(self) -> None:
        scale = PIXEL * max(self.spec.get("height", 420) - 60, 40)
        sizes = {each: scale * (each[1] - each[0]) for each in self._stretches("y")}
        for axis in self._along("y"):
            if axis.is_named:
                cells = [cell for trace in axis.traces for cell in self.cells(trace)]
                row = (LEADING + 1) * max(map(len, axis.labels + cells)) + GAP - 1
                need = row * abs(axis.limits[1] - axis.limits[0])
                sizes[axis.domain] = max(sizes.get(axis.domain, 0), need)
        below, above = (
            max([GAP, *(axis.margin for axis in self._along("x") if axis.is_far == far)])
            for far in (False, True)
        )
        if self.axes["y"].domain[0] > 0 and len(self._along("x")) == 1:
            below = GAP  # The axis is between two panels.
        tops = (n for n in self.notes if n.get("yref") == "paper" and n["y"] >= 1)
        labels = [*(parsed(note["text"]) for note in tops), *(a.title for a in self._columns)]
        above += LEADING * max(map(len, labels), default=0)
        lines = max((line + len(label) for _, label, _, line in self.legend), default=0)
        self._settle("y", below + 2, np.array([sizes[each] for each in self._stretches("y")]))
        self.height = float(self.at("paper", "y", 1)) + above + GAP
        self.height += (LEADING + 2) * (lines + len(self.title))

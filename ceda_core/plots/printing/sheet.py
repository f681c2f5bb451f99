"""A matplotlib figure that is drawn on in points."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, TransformedBbox

from ceda_core.plots import theme
from ceda_core.plots.printing import lettering
from ceda_core.plots.printing.lettering import LEADING, SIZE, Label

_ACROSS = {"left": 0.0, "center": 0.5, "right": 1.0}
_UP = {"bottom": 0.0, "middle": 0.5, "top": 1.0}
_BASELINE = 2.2


def colour(css: Any, opacity: float = 1) -> tuple[float, float, float, float]:
    """One of Plotly's colours."""
    if str(css).startswith("rgb"):
        red, green, blue, *alpha = map(float, css.partition("(")[2].rstrip(")").split(","))
        css = (red / 255, green / 255, blue / 255, *alpha)
    red, green, blue, own = to_rgba(css)
    return red, green, blue, own * opacity


class Sheet:
    """Keeps every text on the paper, and knows whether any two collide."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure((width / 72, height / 72), facecolor="white")
        self.pen = self.figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        self.pen.set_axis_off()
        self._boxes: list[tuple[float, float, float, float]] = []
        self._seen: dict[str, dict[Hashable, int]] = {}

    def variant(self, kind: str, look: Hashable) -> int:
        """How many other looks of this kind came first. Grey cannot tell colours apart."""
        seen = self._seen.setdefault(kind, {})
        return seen.setdefault(look, len(seen))

    def within(self, across: tuple[float, float], up: tuple[float, float]) -> TransformedBbox:
        """A box to clip to."""
        return TransformedBbox(Bbox(np.transpose([across, up])), self.pen.transData)

    def write(
        self,
        label: Label,
        x: float,
        y: float,
        across: str = "center",
        up: str = "middle",
        *,
        angle: float = 0,
        ink: str = theme.INK,
        border: str | None = None,
    ) -> None:
        """Put a label's bounding box at a point. `angle` turns it anticlockwise."""
        if not label or not np.isfinite([x, y]).all():
            return
        size = np.array([lettering.width(label), LEADING * len(label)])
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        turn = np.array([[cos, -sin], [sin, cos]])
        box = np.abs(turn) @ size + 8 * bool(border)
        corner = np.array([x, y]) - box * (_ACROSS[across], _UP[up])
        corner = np.minimum(corner.clip(1), np.array([self.width, self.height]) - box - 1)
        if border:
            xs, ys = (corner + box * [(0, 0), (1, 0), (1, 1), (0, 1)]).T
            self.pen.fill(xs, ys, facecolor="white", edgecolor=border, linewidth=0.7, zorder=4)
        if angle % 90 == 0:
            self._boxes.append((*(corner + 0.6), *(corner + box - 0.6)))
        side = "center" if angle and len(label) > 1 and up == "middle" else across
        side = {"top": "right", "bottom": "left"}.get(up, side) if angle == 90 else side
        for at, line in enumerate(label):
            offset = size[0] * (_ACROSS[side] - 0.5), size[1] / 2 - LEADING * (at + 1) + _BASELINE
            start = corner + box / 2 + turn @ offset
            self.pen.text(
                start[0],
                start[1],
                line.text,
                horizontalalignment=side,
                rotation=angle,
                rotation_mode="anchor",
                color=ink,
                fontsize=SIZE,
                fontfamily=lettering.families(line),
                fontweight="bold" if line.bold else "normal",
                parse_math=False,
                zorder=5,
            )

    def cropped(self, bottom: float, top: float) -> Figure:
        """The figure, showing only what lies between two heights."""
        self.figure.set_size_inches(self.width / 72, (top - bottom) / 72)
        self.pen.set_ylim(bottom, top)
        for text in self.pen.texts:
            text.set_visible(bottom <= text.get_position()[1] <= top)
        return self.figure

    def gap_above(self, height: float) -> float:
        """The nearest height, from this one up, at which a cut would cross no text."""
        boxes = np.reshape(self._boxes, (-1, 4))
        tried = height + np.arange(0, 60, 0.5)[:, None]
        crossed = ((boxes[:, 1] - 1.5 < tried) & (tried < boxes[:, 3] + 1.5)).sum(axis=1)
        first = int(crossed.argmin())
        free = int(np.append(crossed[first:] > crossed[first], True).argmax())
        return float(tried[first + free // 2, 0])

    @property
    def collisions(self) -> int:
        """How many pairs of texts overlap."""
        boxes = np.reshape(self._boxes, (-1, 4))
        meet = (boxes[:, None, :2] < boxes[None, :, 2:]).all(axis=2)
        return int(np.triu(meet & meet.T, 1).sum())

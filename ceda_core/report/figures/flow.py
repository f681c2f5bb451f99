"""The patient-flow diagram."""

from collections.abc import Sequence

import plotly.graph_objects as go

from ceda_core.plots import theme

Boxes = Sequence[tuple[str, str]]
"""Each box's words, and its count in words."""
_LINE, _LETTERS, _ACROSS = 19, 26, 4
"""A line's height in pixels, the letters in one, and the most arms side by side."""


def flow_figure(read: Boxes, left_out: Boxes, analysed: Boxes, arms: Boxes) -> go.Figure:
    """A stem from the rows read to the patients analysed, with exclusions beside it."""
    figure, stem = theme.figure(100, showlegend=False), 0.25
    heads: list[tuple[float, float, str]] = []

    def line(x0: float, y0: float, x1: float, y1: float) -> None:
        pen = {"color": theme.INK, "width": 1}
        figure.add_shape(type="line", x0=x0, y0=y0, x1=x1, y1=y1, line=pen, layer="below")

    def box(words: tuple[str, str], x: float, top: float, anchor: str = "center") -> float:
        label = f"{theme.wrap(words[0], _LETTERS, 12)}<br><b>{theme.escape(words[1])}</b>"
        frame = {"bordercolor": theme.INK, "bgcolor": "white", "borderpad": 5, "showarrow": False}
        figure.add_annotation(x=x, y=top, text=label, xanchor=anchor, yanchor="top", **frame)
        return label.count("<br>") + 2

    y = box(read[0], stem, 0) + 0.5
    for words in left_out:
        line(stem, y + 1, 0.52, y + 1)
        heads.append((0.51, y + 1, "triangle-right"))
        y += box(words, 0.52, y, "left") + 0.5
    line(stem, 1, stem, y := y + 1)
    heads.append((stem, y - 0.2, "triangle-down"))
    start, y = y + 1, y + box(analysed[0], stem, y)
    if len(arms) > _ACROSS:
        for words in arms:
            line(stem, start, stem, y + 1)
            line(stem, y + 1, 0.52, y + 1)
            heads.append((0.51, y + 1, "triangle-right"))
            y += box(words, 0.52, y, "left") + 0.5
    elif len(arms) > 1:
        places = [(at + 0.5) / len(arms) for at in range(len(arms))]
        line(stem, start, stem, y + 0.7)
        line(min(places[0], stem), y + 0.7, places[-1], y + 0.7)
        for x in places:
            line(x, y + 0.7, x, y + 2)
            heads.append((x, y + 1.8, "triangle-down"))
        y += 2 + max(box(words, x, y + 2) for words, x in zip(arms, places, strict=True))
    across, down, symbols = zip(*heads, strict=True)
    marker = {"symbol": symbols, "color": theme.INK, "size": 8}
    figure.add_scatter(x=across, y=down, mode="markers", marker=marker, hoverinfo="skip")
    hidden = {"visible": False, "fixedrange": True}
    return figure.update_layout(
        height=round(_LINE * y) + 60,
        margin={"t": 30, "b": 30},
        xaxis={**hidden, "range": [0, 1]},
        yaxis={**hidden, "range": [y, 0]},
    )

"""Two features across sub-collections: their risks, and the grid of simulated entropies."""

from math import ceil

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.perspectives.panels import Interactions
from ceda_core.analysis.searching import MIN_GROUP
from ceda_core.measures import Measure
from ceda_core.plots import theme
from ceda_core.plots.forest import signs, upright_axis
from ceda_core.stats.counting.entropy import Floats

PANELS_ACROSS = 4
PANEL_HEIGHT = 185
HEADING, GAP = 0.13, 0.1
"""The heights of a block's title and of the space after a block, in panels."""
BINS = 24
SYMBOLS = ("circle", "square", "diamond", "x", "pentagon", "star", "hexagram")


def verdict(result: Interactions, extra: tuple[str, ...], note: str) -> str:
    """Which feature gives extra information over which, in words."""
    if len(extra) == 2:
        return "Each adds to the other"
    if extra:
        adds = result.features.index(extra[0])
        return f"{result.labels[adds]} adds to {result.labels[1 - adds]}"
    return note or "Neither clearly adds"


def conditions(result: Interactions, levels: tuple[str, ...]) -> list[str]:
    """A joint category in words."""
    return [f"{label}: {level}" for label, level in zip(result.labels, levels, strict=True)]


def joint_risks_figure(result: Interactions) -> go.Figure:
    """Each joint category's risk and interval, from one sub-collection to the next."""
    table = result.table
    blocks, categories = table["subcollection"].unique(), table["levels"].unique()
    figure = theme.figure(
        380 + 12 * len(categories),
        legend={"title": {"text": theme.wrap(" · ".join(result.labels), 110, 1), "side": "top"}},
        xaxis=theme.named_axis([theme.wrap(b, 26 if len(blocks) <= 8 else 60) for b in blocks]),
        yaxis=upright_axis(result.measure),
    )
    # The intervals of a few patients would fill the plot, so those lines start switched off.
    large = _large_somewhere(table)
    for index, levels in enumerate(categories):
        rows = table.iloc[index :: len(categories)]
        named, colour = conditions(result, levels), theme.SERIES[index % len(theme.SERIES)]
        shift = 0.4 * ((index + 0.5) / len(categories) - 0.5)
        figure.add_scatter(
            x=(np.arange(len(blocks)) + shift).tolist(),
            y=rows["risk"].tolist(),
            name=theme.escape(" · ".join(levels)),
            visible=True if large[index] else "legendonly",
            mode="lines+markers" if len(blocks) <= 8 else "markers",
            line={"color": colour, "width": 1.5},
            marker={"size": 9, "symbol": SYMBOLS[index % len(SYMBOLS)]},
            error_y=theme.error_bars(
                rows["risk"], rows["risk_low"], rows["risk_high"], thickness=1.2
            ),
            hovertext=[
                theme.hover([row["subcollection"], *named, _figures(result, row)])
                for row in rows.to_dict("records")
            ],
            hoverinfo="text",
        )
    return figure


def _figures(result: Interactions, row: dict) -> str:
    risk = result.measure.row(row, decimals=0)
    return f"{risk} of {text.count(row['n'])}"


def panels_figure(result: Interactions) -> go.Figure:
    """A block for each sub-collection, with a panel for each joint category.

    All panels are drawn on one pair of axes, a unit square each, because a hundred subplots take
    seconds to draw. The panels of a block share their scale of entropy. A category that is too
    small to test in every sub-collection has none.
    """
    drawn = np.flatnonzero(_large_somewhere(result.table))
    table, all_overlaps = result.table.iloc[drawn], [result.overlaps[at] for at in drawn]
    totals = result.table.groupby("subcollection")["n"].sum()
    size = table["levels"].nunique()
    across = size if size <= PANELS_ACROSS else 3 if size in (6, 9) else PANELS_ACROSS
    depth = ceil(size / across) + HEADING + GAP
    height = depth * len(table) / size
    hidden = {"visible": False, "fixedrange": True}
    figure = theme.figure(
        round(50 + PANEL_HEIGHT * height),
        xaxis={**hidden, "range": [0, across]},
        yaxis={**hidden, "range": [height, -0.1]},
        hovermode=False,
    )
    curves: dict[str, list[Floats]] = {key: [] for key in ("null", "+", "-", "mix")}
    texts: list[tuple[float, float, str, str]] = []
    for block, start in enumerate(range(0, len(table), size)):
        rows, overlaps = table.iloc[start : start + size], all_overlaps[start : start + size]
        draws = np.concatenate([[], *(d for o in overlaps if o for d in (o.null, o.alternative))])
        span = (draws.min(), draws.max() + 1e-3) if len(draws) else (0, 1)
        texts.append((0, block * depth, _heading(result, rows.iloc[0], totals), "bottom right"))
        directions = signs(rows, rows["baseline"].iloc[0])
        for index, row in enumerate(rows.to_dict("records")):
            x, y = index % across + 0.01, block * depth + HEADING + index // across
            texts += _captions(result, row, directions[index], x, y, 132 // across)
            if overlap := overlaps[index]:
                curves["null"].append(_outline(overlap.null, span, x, y))
                curves[directions[index]].append(_outline(overlap.alternative, span, x, y))
                texts.append((x, y + 0.69, f"{span[0]:.2f}", "bottom right"))
                texts.append((x + 0.9, y + 0.69, f"{span[1]:.2f}", "bottom left"))
                note = f"overlap {text.number(row['overlap'], 2)}"
                texts.append((x + 0.45, y + 0.69, note, "bottom center"))

    _add_curves(figure, curves, result.measure)
    xs, ys, sentence, position = zip(*texts, strict=True)
    figure.add_scatter(
        x=xs,
        y=ys,
        text=sentence,
        textposition=position,
        textfont={"size": 11},
        mode="text",
        showlegend=False,
        cliponaxis=False,
    )
    return figure


def _large_somewhere(table: pd.DataFrame) -> np.ndarray:
    largest = table.groupby("levels")["n"].transform("max").to_numpy()
    return largest >= (MIN_GROUP if largest.max() >= MIN_GROUP else 0)


def _heading(result: Interactions, row: pd.Series, totals: pd.Series) -> str:
    title = "; ".join(filter(None, [result.fixed, row["subcollection"]]))
    n, risk = totals[row["subcollection"]], result.measure.value(row["baseline"])
    size = f"{text.counted(n, 'patient')}, {result.measure.noun} {risk}" if n else "no patients"
    heading = f"<b>{theme.wrap(title, 90, 1)}</b>  ({theme.escape(size)})"
    return f'<span style="font-size:13px">{heading}</span>'


def _captions(
    result: Interactions, row: dict, direction: str, x: float, y: float, width: int
) -> list[tuple[float, float, str, str]]:
    lines = [
        f"{theme.wrap(label, max(width + 4 - len(level), 10), 1)}: "
        f"<b>{theme.wrap(level, width - 10, 1)}</b>"
        for label, level in zip(result.labels, row["levels"], strict=True)
    ]
    if row["n"]:
        lines.append(theme.mark(direction) + theme.escape(_figures(result, row)))
    said = theme.wrap(verdict(result, row["extra"], row["note"]), width + 1, 2)
    said = f"<b>{said}</b>" if row["extra"] else said
    return [(x, y, "<br>".join(lines), "bottom right"), (x, y + 0.79, said, "bottom right")]


def _outline(draws: Floats, span: tuple[float, float], x: float, y: float) -> Floats:
    """A histogram's closed outline as (x, y) rows, standing on a line across its panel."""
    place = (draws - span[0]) / (span[1] - span[0])
    counts, edges = np.histogram(place, BINS, (place.min() - 0.004, place.max() + 0.004))
    xs = np.concatenate([[0], np.repeat(edges, 2), [1, 0, np.nan]])
    ys = np.concatenate([[0, 0], np.repeat(counts / counts.max(), 2), [0, 0, 0, np.nan]])
    return np.column_stack([x + 0.9 * xs, y + 0.67 - 0.35 * ys])


def _add_curves(figure: go.Figure, curves: dict[str, list[Floats]], measure: Measure) -> None:
    styles = {
        "null": ("If like its whole sub-collection (null)", theme.NEUTRAL),
        "+": (f"▲ As observed, {theme.escape(measure.side(True))}", theme.HIGHER),
        "-": (f"▼ As observed, {theme.escape(measure.side(False))}", theme.LOWER),
        "mix": ("As observed", theme.ACCENT),
    }
    for key, (name, colour) in styles.items():
        if curves[key]:
            x, y = np.concatenate(curves[key]).astype(np.float32).T
            line = {"color": colour, "width": 1}
            figure.add_scatter(
                x=x, y=y, name=name, mode="lines", fill="toself", line=line, showlegend=True
            )

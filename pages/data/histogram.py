"""A column's small histogram, as one element, so that a page of them draws at once."""

from urllib.parse import quote

from dash import html
from dash.development.base_component import Component

from ceda_core.cohort import ColumnReview
from components.kit.blocks import attributes


def _mask(counts: tuple[int, ...], gap: float) -> str:
    top = max(*counts, 1)
    # A rare value still gets a visible bar.
    heights = [max(100 * count / top, 4) if count else 0 for count in counts]
    bars = "".join(
        f"M{at + gap / 2} 100v-{height:.0f}h{1 - gap}V100z" for at, height in enumerate(heights)
    )
    svg = (
        f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {max(len(counts), 4)} 100' "
        f"preserveAspectRatio='none'><path d='{bars}'/></svg>"
    )
    return f'url("data:image/svg+xml,{quote(svg, safe=" /=:")}")'


def histogram(column: ColumnReview, *, large: bool = False) -> Component | None:
    """The counts. A large one also marks the cut points."""
    counts, low, high = column.histogram.counts, column.histogram.low, column.histogram.high
    if not counts or column.role in ("identifier", "text"):
        return None
    parts = [html.Div(style={"maskImage": _mask(counts, 0.25 if low is None else 0.1)})]
    if large and low is not None and high is not None:
        parts += [
            html.Div(className="cut", style={"left": f"{(cut - low) / (high - low):.1%}"})
            for cut in column.cuts or ()
            if low <= cut <= high
        ]
    return html.Div(
        parts,
        className="histogram large" if large else "histogram",
        role="img",
        **attributes(aria_label=f"Distribution of {column.label}"),
    )

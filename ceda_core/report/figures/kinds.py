"""What a report needs to know about a kind of figure."""

from collections.abc import Callable
from typing import NamedTuple

import plotly.graph_objects as go
from numpy.typing import NDArray

from ceda_core.cohort.model import Cohort
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.release import Release

Sketch = tuple[go.Figure, str] | None
"""A figure with how to read it, or None if nothing of it is safe."""
POOLED = " Neighbouring bars share their count evenly where one alone would reveal a small count."
LEFT_OUT = " Rows that would reveal a small count are left out."


class Kind(NamedTuple):
    """How to draw a pin, given the release of its patients."""

    title: str
    sketch: Callable[[Release, Recipe, Pin], Sketch]
    needs: Callable[[Cohort, Recipe, Pin], object] | None = None
    """Runs a slow analysis that it reuses, and asks no ledger."""
    raw: bool = False
    """Whether it is made of patients as they were sampled, without a design's weights."""


def redraw_bars(trace: go.Bar, heights: NDArray) -> None:
    """Give a histogram other heights, and take the counts out of its hover text."""
    trace.update(y=heights.tolist(), hoverinfo="skip")
    trace.customdata = trace.hovertext = trace.hovertemplate = None

"""What a report needs to know about a kind of figure."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import plotly.graph_objects as go

from ceda_core.analysis.factors.tables import categorise
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.release import Detail, Release

Sketch = tuple[go.Figure, str] | None
"""A figure with how to read it, or None if nothing of it is safe."""
LEFT_OUT = " Rows that would reveal a small count are left out."


class Kind(NamedTuple):
    """How to draw a pin, given the release of its patients."""

    title: str
    sketch: Callable[[Release, Recipe, Pin], Sketch]
    exact: bool = False
    """Whether it shows single patients, or counts that no ledger can follow."""


def admits_all(release: Release, features: Sequence[str], detail: Detail) -> bool:
    """Admit every category of some features, or none."""
    category = categorise(release.cohort, features)[0]
    with release.ledger.trial():
        refused = release.hidden_rows(category, detail, features).any()
    return not (refused or release.hidden_rows(category, detail, features).any())

"""What does a stretch of the landscape look like at a screen's resolution?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis.groups import memberships as members
from ceda_core.columns.feature import Feature
from ceda_core.display import Plotted
from ceda_core.errors import CedaError

if TYPE_CHECKING:
    from ceda_core.analysis.landscape.clustering import Landscape


MAX_BANDS = 140
"""Up to so many patients each have a row. With more, one would be under three pixels high."""
_MERGED_BANDS = 85
"""The same for bands of several patients, whose picture is lower."""


@dataclass(frozen=True, eq=False)
class Strip:
    """One variable beside the landscape."""

    label: str
    levels: tuple[str, ...]
    counts: NDArray[np.intp]
    """Bands × levels."""


@dataclass(frozen=True, eq=False, repr=False)
class Bands(Plotted):
    """Neighbouring patients, merged into bands with true heights."""

    landscape: Landscape
    edges: NDArray[np.intp]
    """The position at which each band starts, then the one after the last."""
    counts: NDArray[np.intp]
    """Bands × columns: the band's patients who are in the group."""
    outcome: Strip
    ill: tuple[int, ...]
    well: tuple[int, ...]
    """The outcome's levels that mean ill, and those that mean known to be well. Of a number, the
    lowest bin stands for well and the others for ill."""
    strips: tuple[Strip, ...]
    marks: Strip | None
    """Patients who must show however few they are: those past the first level."""
    names: list[str] | None
    """Who the bands are, once each is one patient."""

    @property
    def table(self) -> pd.DataFrame:
        """Each band's positions, from `start` to before `stop`."""
        return pd.DataFrame({"start": self.edges[:-1], "stop": self.edges[1:]})


def bands_of(
    land: Landscape, start: int, stop: int | None, strips: Sequence[Feature], marks: Feature | None
) -> Bands:
    """What `Landscape.bands` gives."""
    cohort = land.cohort
    stop = cohort.n if stop is None else stop
    if not 0 <= start < stop <= cohort.n:
        raise CedaError(f"Positions run from 0 to {cohort.n:,}, not from {start} to {stop}.")
    edges = _edges(land, start, stop)
    patients, size = land.order[start:stop], len(edges) - 1
    band = np.repeat(np.arange(size), np.diff(edges))
    counts = [
        members.unpacked(words, len(land.table)).sum(axis=0, dtype=np.intp)
        for words in np.split(land.patterns[patients], edges[1:-1] - start)
    ]

    def strip(feature: Feature) -> Strip:
        levels = len(feature.levels)
        cells = np.bincount(band * levels + feature.codes[patients], minlength=size * levels)
        return Strip(feature.label, feature.levels, cells.reshape(size, levels))

    return Bands(
        landscape=land,
        edges=edges,
        counts=np.array(counts),
        outcome=strip(cohort.response.observed),
        ill=tuple(cohort.response.ill.tolist()),
        well=tuple(cohort.response.well.tolist()),
        strips=tuple(map(strip, strips)),
        marks=None if marks is None else strip(marks),
        names=cohort.patient_names(patients) if size == len(patients) else None,
    )


def _edges(land: Landscape, start: int, stop: int) -> NDArray[np.intp]:
    fixed = np.unique(np.clip([0, *land.clusters["stop"]], start, stop))
    height = 1 if stop - start <= MAX_BANDS else (stop - start) / _MERGED_BANDS
    pieces = [
        np.linspace(low, high, max(round((high - low) / height), 1) + 1).round()
        for low, high in pairwise(fixed)
    ]
    return np.unique(np.concatenate(pieces)).astype(np.intp)

"""Histograms and clouds, made too coarse to count a few patients by."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis.groups.tried import GroupsTried
from ceda_core.report.disclosure.ledger import Mask
from ceda_core.report.disclosure.release import Release


def pooled_bars(release: Release, members: Mask, bar: NDArray, size: int) -> NDArray:
    """How many `members` are in each bar. Neighbours share a count evenly until it is admitted.

    They are all 0 if that would leave one flat stretch, which would pose as a shape.
    """
    counts, start = np.bincount(bar[members], minlength=size), 0
    heights, shaped = counts.astype(float), np.count_nonzero(counts) == 1
    if not release.admit(members, "size"):
        return 0 * heights
    for stop in range(1, size + 1):
        if release.admit(members & (bar < stop), "size"):
            heights[start:stop], start = heights[start:stop].mean(), stop
            shaped |= 0 < counts[:stop].sum() < counts.sum()
    return heights * shaped


def coarse_cloud(tried: GroupsTried, limit: int) -> GroupsTried:
    """On a grid with round edges, whose every shade spans over `limit` patients and events."""
    sizes = [tried.size_edges[0]]
    for edge in tried.size_edges:
        sizes += [edge] * bool(edge > sizes[-1] + limit + 1)
    sizes[max(len(sizes) - 1, 1) :] = tried.size_edges[-1:]
    low, high = tried.risk_edges[[0, -1]]
    step = 2.0 ** np.ceil(np.log2((high - low) / len(tried.counts) * 100)) / 100
    # The ends of the grid would be the risks of two groups.
    risks = step * np.arange(8 * np.floor(low / step / 8), 8 * np.ceil(high / step / 8) + 1)
    table = tried.table
    counts = np.histogram2d(table["risk"], table["n"], (risks, sizes), weights=table["groups"])[0]
    for column, n in zip(counts.T, sizes, strict=False) if tried.groups.measure.tallied else ():
        block = np.arange(len(column)) // int(np.ceil((limit + 1) / (n * step)))
        column[:] = np.ceil(np.bincount(block, column) / np.bincount(block))[block]
    return replace(
        tried, size_edges=np.array(sizes), risk_edges=risks, counts=counts.astype(np.int64)
    )


def coarse_effects(tried: pd.DataFrame, step: float) -> pd.DataFrame:
    """A treatment's groups, with each `size` at the nearest `step` and as far out in its band."""
    size = (step * (tried["size"] / step).round()).clip(step / 2, 1 - step / 2)
    wider = np.sqrt((1 / size - 1) / (1 / tried["size"] - 1))
    out = tried["departure"] / tried["chance"]
    # To the middle of a twentieth, so that none crosses the edge of the band.
    out = np.sign(out) * (np.floor(20 * out.abs()) + 0.5) / 20
    chance = (tried["chance"] * wider).round(6)
    coarse = {"order": tried["order"], "size": size, "chance": chance, "departure": out * chance}
    return pd.DataFrame(coarse).drop_duplicates()

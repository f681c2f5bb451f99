"""Would these very groups have been found without some patients, and then held among them?

One split would answer by its luck, so there are many, and they follow no seed. A split tests a
group only if its searching part alone singles the group out from all that could be tried. Groups
that all the patients chose point the same way in nearly any part, so direction alone counts for
nothing.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ceda_core.analysis import searching
from ceda_core.analysis.groups.excess import Excess, normal_scores
from ceda_core.analysis.groups.memberships import definitions
from ceda_core.analysis.groups.returning import normal_score
from ceda_core.cohort.model import Cohort
from ceda_core.display import Result
from ceda_core.stats.inference.risk import Z95

HELD_OUT = 0.3
SPLITS = 500
HELD, UNSURE, UNTESTED = "Held", "Unsure", "Not tested"
_RANGES = 6
"""A number's ranges overlap, and are about this many separate tests."""
_BLOCKS = 300
"""Patients, or their clusters, are dealt into this many blocks, which no split divides."""


@dataclass(frozen=True, eq=False, repr=False)
class Holding(Result):
    """Some groups with a direction, strongest evidence first.

    `table` adds `found`, the share of splits whose searching part singled the group out; `held`,
    the share in which it then also differed among the held-out patients, by a 95% interval; and
    `verdict`. That is "Held" if `held` is half or more, else "Unsure" if `found` is, else
    "Not tested".
    """

    shown = ("conditions", "direction", "found", "held", "verdict")

    table: pd.DataFrame
    adjusted_for: str


def hold_out(cohort: Cohort, groups: pd.DataFrame, max_order: int) -> Holding:
    """Check some rows of a table of groups, from a search up to `max_order`."""
    groups = groups.sort_values("g", ascending=False, kind="stable")
    places = cohort.response.places(seed=0)
    blocks = min(_BLOCKS, places.max() + 1)
    block = places % blocks
    out = np.tile(np.arange(blocks) < round(HELD_OUT * blocks), (SPLITS, 1))
    out = np.random.default_rng(0).permuted(out, axis=1).T
    # Bonferroni's bar is a little above that of the shuffles, and is the same under every seed.
    possible = np.eye(1, max_order + 1)[0]
    for feature in searching.searchable(cohort).features:
        ranged = feature.ordering is not None and feature.ordering.free
        possible[1:] += (_RANGES if ranged else len(feature.levels)) * possible[:-1]
    excess, shares = Excess(cohort), []
    for (features, levels), direction in zip(definitions(groups), groups["direction"], strict=True):
        terms = excess.terms(cohort.members(features, levels))
        sums = np.stack([np.bincount(block, each, blocks) for each in terms], dtype=float)
        sign = 1 if direction == "+" else -1
        bar = normal_score(searching.ALPHA / max_order / possible[len(features)])
        found = sign * normal_scores(sums @ ~out) >= bar
        shares.append((found.mean(), (found & (sign * normal_scores(sums @ out) >= Z95)).mean()))
    found, held = np.reshape(shares, (-1, 2)).T
    verdict = np.select([held >= 0.5, found >= 0.5], [HELD, UNSURE], UNTESTED)
    return Holding(
        groups.assign(found=found, held=held, verdict=verdict), cohort.study.adjusted_for
    )

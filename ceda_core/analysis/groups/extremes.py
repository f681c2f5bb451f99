"""Which few groups tell the story? Each adds to the others of its direction."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.groups.excess import Excess
from ceda_core.analysis.groups.patients import each_members, each_set, likeness, patient_sets
from ceda_core.analysis.groups.returning import STEADY
from ceda_core.cohort.model import Cohort
from ceda_core.stats.counting.bitsets import set_sizes
from ceda_core.stats.counting.weights import sums_in

MAX_SHARED = 0.6
"""Two groups are near-duplicates if over this share of the patients in either are in both."""
ADDS = 3.29
"""The normal score that a leading group needs beside the others: p = 0.001."""
_KEPT = 0.8
"""A group with less evidence than that needs this share of its own score."""
_CONSIDERED, _SAMPLED, _TRIES = 1_500, 20_000, 12
_A_CONDITION = 0.92
"""Of two groups that add about as much, the one with fewer conditions leads."""


def highlights(cohort: Cohort, groups: pd.DataFrame, most: int = 5) -> pd.DataFrame:
    """Up to `most` rows of a table of groups in each direction, of which each adds to the others.

    The most extreme comes first, then whichever adds most. Those that return under resampling go
    before those that do not. One that a later group makes needless is dropped.
    """
    sides = [rows for sign in "+-" if len(rows := in_leading_order(groups, sign))]
    excess = Excess(cohort) if sides else None
    picked = [index for rows in sides if excess for index in _leading(cohort, excess, rows, most)]
    return groups.loc[picked]


def _leading(cohort: Cohort, excess: Excess, rows: pd.DataFrame, most: int) -> list[int]:
    sign = 1 if rows["direction"].iloc[0] == "+" else -1
    others = rows.iloc[1:].sort_values(["order", "g"], ascending=[True, False]).head(_CONSIDERED)
    rows, some = pd.concat([rows.head(1), others]), _sample(cohort)
    sets, weights = patient_sets(cohort.take(some), rows), excess.weights[some, None]
    favour = _A_CONDITION ** rows["order"].to_numpy()
    needed = np.minimum(ADDS, _KEPT * np.sqrt(rows["g"].to_numpy()))
    steady = ~(rows["returns"] < STEADY).to_numpy()
    chosen, untried = {0: next(each_members(cohort, rows))}, np.arange(len(rows)) > 0

    def margins(groups: dict[int, NDArray[np.bool_]]) -> NDArray[np.float64]:
        return sign * excess.together([*groups.values()])[0] - needed[[*groups]]

    for _ in range(_TRIES):
        if len(chosen) >= most or not untried.any():
            break
        work.check()
        # A rough score in a sample finds the candidate, and all the patients then judge it.
        columns = np.column_stack([np.ones(len(some)), *(each[some] for each in chosen.values())])
        basis = np.linalg.qr(np.sqrt(weights) * columns)[0] * np.sqrt(weights)
        left = excess.together([*chosen.values()])[1][some]
        values = np.column_stack([left, weights, basis])
        sums = sums_in(sets, values)[0]
        free = sums[:, 1] - np.square(sums[:, 2:]).sum(axis=1)
        gain = sign * sums[:, 0] / np.sqrt(np.where(free > 0.01 * sums[:, 1], free, np.inf))
        fresh = np.all([likeness(sets, sets[at]) <= MAX_SHARED for at in chosen], axis=0)
        if not (open_ := untried & fresh & (gain > needed * np.sqrt(len(some) / cohort.n))).any():
            break
        best = int(np.lexsort((gain * favour, steady, open_))[-1])
        untried[best] = False
        trial = chosen | {best: next(each_members(cohort, rows.iloc[[best]]))}
        if margins(trial)[-1] >= 0:
            while len(trial) > 1 and (left := margins(trial)).min() < 0:
                del trial[[*trial][left.argmin()]]
            chosen = trial
    return list(rows.index[[*chosen]])


def _sample(cohort: Cohort) -> NDArray[np.intp]:
    return np.arange(0, cohort.n, cohort.n // _SAMPLED + 1)


def with_variants(cohort: Cohort, groups: pd.DataFrame, leading: pd.DataFrame) -> pd.DataFrame:
    """The `leading` rows with their `variants`: the index of each group that is folded beneath.

    A group goes to the leading one of its direction that it is most like, if the two share half of
    the smaller one's patients.
    """
    sample, rest = cohort.take(_sample(cohort)), groups.drop(leading.index)
    own, signs = patient_sets(sample, leading), leading["direction"].to_numpy()
    sizes, folded = set_sizes(own), [[] for _ in own]  # type: ignore[var-annotated]
    for index, sign, words in zip(
        rest.index, rest["direction"], each_set(sample, rest), strict=True
    ):
        shared, size = set_sizes(own & words), set_sizes(words)
        near = (signs == sign) & (2 * shared >= np.minimum(sizes, size))
        if near.any():
            folded[np.argmax(near * (1 + shared / np.maximum(sizes + size - shared, 1)))].append(
                index
            )
    return leading.assign(variants=pd.Series(map(tuple, folded), leading.index, object))


def in_leading_order(groups: pd.DataFrame, direction: str) -> pd.DataFrame:
    """The groups of one direction, the steady ones first.

    A group is as extreme as the near end of the interval of its expected risk. Under adjustment it
    is that of its adjusted risk, or the covariates would choose the groups.
    """
    rows = groups[groups["direction"] == direction]
    risk = "adjusted" if "adjusted" in rows else "expected"
    mildness = -rows[f"{risk}_low"] if direction == "+" else rows[f"{risk}_high"]
    return rows.iloc[np.lexsort((mildness, rows["returns"] < STEADY))]

"""Which few groups tell the story, without near-duplicates?"""

import numpy as np
import pandas as pd

from ceda_core.analysis.groups.returning import STEADY
from ceda_core.cohort.model import Cohort

MAX_SHARED = 0.5
"""Two groups are near-duplicates if over this share of the patients in either are in both."""
MOST_CONSIDERED = 300


def highlights(cohort: Cohort, groups: pd.DataFrame, most: int = 5) -> pd.DataFrame:
    """Up to `most` rows of a table of groups in each direction.

    Those that return under resampling come first, and among them the most extreme.
    """
    picked: list[int] = []
    for direction in "+-":
        rows = in_leading_order(groups, direction)
        kept: list[np.ndarray] = []
        for index in rows.index[:MOST_CONSIDERED]:
            members = cohort.members(rows["features"][index], rows["levels"][index])
            if all(_shared(members, other) <= MAX_SHARED for other in kept):
                kept.append(members)
                picked.append(index)
            if len(kept) == most:
                break
    return groups.loc[picked]


def in_leading_order(groups: pd.DataFrame, direction: str) -> pd.DataFrame:
    """The groups of one direction, the steady ones first.

    A group is as extreme as the near end of the interval of its expected risk. Under adjustment it
    is that of its adjusted risk, or the covariates would choose the groups.
    """
    rows = groups[groups["direction"] == direction]
    risk = "adjusted" if "adjusted" in rows else "expected"
    mildness = -rows[f"{risk}_low"] if direction == "+" else rows[f"{risk}_high"]
    return rows.iloc[np.lexsort((mildness, rows["returns"] < STEADY))]


def _shared(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.count_nonzero(first & second) / np.count_nonzero(first | second))

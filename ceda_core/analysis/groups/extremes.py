"""Which few groups tell the story, without near-duplicates?"""

import numpy as np
import pandas as pd

from ceda_core.cohort.model import Cohort

MAX_SHARED = 0.5
"""Two groups are near-duplicates if over this share of the patients in either are in both."""
MOST_CONSIDERED = 300


def highlights(cohort: Cohort, groups: pd.DataFrame, most: int = 5) -> pd.DataFrame:
    """Up to `most` rows of a table of groups in each direction, the most extreme first.

    A group is as extreme as the near end of its interval, so a small one does not win by luck.
    """
    picked: list[int] = []
    for direction, bound in ("+", "risk_low"), ("-", "risk_high"):
        rows = groups[groups["direction"] == direction].dropna(subset=bound)
        rows = rows.sort_values(bound, ascending=direction == "-", kind="stable")
        kept: list[np.ndarray] = []
        for index in rows.index[:MOST_CONSIDERED]:
            members = cohort.members(rows["features"][index], rows["levels"][index])
            if all(_shared(members, other) <= MAX_SHARED for other in kept):
                kept.append(members)
                picked.append(index)
            if len(kept) == most:
                break
    return groups.loc[picked]


def _shared(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.count_nonzero(first & second) / np.count_nonzero(first | second))

"""Which rows of a treatment's tables may be told."""

from typing import Any

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis.treatment.pairs import ArmPair, arm_pairs
from ceda_core.analysis.treatment.subgroups import baseline_bands
from ceda_core.report.disclosure.ledger import Mask
from ceda_core.report.disclosure.release import Release

LABELS = (
    *("arm", "feature", "label", "level", "prespecified", "band"),
    *("features", "levels", "conditions", "order", "direction"),
)
"""The columns that say who is in a row, and count nobody."""


def hidden_effects(release: Release, table: pd.DataFrame, seed: int = 0) -> Mask:
    """Admit both arms of each row of `overall`, `forest`, `bands` or the groups, in order.

    Every arm's own totals go first. `seed` is that of the bands.
    """
    if not release.limit:
        return np.zeros(len(table), bool)
    pairs = {pair.arm: pair for pair in work.reuse(arm_pairs, release.cohort).pairs}
    within = {arm: release.within(pair.cohort) for arm, pair in pairs.items()}

    def admitted(row: dict[Any, Any]) -> bool:
        pair = pairs[row["arm"]]
        members, features = _patients(pair, row, seed)
        # A side that is admitted without the other is never shown, and would block later counts.
        return within[pair.arm].admit_all(np.where(members, pair.treated, -1), "risk", features)

    release.total("risk")
    totals = {arm: admitted({"arm": arm}) for arm in pairs}
    rows = table.to_dict("records")
    return np.array([not (totals[row["arm"]] and admitted(row)) for row in rows], bool)


def _patients(pair: ArmPair, row: dict[Any, Any], seed: int) -> tuple[Mask, tuple[str, ...]]:
    if "band" in row and (banded := work.reuse(baseline_bands, pair.cohort, seed=seed)):
        return banded[1] == banded[2].index(row["band"]), ()
    if "feature" in row:
        return pair.cohort.members([row["feature"]], [row["level"]]), (row["feature"],)
    features = row.get("features", ())
    return pair.cohort.members(features, row.get("levels", ())), features

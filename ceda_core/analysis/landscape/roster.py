"""Who are the patients in one part of the landscape?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis.groups import memberships as members
from ceda_core.cohort.model import Cohort
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.stats.inference.risk import Risks
from ceda_core.text import counted

if TYPE_CHECKING:
    from ceda_core.analysis.landscape.clustering import Branch, Landscape


_TRAITS = 5
_LEAST_GAP = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Block(Result):
    """Neighbouring rows of a landscape, or those of them who are in a group of one branch."""

    patients: NDArray[np.intp]
    """Their places in the cohort, from the top of the landscape down."""
    name: str | None
    """Who it is, if the block is a single row."""
    clusters: range
    """The rows of the landscape's `clusters` that it reaches into."""
    branch: Branch | None
    outcomes: tuple[str, ...]
    """Those that occur among them."""
    risk: Risks | None
    """As observed. None where rows are sorted by response, which fixes their risk."""
    expected: Risks | None
    """The risk to expect in new patients like them."""
    traits: pd.DataFrame
    """What sets them apart: `condition`, its `share` among them and its `overall_share`."""
    higher: float
    lower: float
    """The mean number of higher-risk, and of lower-risk, groups that they are in."""

    def _heading(self) -> str:
        return f"Block of {counted(len(self.patients), 'patient')}"

    def _preview(self) -> pd.DataFrame:
        return self.traits


def block_of(land: Landscape, start: int, stop: int, branch: str | None) -> Block:
    """What `Landscape.block` gives."""
    cohort = land.cohort
    if not 0 <= start < stop <= cohort.n:
        raise CedaError(f"Positions run from 0 to {cohort.n:,}, not from {start} to {stop}.")
    patients, chosen = land.order[start:stop], None
    if branch is not None:
        branches = land.choices("+") | land.choices("-")
        if (chosen := branches.get(branch)) is None:
            raise CedaError(f"There is no branch {branch}. Choose from: {', '.join(branches)}.")
        patients = patients[members.count_in(land.patterns[patients], chosen.columns) > 0]
    inside = np.zeros(cohort.n, bool)
    inside[patients] = True
    higher, lower = (
        members.count_in(land.patterns[patients], members.side(land.table, sign)).sum()
        / max(len(patients), 1)
        for sign in "+-"
    )
    outcome = cohort.response.observed
    risk = None if land.by_response else cohort.response.risk_of(inside)
    return Block(
        patients=patients,
        name=cohort.patient_names(patients)[0] if stop - start == len(patients) == 1 else None,
        clusters=range(land.cluster_at(start), land.cluster_at(stop - 1) + 1),
        branch=chosen,
        outcomes=tuple(outcome.levels[code] for code in np.unique(outcome.codes[patients])),
        risk=risk,
        expected=risk and land.expectation.of_one(inside, risk, land.tried),
        traits=_traits(cohort, patients),
        higher=higher,
        lower=lower,
    )


def _traits(cohort: Cohort, patients: NDArray[np.intp]) -> pd.DataFrame:
    rows = []
    for feature in (f for f in cohort.features if not f.derived):
        share, overall = (
            np.bincount(codes, minlength=len(feature.levels)) / max(len(codes), 1)
            for codes in (feature.codes[patients], feature.codes)
        )
        at = int((share - overall).argmax())
        if share[at] - overall[at] >= _LEAST_GAP:
            rows.append((feature.describe(feature.levels[at]), share[at], overall[at]))
    rows.sort(key=lambda row: row[2] - row[1])
    return pd.DataFrame(rows[:_TRAITS], columns=["condition", "share", "overall_share"])


def roster_of(land: Landscape, patients: NDArray[np.intp]) -> pd.DataFrame:
    """What `Landscape.roster` gives."""
    cohort = land.cohort
    words = land.patterns[patients]
    clusters = land.clusters["cluster"].to_numpy()
    columns = {
        "patient": pd.array(cohort.patient_names(patients), dtype=str),
        "row": cohort.rows[patients] + 1,
        "outcome": cohort.response.outcome_texts(patients),
        "cluster": clusters[land.cluster_at(land.positions[patients])],
        "higher_risk_groups": members.count_in(words, members.side(land.table, "+")).astype(int),
        "lower_risk_groups": members.count_in(words, members.side(land.table, "-")).astype(int),
    }
    return pd.DataFrame(columns, index=patients)


def membership_table(land: Landscape) -> pd.DataFrame:
    """Everyone's roster, with a column of 0 and 1 for each group."""
    names = [" + ".join(conditions) for conditions in land.table["conditions"]]
    return land.roster(np.arange(land.cohort.n)).join(pd.DataFrame(land.matrix, columns=names))


def with_levels(cohort: Cohort, listed: pd.DataFrame) -> pd.DataFrame:
    """A roster with a column for each feature, for a download."""
    levels = {
        f.label: pd.Categorical.from_codes(f.codes[listed.index], pd.Index(f.levels))
        for f in cohort.features
    }
    return pd.concat([listed, pd.DataFrame(levels, index=listed.index)], axis="columns")

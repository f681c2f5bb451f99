"""Do the groups hold among patients who had no part in finding them?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.groups import memberships as members
from ceda_core.analysis.groups.categories import Groups, confirmed_groups
from ceda_core.analysis.groups.excess import Excess, normal_scores
from ceda_core.analysis.groups.expectation import EXPECTED
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.analysis.results import risk_columns
from ceda_core.cohort.alignment import Aligned, align
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from ceda_core.stats.counting.bitsets import Words, packed, patients_in
from ceda_core.stats.inference.contrasts import Estimates, difference
from ceda_core.stats.inference.risk import Z95, Risks

REPLICATED, SAME_WAY, OTHER_WAY, UNCHECKED = (
    "Replicated",
    "Same direction",
    "Did not hold",
    "Cannot be checked",
)
_SMALL_STRATA = 5
"""Strata of fewer clusters are held out whole, or neither part could show how its clusters vary."""
_KEPT = ["features", "levels", "conditions", "order", "direction", *EXPECTED]
_RISK = ["n", "events", "risk", "risk_low", "risk_high", "at_least"]


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Plotted):
    """Each group with a direction, where it was found and among new patients.

    `table` has the group and its size and risks as in `major_categories`, the same among the new
    patients (`new_n`, `new_events`, `new_risk`, `new_risk_low`, `new_risk_high`), and `verdict`:

    - "Replicated": it differs from the other new patients in its direction, by a 95% interval.
    - "Same direction": it differs that way, but the interval includes no difference.
    - "Did not hold": its risk is equal, or differs the other way.
    - "Cannot be checked": a column is missing, or too few were followed to tell the direction.

    Under adjustment a verdict compares the new patients' events with those that their covariates
    predict, and `new_observed_over_expected` is their ratio.
    """

    shown = ("conditions", "expected", "new_n", "new_risk", "verdict")

    table: pd.DataFrame
    overall: Risks
    new_overall: Risks
    measure: Measure
    notes: tuple[str, ...]
    new: Cohort
    """The new patients."""

    @property
    def checked(self) -> pd.DataFrame:
        """The groups that could be checked."""
        return self.table[self.table["verdict"] != UNCHECKED]

    @property
    def same_direction(self) -> float:
        """The share of those that point the same way among the new patients."""
        return float((self.checked["verdict"] != OTHER_WAY).mean())

    @property
    def distances(self) -> tuple[float, float]:
        """Their mean distance from the overall risk, in their direction: as found, and when new."""
        return self._distance("risk", self.overall), self._distance("new_risk", self.new_overall)

    @property
    def expected_distance(self) -> float:
        """The same for the risks that were expected."""
        return self._distance("expected", self.overall)

    def _distance(self, column: str, overall: Risks) -> float:
        sign = np.where(self.checked["direction"] == "+", 1, -1)
        return float((sign * (self.checked[column] - overall.risk[0])).mean())


@with_search_keywords
def validate(
    cohort: Cohort,
    other: Cohort | None = None,
    *,
    share: float = 0.3,
    search: SearchOptions = DEFAULT_SEARCH,
) -> Validation:
    """Find groups, and evaluate them unchanged among patients who had no part in finding them.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        other: New patients, who get the cohort's bins and horizon. Those whom the cohort has too
            are left out, and counted in `notes`. None holds out a share of the cohort.
        share: The share to hold out.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        Each group where it was found and among the new patients, with a verdict.

    Example:
        >>> from ceda_core.examples import adults
        >>> validate(adults(), max_order=1).table["verdict"][0]
        'Replicated'
    """
    if other is None:
        if not 0 < share < 1:
            raise CedaError(f"share must lie between 0 and 1, not {share!r}.")
        rank = cohort.response.places(search.seed)
        held = np.floor((rank + 1) * share) > np.floor(rank * share)
        if (design := cohort.response.sampling) and design.sizes.mean() < _SMALL_STRATA:
            held = rank < share * (rank.max() + 1)
        cohort, new = (
            cohort.take(np.flatnonzero(~held)),
            Aligned(cohort.take(np.flatnonzero(held)), ()),
        )
    else:
        new = align(cohort, other)
    return replicate(work.reuse(confirmed_groups, cohort, search=search), new)


def replicate(groups: Groups, new: Aligned) -> Validation:
    """Evaluate groups among patients who have the same levels."""
    cohort = new.cohort
    signed = groups.table[groups.table["direction"] != "mix"].reset_index(drop=True)
    if signed.empty:
        why = groups.note or "Those found differ only in their mix of outcomes."
        raise CedaError(
            f"The search of {groups.overall.n[0]:,} patients left no group to check. {why}"
        )
    if problem := cohort.problem() or cohort.study.untestable:
        raise CedaError(f"The new patients cannot be used. {problem}")
    usable = np.array([set(features) <= set(cohort.names) for features in signed["features"]])
    sets, everyone = members.patient_sets(cohort, signed[usable]), packed(np.ones(cohort.n, bool))
    inside = cohort.response.risks_in(sets)
    sign = np.where(signed["direction"][usable] == "+", 1, -1)
    theirs = pd.DataFrame(risk_columns(inside), signed.index[usable]).add_prefix("new_")
    if cohort.study.covariates or cohort.response.sampling:
        theirs = theirs.assign(**_adjusted_verdicts(cohort, sets, sign))
    else:
        theirs["verdict"] = _verdicts(inside, cohort.response.risks_in(~sets & everyone), sign)
    ratio = signed.columns.intersection(["observed_over_expected"])
    table = signed[[*_KEPT, *_RISK, *ratio]].join(theirs)
    table = table.fillna({"verdict": UNCHECKED, "new_n": 0, "new_events": 0, "new_at_least": False})
    table = table.astype({"new_n": int, "new_events": int, "new_at_least": bool})
    return Validation(
        table, groups.overall, cohort.response.risk_of(), groups.measure, new.notes, cohort
    )


def _adjusted_verdicts(cohort: Cohort, sets: Words, sign: NDArray) -> dict[str, NDArray]:
    """By a score test, with the new patients' design and their own model of the covariates."""
    excess, figures = Excess(cohort), []
    seen, due = excess.counts * cohort.response.events, excess.counts * excess.due
    for words in sets:
        work.check()
        inside = patients_in(words, cohort.n)
        figures.append([seen @ inside, due @ inside, *excess.terms(inside).sum(axis=1)])
    seen, due, *sums = np.reshape(figures, (-1, 5)).T
    score = sign * normal_scores(np.array(sums))
    cases = [score > Z95, np.isnan(score), score > 0]
    columns = {"verdict": np.select(cases, [REPLICATED, UNCHECKED, SAME_WAY], OTHER_WAY)}
    if cohort.study.covariates and cohort.response.halves:
        return {"new_observed_over_expected": seen / np.where(due > 0, due, np.nan), **columns}
    return columns


def _verdicts(inside: Risks, outside: Risks, sign: NDArray) -> NDArray:
    """By Newcombe's interval for a difference, which needs only the two risks' own intervals."""
    own, rest = (Estimates(each.risk, each.low, each.high) for each in (inside, outside))
    gap = difference(own, rest)
    clear = np.where(sign > 0, gap.low > 0, gap.high < 0)
    # A lower bound that lies below the other risk says nothing about which is the higher.
    unknown = np.isnan(gap.value) | np.where(
        inside.risk > outside.risk, outside.at_least, inside.at_least
    )
    cases = [clear, unknown, sign * gap.value > 1e-12]
    return np.select(cases, [REPLICATED, UNCHECKED, SAME_WAY], OTHER_WAY)

"""Which combinations of levels mark high or low risk?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups import screening
from ceda_core.analysis.groups.expectation import EXPECTED, expectation
from ceda_core.analysis.groups.returning import normal_score, passing, passing_all
from ceda_core.analysis.groups.rules import GroupRules
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.analysis.standardising import adjusted_group_columns
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.stats.inference import overlap
from ceda_core.stats.inference.evidence import Evidence
from ceda_core.stats.inference.risk import Risks
from ceda_core.stats.inference.shuffles import Candidates
from ceda_core.stats.inference.stepwise import stepwise_groups


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Plotted):
    """Confirmed groups, strongest evidence first.

    The columns of `table`:

    - `features`, `levels`, `conditions`, `order`: who is in the group, by name and in words.
    - `expected`, `expected_low`, `expected_high`: the risk to expect in new patients of the group,
      with a 95% interval. It allows for the group's having been picked for standing out.
    - `n`, `events`, `risk`, `risk_low`, `risk_high`: its size, and the risk that was observed.
    - `returns`: about how often a search of four fifths of the patients would confirm it again.
      It is NaN under the published rules, for which `stability` repeats the search.
    - `at_least`: too few were followed to the horizon, so `risk` is only a lower bound.
    - `direction`: "+" or "-" by its risk; "mix" if only the kind or timing of outcomes differs.
    - `g`: the likelihood ratio of the group against the other patients.
    - `overlap`: of its alternative and null distributions.
    - `p_value`: allows for the whole search under the adjusted rule, not under the published ones.
    - Under adjustment, `expected_events` follow from the covariates, `observed_over_expected` gives
      the direction, and `adjusted`, `adjusted_low` and `adjusted_high` are the standardised risk.
    """

    shown = ("conditions", "direction", *EXPECTED, "n", "events", "risk", "returns")

    table: pd.DataFrame
    overall: Risks
    """The risk among all these patients, as one entry."""
    risk_label: str
    rule: str
    max_order: int
    tried: int
    least_p: float
    """The smallest p-value that the simulations can give."""
    note: str | None = None
    """If there are no groups, why, and what to try."""
    rules: GroupRules = field(default_factory=GroupRules, repr=False)
    adjusted_for: str = ""
    """The covariates in words, if there are any."""

    def members(self, table: pd.DataFrame) -> pd.DataFrame:
        """Which rows of any table are in which group.

        `table` needs the columns of the groups' features, and no response. They are read and binned
        as the cohort's were, and a value that the cohort never had is in no group. The result is
        boolean, with the index of `table` and a column for each row of `.table`.
        """
        return self.rules.members(self.table, table)


def major_categories(
    cohort: Cohort,
    max_order: int | None = None,
    rule: str = "adjusted",
    seed: int = 0,
    *,
    max_overlap: float = 0.1,
    alpha: float = searching.ALPHA,
) -> Groups:
    """Find the groups of up to `max_order` conditions whose outcomes reliably differ.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        max_order: The most features in a set, from 1 to 3. None takes the highest order that is
            quick.
        rule: "adjusted" allows for the whole search. "published" extends groups stepwise while
            their overlap is at most `max_overlap`, and "published-loose" while p < `alpha` against
            the null alone. Neither of those allows for the search.
        seed: Fixes the random draws.
        max_overlap: The largest overlap that the "published" rule confirms.
        alpha: The share of analyses of pure noise that may report a finding.

    Returns:
        The confirmed groups, strongest evidence first.

    Example:
        >>> from ceda_core.examples import adults
        >>> major_categories(adults(), max_order=1).table["conditions"][0]
        ('Age: under 50',)
    """
    search = SearchOptions(max_order, rule, seed, max_overlap, alpha)
    return work.reuse(confirmed_groups, cohort, search=search)


def confirmed_groups(cohort: Cohort, search: SearchOptions = DEFAULT_SEARCH) -> Groups:
    """What `major_categories` gives, for options that are gathered already."""
    rule, seed, alpha = search.rule, search.seed, search.alpha
    searched = searching.searchable(cohort)
    searching.require_testable_rows(searched)
    searched.response.require_risk()
    if rule != "adjusted":
        searching.require_unadjusted(cohort, "The published rule")
    orders = len(searching.orders_to_search(searched, search.max_order))
    evidence = searching.evidence_of(searched)

    def confirms(test: overlap.Overlap) -> bool:
        return test.error <= search.max_overlap if rule == "published" else test.p_value < alpha

    if rule == "adjusted":
        screened = work.reuse(screening.screen, cohort, max_order=orders, seed=seed, alpha=alpha)
        found = [
            _needed(searched, evidence, groups, bar)
            for groups, bar in zip(screened.by_order, screened.bars, strict=True)
        ]
        tried, least_p = screened.tried, orders / (searching.shuffles_for(alpha, orders) + 1)
    else:
        stepped, tried = stepwise_groups(evidence.sample, orders, confirms, seed)
        found = [(groups, _signs(searched, evidence, groups), np.nan) for groups in stepped]
        least_p = 1 / (overlap.DRAWS + 1)

    parts = [
        _table(searched, evidence, groups, signs, seed).assign(returns=returns)
        for groups, signs, returns in found
    ]
    table = pd.concat(parts).sort_values("g", ascending=False, kind="stable", ignore_index=True)
    table, response = with_expected(cohort, table, tried), searched.response
    note = _why_none(searched, tried) if table.empty else None
    rules = GroupRules.of(searched, table)
    return Groups(
        table,
        response.risk_of(),
        response.risk_label,
        rule,
        orders,
        tried,
        least_p,
        note,
        rules,
        cohort.study.adjusted_for,
    )


def with_expected(cohort: Cohort, groups: pd.DataFrame, tried: int) -> pd.DataFrame:
    """A table of groups, picked from among `tried`, with the risks to expect before their sizes."""
    figures = dict.fromkeys(EXPECTED, np.empty(0))
    if len(groups):
        work.report("Estimating the risks to expect", 0)
        members = map(cohort.members, groups["features"], groups["levels"])
        figures = work.reuse(expectation, cohort).columns(members, groups, tried)
    at = list(groups).index("n")
    return groups.assign(**figures)[[*groups.columns[:at], *EXPECTED, *groups.columns[at:]]]


def _signs(cohort: Cohort, evidence: Evidence, groups: Candidates) -> NDArray:
    """+1 or −1 by each group's own risk, or by its hazard where follow-up ends too soon to tell."""
    risks = screening.risks_of(cohort, groups)
    excess = risks.risk - cohort.response.risk_of().risk[0]
    by_hazard = evidence.against_parents(groups, [[]], cohort.response.require_risk())[0].sign
    return np.where(risks.at_least & (excess <= 0), by_hazard, np.sign(excess.round(12)))


def _needed(
    cohort: Cohort, evidence: Evidence, groups: Candidates, bar: tuple[float, float]
) -> tuple[Candidates, NDArray, NDArray | float]:
    """The groups that need all their conditions, their signs (0 for a mix) and how they return.

    A group must differ from the rest of each larger group made by dropping conditions. Each test
    allows for all the conditions that could have stood in their place, or noise would ride on any
    real factor.
    """
    order, conditions = groups.sets.shape[1], int(evidence.sample.levels.sum())
    keeps = [list(keep) for size in range(order) for keep in combinations(range(order), size)]
    whole, *parents = evidence.against_parents(groups, keeps, cohort.response.require_risk())
    signed = whole.risk_p <= np.maximum(searching.ALPHA / conditions, whole.mix_p)
    mixed = ~signed
    again = [passing(np.sqrt(np.maximum(evidence.group_statistics(groups), 0)), np.sqrt(bar[0]))]
    checked = evidence.group_follow_up_check(groups.sets, groups.levels)
    again.append(passing(normal_score(checked), normal_score(bar[1])))
    for keep, parent in zip(keeps[1:], parents, strict=True):
        level = searching.ALPHA / comb(conditions, order - len(keep))
        signed &= (parent.risk_p <= level) & (parent.sign == whole.sign)
        mixed &= parent.mix_p <= level
        p_value = np.where(signed, parent.risk_p, parent.mix_p)
        again.append(passing(normal_score(p_value), normal_score(level)))
    kept = signed | mixed
    groups, signs, returns = (
        groups.take(kept),
        (whole.sign * signed)[kept],
        passing_all(again)[kept],
    )
    if cohort.study.covariates:
        return groups, signs, returns
    # Crossing curves or a competing event can turn the risk at the horizon against the hazard.
    return groups, np.where(signs == _signs(cohort, evidence, groups), signs, 0), returns


def _table(
    cohort: Cohort, evidence: Evidence, groups: Candidates, signs: NDArray, seed: int
) -> pd.DataFrame:
    totals = evidence.sample.totals
    overlaps = work.in_threads(
        # The published overlap compares a group with all patients, whatever their covariates.
        lambda row: (
            np.nan if cohort.study.covariates else overlap.simulate(row, totals, seed).error
        ),
        list(groups.counts),
        f"Simulating the reliability of groups of order {groups.sets.shape[1]}",
    )
    return screening.describe(cohort, groups).assign(
        direction=pd.Series(np.array(["-", "mix", "+"])[signs.astype(int) + 1], dtype=str),
        g=evidence.group_statistics(groups),
        overlap=np.fromiter(overlaps, float, len(signs)),
        p_value=groups.p_value,
        **adjusted_group_columns(cohort, groups),
    )


def _why_none(cohort: Cohort, tried: int) -> str:
    if cohort.n < 2 * searching.MIN_GROUP or not tried:
        return (
            f"There are only {cohort.n:,} patients here, too few to confirm a group (the default "
            f"rule tests groups of {searching.MIN_GROUP} or more). Choose a larger sub-collection."
        )
    events = int(cohort.response.events.sum())
    return (
        f"None of the {tried:,} groups tried differs by more than chance would explain, with "
        f"{events:,} events in {cohort.n:,} patients. Smaller differences may still exist: try a "
        "larger sub-collection, fewer features or coarser bins."
    )


def group_reliability(
    cohort: Cohort, features: Sequence[str], levels: Sequence[str], seed: int = 0
) -> overlap.Overlap:
    """The alternative and null distributions of one group's row entropy."""
    searching.require_patients(cohort)
    searching.require_testable_rows(cohort)
    searching.require_unadjusted(cohort, "The published overlap")
    counts = cohort.response.tabulate(cohort.members(features, levels).astype(np.intp), 2)
    return overlap.simulate(counts[1], counts.sum(axis=0), seed)

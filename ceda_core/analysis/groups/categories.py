"""Which combinations of levels mark high or low risk?"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups.conditions import levels_as_conditions
from ceda_core.analysis.groups.excess import trend_scores
from ceda_core.analysis.groups.expectation import EXPECTED, expectation
from ceda_core.analysis.groups.patients import each_members, each_set
from ceda_core.analysis.groups.rules import GroupRules
from ceda_core.analysis.groups.screening import Nulls
from ceda_core.analysis.groups.search import search_groups
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.standardising import adjusted_group_columns
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.measures import Measure
from ceda_core.stats.inference import overlap
from ceda_core.stats.inference.risk import Risks
from ceda_core.stats.inference.stepwise import stepwise_groups


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Plotted):
    """Confirmed groups, strongest evidence first.

    The columns of `table`:

    - `features`, `levels`, `conditions`, `order`: who is in the group, by name and in words. Under
      the default rule, an ordered feature's level can be a range, such as "63 or more".
    - `expected`, `expected_low`, `expected_high`: the risk to expect in new patients of the group,
      with a 95% interval. It allows for the group's having been picked for standing out.
    - `n`, `events`, `risk`, `risk_low`, `risk_high`: its size, and the risk that was observed.
      For a numeric outcome these are all means, and `median` is added.
    - `returns`: about how often a search of four fifths of the patients would confirm it again.
      It is NaN under the published rules, for which `stability` repeats the search.
    - `at_least`: too few were followed to the horizon, so `risk` is only a lower bound.
    - `direction`: "+" or "-" by its risk; "mix" if only the kind or timing of outcomes differs.
    - `g`: the likelihood ratio of the group against the other patients.
    - `overlap`: of its alternative and null distributions; NaN under adjustment or a design.
    - `p_value`: allows for the whole search under the adjusted rule, not under the published ones.
    - Under adjustment, `expected_events` follow from the covariates, `observed_over_expected` gives
      the direction, and `adjusted`, `adjusted_low` and `adjusted_high` are the standardised risk.
    """

    shown = ("conditions", "direction", *EXPECTED, "n", "events", "risk", "returns")

    table: pd.DataFrame
    overall: Risks
    """The risk among all these patients, as one entry."""
    measure: Measure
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
    design: tuple[str, ...] = field(default=(), kw_only=True)
    """What the figures follow of the design, or that they are unweighted."""
    bars: tuple[float, ...] = ()
    """For each order, the `g` that chance seldom reaches. The published rules have none."""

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
        ('Age: 50 or more',)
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
        searching.require_plain_sample(cohort, "The published rule")
    orders = len(searching.orders_to_search(searched, search.max_order))
    if rule == "adjusted":
        found = search_groups(
            searched, searching.evidence_of, orders, seed, alpha, trend_scores(searched)
        )
        table, counts, tried = found.table, found.counts, found.tried
        least_p = found.least_p
        bars = tuple(each.bar for each in found.orders)
    else:
        table, counts, tried = _published(searched, orders, search)
        least_p, bars = 1 / (overlap.DRAWS + 1), ()
    table, response = _figures(searched, table, counts, seed), searched.response
    table = with_expected(cohort, table, tried)
    note = _why_none(searched, tried) if table.empty else None
    rules = GroupRules.of(searched, table)
    return Groups(
        table,
        response.risk_of(),
        response.measure,
        rule,
        orders,
        tried,
        least_p,
        note,
        rules,
        cohort.study.adjusted_for,
        bars,
        design=cohort.study.sentences,
    )


def found_again(cohort: Cohort, search: SearchOptions, nulls: Nulls | None = None) -> pd.DataFrame:
    """The table of `confirmed_groups`, without its expected risks and other slow figures."""
    if search.rule != "adjusted":
        return work.reuse(confirmed_groups, cohort, search=search).table
    cohort = searching.searchable(cohort)
    searching.require_testable_rows(cohort)
    orders, trends = len(searching.orders_to_search(cohort, search.max_order)), trend_scores(cohort)
    found = search_groups(
        cohort, searching.evidence_of, orders, search.seed, search.alpha, trends, nulls
    )
    table = with_risks(cohort, found.table, found.counts)
    return table.assign(direction=_directions(cohort, table, found.table), g=found.table["g"])


def with_expected(cohort: Cohort, groups: pd.DataFrame, tried: int) -> pd.DataFrame:
    """A table of groups, picked from among `tried`, with the risks to expect before their sizes."""
    figures = dict.fromkeys(EXPECTED, np.empty(0))
    if len(groups):
        work.report("Estimating the risks to expect", 0)
        figures = work.reuse(expectation, cohort).columns(each_set(cohort, groups), groups, tried)
    at = list(groups).index("n")
    return groups.assign(**figures)[[*groups.columns[:at], *EXPECTED, *groups.columns[at:]]]


def _published(
    cohort: Cohort, orders: int, search: SearchOptions
) -> tuple[pd.DataFrame, NDArray, int]:
    """The same as `search_groups` gives, by the stepwise rule and with the cohort's own bins."""

    def confirms(test: overlap.Overlap) -> bool:
        loose = search.rule != "published"
        return test.p_value < search.alpha if loose else test.error <= search.max_overlap

    evidence, conditions = searching.evidence_of(cohort), levels_as_conditions(cohort)
    stepped, tried = stepwise_groups(evidence.sample, orders, confirms, search.seed)
    parts = [
        conditions.describe(groups).assign(
            sign=evidence.against_parents(groups, [[]], cohort.response.require_risk())[0].sign,
            g=evidence.group_statistics(groups),
            returns=np.nan,
            p_value=groups.p_value,
        )
        for groups in stepped
    ]
    table = pd.concat(parts, ignore_index=True).sort_values("g", ascending=False, kind="stable")
    counts = np.vstack([groups.counts for groups in stepped])[table.index]
    return table.reset_index(drop=True), counts, tried


def with_risks(cohort: Cohort, groups: pd.DataFrame, counts: NDArray) -> pd.DataFrame:
    """Who is in some groups, then their sizes and own risks. `counts` are their tables' rows."""
    risks = cohort.response.risks_of_rows(counts, each_members(cohort, groups))
    return groups[["features", "levels", "conditions", "order"]].assign(**risk_columns(risks))


def _directions(cohort: Cohort, risks: pd.DataFrame, found: pd.DataFrame) -> pd.Series:
    signs = found["sign"].to_numpy()
    if not cohort.study.covariates:
        # Where follow-up ends too soon to tell by the risk, the hazard decides.
        excess = (risks["risk"] - cohort.response.risk_of().risk[0]).round(12)
        own = np.where(risks["at_least"] & (excess <= 0), signs, np.sign(excess))
        # Crossing curves or a competing event can turn the risk at the horizon against the hazard.
        signs = np.where(found["returns"].isna() | (signs == own), own, 0)
    return pd.Series(np.array(["-", "mix", "+"])[np.array(signs, int) + 1], dtype=str)


def _figures(cohort: Cohort, found: pd.DataFrame, counts: NDArray, seed: int) -> pd.DataFrame:
    table, response = with_risks(cohort, found, counts), cohort.response
    overlaps = np.full(len(table), np.nan)
    # The published overlap compares a group with all patients, taken as alike and independent.
    if not (cohort.study.covariates or response.sampling):
        totals = response.tabulate(np.zeros(cohort.n, np.intp), 1)[0]
        close = np.flatnonzero(~overlap.far_apart(counts, totals))
        tests = work.in_threads(
            lambda row: overlap.simulate(row, totals, seed).error,
            list(counts[close]),
            "Simulating the reliability of the groups",
        )
        overlaps[:], overlaps[close] = 0, list(tests)
    return table.assign(
        direction=_directions(cohort, table, found),
        g=found["g"],
        overlap=overlaps,
        p_value=found["p_value"],
        **adjusted_group_columns(cohort, each_members(cohort, table)),
        returns=found["returns"],
    )


def _why_none(cohort: Cohort, tried: int) -> str:
    if cohort.n < 2 * searching.MIN_GROUP or not tried:
        return (
            f"There are only {cohort.n:,} patients here, too few to confirm a group (the default "
            f"rule tests groups of {searching.MIN_GROUP} or more). Choose a larger sub-collection."
        )
    patients = cohort.response.measure.basis(cohort.response.events.sum(), cohort.n, in_full=True)
    return (
        f"None of the {tried:,} groups tried differs by more than chance would explain, with "
        f"{patients}. Smaller differences may still exist: try a larger sub-collection or fewer "
        "features."
    )


def group_reliability(
    cohort: Cohort, features: Sequence[str], levels: Sequence[str], seed: int = 0
) -> overlap.Overlap:
    """The alternative and null distributions of one group's row entropy."""
    searching.require_patients(cohort)
    searching.require_testable_rows(cohort)
    searching.require_unadjusted(cohort, "The published overlap")
    searching.require_plain_sample(cohort, "The published overlap")
    counts = cohort.response.tabulate(cohort.members(features, levels).astype(np.intp), 2)
    return overlap.simulate(counts[1], counts.sum(axis=0), seed)

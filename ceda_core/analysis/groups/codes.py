"""Which categories nearly fix the outcome?"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups.categories import confirmed_groups, with_expected, with_risks
from ceda_core.analysis.groups.conditions import levels_as_conditions
from ceda_core.analysis.groups.expectation import EXPECTED
from ceda_core.analysis.groups.screening import screen
from ceda_core.analysis.options import SearchOptions
from ceda_core.cohort.model import Cohort
from ceda_core.display import Result
from ceda_core.stats.counting.entropy import entropy

MAX_ROW_CE = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class CodeIds(Result):
    """Categories whose patients nearly all share one outcome, largest first.

    `table` has the columns of a table of groups from `features` to `at_least`, then `outcome`
    (the category that they share), `ce`, `p_value`, `code` and `meaning` (the code spelled out).
    """

    shown = ("code", "conditions", "outcome", "expected", "n")

    table: pd.DataFrame


def code_ids(cohort: Cohort, max_order: int | None = None, seed: int = 0) -> CodeIds:
    """Give a code to each category with a row CE of at most 0.05 that also beats the shuffles.

    Small categories often agree by chance, so a low CE alone earns no code. A code has three
    parts, for the sub-collection, the conditions and the outcome, and is the same on every run.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        max_order: The most features in a set, from 1 to 3. None takes the highest order that is
            quick.
        seed: Fixes the random draws.

    Returns:
        The coded categories, largest first.

    Example:
        >>> from ceda_core.examples import adults
        >>> sorted(set(code_ids(adults()).table["outcome"]))
        ['No']
    """
    searching.require_unadjusted(cohort, "A code-ID")
    searching.require_plain_sample(cohort, "A code-ID")
    searched = searching.searchable(cohort)
    orders = len(searching.orders_to_search(searched, max_order))
    searching.require_testable_rows(searched)
    categories, bins = np.array(cohort.response.categories), levels_as_conditions(searched)
    parts, tried = [], 0
    for order in range(1, orders + 1):
        own = screen(
            searched, bins, searching.evidence_of, order, 1 / orders, seed, searching.ALPHA
        )
        pure, tried = own.found.take(entropy(own.found.counts) <= MAX_ROW_CE), tried + own.tried
        outcome = pure.counts.argmax(axis=1)
        table = with_risks(searched, bins.describe(pure), pure.counts)
        described = list(zip(table["conditions"], outcome, strict=True))
        parts.append(
            table.assign(
                outcome=categories[outcome],
                ce=entropy(pure.counts),
                p_value=pure.p_value,
                code=[f"{_tag(cohort.conditions, 3)}-{_tag(c, 8)}-Y{k}" for c, k in described],
                meaning=[
                    f"{cohort.title} | {'; '.join(c)} | {categories[k]}" for c, k in described
                ],
            )
        )
    table = pd.concat(parts).sort_values("n", ascending=False, kind="stable", ignore_index=True)
    table = with_expected(cohort, table, tried)
    if len(table) and searched.response.adverse is not None:
        # A category that is also a confirmed group has one expected risk on every page.
        groups = work.reuse(confirmed_groups, cohort, search=SearchOptions(max_order, seed=seed))
        table.update(table[["conditions"]].merge(groups.table[["conditions", *EXPECTED]], "left"))
    return CodeIds(table)


def _tag(conditions: tuple[str, ...], length: int) -> str:
    if not conditions:
        return "ALL"
    return hashlib.sha256(repr(sorted(conditions)).encode()).hexdigest()[:length].upper()


def patients_of(cohort: Cohort, features: Sequence[str], levels: Sequence[str]) -> pd.DataFrame:
    """A category's patients: their `row` of the table, from 1, and their `id` if there is one."""
    members = cohort.members(features, levels)
    patients = pd.DataFrame({"row": cohort.rows[members] + 1})
    return patients if cohort.ids is None else patients.assign(id=cohort.ids[members])

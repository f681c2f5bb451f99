"""Contingency tables without small counts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ceda_core.analysis.expansion import Expansion, expand
from ceda_core.analysis.outcomes import outcome_of
from ceda_core.analysis.tables import Contingency, categorise, contingency
from ceda_core.cohort.model import MISSING, Cohort, Feature
from ceda_core.cohort.timed import TimeResponse
from ceda_core.report.disclosure.cells import Hidden, hidden_rows, small

Detail = Literal["size", "risk", "outcomes"]
_MOST_NAMED = 3


def outcome_counts(cohort: Cohort, category: NDArray, size: int) -> NDArray:
    """What an entropy rests on: each category's patients by outcome, and any weights."""
    response, outcome = cohort.response, outcome_of(cohort.response)
    width = len(outcome.levels)
    seen = np.bincount(category * width + outcome.codes, minlength=size * width)
    counts = seen.reshape(size, width)[:, : len(response.categories)]
    if isinstance(response, TimeResponse):
        weights = [np.bincount(category, column, size) for column in response.weights.T]
        return np.column_stack([counts, *weights])
    return counts


def totals_hidden(cohort: Cohort, limit: int) -> Hidden:
    """Whether the figures of all these patients, as one row, are too small to show."""
    return _hidden(cohort, np.zeros(cohort.n, np.intp), [()], limit)


def hidden_categories(cohort: Cohort, features: Sequence[str], limit: int) -> Hidden:
    """What each row of `contingency(cohort, features)` may not show."""
    return _hidden(cohort, *categorise(cohort, features), limit)


def _hidden(cohort: Cohort, category: NDArray, levels: list[tuple[str, ...]], limit: int) -> Hidden:
    size, response = len(levels), cohort.response
    events = None
    if response.adverse is not None:
        events = np.bincount(category[response.events], minlength=size)
    n, loose = np.bincount(category, minlength=size), [MISSING in each for each in levels]
    return hidden_rows(n, events, outcome_counts(cohort, category, size), limit, loose)


def merged_feature(cohort: Cohort, features: Sequence[str], limit: int, detail: Detail) -> Feature:
    """The categories of `features` as one feature, in which the hidden ones are a single level.

    Their sum follows from the totals anyway, and says more than blanks would.
    """
    category, levels = categorise(cohort, features)
    hidden = getattr(_hidden(cohort, category, levels, limit), detail)
    names = [" · ".join(each) for each in levels]
    target = np.arange(len(levels))
    if hidden.any():
        target[hidden] = host = np.where(hidden, np.bincount(category), -1).argmax()
        names[host] = _together([name for name, gone in zip(names, hidden, strict=True) if gone])
    kept, codes = np.unique(target, return_inverse=True)
    label = " · ".join(cohort.feature(name).label for name in features)
    return Feature("merged", label, tuple(names[at] for at in kept), codes[category])  # type: ignore[arg-type]


def _together(names: list[str]) -> str:
    """Many rare levels go unnamed, because a name that one patient has could point to them."""
    if len(names) <= _MOST_NAMED:
        return " / ".join(names)
    return f"Other levels{', Missing among them' * (MISSING in names)}"


def merged(
    cohort: Cohort, features: Sequence[str], limit: int, detail: Detail
) -> Contingency | None:
    """A contingency table that is safe in this `detail`, or None if no two rows can be."""
    feature = merged_feature(cohort, features, limit, detail)
    if len(feature.levels) < 2 or getattr(totals_hidden(cohort, limit), detail).any():
        return None
    return contingency(replace(cohort, features=(feature,)), [feature.name])


def safe_expansion(
    cohort: Cohort, features: Sequence[str], added: Sequence[str], limit: int
) -> Expansion | None:
    """The expansion without the categories whose entropy would give a small count."""
    whole = expand(cohort, features, added)
    shown = ~hidden_categories(cohort, features, limit).outcomes
    if not shown.any() or totals_hidden(cohort, limit).outcomes.any():
        return None
    parents, finer = categorise(cohort, features)[0], []
    for table in whole.finer:
        category, levels = categorise(cohort, table.features)
        parent = np.zeros(len(levels), np.intp)
        parent[category] = parents
        counts, rows = outcome_counts(cohort, category, len(levels)), table.rows
        kept = shown[parent]
        for block in (np.flatnonzero(parent == at) for at in np.flatnonzero(shown)):
            events = rows["events"].iloc[block] if "events" in rows else None
            kept[block] = ~hidden_rows(rows["n"].iloc[block], events, counts[block], limit).outcomes
        if kept.any():
            finer.append(_only(table, kept))
    return Expansion(_only(whole.base, shown), tuple(finer))


def _only(table: Contingency, kept: NDArray) -> Contingency:
    return replace(table, table=table.table[kept], rows=table.rows[kept])


def has_small_outcome(cohort: Cohort, members: NDArray[np.bool_], limit: int) -> bool:
    """Whether some patients, or the rest, have a small count of any outcome."""
    return bool(small(outcome_counts(cohort, members.astype(np.intp), 2), limit).any())

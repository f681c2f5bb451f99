"""What does each sub-collection of a perspective show?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.factors.ranking import Ranking, rank
from ceda_core.analysis.perspectives.parts import Within, divide
from ceda_core.analysis.results import risk_columns
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import select
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from ceda_core.stats.counting.entropy import entropy

MIN_PATIENTS = 2 * searching.MIN_GROUP
MAX_SEARCHED = 100
"""Sharing the 5% among more sub-collections takes too many shuffles. The largest are searched."""
DROP_COLUMNS = ["levels", "feature", "adjusted_drop", "share", "rank", "p_value", "major"]


@dataclass(frozen=True, eq=False, repr=False)
class SubcollectionRankings(Plotted):
    """Every sub-collection of a perspective, in level order, empty ones too.

    The columns of `table`:

    - `levels`, `n`, `entropy` (H) and, once the response has a reference, `events`, `risk`,
      `risk_low` and `risk_high`.
    - `factors`: its major factors, then its interactions, each a tuple of names.
    - `note`: why it is not searched, or "". `done` is False while a preview still waits for it.

    `drops` has a row for each `feature` in each searched sub-collection: `adjusted_drop`, its
    `share` of H, `rank`, `p_value` (allowing for every sub-collection) and `major`.
    """

    shown = ("levels", "n", "events", "risk", "factors")

    table: pd.DataFrame
    drops: pd.DataFrame
    perspective: tuple[str, ...]
    labels: dict[str, str]
    measure: Measure
    overall: float
    """The risk among all patients; NaN without a reference."""

    def row(self, within: Within) -> Self:
        """Only the sub-collections that have the given levels."""
        fixed = {self.perspective.index(name): level for name, level in (within or {}).items()}
        kept = [ls for ls in self.table["levels"] if all(ls[k] == v for k, v in fixed.items())]
        table, drops = (part[part["levels"].isin(kept)] for part in (self.table, self.drops))
        return replace(self, table=table, drops=drops)

    def title(self, levels: Sequence[str]) -> str:
        """A sub-collection in words."""
        pairs = zip(self.perspective, levels, strict=True)
        return "; ".join(f"{self.labels[name]}: {level}" for name, level in pairs)


def rank_subcollections(
    cohort: Cohort, perspective: Sequence[str], max_order: int | None = None, seed: int = 0
) -> SubcollectionRankings:
    """Rank feature sets in each sub-collection. All of them together share one 5% of error.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        perspective: The features that split the cohort into sub-collections.
        max_order: From 1 to 3. None takes pairs, unless the table is too wide for that.
        seed: Fixes the random draws.

    Returns:
        Each sub-collection's size, risk and factors.

    Example:
        >>> from ceda_core.examples import adults
        >>> rank_subcollections(adults(), ["Sex"]).table["levels"].tolist()
        [('Female',), ('Male',)]
    """
    searching.require_patients(cohort)
    names = tuple(each.name for each in searching.chosen(cohort, perspective))
    divided, response = divide(cohort, names), cohort.response
    parts = [select(cohort, names, part.levels) for part in divided.parts]
    notes = [_obstacle(part) for part in parts]
    searched = sorted((i for i, note in enumerate(notes) if not note), key=lambda i: -parts[i].n)
    for index in searched[MAX_SEARCHED:]:
        notes[index] = f"Not among the {MAX_SEARCHED} largest sub-collections, which are searched."
    searched = sorted(searched[:MAX_SEARCHED])

    counts = {
        "levels": [part.levels for part in divided.parts],
        "n": [part.n for part in parts],
        "entropy": list(map(_entropy, parts)),
        "note": notes,
    }
    overall = np.nan
    if response.adverse is not None:
        counts |= risk_columns(response.risks(divided.part, len(parts)))
        overall = response.risk_of().risk[0]
    factors: dict[int, tuple] = {}
    drops: list[tuple] = []

    def so_far() -> SubcollectionRankings:
        table = pd.DataFrame(counts).assign(
            factors=pd.Series([factors.get(i, ()) for i in range(len(parts))], dtype=object),
            done=[i in factors or bool(note) for i, note in enumerate(notes)],
        )
        found = pd.DataFrame(drops, columns=DROP_COLUMNS)
        return SubcollectionRankings(table, found, names, cohort.labels, response.measure, overall)

    if searched and max_order is None:
        max_order = min(2, searching.default_order(divided.cohort))
    search = {
        "max_order": max_order,
        "seed": seed,
        "alpha": searching.ALPHA / max(len(searched), 1),
    }
    work.preview(so_far())
    rankings = work.in_threads(
        lambda at: work.reuse(rank, parts[at], **search), searched, "Searching the sub-collections"
    )
    for index, ranking in zip(searched, rankings, strict=True):
        factors[index] = _factors(ranking)
        drops += _drops(divided.parts[index].levels, ranking, len(searched))
        if index != searched[-1]:
            work.preview(so_far())
    return so_far()


def _entropy(part: Cohort) -> float:
    """H, unless censoring hides how the patients fall among the categories."""
    response = part.response
    if part.n == 0 or not response.is_complete:
        return np.nan
    return float(entropy(response.tabulate(np.zeros(part.n, np.intp), 1))[0])


def _obstacle(part: Cohort) -> str:
    if part.n == 0:
        return "No patients."
    if part.n < MIN_PATIENTS:
        return f"Too few patients to search: it takes {MIN_PATIENTS}."
    try:
        searching.require_testable_rows(searching.searchable(part))
    except CedaError as error:
        return str(error)
    return ""


def _factors(ranking: Ranking) -> tuple[tuple[str, ...], ...]:
    """Factors that repeat a stronger one stay, or they would seem to come and go between parts."""
    table = ranking.table
    majors = table["features"][table["role"] == "major"]
    return (*majors, *ranking.interactions["features"])


def _drops(levels: tuple[str, ...], ranking: Ranking, searches: int) -> list[tuple]:
    singles = ranking.table[ranking.table["order"] == 1].to_dict("records")
    return [
        (
            levels,
            row["features"][0],
            row["adjusted_drop"],
            row["adjusted_drop"] / ranking.entropy,
            place,
            min(row["p_value"] * searches, 1),
            row["role"] == "major",
        )
        for place, row in enumerate(singles, start=1)
    ]

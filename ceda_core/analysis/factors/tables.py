"""How does the response fall across the categories of some features?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis import searching
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.standardising import adjusted_columns
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from ceda_core.stats.counting.entropy import conditional_entropy, entropy
from ceda_core.stats.inference.risk import Risks


@dataclass(frozen=True, eq=False, repr=False)
class Contingency(Plotted):
    """A contingency table with its entropies and risks."""

    table: pd.DataFrame
    """A row for each occupied category and a column for each response category; no totals."""
    rows: pd.DataFrame
    """For the same rows: `levels`, `n`, `ce` and `rescaled_ce` (divided by H). Once the response
    has a reference, also `events`, `risk`, `risk_low` and `risk_high`; under adjustment, also
    `adjusted`, `adjusted_low`, `adjusted_high`, `expected_events` and `observed_over_expected`.
    For a number the risks are means, which are also given as `mean`, beside the `median`."""
    features: tuple[str, ...]
    labels: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    """Each feature's occupied levels, in their order."""
    entropy: float
    """H, the entropy of the response."""
    ce: float
    overall: Risks | None
    """The risk among all these patients, as one entry; None without a reference."""
    measure: Measure
    sides: NDArray | None
    """For each response category, +1 if it counts as higher and −1 if lower, given a reference."""
    adjusted_for: str = ""
    """The covariates in words, if `rows` has standardised risks."""
    design: tuple[str, ...] = field(default=(), kw_only=True)
    """What the figures follow of the design, or that they are unweighted."""
    weighted: pd.DataFrame | None = None
    """Under a design, `table` with its weights, from which the entropies come."""


def categorise(
    cohort: Cohort, features: Sequence[str]
) -> tuple[NDArray[np.intp], list[tuple[str, ...]]]:
    """Each patient's category, and the levels of each occupied category in level order."""
    category = np.zeros(cohort.n, np.intp)
    levels: list[tuple[str, ...]] = [()]
    for feature in searching.chosen(cohort, features):
        size = len(feature.levels)
        finer = category * size + feature.codes
        occupied = np.bincount(finer) > 0
        category = (np.cumsum(occupied) - 1)[finer]
        levels = [(*levels[c // size], feature.levels[c % size]) for c in np.flatnonzero(occupied)]
    return category, levels


def contingency(cohort: Cohort, features: Sequence[str]) -> Contingency:
    """Cross the categories of one or more features with the response.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        features: The names of the features.

    Returns:
        The counts in `table`, and each row's entropy and risk in `rows`.

    Example:
        >>> from ceda_core.examples import adults
        >>> contingency(adults(), ["Sex"]).rows["n"].tolist()
        [2715, 2532]
    """
    if cohort.n == 0:
        raise CedaError(str(cohort.problem()))
    chosen = searching.chosen(cohort, features)
    names, response = tuple(f.name for f in chosen), cohort.response
    category, levels = categorise(cohort, names)
    counts = response.tabulate(category, len(levels))
    people = response.unweighted.tabulate(category, len(levels)) if response.sampling else counts

    index: pd.Index = pd.MultiIndex.from_tuples(levels, names=names)
    if len(names) == 1:
        index = index.get_level_values(0)
    whole, row_ce = float(entropy(counts.sum(axis=0))), entropy(counts)
    rows = {
        "levels": levels,
        "n": np.bincount(category),
        "ce": row_ce,
        "rescaled_ce": row_ce / whole if whole > 1e-12 else np.nan,
    }
    has_risk = response.adverse is not None
    if has_risk:
        rows |= risk_columns(response.risks(category, len(levels)))
        rows |= adjusted_columns(cohort, category, len(levels))
    return Contingency(
        table=pd.DataFrame(people, index, list(response.categories)),
        rows=pd.DataFrame(rows, index),
        features=names,
        labels=tuple(f.label for f in chosen),
        levels=tuple(tuple(compress(f.levels, np.bincount(f.codes))) for f in chosen),
        entropy=whole,
        ce=conditional_entropy(counts),
        overall=response.risk_of() if has_risk else None,
        measure=response.measure,
        sides=response.sides,
        adjusted_for=cohort.study.adjusted_for if "adjusted" in rows else "",
        design=cohort.study.sentences,
        weighted=None if people is counts else pd.DataFrame(counts, index, [*response.categories]),
    )

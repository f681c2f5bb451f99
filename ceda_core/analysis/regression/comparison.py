"""Where do the ranking and a conventional regression agree?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis.factors.ranking import rank
from ceda_core.analysis.regression.model import Regression, regress
from ceda_core.analysis.searching import ALPHA
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import split
from ceda_core.display import Plotted, Result
from ceda_core.errors import CedaError, LimitError

BOTH, CEDA_ONLY, MODEL_ONLY, NEITHER, UNKNOWN = (
    "both",
    "ceda only",
    "model only",
    "neither",
    "not estimable",
)
MAX_PARTS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Plotted):
    """The order-1 ranking beside a regression, in the ranking's order.

    `table` has a row for each feature: `feature`, `label`; from the ranking `ce`, `adjusted_drop`,
    `ceda_p_value`, `role`; from the model `p_value`, `ph_p_value`, `reason`; then `drifts` (its
    hazard ratio changes over time) and `agreement`. Both verdicts allow for the number of features.
    """

    shown = ("label", "ceda_p_value", "p_value", "agreement")

    table: pd.DataFrame
    regression: Regression
    interactions: tuple[tuple[str, ...], ...]
    """The labels of sets that act only together, for which the model has no term."""
    least_p: float
    """The smallest p-value that the ranking's shuffles can give."""
    level: float
    """The largest p-value of the model that counts as a finding."""


def compare(cohort: Cohort, max_order: int | None = None, seed: int = 0) -> Comparison:
    """Set each feature's place in the ranking beside its p-value in a model with all of them.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        max_order: The most features in a set, from 1 to 3. None takes the highest order that is
            quick.
        seed: Fixes the random draws.

    Returns:
        A row for each feature, with both verdicts.

    Example:
        >>> from ceda_core.examples import adults
        >>> compare(adults()).table["agreement"][0]
        'both'
    """
    fitted = work.reuse(regress, cohort, seed=seed)
    ranking = work.reuse(rank, cohort, max_order=max_order, seed=seed)
    singles = ranking.table[ranking.table["order"] == 1]
    table = pd.DataFrame(
        {
            "feature": [features[0] for features in singles["features"]],
            **{name: singles[name].array for name in ("ce", "adjusted_drop", "role")},
            "ceda_p_value": singles["p_value"].array,
        }
    ).merge(fitted.features, on="feature")
    level = ALPHA / max(table["p_value"].count(), 1)
    ceda, model = table["role"] == "major", table["p_value"] <= level
    table["drifts"] = table["ph_p_value"] <= level
    table["agreement"] = np.select(
        [table["p_value"].isna(), ceda & model, ceda, model],
        [UNKNOWN, BOTH, CEDA_ONLY, MODEL_ONLY],
        NEITHER,
    )
    together = ranking.interactions["features"]
    labels = tuple(tuple(ranking.labels[name] for name in names) for names in together)
    return Comparison(table, fitted, labels, ranking.least_p, level)


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons(Result):
    """A comparison in the whole cohort and in each sub-collection, by title."""

    shown = ("subcollection", "label", "ceda_p_value", "p_value", "agreement")

    parts: dict[str, Comparison]
    problems: dict[str, str]
    """Why the others have none."""

    @property
    def table(self) -> pd.DataFrame:
        """The rows of every comparison, each with its `subcollection`."""
        tables = [part.table.assign(subcollection=title) for title, part in self.parts.items()]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def compare_parts(
    cohort: Cohort, perspective: Sequence[str], max_order: int | None = None, seed: int = 0
) -> Comparisons:
    """`compare` for the cohort and for each sub-collection alone.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        perspective: The features that split the cohort into sub-collections.
        max_order: The most features in a set, from 1 to 3. None takes the highest order that is
            quick.
        seed: Fixes the random draws.

    Returns:
        A comparison for each title, and why the others have none.

    Example:
        >>> from ceda_core.examples import adults
        >>> list(compare_parts(adults(), ["Sex"]).parts)
        ['All patients', 'Sex: Female', 'Sex: Male']
    """
    cohorts = split(cohort, perspective).values()
    if len(cohorts) > MAX_PARTS:
        raise LimitError(
            f"Up to {MAX_PARTS} sub-collections are compared at once, and this perspective has "
            f"{len(cohorts):,}. Choose them one at a time, or use fewer features."
        )
    parts, problems = {}, {}
    for part in (cohort, *cohorts):
        try:
            parts[part.title] = work.reuse(compare, part, max_order=max_order, seed=seed)
        except CedaError as error:
            problems[part.title] = str(error)
    return Comparisons(parts, problems)

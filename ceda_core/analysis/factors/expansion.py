"""Where does one more feature sharpen the outcome?"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ceda_core.analysis import searching
from ceda_core.analysis.factors.tables import Contingency, contingency
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted


@dataclass(frozen=True, eq=False, repr=False)
class Expansion(Plotted):
    """The categories of a feature set, and the finer ones that each added feature makes."""

    shown = ("features", "levels", "n", "rescaled_ce", "risk")

    base: Contingency
    finer: tuple[Contingency, ...]
    """One for each added feature, which is the last of its features."""

    @property
    def table(self) -> pd.DataFrame:
        """The rows of all the tables, each with its `features`."""
        parts = (self.base, *self.finer)
        table = pd.concat([part.rows for part in parts], ignore_index=True)
        features = [part.features for part in parts for _ in part.rows.index]
        table.insert(0, "features", pd.Series(features, dtype=object))
        return table


def expand(cohort: Cohort, features: Sequence[str], added: Sequence[str]) -> Expansion:
    """Split the categories of `features` by each of `added` in turn.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        features: The names of the features.
        added: The features to add, one at a time.

    Returns:
        The contingency table of `features`, and a finer one for each added feature.

    Example:
        >>> from ceda_core.examples import adults
        >>> len(expand(adults(), ["Age"], added=["Sex"]).table)
        9
    """
    searching.require_patients(cohort)
    base, added = contingency(cohort, features), [added] if isinstance(added, str) else added
    return Expansion(base, tuple(contingency(cohort, [*base.features, name]) for name in added))

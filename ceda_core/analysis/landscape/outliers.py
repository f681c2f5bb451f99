"""Whose outcome is at odds with that of their neighbours in the landscape?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.landscape.clustering import landscape, risks_between
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.measures import Measure

_LEAST_NEIGHBOURS, _LEAST_EXPECTED = 30, 10


def kinds_of(measure: Measure) -> tuple[str, str, str]:
    """The names of typical patients, and of those above and below their neighbours."""
    ill, well = measure.extremes
    return "Typical", f"{ill.capitalize()} among the {well}", f"{well.capitalize()} among the {ill}"


@dataclass(frozen=True, eq=False, repr=False)
class Atypical(Result):
    """Atypical patients, the most surprising of each kind first."""

    shown = ("patient", "outcome", "kind", "neighbours", "risk")

    table: pd.DataFrame
    """The columns of a `roster` but `cluster`, `kind`, and their neighbourhood's size and risk:
    `neighbours`, `risk`, `risk_low` and `risk_high`."""
    marks: Feature
    """Each patient's kind."""
    comparison: pd.DataFrame
    """By `kind`, each `feature`'s most telling `condition`: its `share` among the atypical, and
    its `typical_share` among their neighbours with the other outcome. Largest gaps come first."""
    ill: int
    well: int
    low_risk: float
    high_risk: float
    """The neighbourhood risks at which an ill, and a well, patient becomes atypical."""


@with_search_keywords
def atypical(
    cohort: Cohort,
    order: int | None = None,
    *,
    contrast: float = 3,
    branches: int = 4,
    clusters: int = 8,
    search: SearchOptions = DEFAULT_SEARCH,
) -> Atypical:
    """Find the ill where odds are `contrast` times lower than overall, and the well where higher.

    Neighbourhoods are the finest clusters of the pooled landscape that each have 30 patients, and
    enough to expect 10 events. The interval of one must also exclude the overall risk. A patient
    censored before the horizon is neither ill nor well. For a number, they are patients of its top
    and bottom bins, and a contrast of 3 is a mean 0.6 standard deviations away.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        order: Use only the groups with this many conditions. None takes them all.
        contrast: How many times lower or higher the odds around a patient must be.
        branches: How many branches the tree of groups is cut into, from 2 to 8.
        clusters: About how many clusters of patients to make, from 1 to 20.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        The atypical patients, and how they differ from their neighbours.

    Example:
        >>> from ceda_core.examples import adults
        >>> atypical(adults(), max_order=1).table["kind"].iloc[0]
        'Ill among the well'
    """
    if contrast <= 1:
        raise CedaError(f"contrast must be above 1, not {contrast!r}.")
    land = work.reuse(
        landscape, cohort, order=order, branches=branches, clusters=clusters, search=search
    )
    tree, overall = land.sections[0].tree, float(land.overall.risk[0])
    measure, ill = land.measure, cohort.response.events
    kinds, share = kinds_of(measure), cohort.response.event_share
    enough = min(_LEAST_EXPECTED / max(share, 1e-9), cohort.n / 10)
    edges = np.append(tree.starts[tree.cut_by_size(max(int(enough), _LEAST_NEIGHBOURS))], cohort.n)
    risks = risks_between(cohort, land.order, edges)
    home = np.searchsorted(edges, land.positions, "right") - 1
    low, high = measure.unscaled(measure.scaled(overall) + np.log([1 / contrast, contrast]))

    well = np.isin(cohort.response.observed.codes, cohort.response.well)
    odd_ill = ill & ((risks.risk <= low) & (risks.high < overall))[home]
    odd_well = well & ((risks.risk >= high) & (risks.low > overall))[home]
    kind = (odd_ill + 2 * odd_well).astype(np.uint8)
    patients = np.flatnonzero(kind)
    surprise = np.where(odd_ill, risks.risk[home], -risks.risk[home])
    patients = patients[np.lexsort((surprise[patients], kind[patients]))]
    table = (
        land.roster(patients)
        .drop(columns="cluster")
        .assign(
            kind=np.array(kinds)[kind[patients]],
            neighbours=risks.n[home[patients]],
            risk=risks.risk[home[patients]],
            risk_low=risks.low[home[patients]],
            risk_high=risks.high[home[patients]],
            at_least=risks.at_least[home[patients]],
        )
    )
    rows = [(kinds[1], *row) for row in _gaps(cohort, home, odd_ill, well)]
    rows += [(kinds[2], *row) for row in _gaps(cohort, home, odd_well, ill)]
    comparison = pd.DataFrame(
        rows, columns=["kind", "feature", "condition", "share", "typical_share"]
    )
    marks = Feature("atypical", "Patients unlike those around them", kinds, kind)
    return Atypical(table, marks, comparison, int(odd_ill.sum()), int(odd_well.sum()), low, high)


def _gaps(
    cohort: Cohort, home: NDArray[np.intp], odd: NDArray[np.bool_], typical: NDArray[np.bool_]
) -> list[tuple[str, str, float, float]]:
    """Compare like with like: a neighbourhood weighs as much as it has atypical patients."""
    size = int(home.max()) + 1
    odd_here, typical_here = (np.bincount(home[who], minlength=size) for who in (odd, typical))
    weights = odd_here[home[typical]] / typical_here[home[typical]]
    if not weights.any():
        return []
    rows = []
    for feature in (f for f in cohort.features if not f.derived):
        levels = len(feature.levels)
        share = np.bincount(feature.codes[odd], minlength=levels) / odd.sum()
        usual = np.bincount(feature.codes[typical], weights, levels) / weights.sum()
        at = int((share - usual).argmax())
        rows.append((feature.name, feature.describe(feature.levels[at]), share[at], usual[at]))
    return sorted(rows, key=lambda row: row[3] - row[2])

"""How do the landscapes of several sub-collections compare?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ceda_core import work
from ceda_core.analysis.landscape.bands import Bands
from ceda_core.analysis.landscape.clustering import landscape
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import select
from ceda_core.display import Result
from ceda_core.errors import CedaError


@dataclass(frozen=True, eq=False)
class Panel:
    """One sub-collection's landscape, ready to draw, or why it has none."""

    title: str
    bands: Bands | None
    note: str | None


class Panels(Result, tuple[Panel, ...]):
    """A panel for each sub-collection. `panel.bands.plot()` draws one."""

    @property
    def table(self) -> pd.DataFrame:
        """Each panel's `title`, its number of `groups`, and the `note` on why it has none."""
        rows = [(p.title, len(p.bands.landscape.table) if p.bands else 0, p.note) for p in self]
        return pd.DataFrame(rows, columns=["title", "groups", "note"])


@with_search_keywords
def side_by_side(
    cohort: Cohort,
    perspective: Sequence[str],
    subcollections: Sequence[Sequence[str]],
    *,
    order: int | None = None,
    by_response: bool = False,
    branches: int = 4,
    clusters: int = 8,
    search: SearchOptions = DEFAULT_SEARCH,
) -> Panels:
    """A landscape for each of some sub-collections.

    They share the 5% of false findings, so each may have fewer groups than it has alone.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        perspective: The features that split the cohort into sub-collections.
        subcollections: The levels of each.
        order: Use only the groups with this many conditions. None takes them all.
        by_response: Whether to cluster patients within each outcome, and not pooled.
        branches: How many branches the tree of groups is cut into, from 2 to 8.
        clusters: About how many clusters of patients to make, from 1 to 20.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        A panel for each, with its `bands` or the `note` on why it has none.

    Example:
        >>> from ceda_core.examples import adults
        >>> [panel.title for panel in side_by_side(adults(), ["Sex"], [["Female"], ["Male"]])]
        ['Sex: Female', 'Sex: Male']
    """
    panels = []
    search = replace(search, alpha=search.alpha / max(len(subcollections), 1))
    for levels in subcollections:
        part = select(cohort, perspective, levels)
        try:
            land = work.reuse(
                landscape,
                part,
                order=order,
                by_response=by_response,
                branches=branches,
                clusters=clusters,
                search=search,
            )
        except CedaError as error:
            panels.append(Panel(part.title, None, str(error)))
        else:
            panels.append(Panel(part.title, land.bands(), None))
    return Panels(panels)

"""How do the landscapes of several sub-collections compare?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ceda_core import work
from ceda_core.analysis.landscape.bands import Bands
from ceda_core.analysis.landscape.clustering import landscape
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import select
from ceda_core.errors import CedaError


@dataclass(frozen=True, eq=False)
class Panel:
    """One sub-collection's landscape, ready to draw, or why it has none."""

    title: str
    bands: Bands | None
    note: str | None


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
) -> tuple[Panel, ...]:
    """A landscape for each sub-collection, given by its levels.

    They share the 5% of false findings, so each may have fewer groups than it has alone.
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
    return tuple(panels)

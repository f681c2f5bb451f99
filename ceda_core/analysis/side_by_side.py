"""How do the landscapes of several sub-collections compare?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ceda_core import work
from ceda_core.analysis import setup
from ceda_core.analysis.bands import Bands, bands
from ceda_core.analysis.landscape import landscape
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import select
from ceda_core.errors import CedaError


@dataclass(frozen=True, eq=False)
class Panel:
    """One sub-collection's landscape, ready to draw, or why it has none."""

    title: str
    bands: Bands | None
    note: str | None


def side_by_side(
    cohort: Cohort,
    perspective: Sequence[str],
    subcollections: Sequence[Sequence[str]],
    **options: Any,
) -> tuple[Panel, ...]:
    """A landscape for each sub-collection, given by its levels. `options` go to `landscape`.

    They share the 5% of false findings, so each may have fewer groups than it has alone.
    """
    panels = []
    options = {"alpha": setup.ALPHA / max(len(subcollections), 1), **options}
    work.spread(work.Parts(landscape, perspective, subcollections, options))
    for levels in subcollections:
        part = select(cohort, perspective, levels)
        try:
            land = work.reuse(landscape, part, **options)
        except CedaError as error:
            panels.append(Panel(part.title, None, str(error)))
        else:
            panels.append(Panel(part.title, bands(part, land), None))
    return tuple(panels)

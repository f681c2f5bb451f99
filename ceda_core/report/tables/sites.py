"""For a study whose design names its sites: each against what its case mix predicts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ceda_core import text, work
from ceda_core.analysis.sites import SiteOutcomes, compare_sites
from ceda_core.analysis.sites.places import places_of
from ceda_core.errors import CedaError
from ceda_core.report.disclosure.release import Release
from ceda_core.report.parts import Table
from ceda_core.report.tables.results import Figures


class Sites(NamedTuple):
    """What a report says of them."""

    table: Table
    methods: str
    results: str
    by: str


def admitted_sites(release: Release, by: str | None) -> tuple[SiteOutcomes, bool]:
    """The sites whose counts are admitted, and whether any are not."""
    result, places = work.reuse(compare_sites, release.cohort, by=by), places_of(release.cohort, by)
    hidden = release.hidden_rows(places.codes, "risk", [places.name])
    if not hidden.any():
        return result, False
    table, old = result.table[~hidden & (result.table["size"] > 0)], result.limits
    # The limits' own points start from the size of the smallest site.
    size = np.geomspace(0.8 * table["size"].min(), 1.08 * table["size"].max(), len(old))
    limits = pd.DataFrame({name: np.interp(size, old["size"], old[name]) for name in old})
    return replace(result, table=table, limits=limits), True


def sites(release: Release) -> Sites | None:
    """None if there are no sites, or they cannot be compared."""
    study = release.cohort.study
    if not (study.clusters and study.clusters.are_sites and study.design and study.design.cluster):
        return None
    try:
        result, omitted = admitted_sites(release, study.design.cluster)
    except CedaError:
        return None
    measure, omission = result.measure, "Those that would reveal a small count are left out."
    figures = Figures(result.table, measure, {"Site": list(result.table["site"])})
    figures.counts()
    figures.estimate("risk", measure.heading)
    figures.add("Expected", result.amount, expected="Expected")
    figures.add(result.heading, result.value, **{result.figure: result.heading})
    figures.add(text.p_heading(), text.p_value, p_value=text.p_heading())
    note = " ".join(
        [result.notes[1], "The tests allow for the number of sites.", omission * omitted]
    )
    caption = f"{measure.title} by {result.label}, against what the case mix predicts"
    table = figures.made("Sites", caption, note, most=60, section="Supplement")
    methods = (
        f"Each {result.label} was compared with what a model of its case mix predicts, in a funnel "
        "plot whose limits allow for ordinary variation between sites and for their number."
    )
    results = " ".join([result.headline, *[omission] * omitted])
    return Sites(table, methods, results, study.design.cluster)

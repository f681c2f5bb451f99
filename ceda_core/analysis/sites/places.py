"""Which column says where, or when, each patient was seen."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.model import Cohort
from ceda_core.columns import names
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.errors import CedaError

_PERIOD = names.Pattern(
    "(survey|study|sample|calendar|admission|diagnosis|enrol+ment)? ?(yr|year|cycle|wave)",
    "year of (admission|diagnosis|surgery|enrol+ment|entry)|sddsrvyr",
)


def site_columns(cohort: Cohort) -> dict[str, str]:
    """By name, the labels of the design's sites, and of features named like a site or a year."""
    found = {each.name: each.label for each in cohort.features if _is_place(each)}
    design, clusters = cohort.study.design, cohort.study.clusters
    if design and design.cluster and clusters and clusters.are_sites:
        return {design.cluster: clusters.label} | found
    return found


def _is_place(feature: Feature) -> bool:
    called = (feature.name, feature.label)
    # Bins of a hospital's number are no hospitals.
    site = feature.cuts is None and any(name in names.SITE for name in called)
    return len(feature.levels) > 1 and (site or any(name in _PERIOD for name in called))


@dataclass(frozen=True, eq=False)
class Places:
    """The sites or periods that have patients."""

    name: str
    label: str
    names: tuple[str, ...]
    codes: NDArray[np.intp]
    """Each patient's position among `names`."""
    within: Cohort
    """The patients as they are compared within sites. A site then is no cluster or covariate."""


def places_of(cohort: Cohort, by: str | None) -> Places:
    """The named column, or else the first of `site_columns`."""
    if by is None and (by := next(iter(site_columns(cohort)), None)) is None:
        raise CedaError(
            "No column is known to name sites or years. Name a feature with `by`, or make the "
            "sites the design's cluster."
        )
    study, response = cohort.study, cohort.response
    if study.clusters and study.clusters.are_sites and study.design and study.design.cluster == by:
        label, levels, codes = study.clusters.label, study.clusters.names, study.clusters.codes
        study, response = replace(study, sampling=None, clusters=None), response.unweighted
    elif (feature := cohort.feature(by)).derived:
        raise CedaError(f"{feature.label} was made from the response. Choose another column.")
    else:
        label, levels, codes = feature.label, feature.levels, feature.codes
    present, codes = np.unique(codes, return_inverse=True)
    if sum(levels[at] != MISSING for at in present) < 2:
        raise CedaError(f"{label} is the same for all these patients, so nothing can be compared.")
    study = replace(study, covariates=tuple(f for f in study.covariates if f.name != by))
    within = replace(cohort.without([by]), study=study, response=response)
    return Places(by, label, tuple(levels[at] for at in present), codes, within)

"""What every search does first: check its input, and lay the cohort out for counting."""

from collections.abc import Collection, Sequence
from math import ceil, comb

import numpy as np

from ceda_core.cohort.adjustment import coefficients, held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import too_few_events
from ceda_core.columns.feature import Feature
from ceda_core.errors import CedaError, LimitError
from ceda_core.settings import settings
from ceda_core.stats.counting.sample import Sample
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.design.evidence import DesignEvidence
from ceda_core.stats.inference.adjusted import AdjustedEvidence
from ceda_core.stats.inference.evidence import Evidence
from ceda_core.stats.inference.null_models import null_model_of
from ceda_core.text import listing

ALPHA = 0.05
"""The share of analyses of pure noise that may report a finding."""
SHUFFLES = 299
MIN_GROUP = 20
"""The fewest patients in a group that the default rule tests."""
MANY_PATIENTS = 20_000
"""From here on even slight effects beat chance, so findings lead with their size."""
TARGET_SECONDS, _PATIENTS_A_SECOND = 5, 100_000
"""What the default order aims for on two cores, with one more second for so many patients."""


def require_patients(cohort: Cohort) -> None:
    """Refuse a cohort whose response leaves nothing to explain."""
    if problem := cohort.problem():
        raise CedaError(problem)


def searchable(cohort: Cohort) -> Cohort:
    """The cohort without what is never a fresh finding: covariates, arms, derived features."""
    require_patients(cohort)
    held = cohort.study.unsearched
    cohort = cohort.without(f.name for f in cohort.features if f.derived or f.name in held)
    if not cohort.features:
        raise CedaError("No feature is left to search. Use more columns, or a smaller perspective.")
    return cohort


def require_testable_rows(cohort: Cohort) -> None:
    """Refuse a cohort whose rows cannot be shuffled as independent patients."""
    if cohort.study.untestable:
        raise CedaError(cohort.study.untestable)


def require_unadjusted(cohort: Cohort, what: str) -> None:
    """Refuse an adjusted cohort, for an analysis that has no way to hold covariates equal."""
    if cohort.study.covariates:
        raise CedaError(
            f"{what} cannot be adjusted for {cohort.study.adjusted_for}. To see it, adjust for "
            "nothing, or split the patients by a perspective instead."
        )


def require_plain_sample(cohort: Cohort, what: str) -> None:
    """Refuse a design, for an analysis that takes patients as independent and equally weighted."""
    if cohort.response.sampling:
        parts = listing(note.brief for note in cohort.study.notes)
        raise CedaError(
            f"{what} cannot follow this study's design ({parts}): the method takes patients "
            "as independent and equally weighted. To see it, remove the design in the set-up."
        )


def require_absolute(cohort: Cohort, what: str) -> None:
    """Refuse a case-control study, for an analysis that needs to know how common the outcome is."""
    if not cohort.response.measure.is_absolute:
        raise CedaError(
            f"{what} needs to know how common the outcome is, which a case-control study cannot "
            "show. Read the odds ratios instead."
        )


def chosen(cohort: Cohort, features: Sequence[str]) -> list[Feature]:
    """Some features, by name."""
    names = [features] if isinstance(features, str) else list(features)
    if not names or len(set(names)) < len(names):
        raise CedaError("Name one or more different features, each of them once.")
    return list(map(cohort.feature, names))


def arrays_of(features: Collection[Feature]) -> tuple[np.ndarray, Indices]:
    """Features × patients codes, and each feature's number of levels."""
    codes = np.stack([f.codes for f in features]).astype(np.uint8, copy=False)
    return codes, np.array([len(f.levels) for f in features], np.int64)


def sample_of(cohort: Cohort) -> Sample:
    """The cohort as arrays."""
    return cohort.response.sample(*arrays_of(cohort.features))


def evidence_of(cohort: Cohort) -> Evidence:
    """The cohort as arrays, with the tests that suit its response and its study."""
    response, covariates = cohort.response, cohort.study.covariates
    if not covariates and not response.sampling:
        return response.evidence(*arrays_of(cohort.features))
    matrix, (first, *later) = held_equal(covariates, response), response.stages()
    # A stage with too few events for the covariates could add nothing but noise.
    size = coefficients(covariates, 1) or 1
    stages = [first, *(stage for stage in later if not too_few_events(stage[1], size))]
    sample, models = sample_of(cohort), [null_model_of(matrix, *each) for each in stages]
    if not response.sampling:
        return AdjustedEvidence(sample, models)
    shares, adjusted = response.weights, bool(covariates)
    return DesignEvidence(sample, models, response.sampling, shares, adjusted=adjusted)


def _sets(features: int, order: int) -> int:
    return sum(comb(features, k) for k in range(1, order + 1))


def default_order(cohort: Cohort) -> int:
    """The highest order whose search should take about `TARGET_SECONDS` or less.

    It follows from the table's shape and not from a clock, so every machine picks the same one.
    """
    cohort = searchable(cohort)
    sample = sample_of(cohort)
    for order in (3, 2):
        sets = _sets(len(cohort.features), order)
        seconds = sum(sample.search_seconds(SHUFFLES, k) for k in range(2, order + 1)) / 2
        quick = seconds + 1e-5 * sets <= TARGET_SECONDS + cohort.n / _PATIENTS_A_SECOND
        if quick and sets <= settings().max_sets:
            return order
    return 1


def orders_to_search(cohort: Cohort, max_order: int | None) -> range:
    """Orders 1 to `max_order`, as far as the cohort has features."""
    if max_order is None:
        max_order = default_order(cohort)
    if max_order not in (1, 2, 3):
        raise CedaError(f"max_order must be 1, 2 or 3, not {max_order!r}.")
    features = len(cohort.features)
    if (sets := _sets(features, max_order)) > settings().max_sets:
        raise LimitError(
            f"{features:,} features make {sets:,} sets up to order {max_order}, past the limit of "
            f"{settings().max_sets:,}. Lower the order or use fewer features."
        )
    return range(1, min(max_order, features) + 1)


def shuffles_for(alpha: float, orders: int) -> int:
    """Enough shuffles that a finding can reach `alpha` once that is shared among the orders."""
    if not 0 < alpha < 1:
        raise CedaError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    return max(SHUFFLES, ceil(orders / alpha - 1e-9) - 1)

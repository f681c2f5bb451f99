"""A cohort as a model of odds or hazards, and the pairs of features that modify each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import comb

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import matrix_of, too_few_events
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.responses.base import Response
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.models.modification import Product, ProductTests, clearest_difference

MAX_COLUMNS = 700
MAX_WORK = 1e11
"""Patients × features³, which the test of every pair costs: about half a minute."""
COLUMNS = ["features", "statistic", "df", "p_value", "strength", "reasons"]


@dataclass(frozen=True, eq=False)
class Modifiers:
    """Pairs of features whose effects do not simply add, clearest first.

    `table` has `features`, `statistic` and `df` (of the chi-square), `p_value` (allowing for all
    pairs tried), `strength` (the statistic's excess in nats a patient, like an adjusted drop) and
    `reasons` (how the first feature changes the second's effect, then the reverse).
    """

    table: pd.DataFrame
    tried: int
    note: str | None = None
    """Why no pair could be tested."""


def too_wide(features: Sequence[Feature], likelihood: Likelihood) -> str | None:
    """Why a model with all these features cannot be estimated, or None if it can."""
    free = sum(int(np.count_nonzero(np.bincount(f.codes))) - 1 for f in features)
    if lack := too_few_events(likelihood, free):
        return f"a model with every feature has {free:,} coefficients, so it {lack}"
    if (levels := sum(len(f.levels) for f in features)) > MAX_COLUMNS:
        return f"the features have {levels:,} levels, and a model takes at most {MAX_COLUMNS}"
    return None


def modifiers(cohort: Cohort) -> Modifiers:
    """Test the product term of every pair of features, beside all their main effects.

    With main effects alone, at most 5% of analyses report a pair. A pair that only echoes a
    clearer one is left out.
    """
    cohort = searching.searchable(cohort)
    searching.require_testable_rows(cohort)
    features, response = cohort.features, cohort.response
    likelihood = response.likelihood_either_way()
    if likelihood is None:
        return _untested("no reference outcome is chosen", "Choose the one that means no event")
    if len(features) < 2:
        return _untested("there is only one feature", "Use more columns")
    if cohort.n * len(features) ** 3 > MAX_WORK:
        size = f"{len(features):,} features of {cohort.n:,} patients would take too long"
        return _untested(size, "Use fewer features")
    if why := too_wide(features, likelihood):
        return _untested(why, "Use fewer features or coarser bins")

    work.report("Fitting every feature's main effect", 0)
    matrix = matrix_of(features)
    tests, level = ProductTests(matrix, likelihood), searching.ALPHA / comb(len(features), 2)
    by_term = work.in_threads(
        lambda term: tests.of(term, range(term + 1, len(features)), level),
        range(len(features) - 1),
        "Testing which effects differ",
    )
    tried, found = 0, []
    for products in by_term:
        tried += sum(product.df > 0 for product in products)
        found += [product for product in products if product.p_value <= level]
    if not tried:
        return _untested("no two features share enough events", "Use coarser bins")

    found = tests.distinct(found, level) if len(found) > 1 else found
    p_value = np.maximum([p.p_value for p in found], _by_kind(matrix, response, found)) * tried
    rows = [
        _row(cohort, tests, product, p)
        for product, p in zip(found, p_value, strict=True)
        if p <= searching.ALPHA
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return Modifiers(table.sort_values("strength", ascending=False, ignore_index=True), tried)


def _untested(why: str, advice: str) -> Modifiers:
    note = f"Whether effects differ between sub-collections cannot be estimated: {why}. {advice}."
    return Modifiers(pd.DataFrame(columns=COLUMNS), 0, note)


def _by_kind(matrix: ModelMatrix, response: Response, found: list[Product]) -> np.ndarray:
    """Each pair's p-value in the kind of outcome where it is clearest; 0 if there is one kind.

    If one feature raises the odds of stroke and another those of heart disease, they do not add in
    the odds of the two together, though neither changes what the other does.
    """
    if not found or not (kinds := response.contrasts()):
        return np.zeros(len(found))
    by_term = [
        (term, [p.terms[1] for p in own]) for term, own in groupby(found, lambda p: p.terms[0])
    ]

    def test(kind: tuple[np.ndarray, Likelihood]) -> list[float]:
        tests = ProductTests(matrix.take(kind[0]), kind[1])
        return [product.p_value for pairs in by_term for product in tests.of(*pairs, level=0)]

    each = np.array(list(work.in_threads(test, kinds, "Checking each kind of outcome")))
    return np.nan_to_num(each, nan=1).min(axis=0) * len(kinds)


def _row(cohort: Cohort, tests: ProductTests, product: Product, p_value: float) -> tuple:
    first, second = (cohort.features[term] for term in product.terms)
    effects, weights = tests.fitted(product)
    reasons = _reason(first, second, effects, weights), _reason(second, first, effects.T, weights.T)
    strength = (product.statistic - product.df) / (2 * cohort.n)
    return (first.name, second.name), product.statistic, product.df, p_value, strength, reasons


def _reason(modifier: Feature, other: Feature, effects: np.ndarray, weights: np.ndarray) -> str:
    difference = clearest_difference(effects, weights)
    if difference is None:
        return f"{other.label} acts differently depending on {modifier.label}"
    stronger, weaker = (
        "not recorded" if (level := modifier.levels[code]) == MISSING else f"“{level}”"
        for code in (difference.stronger, difference.weaker)
    )
    verb, link = {
        "size": ("matters more", "than"),
        "direction": ("acts in opposite directions", "and"),
        "shape": ("acts differently", "and"),
    }[difference.kind]
    return f"{other.label} {verb} where {modifier.label} is {stronger} {link} where it is {weaker}"

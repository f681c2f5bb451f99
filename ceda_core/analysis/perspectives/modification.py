"""A cohort as one model of main effects, and the pairs of features that modify each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np
import pandas as pd

from ceda_core import text, work
from ceda_core.analysis import searching
from ceda_core.analysis.factors.weighing import curves, trend
from ceda_core.analysis.leading import as_many_as, leading
from ceda_core.cohort.adjustment import coefficients, spline_df
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import MIN_EVENTS, is_measure, matrix_of, term_of, too_few_events
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.responses.base import Response
from ceda_core.responses.effects import Effect
from ceda_core.stats.models.fitting import FAINT_RIDGE, fit
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.models.modification import Product, ProductTests, clearest_difference
from ceda_core.stats.models.scores import ChiSquare

MAX_COLUMNS = 700
MAX_PRODUCTS = 100
"""How many of the clearest pairs are weighed against each other."""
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
    among: frozenset[str] = frozenset()
    """The names of the features whose pairs were tested."""
    narrowed: str | None = None
    """Among which features the pairs were tested, and why, if not among all."""


def too_wide(cohort: Cohort, features: Sequence[Feature], likelihood: Likelihood) -> str | None:
    """Why a model with these features and the covariates cannot be estimated, if it cannot."""
    free = sum(int(np.count_nonzero(np.bincount(f.codes))) - 1 for f in features)
    free += coefficients(cohort.study.covariates, 1)
    if lack := too_few_events(likelihood, free):
        return f"a model with every feature has {free:,} coefficients, so it {lack}"
    if (levels := sum(len(f.levels) for f in features)) > MAX_COLUMNS:
        return f"the features have {levels:,} levels, and a model takes at most {MAX_COLUMNS}"
    return None


@dataclass(frozen=True, eq=False)
class MainEffects:
    """A model of each feature's bins, then the covariates, then the values within the bins."""

    features: Sequence[Feature]
    matrix: ModelMatrix
    curves: dict[int, int]
    """For the position of a feature, that of the term with its spline."""
    start: np.ndarray
    """Coefficients close to the fitted ones."""

    @classmethod
    def of(cls, cohort: Cohort, features: Sequence[Feature], likelihood: Likelihood) -> Self:
        """With bins alone, what they leave of a strong feature would pass for a product."""
        covariates = cohort.study.covariates
        df = spline_df(covariates, likelihood.informative)
        matrix = matrix_of(features).plus([term_of(each, df).code(each) for each in covariates])
        start, found = np.zeros(matrix.size), {}
        if any(map(is_measure, features)):
            binned = fit(matrix, likelihood, ridge=FAINT_RIDGE)
            start, found = binned.coefficients, curves(cohort, binned, features)
        places = {at: term for term, at in enumerate(found, len(matrix.widths))}
        matrix = matrix.plus(list(found.values()))
        return cls(features, matrix, places, np.pad(start, (0, matrix.size - len(start))))

    def tests(self, likelihood: Likelihood, rows: np.ndarray | None = None) -> ProductTests:
        """Of the features' products, among all patients or some."""
        features = list(enumerate(self.features))
        unknown = {at: f.levels.index(MISSING) for at, f in features if MISSING in f.levels}
        if rows is not None:
            return ProductTests(self.matrix.take(rows), likelihood, unknown, self.curves)
        lines = {at: trend(f) for at, f in features if is_measure(f)}
        return ProductTests(self.matrix, likelihood, unknown, self.curves, lines, self.start)


def modifiers(cohort: Cohort) -> Modifiers:
    """Test the product term of every pair of features, beside all their main effects.

    With main effects alone, at most 5% of analyses report a pair. A pair that only echoes a
    clearer one is left out. A covariate that is a feature too is tested with the rest, or whatever
    goes with it would take its place as a modifier.
    """
    held = {each.name for each in cohort.study.covariates}
    features = [each for each in cohort.features if each.name in held and not each.derived]
    cohort = searching.searchable(cohort)
    searching.require_testable_rows(cohort)
    features, response = [*cohort.features, *features], cohort.response
    likelihood = response.likelihood_either_way()
    if likelihood is None:
        return _untested("no reference outcome is chosen", "Choose the one that means no event")
    if len(features) < 2:
        return _untested("there is only one feature", "Use more columns")
    narrowed = None
    if why := too_wide(cohort, features, likelihood):
        kept = _leading(cohort, features[len(cohort.features) :], likelihood)
        if len(kept) < 2:
            return _untested(why, "Use coarser bins")
        names = text.listing((each.label for each in kept), 5, last=" and ")
        narrowed = (
            f"Differences in effect were tested among {len(kept)} of the {len(features):,} "
            f"features, those that say most: {names}. {text.capitalised(why)}."
        )
        features = kept

    work.report("Fitting every feature's main effect", 0)
    main = MainEffects.of(cohort, features, likelihood)
    tests, level = main.tests(likelihood), searching.ALPHA / comb(len(features), 2)
    rough = tests.roughly(len(features))
    rough = {pair: test for pair, test in rough.items() if features[pair[0]].name not in held}
    if not (tried := len(rough)):
        return _untested("no two features share enough events", "Use coarser bins")
    found = _distinct(tests, rough, level)
    p_value = np.maximum([p.p_value for p in found], _by_kind(main, response, found)) * tried
    rows = [
        _row(cohort, main, tests, product, p, response.effect(likelihood))
        for product, p in zip(found, p_value, strict=True)
        if p <= searching.ALPHA
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    table = table.sort_values("strength", ascending=False, ignore_index=True)
    return Modifiers(table, tried, None, frozenset(each.name for each in features), narrowed)


def _leading(cohort: Cohort, held: list[Feature], likelihood: Likelihood) -> list[Feature]:
    """As many of the strongest features as a model can take, then the `held` ones.

    They are chosen by their main effects, which say nothing of their products.
    """
    found = work.reuse(leading, cohort)
    clear, others = (map(cohort.feature, names) for names in found)
    kept = as_many_as([*clear, *held, *others], lambda some: not too_wide(cohort, some, likelihood))
    return sorted(kept, key=lambda each: each in held)


def _distinct(
    tests: ProductTests, rough: dict[tuple[int, int], ChiSquare], level: float
) -> list[Product]:
    """The pairs that reach `level`, and do not only echo a clearer one."""
    clearest = sorted(rough, key=lambda pair: -rough[pair].clarity)

    def tested(pairs: list[tuple[int, int]], most: float) -> list[Product]:
        each = work.in_threads(lambda p: tests.of(*p, level), pairs, "Testing which effects differ")
        return [product for product in each if product.p_value <= most]

    first = [pair for pair in clearest if rough[pair].p_value <= level][:MAX_PRODUCTS]
    near = tested(first, searching.ALPHA)
    found = [product for product in near if product.p_value <= level]
    # A pair that just missed may be what a found one echoes, if they share a feature.
    echoed = {term for product in found for term in product.terms}

    def may_be_echoed(pair: tuple[int, int]) -> bool:
        return bool(echoed & set(pair)) and tests.is_smooth(pair)

    later = [pair for pair in clearest if level < rough[pair].p_value <= searching.ALPHA]
    later = list(filter(may_be_echoed, later))
    near = [p for p in near if p.p_value <= level or may_be_echoed(p.terms)]
    near += tested(later[: MAX_PRODUCTS - len(first)], searching.ALPHA)
    return tests.distinct(near, level) if len(near) > 1 else found


def _untested(why: str, advice: str) -> Modifiers:
    note = f"Whether effects differ between sub-collections cannot be estimated: {why}. {advice}."
    return Modifiers(pd.DataFrame(columns=COLUMNS), 0, note)


def _by_kind(main: MainEffects, response: Response, found: list[Product]) -> np.ndarray:
    """Each pair's p-value in the kind of outcome where it is clearest; 0 if there is one kind.

    If one feature raises the odds of stroke and another those of heart disease, they do not add in
    the odds of the two together, though neither changes what the other does.
    """
    if not found or not (kinds := response.contrasts()):
        return np.zeros(len(found))

    def test(kind: tuple[np.ndarray, Likelihood]) -> list[float]:
        tests = main.tests(kind[1], kind[0])
        return [tests.of(*product.terms, level=0).p_value for product in found]

    each = np.array(list(work.in_threads(test, kinds, "Checking each kind of outcome")))
    return np.nan_to_num(each, nan=1).min(axis=0) * len(kinds)


def _row(
    cohort: Cohort,
    main: MainEffects,
    tests: ProductTests,
    product: Product,
    p_value: float,
    effect: Effect,
) -> tuple:
    first, second = (main.features[term] for term in product.terms)
    effects, weights = tests.fitted(product)
    # A number's units say how much a difference matters, however few the patients.
    sized = effect if cohort.n >= searching.MANY_PATIENTS or not effect.is_ratio else None
    reasons = (
        _reason(first, second, effects, weights, sized),
        _reason(second, first, effects.T, weights.T, sized),
    )
    strength = (product.statistic - product.df) / (2 * cohort.n)
    return (first.name, second.name), product.statistic, product.df, p_value, strength, reasons


def _sizes(other: Feature, effects: np.ndarray, weights: np.ndarray, effect: Effect) -> str:
    """A feature's ratio in two rows, between the well-filled levels where they differ most."""
    filled = np.flatnonzero(weights.min(axis=0) >= MIN_EVENTS)
    if len(filled) < 2:
        return ""
    ends = filled[np.argsort((effects[0] - effects[1])[filled])[[0, -1]]]
    low, high = ends[np.argsort(effects[0, ends])]
    first, second = map(effect.value, effect.of(effects[:, high] - effects[:, low]))
    levels = f"“{other.levels[high]}” against “{other.levels[low]}”"
    return f" ({effect.plural} of {first} and {second} for {levels})"


def _reason(
    modifier: Feature,
    other: Feature,
    effects: np.ndarray,
    weights: np.ndarray,
    sized: Effect | None,
) -> str:
    difference = clearest_difference(effects, weights)
    if difference is None:
        return f"{other.label} acts differently depending on {modifier.label}"
    rows = [difference.stronger, difference.weaker]
    stronger, weaker = (f"“{modifier.levels[code]}”" for code in rows)
    if sized:
        weaker += _sizes(other, effects[rows], weights[rows], sized)
    verb, link = {
        "size": ("matters more", "than"),
        "direction": ("acts in opposite directions", "and"),
        "shape": ("acts differently", "and"),
    }[difference.kind]
    return f"{other.label} {verb} where {modifier.label} is {stronger} {link} where it is {weaker}"

"""How features enter a model, and how many coefficients the events can carry."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.errors import CedaError
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.survival import Floats

MIN_EVENTS = 5
"""The fewest events for each coefficient, and in a level that others are compared with."""


@dataclass(frozen=True, eq=False)
class LevelTerm:
    """A column for each of a feature's levels, Missing included."""

    levels: tuple[str, ...]

    def code(self, feature: Feature) -> Indicators:
        """The columns of any patients. Levels are matched by name."""
        place = np.array([self.levels.index(x) if x in self.levels else -1 for x in feature.levels])
        codes = place[feature.codes]
        if (codes < 0).any():
            level = feature.levels[feature.codes[codes.argmin()]]
            raise CedaError(f"The model has no patients with “{feature.describe(level)}”.")
        return Indicators(codes.astype(np.uint8), len(self.levels))


@dataclass(frozen=True, eq=False)
class NumberTerm:
    """A natural cubic spline of raw values, which with two knots is a straight line.

    Each coefficient is the curve's height at a knot, above that at the first.
    """

    knots: Floats
    mean: float
    """Where a missing number stands."""
    marks_missing: bool
    """Whether a last column marks the patients who have no value."""

    def code(self, feature: Feature) -> Floats:
        """The columns of any patients. Past the outer knots the curve runs straight."""
        values = numbers(feature)
        missing = np.isnan(values)
        columns = [missing[:, None] if self.marks_missing else np.empty((len(values), 0))]
        values = np.where(missing, self.mean, values)
        if len(self.knots) == 2:
            columns.insert(0, (values[:, None] - self.knots[0]) / np.ptp(self.knots))
        elif len(self.knots) > 2:
            from scipy.interpolate import CubicSpline  # Slow to load.

            work.check()
            curve = CubicSpline(self.knots, np.eye(len(self.knots))[:, 1:], bc_type="natural")
            at, values = pd.factorize(values)
            inside = np.clip(values, self.knots[0], self.knots[-1])
            columns.insert(0, (curve(inside) + (values - inside)[:, None] * curve(inside, 1))[at])
        alone = len(columns) == 2 and not self.marks_missing
        return columns[0] if alone else np.hstack(columns, dtype=float)


Term = LevelTerm | NumberTerm
_TERMS: WeakKeyDictionary[Feature, dict[int, Term]] = WeakKeyDictionary()


def numbers(feature: Feature) -> Floats:
    """A feature's raw values, NaN where it is missing."""
    if feature.values is not None and MISSING not in feature.levels:
        return np.asarray(feature.values, float)
    values = np.nan if feature.values is None else feature.values
    return np.where((np.array(feature.levels) != MISSING)[feature.codes], values, np.nan)


def is_measure(feature: Feature) -> bool:
    """Whether it has binned numbers, or a few that measure (50, 60, … 100) and are not codes."""
    if feature.values is None or feature.cuts is not None:
        return feature.values is not None
    try:
        values = np.array([level for level in feature.levels if level != MISSING], float)
    except ValueError:
        return False
    return len(values) >= 5 and bool(values.min() >= 10 or (values % 1).any())


def term_of(feature: Feature, df: int = 0) -> Term:
    """A measure as a straight line (`df` 1) or a spline; anything else, or with `df` 0, by level.

    A spline's knots are at quantiles, as in R's `ns`, and those that coincide count once. A line
    rises by its coefficient over the interquartile range.
    """
    if df not in (known := _TERMS.setdefault(feature, {})):
        known[df] = _term(feature, df)
    return known[df]


def _term(feature: Feature, df: int) -> Term:
    if not (df and is_measure(feature)) or np.isnan(values := numbers(feature)).all():
        return LevelTerm(feature.levels)
    known = np.sort(values[~np.isnan(values)])
    places = np.linspace(0, len(known) - 1, df + 1)
    below, above = known[places.astype(int)], known[np.ceil(places).astype(int)]
    knots = below + places % 1 * (above - below)
    if df == 1:
        low, middle, high = known[np.rint(np.arange(1, 4) / 4 * (len(known) - 1)).astype(int)]
        knots = np.array([middle, middle + (high - low or np.ptp(known))])
    return NumberTerm(np.unique(knots), known.mean(), len(known) < len(values))


def matrix_of(features: Sequence[Feature], df: int = 0) -> ModelMatrix:
    """The model matrix with each feature's `term_of`."""
    return ModelMatrix.of([term_of(feature, df).code(feature) for feature in features])


def reference_level(feature: Feature, likelihood: Likelihood) -> int:
    """The first known level that gives steady ratios or, failing that, the largest.

    It has enough patients with the event and without and, among three levels or more, a tenth as
    many patients as the largest.
    """
    known, size = np.array(feature.levels) != MISSING, len(feature.levels)
    counts = np.bincount(feature.codes, minlength=size) * known
    hits = np.bincount(feature.codes[likelihood.events], minlength=size)
    steady = likelihood.sides_in(hits, counts) >= MIN_EVENTS
    if np.count_nonzero(counts) > 2:
        steady &= counts >= 0.1 * counts.max()
    return int(steady.argmax() if steady.any() else counts.argmax())


def too_few_events(likelihood: Likelihood, coefficients: int) -> str | None:
    """What a model of this size lacks, as "needs … and has …", or None if it can be estimated."""
    count, needed = likelihood.informative, MIN_EVENTS * coefficients
    if count >= needed:
        return None
    who = likelihood.informants
    return f"needs {needed:,} {who} ({MIN_EVENTS} a coefficient) and has {count:,}"

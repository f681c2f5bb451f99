"""Which of some features add to one another, when each is held equal finely?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ceda_core import work
from ceda_core.analysis.factors.tables import categorise
from ceda_core.cohort.adjustment import MAX_DF, coefficients, held_equal, spline_df
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import is_measure, numbers, term_of, too_few_events
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.inference.trends import rank_scores
from ceda_core.stats.models.fitting import FAINT_RIDGE, MANY, SOME, Fit, fit
from ceda_core.stats.models.likelihoods import Flags, Likelihood
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.models.risks import RiskModel
from ceda_core.stats.models.scores import ChiSquare, ScoreTests, TermBlock
from ceda_core.stats.survival import Floats

Stage = tuple[Indices, Likelihood]

MOST_FINE, COARSE_DF = 6, 3
"""So many features get the finest splines, and the weaker ones this many degrees of freedom."""
STEADY = 0.7
"""The share of an ordered feature's error rate that its trend gets. Its levels have the rest."""


class Added(NamedTuple):
    """What some terms add to a model."""

    whole: ChiSquare
    plain: ChiSquare
    """What their trend alone adds, if they have one."""

    @property
    def p_value(self) -> float:
        """For the clearer of the two."""
        if not self.plain.df:
            return self.whole.p_value
        return min(self.plain.p_value / STEADY, self.whole.p_value / (1 - STEADY), 1)

    @property
    def clarity(self) -> float:
        """By its bins alone, a smooth effect would often lose to a stand-in with fewer levels."""
        return max(self.whole.clarity, self.plain.clarity)


def blanks(feature: Feature) -> Flags:
    """The patients who have no value."""
    return (np.array(feature.levels) == MISSING)[feature.codes]


def held_finely(cohort: Cohort, features: Sequence[Feature], *, stiff: bool = False) -> ModelMatrix:
    """An intercept, the covariates, then a term for each of some features, strongest first.

    A `stiff` model is a quick first guess, with straight lines for the weaker features.
    """
    covariates, response = cohort.study.covariates, cohort.response
    fine, coarse = (COARSE_DF, 1) if stiff else (MAX_DF, COARSE_DF)
    matrix = held_equal([*covariates, *features[:MOST_FINE]], response, fine)
    if weaker := features[MOST_FINE:]:
        df = spline_df([*covariates, *features], response.stages()[0][1].informative)
        matrix = matrix.plus([term_of(each, min(df, coarse)).code(each) for each in weaker])
    return matrix


def trend(feature: Feature) -> Floats:
    """An ordered feature's normal scores, which no outlier can sway; 0 where it has no place."""
    work.check()
    values = numbers(feature) if is_measure(feature) else feature.codes
    if is_measure(feature):
        known = ~np.isnan(values)
    else:
        known = feature.codes < feature.ordering.steps if feature.ordering else ~blanks(feature)
    scores = np.zeros(len(known))
    scores[known] = rank_scores(values[known])
    return scores


def values_of(feature: Feature) -> TermBlock:
    """A feature's known levels and, if they are in order, its trend, which shows within them."""
    levels = Indicators(feature.codes, len(feature.levels))
    unknown = [at for at, level in enumerate(feature.levels) if level == MISSING]
    if not (feature.ordering or is_measure(feature)):
        return TermBlock([levels], unknown)
    return TermBlock([levels, trend(feature)[:, None]], unknown, [levels.size])


def recorded(feature: Feature) -> Indicators:
    """Whether a feature has a value."""
    return Indicators(blanks(feature).astype(np.uint8), 2)


def curves(cohort: Cohort, binned: Fit, features: Sequence[Feature]) -> dict[int, Floats]:
    """By position, splines for the features whose values still matter within a model's bins.

    Where too little is left in the bins to be seen, it is also too little to mislead a test.
    """
    measures = [at for at, each in enumerate(features) if is_measure(each)]
    if not measures:
        return {}
    df = spline_df([*cohort.study.covariates, *features], binned.likelihood.informative)

    def curve(at: int, most: int) -> Floats:
        columns = term_of(features[at], min(df, most)).code(features[at])
        return np.zeros((cohort.n, 0)) if isinstance(columns, Indicators) else columns

    shapes = [[TermBlock([curve(at, most)]) for at in measures] for most in (1, 2)]
    tests = ScoreTests(binned, [*shapes[0], *shapes[1]])
    left = {
        at: max(tests.test(k).clarity, tests.test(k + len(measures)).clarity)
        for k, at in enumerate(measures)
    }
    seen = sorted((at for at in measures if left[at] > 1), key=lambda at: -left[at])
    return {at: curve(at, df if place < MOST_FINE else 2) for place, at in enumerate(seen)}


def _refit(
    matrix: ModelMatrix, likelihood: Likelihood, earlier: Fit | None, ridge: Floats | float
) -> Fit:
    """A fit that starts from the nearest to an earlier one's predictor, where that saves time."""
    n, start = len(matrix.dense), None
    if n < MANY:
        start = np.eye(1, matrix.size)[0] * logit(np.clip(likelihood.events.mean(), 0.01, 0.99))
    elif earlier and np.array_equal(earlier.likelihood.events, likelihood.events):
        some = np.arange(0, n, n // SOME)
        part = matrix.take(some)
        gram = part.gram(np.ones(len(some))) + FAINT_RIDGE * np.eye(matrix.size)
        start = np.linalg.solve(gram, part.sums(earlier.at.predictor[some])).astype(float)
    return fit(matrix, likelihood, ridge=ridge, start=start)


def _total(tests: Sequence[ScoreTests], block: int) -> Added:
    each = [stage.test(block) for stage in tests]
    whole = ChiSquare(sum(t.statistic for t in each), sum(t.df for t in each))
    return Added(whole, tests[0].plainly(block))


def _clearest(tests: Sequence[ScoreTests], count: int, level: float, most: int) -> list[int]:
    """Up to `most` blocks, from the clearest down, that each reach `level` beside those before."""
    left, passed = list(range(count)), list[int]()
    while left and len(passed) < most:
        found = {block: _total(tests, block) for block in left}
        if not (reaching := [block for block in left if found[block].p_value <= level]):
            break
        passed.append(best := max(reaching, key=lambda block: found[block].clarity))
        left.remove(best)
        for stage in tests:
            stage.hold(best)
    return passed


@dataclass(frozen=True, eq=False)
class Weighing:
    """Tests in some stages of a response, whose statistics add. The covariates are always held."""

    cohort: Cohort
    stages: Sequence[Stage]
    always: Sequence[Indicators] = ()
    """Further terms of every model."""
    _blocks: dict[str, TermBlock] = field(default_factory=dict)
    _latest: dict[tuple, list[Fit]] = field(default_factory=dict)
    _added: dict[tuple, Added] = field(default_factory=dict)

    def _fits(self, held: Sequence[Feature], more: Sequence = (), stiff: bool = False) -> list[Fit]:
        key, before = (*held, stiff), dict(self._latest)
        if key in before and not more:
            return before[key]
        matrix = held_finely(self.cohort, held, stiff=stiff)
        if further := [*self.always, *more]:
            matrix = matrix.plus(further)

        def fitted(at: int) -> Fit:
            rows, likelihood = self.stages[at]
            own = matrix if len(rows) == self.cohort.n else matrix.take(rows)
            earlier = next((fits[at] for fits in before.values()), None)
            return _refit(own, likelihood, earlier, FAINT_RIDGE)

        fits = list(work.in_threads(fitted, range(len(self.stages))))
        if not more:
            self._latest.clear()
            self._latest[key] = fits
        return fits

    def risk_model(self, held: Sequence[Feature]) -> RiskModel:
        """The response's own model of some features, which builds on the latest fit here."""
        [(key, [earlier, *_])] = self._latest.items() or [((), [None])]
        same = earlier and key == (*held, False) and not self.always
        matrix = earlier.matrix if earlier and same else held_finely(self.cohort, held)
        return self.cohort.response.risk_model(
            matrix, fitter=lambda own, likelihood, ridge: _refit(own, likelihood, earlier, ridge)
        )

    def _tests(self, fits: Sequence[Fit], blocks: Sequence[TermBlock]) -> list[ScoreTests]:
        return [
            ScoreTests(model, [b if len(rows) == self.cohort.n else b.take(rows) for b in blocks])
            for model, (rows, _) in zip(fits, self.stages, strict=True)
        ]

    def _values(self, features: Sequence[Feature]) -> list[TermBlock]:
        for each in features:
            if each.name not in self._blocks:
                self._blocks[each.name] = values_of(each)
        return [self._blocks[each.name] for each in features]

    def of_blocks(self, blocks: Sequence[TermBlock], held: Sequence[Feature] = ()) -> list[Added]:
        """What each block adds to the `held` features."""
        tests = self._tests(self._fits(held), blocks) if blocks else []
        return [_total(tests, block) for block in range(len(blocks))]

    def of(self, features: Sequence[Feature], held: Sequence[Feature] = ()) -> list[Added]:
        """What the known values of each feature add to the `held` ones."""
        new = [each for each in features if (each, *held) not in self._added]
        self._note(new, held, self.of_blocks(self._values(new), held))
        return [self._added[each, *held] for each in features]

    def _note(
        self, features: Sequence[Feature], held: Sequence[Feature], added: list[Added]
    ) -> None:
        self._added.update(zip([(each, *held) for each in features], added, strict=True))

    def by_stage(self, block: TermBlock, held: Sequence[Feature]) -> list[ChiSquare]:
        """What one block adds to the `held` features in each stage."""
        return [stage.test(0) for stage in self._tests(self._fits(held), [block])]

    def _doubts(
        self, features: Sequence[Feature], held: Sequence[Feature], stiff: bool = False
    ) -> dict[Feature, float]:
        """A quick p-value for each feature's known values, in one model with them all."""
        fits, doubts = self._fits([*held, *features], stiff=stiff), {}
        for term, each in enumerate(features, 1 + len(self.cohort.study.covariates) + len(held)):
            span = fits[0].matrix.span(term)
            columns = np.arange(span.start, span.stop - int(blanks(each).any()))
            p_values = np.nan_to_num([model.wald(columns) for model in fits], nan=1)
            doubts[each] = float(p_values.min()) * len(fits)
        return doubts

    def adding(
        self, features: Sequence[Feature], level: float, held: Sequence[Feature] = ()
    ) -> list[Feature]:
        """The features that each add to the others that are returned, clearest first."""
        kept: list[Feature] = []
        if len(features) > 2 and not too_few_events(self.stages[0][1], coefficients(features, 3)):
            # One model of them all settles those that are beyond doubt, even if they show only
            # together, as the parts of a score do.
            doubt = self._doubts(features, held, stiff=self.cohort.n >= MANY)
            kept = sorted((f for f in features if doubt[f] < level / 10), key=doubt.__getitem__)
        while left := [each for each in features if each not in kept]:
            work.report("Weighing the factors against each other", len(kept) / len(features))
            # Each fit lets in as many again, so that many factors take few fits.
            tests = self._tests(self._fits([*held, *kept]), self._values(left))
            self._note(left, [*held, *kept], [_total(tests, at) for at in range(len(left))])
            if not (passed := _clearest(tests, len(left), level, max(len(kept), 1))):
                break
            kept += [left[at] for at in passed]
        if len(kept) < 2:
            return kept
        # A stand-in can come first, and add nothing once the real factor has followed it.
        doubt = self._doubts(kept, held)
        for each in sorted(kept, key=lambda each: -doubt[each]):
            others = [other for other in kept if other is not each]
            if doubt[each] > level and self.of([each], [*held, *others])[0].p_value > level:
                kept = others
        return kept

    def interacting(
        self, sets: Sequence[tuple[str, ...]], level: float, held: Sequence[Feature]
    ) -> list[tuple[str, ...]]:
        """The sets whose known joint levels add to all their subsets, and to the clearer sets."""
        cohort = self.cohort
        members = [cohort.feature(name) for names in sets for name in names]
        subsets = dict.fromkeys(s for names in sets for s in combinations(names, len(names) - 1))
        lesser = [term for names in subsets for term in cells_of(cohort, names).terms]
        fits = self._fits(list(dict.fromkeys([*held, *members])), lesser)
        blocks = [cells_of(cohort, names) for names in sets]
        passed = _clearest(self._tests(fits, blocks), len(sets), level, len(sets))
        return [sets[at] for at in passed]


def cells_of(cohort: Cohort, names: Sequence[str]) -> TermBlock:
    """The joint levels of some features. Those with a Missing are no evidence."""
    category, levels = categorise(cohort, names)
    unknown = [at for at, each in enumerate(levels) if MISSING in each]
    return TermBlock([Indicators(category, len(levels))], unknown)

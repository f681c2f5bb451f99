"""Which of a ranking's factors are stated as findings, and why the others are not."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress
from math import comb
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.factors.pairs import related
from ceda_core.analysis.factors.ranking import Ranking, rank
from ceda_core.analysis.factors.spans import RiskSpan, levels_in_order, profiles, span_of
from ceda_core.analysis.factors.tables import categorise
from ceda_core.analysis.factors.weighing import MOST_FINE, Weighing, blanks, cells_of, recorded
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.display import Result
from ceda_core.stats.models.likelihoods import Flags
from ceda_core.stats.models.matrix import Indicators
from ceda_core.stats.models.scores import TermBlock

Why = Literal["repeats", "recorded", "competing", "unclear", "unweighed"]
_IDLE = ("repeats", "recorded", "competing")

LEADING = 4
"""How many factors are described in full."""
MOST_SINGLES, MOST_SETS, MOST_CELLS = 100, 12, 400
"""How many factors are weighed, how many interactions of each order, and the largest of those."""
TELLING_BLANKS = 0.01
"""Below this p-value, whether a feature was recorded goes with the outcome."""
SHIFTED = 0.01
"""Below this p-value, a confirmed factor moves a number up or down."""


class LeftOut(NamedTuple):
    """A factor or an interaction that beats chance in the ranking, and is not stated."""

    features: tuple[str, ...]
    why: Why
    """It "repeats" a factor; only whether it was "recorded" matters; it acts on the "competing"
    event; it is "unclear" beside the others; or it is "unweighed", being past the limits."""


@dataclass(frozen=True, eq=False)
class Factor:
    """A stated feature or interaction."""

    features: tuple[str, ...]
    share: float
    """Its adjusted drop as a share of the uncertainty."""
    lower: tuple[str, ...] = ()
    higher: tuple[str, ...] = ()
    gap: float = np.nan
    """How far apart the risks of those two are."""
    given: tuple[str, ...] = ()
    """The factors that its `span` holds equal."""
    span: RiskSpan | None = None
    """For the `LEADING` factors."""
    kinds: tuple[tuple[str, bool], ...] = ()
    """With several kinds of outcome, each and whether it differs with this, clearest first."""
    reversed: bool = False
    """Whether its observed risks point the other way."""
    by_competing: bool = False
    """Whether its risk is lower where its hazard is higher, because the competing event is too."""
    by_spread: bool = False
    """Whether a number spreads differently with it, while the mean does not clearly differ."""
    sides: tuple[frozenset[str], frozenset[str]] = (frozenset(), frozenset())
    """The levels that it would be wrong to call of higher risk, and of lower risk."""


@dataclass(frozen=True, eq=False, repr=False)
class Stated(Result):
    """The factors that every page and report states, strongest first."""

    factors: tuple[Factor, ...]
    left_out: tuple[LeftOut, ...]
    labels: dict[str, str]
    tried: int
    """The number of sets that were tested; 0 if these rows allow no test."""
    features: dict[str, Feature] = field(default_factory=dict)
    """The single factors without their patients, to tell which levels a range takes in."""
    discoveries: int = 0
    """In a wide table, how many features pass at a false discovery rate of 5%."""

    @property
    def table(self) -> pd.DataFrame:
        """Each factor's `features`, with its levels of `lower` and `higher` risk."""
        rows = [(each.features, each.lower, each.higher) for each in self.factors]
        return pd.DataFrame(rows, columns=["features", "lower", "higher"])

    @property
    def singles(self) -> list[tuple[str, ...]]:
        """The factors that are one feature."""
        return [each.features for each in self.factors if len(each.features) == 1]

    @property
    def reversed(self) -> list[tuple[str, ...]]:
        """The factors whose observed risks point the other way."""
        return [each.features for each in self.factors if each.reversed]

    def name(self, features: Sequence[str]) -> str:
        """A set in words."""
        return " × ".join(self.labels[feature] for feature in features)

    def cell(self, features: Sequence[str], levels: Sequence[str]) -> str:
        """One of a set's categories in words. Several levels each get their feature's name."""
        if len(levels) == 1:
            return levels[0]
        named = zip(features, levels, strict=True)
        return " and ".join(f"{self.labels[feature]}: {level}" for feature, level in named)

    def misleading(self, groups: pd.DataFrame) -> Flags:
        """Which groups have a blank, a stand-in, or a level that itself points the other way."""
        together = [set(each.features) for each in self.factors if len(each.features) > 1]
        sides = {each.features[0]: each.sides for each in self.factors if len(each.features) == 1}
        idle = {each.features[0] for each in self.left_out if each.why in _IDLE}

        @cache
        def opposes(name: str, level: str, direction: str) -> bool:
            feature = self.features[name]
            taken = set(compress(feature.levels, feature.coverage(level)))
            other, own = sides[name][:: 1 if direction == "+" else -1]
            return bool(taken & other) and not taken & (own - other)

        def misleads(features: Sequence[str], levels: Sequence[str], direction: str) -> bool:
            # In an interaction, a level can rightly point either way.
            free = set().union(*(names for names in together if len(names & set(features)) > 1))
            return MISSING in levels or any(
                name in idle
                or (name in sides and direction != "mix" and opposes(name, level, direction))
                for name, level in zip(features, levels, strict=True)
                if name not in free
            )

        columns = (groups[name] for name in ("features", "levels", "direction"))
        return np.fromiter(map(misleads, *columns), bool, len(groups))


def stated_factors(cohort: Cohort, max_order: int | None = None, seed: int = 0) -> Stated:
    """The ranking's factors and interactions that add beyond the others, with their directions."""
    ranking = work.reuse(rank, cohort, max_order=max_order, seed=seed)
    if not ranking.permutations:
        return Stated((), (), ranking.labels, 0)
    cohort, table = searching.searchable(cohort), ranking.table
    majors = table[table["role"] == "major"]
    kept, left_out, weighing = _singles(
        cohort, [cohort.feature(name) for (name,) in majors["features"]]
    )
    interactions = ranking.interactions
    sets, others = _interactions(cohort, list(interactions["features"]), kept)
    found = pd.concat([majors, interactions])
    found = found[found["features"].isin([*((each.name,) for each in kept), *sets])]
    factors = _described(weighing, ranking, _strongest_first(found), kept)
    bare = {each.name: each.take(np.arange(0)) for each in kept}
    leads = ranking.discoveries * ranking.is_wide
    return Stated(factors, (*left_out, *others), ranking.labels, len(table), bare, leads)


def _strongest_first(found: pd.DataFrame) -> list[Any]:
    """An interaction counts for what it adds, or a strong member would carry it to the top."""
    rows: list[Any] = list(found.itertuples())
    return sorted(rows, key=lambda row: -min(row.adjusted_drop, row.sce_drop))


def _singles(
    cohort: Cohort, majors: list[Feature]
) -> tuple[list[Feature], list[LeftOut], Weighing]:
    # Half of the error is left for a stand-in that outdoes the real factor by luck.
    response, level = cohort.response, searching.ALPHA / (2 * len(cohort.features))
    stages, rival = response.stages(), response.competing_stages()
    out = {each: LeftOut((each.name,), "unweighed") for each in majors[MOST_SINGLES:]}

    # Blanks that go with the outcome are held equal, so that only known values are evidence.
    partial = [each for each in majors[:MOST_SINGLES] if blanks(each).any()]
    tests = Weighing(cohort, [*stages, *rival]).of_blocks(
        [TermBlock([recorded(f)]) for f in partial]
    )
    marks: list[Indicators] = []
    for each in (f for f, t in zip(partial, tests, strict=True) if t.p_value < TELLING_BLANKS):
        marked = (Weighing(cohort, own, [recorded(each)]) for own in (stages, rival) if own)
        if all(weighing.of([each])[0].p_value > level for weighing in marked):
            out[each] = LeftOut((each.name,), "recorded")
        elif not any(np.array_equal(mark.codes, blanks(each)) for mark in marks):
            marks.append(recorded(each))

    weighing = Weighing(cohort, stages, marks)
    kept = weighing.adding([each for each in majors if each not in out], level)
    left = [each for each in majors if each not in out and each not in kept]
    indirect = Weighing(cohort, rival, marks).adding(left, level, kept) if rival else []
    out |= {each: LeftOut((each.name,), "competing") for each in indirect}
    left = [each for each in left if each not in out]
    closeness = related([*left, *kept, *indirect]) if left else set()
    beside, alone = weighing.of(left, [*kept, *indirect]), Weighing(cohort, stages, marks).of(left)
    for each, rest, crude in zip(left, beside, alone, strict=True):
        near = any(frozenset((each.name, f.name)) in closeness for f in (*kept, *indirect))
        if near and rest.whole.statistic < crude.whole.statistic / 2 + rest.whole.df:
            out[each] = LeftOut((each.name,), "repeats")
        elif not near and crude.p_value > level:
            # The model is blind to what the ranking saw, such as hazards that cross, and nothing
            # stronger goes with this feature.
            kept.append(each)
        else:
            out[each] = LeftOut((each.name,), "unclear")
    return kept, [out[each] for each in majors if each in out], weighing


def _interactions(
    cohort: Cohort, sets: list[tuple[str, ...]], held: list[Feature]
) -> tuple[list[tuple[str, ...]], list[LeftOut]]:
    # Two features that cause different outcomes do not add in the odds of both together.
    response = cohort.response
    kinds = response.contrasts() if sets and response.adverse is not None else []
    weighing, kept, weighed = Weighing(cohort, kinds or response.stages()), [], []
    for order in (2, 3):
        own = [s for s in sets if len(s) == order and len(categorise(cohort, s)[1]) <= MOST_CELLS]
        if own := own[:MOST_SETS]:
            level = searching.ALPHA / comb(len(cohort.features), order)
            kept += weighing.interacting(own, level, held)
            weighed += own
    return kept, [
        LeftOut(names, "unclear" if names in weighed else "unweighed")
        for names in sets
        if names not in kept
    ]


def _described(
    weighing: Weighing, ranking: Ranking, rows: list[Any], kept: list[Feature]
) -> tuple[Factor, ...]:
    cohort = weighing.cohort
    factors = [Factor(row.features, max(row.adjusted_drop, 0) / ranking.entropy) for row in rows]
    if cohort.response.adverse is None or not factors:
        return tuple(factors)
    levels = profiles(weighing, kept)
    singles = [each.features[0] for each in factors if len(each.features) == 1]
    uneven = set() if cohort.response.halves else _same_mean(weighing, ranking, kept)

    def described(place: int) -> Factor:
        factor = factors[place]
        if factor.features in uneven:
            return replace(factor, by_spread=True)
        profile = levels[factor.features[0]] if len(factor.features) == 1 else None
        if profile is None or place < LEADING:
            stronger = [each.features[0] for each in factors[:place] if len(each.features) == 1]
            factor = _spanned(cohort, factor, stronger)
            if profile is not None and _opposed(factor, profile):
                # What confounds a factor can also be weaker than it.
                factor = _spanned(cohort, factor, singles)
        elif len(profile) > 1:
            lower, higher = ((str(end),) for end in profile["risk"].agg(["idxmin", "idxmax"]))
            factor = replace(factor, lower=lower, higher=higher, gap=np.ptp(profile["risk"]))
        if place < LEADING:
            factor = replace(factor, kinds=_kinds(cohort, factor))
        if profile is None or profile.empty or not factor.lower:
            return factor
        return _sided(factor, profile)

    return tuple(work.in_threads(described, range(len(factors)), "Standardising the risks"))


def _same_mean(weighing: Weighing, ranking: Ranking, kept: list[Feature]) -> set[tuple[str]]:
    """The factors of a number that its bins show, but neither their levels nor any threshold."""
    flat = [f for f in kept if ranking.trends["own_p"].get(f.name, 1) > SHIFTED]
    tests = zip(flat, weighing.of(flat), strict=True)
    return {(each.name,) for each, test in tests if test.p_value > SHIFTED}


def _spanned(cohort: Cohort, factor: Factor, others: Sequence[str]) -> Factor:
    given = tuple(name for name in others if name not in factor.features)[: 2 * MOST_FINE]
    category, levels = categorise(cohort, factor.features)
    held = [*map(cohort.feature, given)]
    span = span_of(cohort, category, levels, held, levels_in_order(cohort, factor.features))
    if span is None:
        return Factor(factor.features, factor.share, given=given)
    lower, higher, gap = span.lower.levels, span.higher.levels, span.higher.risk - span.lower.risk
    return replace(factor, lower=lower, higher=higher, gap=gap, given=given, span=span)


def _opposed(factor: Factor, profile: pd.DataFrame) -> bool:
    """Whether its ends change places once every other factor is held equal."""
    ends = profile["risk"].reindex([*factor.lower, *factor.higher]).to_numpy()
    return len(ends) == 2 and bool(ends[0] - ends[1] > np.ptp(profile["risk"]) / 2)


def _sided(factor: Factor, profile: pd.DataFrame) -> Factor:
    low, high = set(factor.lower), set(factor.higher)
    ends = [*low, *high]
    if not set(ends) <= set(profile.index):
        ends = list(profile["risk"].agg(["idxmin", "idxmax"]))
    lower, higher = (row for _, row in profile.loc[ends].iterrows())
    if turned := bool(lower["observed"] > higher["observed"]):
        above = profile["risk"] > np.average(profile["risk"], weights=profile["n"])
        low, high = low | set(profile.index[~above]), high | set(profile.index[above])
    by_competing = bool(lower["effect"] > higher["effect"] and lower["risk"] < higher["risk"])
    sides = frozenset(low), frozenset(high)
    return replace(factor, sides=sides, reversed=turned, by_competing=by_competing)


def _kinds(cohort: Cohort, factor: Factor) -> tuple[tuple[str, bool], ...]:
    """Whether the odds of each kind of outcome, against the reference, differ with a factor."""
    kinds, seen = cohort.response.contrasts(), cohort.response.observed
    if len(kinds) < 2:
        return ()
    block, held = cells_of(cohort, factor.features), [*map(cohort.feature, factor.given)]
    names = [seen.levels[seen.codes[rows[kind.events][0]]] for rows, kind in kinds]
    tests = dict(zip(names, Weighing(cohort, kinds).by_stage(block, held), strict=True))
    clearest = sorted(tests, key=lambda name: -tests[name].clarity)
    return tuple((name, tests[name].p_value <= searching.ALPHA / len(tests)) for name in clearest)

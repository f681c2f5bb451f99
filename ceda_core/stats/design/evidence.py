"""The search's tests under a design: sums of weighted scores, against how their clusters vary.

A cell has two statistics and gets the lesser. One is its t against the clusters' spread, with
Bell and McCaffrey's allowance for leverage and Satterthwaite's degrees of freedom, so that a cell
that lies in few clusters needs more. The other is its deviance among independent patients, so that
a few who agree by luck are no evidence. Both are put on the scale of a chi-square with one degree
of freedom. A null draw multiplies each cluster's scores by a random normal number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth
from scipy.special import chdtrc

from ceda_core.stats.counting.sample import Sample, WeightSample
from ceda_core.stats.counting.tables import Counter, Indices, Tables, WeightCounter
from ceda_core.stats.counting.weights import sum_weights
from ceda_core.stats.design.sampling import Floats, Sampling, as_normal, rao_scott
from ceda_core.stats.inference.adjusted import LEAST_FREE, AdjustedEvidence
from ceda_core.stats.inference.evidence import Contrast, Evidence
from ceda_core.stats.inference.null_models import BASIS, DUE, SEEN, WEIGHT, NullModel
from ceda_core.stats.inference.shuffles import (
    SLAB_VALUES,
    Candidates,
    Chance,
    chance_of_sets,
    conditional_entropies,
    scan,
)

MOST_CLUSTERS = 100
"""More are merged at random into so many, which keeps the search's cost from growing with them."""
PEOPLE, ALONE, PROJECTED = range(BASIS, BASIS + 3)
"""The columns after a null model's: patients, the variance among independent ones, a basis."""


class ClusterCounter(Counter):
    """Sums the columns of `scores`, then each cluster's residuals, then each one's information."""

    def __init__(self, sample: Sample, sampling: Sampling, scores: Floats) -> None:
        self.levels, self._clusters = sample.levels, len(sampling.stratum)
        self.columns = scores.shape[1] + 2 * self._clusters
        self._plain = WeightCounter(sample.codes, sample.levels, scores)
        # The clusters are counted as one more feature, which every set has.
        self._codes = np.vstack([sample.codes, sampling.cluster.astype(np.uint8)])
        self._split = np.column_stack([scores[:, SEEN] - scores[:, DUE], scores[:, WEIGHT]])

    def _count(self, sets: Indices, offsets: Indices) -> NDArray:
        wider = np.column_stack([sets, np.full(len(sets), len(self.levels))])
        layout = offsets * self._clusters, np.append(self.levels, self._clusters), self._codes
        split = sum_weights(wider, *layout, self._split).reshape(-1, self._clusters, 2)
        return np.hstack([self._plain.tables(sets).counts, split[:, :, 0], split[:, :, 1]])


@dataclass(frozen=True)
class CellTests:
    """One entry for each cell."""

    statistic: Floats
    score: Floats
    spread: Floats
    """Cells × clusters, with rows of length 1, whose products are the cells' correlations."""
    freedom: Floats
    """Its part of its table's degrees of freedom; 0 if its clusters are too few for a test."""
    chance: Floats
    """What it adds to its table's deviance by chance, on average."""


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 1e-12, below, np.inf)


def _excess(rows: Floats) -> Floats:
    """A column of how far each row lies from its due, for each unit of information."""
    return _ratio(rows[:, [SEEN]] - rows[:, [DUE]], rows[:, [WEIGHT]])


class DesignEvidence(AdjustedEvidence):
    """For null models whose scores are weighted by `sampling.counts`.

    `shares` has each patient's share in each category of the response. Unless the models are
    `adjusted`, entropies come from weighted tables of them.
    """

    def __init__(
        self,
        sample: Sample,
        models: Sequence[NullModel],
        sampling: Sampling,
        shares: Floats | None = None,
        *,
        adjusted: bool = True,
    ) -> None:
        self.sample, self._models, self._sampling = sample, models, sampling.merged(MOST_CLUSTERS)
        self._shares, self._adjusted = shares, adjusted
        self._size = float(sampling.counts.sum())
        self.scores = self._clustered(models[0].given())

    def _clustered(self, scores: Floats, basis: Floats | None = None) -> Counter:
        alone = self._sampling.counts * scores[:, WEIGHT]
        alone *= np.square(scores[:, SEEN] - scores[:, DUE]).sum() / max(alone.sum(), 1e-300)
        columns = [scores, np.ones(len(scores)), alone]
        columns += [] if basis is None else [scores[:, [WEIGHT]] * basis]
        counter = ClusterCounter(self.sample, self._sampling, np.column_stack(columns))
        return self.sample.ranged(counter)

    # Entropies.

    @cached_property
    def _weighted(self) -> Sample:
        if self._shares is None:
            return self.sample
        weights = self._shares * self._sampling.weights[:, None]
        return WeightSample(self.sample.codes, self.sample.levels, weights)

    @cached_property
    def entropy(self) -> float:
        explained = sum(model.explained for model in self._models) / self._size
        return max(self._weighted.entropy - explained * self._adjusted, 1e-12)

    def conditional_entropies(self, sets: Indices) -> Floats:
        if self._adjusted:
            return super().conditional_entropies(sets)
        return conditional_entropies(self._weighted, sets)

    @cached_property
    def _per_deviance(self) -> float:
        """The drop in entropy that goes with a unit of deviance in each stage, under chance."""
        columns = 1.0
        if self._shares is not None and not self._adjusted:
            mean, square = (self._sampling.weights @ self._shares**k for k in (1, 2))
            columns = (_ratio(square, mean).sum() - 1) / len(self._models)
        return columns / (2 * self._size)

    # One cell against the others.

    def _halves(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each cluster's residuals, and its information."""
        count = len(self._sampling.stratum)
        return rows[:, -2 * count : -count], np.maximum(rows[:, -count:], 0)

    @cached_property
    def _stages(self) -> list[tuple[Counter, Floats, Floats, Floats]]:
        """Each one's counter, its row for everyone, and basis × clusters of both `_halves`."""
        stages = []
        for model in self._models:
            scores, totals = model.given(), self._sampling.totals
            counter = self._clustered(scores, model.basis)
            none = np.zeros((1, 0), np.int64)
            residuals = totals((scores[:, [SEEN]] - scores[:, [DUE]]) * model.basis)
            weights = totals(scores[:, [WEIGHT]] * model.basis)
            stages.append((counter, counter.groups(none, none), residuals.T, weights.T))
        return stages

    def _against_everyone(self, stage: int, rows: Floats) -> CellTests:
        _, everyone, residuals, weights = self._stages[stage]
        basis = rows[:, PROJECTED : PROJECTED + len(weights)]
        free = rows[:, WEIGHT] - np.square(basis).sum(axis=1)
        free *= free > LEAST_FREE * rows[:, WEIGHT] + 1e-9
        deviance = self._models[stage].deviances(rows[:, :BASIS]) * _ratio(rows[:, WEIGHT], free)
        between = _ratio(np.square(weights), self._halves(everyone)[1]).sum()
        return self._tests(rows, everyone, basis @ residuals, basis @ weights, between, deviance)

    def _tests(
        self,
        rows: Floats,
        wholes: Floats,
        taken: Floats,
        foreseen: Floats,
        between: float,
        deviance: Floats,
    ) -> CellTests:
        """The null model has `taken` some of each cluster's score, and `foreseen` some of its
        information. `between` of its terms tell clusters apart."""
        (scores, own), whole = self._halves(rows), self._halves(wholes)[1]
        scores, inverse = scores - taken, _ratio(np.ones(1), whole)
        apart = np.square(own - foreseen) * inverse
        parts = apart + np.maximum(own - own * own * inverse, 0)
        free, score = parts.sum(axis=1), scores.sum(axis=1)
        parts *= _ratio(np.ones(1), free)[:, None]
        clusters = _ratio(np.ones(1), np.einsum("ij,ij->i", parts, parts))
        lost = between * _ratio(apart.sum(axis=1), free)
        df = np.maximum(clusters - 1 - lost, 0) * self._sampling.freedom

        left = (scores - parts * score[:, None]) / np.sqrt(np.maximum(1 - parts, 1e-6))
        spread = self._sampling.centred(left.T).T
        variance = np.einsum("ij,ij->i", spread, spread)
        spread *= _ratio(np.ones(1), np.sqrt(variance))[:, None]
        count = len(self._sampling.occupied)
        variance *= (count - 1) ** 2 / (count * np.maximum(count - 1 - lost, 1))
        # Wallace's (1959) normal deviate of a t.
        t_square = score**2 / np.maximum(variance * df, 1e-12)
        normal = as_normal(t_square, df)

        share = _ratio(rows[:, WEIGHT], wholes[:, WEIGHT])
        alone, weight = (
            rows[:, at] * (1 - 2 * share) + wholes[:, at] * share**2 for at in (ALONE, WEIGHT)
        )
        statistic = np.minimum(normal, deviance * _ratio(weight, alone))
        tested = (df >= 1) & (deviance > 0)
        by_chance = np.where(tested, variance, np.einsum("ij,ij->i", scores, scores))
        chance = _ratio(by_chance, rows[:, WEIGHT])
        return CellTests(statistic * tested, score, spread, (1 - share) * tested, chance)

    def _multipliers(self, draws: int, seed: int) -> NDArray[np.float32]:
        shape = draws, len(self._sampling.stratum)
        return np.random.default_rng(seed).standard_normal(shape, np.float32).T

    # Groups.

    def cell_statistics(self, sets: Indices, tables: Tables) -> Floats:
        counter = self._stages[0][0]
        each = (counter.tables(sets[chunk]).counts for chunk in counter.chunks(sets))
        return np.concatenate([self._against_everyone(0, rows).statistic for rows in each])

    def group_statistics(self, groups: Candidates) -> Floats:
        rows = self._stages[0][0].groups(groups.sets, groups.levels)
        return self._against_everyone(0, rows).statistic

    def null_maxima(self, sets: Indices, smallest: int, draws: int, seed: int) -> Floats:
        multipliers = self._multipliers(draws, seed)

        def best(tables: Tables, _: Indices) -> Floats:
            rows = tables.counts[tables.counts[:, PEOPLE] > smallest - 0.5]
            tests = self._against_everyone(0, rows)
            drawn = tests.spread[tests.freedom > 0].astype(np.float32) @ multipliers
            return np.abs(drawn, out=drawn).max(axis=0, initial=0)

        return np.max([*scan(self._stages[0][0], sets, best)], axis=0).astype(float) ** 2

    def contrast(self, groups: Floats, parents: Floats, adverse: NDArray[np.bool_]) -> Contrast:
        model, share = self._models[0], _ratio(groups[:, [WEIGHT]], parents[:, [WEIGHT]])
        sides = groups[:, :BASIS], parents[:, :BASIS] - groups[:, :BASIS]
        own, rest = (model.deviances(model.within(side, parents)) for side in sides)
        residuals, weights = self._halves(parents)
        taken = share * residuals + _excess(parents) * (self._halves(groups)[1] - share * weights)
        tests = self._tests(groups, parents, taken, share * weights, 1, own + rest)
        return Contrast.of(tests.score, tests.statistic, tests.statistic, 1)

    def against_parents(
        self, groups: Candidates, keeps: Sequence[list[int]], adverse: NDArray[np.bool_]
    ) -> list[Contrast]:
        """Without covariates, a parent's own row is all that a new fit would give."""
        kind = AdjustedEvidence if self._adjusted else Evidence
        return kind.against_parents(self, groups, keeps, adverse)

    def _given(self, terms: Sequence[Indices]) -> Counter:
        return self._clustered(self._models[0].given([*map(self._term, terms)]))

    # Sets.

    def _sums(self, sets: Indices, multipliers: NDArray, *, drops: bool = False) -> Floats:
        """Sets × (the statistic, the drop by chance, then one of the two in each null draw)."""
        sums = np.zeros((len(sets), 2 + multipliers.shape[1]))
        for stage, (counter, *_) in enumerate(self._stages):

            def total(tables: Tables, _: Indices, stage: int = stage) -> Floats:
                tests, starts = self._against_everyone(stage, tables.counts), tables.offsets[:-1]
                chance = tests.chance * self._per_deviance
                root = np.sqrt(chance if drops else tests.freedom)[:, None]
                drawn = np.square((tests.spread * root).astype(np.float32) @ multipliers)
                own = np.column_stack([tests.statistic * tests.freedom, chance])
                return np.hstack([np.add.reduceat(each, starts) for each in (own, drawn)])

            sums += np.vstack([*scan(counter, sets, total)])
        return sums

    def null_drops(self, sets: Indices, draws: int, seed: int, stage: str | None = None) -> Floats:
        return self._sums(sets, self._multipliers(draws, seed), drops=True)[:, 2:]

    def chance(self, sets: Indices, drops: Floats, draws: int, seed: int) -> Chance:
        """A drop's own null would be too narrow with few clusters, so the cells' tests add up."""
        kept = len(sets) <= SLAB_VALUES // draws
        sums = self._sums(sets, self._multipliers(draws * kept, seed))
        statistics, means = sums[:, :2].T

        def null(some: Indices, draws: int, seed: int, _: str | None) -> Floats:
            return (sums if kept else self._sums(some, self._multipliers(draws, seed)))[:, 2:]

        return Chance(means, chance_of_sets(null, sets, statistics, draws, seed).p_value)

    def gains(self, sets: Indices, level: float, seed: int) -> tuple[Floats, Floats]:
        """Only a set whose members would all come near `level` without the design is tested."""
        whole, parts = self._deviance_sums(sets), []
        for member in range(sets.shape[1]):
            others, which = np.unique(np.delete(sets, member, axis=1), axis=0, return_inverse=True)
            parts.append(whole - self._deviance_sums(others)[which])
        statistic, df = np.maximum(parts, 0).T
        scores = self._models[0].given()
        spread = np.square(scores[:, SEEN] - scores[:, DUE]).sum() / scores[:, WEIGHT].sum()
        gain = (statistic - df * spread) / (2 * self._size)
        p_value = np.where(df > 0, chdtrc(np.maximum(df, 1), statistic / spread), 1)
        near = p_value.max(axis=1) <= level**0.75
        gain[near], p_value[near] = super().gains(sets[near], level, seed)
        return gain, p_value

    def _deviance_sums(self, sets: Indices) -> Floats:
        """For each set, the deviance of its cells and the number that are filled."""
        sums = np.zeros((len(sets), 2))
        for model in self._models:

            def total(tables: Tables, _: Indices, model: NullModel = model) -> Floats:
                each = model.deviances(tables.counts), tables.counts[:, WEIGHT] > 0.01
                return np.add.reduceat(np.column_stack(each), tables.offsets[:-1])

            sums += np.vstack([*scan(self._counter(model.given()), sets, total)])
        return sums

    @cached_property
    def _unfitted(self) -> list[Counter]:
        return [self._clustered(model.given()) for model in self._models]

    def _added(self, sets: Indices, held: Sequence[Indices]) -> tuple[Floats, Floats]:
        """Rao and Scott's correction of the test among independent patients."""
        counters = self._unfitted
        if self._adjusted or len(held) > 1:
            fitted = [*map(self._term, held)]
            counters = [self._clustered(model.given(fitted)) for model in self._models]
        gain, p_value = np.zeros(len(sets)), np.ones(len(sets))
        for at, members in enumerate(sets):
            terms = self._indicators(members, held)
            tables = [counter.tables(sets[[at]]).counts for counter in counters]
            pairs = zip(self._models, tables, strict=True)
            each = [_table_test(model, rows, terms, self._halves(rows)) for model, rows in pairs]
            statistic, df = sum(own[0] for own in each), sum(own[1] for own in each)
            if df > 0:
                information = self._halves(tables[0])[1].sum(axis=0)
                scores = np.vstack([own[2] for own in each]).T
                effects, freedom = self._sampling.effects(scores, information)
                alone = _ratio(tables[0][:, ALONE], tables[0][:, WEIGHT])
                independent = chdtrc(df, statistic * np.count_nonzero(alone) / alone.sum())
                gain[at] = (statistic - np.trace(effects)) / (2 * self._size)
                p_value[at] = max(rao_scott(statistic, effects, freedom), independent)
        return gain, p_value

    def _indicators(self, members: Indices, held: Sequence[Indices]) -> list[Floats]:
        """For each `held` set, or for none: the cells of `members` × its joint levels."""
        shape = self.sample.levels[members]
        levels, terms = np.indices(shape.tolist()).reshape(len(shape), -1), []
        for features in held:
            own = (members[:, None] == features).any(axis=1)
            cell = np.ravel_multi_index(tuple(levels[own]), shape[own])
            terms.append(np.equal.outer(cell, np.arange(shape[own].prod())).astype(float))
        return terms or [np.ones((shape.prod(), 1))]


def _table_test(
    model: NullModel, rows: Floats, terms: Sequence[Floats], halves: tuple[Floats, Floats]
) -> tuple[float, int, Floats]:
    """One table's chi-square beyond some `terms`, its degrees of freedom, and cells × clusters of
    the scores behind it. Several terms must have been fitted."""
    parents = terms[0] @ (terms[0].T @ rows[:, :BASIS])
    cells, root = model.within(rows, parents), np.sqrt(np.maximum(rows[:, [WEIGHT]], 0))
    basis = np.hstack(terms) * root
    basis = orth(basis, 1e-8) if terms[1:] else _ratio(basis, np.linalg.norm(basis, axis=0))
    scores = _ratio(halves[0] - _excess(parents) * halves[1], root)
    scores -= basis @ (basis.T @ scores)
    scores *= np.sqrt(_ratio(rows[:, [WEIGHT]], cells[:, [WEIGHT]]))
    filled = cells[:, WEIGHT] > 0.01
    pearson = np.square(cells[:, SEEN] - cells[:, DUE]) / np.maximum(cells[:, WEIGHT], 0.01)
    statistic = min(model.deviances(cells).sum(), pearson.sum())
    return statistic, max(filled.sum() - np.count_nonzero(filled @ basis**2 > 1e-6), 0), scores

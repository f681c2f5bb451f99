"""The same tests as in `evidence`, from the scores of null models.

A null model gives what to expect of each patient, with any covariates held equal. A cell's
statistic is its deviance from that, so a set's drop is the entropy that it removes beyond the
covariates. Fitting the model anew to a null draw would move what it expects, and one Newton step
stands in for that.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ceda_core import work
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.sample import Sample
from ceda_core.stats.counting.tables import Counter, Indices, Tables, WeightCounter
from ceda_core.stats.inference.evidence import Contrast, Evidence, group_stage
from ceda_core.stats.inference.null_models import BASIS, DUE, SEEN, SIZE, WEIGHT, NullModel
from ceda_core.stats.inference.shuffles import Candidates, scan
from ceda_core.stats.models.matrix import Indicators

Score = TypeVar("Score")

LEAST_FREE = 0.01
"""A group with less of its information left than this is a function of the covariates."""


def _against_rest(scores: Floats) -> Floats:
    """What turns a cell's deviance into a test of it, given all that the covariates take of it."""
    free = scores[:, WEIGHT] - np.square(scores[:, BASIS:]).sum(axis=1)
    return scores[:, WEIGHT] / np.where(free > LEAST_FREE * scores[:, WEIGHT] + 1e-9, free, np.inf)


class AdjustedEvidence(Evidence):
    """For any response, with a null model of each of its stages. Groups use the first alone."""

    def __init__(self, sample: Sample, models: Sequence[NullModel]) -> None:
        self.sample, self._models, self._size = sample, models, float(sample.n)
        self.scores = self._counter(models[0].given())
        self._kept: dict[int, tuple[tuple[int, int, int], Counter, Floats]] = {}

    def _counter(self, scores: Floats) -> Counter:
        return self.sample.ranged(WeightCounter(self.sample.codes, self.sample.levels, scores))

    @cached_property
    def _projected(self) -> list[Counter]:
        """For each stage, its scores with their weighted basis."""
        each = ((model.given(), model.basis) for model in self._models)
        return [self._counter(np.hstack([own, own[:, [WEIGHT]] * basis])) for own, basis in each]

    @cached_property
    def entropy(self) -> float:
        explained = sum(model.explained for model in self._models) / self.sample.n
        return max(self.sample.entropy - explained, 1e-12)

    def conditional_entropies(self, sets: Indices) -> Floats:
        drops = np.zeros(len(sets))
        for model in self._models:

            def total(tables: Tables, _: Indices, model: NullModel = model) -> Floats:
                return np.add.reduceat(model.deviances(tables.counts), tables.offsets[:-1])

            drops += np.concatenate(list(scan(self._counter(model.given()), sets, total)))
        return np.maximum(self.entropy - drops / (2 * self._size), 0)

    def _batch(self, stage: int, seed: int, start: int, size: int) -> tuple[Counter, Floats]:
        """A counter of some draws, and how far each draw would move the null model.

        The last batch of each stage is kept, since every order of a search asks for the same.
        """
        if self._kept.get(stage, (None,))[0] != (seed, start, size):
            sample, rng = self.sample, np.random.default_rng([seed, stage, start])
            counter, steps = self._models[stage].drawn(sample.codes, sample.levels, size, rng)
            self._kept[stage] = (seed, start, size), sample.ranged(counter), steps
        return self._kept[stage][1:]

    def _drawn(
        self,
        stage: int,
        sets: Indices,
        draws: int,
        seed: int,
        score: Callable[[Floats, Tables], Score],
        progress: str | None,
    ) -> Iterator[list[Score]]:
        """For each batch of draws, `score(cells × draws deviances, scores)` of each chunk."""
        model, scores = self._models[stage], self._projected[stage]
        batch = min(model.batch, draws)
        for start in range(0, draws, batch):
            counter, steps = self._batch(stage, seed, start, min(batch, draws - start))

            def run(chunk: slice, counter: Counter = counter, steps: Floats = steps) -> Score:
                own, seen = scores.tables(sets[chunk]), counter.tables(sets[chunk]).counts
                moved = own.counts[:, BASIS:] @ steps
                return score(model.deviances_of(seen, moved, own.counts), own)

            chunks = counter.chunks(sets, at_least=4 if len(sets) > 100 else 1)
            # The first chunk counts the pairs that the others then share.
            yield [run(chunks[0]), *work.in_threads(run, chunks[1:], progress)]

    def null_drops(self, sets: Indices, draws: int, seed: int, stage: str | None = None) -> Floats:
        def totals(deviances: Floats, own: Tables) -> Floats:
            return np.add.reduceat(deviances, own.offsets[:-1])

        drops = np.zeros((len(sets), draws))
        for at in range(len(self._models)):
            drops += np.hstack([*map(np.vstack, self._drawn(at, sets, draws, seed, totals, stage))])
        return drops / (2 * self.sample.n)

    def null_maxima(self, sets: Indices, smallest: int, draws: int, seed: int) -> Floats:
        def best(deviances: Floats, own: Tables) -> Floats:
            factor = _against_rest(own.counts) * (own.counts[:, SIZE] > smallest - 0.5)
            return (deviances * factor[:, None]).max(axis=0)

        batches = self._drawn(0, sets, draws, seed, best, group_stage(sets))
        return np.concatenate([np.max(batch, axis=0) for batch in batches])

    @cached_property
    def _everyone(self) -> Floats:
        return self._models[0].given().sum(axis=0, keepdims=True)

    def _statistics(self, scores: Floats) -> Floats:
        model = self._models[0]
        uneven = model.unevenness(scores, self._everyone)
        return model.deviances(scores) * _against_rest(scores) / uneven

    def cell_statistics(self, sets: Indices, tables: Tables) -> Floats:
        return self._statistics(self._projected[0].tables(sets).counts)

    def group_statistics(self, groups: Candidates) -> Floats:
        return self._statistics(self._projected[0].groups(groups.sets, groups.levels))

    def contrast(self, groups: Floats, parents: Floats, adverse: NDArray[np.bool_]) -> Contrast:
        model = self._models[0]
        own, rest = (model.within(side, parents) for side in (groups, parents - groups))
        g = (model.deviances(own) + model.deviances(rest)) / model.unevenness(groups, parents)
        return Contrast.of(own[:, SEEN] - own[:, DUE], g, g, 1)

    def _term(self, members: Indices) -> Indicators:
        """The occupied joint levels of some features."""
        cell = np.ravel_multi_index(tuple(self.sample.codes[members]), self.sample.levels[members])
        occupied = np.bincount(cell) > 0
        return Indicators((np.cumsum(occupied) - 1)[cell], int(occupied.sum()))

    def _by_others(self, others: Sequence[Indices], test: Callable[[Indices, list], None]) -> None:
        """Call `test(features, rows)` once for each distinct row among several arrays of sets.

        `rows` has, for each array, the positions at which it holds those features.
        """
        places: dict[tuple[int, ...], list[list[int]]] = {}
        for which, sets in enumerate(others):
            for row, features in enumerate(map(tuple, sets.tolist())):
                places.setdefault(features, [[] for _ in others])[which].append(row)
        cases = [(np.array(features, np.int64), rows) for features, rows in places.items()]
        list(work.in_threads(lambda case: test(*case), cases, "Testing what each member adds"))

    def against_parents(
        self, groups: Candidates, keeps: Sequence[list[int]], adverse: NDArray[np.bool_]
    ) -> list[Contrast]:
        figures = np.zeros((len(keeps), 3, len(groups.sets)))

        def count(features: Indices, rows: list) -> None:
            scores = self._given([features] if len(features) else [])
            for at, here in enumerate(rows):
                if here:
                    sets, levels = groups.sets[here], groups.levels[here]
                    parents = scores.groups(sets[:, keeps[at]], levels[:, keeps[at]])
                    found = self.contrast(scores.groups(sets, levels), parents, adverse)
                    figures[at][:, here] = found.sign, found.risk_p, found.mix_p

        self._by_others([groups.sets[:, keep] for keep in keeps], count)
        return [Contrast(*each) for each in figures]

    def _given(self, terms: Sequence[Indices]) -> Counter:
        """Counts `scores` with the joint levels of each of some sets held equal too."""
        return self._counter(self._models[0].given([*map(self._term, terms)]))

    def _left_over(self, sets: Indices, terms: Sequence[Indicators]) -> tuple[Floats, Floats]:
        """For each set, the chi-square of its cells once `terms` are fitted, and its freedom."""
        statistic, df = np.zeros((2, len(sets)))
        for model in self._models:
            scores = model.given(terms)
            tables = self._counter(scores).tables(sets)
            cells, starts = tables.counts, tables.offsets[:-1]
            filled = cells[:, WEIGHT] > 0.01
            pearson = np.square(cells[:, SEEN] - cells[:, DUE]) / np.maximum(cells[:, WEIGHT], 0.01)
            # Sparse tables inflate G on average and Pearson's X² at the extremes: take the lesser.
            statistic += np.add.reduceat([model.deviances(cells), pearson], starts, axis=1).min(0)
            used = sum((np.bincount(t.codes, scores[:, WEIGHT]) > 0.01).sum() - 1 for t in terms)
            df += np.maximum(np.add.reduceat(filled.astype(int), starts) - 1 - used, 0)
        return statistic, df

    def _added(self, sets: Indices, held: Sequence[Indices]) -> tuple[Floats, Floats]:
        """Each set's adjusted gain over the joint levels of some smaller sets, and its p-value."""
        statistic, df = self._left_over(sets, [*map(self._term, held)])
        p_value = np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), 1)
        return (statistic - df) / (2 * self._size), p_value

    def _gains(self, sets: Indices, member: Indices) -> tuple[Floats, Floats]:
        """Of one member of each set, by its position."""
        gain, p_value = np.zeros((2, len(sets)))

        def test(features: Indices, rows: list) -> None:
            held = [features] if len(features) else []
            gain[rows[0]], p_value[rows[0]] = self._added(sets[rows[0]], held)

        others = sets[np.arange(sets.shape[1]) != member[:, None]]
        self._by_others([others.reshape(len(sets), sets.shape[1] - 1)], test)
        return gain, p_value

    def gains(self, sets: Indices, level: float, seed: int) -> tuple[Floats, Floats]:
        """Each test needs a fit, so the weakest member goes first, and one failure ends them."""
        gain, p_value = np.full(sets.shape, np.inf), np.zeros(sets.shape)
        alone = self.conditional_entropies(np.arange(len(self.sample.levels))[:, None])
        open_ = np.arange(len(sets))
        for turn in np.argsort(-alone[sets], axis=1, kind="stable").T:
            at = open_, turn[open_]
            gain[at], p_value[at] = self._gains(sets[open_], turn[open_])
            open_ = open_[p_value[at] <= level]
        return gain, p_value

    def gain(self, sets: Indices, member: int, seed: int) -> tuple[Floats, Floats]:
        return self._gains(sets, np.full(len(sets), member))

    def departure(self, members: Indices, member: int) -> float:
        held = members[[member]], np.delete(members, member)
        return float(self._added(members[None], held)[1][0])

"""The tests whose form depends on the type of response.

Ranking and group search ask the same questions of every response. Categories answer them from
counts. Censored times answer them from log-rank scores, because redistributed weights alone take
a group's short follow-up for a difference in its outcome.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, stdtr, xlogy

from ceda_core import work
from ceda_core.stats.counting import entropy
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.ranges import Ranges
from ceda_core.stats.counting.sample import (
    FEW_DRAWS,
    CategorySample,
    RangedSample,
    Sample,
    WeightSample,
)
from ceda_core.stats.counting.tables import Counter, Indices, Tables, WeightCounter, cell_counts
from ceda_core.stats.inference import additivity
from ceda_core.stats.inference.deviance import gain_test
from ceda_core.stats.inference.shuffles import (
    NOUNS,
    Candidates,
    Chance,
    chance_of_sets,
    conditional_entropies,
    scan,
    shuffled_drops,
    shuffled_maxima,
)

WITHIN_SHUFFLES = 60


@dataclass(frozen=True)
class Contrast:
    """Groups against the rest of the larger groups that hold them."""

    sign: Floats
    """+1 where the group's risk is the higher, −1 where it is the lower."""
    risk_p: Floats
    mix_p: Floats
    """For a difference in the kind or timing of outcomes, apart from the risk."""

    @classmethod
    def of(cls, excess: Floats, risk_g: Floats, whole_g: Floats, df: int) -> "Contrast":
        """Split a likelihood ratio with `df` degrees of freedom into risk and mix."""
        mix_p = chdtrc(df - 1, np.maximum(whole_g - risk_g, 0)) if df > 1 else np.ones(len(excess))
        return cls(np.sign(excess.round(9)), chdtrc(1, np.maximum(risk_g, 0)), mix_p)


def group_stage(sets: Indices) -> str:
    """What a page says while the groups of these sets are compared with chance."""
    return f"Comparing groups of {NOUNS[sets.shape[1]]} with chance"


class Evidence(ABC):
    """A sample with the tests that suit its response."""

    sample: Sample
    scores: Counter
    """Counts the columns that the tests read."""
    _hazards: bool
    _departure: Callable[[Floats], float]

    def over(self, ranges: Ranges) -> Self:
        """Fresh evidence as it is for groups whose conditions are ranges. It cannot rank sets.

        A subclass passes each further counter that it makes through `sample.ranged`.
        """
        ranged = copy(self)
        ranged.sample = RangedSample(self.sample, ranges)
        ranged.scores = ranged.sample.ranged(self.scores)
        return ranged

    @property
    def entropy(self) -> float:
        """The uncertainty before any feature."""
        return self.sample.entropy

    def conditional_entropies(self, sets: Indices) -> Floats:
        """The uncertainty that each set leaves."""
        return conditional_entropies(self.sample, sets)

    def null_drops(self, sets: Indices, draws: int, seed: int, stage: str | None = None) -> Floats:
        """The CE-drop of each set (rows) in each draw of a response that owes it nothing."""
        return shuffled_drops(self.sample, sets, draws, seed, stage)

    def chance(self, sets: Indices, drops: Floats, draws: int, seed: int) -> Chance:
        """How the sets of one order, which have these CE-drops, compare with null draws."""
        return chance_of_sets(self.null_drops, sets, drops, draws, seed)

    def cell_statistics(self, sets: Indices, tables: Tables) -> Floats:
        """The likelihood ratio of each cell of these sets' tables against the other patients."""
        return entropy.against_rest(tables.counts, self.sample.totals)

    def group_statistics(self, groups: Candidates) -> Floats:
        """The same for some groups."""
        return entropy.against_rest(groups.counts, self.sample.totals)

    def null_maxima(self, sets: Indices, smallest: int, draws: int, seed: int) -> Floats:
        """The largest of those in each null draw, among cells of at least `smallest` patients."""
        return shuffled_maxima(self.sample, sets, smallest, draws, seed, group_stage(sets))

    def against_parents(
        self, groups: Candidates, keeps: Sequence[list[int]], adverse: NDArray[np.bool_]
    ) -> list[Contrast]:
        """Groups against the rest of the larger groups that have only the conditions at `keeps`."""
        own = self.scores.groups(groups.sets, groups.levels)
        parents = (self.scores.groups(groups.sets[:, at], groups.levels[:, at]) for at in keeps)
        return [self.contrast(own, each, adverse) for each in parents]

    @abstractmethod
    def contrast(self, groups: Floats, parents: Floats, adverse: NDArray[np.bool_]) -> Contrast:
        """Compare rows of `scores` with the rest of their parents' rows."""

    def follow_up_check(self, sets: Indices) -> Floats:
        """For each set, a p-value that uneven follow-up cannot lower; 0 without censoring."""
        return np.zeros(len(sets))

    def group_follow_up_check(self, sets: Indices, levels: Indices) -> Floats:
        """The same for each group."""
        return np.zeros(len(sets))

    def gains(self, sets: Indices, level: float, seed: int) -> tuple[Floats, Floats]:
        """Each member's adjusted gain in CE-drop over the other members, and its p-value.

        Figures may be rough for a set in which some member's p-value is above `level`.
        """
        tests = [self._table_gain(sets, member) for member in range(sets.shape[1])]
        return np.column_stack([t[0] for t in tests]), np.column_stack([t[1] for t in tests])

    def gain(self, sets: Indices, member: int, seed: int) -> tuple[Floats, Floats]:
        """The same for the member at one position, in sets of any size and order."""
        return self._table_gain(sets, member, self._any_sets)

    def departure(self, members: Indices, member: int) -> float:
        """The p-value against one member's effect simply adding to the others' joint effect."""
        shape = self.sample.levels[members]
        table = self.scores.tables(members[None]).counts.reshape(*shape, -1)
        table = np.moveaxis(table, member, 0).reshape(shape[member], -1, table.shape[-1])
        return self._departure(table.astype(np.float64))

    @property
    def _any_sets(self) -> Counter:
        return self.scores

    def _table_gain(
        self, sets: Indices, member: int, counter: Counter | None = None
    ) -> tuple[Floats, Floats]:
        sample = self.sample

        def test(tables: Tables, chunk: Indices) -> tuple[Floats, Floats]:
            layout = tables.counts, tables.offsets, sample.levels[chunk]
            return gain_test(*layout, member, self._hazards, sample.lookup)

        excess, p_value = zip(*scan(counter or self.scores, sets, test), strict=True)
        return np.concatenate(excess) / (2 * sample.n), np.concatenate(p_value)


class CategoryEvidence(Evidence):
    """For a response that puts each patient in one category."""

    sample: CategorySample
    _hazards = False
    _departure = staticmethod(additivity.odds_departure)

    def __init__(self, sample: CategorySample) -> None:
        self.sample, self.scores = sample, sample.observed

    @cached_property
    def _any_sets(self) -> Counter:
        sample = self.sample
        return WeightCounter(
            sample.codes, sample.levels, np.eye(len(sample.totals))[sample.response]
        )

    def contrast(self, groups: Floats, parents: Floats, adverse: NDArray[np.bool_]) -> Contrast:
        sides = np.column_stack([~adverse, adverse])
        own, whole = groups @ sides, parents @ sides
        excess = own[:, 1] - own.sum(axis=1) * whole[:, 1] / whole.sum(axis=1)
        df = np.count_nonzero(self.sample.totals) - 1
        risk_g, whole_g = entropy.against_rest(own, whole), entropy.against_rest(groups, parents)
        return Contrast.of(excess, risk_g, whole_g, int(df))


def _logrank(groups: Floats, parents: Floats) -> tuple[Floats, Floats]:
    """Excess events and G in each column, from (observed, expected) pairs of arrays."""
    (seen, due), (all_seen, all_due) = groups, parents
    expected = all_seen * np.minimum(due / np.maximum(all_due, 1e-300), 1)
    rest, rest_expected = np.maximum(all_seen - seen, 0), all_seen - expected
    g = xlogy(seen, seen / np.maximum(expected, 1e-300))
    return seen - expected, 2 * (g + xlogy(rest, rest / np.maximum(rest_expected, 1e-300)))


def _halves(scores: Floats) -> Floats:
    return np.stack(np.split(scores, 2, axis=1))


class TimeEvidence(Evidence):
    """For redistributed weights, with the patients' `survival.logrank_scores`."""

    sample: WeightSample
    _hazards = True
    _departure = staticmethod(additivity.hazard_departure)

    def __init__(self, sample: WeightSample, scores: Floats) -> None:
        self.sample, self.scores = sample, WeightCounter(sample.codes, sample.levels, scores)
        self._whole = scores.sum(axis=0, keepdims=True)
        self._periods = int(np.count_nonzero(_halves(self._whole)[0]))

    def contrast(self, groups: Floats, parents: Floats, adverse: NDArray[np.bool_]) -> Contrast:
        own, whole = _halves(groups), _halves(parents)
        excess, risk_g = _logrank(own @ adverse[:-1], whole @ adverse[:-1])
        return Contrast.of(excess, risk_g, _logrank(own, whole)[1].sum(axis=1), self._periods)

    def chance(self, sets: Indices, drops: Floats, draws: int, seed: int) -> Chance:
        """In a costly search the shuffles give only the mean, and `follow_up_check` decides."""
        if sets.shape[1] == 1 or self.sample.affords(draws, sets.shape[1]):
            return super().chance(sets, drops, draws, seed)
        stage = f"Comparing {NOUNS[sets.shape[1]]} with chance"
        means = self.null_drops(sets, min(draws, FEW_DRAWS // 2), seed, stage).mean(axis=1)
        return Chance(means, np.where(drops > means, 1 / (draws + 1), 1.0))

    def follow_up_check(self, sets: Indices) -> Floats:
        def test(tables: Tables, chunk: Indices) -> Floats:
            shapes = cell_counts(self.sample.levels, chunk)[:, None]
            return gain_test(tables.counts, tables.offsets, shapes, 0, True, self.sample.lookup)[1]

        return np.concatenate([np.empty(0), *scan(self.scores, sets, test)])

    def group_follow_up_check(self, sets: Indices, levels: Indices) -> Floats:
        g = _logrank(_halves(self.scores.groups(sets, levels)), _halves(self._whole))[1]
        return chdtrc(self._periods, np.maximum(g.sum(axis=1), 0))

    def gains(self, sets: Indices, level: float, seed: int) -> tuple[Floats, Floats]:
        gain, p_value = super().gains(sets, level, seed)
        for member in range(sets.shape[1]):
            open_ = np.flatnonzero(p_value.max(axis=1) <= level)
            gain[open_, member], shuffled_p = self._shuffled_gain(sets[open_], member, seed)
            p_value[open_, member] = np.maximum(p_value[open_, member], shuffled_p)
        return gain, p_value

    def gain(self, sets: Indices, member: int, seed: int) -> tuple[Floats, Floats]:
        gain, p_value = self._shuffled_gain(sets, member, seed)
        return gain, np.maximum(p_value, super().gain(sets, member, seed)[1])

    def _shuffled_gain(self, sets: Indices, member: int, seed: int) -> tuple[Floats, Floats]:
        """Shuffle within the others' categories; a t tail on cube roots reaches small p-values.

        Log-rank scores alone are too lenient in cells of a few patients, where an early event
        also shortens the cell's exposure.
        """
        sample = self.sample
        gain, p_value = np.empty(len(sets)), np.empty(len(sets))
        others, which = np.unique(np.delete(sets, member, axis=1), axis=0, return_inverse=True)

        def test(index: int) -> None:
            here = np.flatnonzero(which == index)
            before = conditional_entropies(sample, others[index][None])
            real = np.maximum(before - conditional_entropies(sample, sets[here]), 0)
            after = sample.shuffled_within(others[index], sets[here], WITHIN_SHUFFLES, seed)
            null = np.maximum(before - after, 0)
            roots = np.cbrt(null.round(12))
            spread = roots.std(axis=1, ddof=1) * np.sqrt(1 + 1 / WITHIN_SHUFFLES)
            t = (np.cbrt(real.round(12)) - roots.mean(axis=1)) / np.where(
                spread > 1e-7, spread, np.inf
            )
            gain[here], p_value[here] = real - null.mean(axis=1), stdtr(WITHIN_SHUFFLES - 1, -t)

        list(work.in_threads(test, range(len(others))))
        return gain, p_value

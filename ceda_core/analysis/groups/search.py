"""The default search for groups, on any evidence: screen, drop needless conditions, then thin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups.conditions import BAND, conditions_of
from ceda_core.analysis.groups.returning import normal_score, passing, passing_all
from ceda_core.analysis.groups.screening import Nulls, Screening, screen
from ceda_core.cohort.model import Cohort
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.inference.evidence import Contrast, Evidence
from ceda_core.stats.inference.shuffles import Candidates

Flags = NDArray[np.bool_]

SHARES = {1: (8, 7), 2: (4, 5, 6), 3: (4, 4, 6, 1)}
"""By the highest order: fifteenths of the false alarms for trends, then for each order."""
BAND_LEVEL = 0.01
"""At which a middle band must differ from what lies below it, and from what lies above."""
_OTHER_THRESHOLDS = 0.1
"""A group whose thresholds are not the best of its kind is tested at this share of the level."""
_NARROWER = 0.7
_FAR_BEYOND = 10.0
"""Chance passes its best draw by this much about a hundred times less often than it reaches it."""
_STEP_MARGIN = 3.0
"""A threshold's statistic must pass a trend's by this much, to be more than a place on a slope."""


@dataclass(frozen=True, eq=False)
class Searched:
    """The groups that a search confirmed."""

    table: pd.DataFrame
    """`features`, `levels`, `conditions`, `order`, `sign` (0 for a mix), `g`, `p_value` and
    `returns`, with the strongest evidence first."""
    counts: NDArray
    """Each one's row of its contingency table."""
    orders: tuple[Screening, ...]

    @property
    def tried(self) -> int:
        """The number of groups that were tested."""
        return sum(each.tried for each in self.orders)

    @property
    def least_p(self) -> float:
        """The smallest p-value that the draws can give."""
        return min(each.least_p for each in self.orders)


def search_groups(
    cohort: Cohort,
    evidence_of: Callable[[Cohort], Evidence],
    orders: int,
    seed: int,
    alpha: float,
    trends: Floats | None = None,
    nulls: Nulls | None = None,
) -> Searched:
    """Search a `searchable` cohort for groups of up to `orders` conditions.

    `evidence_of` is given the cohort with each order's codes. `trends` has each feature's normal
    score for a trend, or NaN. One that passes confirms that feature's halves.
    """
    shares = np.array([0, *[1.0] * orders])
    if trends is not None and not np.isnan(trends).all():
        shares = np.array(SHARES[orders], float)
    shares /= shares.sum()
    screened = [
        screen(cohort, conditions_of(cohort, k), evidence_of, k, shares[k], seed, alpha, nulls)
        for k in range(1, orders + 1)
    ]
    return confirm(cohort, screened, alpha, trends, shares[0])


def confirm(
    cohort: Cohort,
    screened: Sequence[Screening],
    alpha: float,
    trends: Floats | None = None,
    share: float = 0,
) -> Searched:
    """What is worth telling of each order's screened groups. `share` is that of the trends."""
    adverse, levels = cohort.response.require_risk(), sum(len(f.levels) for f in cohort.features)
    tables, counts = [], []
    for order, own in enumerate(screened, 1):
        groups, figures = _needed(own, adverse, levels)
        work.check()
        if order == 1 and trends is not None and share:
            groups, figures = _with_halves(own, groups, figures, trends, share, alpha, adverse)
        kept = _stories(own, groups, figures, adverse, searching.ALPHA / comb(levels, order))
        groups, figures = groups.take(kept), figures[kept].reset_index(drop=True)
        work.check()
        tables.append(own.conditions.describe(groups).join(figures).assign(p_value=groups.p_value))
        counts.append(groups.counts)
    if len(screened) > 1 and len(screened[1].found.sets) and not any(map(len, tables)):
        groups, figures = _needed_part(screened[1], adverse, levels)
        tables.append(screened[1].conditions.describe(groups).join(figures))
        counts.append(groups.counts)
    table = pd.concat(tables, ignore_index=True).drop(columns="merit")
    # An order with a small share cannot reach the least p-value by counting draws alone.
    best_drawn = np.array([each.maxima.max() for each in screened])[table["order"] - 1]
    table.loc[table["g"] > best_drawn + _FAR_BEYOND, "p_value"] = min(s.least_p for s in screened)
    at = np.lexsort((-table["sign"], -table["g"].round(6)))
    return Searched(table.iloc[at].reset_index(drop=True), np.vstack(counts)[at], tuple(screened))


def _story(own: Screening, groups: Candidates, sign: Floats) -> Indices:
    """A number for each group, shared by those that differ only in their thresholds."""
    keys = pd.DataFrame(np.column_stack([groups.sets, own.conditions.kinds(groups), sign]))
    return keys.groupby(list(keys)).ngroup().to_numpy().astype(np.int64)


def _leaders(story: Indices, among: Flags, by: Floats) -> Indices:
    """For each story, the position of the one with the most; −1 without any."""
    rows = np.flatnonzero(among)[np.argsort(-by[among], kind="stable")]
    stories, at = np.unique(story[rows], return_index=True)
    best = np.full(len(story), -1)
    best[stories] = rows[at]
    return best


def _within(own: Screening, groups: Candidates, wider: Indices, adverse: Flags) -> Contrast:
    """Groups against the rest of others that have the same features and `wider` levels."""
    both = np.vstack([groups.sets, groups.sets]), np.vstack([groups.levels, wider])
    inner, outer = np.split(own.evidence.scores.groups(*both), 2)
    return own.evidence.contrast(inner, outer, adverse)


def _beyond_best_parent(own: Screening, adverse: Flags, level: Floats) -> Flags:
    """Which groups pass the test which most fail, so that the others' models are not fitted."""
    evidence, groups = own.evidence, own.found
    order, kept = groups.sets.shape[1], np.ones(len(groups.sets), bool)
    if order == 1 or not len(kept):
        return kept
    keeps = [list(keep) for keep in combinations(range(order), order - 1)]
    parents = ((groups.sets[:, keep], groups.levels[:, keep]) for keep in keeps)
    counted = (
        Candidates(*at, evidence.sample.observed.groups(*at), groups.p_value) for at in parents
    )
    best = np.argmax([*map(evidence.group_statistics, counted)], axis=0)
    for at in np.unique(best):
        [test] = evidence.against_parents(groups.take(best == at), [keeps[at]], adverse)
        kept[best == at] = np.minimum(test.risk_p, test.mix_p) <= level[best == at]
    return kept


def _needed(own: Screening, adverse: Flags, levels: int) -> tuple[Candidates, pd.DataFrame]:
    """The groups that need all their conditions, with their signs and how they return.

    A group must differ from the rest of each larger group made by dropping conditions. Each test
    allows for all the `levels` that could have stood in their place, or noise would ride on any
    real factor. A band must also differ from the rest of both its one-sided forms.
    """
    evidence, groups = own.evidence, own.found
    order, g = groups.sets.shape[1], evidence.group_statistics(groups)
    story = _story(own, groups, np.zeros(len(g)))
    best = _leaders(story, np.ones(len(g), bool), g)[story] == np.arange(len(g))
    alpha = searching.ALPHA * np.where(best, 1, _OTHER_THRESHOLDS)
    left = _beyond_best_parent(own, adverse, alpha / levels)
    work.check()
    groups, g, alpha = groups.take(left), g[left], alpha[left]
    keeps = [list(keep) for size in range(order) for keep in combinations(range(order), size)]
    whole, *parents = evidence.against_parents(groups, keeps, adverse)
    signed = whole.risk_p <= np.maximum(searching.ALPHA / levels, whole.mix_p)
    mixed = ~signed
    checked = evidence.group_follow_up_check(groups.sets, groups.levels)
    again = [
        passing(np.sqrt(np.maximum(g, 0)), np.sqrt(own.bar)),
        passing(normal_score(checked), normal_score(own.follow_up_bar)),
    ]

    def require(parent: Contrast, level: Floats | float, at: Flags | slice = slice(None)) -> None:
        signed[at] &= (parent.risk_p <= level) & (parent.sign == whole.sign[at])
        mixed[at] &= parent.mix_p <= level
        again.append(np.ones(len(g)))
        p_value = np.where(signed[at], parent.risk_p, parent.mix_p)
        again[-1][at] = passing(normal_score(p_value), normal_score(level))

    for keep, parent in zip(keeps[1:], parents, strict=True):
        require(parent, alpha / comb(levels, order - len(keep)))
    for position, banded in enumerate(own.conditions.kinds(groups).T == BAND):
        if (at := banded & (signed | mixed)).any():
            bands = groups.take(at)
            for wider in own.conditions.one_sided(bands, position):
                require(_within(own, bands, wider, adverse), BAND_LEVEL, at)
    figures = {"sign": whole.sign * signed, "g": g, "merit": g, "returns": passing_all(again)}
    return groups.take(signed | mixed), pd.DataFrame(figures)[signed | mixed]


def _needed_part(own: Screening, adverse: Flags, levels: int) -> tuple[Candidates, pd.DataFrame]:
    """Where pairs beat chance but none needs both conditions, the best one that is needed."""
    evidence, pairs = own.evidence, own.found
    whole, *without = evidence.against_parents(pairs, [[], [1], [0]], adverse)
    sets, chosen = (each.T.reshape(-1, 1) for each in (pairs.sets, pairs.levels))
    parts = Candidates(
        sets, chosen, evidence.sample.observed.groups(sets, chosen), np.tile(pairs.p_value, 2)
    )
    alone, g = evidence.against_parents(parts, [[]], adverse)[0], evidence.group_statistics(parts)
    needed = np.concatenate([each.risk_p for each in without]) <= searching.ALPHA / levels
    needed &= (alone.risk_p <= searching.ALPHA) & (alone.sign == np.tile(whole.sign, 2))
    needed &= own.conditions.kinds(parts)[:, 0] != BAND
    kept = needed & (np.arange(len(g)) == np.argmax(g * needed))
    margin = np.sqrt(np.tile(evidence.group_statistics(pairs), 2))
    figures = {"sign": alone.sign, "g": g, "returns": passing(margin, np.sqrt(own.bar))}
    table = pd.DataFrame(figures).assign(p_value=parts.p_value)[kept].reset_index(drop=True)
    return parts.take(kept), table


def _with_halves(
    own: Screening,
    groups: Candidates,
    figures: pd.DataFrame,
    trends: Floats,
    share: float,
    alpha: float,
    adverse: Flags,
) -> tuple[Candidates, pd.DataFrame]:
    """Add the two halves of each feature with a trend.

    On a steady slope the best threshold is a matter of luck, so the halves have the trend's merit.
    """
    tests, strength = np.count_nonzero(~np.isnan(trends)), np.abs(np.nan_to_num(trends))
    bar, rows = normal_score(alpha * share / tests), []
    for at in np.flatnonzero(strength >= bar):
        if steps := own.conditions.steps[at]:
            below = np.cumsum(np.bincount(steps.codes, minlength=steps.count)[: steps.count])
            cut = int(np.abs(below[:-1] - below[-1] / 2).argmin())
            if min(below[cut], below[-1] - below[cut]) >= searching.MIN_GROUP:
                rows += [(at, cut, -1), (at, steps.count - 1 + cut, 1)]
    if not rows:
        return groups, figures
    at, level, side = np.array(rows).T
    sets, levels = at[:, None], level[:, None]
    p_value = np.maximum(2 * ndtr(-strength[at]) * tests / share, own.least_p)
    halves = Candidates(sets, levels, own.evidence.sample.observed.groups(sets, levels), p_value)
    whole = own.evidence.against_parents(halves, [[]], adverse)[0]
    added = {
        "sign": whole.sign,
        "g": own.evidence.group_statistics(halves),
        "merit": strength[at] ** 2 + _STEP_MARGIN,
        "returns": passing(strength[at], bar),
    }
    clear = (whole.risk_p <= searching.ALPHA) & (whole.sign == side * np.sign(trends[at]))
    parts = zip(vars(groups).values(), vars(halves.take(clear)).values(), strict=True)
    return Candidates(*map(np.concatenate, parts)), pd.concat([figures, pd.DataFrame(added)[clear]])


def _stories(
    own: Screening, groups: Candidates, figures: pd.DataFrame, adverse: Flags, level: float
) -> Flags:
    """Of overlapping ranges that tell one story, the best and the most extreme.

    The second must lie within the best, be clearly smaller, and differ from the rest of it.
    """
    first, last = own.conditions.runs(groups)
    sign, size = figures["sign"].to_numpy(), groups.counts.sum(axis=1)
    merit, g = figures["merit"].to_numpy(), figures["g"].to_numpy()
    story = _story(own, groups, sign)
    kept, waiting = np.zeros(len(story), bool), np.ones(len(story), bool)
    while waiting.any():
        best = _leaders(story, waiting, merit)[story]
        kept[best[waiting]] = True
        nested = ((first >= first[best]) & (last <= last[best])).all(axis=1)
        if (inner := waiting & nested & (size <= _NARROWER * size[best]) & (sign != 0)).any():
            test = _within(own, groups.take(inner), groups.levels[best[inner]], adverse)
            rivals = np.bincount(story[inner])[story[inner]]
            inner[inner.copy()] = (test.risk_p * rivals <= level) & (test.sign == sign[inner])
            extreme = _leaders(story, inner, (np.sqrt(np.maximum(g, 0)) - 3) / np.sqrt(size))
            kept[extreme[extreme >= 0]] = True
        # Only two bands can lie apart.
        waiting &= ((first > last[best]) | (last < first[best])).any(axis=1)
    return kept

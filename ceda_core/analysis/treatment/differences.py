"""Does the effect differ between patients, and for whom?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups.conditions import Conditions, Plan, conditions_of
from ceda_core.analysis.groups.rules import GroupRules
from ceda_core.analysis.groups.screening import Screening
from ceda_core.analysis.groups.search import search_groups
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.analysis.treatment.corrected import corrected
from ceda_core.analysis.treatment.pairs import ArmPair, arm_model, arm_pairs
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import MIN_EVENTS
from ceda_core.columns.steps import DECILES
from ceda_core.display import Result
from ceda_core.stats.counting.tables import Indices, Tables, all_sets
from ceda_core.stats.design.evidence import DesignEvidence
from ceda_core.stats.inference.adjusted import AdjustedEvidence
from ceda_core.stats.inference.evidence import Evidence
from ceda_core.stats.inference.modifiers import ModifierModel
from ceda_core.stats.inference.null_models import SEEN, WEIGHT
from ceda_core.stats.inference.shuffles import beaten_share, groups_beyond_chance, scan
from ceda_core.stats.survival import Floats

POWER = 0.8
"""A difference that would be found less often than this could have been missed."""
_MOST_SUMS, _CELLS_A_PAIR = 6e7, 2_000
"""Pairs of features times patients, up to which groups of two conditions are quick."""
_QUARTERS = Plan((0.25, 0.5, 0.75), "none")
_PLANS = {
    1: (Plan(DECILES, "levels", 3000), Plan(DECILES[1:-1], "levels"), _QUARTERS),
    2: (Plan((0.2, 0.4, 0.5, 0.6, 0.8), "levels"), _QUARTERS),
}
"""A trial knows a difference in effect far less well than a risk, so fewer ranges are tried."""
_LEAST_SHARE, _AMPLE_GROUP = 0.1, 200
"""A group of two conditions needs this share of the patients, or else this many."""
_LEEWAY = 1.4
"""The orders' tests overlap, so together they raise fewer false alarms than their shares add up
to. The search is this much more lenient, and its p-values are then made exact."""
_DRAWN = 1_200
"""About how many groups of each order are kept for the picture."""


@dataclass(frozen=True, eq=False, repr=False)
class Differences(Result):
    """What the search found. `TreatmentEffects` describes the tables."""

    table: pd.DataFrame
    modifiers: pd.DataFrame
    tests: pd.DataFrame
    tried: pd.DataFrame
    rules: GroupRules

    @property
    def p_value(self) -> float:
        """For any difference in the effect of any arm; NaN if none could be searched."""
        return float(self.tests["p_value"].min())


def effect_differences(cohort: Cohort, search: SearchOptions = DEFAULT_SEARCH) -> Differences:
    """Search each arm's comparison with the control. The arms share the false alarms."""
    pairs = list(filter(_searchable, work.reuse(arm_pairs, cohort).pairs))
    if not pairs:
        names = "arm", "features", "levels", "conditions", "n", "ratio", "expected_ratio", "p_value"
        none = pd.DataFrame(columns=names)
        return Differences(none, none, none, none, GroupRules())
    parts = zip(*(_searched(pair, search, len(pairs)) for pair in pairs), strict=True)
    groups, modifiers, tests, tried = (pd.concat(each, ignore_index=True) for each in parts)
    # A group and all the others are one finding. The side on which the treatment acts leads.
    scale = cohort.response.arm_scale
    acts = np.nan_to_num(np.abs(scale.additive(groups["expected_ratio"].to_numpy(float))))
    groups = groups.iloc[np.lexsort((-acts, -groups["g"].round(4)))].reset_index(drop=True)
    modifiers = modifiers.sort_values("g", ascending=False, ignore_index=True)
    return Differences(groups, modifiers, tests, tried, GroupRules.of(cohort, groups))


def _searchable(pair: ArmPair) -> bool:
    """Whether something divides the patients, and each arm has a few events."""
    cohort = pair.cohort
    arms = (cohort.response.take(np.flatnonzero(side)) for side in (pair.treated, ~pair.treated))
    return (
        any(np.ptp(feature.codes) for feature in cohort.features)
        and cohort.n >= 2 * searching.MIN_GROUP
        and all(arm.likelihood(all_follow_up=True).informative >= MIN_EVENTS for arm in arms)
    )


def _orders(cohort: Cohort, search: SearchOptions) -> int:
    quick = comb(len(cohort.features), 2) * (cohort.n + _CELLS_A_PAIR) <= _MOST_SUMS
    return len(searching.orders_to_search(cohort, min(search.max_order or 1 + quick, 2)))


def _searched(pair: ArmPair, search: SearchOptions, arms: int) -> list[pd.DataFrame]:
    """One arm's groups, modifiers, global test and picture."""
    cohort, scale = pair.cohort, pair.cohort.response.arm_scale
    work.report(f"Fitting one effect of {pair.arm} for all", 0)
    model = pair.model if pair.model and pair.propensity is not None else None
    model = model or arm_model(cohort, pair.treated)
    null = model.over_all_follow_up(cohort)
    index = model.index - model.index.mean()
    alike = np.column_stack([index, np.tanh(index)])
    if pair.propensity is not None:
        spread = pair.propensity * (1 - pair.propensity)
        alike = np.column_stack([pair.propensity, spread, spread[:, None] * alike])
    scores = ModifierModel(null, pair.treated, alike)

    def evidence_of(recoded: Cohort) -> Evidence:
        sample, sampling = searching.sample_of(recoded), cohort.response.sampling
        if sampling:
            return DesignEvidence(sample, [scores], sampling)
        return AdjustedEvidence(sample, [scores])

    orders, alpha = _orders(cohort, search), search.alpha / arms
    lenient = min(alpha * (_LEEWAY if orders > 1 else 1), 0.99)
    found = search_groups(cohort, evidence_of, orders, search.seed, lenient, None, _conditions)

    def exact(p_values: Floats) -> Floats:
        return np.minimum(arms * _together(found.orders, p_values), 1)

    groups = found.table.assign(p_value=exact(found.table["p_value"].to_numpy(float)))
    groups = groups[groups["p_value"] <= search.alpha * (1 + 1e-9)].reset_index(drop=True)
    groups = groups.assign(direction=np.where(groups.pop("sign") > 0, "+", "-"))
    groups = corrected(pair, model, scores.variances, groups, found.tried)

    tried = pd.concat([_every_group(own, at + 1) for at, own in enumerate(found.orders)])
    largest, p_values, bars = tried.groupby("order")["g"].max(), [], []
    for at, own in enumerate(found.orders):
        p_values.append(beaten_share(np.array([largest.get(at + 1, 0)]), own.maxima) / own.share)
        drawn = np.sort(own.maxima)
        beats = exact(beaten_share(drawn + 1e-5, drawn) / own.share) <= search.alpha * (1 + 1e-9)
        bars.append(np.sqrt(drawn[beats.argmax() if beats.any() else -1]))
    # The standard error of the overall effect, on the scale on which the search adds effects.
    error = model.unit / np.sqrt(scores.variances.sum())
    test = {
        "arm": pair.arm,
        "p_value": exact(np.concatenate(p_values)).min(),
        "least_p": arms * found.least_p,
        "tried": found.tried,
        "orders": orders,
        "missable": scale.natural(2 * error * (bars[0] + ndtri(POWER))),
    }
    unsure = error * np.sqrt((1 - tried["size"]) / tried["size"])
    tried = tried.assign(
        arm=pair.arm,
        departure=tried.pop("sign") * np.sqrt(tried["g"]) * unsure,
        chance=np.array(bars)[tried["order"] - 1] * unsure,
    )
    modifiers = _modifiers(found.orders[0])
    modifiers = modifiers.assign(arm=pair.arm, p_value=exact(modifiers["p_value"].to_numpy()))
    return [groups, modifiers, pd.DataFrame([test]), tried]


def _conditions(cohort: Cohort, order: int) -> Conditions:
    conditions = conditions_of(cohort, order, _PLANS[order])
    smallest = min(round(_LEAST_SHARE * cohort.n), _AMPLE_GROUP) * (order > 1)
    return replace(conditions, smallest=max(smallest, conditions.smallest))


def _together(orders: Sequence[Screening], p_values: Floats) -> Floats:
    """From p-values over their order's share, to the share of null draws with any as small."""
    draws = min(len(own.maxima) for own in orders)
    each = [beaten_share(own.maxima + 1e-5, own.maxima)[:draws] / own.share for own in orders]
    as_small = np.searchsorted(np.sort(np.min(each, axis=0)), p_values * (1 + 1e-9), "right")
    return np.minimum(p_values, (1 + as_small) / (1 + draws))


def _every_group(own: Screening, order: int) -> pd.DataFrame:
    """An even sample of the groups of one order, with the strongest. `size` is of information."""
    evidence, step = own.evidence, own.tried // _DRAWN + 1
    total = evidence.scores.groups(*np.zeros((2, 1, 0), np.int64))[0, WEIGHT]

    def some(tables: Tables, sets: Indices) -> Floats:
        g, scores = evidence.cell_statistics(sets, tables), evidence.scores.tables(sets).counts
        size = scores[:, WEIGHT] / total
        cells: NDArray = np.flatnonzero(
            (tables.counts.sum(axis=1) > own.conditions.smallest - 0.5) & (g > 0)
        )
        strongest = cells[np.argsort(-g[cells])[:20]]
        kept = np.union1d(np.random.default_rng(0).permutation(cells)[::step], strongest)
        return np.column_stack([size, g, np.sign(scores[:, SEEN])])[kept]

    sets = all_sets(len(own.conditions.steps), order)
    rows = np.vstack(list(scan(evidence.sample.observed, sets, some)))
    return pd.DataFrame(rows, columns=["size", "g", "sign"]).assign(order=order)


def _modifiers(own: Screening) -> pd.DataFrame:
    """Each feature's best division of the patients."""
    evidence, sets = own.evidence, all_sets(len(own.conditions.steps), 1)
    every, _ = groups_beyond_chance(
        evidence.sample, sets, own.conditions.smallest, evidence.cell_statistics, own.maxima, 1
    )
    g = evidence.group_statistics(every)
    best = np.zeros(len(g), bool)
    best[pd.Series(g.round(4)).groupby(every.sets[:, 0]).idxmax().to_numpy(int)] = True
    table = own.conditions.describe(every.take(best)).drop(columns="order")
    return table.assign(g=g[best], p_value=every.p_value[best] / own.share)

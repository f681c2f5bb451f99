"""Does the effect differ between patients, and for whom?"""

from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups.rules import GroupRules
from ceda_core.analysis.groups.screening import Screening
from ceda_core.analysis.groups.search import search_groups
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.analysis.treatment.corrected import corrected
from ceda_core.analysis.treatment.estimates import Scale
from ceda_core.analysis.treatment.pairs import ArmPair, arm_model, arm_pairs
from ceda_core.cohort.model import Cohort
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
LEAST_EVENTS = 10
"""With fewer in an arm and its control together, no group is searched for."""
_MOST_SUMS, _CELLS_A_PAIR = 6e7, 2_000
"""Pairs of features times patients, up to which groups of two conditions are quick."""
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
    pairs = [
        pair
        for pair in work.reuse(arm_pairs, cohort).pairs
        if pair.cohort.features
        and pair.cohort.n >= 2 * searching.MIN_GROUP
        and pair.cohort.response.likelihood(all_follow_up=True).informative >= LEAST_EVENTS
    ]
    if not pairs:
        names = "arm", "features", "levels", "conditions", "n", "ratio", "expected_ratio", "p_value"
        return Differences(*[pd.DataFrame(columns=names)] * 4, GroupRules())
    parts = zip(*(_searched(pair, search, len(pairs)) for pair in pairs), strict=True)
    groups, modifiers, tests, tried = (pd.concat(each, ignore_index=True) for each in parts)
    # A group and all the others are one finding. The side on which the treatment acts leads.
    scale = Scale.of(cohort.response)
    acts = np.nan_to_num(np.abs(scale.additive(groups["expected_ratio"].to_numpy(float))))
    groups = groups.iloc[np.lexsort((-acts, -groups["g"].round(4)))].reset_index(drop=True)
    modifiers = modifiers.sort_values("g", ascending=False, ignore_index=True)
    return Differences(groups, modifiers, tests, tried, GroupRules.of(cohort, groups))


def _orders(cohort: Cohort, search: SearchOptions) -> int:
    quick = comb(len(cohort.features), 2) * (cohort.n + _CELLS_A_PAIR) <= _MOST_SUMS
    return len(searching.orders_to_search(cohort, min(search.max_order or 1 + quick, 2)))


def _searched(pair: ArmPair, search: SearchOptions, arms: int) -> list[pd.DataFrame]:
    """One arm's groups, modifiers, global test and picture."""
    cohort, scale = pair.cohort, Scale.of(pair.cohort.response)
    work.report(f"Fitting one effect of {pair.arm} for all", 0)
    model = pair.model if pair.model and pair.propensity is not None else None
    model = model or arm_model(cohort, pair.treated)
    null = model.over_all_follow_up(cohort)
    index = (model.index - model.index.mean()) / (model.index.std() or 1)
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

    orders = _orders(cohort, search)
    found = search_groups(cohort, evidence_of, orders, search.seed, search.alpha / arms)
    groups = found.table.assign(p_value=np.minimum(arms * found.table["p_value"], 1))
    groups = groups.assign(direction=np.where(groups.pop("sign") > 0, "+", "-"))
    groups = corrected(pair, model, scores.variances, groups, found.tried)

    # The standard error of the overall effect, on the scale on which the search adds effects.
    error = model.unit / np.sqrt(scores.variances.sum())
    tried = pd.concat([_every_group(own, at + 1) for at, own in enumerate(found.orders)])
    largest = tried.groupby("order")["g"].max()
    p_values = [
        beaten_share(np.array([largest.get(at + 1, 0)]), own.maxima)[0] / own.share
        for at, own in enumerate(found.orders)
    ]
    bars = [np.sqrt(own.bar) for own in found.orders]
    test = {
        "arm": pair.arm,
        "p_value": min(arms * min(p_values), 1),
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
    return [groups, _modifiers(pair, found.orders[0], arms), pd.DataFrame([test]), tried]


def _every_group(own: Screening, order: int) -> pd.DataFrame:
    """An even sample of the groups of one order, with the strongest. `size` is of information."""
    evidence, step = own.evidence, own.tried // _DRAWN + 1
    total = evidence.scores.groups(*np.zeros((2, 1, 0), np.int64))[0, WEIGHT]

    def some(tables: Tables, sets: Indices) -> Floats:
        g, scores = evidence.cell_statistics(sets, tables), evidence.scores.tables(sets).counts
        size = scores[:, WEIGHT] / total
        cells: NDArray = np.flatnonzero((tables.counts.sum(axis=1) > searching.MIN_GROUP - 0.5) & (g > 0))
        strongest = cells[np.argsort(-g[cells])[:20]]
        kept = np.union1d(np.random.default_rng(0).permutation(cells)[::step], strongest)
        return np.column_stack([size, g, np.sign(scores[:, SEEN])])[kept]

    sets = all_sets(len(own.conditions.steps), order)
    rows = np.vstack(list(scan(evidence.sample.observed, sets, some)))
    return pd.DataFrame(rows, columns=["size", "g", "sign"]).assign(order=order)


def _modifiers(pair: ArmPair, own: Screening, arms: int) -> pd.DataFrame:
    """Each feature's best division of the patients."""
    evidence, cohort = own.evidence, pair.cohort
    sets, statistic = all_sets(len(cohort.features), 1), evidence.cell_statistics
    every, _ = groups_beyond_chance(
        evidence.sample, sets, searching.MIN_GROUP, statistic, own.maxima, 1
    )
    g = evidence.group_statistics(every)
    best = np.zeros(len(g), bool)
    best[pd.Series(g.round(4)).groupby(every.sets[:, 0]).idxmax()] = True
    table = own.conditions.describe(every.take(best)).drop(columns="order")
    p_value = np.minimum(arms * every.p_value[best] / own.share, 1)
    return table.assign(arm=pair.arm, g=g[best], p_value=p_value)

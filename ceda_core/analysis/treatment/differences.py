"""Does the effect differ between patients, and for whom?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups.rules import GroupRules
from ceda_core.analysis.groups.screening import Screening
from ceda_core.analysis.groups.search import confirm
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.analysis.treatment.chance import screened
from ceda_core.analysis.treatment.corrected import corrected
from ceda_core.analysis.treatment.pairs import ArmModel, ArmPair, arm_model, arm_pairs
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import MIN_EVENTS
from ceda_core.display import Result
from ceda_core.stats.counting.tables import Indices, Tables, all_sets
from ceda_core.stats.inference.modifiers import ModifierModel
from ceda_core.stats.inference.null_models import SEEN, WEIGHT
from ceda_core.stats.inference.shuffles import beaten_share, groups_beyond_chance, scan
from ceda_core.stats.survival import Floats

POWER = 0.8
"""A difference that would be found less often than this could have been missed."""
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


def _scores(pair: ArmPair, model: ArmModel) -> ModifierModel:
    """The share treated follows the prognosis, and in an exposure the propensity too."""
    index = model.index - model.index.mean()
    alike = np.column_stack([index, np.tanh(index)])
    if pair.propensity is not None:
        spread = pair.propensity * (1 - pair.propensity)
        alike = np.column_stack([pair.propensity, spread, spread[:, None] * alike])
    return ModifierModel(model.over_all_follow_up(pair.cohort), pair.treated, alike)


def _searched(pair: ArmPair, search: SearchOptions, arms: int) -> list[pd.DataFrame]:
    """One arm's groups, modifiers, global test and picture."""
    cohort, alpha = pair.cohort, search.alpha / arms
    work.report(f"Fitting one effect of {pair.arm} for all", 0)
    # An exposure's model has every feature already.
    model = pair.model if pair.propensity is not None else None
    model = model or arm_model(cohort, pair.treated)
    scores = _scores(pair, model)
    found = confirm(cohort, screened(cohort, scores, replace(search, alpha=alpha)), alpha)
    groups = found.table.rename(columns={"sign": "direction"})
    groups["direction"] = np.where(groups["direction"] > 0, "+", "-")
    groups = corrected(pair, model, scores.variances, groups, found.tried)

    # The normal score that a group of each order had to pass.
    passed = max(int(alpha * (1 + 1e-9) / found.least_p), 1)
    bars = [np.sqrt(np.sort(own.maxima)[-passed]) for own in found.orders]
    tried = pd.concat(_every_group(own, at + 1, bars[at]) for at, own in enumerate(found.orders))
    # The standard error of the overall effect, on the scale on which the search adds effects.
    error = model.unit / np.sqrt(scores.variances.sum())
    test = {
        "p_value": np.min(tried.pop("p_value").to_numpy(), initial=1),
        "least_p": arms * found.least_p,
        "tried": found.tried,
        "orders": len(found.orders),
        "missable": cohort.response.arm_scale.natural(2 * error * (bars[0] + ndtri(POWER))),
    }
    tried[["departure", "chance"]] *= error
    tables = [groups, _modifiers(found.orders[0]), pd.DataFrame([test]), tried]
    for table in tables:
        table.insert(0, "arm", pair.arm)
        if "p_value" in table:
            table["p_value"] = np.minimum(arms * table["p_value"].astype(float), 1)
    return tables


def _every_group(own: Screening, order: int, bar: float) -> pd.DataFrame:
    """An even sample of the groups of one order, with the strongest. `size` is of information.

    Its effect's `departure` from the overall one, and the most that `chance` gives, are in
    standard errors of the overall effect.
    """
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
    size, g, sign = np.vstack(list(scan(evidence.sample.observed, sets, some))).T
    unsure, table = np.sqrt((1 - size) / size), pd.DataFrame({"size": size, "g": g, "order": order})
    return table.assign(
        departure=sign * np.sqrt(g) * unsure,
        chance=bar * unsure,
        p_value=beaten_share(g, own.maxima),
    )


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
    return table.assign(g=g[best], p_value=every.p_value[best])

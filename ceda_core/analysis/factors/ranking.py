"""Which features, pairs and triples explain the response?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.factors import roles, singles
from ceda_core.analysis.factors.pairs import related
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices, all_sets
from ceda_core.stats.inference.evidence import Evidence

Columns = dict[str, NDArray]

WIDE = 50
HIGHER_SHARES = {1: 0.0, 2: 1 / 5, 3: 2 / 15}
"""By the highest order, the share of the error rate for each order above single features."""


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Plotted):
    """Feature sets, best first.

    The columns of `table`:

    - `features`, `order`: the set's members and their number.
    - `ce`, `ce_drop`: the conditional entropy, and how far below the response's entropy it is.
    - `sce_drop`, `added`: how far below its best subset the set is, and the member that lacks.
    - `ecological`, `interacting`: the SCE-drop minus, and divided by, that member's own CE-drop.
    - `adjusted_drop`: the CE-drop minus its mean under shuffled responses.
    - `p_value`: allows for the whole search, with each ordered feature's trend and thresholds.
    - `q_value`: for a single feature, the false discovery rate among those with as much evidence.
    - `role`, `weakest`, `reason`: the verdict, the member it rests on, and why.

    Without shuffles the figures from `adjusted_drop` on are missing, and the order is by `ce`.
    Under adjustment every entropy is conditional on the covariates too, and outcomes drawn from a
    model of the covariates take the place of shuffles.
    """

    shown = ("features", "ce", "ce_drop", "adjusted_drop", "p_value", "role")

    table: pd.DataFrame
    n: int
    entropy: float
    """H, the entropy of the response; under adjustment, what the covariates leave of it."""
    max_order: int
    permutations: int
    labels: dict[str, str]
    """What people call each feature."""
    note: str | None = None
    """A limit on what this ranking can show."""
    adjusted_for: str = ""
    """The covariates in words."""
    design: tuple[str, ...] = field(default=(), kw_only=True)
    """What the figures follow of the design, or that they are unweighted."""
    related: frozenset[frozenset[str]] = frozenset()
    """The pairs of major factors that go together."""
    least_p: float = 1.0
    """At or below this, a p-value may be the smallest that the shuffles can give."""
    trends: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By name, the features that are in order or have two values. `slope` is the trend for each
    standard deviation, and `gap` compares about the highest 30% of patients with the lowest; both
    are first approximations, in `trend_unit`. `threshold` names the upper side of the best
    threshold and `cut` is its number. `stepped` says that it is clearer than the trend. `rises` and
    `p_value` are for the clearer of the two, and `own_p` does not allow for other features."""
    measure: Measure | None = None
    """None until the response has a reference, without which no trend has a direction."""
    trend_unit: str = ""

    @property
    def is_wide(self) -> bool:
        """Whether there are so many features that their q-values are worth reading."""
        return len(self.labels) >= WIDE

    @property
    def discoveries(self) -> int:
        """How many single features pass at a false discovery rate of 5%."""
        return int((self.table["q_value"] <= searching.ALPHA).sum())

    def name(self, features: Sequence[str]) -> str:
        """A set in words."""
        return " × ".join(self.labels[feature] for feature in features)

    def row(self, features: tuple[str, ...]) -> pd.Series | None:
        """The figures of one set, with its members in the cohort's order, if it was ranked."""
        found = (i for i, other in enumerate(self.table["features"]) if other == features)
        return None if (index := next(found, None)) is None else self.table.iloc[index]

    def partners(self, features: Sequence[str], most: int) -> list[str]:
        """The features that rank best when added to a set, or alone if that was not searched."""
        base = set(features) if len(features) < self.max_order else set()
        larger = self.table.loc[self.table["order"] == len(base) + 1, "features"]
        added = (set(members).difference(features) for members in larger if base <= set(members))
        return [names.pop() for names in islice(filter(None, added), most)]

    @property
    def interactions(self) -> pd.DataFrame:
        """The interactions, less each triple that has an interacting pair inside it."""
        found = self.table[self.table["role"] == "interaction"]
        pairs = {features for features in found["features"] if len(features) == 2}
        new = [len(f) == 2 or pairs.isdisjoint(combinations(f, 2)) for f in found["features"]]
        return found[np.array(new, bool)]

    @property
    def selected(self) -> pd.DataFrame:
        """The major factors, then the interactions, less those that repeat a better row.

        A factor repeats a stronger one if they go together, their pair is redundant and it keeps
        under half of its adjusted drop there; the extra column `repeated_by` names such factors.
        This reads the bins alone. `findings` states only those that also add on the raw values.
        """
        table = self.table
        majors = table[table["role"] == "major"]
        alone = {f[0]: d for f, d in zip(majors["features"], majors["adjusted_drop"], strict=True)}
        idle = table[(table["order"] == 2) & (table["role"] == "redundant")]
        joint = dict(zip(map(frozenset, idle["features"]), idle["adjusted_drop"], strict=True))
        repeats: dict[str, list[str]] = {}
        for name, drop in alone.items():
            gains = {
                kept: joint.get(pair, np.inf) - alone[kept]
                for kept in repeats
                if (pair := frozenset((name, kept))) in self.related
            }
            if gains and min(gains.values()) < drop / 2:
                repeats[min(gains, key=gains.__getitem__)].append(name)
            else:
                repeats[name] = []
        unrepeated = majors["features"].isin([(name,) for name in repeats])
        kept = pd.concat([majors[unrepeated], self.interactions])
        others = [tuple(repeats[f[0]]) if len(f) == 1 else () for f in kept["features"]]
        return kept.assign(repeated_by=pd.Series(others, kept.index, object))


@work.resolving(max_order=searching.default_order)
def rank(
    cohort: Cohort,
    max_order: int | None = None,
    permutations: int | None = None,
    seed: int = 0,
    *,
    alpha: float = searching.ALPHA,
) -> Ranking:
    """Rank every set of up to `max_order` features by how much it explains beyond chance.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        max_order: The most features in a set, from 1 to 3. None takes the highest order that is
            quick.
        permutations: The number of shuffles: 299, or as many as a smaller `alpha` needs. 0 gives
            the raw figures alone.
        seed: Fixes the random draws.
        alpha: The share of analyses of pure noise that may report a finding.

    Returns:
        The sets, best first, each with its p-value and role.

    Example:
        >>> from ceda_core.examples import adults
        >>> rank(adults(), max_order=1).table["features"][0]
        ('Age',)
    """
    cohort = searching.searchable(cohort)
    orders = searching.orders_to_search(cohort, max_order)
    asked = permutations
    if permutations is None:
        permutations = searching.shuffles_for(alpha, len(orders))
    if permutations < 0 or seed < 0:
        raise CedaError("permutations and seed must be 0 or more.")
    if cohort.study.untestable:
        permutations = 0

    evidence = searching.evidence_of(cohort)
    sets = [all_sets(len(cohort.features), order) for order in orders]
    figures = _raw_figures(evidence, sets)
    shares, trends = _shares(len(orders), alpha * (permutations + 1)), pd.DataFrame()
    level = alpha / len(orders) * (1 + 1e-9)
    for members, columns, share in zip(sets, figures, shares, strict=True) if permutations else ():
        drops = columns["ce_drop"]
        if members.shape[1] == 1:
            each = singles.judged(cohort, evidence, drops, alpha * share, asked, seed)
            mean_drop, p_value, columns["q_value"] = each.mean_drop, each.p_value, each.q_value
            trends = each.shapes.assign(p_value=np.minimum(each.shapes["p_value"] / share, 1))
        else:
            chance = evidence.chance(members, drops, permutations, seed)
            mean_drop, p_value = chance.mean_drop, chance.p_value
            open_ = np.flatnonzero(p_value < share)
            checked = evidence.follow_up_check(members[open_]) * len(members)
            p_value[open_] = np.maximum(p_value[open_], checked)
            columns["q_value"] = np.full(len(members), np.nan)
        columns["adjusted_drop"] = drops - mean_drop
        columns["p_value"] = np.minimum(p_value / share, 1).round(12)
        work.report("Testing what each member adds", 1)
        real, alone = columns["p_value"] <= alpha, figures[0]["adjusted_drop"]
        verdicts = roles.judge(evidence, members, real, alone, level / len(members), seed)
        columns["role"], columns["weakest"] = verdicts.role, verdicts.weakest

    response = cohort.response
    # Without pairs in the table, no factor can be seen to repeat another.
    major = np.flatnonzero(figures[0]["role"] == roles.MAJOR) if permutations and sets[1:] else ()
    return Ranking(
        table=_table(cohort, sets, figures),
        n=cohort.n,
        entropy=evidence.entropy,
        max_order=len(orders),
        permutations=permutations,
        labels=cohort.labels,
        note=cohort.study.untestable or _too_little(cohort.n, permutations, level),
        adjusted_for=cohort.study.adjusted_for,
        design=cohort.study.sentences,
        related=frozenset(related([cohort.features[at] for at in major])),
        least_p=1 / (min(shares[-1], 1 / 5) * (permutations + 1)),
        trends=trends,
        measure=None if response.adverse is None else response.measure,
        trend_unit=response.trend_unit,
    )


def _shares(orders: int, steps: float) -> list[float]:
    """Each order's share of an error rate that is `steps` times the least p-value of shuffles."""
    higher = min(max(HIGHER_SHARES[orders], 1 / steps), 1 / orders)
    return [1 - higher * (orders - 1), *[higher] * (orders - 1)]


def _too_little(n: int, permutations: int, level: float) -> str | None:
    if permutations and (permutations + 1) * level < 1:
        return f"{permutations} shuffles are too few for any set to beat chance."
    if n < 2 * searching.MIN_GROUP:
        return f"There are only {n} patients here, too few to tell most real factors from chance."
    return None


def _raw_figures(evidence: Evidence, sets: list[Indices]) -> list[Columns]:
    figures: list[Columns] = []
    subset_ce = np.array(evidence.entropy)
    for members in sets:
        order = members.shape[1]
        ce = evidence.conditional_entropies(members)
        best, added = np.full(len(members), np.inf), members[:, 0].copy()
        for position in reversed(range(order)):
            without = subset_ce[tuple(members[:, k] for k in range(order) if k != position)]
            np.copyto(added, members[:, position], where=without < best)
            np.minimum(without, best, out=best)
        drop, sce = evidence.entropy - ce, np.maximum(best - ce, 0)
        own: Floats = figures[0]["ce_drop"][added] if figures else np.full(len(ce), np.nan)
        figures.append(
            {
                "order": np.full(len(ce), order),
                "ce": ce,
                "ce_drop": drop,
                "sce_drop": sce,
                "added": added,
                "ecological": sce - own,
                "interacting": sce / np.where(own > 1e-12, own, np.nan),
            }
        )
        if order < len(sets):
            subset_ce = np.empty((len(evidence.sample.levels),) * order)
            subset_ce[tuple(members.T)] = ce
    return figures


def _table(cohort: Cohort, sets: list[Indices], figures: list[Columns]) -> pd.DataFrame:
    """This empties `figures`, so that a wide search's table can take over their memory."""
    merit = np.concatenate([part.get("adjusted_drop", part["ce_drop"]) for part in figures])
    size, names = len(merit), np.array(cohort.names, object)
    # Sets that tie but for rounding error keep their order, so that the smaller comes first.
    # Folding that order into whole-number keys is several times quicker than a stable sort.
    best_first = np.arange(size) - np.rint(1e10 * merit).astype(np.int64) * size
    best_first.sort()
    best_first %= size
    columns = {
        key: np.concatenate([part.pop(key) for part in figures]).take(best_first)
        for key in list(figures[0])
    }
    features = _named_sets(names, sets, best_first)
    table: dict[str, object] = {
        "features": pd.Series(features, dtype=object, copy=False),
        **columns,
    }

    def named(key: str, categories: tuple[str, ...]) -> object:
        codes = columns[key] if key in columns else np.full(size, -1, np.int8)
        return pd.Categorical.from_codes(codes, pd.Index(categories), validate=False)

    for key in ("adjusted_drop", "p_value", "q_value"):
        table[key] = table.pop(key) if key in table else np.full(size, np.nan)
    table["added"] = named("added", cohort.names)
    table["role"] = named("role", roles.ROLES)
    table["weakest"] = named("weakest", cohort.names)
    reason, distinct = pd.factorize(pd.Index(roles.reasons([f.label for f in cohort.features])))
    if "role" in columns:
        columns["reason"] = reason[columns["role"] * len(names) + columns["weakest"]]
    table["reason"] = named("reason", tuple(distinct))
    return pd.DataFrame(table, copy=False)


def _named_sets(names: NDArray, sets: list[Indices], chosen: Indices) -> NDArray:
    """A tuple of names for each of `chosen`, which numbers the sets through all the orders.

    Each is made by adding its last member to the tuple of the others, which many sets share.
    """
    size = len(names)
    shared = [(), *zip(names), *(product(names, repeat=2) if len(sets) == 3 else ())]
    tuples = np.fromiter(shared, object, len(shared))
    others = [np.zeros(len(members), np.int64) for members in sets]
    for place, members in zip(others, sets, strict=True):
        for column in members.T[:-1]:
            place *= size
            place += column + 1
    last = np.concatenate([members[:, -1] for members in sets]).take(chosen)
    return tuples.take(np.concatenate(others).take(chosen)) + tuples[1:].take(last)

"""By which features is the cohort worth splitting?"""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.factors.ranking import rank
from ceda_core.analysis.perspectives.modification import Modifiers, modifiers
from ceda_core.cohort.model import Cohort
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.responses.effects import Effect

MAX_SUGGESTED_PARTS = 60
"""A perspective with more sub-collections than this is too much to read."""


@dataclass(frozen=True, eq=False, repr=False)
class Perspectives(Result):
    """Single features and pairs as perspectives, best first.

    The columns of `table`:

    - `features`, `order`, `subcollections`: the perspective, and how many parts it makes.
    - `adjusted_drop`, `p_value`: how far the response differs between the parts, as in `rank`.
    - `modified`: the other features whose effect differs across the parts, clearest first.
    - `modification`: how far they do, in the unit of `adjusted_drop`.
    - `suggested`, `reason`: whether every member earns its place, and why in plain words.

    Perspectives in which every member modifies an effect lead. Then come those in which every
    member adds to the drop, then the rest; each by `adjusted_drop` plus `modification`.
    """

    shown = ("features", "adjusted_drop", "modified", "suggested")

    table: pd.DataFrame
    modifiers: Modifiers
    effect: Effect
    """The ratios or differences that are compared."""
    labels: dict[str, str]

    @property
    def scale(self) -> str:
        """On which effects are compared: "odds", "hazard" or "mean"."""
        return self.effect.scale

    def _remarks(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.note, self.modifiers.narrowed]))

    @property
    def note(self) -> str | None:
        """Why `modified` could not be estimated, and so is empty."""
        return self.modifiers.note

    def best(self, each: int = 3) -> pd.DataFrame:
        """The leading suggestions of each order, single features first."""
        suggested = self.table[self.table["suggested"]]
        return suggested.groupby("order").head(each).sort_values("order", kind="stable")


class _Change(NamedTuple):
    strength: float
    modifier: str
    other: str
    reason: str


def perspectives(cohort: Cohort, max_order: int | None = None, seed: int = 0) -> Perspectives:
    """Rank features and pairs by how far the outcome, and other features' effects, differ.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        max_order: 1 or 2. None takes pairs, unless the table is too wide for that.
        seed: Fixes the random draws.

    Returns:
        The perspectives, best first, each with the features whose effect differs across it.

    Example:
        >>> from ceda_core.examples import adults
        >>> perspectives(adults(), max_order=1).table["features"][0]
        ('Age',)
    """
    if max_order is None:
        max_order = min(2, searching.default_order(cohort))
    if max_order not in (1, 2):
        raise CedaError(f"max_order must be 1 or 2, not {max_order!r}.")
    found = work.reuse(modifiers, cohort)
    ranking = work.reuse(rank, cohort, max_order=max_order, seed=seed)
    changes: dict[str, list[_Change]] = {name: [] for name in cohort.names}
    for row in found.table.to_dict("records"):
        for pair, reason in zip(
            (row["features"], row["features"][::-1]), row["reasons"], strict=True
        ):
            changes[pair[0]].append(_Change(row["strength"], pair[0], pair[1], reason))
    sizes = {f.name: np.count_nonzero(np.bincount(f.codes)) for f in cohort.features}

    def describe(features: tuple[str, ...], role: str) -> dict[str, object]:
        own = [c for name in features for c in changes[name] if c.other not in features]
        own.sort(reverse=True)
        modified = tuple(dict.fromkeys(change.other for change in own))
        all_modify = len({change.modifier for change in own}) == len(features)
        all_add = role not in ("chance", "redundant")
        parts = prod(sizes[name] for name in features)
        return {
            "subcollections": parts,
            "modified": modified,
            "modification": float(sum(change.strength for change in own)),
            "suggested": (all_modify or all_add) and parts <= MAX_SUGGESTED_PARTS,
            "reason": _reason(own, len(modified), role, tested=set(features) <= found.among),
            "tier": 2 if all_modify else int(all_add),
        }

    ranked = ranking.table
    table = ranked[["features", "order", "adjusted_drop", "p_value"]].join(
        pd.DataFrame(map(describe, ranked["features"], ranked["role"]))
    )
    merit = table["adjusted_drop"] + table["modification"]
    table = table.iloc[np.lexsort((-merit, -table["tier"]))].drop(columns="tier")
    effect = cohort.response.effect()
    return Perspectives(table.reset_index(drop=True), found, effect, cohort.labels)


def _reason(changes: list[_Change], modified: int, role: str, *, tested: bool) -> str:
    if changes:
        more = {1: "", 2: "; 1 other effect differs too"}.get(
            modified, f"; {modified - 1} other effects differ too"
        )
        return f"{changes[0].reason}{more}."
    differs = {
        "chance": "The outcome differs no more than chance would explain",
        "redundant": "The outcome differs, but one of the two features tells as much",
    }.get(role, "The outcome differs between the sub-collections")
    return f"{differs}; no other feature clearly acts differently." if tested else f"{differs}."

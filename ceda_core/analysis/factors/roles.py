"""What part a feature set plays, once it is known how it compares with chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.inference.evidence import Evidence

ROLES = ("major", "interaction", "concurrent", "redundant", "chance")
MAJOR, INTERACTION, CONCURRENT, REDUNDANT, CHANCE = range(len(ROLES))
INTERACTING = 3
"""An interacting member adds at least this many times what it explains alone."""


@dataclass(frozen=True)
class Verdicts:
    """One entry for each set."""

    role: NDArray[np.int64]
    """A position in `ROLES`."""
    weakest: Indices
    """The number of the member that the role rests on: the one that adds least."""


def judge(
    evidence: Evidence,
    sets: Indices,
    real: NDArray[np.bool_],
    alone: Floats,
    level: float,
    seed: int,
) -> Verdicts:
    """Give roles to the sets of one order.

    `real` marks the sets that beat the shuffles, `alone` is each feature's own adjusted drop, and
    `level` is the error rate allowed for one set.
    """
    role, weakest = np.where(real, MAJOR, CHANCE), sets[:, 0].copy()
    if sets.shape[1] == 1 or not real.any():
        return Verdicts(role, weakest)

    tested = np.flatnonzero(real)
    gain, p_value = evidence.gains(sets[tested], level, seed)
    adds = p_value <= level
    all_add = np.asarray(adds.all(axis=1))
    least = np.where(adds & ~all_add[:, None], np.inf, gain).argmin(axis=1)
    weakest[tested] = sets[tested, least]
    role[tested] = np.where(all_add, CONCURRENT, REDUNDANT)

    # Confounding also lets a member add more than it shows alone, but leaves the effects additive.
    amplified = gain[np.arange(len(tested)), least] >= INTERACTING * alone[weakest[tested]]
    for index in np.flatnonzero(all_add & amplified):
        if evidence.departure(sets[tested[index]], least[index]) <= level:
            role[tested[index]] = INTERACTION
    return Verdicts(role, weakest)


def reasons(labels: Sequence[str]) -> list[str]:
    """Every one-line reason, at position `role * len(labels) + weakest`."""
    templates = (
        "{} alone explains more than chance would.",
        "{} matters far more in this combination than alone, and the effects do not simply add.",
        "Every member adds information, {} the least; they act side by side.",
        "{} adds nothing clear to the rest of this set.",
        "Shuffled responses do as well, allowing for the whole search.",
    )
    return [template.format(label) for template in templates for label in labels]

"""Which features a smaller model takes, where one of them all cannot be fitted."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.factors.ranking import rank
from ceda_core.analysis.factors.weighing import Weighing
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature

MOST_WEIGHED = 100


class Leading(NamedTuple):
    """The names of the features that say most, clearest first."""

    clear: tuple[str, ...]
    """Each adds to the others, allowing for the number of features."""
    next: tuple[str, ...]
    """The best of the rest, by what they add to those."""


def leading(cohort: Cohort) -> Leading:
    """Weigh a searchable cohort's strongest single features against each other."""
    ranked = work.reuse(rank, cohort, max_order=1, permutations=0).table["features"]
    features = [cohort.feature(name) for (name,) in ranked[:MOST_WEIGHED]]
    weighing = Weighing(cohort, cohort.response.stages()[:1])
    clear = weighing.adding(features, searching.ALPHA / len(cohort.features))
    rest = [each for each in features if each not in clear]
    order = np.argsort([-test.clarity for test in weighing.of(rest, clear)], kind="stable")
    return Leading(tuple(each.name for each in clear), tuple(rest[at].name for at in order))


def as_many_as(features: Iterable[Feature], fit: Callable[[list[Feature]], bool]) -> list[Feature]:
    """The features in turn, but for those that no longer `fit` beside the earlier ones."""
    kept: list[Feature] = []
    for each in features:
        if fit([*kept, each]):
            kept.append(each)
    return kept

"""The patients of each row of a table of groups, as sets."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.model import Cohort
from ceda_core.stats.counting.bitsets import Words, packed, patients_in, set_sizes


def definitions(groups: pd.DataFrame) -> Iterable[tuple[Sequence[str], Sequence[str]]]:
    """Each group's features and levels."""
    return zip(groups["features"], groups["levels"], strict=True)


def each_set(cohort: Cohort, groups: pd.DataFrame) -> Iterator[Words]:
    """Each group's patients, a bit each. A condition is worked out only once."""
    meets = cache(lambda name, level: packed(cohort.feature(name).meets(level)))
    for features, levels in definitions(groups):
        yield np.bitwise_and.reduce(list(map(meets, features, levels)))


def each_members(cohort: Cohort, groups: pd.DataFrame) -> Iterator[NDArray[np.bool_]]:
    """The same as flags."""
    return (patients_in(words, cohort.n) for words in each_set(cohort, groups))


def patient_sets(cohort: Cohort, groups: pd.DataFrame) -> Words:
    """A row for each group, with a bit for each patient."""
    words = -(-cohort.n // 64)
    return np.array([*each_set(cohort, groups)], np.uint64).reshape(len(groups), words)


def likeness(sets: Words, one: Words) -> NDArray[np.float64]:
    """Each set's Jaccard overlap with one: the patients in both, of those in either."""
    return set_sizes(sets & one) / np.maximum(set_sizes(sets | one), 1)

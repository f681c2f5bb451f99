"""How often would a group be confirmed again in four fifths of the patients?

A test's normal score in such a sample is itself close to normal, about the whole cohort's. So the
share follows from the margins by which the group passed its tests, and no search is repeated.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from ceda_core.stats.survival import Floats

SAMPLED = 0.8
STEADY = 0.5
"""A group that returns at least this often may lead."""


def normal_score(p_value: Floats | float) -> Floats:
    """Of a two-sided p-value."""
    return -ndtri(np.clip(p_value, 1e-300, 1) / 2)


def passing(score: Floats, needed: Floats | float) -> Floats:
    """The share of samples in which a normal score would still reach what is `needed`."""
    return ndtr((np.sqrt(SAMPLED) * score - needed) / np.sqrt(1 - SAMPLED))


def passing_all(shares: Sequence[Floats]) -> Floats:
    """For tests of the same patients: between their being one test and being independent."""
    return np.sqrt(np.min(shares, axis=0) * np.prod(shares, axis=0))

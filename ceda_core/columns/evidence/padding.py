"""Leading zeros, which mark codes but also fill the fixed widths of a registry's numbers."""

import numpy as np

from ceda_core.columns import names
from ceda_core.columns.column import Column
from ceda_core.columns.evidence.units import canonical, is_time
from ceda_core.columns.numbers import Typed


def are_codes(raw: Column, typed: Typed, few: int) -> bool:
    """Whether the leading zeros in a column mark its values as codes."""
    if not typed.padded.any():
        return False
    known = np.isfinite(typed.numbers)
    values = np.unique(typed.numbers[known])
    if raw.name in names.CODE or raw.name in names.IDENTIFIER or raw.name in names.PATIENT_ID:
        return True
    # 038.9 beside 38.9 are two codes.
    if len(values) < known.sum() and raw.counts[typed.padded].sum() > 1:
        return True
    timed = any(
        len(word) > 2 and is_time(canonical(word)) for word in names.spaced(raw.label).split()
    )
    if timed or raw.label in names.FOLLOW_UP or raw.label in names.AGE:
        return False
    if known.sum() <= few or (values % 1).any():
        return True
    # One "07" among many ages is a slip of the hand.
    if raw.counts[typed.padded].sum() == 1:
        return False
    # A quantity covers its range with a few gaps. Sites are numbered without any, and diagnoses
    # and postcodes lie far apart.
    steps = np.diff(values)
    numbered = values[0] <= 1 and (steps == 1).all()
    return bool(numbered or np.median(steps) > 3 or raw.counts[known].max() == 1)

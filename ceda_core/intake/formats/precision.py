"""The decimals that were typed, from numbers that were stored in fewer than eight bytes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def from_single(values: Floats) -> Floats:
    """5.7 for 5.6999998, if every value is of single precision, however it is stored now."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    fractional = np.isfinite(values) & (values != np.floor(values))
    if not fractional.any() or not np.allclose(single, values, 1e-14, 0, equal_nan=True):
        return values
    position, distinct = pd.factorize(single[fractional])
    typed = values.copy()
    typed[fractional] = distinct.astype(str).astype(float)[position]
    return typed


def from_short(values: Floats, width: int, *, transport: bool) -> Floats:
    """The shortest decimals that give these values when SAS cuts them to `width` bytes."""
    size, exponent = np.abs(values), np.frexp(values)[1]
    # A transport file has a byte for the sign and a power of 16; a data set has IEEE's layout.
    last_bit = 4 * -(-exponent // 4) - 8 * (width - 1) if transport else exponent - (8 * width - 11)
    step = np.ldexp(1.0, last_bit)
    typed, pending = size.copy(), np.flatnonzero(np.isfinite(size) & (size != np.floor(size)))
    for decimals in range(1, 16):
        low, high = size[pending], size[pending] + step[pending]
        rounded = np.round((low + high) / 2, decimals)
        fits = (low <= rounded) & (rounded < high)
        typed[pending[fits]] = rounded[fits]
        pending = pending[~fits]
    return np.copysign(typed, values)

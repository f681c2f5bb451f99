"""What columns are compared with, and what a comparison finds."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.column import Column

Marks = NDArray[np.bool_]
LOG_CHANCE = math.log(1e-3)
"""An agreement counts only if shuffled patients would show it less often than this."""
SLIPS = 0.005
"""The share of entries in a copy that may be mistyped."""


class Endpoint(NamedTuple):
    """A response as it was recorded."""

    columns: tuple[str, ...]
    codes: NDArray[np.uint8]
    events: Marks | None
    """Who had the event, however late. None while it is not known which outcome that is."""
    time: NDArray[np.float64] | None = None
    fused: bool = False
    """Whether each of the columns is an outcome of its own."""


@dataclass(frozen=True)
class Sign:
    """Why a column seems not to have been known at the start."""

    reason: str
    """It holds no counts of patients, because reports show it."""
    weight: Literal["sure", "suspect", "hint"] = "sure"
    """Findings wait for a word on a suspect. A hint is asked about, but nothing waits for it."""
    counts: str = ""
    """The evidence in numbers, for whoever sees the table anyway."""
    timed: bool = False
    """Whether the column is the status of an endpoint that has a time."""


def is_time(column: Column) -> bool:
    """Whether a column's values could be lengths of time."""
    return column.kind == "number" and len(column.values) > 2


def is_flag(column: Column) -> bool:
    """Whether a column's values could be the status of an endpoint."""
    return 1 < len(column.values) <= 4


def log_choose(n: int, k: int) -> float:
    """The logarithm of the binomial coefficient."""
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def log_chance(hits: int, size: int, room: int, n: int) -> float:
    """How often `size` of `n` patients, drawn at random, have `hits` or more among `room` of them.

    It is a bound on Fisher's one-sided p-value, and a close one where that is small.
    """
    first = log_choose(room, hits) + log_choose(n - room, size - hits) - log_choose(n, size)
    step = (room - hits) * (size - hits) / ((hits + 1) * (n - room - size + hits + 1))
    return first - math.log1p(-step) if step < 1 else 0.0


def spread_rows(rows: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """At most so many rows, from all parts of the table."""
    return rows[:: -(-len(rows) // most) or 1]

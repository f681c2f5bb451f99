"""Risks with their 95% intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Risks:
    """One entry per group of patients. The risk of an empty group is NaN."""

    n: NDArray[np.int64]
    events: NDArray[np.int64]
    risk: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    at_least: NDArray[np.bool_]
    """Where too few were followed for long enough to give more than a lower bound as the risk."""

    @property
    def further(self) -> dict[str, NDArray]:
        """Other figures of the same groups, by the name of their column."""
        return {}


def wilson(share: NDArray, n: NDArray) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Wilson's score interval, which stays honest at shares of 0 and 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        pull = Z95**2 / n
        centre = (share + pull / 2) / (1 + pull)
        half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def proportions(events: NDArray, n: NDArray) -> Risks:
    """The share of patients with the event."""
    events, n = np.asarray(events, np.int64), np.asarray(n, np.int64)
    with np.errstate(invalid="ignore"):
        risk = events / n
    return Risks(n, events, risk, *wilson(risk, n), np.zeros(n.shape, bool))

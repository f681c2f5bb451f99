"""The published measure of a group's reliability: how far two simulated entropies overlap."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.counting.entropy import Floats, entropy

DRAWS = 1000


@dataclass(frozen=True)
class Overlap:
    """A group's row entropy, simulated as observed and as if the group were like everyone."""

    observed: float
    alternative: Floats
    null: Floats

    @property
    def error(self) -> float:
        """The least sum of type I and type II error over all thresholds.

        It comes from the empirical distribution functions. Histograms with fixed bins would put
        two narrow, well separated distributions in one bin.
        """
        points = np.concatenate([self.alternative, self.null])
        below = [np.searchsorted(d, points, "right") for d in (self.alternative, self.null)]
        return float(1 - np.abs(below[0] - below[1]).max() / DRAWS)

    @property
    def p_value(self) -> float:
        """The null's tail beyond the observed entropy, on the side where that lies."""
        tails = (
            np.count_nonzero(self.null <= self.observed),
            np.count_nonzero(self.null >= self.observed),
        )
        return float((1 + min(tails)) / (1 + DRAWS))


def simulate(row: NDArray, totals: NDArray, seed: int) -> Overlap:
    """Simulate one row of a table whose column sums, `totals`, stay fixed.

    The draws depend only on the counts and the seed, so a table and a plot of one group agree.
    """
    row, totals = row[totals > 0], totals[totals > 0]
    trials = np.rint(totals).astype(np.int64)
    rng = np.random.default_rng([seed, *np.rint(row).astype(np.int64), *trials])

    def draw(shares: NDArray) -> Floats:
        counts = rng.binomial(trials[:, None], np.minimum(shares, 1)[:, None], (len(row), DRAWS))
        # Rounding makes equal entropies tie exactly, whichever way they were summed.
        return np.sort(entropy(counts.T).round(10))

    observed = float(entropy(row).round(10))
    return Overlap(observed, draw(row / totals), draw(np.full(len(row), row.sum() / totals.sum())))


def far_apart(rows: NDArray, totals: NDArray) -> NDArray[np.bool_]:
    """Which rows' two entropies lie so far apart that their draws would not meet."""
    rows, totals = rows[:, totals > 0], totals[totals > 0]
    sizes, reach = np.maximum(rows.sum(axis=1), 1), 0
    for shares in rows / sizes[:, None], totals[None] / totals.sum():
        spread = shares * (np.log(np.maximum(shares, 1e-300)) + entropy(shares)[:, None]) ** 2
        reach += 5 * (np.sqrt(spread.sum(axis=1) / sizes) + len(totals) / sizes)
    return np.abs(entropy(rows) - entropy(totals)) > reach

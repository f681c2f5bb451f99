"""Whether one feature adds information within the categories of others, without shuffling.

The statistic is G, the likelihood ratio summed over strata, which is 2n times the gain in CE-drop.
Its mean under shuffles within strata is exact: the sum of each cell's expected deviance over that
cell's hypergeometric (or binomial) law. A plain chi-square would be too lenient in sparse tables,
where the mean is up to a third above the degrees of freedom.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ceda_core.stats.compiled import kernel
from ceda_core.stats.counting.entropy import Floats


@kernel
def _mean_deviance(trials: float, share: float, population: float, lookup: Floats) -> float:
    """The mean of 2·O·log(O/E), where O counts marked patients among `trials` drawn.

    Draws are without replacement from `population`, or with replacement if that is 0.
    """
    expected, marked = trials * share, np.rint(share * population)
    variance = expected * (1 - share)
    if population:
        variance *= (population - trials) / (population - 1)
    if variance > 40:
        return variance / expected
    low = max(0.0, trials + marked - population) if population else 0.0
    high = min(trials, marked) if population else trials
    centre = min(max(np.floor(expected), low), high)
    mass, total = 1.0, lookup[int(centre)]
    for step in (1.0, -1.0):
        count, chance = centre, 1.0
        while low <= count + step <= high and chance > 1e-7:
            lower = min(count, count + step)
            odds = share / (1 - share)
            if population:
                odds = (marked - lower) / (population - marked - trials + lower + 1)
            ratio = odds * (trials - lower) / (lower + 1)
            chance = chance * ratio if step > 0 else chance / ratio
            count += step
            mass += chance
            total += chance * lookup[int(count)]
    return 2 * (total / mass - expected * np.log(expected))


@kernel
def _add_counts(table: Floats, lookup: Floats, out: Floats) -> None:
    """Add the G, mean and degrees of freedom of one stratum's levels × categories table."""
    sizes, totals = table.sum(axis=1), table.sum(axis=0)
    n = sizes.sum()
    rows, columns = np.count_nonzero(sizes), np.count_nonzero(totals)
    if rows < 2 or columns < 2:
        return
    out[2] += (rows - 1) * (columns - 1)
    for i in range(len(sizes)):
        for k in range(len(totals)):
            if sizes[i] and totals[k]:
                if table[i, k]:
                    out[0] += 2 * table[i, k] * np.log(table[i, k] * n / (sizes[i] * totals[k]))
                out[1] += _mean_deviance(sizes[i], totals[k] / n, n, lookup)


@kernel
def _add_hazards(table: Floats, lookup: Floats, out: Floats) -> None:
    """The same for observed events (first half of the columns) and expected ones (second)."""
    periods = table.shape[1] // 2
    for k in range(periods):
        seen, due = table[:, k], table[:, periods + k]
        events, exposure = np.rint(seen.sum()), due.sum()
        rows = np.count_nonzero(due > 1e-9 * exposure)
        if rows < 2 or not events:
            continue
        out[2] += rows - 1
        for i in range(len(seen)):
            share = due[i] / exposure
            if share > 1e-9:
                if seen[i] > 0.5:
                    out[0] += 2 * seen[i] * np.log(seen[i] / (events * share))
                out[1] += _mean_deviance(events, share, np.float64(0), lookup)


@kernel
def _moments(
    counts: Floats, offsets: NDArray, shapes: NDArray, member: int, hazards: bool, lookup: Floats
) -> Floats:
    out = np.zeros((len(shapes), 3))
    for s in range(len(shapes)):
        size, inner = shapes[s, member], shapes[s, member + 1 :].prod()
        for block in range(offsets[s], offsets[s + 1], size * inner):
            for start in range(block, block + inner):
                stratum = counts[start : start + size * inner : inner]
                if hazards:
                    _add_hazards(stratum, lookup, out[s])
                else:
                    _add_counts(stratum, lookup, out[s])
    return out


def gain_test(
    counts: NDArray, offsets: NDArray, shapes: NDArray, member: int, hazards: bool, lookup: Floats
) -> tuple[Floats, Floats]:
    """For each stacked table, G less its null mean and the p-value, for the member at one position.

    `shapes` has each set's numbers of levels. With `hazards`, the columns are log-rank scores.
    """
    arrays = counts.astype(np.float64), offsets, np.ascontiguousarray(shapes)
    g, mean, df = _moments(*arrays, member, hazards, lookup).T
    df = np.maximum(df, 1)
    # The tail is a chi-square moved to the exact mean; it is stretched to fit, but never shrunk.
    statistic = df + (g - mean) / np.maximum(mean / df, 1)
    return g - mean, chdtrc(df, np.maximum(statistic, 0))

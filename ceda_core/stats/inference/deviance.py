"""Whether one feature adds information within the categories of others, without shuffling.

The statistic is G, the likelihood ratio summed over strata, which is 2n times the gain in CE-drop.
Its mean under shuffles within strata is exact: the sum of each cell's expected deviance over that
cell's hypergeometric (or binomial) law. A plain chi-square would be too lenient in sparse tables,
where the mean is up to a third above the degrees of freedom.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ceda_core.stats.compiled import inner, kernel
from ceda_core.stats.counting.entropy import Floats


@inner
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


@inner
def _add_counts(table: Floats, sizes: Floats, totals: Floats, lookup: Floats, out: Floats) -> None:
    """Add the G, mean and degrees of freedom of one stratum's levels × categories table."""
    n, rows, columns = 0.0, 0, 0
    for i in range(len(sizes)):
        n, rows = n + sizes[i], rows + (sizes[i] != 0)
    for k in range(len(totals)):
        columns += totals[k] != 0
    if rows < 2 or columns < 2:
        return
    out[2] += (rows - 1) * (columns - 1)
    for i in range(len(sizes)):
        for k in range(len(totals)):
            if sizes[i] and totals[k]:
                if table[i, k]:
                    out[0] += 2 * table[i, k] * np.log(table[i, k] * n / (sizes[i] * totals[k]))
                out[1] += _mean_deviance(sizes[i], totals[k] / n, n, lookup)


@inner
def _add_hazards(table: Floats, totals: Floats, lookup: Floats, out: Floats) -> None:
    """The same for observed events (first half of the columns) and expected ones (second)."""
    periods = table.shape[1] // 2
    for k in range(periods):
        events, exposure, rows = np.rint(totals[k]), totals[periods + k], 0
        for i in range(len(table)):
            rows += table[i, periods + k] > 1e-9 * exposure
        if rows < 2 or not events:
            continue
        out[2] += rows - 1
        for i in range(len(table)):
            seen, share = table[i, k], table[i, periods + k] / exposure
            if share > 1e-9:
                if seen > 0.5:
                    out[0] += 2 * seen * np.log(seen / (events * share))
                out[1] += _mean_deviance(events, share, np.float64(0), lookup)


@kernel
def _moments(
    counts: Floats,
    sizes: Floats,
    offsets: NDArray,
    levels: NDArray,
    strides: NDArray,
    hazards: bool,
    lookup: Floats,
    totals: Floats,
    out: Floats,
) -> None:
    for s in range(len(out)):
        span, stride = levels[s] * strides[s], strides[s]
        for block in range(offsets[s], offsets[s + 1], span):
            for start in range(block, block + stride):
                stratum = counts[start : start + span : stride]
                for k in range(len(totals)):
                    totals[k] = 0
                    for i in range(len(stratum)):
                        totals[k] += stratum[i, k]
                if hazards:
                    _add_hazards(stratum, totals, lookup, out[s])
                else:
                    _add_counts(
                        stratum, sizes[start : start + span : stride], totals, lookup, out[s]
                    )


def gain_test(
    counts: NDArray, offsets: NDArray, shapes: NDArray, member: int, hazards: bool, lookup: Floats
) -> tuple[Floats, Floats]:
    """For each stacked table, G less its null mean and the p-value, for the member at one position.

    `shapes` has each set's numbers of levels. With `hazards`, the columns are log-rank scores.
    """
    cells, out = counts.astype(np.float64), np.zeros((len(shapes), 3))
    layout = offsets, shapes[:, member].copy(), shapes[:, member + 1 :].prod(axis=1)
    _moments(cells, cells.sum(axis=1), *layout, hazards, lookup, np.empty(cells.shape[1]), out)
    g, mean, df = out.T
    df = np.maximum(df, 1)
    # The tail is a chi-square moved to the exact mean; it is stretched to fit, but never shrunk.
    statistic = df + (g - mean) / np.maximum(mean / df, 1)
    return g - mean, chdtrc(df, np.maximum(statistic, 0))

"""Whether one feature adds information within the categories of others, without shuffling.

The statistic is G, the likelihood ratio summed over strata, which is 2n times the gain in CE-drop.
Its mean under shuffles within strata is exact: the sum of each cell's expected deviance over that
cell's hypergeometric (or binomial) law. A plain chi-square would be too lenient in sparse tables,
where the mean is up to a third above the degrees of freedom.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ceda_core.stats.compiled import filler, inner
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


# The next two kernels add up each table's G, its mean and its degrees of freedom. A row of `layout`
# has a table's first row, its end, the member's number of levels, and the step between those.


@filler
def _count_moments(
    table: Floats, sizes: Floats, layout: NDArray, lookup: Floats, totals: Floats, out: Floats
) -> None:
    for s in range(len(out)):
        levels, step = layout[s, 2], layout[s, 3]
        for stratum in range((layout[s, 1] - layout[s, 0]) // levels):
            start = layout[s, 0] + stratum // step * step * levels + stratum % step
            own, n, rows, columns = range(start, start + levels * step, step), 0.0, 0, 0
            for i in own:
                n, rows = n + sizes[i], rows + (sizes[i] != 0)
            for k in range(len(totals)):
                totals[k] = total = _total(table, own, k)
                columns += total != 0
            if rows < 2 or columns < 2:
                continue
            out[s, 2] += (rows - 1) * (columns - 1)
            for i in own:
                for k in range(len(totals)):
                    seen, size, total = table[i, k], sizes[i], totals[k]
                    if size and total:
                        if seen:
                            out[s, 0] += 2 * seen * np.log(seen * n / (size * total))
                        out[s, 1] += _mean_deviance(size, total / n, n, lookup)


@filler
def _hazard_moments(table: Floats, layout: NDArray, lookup: Floats, out: Floats) -> None:
    """The first half of the columns has observed events, and the second expected ones."""
    periods = table.shape[1] // 2
    for s in range(len(out)):
        levels, step = layout[s, 2], layout[s, 3]
        for stratum in range((layout[s, 1] - layout[s, 0]) // levels):
            start = layout[s, 0] + stratum // step * step * levels + stratum % step
            own = range(start, start + levels * step, step)
            for k in range(periods):
                events, exposure = np.rint(_total(table, own, k)), _total(table, own, periods + k)
                rows = 0
                for i in own:
                    rows += table[i, periods + k] > 1e-9 * exposure
                if rows < 2 or not events:
                    continue
                out[s, 2] += rows - 1
                for i in own:
                    seen, share = table[i, k], table[i, periods + k] / exposure
                    if share > 1e-9:
                        if seen > 0.5:
                            out[s, 0] += 2 * seen * np.log(seen / (events * share))
                        out[s, 1] += _mean_deviance(events, share, np.float64(0), lookup)


@inner
def _total(table: Floats, rows: range, column: int) -> float:
    total = 0.0
    for i in rows:
        total += table[i, column]
    return total


def gain_test(
    counts: NDArray, offsets: NDArray, shapes: NDArray, member: int, hazards: bool, lookup: Floats
) -> tuple[Floats, Floats]:
    """For each stacked table, G less its null mean and the p-value, for the member at one position.

    `shapes` has each set's numbers of levels. With `hazards`, the columns are log-rank scores.
    """
    cells, out = counts.astype(np.float64), np.zeros((len(shapes), 3))
    step = shapes[:, member + 1 :].prod(axis=1)
    layout = np.column_stack([offsets[:-1], offsets[1:], shapes[:, member], step])
    if hazards:
        _hazard_moments(cells, layout, lookup, out)
    else:
        _count_moments(cells, cells.sum(axis=1), layout, lookup, np.empty(cells.shape[1]), out)
    g, mean, df = out.T
    df = np.maximum(df, 1)
    # The tail is a chi-square moved to the exact mean; it is stretched to fit, but never shrunk.
    statistic = df + (g - mean) / np.maximum(mean / df, 1)
    return g - mean, chdtrc(df, np.maximum(statistic, 0))

"""Where do all the groups that were tried lie, by size and risk, and how far would chance reach?"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.groups.categories import Groups, confirmed_groups
from ceda_core.analysis.groups.conditions import conditions_of
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.analysis.standardising import null_model
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.ranges import RangeCounter
from ceda_core.stats.counting.tables import Indices, Tables, WeightCounter, all_sets
from ceda_core.stats.inference.shuffles import scan
from ceda_core.stats.models.fitting import Fit

SIZES, RISKS = 110, 70
"""The picture's columns and rows."""


@dataclass(frozen=True, eq=False, repr=False)
class GroupsTried(Plotted):
    """Every group of a search, counted on a grid of size against risk.

    `table` has a row for each occupied place: its middle `n` and `risk`, and its `groups`. For a
    time to event or under adjustment, a risk is the overall one, moved by how far the group's
    events lie from those expected of it.
    """

    table: pd.DataFrame
    size_edges: Floats
    risk_edges: Floats
    counts: Indices
    """Risks × sizes."""
    band: pd.DataFrame
    """By `order` and `n`, about the `low` and `high` risks that no group passes by chance. It is
    empty under a design, where that depends on more than a group's size."""
    groups: Groups


@with_search_keywords
def groups_tried(cohort: Cohort, *, search: SearchOptions = DEFAULT_SEARCH) -> GroupsTried:
    """Place every group that the search tried by its size and risk, beside the band of chance.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        The number of groups at each size and risk. Its `plot` draws them.

    Example:
        >>> from ceda_core.examples import adults
        >>> tried = groups_tried(adults(), max_order=2)
        >>> bool(tried.table["groups"].sum() == tried.groups.tried)
        True
    """
    found = work.reuse(confirmed_groups, cohort, search=search)
    if not found.bars:
        raise CedaError("The published rules do not try every group. Choose the default rule.")
    if not found.tried:
        raise CedaError(str(found.note))
    cohort, model = searching.searchable(cohort), null_model(cohort)
    scores = np.column_stack([np.ones(cohort.n), model.at.residuals, model.at.weights])
    overall = found.overall.risk[0]
    places: list[Floats] = []

    def place(tables: Tables, _: Indices) -> Floats:
        n, excess, weight = tables.counts[tables.counts[:, 0] > searching.MIN_GROUP - 0.5].T
        step = excess / np.maximum(weight, 1e-12)
        return np.stack([n, model.likelihood.moved(overall, step)], dtype="f4")

    for order in range(1, found.max_order + 1):
        own = conditions_of(cohort, order)
        sample = searching.sample_of(own.cohort)
        counter = RangeCounter(WeightCounter(sample.codes, sample.levels, scores), own.ranges)
        places += scan(counter, all_sets(len(cohort.features), order), place)
    n, risk = np.hstack(places).astype(float)
    sizes = np.geomspace(searching.MIN_GROUP - 0.5, cohort.n + 0.5, SIZES + 1)
    counts, risks, _ = np.histogram2d(risk, n, (np.histogram_bin_edges(risk, RISKS), sizes))
    row, column = np.nonzero(counts)
    table = {
        "n": np.sqrt(sizes[:-1] * sizes[1:])[column],
        "risk": (risks[:-1] + risks[1:])[row] / 2,
        "groups": counts[row, column].astype(int),
    }
    band = _band(model, overall, sizes[:-1], () if cohort.response.sampling else found.bars)
    return GroupsTried(pd.DataFrame(table), sizes, risks, counts.astype(np.int64), band, found)


def _band(model: Fit, overall: float, sizes: Floats, bars: tuple[float, ...]) -> pd.DataFrame:
    """Where a group of average patients would reach each order's bar, found by halving."""
    likelihood, n = model.likelihood, len(model.at.weights)
    information, deviance = model.at.weights.mean(), partial(likelihood.deviance, overall)
    bar, size = (each.ravel() for each in np.meshgrid(bars, sizes, indexing="ij"))
    ends = {}
    for name, sign in ("low", -1), ("high", 1):
        inside, outside = np.zeros(len(size)), np.full(len(size), 1e4 * sign)
        for _ in range(40):
            step = (inside + outside) / 2
            g = size * deviance(step) + (n - size) * deviance(-step * size / (n - size))
            inside, outside = np.where(information * g < bar, (step, outside), (inside, step))
        ends[name] = likelihood.moved(overall, inside)
    return pd.DataFrame(
        {"order": np.repeat(range(1, len(bars) + 1), len(sizes)), "n": size, **ends}
    )

"""What can the data say about censoring? Never that it is independent of the event."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ceda_core.analysis import searching
from ceda_core.analysis.factors.ranking import Ranking, rank
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.responses.times import censoring
from ceda_core.responses.times.response import timed
from ceda_core.stats.counting.entropy import entropy
from ceda_core.stats.inference import overlap

RESPONSES = {
    "loss": censoring.loss_response,
    "status": censoring.status_response,
    "joint": censoring.joint_response,
}


@dataclass(frozen=True, eq=False, repr=False)
class CensoringTable(Plotted):
    """Patients by censoring time (rows) and event time (columns).

    One of the two is never seen, and is filled in as if they were independent. The table is
    therefore the product of its margins whatever the truth, and tests nothing.

    `rows` and `columns` give, for each occupied one, its `n`, its `rescaled_ce`, and the `overlap`
    of its simulated `alternative` and `null` rescaled CEs.
    """

    table: pd.DataFrame
    rows: pd.DataFrame
    columns: pd.DataFrame


def censoring_table(cohort: Cohort, seed: int = 0) -> CensoringTable:
    """Redistribute the censored over event times, and the events over censoring times.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        seed: Fixes the random draws.

    Returns:
        Patients by censoring time and event time. It tests nothing.

    Example:
        >>> from ceda_core.examples import simulated_memory_clinic
        >>> cohort = simulated_memory_clinic()
        >>> round(float(censoring_table(cohort).table.sum().sum()))
        903
    """
    searching.require_patients(cohort)
    event = timed(cohort.response)
    searching.require_plain_sample(cohort, "The table of censoring and event times")
    loss = censoring.loss_response(event)
    table = pd.DataFrame(loss.weights.T @ event.weights, [*loss.categories], [*event.categories])
    return CensoringTable(table, _entropies(table, seed), _entropies(table.T, seed))


def _entropies(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    table = table[table.sum(axis=1) > 1e-9]
    counts = table.to_numpy()
    totals = counts.sum(axis=0)
    whole = float(entropy(totals)) or np.nan
    tests = [overlap.simulate(row, totals, seed) for row in counts]
    figures = {
        "n": counts.sum(axis=1),
        "rescaled_ce": entropy(counts) / whole,
        "overlap": [test.error for test in tests],
        "alternative": [test.alternative / whole for test in tests],
        "null": [test.null / whole for test in tests],
    }
    return pd.DataFrame(figures, table.index)


def rank_censoring(
    cohort: Cohort, response: str = "loss", max_order: int | None = None, seed: int = 0
) -> Ranking:
    """Rank feature sets against censoring, in place of the event.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        response: "loss" (the time to censoring before the horizon), "status" (censored or not) or
            "joint" (the bins of event time and of censoring time together).
        max_order: The most features in a set, from 1 to 3. None takes the highest order that is
            quick.
        seed: Fixes the random draws.

    Returns:
        As from `rank`.

    Example:
        >>> from ceda_core.examples import simulated_memory_clinic
        >>> cohort = simulated_memory_clinic()
        >>> len(rank_censoring(cohort, max_order=1).table)
        4
    """
    if response not in RESPONSES:
        raise CedaError(f"response must be one of {', '.join(RESPONSES)}, not {response!r}.")
    searching.require_patients(cohort)
    if response == "joint":
        searching.require_unadjusted(cohort, "A ranking against both times together")
        searching.require_plain_sample(cohort, "A ranking against both times together")
    swapped = RESPONSES[response](timed(cohort.response))
    return rank(replace(cohort, response=swapped), max_order, seed=seed)

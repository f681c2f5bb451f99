"""When did follow-up end, and where does a censored patient's weight go?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis import searching
from ceda_core.analysis.survival.curves import round_times
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.responses.times.censoring import lost_early
from ceda_core.responses.times.response import TimeResponse, timed
from ceda_core.stats.survival import CENSORED, COMPETING, EVENT

ENDS = {EVENT: "event", COMPETING: "competing", CENSORED: "censored"}
BARS = 50
EXAMPLES = 12


@dataclass(frozen=True, eq=False, repr=False)
class FollowUp(Plotted):
    """How follow-up ended."""

    table: pd.DataFrame
    """A histogram: `start`, `end` (included), and the counts `event`, `competing`, `censored`."""
    examples: pd.DataFrame
    """A few patients in order of time: `time`, and how follow-up `ended`."""
    weights: pd.DataFrame
    """Those patients' weights, with a column for each category of the response."""
    lost: int
    """How many were censored before the horizon."""
    median: float
    """The median follow-up by reverse Kaplan-Meier; NaN if it is not reached."""
    response: TimeResponse


def follow_up(cohort: Cohort) -> FollowUp:
    """Count the ends of follow-up over time, and pick patients who show the redistribution.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.

    Returns:
        A histogram of how follow-up ended, and a few patients' weights.

    Example:
        >>> from ceda_core.examples import simulated_memory_clinic
        >>> cohort = simulated_memory_clinic()
        >>> list(follow_up(cohort).table)
        ['start', 'end', 'event', 'competing', 'censored']
    """
    searching.require_patients(cohort)
    response = timed(cohort.response)
    lost = lost_early(response)
    rows = _examples(response, lost)
    ended = [ENDS[status] for status in response.status[rows]]
    return FollowUp(
        table=_histogram(response),
        examples=pd.DataFrame({"time": response.time[rows], "ended": ended}),
        weights=pd.DataFrame(response.weights[rows], columns=[*response.categories]),
        lost=int(lost.sum()),
        median=response.median_follow_up,
        response=response,
    )


def _histogram(response: TimeResponse) -> pd.DataFrame:
    time = response.time
    # Steps of half a day would make whole days a comb.
    starts = round_times(time.max(), BARS if (time % 1).any() else int(min(BARS, time.max() + 1)))
    step = starts[1] if len(starts) > 1 else 1.0
    starts = starts[starts < max(time.max(), step / 2)]
    bar = np.maximum(np.searchsorted(starts, time, "left") - 1, 0)
    counts = {
        name: np.bincount(bar[response.status == status], minlength=len(starts))
        for status, name in ENDS.items()
    }
    return pd.DataFrame({"start": starts, "end": starts + step, **counts})


def _examples(response: TimeResponse, lost: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Censored patients spread over time, and one whose outcome is known in each category."""
    order = np.lexsort((response.status == CENSORED, response.time))
    censored, known = order[lost[order]], order[~lost[order]]
    censored = censored[np.unique(response.time[censored], return_index=True)[1]]
    spread = np.linspace(0, len(censored) - 1, min(EXAMPLES, len(censored))).round().astype(int)
    category = response.weights.argmax(axis=1)[known]
    middles = [np.flatnonzero(category == k) for k in np.unique(category)]
    chosen = [*censored[spread], *(known[each[len(each) // 2]] for each in middles)]
    return order[np.isin(order, chosen)]

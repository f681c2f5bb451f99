"""A response that is the time until an event."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.response import Response
from ceda_core.errors import CedaError
from ceda_core.stats import survival
from ceda_core.stats.risk import Risks


@dataclass(frozen=True, eq=False)
class TimeResponse(Response):
    """Times, censored for some patients, whose weight is redistributed to the right.

    The categories are the event in each time bin, then a competing event if the cohort has any,
    then "later than the horizon".
    """

    label: str
    columns: tuple[str, ...]
    time: NDArray[np.float64]
    status: NDArray[np.uint8]
    """`survival.CENSORED`, `survival.EVENT` or `survival.COMPETING`."""
    cuts: tuple[float, ...]
    """The upper edge of each time bin. The last is the horizon."""
    unit: str = ""
    event_name: str = "the event"
    competing: bool = False
    """Whether the whole cohort has competing events, so that sub-collections share categories."""

    @property
    def horizon(self) -> float:
        """The time at which risk is read."""
        return self.cuts[-1]

    def when(self, time: float) -> str:
        """A time in words: "180 days"."""
        return f"{time:,.10g} {self.unit}" if self.unit else f"time {time:,.10g}"

    @property
    def categories(self) -> tuple[str, ...]:
        unit = f" {self.unit}" if self.unit else ""
        edges = [f"{cut:,.10g}" for cut in self.cuts]
        names = [f"Up to {edges[0]}{unit}"]
        names += [f"Over {a} to {b}{unit}" for a, b in pairwise(edges)]
        if self.competing:
            names.append(f"Competing event by {edges[-1]}{unit}")
        return (*names, f"Later than {edges[-1]}{unit}")

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        return survival.redistribute(self.time, self.status, self.cuts, competing=self.competing)

    @property
    def adverse(self) -> NDArray[np.bool_]:
        return np.arange(len(self.categories)) < len(self.cuts)

    @property
    def risk_label(self) -> str:
        return f"{self.event_name} by {self.when(self.horizon)}"

    @property
    def events(self) -> NDArray[np.bool_]:
        return (self.status == survival.EVENT) & (self.time <= self.horizon)

    @property
    def ends(self) -> list[int]:
        """How many were censored, had the event and had a competing one, at any time."""
        return np.bincount(self.status, minlength=3).tolist()

    @cached_property
    def median_follow_up(self) -> float:
        """By reverse Kaplan-Meier, so that early events do not shorten it; NaN if not reached."""
        return survival.curve(*survival.reverse(self.time, self.status)).median()

    def about(self, time: float) -> str:
        """An estimated time in words, to three digits or to a whole unit."""
        return self.when(round(time) if time >= 100 else float(f"{time:.3g}"))

    @cached_property
    def _by_time(self) -> NDArray[np.intp]:
        return np.argsort(self.time, kind="stable")

    def risks(self, group: NDArray[np.integer], size: int) -> Risks:
        order = self._by_time[group[self._by_time] >= 0]
        return survival.risks(
            self.time[order], self.status[order], group[order], size, self.horizon
        )

    def take(self, rows: NDArray[np.integer]) -> Self:
        return replace(self, time=self.time[rows], status=self.status[rows])

    @property
    def reaches_horizon(self) -> bool:
        """Whether follow-up lasts long enough to say how the patients fall among the categories."""
        last = self.time.max()
        return last >= self.horizon or survival.CENSORED not in self.status[self.time == last]

    def problem(self) -> str | None:
        n, horizon = len(self.time), self.when(self.horizon)
        if not self.events.any():
            return (
                f"None of the {n:,} patients here had {self.event_name} by {horizon}, "
                "so there is nothing to explain."
            )
        if not self.reaches_horizon:
            return (
                f"None of the {n:,} patients here was followed to {horizon} (the longest "
                f"follow-up ends at {self.when(self.time.max())}). Choose an earlier horizon."
            )
        if np.count_nonzero(self.weights.sum(axis=0) > 1e-9) < 2:
            return f"All {n:,} patients here fall in one time bin. Choose earlier cut points."
        return None

    def content(self) -> tuple[object, ...]:
        words = self.label, self.columns, self.unit, self.event_name
        return *words, self.time, self.status, self.cuts, self.competing


def timed(response: Response) -> TimeResponse:
    """The response, for an analysis that only times can have."""
    if not isinstance(response, TimeResponse):
        raise CedaError(
            "This needs a time-to-event response. Choose a follow-up time and a status first."
        )
    return response

"""A response that is the time until an event."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.feature import Feature
from ceda_core.columns.leaks import Endpoint
from ceda_core.errors import CedaError
from ceda_core.recipe import ResponseChoice
from ceda_core.responses.base import Response, Tally
from ceda_core.responses.classes import Classes
from ceda_core.stats import survival
from ceda_core.stats.counting.sample import WeightSample
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.design import curves
from ceda_core.stats.inference.evidence import TimeEvidence
from ceda_core.stats.inference.risk import Risks
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fitter, fit
from ceda_core.stats.models.likelihoods import Hazards, Likelihood
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.models.risks import CumulativeRisks, RiskModel
from ceda_core.stats.survival import Floats
from ceda_core.text import capitalised, count, counted, defined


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

    scale = "hazard"
    model_name = "Cox"
    has_time = True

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
        counts = self.sampling.weights if self.sampling else None
        return survival.redistribute(
            self.time, self.status, self.cuts, competing=self.competing, counts=counts
        )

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
        return survival.curve(*survival.reverse(self.time, self.status), self.counts).median()

    def about(self, time: float) -> str:
        """An estimated time in words, to three digits or to a whole unit."""
        return self.when(round(time) if time >= 100 else float(f"{time:.3g}"))

    @cached_property
    def _by_time(self) -> NDArray[np.intp]:
        return np.argsort(self.time, kind="stable")

    def risks(self, group: NDArray[np.integer], size: int) -> Risks:
        if self.sampling:
            return curves.risks(self.sampling, self.time, self.status, group, size, self.horizon)
        order = self._by_time[group[self._by_time] >= 0]
        return survival.risks(
            self.time[order], self.status[order], group[order], size, self.horizon
        )

    def take(self, rows: NDArray[np.integer]) -> Self:
        return replace(
            self, time=self.time[rows], status=self.status[rows], sampling=self.sampling_of(rows)
        )

    @property
    def is_complete(self) -> bool:
        last = self.time.max()
        return last >= self.horizon or survival.CENSORED not in self.status[self.time == last]

    def problem(self) -> str | None:
        n, horizon = len(self.time), self.when(self.horizon)
        if n == 1:
            return "There is only one patient here, so there is nothing to explain."
        if not self.events.any():
            return (
                f"None of the {n:,} patients here had {self.event_name} by {horizon}, "
                "so there is nothing to explain."
            )
        if not self.is_complete:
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

    def tabulate(self, category: NDArray[np.intp], size: int) -> NDArray:
        weights = self.weights.T * self.counts if self.sampling else self.weights.T
        return np.column_stack([np.bincount(category, w, size) for w in weights])

    def sample(self, codes: NDArray[np.uint8], levels: Indices) -> WeightSample:
        return WeightSample(codes, levels, self.weights)

    def evidence(self, codes: NDArray[np.uint8], levels: Indices) -> TimeEvidence:
        scores = survival.logrank_scores(
            self.time, self.status, self.cuts, competing=self.competing
        )
        return TimeEvidence(self.sample(codes, levels), scores)

    def likelihood(self, *, all_follow_up: bool = False) -> Hazards:
        events = self.status == survival.EVENT if all_follow_up else self.events
        return Hazards(self.time, events, self.sampling)

    def competing_stages(self) -> list[tuple[Indices, Likelihood]]:
        other = (self.status == survival.COMPETING) & (self.time <= self.horizon)
        return (
            [(np.arange(len(other)), Hazards(self.time, other, self.sampling))]
            if other.any()
            else []
        )

    def risk_model(
        self, matrix: ModelMatrix, ridge: Floats | float = FAINT_RIDGE, fitter: Fitter = fit
    ) -> RiskModel:
        likelihoods, times = [self.likelihood()], np.array([self.horizon])
        if (other := (self.status == survival.COMPETING) & (self.time <= self.horizon)).any():
            likelihoods.append(Hazards(self.time, other, self.sampling))
            # The two hazards keep their ratio within each of these steps.
            steps = np.quantile(self.time[other | self.events], np.linspace(0, 1, 13)[1:-1])
            times = np.append(steps, times)
        return CumulativeRisks([fitter(matrix, each, ridge=ridge) for each in likelihoods], times)

    @property
    def model_notes(self) -> list[str]:
        notes = ["The model uses all follow-up, also after the horizon."]
        if survival.COMPETING in self.status:
            notes.append("A competing event ends the time at risk: ratios are cause-specific.")
        return notes

    @property
    def error_notes(self) -> list[str]:
        untested = "Proportional hazards are not tested under a design."
        return [*super().error_notes, untested] if self.sampling else []

    def outcomes(self) -> tuple[Floats, Floats]:
        staying = survival.curve(*survival.reverse(self.time, self.status), self.counts)
        just_before = np.nextafter(np.minimum(self.time, self.horizon), -np.inf)
        known = (self.status != survival.CENSORED) | (self.time >= self.horizon)
        return self.events.astype(float), known / staying.at(staying.survival, just_before, 1)

    @property
    def observed(self) -> Feature:
        unknown = (self.status == survival.CENSORED) & (self.time < self.horizon)
        codes = np.where(unknown, len(self.categories), self.weights.argmax(axis=1))
        levels = (*self.categories, f"Follow-up ended before {self.when(self.horizon)}")
        return Feature("outcome", self.label, levels, codes.astype(np.uint8))

    @property
    def well(self) -> NDArray[np.intp]:
        return np.array([len(self.categories) - 1])

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.columns, self.status, self.status == survival.EVENT, self.time)

    def classes(self, expected: Feature | None = None) -> Classes:
        if expected is not None:
            return self._against(expected)
        # After a competing event the event can no longer happen, so that patient's class is known.
        known = self.events | (self.time >= self.horizon) | (self.status == survival.COMPETING)
        when = self.when(self.horizon)
        return Classes(
            (capitalised(self.risk_label), f"No {self.risk_label.removeprefix('the ')}"),
            np.flatnonzero(known),
            self.events[known],
            left_out=((int((~known).sum()), f"follow-up ended before {when} without the event"),),
        )

    def _against(self, expected: Feature) -> Classes:
        label, values = expected.label, expected.values
        if values is None:
            raise CedaError(f"{label} must hold numbers, in the unit of the follow-up time.")
        blank, short = np.isnan(values), (self.time < values) & (self.status == survival.EVENT)
        known = (self.time >= values) | short
        return Classes(
            ("Shorter survival than expected", "Survival at least as expected"),
            np.flatnonzero(known),
            short[known],
            left_out=(
                (int(blank.sum()), f"{label} is missing"),
                (int((~known & ~blank).sum()), f"follow-up ended before {label} was reached"),
            ),
        )

    def frozen(self, choice: ResponseChoice) -> ResponseChoice:
        return choice.model_copy(update={"cuts": self.cuts})

    def matched(self, other: Response) -> Response:
        if not isinstance(other, TimeResponse):
            raise self._unlike(other)
        if self.unit and other.unit and self.unit != other.unit:
            raise CedaError(f"Time is in {self.unit} in one file and {other.unit} in the other.")
        return replace(other, cuts=self.cuts)

    @property
    def tallies(self) -> list[Tally]:
        censored, events, competing = self.ends
        in_time, median = self.events.sum(), self.median_follow_up
        by_horizon = f" ({count(in_time)} by the horizon)" if in_time < events else ""
        length = self.about(median) if defined(median) else "not reached"
        return [
            Tally.of(events, "event", by_horizon),
            *([Tally.of(competing, "competing event")] if self.competing else []),
            Tally("", count(censored), " censored"),
            Tally("Median follow-up: ", length, hint="By reverse Kaplan-Meier"),
        ]

    @property
    def methods(self) -> str:
        estimate = "Aalen-Johansen" if self.competing else "Kaplan-Meier"
        test = "" if self.sampling else " findings also needed a log-rank test,"
        return (
            f"The response was the time to {self.event_name}, in bins up to "
            f"{self.when(self.horizon)}. Censored patients' weight was redistributed to the right,"
            f"{test} and risks are {estimate} estimates. Where "
            f"censoring left fewer than {survival.LEAST_AT_RISK} at risk, a lower bound is given."
        )

    def basis(self, events: int) -> str:
        early = ((self.status == survival.CENSORED) & (self.time < self.horizon)).any()
        allowing = " It allows for follow-up that ended early." if early else ""
        return f"from {counted(events, 'event')} by then.{allowing}"

    @property
    def cautions(self) -> dict[str, str]:
        return {
            "Later events": f"Risks stop at {self.when(self.horizon)}. They assume that patients "
            "whose follow-up ended sooner fared like similar patients who stayed."
        }

    @property
    def own_cuts(self) -> dict[str, tuple[float, ...]]:
        return {f"Time ({self.unit})" if self.unit else "Time": self.cuts}

    @property
    def cuts_note(self) -> str:
        return "A time at a cut point is in the bin below it, and the last is the horizon."

    @property
    def figures(self) -> tuple[Literal["curves"], ...]:
        return ("curves",)


def timed(response: Response) -> TimeResponse:
    """The response, for an analysis that only times can have."""
    if not isinstance(response, TimeResponse):
        raise CedaError(
            "This needs a time-to-event response. Choose a follow-up time and a status first."
        )
    return response

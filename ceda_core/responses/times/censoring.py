"""Responses that are about censoring, made from a time-to-event response."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.errors import CedaError
from ceda_core.responses.categories.response import CategoryResponse
from ceda_core.responses.times.cuts import default_cuts
from ceda_core.responses.times.response import TimeResponse
from ceda_core.stats import survival


def lost_early(response: TimeResponse) -> NDArray[np.bool_]:
    """Who was censored before the horizon. Only their weights rest on an assumption."""
    return (response.status == survival.CENSORED) & (response.time < response.horizon)


def require_loss(response: TimeResponse) -> NDArray[np.bool_]:
    """`lost_early`, for an analysis that has nothing to say without such patients."""
    lost = lost_early(response)
    if not lost.any():
        raise CedaError(
            f"Nobody here was censored before {response.when(response.horizon)}, so every outcome "
            "up to then is known, and censoring cannot have changed the findings."
        )
    return lost


def status_response(response: TimeResponse) -> CategoryResponse:
    """Censored or not, at any time."""
    codes = (response.status == survival.CENSORED).astype(np.uint8)
    names = ("Event seen", "Censored")
    plain = CategoryResponse(
        "censoring status", response.columns, names, codes, (False, True), "censoring"
    )
    return replace(plain, sampling=response.sampling)


def loss_response(response: TimeResponse) -> TimeResponse:
    """The roles swapped: the time until censoring, up to the horizon, which an event hides."""
    status = require_loss(response).astype(np.uint8)
    return replace(
        response,
        label="Time to loss to follow-up",
        time=survival.reverse(response.time, response.status)[0],
        status=status,
        cuts=default_cuts(response.time, status, response.horizon),
        event_name="loss to follow-up",
        competing=False,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class JointResponse(TimeResponse):
    """The pair of an event-time bin and a censoring-time bin, for ranking.

    Its `status` takes early loss as a competing event. The log-rank check of a ranking then lets
    through what changes either time.
    """

    event: TimeResponse
    loss: TimeResponse

    @property
    def categories(self) -> tuple[str, ...]:
        pairs = product(self.event.categories, self.loss.categories)
        return tuple(f"Event: {event}; censoring: {loss}" for event, loss in pairs)

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        pairs = self.event.weights[:, :, None] * self.loss.weights[:, None, :]
        return pairs.reshape(len(pairs), -1)

    @property
    def adverse(self) -> NDArray[np.bool_]:
        return np.repeat(self.event.adverse, len(self.loss.categories))

    def take(self, rows: NDArray[np.integer]) -> Self:
        return replace(super().take(rows), event=self.event.take(rows), loss=self.loss.take(rows))

    def problem(self) -> str | None:
        return self.event.problem()

    def content(self) -> tuple[object, ...]:
        return *self.event.content(), *self.loss.content()


def joint_response(response: TimeResponse) -> JointResponse:
    """Event time and censoring time together."""
    return JointResponse(
        label="Event time × censoring time",
        columns=response.columns,
        time=response.time,
        status=np.where(lost_early(response), survival.COMPETING, response.status).astype(np.uint8),
        cuts=response.cuts,
        unit=response.unit,
        event_name=response.event_name,
        competing=True,
        event=response,
        loss=loss_response(response),
    )

"""A response that is the time until an event."""

from ceda_core.responses.answers import MAX_VALUES
from ceda_core.responses.times.response import TimeResponse, timed
from ceda_core.responses.times.status_choice import status_meanings

__all__ = ["MAX_VALUES", "TimeResponse", "status_meanings", "timed"]

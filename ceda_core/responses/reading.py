"""From what the user asks for to a response of the right kind."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, Meanings, Recipe, ResponseChoice, TimeToEvent
from ceda_core.responses.base import Response
from ceda_core.responses.categories.building import category_response
from ceda_core.responses.times.building import as_times, time_response
from ceda_core.responses.times.status_choice import discharges
from ceda_core.responses.times.stays import is_stay, looks_like_stays

__all__ = [
    "as_names",
    "as_times",
    "discharges",
    "is_stay",
    "looks_like_stays",
    "read_response",
    "response_choice",
]


def read_response(patients: Patients, recipe: Recipe) -> tuple[Patients, Response]:
    """The patients whose response is known, and that response."""
    if isinstance(recipe.response, TimeToEvent):
        return time_response(patients, recipe.response, recipe)
    assert recipe.response is not None
    return category_response(patients, recipe.response, recipe)


def response_choice(
    response: Any,
    reference: Any,
    said: Mapping[str, Any],
    *,
    worse: Any = None,
    follow_up: bool = True,
) -> ResponseChoice:
    """The arguments of `prepare` as a recipe's response. `said` has values by their meaning."""
    if isinstance(response, TimeToEvent):
        if said:
            raise CedaError("Give the meanings of a status's values in the `TimeToEvent` itself.")
        if reference is not None:
            raise CedaError("A time-to-event response has no reference: give its `event` values.")
        if worse is not None or not follow_up:
            raise CedaError("`worse` and `follow_up` are for a response that is a column's name.")
        return response
    columns = as_names(response)
    if np.isscalar(reference):
        reference = (reference,) * len(columns)
    ends: Any = dict.fromkeys(columns, worse) if isinstance(worse, str) else worse or {}
    return Categories(
        columns=columns,
        reference=reference,
        meanings=_meanings(columns, said),
        worse=ends,
        follow_up=None if follow_up else False,
    )


def as_names(given: Any) -> tuple[str, ...]:
    """One column's name or several, as a tuple of texts."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if several else (str(given),)


def _meanings(columns: tuple[str, ...], said: Mapping[str, Any]) -> dict[str, Meanings]:
    by_column: dict[str, dict[str, Any]] = {}
    for meaning, values in said.items():
        each = values if isinstance(values, Mapping) else dict.fromkeys(columns, values)
        for name, own in each.items():
            by_column.setdefault(str(name), {})[meaning] = own
    return {name: Meanings(**own) for name, own in by_column.items()}

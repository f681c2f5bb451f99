"""Controls that offer a list."""

from collections.abc import Iterable, Mapping
from typing import Any

import dash_mantine_components as dmc
from dash.development.base_component import Component

LISTED = 300
"""The entries that a list shows at once. Typing finds the others."""


def compact(options: Iterable[dict[str, Any]]) -> list[Any]:
    """Entries for a list. Past the first, a name stands for itself, at a fifth of the size."""
    return [
        each["value"]
        if at >= LISTED and "value" in each and each["value"] == each["label"]
        else each
        for at, each in enumerate(options)
    ]


def entries(labels: Mapping[Any, str]) -> list[Any]:
    """Each value's label, as the `data` of a Mantine control."""
    return compact({"value": str(value), "label": label} for value, label in labels.items())


def select(
    id: Any, label: str | None, labels: Mapping[Any, str], value: str | None, **props: Any
) -> Component:
    """A small list, of which one entry stays chosen."""
    props = {"size": "xs", "allowDeselect": False, **props}
    return dmc.Select(id=id, label=label, data=entries(labels), value=value, **props)


def segments(id: str, labels: Mapping[Any, str]) -> Component:
    """A few entries side by side, of which the first is chosen."""
    data = entries(labels)
    return dmc.SegmentedControl(id=id, data=data, value=data[0]["value"], size="xs")

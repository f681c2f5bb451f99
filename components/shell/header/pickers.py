"""The two kinds of control in the header bar."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash.development.base_component import Component

from components.kit.selects import compact


def option(value: str, label: str, detail: str = "") -> dict[str, str]:
    """An entry in a picker's list. The `detail` stands beside it there."""
    return {"value": value, "label": label, "detail": detail}


def _shared(options: Sequence[Any]) -> dict[str, Any]:
    return {
        "data": compact(options),
        "disabled": not options,
        "size": "xs",
        "renderOption": {"function": "pickerOption"},
        "nothingFoundMessage": "Nothing matches",
        "maxDropdownHeight": 380,
        "comboboxProps": {
            "width": "max-content",
            "position": "bottom-start",
            "shadow": "md",
        },
    }


def pick_one(
    id: str, label: str, options: Sequence[Any], value: str | None, **props: Any
) -> Component:
    """A choice of one option. It is disabled if there are none."""
    return dmc.Select(
        id=id, label=label, value=value, allowDeselect=False, **_shared(options), **props
    )


def pick_several(
    id: str, label: str, options: Sequence[Any], values: Sequence[str], placeholder: str
) -> Component:
    """A searchable choice of any number of options. It is disabled if there are none."""
    return dmc.MultiSelect(
        id=id,
        label=label,
        value=list(values),
        placeholder="" if values else placeholder,
        searchable=True,
        **_shared(options),
    )

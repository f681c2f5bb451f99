"""The answers to a column's questions, as fields of its choice in the recipe."""

from typing import Any

from ceda_core.columns.column import Note
from ceda_core.columns.evidence.units import UNNAMED, is_time
from ceda_core.recipe import Kind

FIELDS = {
    "day_first": "day_first",
    "swap_dates": "swap_dates",
    "unit": "unit",
    "missing": "missing",
    "implausible": "missing",
}
"""The field of a column's choice that settles each kind of question."""


def answers_to(note: Note, kind: Kind, missing: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """The fields that each answer sets, by its label. `missing` are the column's missing codes."""
    codes = (*missing, *note.values)
    match note.ask:
        case "day_first":
            return {"Day first": {"day_first": True}, "Month first": {"day_first": False}}
        case "swap_dates":
            return {
                "Yes, exchange their day and month": {"swap_dates": True},
                "No, they are right": {"swap_dates": False},
            }
        case "missing" | "implausible" if len(note.values) == 1:
            return {"It means missing": {"missing": codes}, "It is real": {"missing": missing}}
        case "missing" | "implausible":
            real = "Keep them, in the highest bin" if len(note.values) > 3 else "They are real"
            return {"They mean missing": {"missing": codes}, real: {"missing": missing}}
        case "unit" if is_time(note.values[0]):
            units = dict.fromkeys(("years", "months", "weeks", "days", *note.values))
            return {unit.capitalize(): {"unit": unit} for unit in units}
        case "unit":
            unit = note.values[0]
            return {
                f"In {unit} too": {"unit": unit},
                f"In another unit: read those in {unit} as missing": {"unit": UNNAMED},
            }
        case "kind" if kind == "number":
            return {
                "They are negative": {"kind": "number"},
                "They mean missing": {"missing": codes},
            }
        case "kind":
            return {
                "They are negative": {"kind": "number"},
                "They are categories": {"kind": "category"},
            }
    return {}

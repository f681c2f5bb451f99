"""Distinct, recognisable names for columns."""

import unicodedata
from collections.abc import Iterable, Sequence

from ceda_core.cells import INVISIBLE


def tidy(name: str) -> str:
    """A name on one line, without stray spaces or invisible characters."""
    return " ".join(unicodedata.normalize("NFC", name).translate(INVISIBLE).split())


def distinct_names(given: Sequence[str]) -> tuple[list[str], list[str]]:
    """Name unnamed columns by position and number repeated names. Returns names and notes."""
    wanted = [tidy(name) for name in given]
    taken = set(wanted)
    names: dict[str, None] = {}
    made = []
    for position, name in enumerate(wanted, start=1):
        if not name or name in names:
            stem = name = name or f"Column {position}"
            copy = 1
            while name in taken:
                copy += 1
                name = f"{stem} ({copy})"
            taken.add(name)
            made.append(f"“{name}”")
        names[name] = None
    notes = [f"Columns with no name, or a repeated one, were named {listed(made)}."] if made else []
    return list(names), notes


def listed(items: Sequence[str], most: int = 5) -> str:
    """The first few items, for a note."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def row_list(numbers: Iterable[int]) -> str:
    """Some row numbers, for a note: "row 3" or "rows 3, 4"."""
    shown = [str(number) for number in numbers]
    return f"row{'s' if len(shown) > 1 else ''} {listed(shown)}"

"""Lengths of time that are typed in two parts: "6:17", and a pregnancy of "38+4"."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.column import Column
from ceda_core.columns.numbers import Typed

_CLOCK = re.compile(
    r"(?P<minus>-)?(?:(?P<days>\d+) days?,? )?(?P<hours>\d+) ?[:h] ?(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?)| ?h| ?min| ?m)?"
)
_WEEKS = re.compile(
    r"(?P<weeks>[1-4]\d) ?(?:[^\W\d]+\.? ?\+?|\+| (?=\d/7)|,? ?(?=\d ?d)) ?(?P<days>[0-6])"
    r"(?:/7)?(?: ?[^\W\d]+)?"
)


def with_durations(raw: Column, typed: Typed, texts: NDArray, many: bool) -> tuple[Column, Typed]:
    """Read such texts as hours or as weeks. Unless there are `many`, they may be categories."""
    unread = np.flatnonzero(np.isnan(typed.numbers)).tolist()
    clocks = {at: found for at in unread if (found := _CLOCK.fullmatch(texts[at]))}
    weeks = {at: found for at in unread if (found := _WEEKS.fullmatch(texts[at]))}
    numbers, plain = typed.numbers.copy(), typed.numbers[np.isfinite(typed.numbers)]
    exact = any(found["seconds"] for found in clocks.values())
    # Titres are all 1:20, 1:40 and so on. Beside bare numbers, the unit would be a guess.
    varied = len({found["hours"] for found in clocks.values()}) > 1
    if (exact or (many and varied)) and len(clocks) > 4 * np.count_nonzero(plain):
        numbers[numbers != 0] = np.nan
        numbers[list(clocks)] = [_hours(found) for found in clocks.values()]
        raw = raw.noting(f"Times such as {texts[next(iter(clocks))]} are read as numbers of hours.")
    elif many and len(weeks) > 2 and _are_weeks(weeks, plain):
        numbers[list(weeks)] = [int(w["weeks"]) + int(w["days"]) / 7 for w in weeks.values()]
        raw = raw.noting(f"Values such as {texts[next(iter(weeks))]} are read as weeks and days.")
    else:
        return raw, typed
    return raw, replace(typed, numbers=numbers.round(4), padded=np.zeros(len(texts), bool))


def _are_weeks(found: dict[int, re.Match[str]], plain: NDArray) -> bool:
    """Whether the texts are no codes such as 12A3: they have a plus, or a word for weeks."""
    marked = all(
        re.search(r"\+|/7|\d ?(w|s|нед|周|週)", f[0], re.IGNORECASE) for f in found.values()
    )
    return marked and (not len(plain) or bool(10 <= np.median(plain) <= 45))


def _hours(found: re.Match[str]) -> float:
    days, hours, minutes, seconds = (
        float(found[part] or 0) for part in ("days", "hours", "minutes", "seconds")
    )
    return (-1 if found["minus"] else 1) * (24 * days + hours + minutes / 60 + seconds / 3600)

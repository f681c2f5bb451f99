"""Ranges such as 3-5, which a spreadsheet has turned into dates."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ceda_core.cells import is_no_number
from ceda_core.columns.dates import MONTHS

MOST_RANGES = 20
_RANGE = re.compile(r"(\d{1,3})(?: ?[-–] ?(\d{1,3}))?")
_OPEN = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?\+")
_STORED = re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?: 00:00:00)?")
_SHOWN = re.compile(r"(\d\d?)[-. ]+([^\W\d]{3,4})\.?|([^\W\d]{3,4})[-. ]+(\d\d)")
_NAMES = {name: at for at, name in enumerate(MONTHS, 1)} | {
    **{"ene": 1, "janv": 1, "févr": 2, "mär": 3, "mrz": 3, "mars": 3, "abr": 4, "avr": 4, "mai": 5},
    **{"juin": 6, "juil": 7, "ago": 8, "août": 8, "sept": 9, "okt": 10, "dez": 12, "dic": 12},
}

Span = tuple[int, int]


def restored(texts: Sequence[str]) -> dict[str, str]:
    """The range behind each date among a column's few distinct texts; empty if they are dates.

    >>> restored(["0-2", "2023-03-05", "8-Jun", "Oct-14", "15-17"])
    {'2023-03-05': '3-5', '8-Jun': '6-8', 'Oct-14': '10-14'}
    """
    if len(texts) > MOST_RANGES:
        return {}
    readings = {text: found for text in texts if (found := _readings(text))}
    others = [text for text in texts if text not in readings and not is_no_number(text)]
    if not readings or not all(_RANGE.fullmatch(text) or _OPEN.fullmatch(text) for text in others):
        return {}
    taken = [(int(m[1]), int(m[2] or m[1])) for m in map(_RANGE.fullmatch, others) if m]
    spans = {}
    for text in sorted(readings, key=lambda text: len(readings[text])):
        free = [
            s for s in readings[text] if all(s == t or s[0] >= t[1] or s[1] <= t[0] for t in taken)
        ]
        if not free:
            return {}
        spans[text] = free[0]
        taken.append(free[0])
    ordered = sorted(set(taken))
    adjoin = sum(after[0] - before[1] in (0, 1) for before, after in pairwise(ordered))
    if not (adjoin >= 1 if others else adjoin == len(ordered) - 1 >= 2):
        return {}
    return {text: "{}-{}".format(*spans[text]) for text in readings}


def _readings(text: str) -> list[Span]:
    """The ranges that a spreadsheet would turn into this date."""
    if found := _STORED.fullmatch(text):
        month, day = int(found["month"]), int(found["day"])
        # 10-14 may become October 2014, which is stored as the first of that month.
        pairs = [(min(month, day), max(month, day))]
        pairs += [(month, int(found["year"]) % 100)] * (day == 1)
        # In the first of a late month, the year is the likelier end.
        pairs.sort(key=lambda pair: pair[0] == 1 and month > 9)
    elif (found := _SHOWN.fullmatch(text)) and (name := (found[2] or found[3]).lower()) in _NAMES:
        ends = _NAMES[name], int(found[1] or found[4])
        pairs = [(min(ends), max(ends))]
    else:
        return []
    return [(low, high) for low, high in pairs if low < high]

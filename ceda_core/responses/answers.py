"""What the values of an outcome evidently are: a yes, a no, a further category or a stray."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ceda_core.cells import MISSING_WORDS, UNKNOWN_ANSWERS, as_number
from ceda_core.columns import vocabulary
from ceda_core.columns.levels import Levels
from ceda_core.columns.numbers import is_missing_code
from ceda_core.columns.values import FEW

MAX_VALUES = 3 * FEW


Side = Literal["yes", "no", "category", "stray", "unclear"]

_PLACEHOLDER = re.compile(r"\[\D*\]|\(\D*\)|<\D*>|\.[a-z]|n/[a-z]|[^\w+]+")
_SYSTEM_CODE = re.compile(r"[A-Z]{2,5}|[A-Z]+(_[A-Z]+)+|-?\d+")
_GRADE = re.compile(r"\+\+|\d ?(\+|or more|[-–] ?\d)|[>≥]=? ?\d")
_NOTHING = vocabulary.NO | {"none", "never", "neither", "no event"}
"""These deny any number of outcomes. "Alive" and "Benign" deny just one."""
_FAR = 4
"""A code that is at least this far from a pair of codes is not the next step on a scale."""


@dataclass(frozen=True)
class Answers:
    """One entry for each value."""

    sides: tuple[Side, ...]
    synonyms: tuple[str, ...]
    """Equal for the values that are spellings of one answer."""

    @property
    def evident(self) -> bool:
        """Whether there is a yes and a no."""
        return "yes" in self.sides and "no" in self.sides


def read_answers(texts: Sequence[str], reference: int | None = None) -> Answers:
    """Read an outcome's distinct values. `reference` is the position of one known to be real.

    >>> read_answers(["No", "N", "Yes", "NASK"]).sides
    ('no', 'no', 'yes', 'stray')
    >>> read_answers(["1", "2", "6"], reference=1).sides
    ('category', 'category', 'stray')
    """
    gists = _gists(texts)
    real = [
        gist
        for at, gist in enumerate(gists)
        if at == reference or not is_placeholder(gist) or (gist == "-" and "+" in gists)
    ]
    codes = {gist: x for gist in real if (x := as_number(gist)) is not None and math.isfinite(x)}
    worded = [gist for gist in real if gist not in codes]
    yes, no = _pair(worded)
    given = None if reference is None else gists[reference]
    if not yes and given and given not in vocabulary.YES and vocabulary.YES & set(worded):
        yes, no = set(vocabulary.YES), {given}
    if not yes and len(codes) > 1:
        sides = _by_code(real, codes, given)
    else:
        sides = _by_word(real, *((yes, no) if yes else _pair(real)))
        sides |= dict.fromkeys(_unfamiliar(texts, gists, sides, given), "unclear")
    spelled = any(gist in vocabulary.NO and len(gist) > 1 for gist in real)

    def synonym(at: int) -> str:
        gist, side = gists[at], sides.get(gists[at])
        if side == "yes" and gist in vocabulary.YES | vocabulary.DEAD:
            return "yes" if gist in vocabulary.YES else "dead"
        denies = side == "no" or (spelled and side == "category")
        return "no" if denies and gist in vocabulary.NO else str(at)

    return Answers(
        tuple(sides.get(gist, "stray") for gist in gists), tuple(map(synonym, range(len(gists))))
    )


def _unfamiliar(
    texts: Sequence[str], gists: list[str], sides: dict[str, Side], reference: str | None
) -> list[str]:
    """Among a no and several named outcomes, the words that may be no outcome at all."""
    words = {g: t for g, t in zip(gists, texts, strict=True) if sides.get(g) == "category"}
    nothing = [gist for gist in words if gist in vocabulary.NO_EVENT]
    named = {gist: text for gist, text in words.items() if gist not in nothing}
    if not nothing or len(named) < 2 or reference in named:
        return []
    unknown = [gist for gist in named if not vocabulary.is_event(gist)]
    # A form's own answers are written alike, and the codes that a system adds are not.
    codes = [gist for gist in unknown if _SYSTEM_CODE.fullmatch(named[gist])]
    if codes and len(codes) < len(named) and not any(words[gist].isupper() for gist in nothing):
        return codes
    return unknown if len(unknown) == 1 else []


def _gists(texts: Sequence[str]) -> list[str]:
    """Each value's word, with 1.0 as "1", and "T" beside "True" as "true"."""
    gists = [vocabulary.gist(text) for text in texts]
    answers = vocabulary.YES | vocabulary.NO
    initials = [gist[0] for gist in set(gists) if gist in answers and gist.isalpha()]
    short = {g[0]: g for g in gists if g in answers and g.isalpha() and initials.count(g[0]) == 1}
    if {"t", "f"} <= set(gists):
        short = {"t": "true", "f": "false"} | short
    numbers = map(as_number, gists)
    return [
        f"{abs(x):g}" if x is not None and x in (0, 1) else short.get(gist, gist)
        for gist, x in zip(gists, numbers, strict=True)
    ]


def is_placeholder(gist: str) -> bool:
    """Whether a value says nothing about an outcome, whatever stands beside it."""
    return gist in UNKNOWN_ANSWERS or gist in MISSING_WORDS or bool(_PLACEHOLDER.fullmatch(gist))


def _pair(gists: list[str]) -> tuple[set[str], set[str]]:
    """The words for yes and for no, or none unless there are both."""
    present = set(gists)
    nothing = present & vocabulary.NO_EVENT
    if present & vocabulary.YES and nothing:
        return set(vocabulary.YES), set(vocabulary.NO) | (
            set() if present & vocabulary.NO else nothing
        )
    events = {gist for gist in present if vocabulary.is_event(gist)}
    denials = {gist for gist in present if vocabulary.denied(gist) in present}
    if len(denials) == 1:
        denied = vocabulary.denied(next(iter(denials))) or ""
        return {denied} | events | vocabulary.YES, denials | vocabulary.NO
    if events and nothing - _NOTHING:
        return events | vocabulary.YES, nothing - _NOTHING | vocabulary.NO
    return set(), set()


def _by_word(gists: list[str], yes: set[str], no: set[str]) -> dict[str, Side]:
    if not yes:
        beyond = vocabulary.off_scale(gists)
        return {gist: "unclear" if gist in beyond else "category" for gist in gists}

    def side(gist: str) -> Side:
        if gist in yes or gist in no:
            return "yes" if gist in yes else "no"
        # Beside 1 a 2 may be the code for no, and beside + a ++ is a stronger yes.
        graded = _GRADE.search(gist) and not {"1", "+"}.isdisjoint(gists)
        return "unclear" if graded or (gist == "2" and "1" in gists) else "stray"

    return {gist: side(gist) for gist in gists}


def _by_code(gists: list[str], codes: dict[str, float], reference: str | None) -> dict[str, Side]:
    """Codes are categories while they run on from the reference without a gap."""
    numbers = set(codes.values())
    graded = any(_GRADE.search(gist) for gist in gists)

    def word(gist: str) -> Side:
        if gist == reference or gist in vocabulary.NO_EVENT or any(map(str.isdigit, gist)):
            return "category"
        return "unclear" if len(numbers) > 2 and vocabulary.is_event(gist) else "stray"

    sides = {gist: "category" if gist in codes else word(gist) for gist in gists}
    start = codes.get(reference or "0")
    if start is None or graded or any(number % 1 for number in numbers):
        return sides
    low = high = start
    while low - 1 in numbers and (low > 0 or -2 in numbers):
        low -= 1
    while high + 1 in numbers:
        high += 1
    beyond = {gist: x for gist, x in codes.items() if not low <= x <= high}
    if high - low == 1 and low in (0, 1):
        if reference is None and numbers == {-1, 0, 1}:
            return sides
        if reference is None or (low, start) == (0, 0):
            sides = _by_word(gists, set(vocabulary.YES), set(vocabulary.NO))
        near = any(0 <= x < high + _FAR for x in beyond.values())
        return sides | dict.fromkeys(beyond, "unclear" if near else "stray")
    if (low, start) == (1, 2):
        # Surveys code yes as 1 and no as 2, and what follows as anything from "maybe" to "refused".
        return sides | {gist: "unclear" for gist, x in codes.items() if x > 2 or x < 1}
    if high > low and all(is_missing_code(x) and not 0 <= x <= high + 2 for x in beyond.values()):
        return sides | dict.fromkeys(beyond, "unclear")
    return sides


def evident_reference(levels: Levels) -> int | None:
    """The level that plainly means "no event". A binned number has none: its top bin is risk."""
    if levels.cuts is not None:
        return None
    if (named := vocabulary.no_event(levels.names)) is not None:
        signed = levels.column.kind == "number" and levels.column.values[0] < 0
        return None if signed and levels.names[named] == "0" else named
    own = vocabulary.no_event([part.text for part in levels.parts])
    level = "" if own is None else levels.parts[own].level
    # A code of 0 that the user named "Dead" is no reference.
    fits = level in levels.names and vocabulary.gist(level) not in vocabulary.EVENT
    return levels.names.index(level) if fits else None

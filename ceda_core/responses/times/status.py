"""What each value of a status column means: the event, a competing event, or censored."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ceda_core.cells import as_number
from ceda_core.columns import names, vocabulary
from ceda_core.columns.column import Column
from ceda_core.columns.values import FEW
from ceda_core.errors import CedaError
from ceda_core.recipe import BLANK, ColumnChoice, Level, TimeToEvent
from ceda_core.responses.answers import MAX_VALUES, Answers, Side, is_placeholder, read_answers
from ceda_core.stats import survival
from ceda_core.text import counted, listing

Meaning = Literal["event", "competing", "censored", "unknown"]
UNKNOWN = 255
"""In place of a survival status, for the patients who are left out."""
CODES: dict[Meaning, int] = {
    "censored": survival.CENSORED,
    "event": survival.EVENT,
    "competing": survival.COMPETING,
    "unknown": UNKNOWN,
}
_ZERO_OR_ONE = re.compile(r"([01]) ?[:=] ?\D")
_OF_SIDE: dict[Side, Meaning] = {"yes": "event", "no": "censored"}
_LOST = {"lost", "lost to follow-up", "lost to follow up", "withdrew"}


@dataclass(frozen=True)
class StatusValue:
    """One value of a status column."""

    value: str
    """Its own text, to put in `TimeToEvent.event`, `competing`, `censored` or `unknown`."""
    label: str
    count: int
    meaning: Meaning | None
    """What it evidently means; None if the user must say."""


def list_status(column: Column, choice: ColumnChoice) -> tuple[StatusValue, ...]:
    """A status column's values, with their counts and their evident meanings."""
    if len(column.values) > MAX_VALUES:
        raise CedaError(
            f"{column.label} has {len(column.values):,} different values, so it cannot be the "
            "status. Choose the column that says whether the event happened."
        )
    texts = column.texts()
    labels = [choice.level_labels.get(text) or text for text in texts]
    meanings = _evident(column, labels)
    if not {"event", "censored"} & set(meanings):
        meanings = _evident(column, texts)
    return tuple(map(StatusValue, texts, labels, column.counts.tolist(), meanings))


def with_blanks(column: Column, meant: tuple[Level, ...]) -> Column:
    """The column with its blanks as a value, if they have a meaning or may well have one."""
    blank = column.blank
    if not blank.any() or len(column.values) > MAX_VALUES:
        return column
    answers = read_answers(column.texts())
    real = {s for s, side in zip(answers.synonyms, answers.sides, strict=True) if side != "stray"}
    if BLANK not in meant and len(real) != 1:
        return column
    index = np.where(blank, len(column.values), column.index).astype(np.int32)
    texts = np.array([*column.texts(), BLANK], object)
    return replace(column, kind="category", index=index, values=texts)


def _evident(column: Column, texts: list[str]) -> list[Meaning | None]:
    gists = [vocabulary.gist(text) for text in texts]
    # A blank is listed beside a lone answer, which is then read as it would be beside a no.
    answers = read_answers(["no" if text == BLANK else text for text in texts])
    pairs = list(zip(gists, answers.sides, strict=True))
    real = [gist for gist, side in pairs if side != "stray"]
    yes_or_no = any(gist in vocabulary.YES and side == "yes" for gist, side in pairs)
    # 1 is the event in 0/1, but not in 1/2 or 0/1/2, nor in a column called "censored".
    plain_answers = column.name not in names.INVERTED_STATUS and "unclear" not in answers.sides
    # Beside a relapse, death may be part of the event or may compete with it.
    kinds = {
        "dead" if g in vocabulary.DEAD else g for g in gists if vocabulary.is_event(g)
    } - vocabulary.YES

    def meaning(gist: str, side: Side) -> Meaning | None:
        if gist == BLANK:
            return None
        if side == "stray" and gist not in _LOST:
            # Beside Alive and Dead, a third word may be a competing event.
            competes = answers.evident and not yes_or_no and not is_placeholder(gist)
            return (
                "censored"
                if competes and gist in vocabulary.NO_EVENT
                else None
                if competes
                else "unknown"
            )
        if gist in vocabulary.YES | vocabulary.NO or len(gist) == 1 or as_number(gist) is not None:
            if side == "category" and (vocabulary.YES | vocabulary.NO).issuperset(real):
                side = "yes" if gist in vocabulary.YES else "no"
            return _OF_SIDE.get(side) if plain_answers else None
        if vocabulary.is_event(gist) or side == "yes":
            return "event" if len(kinds) <= 1 else None
        return "censored" if gist in vocabulary.NO_EVENT | _LOST or side == "no" else None

    found = [meaning(*pair) for pair in pairs]
    # The codes settle "0:Alive or dead tumor free" and "1:Dead with tumor".
    left = {at: _ZERO_OR_ONE.match(texts[at]) for at, m in enumerate(found) if m != "unknown"}
    coded = {match[1]: at for at, match in left.items() if match}
    if plain_answers and len(coded) == len(left) == 2:
        zero, one = coded["0"], coded["1"]
        if found[zero] != "event" and found[one] != "censored":
            found[zero], found[one] = "censored", "event"
    return found


def _among(column: Column, values: tuple[StatusValue, ...], wanted: tuple[Level, ...]) -> NDArray:
    labels = {vocabulary.fold(text) for text in wanted if isinstance(text, str)}
    by_label = [v.label != v.value and vocabulary.fold(v.label) in labels for v in values]
    return column.matches(wanted) | np.array(by_label, bool)


def _filtered_out(column: Column, choice: ColumnChoice, wanted: tuple[Level, ...]) -> bool:
    """Whether values that no patient has are in rows that were left out, and so are no typo."""
    whole = column.unfiltered
    return whole is not None and bool(_among(whole, list_status(whole, choice), wanted).any())


def _spread(codes: NDArray, answers: Answers) -> None:
    """Give what was said of an answer to its other spellings."""
    synonyms = np.array(answers.synonyms)
    for at in np.flatnonzero(codes >= 0):
        codes[(synonyms == synonyms[at]) & (codes < 0)] = codes[at]


def map_status(column: Column, choice: ColumnChoice, wanted: TimeToEvent) -> NDArray[np.uint8]:
    """The survival status of each distinct value, or `UNKNOWN`."""
    values = list_status(column, choice)
    shown = np.array([f"{v.label or 'blank'} ({counted(v.count, 'patient')})" for v in values])
    everything = listing(shown, FEW)
    codes = np.full(len(values), -1)
    for meaning, code in CODES.items():
        marked = _among(column, values, getattr(wanted, meaning) or ())
        if (twice := marked & (codes >= 0)).any():
            raise CedaError(f"{column.label} = {shown[twice][0]} is given two meanings. Keep one.")
        codes[marked] = code
    real = np.flatnonzero((codes >= 0) & (codes != UNKNOWN))
    answers = read_answers([v.label for v in values], int(real[0]) if len(real) else None)
    _spread(codes, answers)
    evident = np.array([CODES[v.meaning] if v.meaning else -1 for v in values], int)
    stray = (evident == UNKNOWN) | ((np.array(answers.sides) == "stray") & column.numeric)
    # A far code may be the one that is left to mean censored.
    if not column.numeric or survival.CENSORED in codes or (~stray & (codes < 0)).any():
        codes[stray & (codes < 0)] = UNKNOWN
    if column.matches([BLANK])[codes < 0].any():
        raise CedaError(
            f"Does a blank in {column.label} mean censored? If so, name the empty text among the "
            f'`censored` values (--censored ""), and otherwise among the `unknown` ones. '
            f"It holds: {everything}."
        )
    if (
        wanted.competing
        and survival.COMPETING not in codes
        and not _filtered_out(column, choice, wanted.competing)
    ):
        raise CedaError(
            f"No patient has the competing event {listing(wanted.competing)}. "
            f"{column.label} holds: {everything}."
        )

    if not wanted.event:
        codes = np.where(codes < 0, evident, codes)
        if (codes < 0).any():
            raise CedaError(
                f"Say which values of {column.label} mean the event, a competing event and "
                f"censored, with `event`, `competing`, `censored` and `unknown`. "
                f"It holds: {everything}."
            )
    if survival.EVENT not in codes:
        asked = f" ({column.label} = {listing(wanted.event)})" if wanted.event else ""
        raise CedaError(
            f"No patient had the event{asked}, so there is nothing to explain. "
            f"{column.label} holds: {everything}."
        )
    left = codes < 0
    if len(set(np.array(answers.synonyms)[left])) > (0 if wanted.censored else 1):
        raise CedaError(
            f"Say whether these values of {column.label} mean `event`, `competing`, `censored` or "
            f"`unknown`: {listing(shown[left], FEW)}."
        )
    return np.where(left, survival.CENSORED, codes).astype(np.uint8)

"""What each value of a status column means: the event, a competing event, or censored."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort import names, words
from ceda_core.cohort.column import Column
from ceda_core.cohort.values import FEW
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Level, TimeToEvent
from ceda_core.stats import survival

Meaning = Literal["event", "competing", "censored"]
_CODES = {"censored": survival.CENSORED, "event": survival.EVENT, "competing": survival.COMPETING}
_STILL_WELL = words.NO_EVENT | {"lost", "lost to follow-up", "lost to follow up", "withdrew"}
MAX_VALUES = 3 * FEW


@dataclass(frozen=True)
class StatusValue:
    """One value of a status column."""

    value: str
    """Its own text, to put in `TimeToEvent.event`, `competing` or `censored`."""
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
    if not any(meanings):
        meanings = _evident(column, texts)
    return tuple(map(StatusValue, texts, labels, column.counts.tolist(), meanings))


def _evident(column: Column, texts: list[str]) -> list[Meaning | None]:
    gists = [words.gist(text) for text in texts]
    answers = words.YES | words.NO
    # 1 is the event in 0/1, but not in 1/2 or 0/1/2, nor in a column called "censored".
    if column.name in names.INVERTED_STATUS or not answers.issuperset(gists):
        gists = ["" if gist in answers else gist for gist in gists]
    # Beside a relapse, death may be part of the event or may compete with it.
    events = {"dead" if gist in words.DEAD else gist for gist in gists if gist in words.EVENT}
    event: Meaning | None = "event" if len(events) == 1 else None
    return [
        event if gist in words.EVENT else "censored" if gist in _STILL_WELL else None
        for gist in gists
    ]


def _among(column: Column, values: tuple[StatusValue, ...], wanted: tuple[Level, ...]) -> NDArray:
    labels = {words.fold(text) for text in wanted if isinstance(text, str)}
    by_label = [v.label != v.value and words.fold(v.label) in labels for v in values]
    return column.matches(wanted) | np.array(by_label, bool)


def map_status(column: Column, choice: ColumnChoice, wanted: TimeToEvent) -> NDArray[np.uint8]:
    """The survival status of each distinct value."""
    values = list_status(column, choice)
    shown = np.array([f"{v.label} ({words.counted(v.count, 'patient')})" for v in values])
    everything = words.listing(shown, FEW)
    stated = {"event": wanted.event, "competing": wanted.competing, "censored": wanted.censored}
    codes = np.full(len(values), -1)
    for meaning, listed in stated.items():
        marked = _among(column, values, listed or ())
        if (twice := marked & (codes >= 0)).any():
            raise CedaError(f"{column.label} = {shown[twice][0]} is given two meanings. Keep one.")
        codes[marked] = _CODES[meaning]
    if wanted.competing and survival.COMPETING not in codes:
        raise CedaError(
            f"No patient has the competing event {words.listing(wanted.competing)}. "
            f"{column.label} holds: {everything}."
        )

    if not wanted.event:
        evident = np.array([_CODES.get(value.meaning or "", -1) for value in values])
        codes = np.where(codes < 0, evident, codes)
        if (codes < 0).any():
            raise CedaError(
                f"Say which values of {column.label} mean the event, a competing event and "
                f"censored. It holds: {everything}."
            )
    if survival.EVENT not in codes:
        asked = f" ({column.label} = {words.listing(wanted.event)})" if wanted.event else ""
        raise CedaError(
            f"No patient had the event{asked}, so there is nothing to explain. "
            f"{column.label} holds: {everything}."
        )
    left = codes < 0
    if left.sum() > (0 if wanted.censored else 1):
        raise CedaError(
            f"Say whether these values of {column.label} mean the event, a competing event or "
            f"censored: {words.listing(shown[left], FEW)}."
        )
    return np.where(left, survival.CENSORED, codes).astype(np.uint8)

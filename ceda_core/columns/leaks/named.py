"""Follow-up times and other endpoints, by their names and labels."""

import re

from ceda_core.columns import names, vocabulary
from ceda_core.columns.column import Column
from ceda_core.columns.leaks.signs import Endpoint, Sign, is_flag, is_time

FOLLOW_UP = Sign("A follow-up time: it is known only once the outcome is.")
ENDPOINT = Sign("Another endpoint: not known at the start.")
_OF_DEATH = Sign("It describes a death, so it was not known at the start.")
_ALIVE = vocabulary.words("alive|living|survived")


def titles(column: Column) -> tuple[str, ...]:
    """A column's name, and its label if it has one."""
    label = column.label.removesuffix(f" ({column.name})")
    return (column.name,) if label == column.name else (column.name, label)


def called(column: Column, family: names.Pattern) -> bool:
    """Whether a column's name or its label is of a family."""
    return any(map(family.__contains__, titles(column)))


def timed_by(time: Column) -> Sign:
    """The sign of the status that belongs to a follow-up time."""
    return Sign(f"Another endpoint, timed by {time.label}: not known at the start.", timed=True)


def stems(column: Column, filler: re.Pattern[str]) -> set[str]:
    """What is left of a name and a label without some words."""
    return {filler.sub("", names.spaced(title)).replace(" ", "") for title in titles(column)} - {""}


def key_words(column: Column) -> set[str]:
    """The longer words of a name and a label, which another column may repeat."""
    plain = (names.STATUS_WORDS.sub("", names.spaced(title)) for title in titles(column))
    return {word for title in plain for word in title.split() if len(word) > 3}


def is_akin(column: Column, words: set[str]) -> bool:
    """Whether a name or label holds one of some words, even within a compound."""
    return any(word in title.casefold() for title in titles(column) for word in words)


def tells_of_death(column: Column) -> bool:
    """Whether a column's values say who is alive and who is dead."""
    if column.numeric or not is_flag(column):
        return False
    first = {vocabulary.gist(text).partition(" ")[0] for text in column.texts()}
    return bool(first & _ALIVE and first & vocabulary.DEAD)


def later_by_name(columns: dict[str, Column], response: Endpoint | None) -> dict[str, Sign]:
    """The columns whose names or labels leave no doubt."""
    own = () if response is None else response.columns
    flags = {
        name: (at, stems(column, names.STATUS_WORDS))
        for at, (name, column) in enumerate(columns.items())
        if is_flag(column)
    }
    found = {}
    for at, (name, column) in enumerate(columns.items()):
        if not is_time(column):
            continue
        spaced = [names.spaced(title) for title in titles(column)]
        follow_up = called(column, names.FOLLOW_UP)
        if not follow_up and not any(map(names.TIME_WORDS.search, spaced)):
            continue
        mine = stems(column, names.TIME_WORDS)
        # "agedem" belongs to "dem", "os_months" to "os_status", "rtime" to "recur" beside it.
        partners = [
            flag
            for flag, (place, theirs) in flags.items()
            if mine & theirs or (abs(place - at) == 1 and mine & {stem[0] for stem in theirs})
        ]
        # "smoking_years" beside "smoking" is history, unless smoking is the response.
        timed = follow_up or any(title.startswith("time to ") for title in spaced)
        if follow_up or (partners and (timed or set(partners) & set(own))):
            found[name] = FOLLOW_UP
            found |= dict.fromkeys(partners if timed else (), timed_by(column))
    if response is None:
        return found
    followed = bool(found) or response.time is not None
    of_death = any(called(columns[name], names.DEATH) for name in own if name in columns)
    for name, column in columns.items():
        ended = followed and (called(column, names.STATUS) or called(column, names.RELAPSE))
        if name in flags and (ended or called(column, names.DEATH)):
            found.setdefault(name, ENDPOINT)
        elif called(column, names.OF_DEATH):
            found.setdefault(name, _OF_DEATH)
        elif of_death and called(column, names.STAY):
            found[name] = FOLLOW_UP
    return found

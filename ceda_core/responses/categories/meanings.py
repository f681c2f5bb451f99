"""Which values of a response column are events, which are not, and which say nothing."""

from dataclasses import dataclass, replace

import numpy as np

from ceda_core.cells import UNKNOWN_ANSWERS
from ceda_core.columns import vocabulary
from ceda_core.columns.column import Column, Note, recode
from ceda_core.columns.levels import Levels, make_levels
from ceda_core.errors import CedaError
from ceda_core.recipe import BLANK, ColumnChoice, Level, Meanings
from ceda_core.responses.answers import Answers, Side, evident_reference, read_answers
from ceda_core.responses.base import OutcomeColumn, OutcomeMeaning, OutcomeValue
from ceda_core.text import listing

NO_ANSWER = "{} has a value that is neither an event nor its absence"
"""The reason for leaving out the patients with a stray value."""


@dataclass(frozen=True, eq=False)
class Settled:
    """A response column with one level for each answer, and without its unknown outcomes."""

    column: Column
    outcome: OutcomeColumn
    events: frozenset[str] | None
    """The levels that are events; None while that is not known."""


def known_outcomes(column: Column, meant: tuple[Level, ...] = ()) -> Column:
    """An outcome of "Unknown" is missing, unless the user gave it a meaning."""
    if column.numeric:
        return column
    unknown = np.array([vocabulary.gist(text) in UNKNOWN_ANSWERS for text in column.values], bool)
    unknown &= ~column.matches(meant)
    if unknown.any():
        shown = listing(column.values[unknown])
        column = column.noting(f"{shown} says nothing about the outcome, so it is read as missing.")
    return column.without(unknown)


def noting_strays(column: Column, strays: list[str]) -> Column:
    """The column with a note of the values that were taken for unknown outcomes."""
    if not strays:
        return column
    text = f"Left out as an unknown outcome: {listing(text[:40] for text in strays)}."
    return replace(column, notes=(*column.notes, Note(text, column.name, values=tuple(strays))))


def settle(
    column: Column, choice: ColumnChoice, said: Meanings, given: Level | None, *, low: bool = False
) -> Settled:
    """Apply what the user `said` and the `given` reference, and what is evident to the rest.

    Of a binned number the top bin is the event, or the `low` one.
    """
    levels = make_levels(column, choice)
    reference = None if given is None else levels.find(given)
    if given is not None and reference is None and levels.names:
        raise CedaError(
            f"{column.label} has no level {given!r} to be the reference. "
            f"Its levels are: {listing(levels.names, 12)}."
        )
    stated, blank = _stated(levels, said)
    if reference is not None:
        stated.setdefault(reference, "no_event")
    anchor = next((at for side in _SIDES for at in stated if stated[at] == side), None)
    answers = _answers(levels, anchor, blank, real=choice.missing is not None)
    for at, synonym in enumerate(answers.synonyms):
        alike = [stated[other] for other in stated if answers.synonyms[other] == synonym]
        stated |= {at: alike[0]} if alike and at not in stated else {}
    meanings, asked = _meanings(levels, choice, answers, stated, blank, low=low)

    blanks = int(column.blank.sum())
    known = [at for at, meaning in enumerate(meanings) if meaning != "unknown"]
    lone = len({answers.synonyms[at] for at in known}) == 1 and meanings[known[0]] != "no_event"
    if lone and blank in (None, "unknown"):
        # Boxes are often ticked for an event, and left empty or struck through otherwise.
        asked = [at for at in range(len(meanings)) if at not in known and at not in stated]
        meanings = [None if at in asked else meaning for at, meaning in enumerate(meanings)]
    open_blank = lone and blank is None and blanks > 0
    blank = None if open_blank else blank or "unknown"

    own = {part.level: part.text for part in reversed(levels.parts)}
    values = [
        OutcomeValue(name if levels.find(own[name]) != at else own[name], name, int(n), meaning)
        for at, (name, n, meaning) in enumerate(
            zip(levels.names, levels.counts, meanings, strict=False)
        )
    ]
    listed = [*values, OutcomeValue(BLANK, "Blank", blanks, blank)] if blanks else values
    if asked or open_blank:
        likely: OutcomeMeaning = "no_event" if lone else "unknown"
        listed = [value if value.meaning else replace(value, likely=likely) for value in listed]
    unclear = [levels.names[at] for at in asked] + ["a blank"] * open_blank
    question = ""
    if unclear and lone:
        question = f"Does {' or '.join(unclear[-3:])} in {column.label} mean no event?"
    elif unclear:
        question = f"In {column.label}, is {listing(unclear)} an event, no event or unknown?"

    strays = [v.label for at, v in enumerate(values) if v.meaning == "unknown" and at not in stated]
    settled, names = _merged(noting_strays(column, strays), levels, answers, listed)
    nothing = [names[at] for at, value in enumerate(listed) if value.meaning == "no_event"]
    events = frozenset(names[at] for at, value in enumerate(listed) if value.meaning == "event")
    first = names[reference] if reference is not None else next(iter(nothing), None)
    top_bin = levels.cuts is not None and anchor is None
    outcome = OutcomeColumn(
        column.name, column.label, tuple(listed), None if top_bin or question else first, question
    )
    return Settled(settled, outcome, None if any(v.meaning is None for v in listed) else events)


_SIDES: tuple[OutcomeMeaning, ...] = ("no_event", "event")


def _stated(
    levels: Levels, said: Meanings
) -> tuple[dict[int, OutcomeMeaning], OutcomeMeaning | None]:
    """The meaning that the user gave each level, and the blanks."""
    found: dict[int, OutcomeMeaning] = {}
    label, blank = levels.column.label, -1
    for meaning in (*_SIDES, "unknown"):
        for value in getattr(said, meaning):
            at = blank if value == BLANK else levels.find(value)
            if at is not None and found.setdefault(at, meaning) != meaning:
                raise CedaError(f"{label} = {value!r} is given two meanings. Keep one.")
    if said.event and "event" not in found.values():
        raise CedaError(
            f"No patient had the event ({label} = {listing(said.event)}). "
            f"{label} holds: {listing(levels.names, 12)}."
        )
    of_blank = found.pop(blank, None)
    return found, of_blank


def _answers(
    levels: Levels, anchor: int | None, blank: OutcomeMeaning | None, *, real: bool
) -> Answers:
    """What the levels evidently are, by their names or else by the file's own values."""
    count = len(levels.names)
    apart = tuple(map(str, range(count)))
    if levels.cuts is not None:
        bins: list[Side] = ["category"] * count
        return Answers(tuple(bins), apart)
    answers = read_answers(levels.names, anchor)
    gists = set(map(vocabulary.gist, levels.names))
    may_be_no = blank == "no_event" or (levels.column.blank.any() and "1" not in gists)
    if (
        may_be_no
        and gists & vocabulary.YES
        and not gists & vocabulary.NO_EVENT
        and not answers.evident
    ):
        # The blanks stand in for the no that the column lacks.
        beside = read_answers([*levels.names, "0"], anchor)
        answers = Answers(beside.sides[:-1], beside.synonyms[:-1])
    own = {part.level: part.text for part in reversed(levels.parts)}
    texts = [own[name] for name in levels.names]
    if not answers.evident and texts != list(levels.names):
        # A level that the user named is one that they know to be real.
        pairs = zip(answers.sides, read_answers(texts, anchor).sides, levels.names, strict=True)
        sides = tuple(
            by_code if own[name] == name and by_code in ("stray", "unclear") else by_name
            for by_name, by_code, name in pairs
        )
        answers = replace(answers, sides=sides)
    # With their own list of missing codes, the user has said that the other codes are real.
    if real and levels.column.numeric and not answers.evident and anchor is None:
        sides = tuple("category" if side == "unclear" else side for side in answers.sides)
        answers = replace(answers, sides=sides)
    return answers


def _meanings(
    levels: Levels,
    choice: ColumnChoice,
    answers: Answers,
    stated: dict[int, OutcomeMeaning],
    blank: OutcomeMeaning | None,
    *,
    low: bool,
) -> tuple[list[OutcomeMeaning | None], list[int]]:
    """Each level's meaning, or None, and the levels to ask about."""
    sides, found = answers.sides, dict(stated)
    rest = [at for at in range(len(sides)) if at not in stated]
    found |= {at: "unknown" for at in rest if sides[at] == "stray"}
    named = {*stated.values(), blank}
    if "yes" in sides:
        # In a column such as "Survived", the user makes the yes the reference.
        said = {(sides[at], meaning) for at, meaning in stated.items()}
        turned = bool(said & {("yes", "no_event"), ("no", "event")})
        turned = turned and not said & {("yes", "event"), ("no", "no_event")}
        for at in rest:
            if sides[at] in ("yes", "no"):
                found[at] = "event" if (sides[at] == "yes") != turned else "no_event"
    elif "no_event" not in stated.values():
        at_zero = _evident_among(levels, choice, answers, found)
        zero = None if at_zero is None else answers.synonyms[at_zero]
        found |= {at: "no_event" for at in rest if answers.synonyms[at] == zero}

    rest = [at for at in rest if at not in found]
    asked = [at for at in rest if sides[at] == "unclear"]
    has_reference = "no_event" in (*found.values(), blank)
    if "event" in named and "no_event" in named and levels.cuts is None:
        return [found.get(at, "unknown") for at in range(len(sides))], []
    if "event" in named and not has_reference and (len(rest) == 1 or levels.cuts is not None):
        found |= dict.fromkeys(rest, "no_event")
        asked = []
    elif "event" in named:
        asked = rest
    elif has_reference:
        found |= {at: "event" for at in rest if at not in asked}
    elif levels.cuts is not None:
        worst = 0 if low else len(sides) - 1
        found |= {at: "event" if at == worst else "no_event" for at in rest}
    else:
        # The reference is asked for first, and may settle the others.
        asked = []
    return [found.get(at) for at in range(len(sides))], asked


def _evident_among(
    levels: Levels, choice: ColumnChoice, answers: Answers, found: dict[int, OutcomeMeaning]
) -> int | None:
    """The evident reference, with each answer counted once and the settled levels not at all."""
    if levels.cuts is not None:
        return None
    longest = sorted(range(len(levels.names)), key=lambda at: len(levels.names[at]))
    kept = list({answers.synonyms[at]: at for at in longest if at not in found}.values())
    if not kept:
        return None
    fewer = make_levels(levels.column.keeping(np.isin(levels.of_value, kept)), choice)
    at = evident_reference(fewer)
    name = None if at is None else fewer.names[at]
    return levels.names.index(name) if name in levels.names else None


def _merged(
    column: Column, levels: Levels, answers: Answers, listed: list[OutcomeValue]
) -> tuple[Column, list[str]]:
    """The column with its answers' commonest spellings, and the level that each value is in."""
    count, index = len(levels.names), column.index
    keys = [(synonym, listed[at].meaning) for at, synonym in enumerate(answers.synonyms)]
    commonest = {keys[at]: at for at in sorted(range(count), key=lambda at: listed[at].count)}
    target = [commonest[key] for key in keys]
    names = [levels.names[at] for at in target]
    value_of = {level: value for value, level in enumerate(levels.of_value.tolist())}
    if moved := [at for at in range(count) if target[at] != at]:
        position = np.arange(len(column.values))
        for at in moved:
            position[levels.of_value == at] = value_of[target[at]]
        index = recode(index, position)
        pairs = listing(f"{levels.names[at]} as {names[at]}" for at in moved)
        column = column.noting(f"Spellings of one answer are read alike: {pairs}.")
    unknown = np.array([v.meaning == "unknown" for v in listed[:count]] + [True])

    if len(listed) > count and (blank := listed[-1].meaning) != "unknown":
        alike = [target[at] for at in value_of if at < count and listed[at].meaning == blank]
        if blank is not None and alike:
            index = np.where(column.blank, value_of[alike[0]], index).astype(np.int32)
            names.append(levels.names[alike[0]])
        else:
            name = {"no_event": "No", "event": "Yes", None: "Blank"}[blank]
            names.append(name if name not in levels.names else f"{name} (blank)")
            level = np.where(unknown[levels.of_value], -1, levels.of_value + 1)
            index = np.where(column.blank, 0, recode(index, level)).astype(np.int32)
            texts = np.array([names[-1], *levels.names], object)
            column = replace(column, kind="category", index=index, values=texts)
            return column.keeping(column.counts > 0), names
    dropped = np.append(unknown[:-1], False)[levels.of_value]
    column = replace(column, index=index)
    return column.keeping((column.counts > 0) & ~dropped), names

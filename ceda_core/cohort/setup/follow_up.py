"""Were all followed equally long? A status beside its follow-up time is a time to event."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup import clocks
from ceda_core.cohort.setup.clocks import Clock
from ceda_core.cohort.setup.outcome import outcome_questions, tally
from ceda_core.cohort.setup.question import Answer, Need, Question
from ceda_core.columns import names
from ceda_core.columns.column import Column
from ceda_core.recipe import Categories, Meanings, TimeToEvent
from ceda_core.responses import OutcomeColumn
from ceda_core.responses.base import OutcomeValue
from ceda_core.responses.reading import is_stay, looks_like_stays
from ceda_core.text import counted, listing, number_text

_KEY, _TEXT = "follow-up", "Were all patients followed equally long?"
_EQUAL = "Yes: analyse whether it happened, and not when"
_OTHERWISE = "`follow_up=False` (--no-follow-up)"
_MOST_VALUES = 4
_BARE_UNIT = names.Pattern("days|weeks|months")
"""Names that say a time, but not of what."""


def follow_up_questions(assessed: Assessment) -> Iterator[Question]:
    """The question, for a response of one column that has a follow-up time."""
    wanted, response = assessed.recipe.response, assessed.draft.response
    if response is None:
        return
    if isinstance(wanted, TimeToEvent):
        yield from _answered(assessed, wanted)
    elif wanted is not None and len(response.read_as) == 1:
        outcome = response.read_as[0]
        levels = assessed.levels(outcome.name)
        if levels.cuts is not None or len(levels.names) > _MOST_VALUES or outcome.question:
            return
        if response.adverse is None:
            yield from _before_the_reference(assessed, wanted, outcome)
        elif not any(question.open for question in outcome_questions(assessed)) and (
            clock := _clock(assessed, outcome.name, response.events)
        ):
            yield _question(assessed, wanted, outcome, clock)


def _answered(assessed: Assessment, wanted: TimeToEvent) -> Iterator[Question]:
    if wanted.status is None or (assessed.recipe.visits and assessed.recipe.visits.onset):
        return
    rest = (*wanted.competing, *(wanted.censored or ()))
    said = Meanings(event=wanted.event or (), no_event=rest, unknown=wanted.unknown)
    if wanted.competing and not wanted.censored:
        said = said.model_copy(update={"no_event": ()})
    plain = Categories(columns=(wanted.status,), meanings={wanted.status: said}, follow_up=False)
    time = assessed.draft.patients.column(wanted.time).label
    answers = (
        Answer(f"No: follow each patient up to their “{time}”"),
        Answer(_EQUAL, {"response": plain}),
    )
    yield Question(_KEY, _TEXT, answers, chosen=0)


def _clock(assessed: Assessment, name: str, events: clocks.Marks) -> Clock | None:
    """The likeliest follow-up time of a status, unless it shows that all were followed alike."""
    recipe, columns = assessed.recipe, assessed.draft.patients.columns
    designed = recipe.design.columns if recipe.design else ()
    columns = {own: column for own, column in columns.items() if own not in designed}
    status = columns[name]
    # A column that the user wants as a feature or a covariate was known at the start.
    kept = {*(assessed.features or ()), *recipe.adjust}
    kept |= {other for other, choice in recipe.columns.items() if choice.use}
    found = [
        clock
        for clock in clocks.clocks(columns, status, events)
        if clock.end.name not in kept and _has_signs(clock, status)
    ]
    found.sort(key=lambda c: (not clocks.shares_name(c.end, status), not c.named, -c.sooner))
    best = next((each for each in found if clocks.belongs_to(each, status, columns)), None)
    # At discharge the outcome in hospital is known, however short the stay.
    return None if best is None or best.equal or is_stay(best.end, status) else best


def _has_signs(clock: Clock, status: Column) -> bool:
    if clock.named or clock.shaped:
        return True
    if clock.end.kind == "date":
        early = np.quantile(clock.times(event=True), [0.1, 0.5])
        return clocks.is_status(status) and early[0] < 0.5 * early[1] and clock.sooner > -1
    # "smoking_years" beside "smoking" is longer with it, and so is no follow-up.
    return clocks.shares_name(clock.end, status) and (clock.sooner > 0 or clocks.is_status(status))


def _before_the_reference(
    assessed: Assessment, wanted: Categories, outcome: OutcomeColumn
) -> Iterator[Question]:
    """Even a ranking, which needs no reference, would ignore the follow-up."""
    codes = assessed.levels(outcome.name).codes()
    each = (_clock(assessed, outcome.name, codes == code) for code in np.unique(codes))
    found = [clock for clock in each if clock and clock.named]
    if wanted.follow_up is None and found:
        asked = next(outcome_questions(assessed))
        clock = max(found, key=lambda clock: clock.sooner)
        answers = [
            Answer(f"{answer.label} means no event", answer.changes, answer.counts)
            for answer in asked.answers
        ]
        longest = min(range(len(answers)), key=lambda at: clock.sooner_for(codes == at))
        yield Question(
            key=asked.key,
            text=asked.text,
            answers=tuple(answers),
            likely=longest,
            reason=f"{clock.end.label} looks like its follow-up time, and is longest with "
            f"{asked.answers[longest].label}.",
            argument=f"Name it with `reference` (--reference), or give {_OTHERWISE}.",
        )


def _timed(
    outcome: OutcomeColumn, clock: Clock, events: list[OutcomeValue], *, either: bool = False
) -> Answer:
    """Follow each patient until one of `events`. The outcome's other events compete."""

    def having(meaning: str) -> tuple[str, ...]:
        return tuple(v.value for v in outcome.values if v.meaning == meaning and v not in events)

    response = TimeToEvent(
        time=clock.end.name,
        status=outcome.name,
        start=clock.start.name if clock.start else None,
        last_contact=clock.last_contact.name if clock.last_contact else None,
        event=tuple(value.value for value in events),
        competing=having("event"),
        censored=having("no_event"),
        unknown=having("unknown"),
        drop_negative=bool((clock.elapsed < 0).any()),
    )
    label, counts = f"No: follow each patient {_span(clock)}", ""
    if response.competing:
        own = listing((value.label for value in events), last=" or ")
        label += f"; {own} is the event, and {listing(response.competing, last=' or ')} competes"
        counts = tally(sum(value.count for value in events), len(clock.events))
    else:
        label += "; any of them is the event" if either else ""
        counts = tally(int((clock.events & clock.usable).sum()), int(clock.usable.sum()))
    if untimed := int((~clock.usable).sum()):
        counts += f"; {counted(untimed, 'patient')} without a time left out"
    return Answer(label, {"response": response}, counts)


def _span(clock: Clock) -> str:
    ends = (f"“{each.label}”" for each in (clock.end, clock.last_contact) if each)
    start = "up" if clock.start is None else f"from their “{clock.start.label}”"
    return f"{start} to their {listing(ends, last=' or ')}"


def _question(
    assessed: Assessment, wanted: Categories, outcome: OutcomeColumn, clock: Clock
) -> Question:
    columns = assessed.draft.patients.columns
    events = [value for value in outcome.values if value.meaning == "event"]
    codes = assessed.levels(outcome.name).codes()
    several = len(np.unique(codes[clock.events])) > 1 and not wanted.named_values(outcome.name)
    answers = [_timed(outcome, clock, events, either=several)]
    if several:
        commonest = sorted(events, key=lambda value: -value.count)
        answers = [*(_timed(outcome, clock, [value]) for value in commonest), *answers]
    total = tally(int(clock.events.sum()), len(clock.events))
    answers.append(Answer(_EQUAL, {"response": {"follow_up": False}}, total))

    without = clock.times(event=False)
    unit = "days" if clock.end.kind == "date" else names.unit_in(clock.end.label)
    low, high = (number_text(float(f"{end:.3g}")) for end in (without.min(), without.max()))
    reason = (
        f"Followed {_span(clock)}, the patients without the event have times from {low} to "
        f"{f'{high} {unit}'.strip()}. Whoever was followed briefly would look protected."
    )
    stays = looks_like_stays(without, unit)
    if stays:
        reason += " If these are stays in hospital and the event is a death there, say yes."
    need: Need = "ask"
    if not several and not stays and _is_evident(clock, columns[outcome.name], columns):
        need = "evident"
    elif clock.end.name in _BARE_UNIT and not _has_support(clock, columns[outcome.name], columns):
        need = "offer"
    timed = f"a `TimeToEvent` ({_arguments(clock, outcome)})"
    return Question(
        key=_KEY,
        text=_TEXT,
        answers=tuple(answers),
        need=need,
        chosen=len(answers) - 1 if wanted.follow_up is False else None,
        reason=reason,
        argument=f"If all were followed equally long, give {_OTHERWISE}"
        + ("." if need == "evident" else f"; if not, make the response {timed}."),
        taken=f"{outcome.label} is analysed as a time to event, with each patient followed "
        f"{_span(clock)}."
        if need == "evident"
        else "",
        sign=f"{outcome.label} may have a follow-up time, {clock.end.label}, which is not used.",
    )


def _has_support(clock: Clock, status: Column, columns: dict[str, Column]) -> bool:
    return clocks.is_status(status) or clocks.ends_it(clock, status, columns)


def _is_evident(clock: Clock, status: Column, columns: dict[str, Column]) -> bool:
    """Whether names and values agree, and next to nobody is lost for want of a time."""
    paired = clocks.shares_name(clock.end, status)
    if not (clock.named or paired) or clock.end.kind == "date" or clock.usable.mean() < 0.9:
        return False
    if clock.start is not None:
        others = clocks.entry_ages(clock.end, columns)[1:]
        if others and (not clocks.is_entry(clock.start) or clocks.is_entry(others[0])):
            return False
    if status.name in names.DEATH or status.label in names.DEATH:
        return True
    if paired or clocks.is_status(status):
        return clock.sooner > -clocks.CLEAR
    return clocks.ends_it(clock, status, columns)


def _arguments(clock: Clock, outcome: OutcomeColumn) -> str:
    parts = {"time": clock.end, "start": clock.start, "last-contact": clock.last_contact}
    given = ([f"--{flag}", column.name] for flag, column in parts.items() if column)
    return " ".join([*chain.from_iterable(given), "--status", outcome.name])

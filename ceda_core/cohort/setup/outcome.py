"""What is the outcome? The meaning of each value, a good outcome, and the bad end of a number."""

from collections.abc import Iterator

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup.question import Answer, Need, Question
from ceda_core.columns import names, vocabulary
from ceda_core.recipe import Categories
from ceda_core.responses import OutcomeColumn, directions
from ceda_core.text import counted

_VALUES = (
    "Name the values with `event`, `no_event` or `unknown` (--event, --no-event, --unknown), "
    'where "" stands for a blank: no_event="".'
)
_REFERENCE = "Name the value that means no event with `reference` (--reference)."


def outcome_questions(assessed: Assessment) -> Iterator[Question]:
    """One question for each column of the response, which its values mostly settle."""
    wanted, response = assessed.recipe.response, assessed.draft.response
    if not isinstance(wanted, Categories) or response is None:
        return
    for outcome in response.read_as:
        said = wanted.meanings.get(outcome.name)
        stated = wanted.reference_of(outcome.name) != "" or bool(
            said and (said.event or said.no_event)
        )
        if outcome.question:
            yield _values(outcome)
        elif any(value.meaning is None for value in outcome.values):
            yield _reference(outcome, wanted)
        elif not stated and assessed.levels(outcome.name).cuts is not None:
            yield _worse_end(outcome, wanted, response.worse or wanted.worse.get(outcome.name))
        else:
            yield (None if stated else _direction(outcome, wanted)) or _values(outcome)


def tally(events: int, patients: int) -> str:
    """The counts that stand beside an answer."""
    return f"{counted(events, 'event')} among {counted(patients, 'patient')}"


def _values(outcome: OutcomeColumn) -> Question:
    return Question(
        key=f"values:{outcome.name}",
        text=outcome.question or f"Which values of {outcome.label} are events?",
        settled=not outcome.question,
        argument=_VALUES,
        panel="values",
    )


def _with_reference(wanted: Categories, name: str, value: str) -> dict[str, object]:
    levels = [value if each == name else wanted.reference_of(each) for each in wanted.columns]
    return {"response": wanted.model_copy(update={"reference": tuple(levels)})}


def _reference(outcome: OutcomeColumn, wanted: Categories) -> Question:
    values = [value for value in outcome.values if value.meaning != "unknown"]
    answers = [
        Answer(
            value.label,
            _with_reference(wanted, outcome.name, value.value),
            counted(value.count, "patient"),
        )
        for value in values
    ]
    return Question(
        key=f"reference:{outcome.name}",
        text=f"Which value of {outcome.label} means no event?",
        answers=tuple(answers),
        need="prompt",
        likely=None,
        reason="Risks are shown once you say.",
        argument=_REFERENCE,
    )


def _direction(outcome: OutcomeColumn, wanted: Categories) -> Question | None:
    """For a yes and a no under a name that makes the yes good news, or may."""
    known = {value.meaning: value for value in outcome.values if value.meaning != "unknown"}
    yes, no = known.get("event"), known.get("no_event")
    if not yes or not no or vocabulary.gist(yes.label) not in vocabulary.YES:
        return None
    good = directions.absence_of(outcome.name, outcome.label)
    if not good and not directions.may_be_good(outcome.name, outcome.label):
        return None
    counts: dict[str | None, int] = {
        side: sum(value.count for value in outcome.values if value.meaning == side)
        for side in known
    }
    total = sum(counts.values())
    return Question(
        key=f"direction:{outcome.name}",
        text=f"Which value of {outcome.label} is the bad outcome?",
        answers=tuple(
            Answer(
                bad.label,
                _with_reference(wanted, outcome.name, other.value),
                tally(counts[bad.meaning], total),
            )
            for bad, other in ((no, yes), (yes, no))
        ),
        need="evident" if good else "ask",
        reason=f"By its name, {yes.label} {'is' if good else 'may be'} the good one.",
        argument=_REFERENCE,
        taken=f"{outcome.label} = {yes.label} is the good outcome, so the event is {good}.",
    )


def _worse_end(outcome: OutcomeColumn, wanted: Categories, said: str | None) -> Question:
    """A number is compared by its mean, unless it has a threshold or is fused with more."""
    bins = [value for value in outcome.values if value.value and value.meaning != "unknown"]
    total, alone = sum(value.count for value in bins), len(wanted.columns) == 1
    answers = {
        end: (f"{end.capitalize()} values: the event is {level.label}", tally(level.count, total))
        for end, level in (("high", bins[-1]), ("low", bins[0]))
    }
    if alone:
        answers["neither"] = ("Neither: compare its means", "")
    low = directions.is_bad_when_low(outcome.name, outcome.label)
    need: Need = "ask" if low else "prompt"
    if outcome.name in names.STAY or outcome.label in names.STAY:
        need = "evident"
    return Question(
        key=f"worse:{outcome.name}",
        text=f"Which end of {outcome.label} is bad?",
        answers=tuple(
            Answer(label, {"response": {"worse": {outcome.name: end}}}, counts)
            for end, (label, counts) in answers.items()
        ),
        need=need,
        likely=int(low),
        chosen=list(answers).index(said) if said in answers else None,
        argument='Say which end is bad with `worse="high"` or `worse="low"` (--worse).',
        taken=f"High values of {outcome.label} are taken as bad: the event is {bins[-1].label}.",
        panel="threshold",
    )

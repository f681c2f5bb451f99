"""Is it a trial, a survey, several sites, or case-control? Each is offered where it has signs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.design import unweighted
from ceda_core.cohort.setup.arms import evident_control, is_placebo
from ceda_core.cohort.setup.question import Answer, Question
from ceda_core.cohort.study import LEAST_DF, StudyNote
from ceda_core.columns import names, vocabulary
from ceda_core.columns.column import Column
from ceda_core.columns.values import FEW
from ceda_core.recipe import Design, Treatment
from ceda_core.text import count, counted, listing

_ARM = names.Pattern(
    r"rx\w*( \w+)?|trt( \d+ ?[pa]?)?|(treat(ment)?|study|trial) (arm|group)|treat(ment)?|arm( cd)?",
    r"random\w*( .*)?|alloc\w*|intervention|behandlung|tratamiento|traitement|bras",
)
_WEIGHT = names.Pattern(r"(.* )?\w*(weight|wt|wgt|gewicht|pond\w*|peso)( .*)?")
_STRATA = names.Pattern(r"(.* )?\w*(strat(a|um)?|stra|ststr|estrato)( id)?")
_UNITS = names.Pattern(r"(.* )?\w*(psu|cluster)( id)?")
_CASE = names.Pattern("(is )?case( (status|control))?|casecontrol|cc")
_MOST = 4


def design_questions(assessed: Assessment) -> Iterator[Question]:
    """An offer for each kind of study that the table has signs of, or that the recipe names."""
    for find in (_trial, _survey, _sites, _case_control):
        yield from find(assessed, assessed.recipe.design or Design())


def design_notes(assessed: Assessment) -> tuple[StudyNote, ...]:
    """What every result must say of the design, and of weights that it leaves unused."""
    design, notes = assessed.recipe.design or Design(), assessed.draft.designed.notes
    if design.weights:
        return notes
    found = next(
        (c for c in _columns(assessed) if c.name != design.frequency and _is_weight(c)), None
    )
    if found is None and design.weights is None:
        return notes
    return unweighted(found.label if found else ""), *notes


def _called(column: Column, pattern: names.Pattern) -> bool:
    return column.name in pattern or (column.label != column.name and column.label in pattern)


def _columns(assessed: Assessment) -> Iterator[Column]:
    for name, column in assessed.draft.patients.columns.items():
        if assessed.verdicts[name].role not in ("response", "outcome", "constant", "date"):
            yield column


def _offer(
    assessed: Assessment,
    kind: str,
    answers: Sequence[Answer],
    undo: dict[str, Any],
    chosen: int | None,
    *,
    text: str,
    sign: str,
    argument: str,
) -> Question:
    declined = chosen is None and assessed.recipe.declined.get(kind)
    return Question(
        key=kind,
        text=text,
        answers=(*answers, Answer("No", {**undo, "declined": {kind: True}})),
        need="offer",
        chosen=len(answers) if declined else chosen,
        reason=sign,
        sign=sign,
        taken=sign,
        argument=argument,
    )


def _is_arm(column: Column) -> bool:
    """Allocation gives arms of about equal size, or one that is twice another."""
    if not 1 < len(column.values) <= 5 or column.filled < len(column.index) / 2:
        return False
    sizes = column.counts[column.counts > 0.02 * column.filled]
    balanced = len(sizes) > 1 and sizes.max() <= 2.4 * sizes.min()
    return any(map(is_placebo, column.texts())) or (balanced and _called(column, _ARM))


def _trial(assessed: Assessment, _design: Design) -> Iterator[Question]:
    said = assessed.recipe.treatment
    own = said and said.column
    arms = [column for column in _columns(assessed) if column.name == own or _is_arm(column)]
    arms = sorted(arms, key=lambda column: column.name != own)[:_MOST]
    if not arms:
        return

    def answer(label: str, arm: Column, randomised: bool) -> Answer:
        first = Treatment(arm.name, control=evident_control(arm.texts()))
        chosen = said if said and arm.name == own else first
        sizes = (f"{text}: {count(n)}" for text, n in zip(arm.texts(), arm.counts, strict=True))
        changes = {"treatment": chosen.model_copy(update={"randomised": randomised})}
        return Answer(label, changes, listing(sizes))

    answers = [answer(f"Yes, randomised to {arm.label}", arm, True) for arm in arms]
    answers.append(answer(f"No, but compare the patients by {arms[0].label}", arms[0], False))
    shown = listing((arm.label for arm in arms), last=" and ")
    yield _offer(
        assessed,
        "trial",
        answers,
        {"treatment": None},
        None if said is None else 0 if said.randomised else len(arms),
        text="Is this a randomised trial?",
        sign=f"This may be a trial, with its arms in {shown}.",
        argument="If so, name the arm with `treatment` (--treatment).",
    )


def _is_weight(column: Column) -> bool:
    """Sampling weights vary far more than bodies do, and are either large or around 1."""
    if column.kind != "number" or len(column.values) < 3 or column.values[0] < 0:
        return False
    if _called(column, names.SURVEY_DESIGN):
        return not _called(column, _STRATA) and not _called(column, _UNITS)
    if not _called(column, _WEIGHT) or len(column.values) <= FEW:
        return False
    numbers = column.numbers()
    mean = np.nanmean(numbers)
    return bool(abs(mean - 1) < 0.02 or (mean > 300 and np.nanstd(numbers) > 0.5 * mean))


def _survey(assessed: Assessment, design: Design) -> Iterator[Question]:
    columns = list(_columns(assessed))
    weights = [column for column in columns if column.name == design.weights or _is_weight(column)]
    weights = sorted(weights, key=lambda column: column.name != design.weights)[:_MOST]
    if not weights:
        return
    parts = {
        part: next((column for column in columns if _called(column, pattern)), None)
        for part, pattern in (("strata", _STRATA), ("cluster", _UNITS))
    }
    found = {part: column for part, column in parts.items() if column}
    nouns = {"strata": "strata in", "cluster": "clusters in"}
    counts = listing(f"{nouns[part]} {column.label}" for part, column in found.items())
    named = {part: column.name for part, column in found.items()}
    answers = [
        Answer(
            f"Yes, weighted by {weight.label}",
            {"design": {"weights": weight.name, **named}},
            f"With {counts}" if counts else counted(weight.filled, "patient"),
        )
        for weight in weights
    ]
    yield _offer(
        assessed,
        "survey",
        answers,
        {"design": dict.fromkeys(("weights", "strata", *named))},
        0 if design.weights else None,
        text="Is this a survey with sampling weights?",
        sign=f"This may be a survey, weighted by {weights[0].label}. All figures are unweighted.",
        argument="If so, name the weights with `design` (--weights).",
    )


def _sites(assessed: Assessment, design: Design) -> Iterator[Question]:
    own = None if design.weights or design.cluster == assessed.draft.patient_id else design.cluster
    sites = [
        column
        for column in _columns(assessed)
        if column.name == own
        or (_called(column, names.SITE) and 2 < len(column.values) <= column.filled / 5)
    ]
    sites = sorted(sites, key=lambda column: column.name != own)[:_MOST]
    if not sites or (design.weights and design.cluster):
        return
    others = tuple(name for name in assessed.recipe.adjust if name != own)

    def held(site: Column) -> dict[str, Any]:
        return {"adjust": (*others, site.name)} if len(site.values) <= LEAST_DF else {}

    answers = [
        Answer(
            f"Yes, named in {site.label}",
            {"design": {"cluster": site.name}} | held(site),
            counted(len(site.values), "site") + ", which are then adjusted for" * bool(held(site)),
        )
        for site in sites
    ]
    yield _offer(
        assessed,
        "sites",
        answers,
        {"design": {"cluster": None}, "adjust": others} if own else {},
        0 if own else None,
        text="Do the patients come from several sites?",
        sign=f"The patients may come from {counted(len(sites[0].values), 'site')}, named in "
        f"{sites[0].label}.",
        argument="If so, name the column with `design` (--cluster).",
    )


def _matched_sets(assessed: Assessment, events: np.ndarray) -> Column | None:
    """A column each of whose values has one patient with the event, and some without."""
    cases = int(events.sum())
    for column in _columns(assessed) if cases >= 15 else ():
        if len(column.values) == cases and column.counts.min() > 1:  # noqa: SIM102
            if len(np.unique(column.index[events & (column.index >= 0)])) == cases:
                return column
    return None


def _case_control(assessed: Assessment, design: Design) -> Iterator[Question]:
    response = assessed.draft.response
    if response is None or response.adverse is None or len(response.read_as) != 1:
        return
    column = assessed.draft.patients.column(response.columns[0])
    gists = {vocabulary.gist(name).removesuffix("s") for name in response.categories}
    sign = ""
    if "case" in gists or (len(gists) == 2 and _called(column, _CASE)):
        sign = f"{column.label} tells cases from controls"
    elif sets := _matched_sets(assessed, response.events):
        sign = f"each value of {sets.label} has one case"
    if not sign and not design.case_control:
        return
    cases = int(response.events.sum())
    counts = f"{counted(cases, 'case')}, {counted(len(response.events) - cases, 'control')}"
    yield _offer(
        assessed,
        "case-control",
        [Answer("Yes", {"design": {"case_control": True}}, counts)],
        {"design": {"case_control": False}},
        0 if design.case_control else None,
        text="Were the patients chosen by their outcome, as cases and controls?",
        sign=f"This may be a case-control study: {sign}.",
        argument="If so, say so with `design` (--case-control).",
    )

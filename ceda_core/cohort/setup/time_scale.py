"""Where a time to event starts, and whether its other patients are censored or discharged."""

from collections.abc import Iterator

import numpy as np

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup import clocks
from ceda_core.cohort.setup.question import Answer, Question
from ceda_core.columns import names
from ceda_core.columns.column import Column
from ceda_core.errors import CedaError
from ceda_core.recipe import TimeToEvent
from ceda_core.responses.reading import as_times, discharges, is_stay, looks_like_stays
from ceda_core.text import counted, listing, number_text


def time_scale_questions(assessed: Assessment) -> Iterator[Question]:
    """The questions that a time-to-event response may leave open."""
    wanted, columns = assessed.recipe.response, assessed.draft.patients.columns
    if not isinstance(wanted, TimeToEvent) or not set(wanted.sources) <= columns.keys():
        return
    time = as_times(columns[wanted.time])
    if wanted.start is None and assessed.draft.response is not None and clocks.may_be_age(time):
        yield from _start(wanted, time, columns)
    if wanted.status is not None and time.numeric:
        yield from _discharge(assessed, wanted, time, columns[wanted.status])


def _start(wanted: TimeToEvent, time: Column, columns: dict[str, Column]) -> Iterator[Question]:
    starts = clocks.entry_ages(time, columns)[:4]
    if not starts and not clocks.is_age(time):
        return
    answers = []
    for start in starts:
        followed = time.numbers() - start.numbers()
        changes = {"start": start.name, "drop_negative": bool((followed < 0).any())}
        middle = number_text(round(float(np.nanmedian(followed)), 1))
        counts = f"{counted(int((followed >= 0).sum()), 'patient')}, followed for {middle} (median)"
        answers.append(Answer(f"At {start.label}", {"response": changes}, counts))
    everyone = counted(time.filled, "patient")
    answers.append(Answer("At birth, or at zero", {"response": {"from_zero": True}}, everyone))
    entries = [start for start in starts if clocks.is_entry(start)] or starts
    evident = clocks.is_age(time) and len(entries) == 1 and clocks.is_age(entries[0])
    yield Question(
        key="start",
        text=f"{time.label} looks like an age. When did each patient's follow-up start?",
        answers=tuple(answers),
        need="evident" if evident else "ask",
        likely=0 if starts else None,
        chosen=len(starts) if wanted.from_zero else None,
        reason="Counted from birth, whoever joined when old would look safest.",
        argument="Name the age at entry with `start` (--start), or give `from_zero=True` "
        "(--from-zero) in the `TimeToEvent`.",
        taken=f"{time.label} is an age, so follow-up counts from {starts[0].label}."
        if starts
        else "",
        sign=f"{time.label} is an age, but follow-up is counted from birth.",
    )


def _discharge(
    assessed: Assessment, wanted: TimeToEvent, time: Column, status: Column
) -> Iterator[Question]:
    try:
        left, others = discharges(assessed.draft.patients, assessed.recipe, wanted)
    except CedaError:
        return  # Building the response raises it.
    values = tuple(value.value for value in left)
    if not values:
        return
    named = is_stay(time, status)
    competes = bool(status.matches(values)[status.matches(wanted.competing)].any())
    if not named and not competes:
        theirs = np.append(status.matches(values), False)[status.index] & (time.index >= 0)
        if not looks_like_stays(time.numbers()[theirs], wanted.unit or names.unit_in(time.label)):
            return
    shown = f"{status.label} = {listing((value.label or 'blank' for value in left), last=' or ')}"
    patients = counted(sum(value.count for value in left), "patient")
    competing = {"competing": values, "censored": others or None}
    yield Question(
        key="discharge",
        text=f"Were the patients with {shown} discharged?",
        answers=(
            Answer("Yes: discharge competes with the event", {"response": competing}, patients),
            Answer(
                "No: they are censored",
                {"response": {"competing": (), "censored": (*values, *others)}},
                patients,
            ),
        ),
        need="evident" if named else "offer",
        chosen=0 if competes else 1 if wanted.censored else None,
        reason=f"{time.label} looks like a stay in hospital. Whoever has left can no longer die "
        "there, so censoring them would overstate the risk.",
        argument="Name the value among `competing` (--competing) or `censored` (--censored).",
        taken=f"{time.label} is a stay in hospital, so {shown} is a discharge, which competes "
        "with the event."
        if named
        else "",
        sign=f"{time.label} looks like a stay in hospital, but discharges are censored.",
    )

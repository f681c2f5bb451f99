"""What follows a number: its unit, a laboratory's flag, or a unit that the others do not share."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.column import Column, Note
from ceda_core.columns.dates import DAYS_IN
from ceda_core.columns.numbers import Typed
from ceda_core.text import counted, listing

UNNAMED = "another unit"
"""As a column's unit: the bare numbers have none of the units that are typed in it."""

_TIMES = {
    "years": r"y|yo|yrs?|years?|ans?|jahre?n?|años?|anos?|ann[io]|jaar|år|lata?|лет|года?|岁|歳",
    "months": r"mos?|m(on)?ths?|mon|months?|mois|monate?n?|mes(es|e|i)?|mês|maand(en)?"
    r"|мес\w*|个月|ヶ月",
    "weeks": r"w|wks?|weeks?|semaines?|wochen?|semanas?|settiman[ae]|weken|нед\w*|周|週",
    "days": r"d|days?|jours?|tage?n?|d[ií]as?|giorn[io]|dag(en)?|дн\w+|день|天|日",
    "hours": r"h|hrs?|hours?|heures?|stunden?|std|horas?",
    "minutes": r"mins?|minut\w+",
}
_DAYS = DAYS_IN | {"hours": 1 / 24, "minutes": 1 / 1440}
_PHYSICAL = re.compile(r"[kmμncd]?[gl]|[kcm]m|lbs?|mmhg|kpa|bpm|°[cf]?|.*/.*")
_FLAG = re.compile(r"(?:(?:^| )[(\[]?(?:HH?|LL?|(?i:high|low|hi|lo))[)\]]?)?[ *!↑↓]*$")
_LEADING_FLAG = re.compile(r"^([HL](?= )|[↑↓*]) ?(\d[\d.,]*)$")
_NEARLY_ALL = 0.9


def with_flags_last(texts: list[str]) -> list[str]:
    """Texts with a leading flag moved to the end. A plus after many numbers is a flag too."""
    texts = [_LEADING_FLAG.sub(r"\2 \1", text) for text in texts]
    if sum(text.endswith("+") for text in texts) > 3:
        return [re.sub(r"(?<=\d) ?\+$", " ↑", text) for text in texts]
    return texts


def canonical(unit: str) -> str:
    """One spelling for a unit: "Monate" and "mo" give "months"."""
    word = "".join(unit.casefold().split()).removesuffix("old").strip(".()[]")
    word = word.replace("×", "x").replace("³", "3").replace("²", "2")
    return next((name for name, form in _TIMES.items() if re.fullmatch(form, word)), word)


def is_time(unit: str) -> bool:
    """Whether a canonical unit is one of time, and so can be converted to the others."""
    return unit in _DAYS


def read_units(raw: Column, typed: Typed, stated: str | None) -> tuple[Column, Typed]:
    """The numbers in one unit, and the column with that unit and its notes.

    Numbers in a unit that cannot be converted are NaN. So are those that a question is about.
    """
    suffixes = _without_flags(typed)
    if (flagged := suffixes != typed.suffixes).any():
        flags = listing(dict.fromkeys(s.split()[-1] for s in typed.suffixes[flagged]), 4)
        raw = raw.noting(f"The flags after its numbers ({flags}) are passed over.")
    spelled = {suffix: canonical(suffix) for suffix in dict.fromkeys(suffixes) if suffix}
    units = np.array([spelled.get(suffix, "") for suffix in suffixes], object)
    known = np.isfinite(typed.numbers)
    bare = known & (units == "") & (typed.side == 0)
    if bare.any() and not stated:
        # "90 years or older" is in the unit of the numbers that it continues.
        ends = np.where(typed.side > 0, typed.numbers[bare].max(), typed.numbers[bare].min())
        units[(typed.side != 0) & (typed.side * (typed.numbers - ends) >= 0)] = ""
        spelled = {suffix: unit for suffix, unit in spelled.items() if unit in units}
    rows = Counter(
        {unit: int(raw.counts[known & (units == unit)].sum()) for unit in spelled.values()}
    )
    if not rows:
        return raw, typed
    base = canonical(stated) if stated else _evident_unit(raw, typed, units, bare, rows)
    factors = [_factor(unit, base) for unit in units]
    typed = replace(typed, numbers=(typed.numbers * np.array(factors)).round(9))
    if base:
        shown = next((s for s, unit in spelled.items() if unit == base), stated or base)
        raw = replace(raw, unit=shown)
        if converted := [unit for unit in rows if unit != base and is_time(unit) and is_time(base)]:
            return raw.noting(f"Values in {listing(converted)} are converted to {base}."), typed
        return raw if stated else raw.noting(f"Every number is taken to be in {shown}."), typed
    lone_word = len(rows) == 1 and " " not in next(iter(spelled))
    if bare.any() and (lone_word or all(map(is_time, rows))):
        named = tuple(unit if is_time(unit) else next(iter(spelled)) for unit in rows)
        question = (
            f"In which unit are the {counted(raw.counts[bare].sum(), 'number')} without one? "
            f"The other {rows.total():,} are in {listing(named)}, and are missing until you say."
        )
        raw = replace(raw, notes=(*raw.notes, Note(question, raw.name, "unit", named)))
    return raw, typed


def _factor(unit: str, base: str) -> float:
    if unit in ("", base):
        return 1
    return _DAYS[unit] / _DAYS[base] if is_time(unit) and is_time(base) else np.nan


def _evident_unit(
    raw: Column, typed: Typed, units: NDArray, bare: NDArray[np.bool_], rows: Counter[str]
) -> str:
    """The unit that the whole column is in, or "" if it does not show one."""
    unit, most = rows.most_common(1)[0]
    in_name = {canonical(word) for word in re.split(r"[\s_,()\[\]]+", f"{raw.name} {raw.label}")}
    if not bare.any():
        return unit if most >= _NEARLY_ALL * rows.total() or all(map(is_time, rows)) else ""
    if unit in in_name:
        return unit
    named = [word for word in in_name if is_time(word)]
    if len(named) == 1 and all(map(is_time, rows)) and named[0][:3] in raw.label.casefold():
        return named[0]
    theirs, others = typed.numbers[units == unit], typed.numbers[bare]
    larger, smaller = sorted((theirs, others), key=len, reverse=True)
    if len(rows) > 1 or not np.nanmin(larger) <= np.nanmedian(smaller) <= np.nanmax(larger):
        return ""
    share = most / (most + raw.counts[bare].sum())
    # Months among a child's years look like them, so with time it takes more than likeness.
    if is_time(unit):
        adults = unit == "years" and np.nanmedian(theirs) >= 18
        return unit if adults else ""
    return unit if share >= _NEARLY_ALL or _PHYSICAL.fullmatch(unit) else ""


def _without_flags(typed: Typed) -> NDArray:
    """The suffixes without the marks of a value outside the normal range."""
    suffixes = typed.suffixes
    cut = {suffix: _FLAG.sub("", suffix, 1) for suffix in dict.fromkeys(suffixes)}
    plain = typed.numbers[(suffixes == "") & np.isfinite(typed.numbers) & (typed.side == 0)]
    if "L" in cut:
        # Litres, unless the values lie just under unflagged ones.
        near = len(plain) and np.nanmax(typed.numbers[suffixes == "L"]) > plain.min() / 5
        cut["L"] = "" if near and not any(cut.values()) else "L"
    marks = [suffix for suffix in cut if suffix]
    if len(marks) == 2 and len(plain):
        # In any language, one word is on values above the plain ones and the other on those below.
        low, high = sorted((typed.numbers[suffixes == mark] for mark in marks), key=np.nanmin)
        timed = any(is_time(canonical(mark)) for mark in marks if len(mark) > 1)
        if np.nanmax(low) <= plain.min() and np.nanmin(high) >= plain.max() and not timed:
            cut |= {
                mark: ""
                for mark in marks
                if mark == "L" or not _PHYSICAL.fullmatch(canonical(mark))
            }
    return np.array([cut[suffix] for suffix in suffixes], object)

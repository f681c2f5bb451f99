"""Decide what a column holds (numbers, dates or categories) and which values are missing."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cells import EMPTY_NUMBERS, MISSING_WORDS, NO_NUMBER
from ceda_core.columns import dates, names, numbers
from ceda_core.columns.column import Column, Note, recode, sorted_numbers
from ceda_core.columns.negatives import find_negatives
from ceda_core.columns.vocabulary import fold, narrow, scale_order
from ceda_core.recipe import ColumnChoice, Level, Recipe
from ceda_core.text import counted, listing, number_text

FEW = 12
"""A number with up to this many values keeps them as levels."""
_SORTED = 5000
"""More distinct texts than this are identifiers or prose, and get a plain alphabetical order."""
_NUMBER_START = re.compile(r"[<>≤≥=$€£ ]*[-+−]?[.,]?\d")
_GENOTYPE = re.compile(r"([a-z])\1", re.IGNORECASE)


def read_column(series: pd.Series, name: str, label: str, recipe: Recipe, decimal: str) -> Column:
    """Understand one column of a table."""
    choice = recipe.column(name)
    column = _typed(series, name, label, choice, decimal)
    if choice.missing is not None:
        listed = {fold(str(code)) for code in choice.missing}
        strays = tuple(text for text in column.strays if fold(text) not in listed)
        return replace(column.without(column.matches(choice.missing)), strays=strays)
    # A value that the user gave a name or a meaning is never assumed to be missing.
    meant = (*choice.level_labels, *recipe.outcome_values(name))
    if column.kind == "number" and not _is_identifier(name):
        return _without_sentinels(column, meant)
    if column.kind == "date":
        blank = dates.are_placeholders(column.values)
    elif column.numeric or len(column.values) > _SORTED:
        return column
    else:
        blank = np.array([text.casefold() in MISSING_WORDS for text in column.values], bool)
        blank &= ~column.matches(meant) if blank.any() else False
    column = column.without(blank)
    codes = listing(column.missing_codes)
    return column.noting(f"{codes} is read as missing.") if blank.any() else column


def _is_identifier(name: str) -> bool:
    return name in names.PATIENT_ID or name in names.IDENTIFIER


def _holds_codes(name: str) -> bool:
    return _is_identifier(name) or name in names.CODE


def _typed(series: pd.Series, name: str, label: str, choice: ColumnChoice, decimal: str) -> Column:
    if series.dtype == np.float64:
        # The commonest case in a wide table, at half the cost of the general one.
        slot, floats = pd.factorize(series.to_numpy())
        return _retyped(Column(name, label, "number", *sorted_numbers(slot, floats)), choice)
    try:
        index, distinct = pd.factorize(series, sort=isinstance(series.dtype, pd.CategoricalDtype))
    except TypeError:
        # Cells that hold lists or other unhashable objects.
        index, distinct = pd.factorize(series.astype("str"))
    raw = Column(
        name, label, "text", index.astype(np.int32), np.empty(len(distinct)), decimal=decimal
    )
    dtype = distinct.dtype
    if dtype.kind == "M":
        column = _numeric(raw, dates.days_since_1970(distinct), "date")
    elif dtype.kind == "m":
        column = _numeric(raw, distinct.to_numpy() / np.timedelta64(1, "D"), "number")
    elif dtype.kind == "f" and dtype.itemsize < 8:  # type: ignore[union-attr]
        # By way of text, so that a single-precision 0.1 is 0.1.
        column = _numeric(raw, distinct.to_numpy(np.float32).astype(str).astype(float), "number")
    elif dtype.kind == "f" or (
        dtype.kind in "iu" and np.abs(distinct.to_numpy(float)).max(initial=0) < 2**53
    ):
        column = _numeric(raw, distinct.to_numpy(float), "number")
    else:
        return _from_texts(raw, distinct, choice, decimal)
    return _retyped(column, choice)


def _numeric(raw: Column, values: NDArray, kind: str) -> Column:
    index, ascending = sorted_numbers(raw.index, values)
    return replace(raw, kind=kind, index=index, values=ascending)  # type: ignore[arg-type]


def _retyped(column: Column, choice: ColumnChoice) -> Column:
    """Numbers that the user, or the column's name, says are dates or codes."""
    kind, values = choice.kind, column.values
    undecided = kind is None and choice.cuts is None and choice.binning is None
    if undecided and column.kind == "number" and len(values):
        serials = 10_000 < values[0] <= values[-1] < 60_000 or 19e6 < values[0] <= values[-1] < 21e6
        if serials and column.name in names.DATE:
            kind = "date"
            column = column.noting("Its numbers are read as dates.")
        elif len(values) > FEW and column.name in names.CODE:
            kind = "category"
            column = column.noting("By its name it holds codes, so its numbers are not binned.")
    if kind == "date" and column.kind == "number":
        return _numeric(column, np.array([dates.from_serial(value) for value in values]), "date")
    if kind in ("category", "text"):
        position, texts = pd.factorize(np.array(column.texts(), object))
        return replace(column, kind=kind, index=recode(column.index, position), values=texts)
    return column


def _text(value: object) -> str:
    return number_text(value) if isinstance(value, float) and np.isfinite(value) else str(value)


def _from_texts(raw: Column, distinct: pd.Index, choice: ColumnChoice, decimal: str) -> Column:
    texts = np.array([" ".join(_text(value).split()) for value in distinct.tolist()], object)
    coded = isinstance(distinct.dtype, pd.CategoricalDtype)
    negatives = None if choice.kind not in (None, "number") else find_negatives(texts, decimal, FEW)
    marked = () if negatives is None else tuple(texts[negatives.marked])
    answered = set(marked) <= set(choice.missing or ())
    if negatives is None or answered or (choice.kind is None and _holds_codes(raw.name)):
        return _understood(raw, texts, coded, choice, decimal)

    rows = counted(raw.counts[negatives.marked].sum(), "row")
    shown = listing(texts[negatives.marked], 3)
    if choice.kind == "number" or (negatives.evident and not coded):
        noted = raw.noting(f"Read as negative in {rows}: {shown}.")
        column = _understood(noted, negatives.texts, coded, choice, decimal)
        if column.kind == "number":
            return column
    column = _understood(raw, texts, coded, choice, decimal)
    question = (
        f"Do values such as {shown} ({rows}) stand for negative numbers? They are "
        f"{'read as missing' if column.numeric else 'kept as text'}. If they do, put the minus "
        "sign first in the file, or set the column's type to Number."
    )
    return replace(column, notes=(*column.notes, Note(question, raw.name, "kind", marked)))


def _understood(
    raw: Column, texts: NDArray, coded: bool, choice: ColumnChoice, decimal: str
) -> Column:
    """Texts as dates, numbers or categories."""
    kind = choice.kind or ("number" if choice.cuts is not None or choice.binning else None)
    step = max(len(texts) // 200, 1)
    sample = [text for text in texts[::step] if text.casefold() not in NO_NUMBER]
    dated = sum(dates.looks_like_date(text) for text in sample)
    if kind == "date" or (choice.kind is None and dated > len(sample) / 2):
        return _as_dates(raw, texts, choice.day_first)
    # A labelled column is numeric only where the labels mark a few values of a measurement.
    numeric = sum(bool(_NUMBER_START.match(narrow(text))) for text in sample)
    if kind == "number" or (kind is None and numeric > max(len(sample) / 2, FEW * coded)):
        typed = numbers.parse(texts.tolist(), decimal, units=kind == "number" or len(texts) > FEW)
        worded = np.array([text.casefold() not in NO_NUMBER for text in texts], bool)
        stray = np.isnan(typed.numbers) & worded
        if kind is None and _are_codes(raw, typed):
            raw = raw.noting("Leading zeros mark its values as codes, so they are not binned.")
        elif kind is None and any(len(text) > 15 and text.isdecimal() for text in sample):
            raw = raw.noting("Its numbers are too long to be measurements, so they are codes.")
        elif kind == "number" or _are_numbers(raw, texts, typed, stray):
            return _retyped(_as_numbers(raw, texts, typed), choice)
    return _as_categories(replace(raw, kind=kind or "category"), texts, coded)


def _are_codes(raw: Column, typed: numbers.Typed) -> bool:
    known = np.isfinite(typed.numbers)
    # One "07" among many ages is a slip of the hand.
    slip = raw.counts[typed.padded].sum() == 1 and known.sum() > FEW
    slip = slip and (typed.numbers[known] % 1 == 0).all()
    return bool(typed.padded.any()) and (raw.name in names.CODE or not slip)


def _are_numbers(raw: Column, texts: NDArray, typed: numbers.Typed, stray: NDArray) -> bool:
    measured = np.isfinite(typed.numbers) & (typed.side == 0)
    rows, stray_rows = raw.counts[measured].sum(), raw.counts[stray].sum()
    if _holds_codes(raw.name) and stray.any():
        return False
    if measured.sum() > FEW:
        return bool(stray_rows <= rows / 20 or (stray.sum() <= 5 and stray_rows < rows))
    # Among a few values, "4a" or "3+" is one more category, and so is a word that recurs.
    if any(letter.isdigit() for text in texts[stray] for letter in text):
        return False
    return bool(measured.any() and stray_rows <= max(1, rows / 100) and stray_rows < rows)


def _as_numbers(raw: Column, texts: NDArray, typed: numbers.Typed) -> Column:
    values = numbers.beyond_limits(typed)
    limits = np.flatnonzero((typed.side != 0) & np.isfinite(values))
    # Where limits share a number, the widest one names it.
    limits = limits[np.argsort(-typed.side[limits] * typed.numbers[limits])]
    spelled = {values[at]: texts[at] for at in limits}
    column = replace(_numeric(raw, values, "number"), spelled=spelled)
    if len(limits):
        column = column.noting(
            f"Detection limits ({listing(texts[limits], 4)}) go in the lowest or highest bin."
        )
    if typed.unit:
        column = column.noting(f"Every number is taken to be in {typed.unit}.")
    return _noting_unread(column, raw, texts, np.isnan(values), "a number")


def _noting_unread(
    column: Column, raw: Column, texts: NDArray, unread: NDArray, wanted: str
) -> Column:
    unread = unread & (texts != "")
    if not unread.any():
        return column
    rows = counted(raw.counts[unread].sum(), "row")
    strays = tuple(text for text in texts[unread][:50] if text.casefold() not in EMPTY_NUMBERS)
    shown = listing((text[:40] for text in texts[unread]), 5)
    voided = np.append(unread, False)[raw.index]
    return replace(column, strays=strays, voided=voided).noting(
        f"Not {wanted}, so read as missing in {rows}: {shown}."
    )


def _as_dates(raw: Column, texts: NDArray, day_first: bool | None) -> Column:
    read = dates.parse(texts.tolist(), day_first)
    column = replace(_numeric(raw, read.days, "date"), day_first=read.day_first)
    if read.ambiguous:
        question = f"Does the day or the month come first in dates such as {read.ambiguous}?"
        column = replace(column, notes=(Note(question, raw.name, "day_first"),))
    elif read.day_first is not None and day_first is None:
        column = column.noting(f"Dates have the {'day' if read.day_first else 'month'} first.")
    return _noting_unread(column, raw, texts, np.isnan(read.days), "a date")


def _as_categories(raw: Column, texts: NDArray, coded: bool) -> Column:
    """One level for each spelling, whatever its case, named by the commonest."""
    spelling, spellings = pd.factorize(np.where(texts == "", None, texts))  # type: ignore[call-overload]
    rows = np.bincount(spelling + 1, raw.counts, len(spellings) + 1)[1:]
    # Case tells identifiers apart, and the genotypes AA, Aa and aa.
    genotypes = len(spellings) <= 4 and all(map(_GENOTYPE.fullmatch, spellings))
    group, shown = np.arange(len(spellings)), spellings
    if not (genotypes or _is_identifier(raw.name)):
        group, groups = pd.factorize(np.array([fold(text) for text in spellings], object))
        if len(groups) < len(spellings):
            ranked = np.lexsort((spellings, -rows, group))
            shown = spellings[ranked[np.searchsorted(group[ranked], np.arange(len(groups)))]]
            merged = listing(shown[np.bincount(group) > 1], 5)
            raw = raw.noting(f"Spellings of the same word are one level: {merged}.")
    order = list(range(len(shown)))
    if not coded:
        order = (
            sorted(order, key=shown.__getitem__) if len(shown) > _SORTED else scale_order([*shown])
        )
    position = recode(recode(spelling, group), np.argsort(order))
    return replace(raw, index=recode(raw.index, position), values=shown[order])


def _without_sentinels(column: Column, meant: tuple[Level, ...]) -> Column:
    found = numbers.sentinels(column.values, column.counts)
    certain, possible = (
        codes & ~column.matches(meant) for codes in (found.certain, found.possible)
    )
    if possible.any():
        codes = tuple(column.text(value) for value in column.values[possible])
        rows = counted(column.counts[possible].sum(), "row")
        question = f"Is {listing(codes)} ({rows}) a code for missing? It is kept as a real value."
        column = replace(
            column, notes=(*column.notes, Note(question, column.name, "missing", codes))
        )
    if not certain.any():
        return column
    rows = counted(column.counts[certain].sum(), "row")
    column = column.without(certain)
    return column.noting(
        f"{listing(column.missing_codes)} ({rows}) is read as missing: the other values run from "
        f"{column.text(column.values[0])} to {column.text(column.values[-1])}."
    )

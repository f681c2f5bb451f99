"""Decide what a column holds (numbers, dates or categories) and which values are missing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cells import EMPTY_NUMBERS, INVISIBLE, MISSING_WORDS, are_code_lists, is_no_number
from ceda_core.columns import dates, names, numbers
from ceda_core.columns.column import Column, Note, ranked, recode, sorted_numbers
from ceda_core.columns.evidence import limits, padding, ranges
from ceda_core.columns.evidence.durations import with_durations
from ceda_core.columns.evidence.implausible import implausible
from ceda_core.columns.evidence.units import read_units, with_flags_last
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
_BATCH_CELLS, _SHORT = 100_000, 2_000

Cells = pd.Series | tuple[NDArray[np.int32], NDArray[np.float64]]
"""A column of a table, or the index and values of its numbers."""


def cells_of(table: pd.DataFrame, places: Sequence[int]) -> Iterator[Cells]:
    """Some of a table's columns. Short ones of numbers are sorted many at a time."""
    plain = [dtype in (np.float64, np.int64) and len(table) <= _SHORT for dtype in table.dtypes]
    for is_plain, run in groupby(places, plain.__getitem__):
        own, step = list(run), _BATCH_CELLS // len(table) if is_plain else 1
        for start in range(0, len(own), step):
            if not is_plain:
                yield table.iloc[:, own[start]]
                continue
            some = own[start : start + step]
            numbers = table.iloc[:, some].to_numpy(float).T
            # Long identifiers would be rounded.
            inexact = (np.abs(numbers) >= 2**53).any(axis=1)
            for place, large, cells in zip(some, inexact, ranked(numbers), strict=True):
                yield table.iloc[:, place] if large else cells


def read_column(
    series: Cells, name: str, label: str, recipe: Recipe, decimal: str, *, lists: bool = False
) -> Column:
    """Understand one column of a table. `lists` says that its cells list ticked answers."""
    choice = recipe.column(name)
    if choice.kind is None and lists:
        choice = choice.model_copy(update={"kind": "category"})
    column = _typed(series, name, label, choice, decimal)
    if column.kind == "category" and choice.kind is None and _is_padded_time(column, recipe):
        column = _typed(series, name, label, choice.model_copy(update={"kind": "number"}), decimal)
    if choice.missing is not None:
        listed = {fold(str(code)) for code in choice.missing}
        strays = tuple(text for text in column.strays if fold(text) not in listed)
        return replace(column.without(column.matches(choice.missing)), strays=strays)
    if column.kind == "number" and recipe.design and name in recipe.design.columns:
        return column
    # A value that the user gave a name or a meaning is never assumed to be missing.
    meant = (*choice.level_labels, *recipe.outcome_values(name))
    if column.kind == "number" and not _is_identifier(name):
        return _without_sentinels(column, meant)
    if column.kind == "date":
        blank = dates.are_placeholders(column.values)
    elif column.numeric or len(column.values) > _SORTED:
        return column
    else:
        # Dashes are a grade beside "++", and otherwise an empty cell.
        dashes = () if any("+" in text for text in column.values) else ("--", "---")
        absent = MISSING_WORDS.union(dashes)
        blank = np.array([text.casefold() in absent for text in column.values], bool)
        blank &= ~column.matches(meant) if blank.any() else False
    column = column.without(blank)
    codes = listing(column.missing_codes)
    return column.noting(f"{codes} is read as missing.") if blank.any() else column


def _is_padded_time(column: Column, recipe: Recipe) -> bool:
    """Whether digits that were taken for codes are the response's time, and so are numbers."""
    clocks = (getattr(recipe.response, part, None) for part in ("time", "start", "last_contact"))
    return column.name in clocks and all(
        re.fullmatch(r"[\d.,]+", text) or is_no_number(text) for text in column.values
    )


def _is_identifier(name: str) -> bool:
    return name in names.PATIENT_ID or name in names.IDENTIFIER


def holds_codes(name: str) -> bool:
    """Whether a column's name says that its numbers are codes."""
    return _is_identifier(name) or name in names.CODE


def _typed(series: Cells, name: str, label: str, choice: ColumnChoice, decimal: str) -> Column:
    if isinstance(series, tuple):
        return _retyped(Column(name, label, "number", *series, decimal=decimal), choice)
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
        few = choice.kind != "date" and len(distinct) <= ranges.MOST_RANGES
        if few and ranges.restored(list(map(str, distinct))):
            return _from_texts(raw, distinct, choice, decimal)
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
    texts = np.array(
        [" ".join(_text(value).translate(INVISIBLE).split()) for value in distinct.tolist()], object
    )
    coded = isinstance(distinct.dtype, pd.CategoricalDtype)
    negatives = None if choice.kind not in (None, "number") else find_negatives(texts, decimal, FEW)
    marked = () if negatives is None else tuple(texts[negatives.marked])
    answered = set(marked) <= set(choice.missing or ())
    if negatives is None or answered or (choice.kind is None and holds_codes(raw.name)):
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
    if kind in (None, "category") and (spans := ranges.restored(texts.tolist())):
        shown = listing((f"{span} ({text[:10]})" for text, span in spans.items()), 4)
        raw = raw.noting(f"A spreadsheet turned ranges into dates, which are read as {shown}.")
        typed_again = np.array([spans.get(text, text) for text in texts], object)
        return _as_categories(replace(raw, kind="category"), typed_again, False)
    step = max(len(texts) // 200, 1)
    sample = [text for text in texts[::step] if not is_no_number(text)]
    dated = sum(dates.looks_like_date(text) for text in sample)
    if kind == "date" or (choice.kind is None and dated > len(sample) / 2):
        return _as_dates(raw, texts, choice)
    # A labelled column is numeric only where the labels mark a few values of a measurement.
    numeric = sum(bool(_NUMBER_START.match(narrow(text))) for text in sample)
    lists = kind is None and are_code_lists(sample, decimal)
    if kind == "number" or (
        kind is None and not lists and numeric > max(len(sample) / 2, FEW * coded)
    ):
        many = kind == "number" or len(texts) > FEW
        noted, typed = _measures(raw, texts, choice, decimal, many)
        asked = any(note.ask == "unit" for note in noted.notes) and not holds_codes(raw.name)
        stray = np.isnan(typed.numbers) & ~(asked & (typed.suffixes != ""))
        stray[stray] = [not is_no_number(text) for text in texts[stray]]
        if kind is None and padding.are_codes(raw, typed, FEW):
            raw = raw.noting("Leading zeros mark its values as codes, so they are not binned.")
        elif kind is None and any(len(text) > 15 and text.isdecimal() for text in sample):
            raw = raw.noting("Its numbers are too long to be measurements, so they are codes.")
        elif kind == "number" or _are_numbers(raw, texts, typed, stray):
            return _retyped(_as_numbers(noted, texts, typed), choice)
    return _as_categories(replace(raw, kind=kind or "category"), texts, coded)


def _measures(
    raw: Column, texts: NDArray, choice: ColumnChoice, decimal: str, many: bool
) -> tuple[Column, numbers.Typed]:
    """Each text's number. Unless there are `many`, "3+" and "4a" are categories and have none."""
    signed = list(map(limits.with_signs, with_flags_last([*texts]))) if many else [*texts]
    raw, typed = with_durations(raw, numbers.parse(signed, decimal, units=many), texts, many)
    raw, typed = read_units(raw, typed, choice.unit)
    typed, zero = limits.with_words(typed, texts, many)
    if zero.any():
        rows = counted(raw.counts[zero].sum(), "row")
        raw = replace(raw, zeros=tuple(texts[zero]))
        raw = raw.noting(f"{listing(texts[zero])} ({rows}) is read as 0.")
    if typed.padded.sum() > 1:
        raw = raw.noting("Its leading zeros only fill a fixed width, so its values are numbers.")
    return raw, typed


def _are_numbers(raw: Column, texts: NDArray, typed: numbers.Typed, stray: NDArray) -> bool:
    measured = np.isfinite(typed.numbers) & (typed.side == 0)
    rows, stray_rows = raw.counts[measured].sum(), raw.counts[stray].sum()
    if holds_codes(raw.name) and stray.any():
        return False
    if measured.sum() > FEW:
        # However often a word or two stand in for a number, the numbers are still numbers.
        words = stray.sum() <= 3 and not re.search(r"\d", "".join(texts[stray]))
        return bool(words or stray_rows <= rows / 20 or (stray.sum() <= 5 and stray_rows < rows))
    # Among a few values, "4a" or "3+" is one more category, and so is a word that recurs.
    if any(letter.isdigit() for text in texts[stray] for letter in text):
        return False
    return bool(measured.any() and stray_rows <= max(1, rows / 100) and stray_rows < rows)


def _as_numbers(raw: Column, texts: NDArray, typed: numbers.Typed) -> Column:
    values, edges = limits.placed(typed)
    open_ended = np.flatnonzero((typed.side != 0) & np.isfinite(values))
    # Where limits share a number, the widest one names it.
    open_ended = open_ended[np.argsort(-typed.side[open_ended] * edges[open_ended])]
    column = replace(
        _numeric(raw, values, "number"),
        spelled={values[at]: texts[at] for at in open_ended},
        edges={values[at]: edges[at] for at in open_ended},
        above=frozenset(values[typed.side > 0]),
    )
    if len(open_ended):
        column = column.noting(
            f"Values beyond a limit ({listing(texts[open_ended], 4)}) go in the lowest or highest "
            "bin, or else in a level of their own."
        )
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


def _as_dates(raw: Column, texts: NDArray, choice: ColumnChoice) -> Column:
    day_first, swap = choice.day_first, choice.swap_dates
    read = dates.parse(texts.tolist(), day_first, swap)
    column = replace(_numeric(raw, read.days, "date"), day_first=read.day_first, swapped=swap)
    if read.ambiguous:
        question = f"Does the day or the month come first in dates such as {read.ambiguous}?"
        column = replace(column, notes=(Note(question, raw.name, "day_first"),))
    elif read.day_first is not None and day_first is None:
        column = column.noting(f"Dates have the {'day' if read.day_first else 'month'} first.")
    if read.half_converted:
        question = (
            f"Did a spreadsheet mistake the day for the month in dates such as "
            f"{read.half_converted[:10]}? Every date that it converted has a day up to 12, and "
            "every one that it left as typed has a day over 12."
        )
        column = replace(column, notes=(*column.notes, Note(question, raw.name, "swap_dates")))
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
            commonest = np.lexsort((spellings, -rows, group))
            shown = spellings[commonest[np.searchsorted(group[commonest], np.arange(len(groups)))]]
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
    certain, possible = found.certain, found.possible
    if meant:
        free = ~column.matches(meant)
        certain, possible = certain & free, possible & free
    if np.count_nonzero(certain):
        rows = counted(column.counts[certain].sum(), "row")
        column, possible = column.without(certain), possible[~certain]
        column = column.noting(
            f"{listing(column.missing_codes)} ({rows}) is read as missing: the other values run "
            f"from {column.text(column.values[0])} to {column.text(column.values[-1])}."
        )
    odd = implausible(column)
    if meant:
        odd &= ~column.matches(meant)
    if not np.count_nonzero(doubted := odd | possible):
        return column
    codes = tuple(column.text(value) for value in column.values[doubted])
    rows, rest = counted(column.counts[doubted].sum(), "row"), column.values[~doubted]
    note = Note(
        f"Is {listing(codes)} ({rows}) a code for missing? It is kept as a real value.",
        column.name,
        "missing",
        codes,
    )
    if odd.any():
        shown = listing(codes, last=" and ") if len(codes) < 4 else f"{codes[0]} to {codes[-1]}"
        question = (
            f"{'Do' if codes[1:] else 'Does'} {shown} ({rows}) mean missing? The other values run "
            f"from {column.text(rest[0])} to {column.text(rest[-1])}."
        )
        note = replace(note, text=question, ask="implausible")
    return replace(column, notes=(*column.notes, note))

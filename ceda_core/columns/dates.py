"""Dates, read in one format for a whole column."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.columns.column import Floats

EXCEL_1970 = 25569
"""The serial number that spreadsheets give to 1 January 1970."""
DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

_CLOCK = (
    r"(?:[ T:](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:\.\d+)?"
    r" ?(?P<half>[ap]m)?.*)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_EITHER_ORDER, *_SETTLED = (
    re.compile(form + _CLOCK, re.IGNORECASE)
    for form in (
        r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]" + _YEAR,
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)[-/. ]*(?P<month>[a-z]{3})[a-z]*[-/., ]*" + _YEAR,
        r"(?P<month>[a-z]{3})[a-z]*\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
)
_STORED = re.compile(r"\d{4}-\d\d-\d\d|\d{5}(\.\d+)?$")
_SERIAL = re.compile(r"\d{5}(\.\d+)?|\d{8}")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# Two-digit years up to this one are in this century. It is fixed so that results never change.
_LAST_SHORT_YEAR = 39


@dataclass(frozen=True)
class Dates:
    """One entry for each text."""

    days: Floats
    """Days since 1970; NaN where the text is no date."""
    day_first: bool | None
    """The order in which "03/09/2018" was read; None if no value is written like that."""
    ambiguous: str | None
    """A value that could be read either way, if nothing in the column settles the order."""
    half_converted: str | None = None
    """A stored date, if a spreadsheet seems to have converted just those that it could misread."""


def days_since_1970(moments: pd.Series | pd.Index) -> Floats:
    """Datetimes as days, by the clock on the wall where they were recorded."""
    local = pd.DatetimeIndex(moments).tz_localize(None).to_numpy()
    return (local - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def are_placeholders(days: Floats) -> NDArray[np.bool_]:
    """Which dates are a database's way to write "none": around 1 January 1900, or the year 9999."""
    first, last = np.array(["1900-01-02", "9999-01-01"], "datetime64[D]").astype(float)
    return ((days < first) & (days >= first - 3)) | (days >= last)


def looks_like_date(text: str) -> bool:
    """Whether a text is written like a date, valid or not."""
    return any(form.fullmatch(text) for form in (_EITHER_ORDER, *_SETTLED))


def _day_number(year: int, month: int, day: int) -> float:
    try:
        return (date(year, month, day) - date(1970, 1, 1)).days
    except ValueError:
        return math.nan


def _days(found: re.Match[str] | None, *, swap: bool = False) -> float:
    if found is None:
        return math.nan
    year, name, day = int(found["year"]), found["month"].lower(), int(found["day"])
    month = int(name) if name.isdecimal() else MONTHS.index(name) + 1 if name in MONTHS else 0
    if len(found["year"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    whole = _day_number(year, day, month) if swap else _day_number(year, month, day)
    return whole + (hour * 3600 + minute * 60 + second) / 86400


def from_serial(number: float) -> float:
    """Days since 1970 of a spreadsheet's serial number, or of a number written as 20180914."""
    if 0 < number < 100_000:
        return number - EXCEL_1970
    digits = int(number) if 1e7 < number < 1e8 else 0
    return _day_number(digits // 10_000, digits // 100 % 100, digits % 100)


def _settled_days(text: str) -> float:
    # A spreadsheet leaves the serial number in cells that lost their date format.
    if _SERIAL.fullmatch(text):
        return from_serial(float(text))
    return _days(next(filter(None, (form.fullmatch(text) for form in _SETTLED)), None))


def _exchanged(days: float) -> float:
    """The date with its day as the month, or NaN if there is none such."""
    year, month, day = map(int, str(np.datetime64(math.floor(days), "D")).split("-"))
    return _day_number(year, day, month) + days % 1


def parse(texts: Sequence[str], day_first: bool | None, swap: bool | None = None) -> Dates:
    """Read dates. Unless `day_first` is given, the order that fits most values is used for all."""
    days = np.array([_settled_days(text) for text in texts], float)
    found = [_EITHER_ORDER.fullmatch(text) for text in texts]
    if not any(found) and not swap:
        return Dates(days, None, None)
    stored = [at for at in np.flatnonzero(np.isfinite(days)).tolist() if _STORED.match(texts[at])]
    exchanged = np.array([_exchanged(days[at]) for at in stored], float)
    differing = np.flatnonzero(exchanged != days[stored])
    if swap:
        days[stored] = np.where(np.isnan(exchanged), days[stored], exchanged)
    if not any(found):
        return Dates(days, None, None)
    by_day, by_month = (np.array([_days(f, swap=swap) for f in found]) for swap in (False, True))
    ambiguous = None
    if day_first is None:
        only_day = np.isfinite(by_day) & np.isnan(by_month)
        only_month = np.isfinite(by_month) & np.isnan(by_day)
        unsure = only_month | (np.isfinite(by_day + by_month) & (by_day != by_month))
        day_first = bool(only_day.sum() >= only_month.sum())
        if only_day.any() == only_month.any() and unsure.any():
            ambiguous = texts[unsure.argmax()]
    days = np.where(np.isnan(days), by_day if day_first else by_month, days)
    # By chance, three dates in five would have a day over 12, whether stored or typed.
    split = np.isfinite(exchanged).all() and not np.isfinite(by_day + by_month).any()
    suspect = (
        swap is None and split and len(differing) > 1 and len(stored) + sum(map(bool, found)) > 5
    )
    return Dates(days, day_first, ambiguous, texts[stored[differing[0]]] if suspect else None)

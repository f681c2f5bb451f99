"""Dates, read in one format for a whole column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.column import Floats

EXCEL_1970 = 25569
"""The serial number that spreadsheets give to 1 January 1970."""
DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

_CLOCK = r"(?:[ T]\d{1,2}:\d\d.*)?$"
_YEAR_FIRST = r"^(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)" + _CLOCK
_YEAR_LAST = r"^(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<year>\d{4}|\d\d)" + _CLOCK
_DAY_NAME = r"^(?P<day>\d\d?)[-/. ]*(?P<month>[A-Za-z]{3,9})[-/., ]*(?P<year>\d{4}|\d\d)" + _CLOCK
_NAME_DAY = r"^(?P<month>[A-Za-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})" + _CLOCK
_COMPACT = r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)$"
_MONTHS = {
    name: number
    for number, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)  # noqa: SIM905
}
SHAPE = "|".join((_YEAR_FIRST, _YEAR_LAST, _DAY_NAME, _NAME_DAY))
for _field in ("year", "month", "day", "a", "b"):
    SHAPE = SHAPE.replace(f"?P<{_field}>", "?:")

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


def days_since_1970(moments: pd.Series | pd.Index) -> Floats:
    """Datetimes as days, by the clock on the wall where they were recorded."""
    local = pd.DatetimeIndex(moments).tz_localize(None).to_numpy()
    return (local - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def are_placeholders(days: Floats) -> NDArray[np.bool_]:
    """Which dates are a database's way to write "none": around 1 January 1900, or the year 9999."""
    first, last = np.array(["1900-01-02", "9999-01-01"], "datetime64[D]").astype(float)
    return ((days < first) & (days >= first - 3)) | (days >= last)


def _days(parts: pd.DataFrame) -> Floats:
    named = parts["month"].str[:3].str.lower().map(_MONTHS).astype(float)
    year, month, day = (
        pd.to_numeric(parts[field], errors="coerce").astype(float)
        for field in ("year", "month", "day")
    )
    year = year.where(year >= 100, year + np.where(year <= _LAST_SHORT_YEAR, 2000, 1900))
    fields = pd.DataFrame({"year": year, "month": month.fillna(named), "day": day})
    return days_since_1970(pd.to_datetime(fields, errors="coerce"))


def from_serials(numbers: Floats) -> Floats:
    """Days since 1970 of spreadsheet serials, or of numbers written as 20180914."""
    compact = pd.Series(numbers).map("{:.0f}".format).astype("str").str.extract(_COMPACT)
    serial = np.where((numbers > 0) & (numbers < 100_000), numbers - EXCEL_1970, np.nan)
    return np.where(numbers >= 100_000, _days(compact), serial)


def parse(texts: pd.Series, day_first: bool | None) -> Dates:
    """Read dates. Unless `day_first` is given, the order that fits most values is used for all."""
    days = np.full(len(texts), np.nan)
    for form in (_YEAR_FIRST, _DAY_NAME, _NAME_DAY):
        days = np.where(np.isnan(days), _days(texts.str.extract(form)), days)
    # A spreadsheet leaves the serial number in cells that lost their date format.
    serials = pd.to_numeric(texts.where(texts.str.fullmatch(r"\d{5}(\.\d+)?|\d{8}")))
    days = np.where(np.isnan(days), from_serials(serials.to_numpy(float, na_value=np.nan)), days)

    parts = texts.str.extract(_YEAR_LAST)
    ambiguous = None
    if parts["year"].isna().all():
        day_first = None
    else:
        by_day = _days(parts.rename(columns={"a": "day", "b": "month"}))
        by_month = _days(parts.rename(columns={"b": "day", "a": "month"}))
        if day_first is None:
            only_day = np.isfinite(by_day) & np.isnan(by_month)
            only_month = np.isfinite(by_month) & np.isnan(by_day)
            either = np.isfinite(by_day + by_month) & (by_day != by_month)
            day_first = bool(only_day.sum() >= only_month.sum())
            if only_day.any() == only_month.any() and (either | only_month).any():
                ambiguous = texts[either | only_month].iloc[0]
        days = np.where(np.isnan(days), by_day if day_first else by_month, days)
    return Dates(days + _time_of_day(texts), day_first, ambiguous)


def _time_of_day(texts: pd.Series) -> Floats:
    clock = texts.str.extract(r"[ T](\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([AaPp])?")
    hour, minute, second = (pd.to_numeric(clock[at]).fillna(0).to_numpy(float) for at in range(3))
    half = clock[3].str.lower()
    hour = np.where(half.isna(), hour, hour % 12 + 12 * (half == "p").to_numpy(bool))
    return (hour * 3600 + minute * 60 + second) / 86400

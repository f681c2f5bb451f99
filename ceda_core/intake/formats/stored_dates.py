"""Dates and times in Stata, SAS and SPSS, which are numbers with a display format."""

import re
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ceda_core.intake.formats.detection import Format

Unit = Literal["ms", "second", "day", "week", "month", "quarter", "half", "year", "clock"]
"""What a stored number counts. A `clock` counts seconds, and is a duration and no date."""

_EUROPEAN = (
    "(EUR|AFR|CAT|CRO|CSY|DAN|DES|DEU|ENG|ESP|FIN|FRA|FRS|HUN|ITA|MAC|NLD|NOR|POL|PTG|RUS|SLO|SVE)"
    "DF"
)
_SAS: dict[str, Unit] = {
    rf"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM\w*|{_EUROPEAN}DT|JDATEMDT"
    r"|([BE]|IS)8601(D[NTXZ]|LX)": "second",
    r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM\w+|JTIME\w+|([BE]|IS)8601(T[MXZ]|LZ)": "clock",
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|NENGO|MINGUO"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|(WEEK|WORD)DAT[EX]|WEEKDAY"
    rf"|(YY)?WEEK[UVW]|NLDATE\w*|JDATE\w+|JNENGO\w*|H(EB)?DATE|"
    rf"{_EUROPEAN}\w+|([BE]|IS)8601DA": "day",
}
_STATA: dict[str, Unit] = {
    r"%-?t[cC].*": "ms",
    r"%-?t?d.*": "day",
    r"%-?tw.*": "week",
    r"%-?tm.*": "month",
    r"%-?tq.*": "quarter",
    r"%-?th.*": "half",
    r"%-?ty.*": "year",
}
_SPSS: dict[str, Unit] = {
    r"[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS": "second",
    r"[DM]?TIME": "clock",
}
_MICROSECONDS = {"ms": 1e3, "second": 1e6, "day": 86_400e6}
_MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_DAYS = {"week": 7.03} | {unit: 30.44 * months for unit, months in _MONTHS.items()}
_FIRST, _LAST = np.datetime64("0001-01-01", "us"), np.datetime64("9999-12-31T23:59:59", "us")


def date_unit(package: Format, display: str | None) -> Unit | None:
    """What the numbers under a display format count; None if they are no dates or times."""
    families = {Format.STATA: _STATA, Format.SPSS: _SPSS}.get(package, _SAS)
    name = display or ""
    if package is not Format.STATA:
        name = name.upper().rstrip("0123456789.")
    return next((unit for form, unit in families.items() if re.fullmatch(form, name)), None)


def is_business_date(display: str | None) -> bool:
    """Whether a Stata format counts days in a calendar that is kept in another file."""
    return re.match("%-?tb", display or "") is not None


def as_dates(numbers: NDArray[np.float64], unit: Unit, package: Format) -> NDArray[np.datetime64]:
    """The start of each period. A number that is no date in the years 1 to 9999 is missing."""
    counts = numbers - 1960 if unit == "year" else numbers
    known = np.abs(counts) < 1e18 / (_MICROSECONDS.get(unit) or _DAYS[unit] * _MICROSECONDS["day"])
    counts = np.where(known, counts, 0)
    whole = np.floor(counts).astype(np.int64)
    if unit in _MONTHS:
        dates = np.datetime64("1960-01") + (whole * _MONTHS[unit]).astype("timedelta64[M]")
    elif unit == "week":
        # Stata's years have 52 weeks, of which the last is longer.
        years = np.datetime64("1960") + (whole // 52).astype("timedelta64[Y]")
        dates = years.astype("datetime64[D]") + (whole % 52 * 7).astype("timedelta64[D]")
    else:
        gregorian = package is Format.SPSS
        step = int(_MICROSECONDS[unit])
        elapsed = whole * step + np.round((counts - whole) * step).astype(np.int64)
        origin = np.datetime64("1582-10-14" if gregorian else "1960-01-01", "us")
        dates = origin + elapsed.astype("timedelta64[us]")
    dates = dates.astype("datetime64[us]")
    return np.where(known & (dates >= _FIRST) & (dates <= _LAST), dates, np.datetime64("NaT", "us"))

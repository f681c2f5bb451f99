"""From the bytes of an SPSS, Stata or SAS file to its table, with labels applied."""

import re
from collections import Counter
from io import BytesIO
from typing import Any

import pandas as pd

from ceda_core.errors import CedaError, UnclearError
from ceda_core.intake.formats.detection import Format
from ceda_core.intake.formats.encodings import ASSUMED, iconv_name
from ceda_core.intake.formats.precision import from_short, from_single
from ceda_core.intake.formats.stored_dates import as_dates, date_unit, is_business_date
from ceda_core.intake.layout.names import listed, tidy
from ceda_core.intake.size import check_bytes, check_shape
from ceda_core.settings import settings
from ceda_core.text import number_text

_READERS = {
    Format.SPSS: "read_sav",
    Format.STATA: "read_dta",
    Format.SAS: "read_sas7bdat",
    Format.SAS_TRANSPORT: "read_xport",
}
# With more unlabelled values than this, a column is a measurement and not a set of codes.
_MOST_CODES = 12
_WESTERN = "windows-1252"
_NO_ANSWER = re.compile(
    r"missing|unknown|refused|no answer|n/?a|(don.?t|do not) know"
    r"|not (known|done|measured|recorded|asked|applicable|available)",
    re.IGNORECASE,
)


def read_statistical(data: bytes, package: Format, encoding: str | None) -> pd.DataFrame:
    """Read a statistics package's file. The codes that it declares missing are missing."""
    try:
        table = _read(data, package, encoding and iconv_name(encoding))
    except UnclearError:
        if encoding:
            raise
        # Transport files and old Stata files do not say what their encoding is.
        table, encoding = _read(data, package, _WESTERN), _WESTERN
        table.attrs["notes"].append(ASSUMED.format(encoding))
    table.attrs["encoding"] = encoding or table.attrs["encoding"]
    return table


def _read(data: bytes, package: Format, encoding: str | None) -> pd.DataFrame:
    declares = {"user_missing": True} if package is Format.SPSS else {}
    _, about = _call(package, data, metadataonly=True, encoding=encoding, **declares)
    notes = [_declared(name, ranges) for name, ranges in about.missing_ranges.items()]
    row_bytes = max(1, sum(max(8, size) for size in about.variable_storage_width.values()))
    check_shape(about.number_rows or 0, about.number_columns)
    check_bytes((about.number_rows or 0) * row_bytes)
    most_rows = min(settings().max_rows, settings().max_bytes // row_bytes)
    stored, about = _call(
        package, data, row_limit=most_rows + 1, encoding=encoding, disable_datetime_conversion=True
    )
    check_bytes(len(stored) * row_bytes)

    columns = {}
    for name, column in stored.items():
        column = _plain(column)
        labels = about.variable_value_labels.get(name, {})
        display = about.original_variable_types.get(name)
        if is_business_date(display):
            notes.append(f"“{name}” was left out: its dates need a Stata business calendar.")
            continue
        if column.dtype.kind in "if" and (unit := date_unit(package, display)):
            absent = [code for code, label in labels.items() if _NO_ANSWER.fullmatch(tidy(label))]
            numbers = column.mask(column.isin(absent)).to_numpy(float)
            if unit == "clock":
                columns[name] = pd.Series(numbers / 3600)
                notes.append(f"The times in “{name}” are read as numbers of hours.")
                continue
            columns[name] = pd.Series(as_dates(numbers, unit, package))
            if lost := columns[name].isna().sum() - pd.isna(numbers).sum():
                notes.append(f"In “{name}”, {lost:,} of the values are no dates, and are missing.")
            continue
        if column.dtype.kind in "if" and column.hasnans:
            reasons = [f".{c} ({tidy(text)})" for c, text in labels.items() if isinstance(c, str)]
            notes += [f"In “{name}”, these count as missing: {listed(reasons)}."] * bool(reasons)
        labels = (
            {code: tidy(labels[code]) for code in column.dropna().unique() if code in labels}
            if labels
            else {}
        )
        if labels and _is_measurement(column, labels):
            absent = [code for code, label in labels.items() if _NO_ANSWER.fullmatch(label)]
            column = column.mask(column.isin(absent))
            if absent:
                codes = listed([f"{code:g} ({labels[code]})" for code in absent])
                notes.append(f"In “{name}”, these count as missing: {codes}.")
        elif labels:
            column = _labelled(column, labels)
        if column.dtype.kind == "f":
            column = _as_typed(column, package, about.variable_storage_width[name])
        columns[name] = column
    table = pd.DataFrame(columns, copy=False)
    titles = about.column_names_to_labels.items()
    table.attrs = {"labels": {name: tidy(text) for name, text in titles if text}, "notes": notes}
    table.attrs["encoding"] = (about.file_encoding or "utf-8").lower()
    return table


def _declared(name: str, ranges: list[dict[str, Any]]) -> str:
    """The note on the codes that SPSS declares missing in a column."""
    ends = (dict.fromkeys((each["lo"], each["hi"])) for each in ranges)
    codes = [" to ".join(x if isinstance(x, str) else number_text(x) for x in e) for e in ends]
    return f"In “{name}”, the file declares these codes missing: {listed(codes)}."


def _call(package: Format, data: bytes, **options: Any) -> tuple[pd.DataFrame, Any]:
    import pyreadstat  # Slow to load.

    try:
        return getattr(pyreadstat, _READERS[package])(BytesIO(data), **options)
    except MemoryError:
        raise
    # Damage surfaces as errors of many types, not only as the library's own.
    except Exception as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            unclear = UnclearError(
                f"the text in this {package.value} file is in another encoding, or is damaged. "
                "Name its encoding, or export it again as Unicode."
            )
            unclear.fields = ("encoding",)
            raise unclear from None
        raise CedaError(
            f"this {package.value} file is damaged or cut short. Export it again."
        ) from None


def _plain(column: pd.Series) -> pd.Series:
    """The column as numbers or text, where the library gave Python objects."""
    if column.dtype == object:
        present = column.dropna()
        if present.empty or isinstance(present.iloc[0], int | float):
            return column.astype(float)
        column = column.astype("str")
    return column.mask(column.str.strip() == "") if column.dtype == "str" else column


def _as_typed(column: pd.Series, package: Format, width: int) -> pd.Series:
    values = column.to_numpy(float)
    if package in (Format.SAS, Format.SAS_TRANSPORT) and 0 < width < 8:
        return pd.Series(from_short(values, width, transport=package is Format.SAS_TRANSPORT))
    return pd.Series(from_single(values))


def _is_measurement(column: pd.Series, labels: dict[Any, str]) -> bool:
    """Whether labels mark only a few special values, such as 999 for an unknown age."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    unlabelled = column.nunique() - len(labels)
    only_gaps = all(_NO_ANSWER.fullmatch(label) for label in labels.values())
    return unlabelled > max(_MOST_CODES, len(labels)) or (only_gaps and unlabelled > 0)


def _labelled(column: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """The labels as a categorical in code order. Two codes with one label stay apart."""
    coded = column.astype("category")
    stored = coded.cat.categories
    typed = from_single(stored.to_numpy()) if stored.dtype.kind == "f" else stored
    codes = {code: str(x).removesuffix(".0") for code, x in zip(stored, typed, strict=True)}
    names = {code: labels.get(code) or text for code, text in codes.items()}
    counts = Counter(names.values())
    return coded.cat.rename_categories(
        [name if counts[name] == 1 else f"{name} ({codes[code]})" for code, name in names.items()]
    )

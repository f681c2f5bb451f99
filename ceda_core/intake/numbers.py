"""Numbers in the file's dialect: its decimal mark and its thousands marks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ceda_core.cells import OTHER_MARK, SPACING, are_code_lists, number_pattern
from ceda_core.errors import CedaError
from ceda_core.intake.formats.precision import from_single


def _matches(values: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Spellings:
    """The distinct cells of a column, and which of them could be numbers."""

    values: pa.Array
    """Trimmed, and without blanks and missing marks."""

    @cached_property
    def fits(self) -> dict[str, np.ndarray]:
        """For each decimal mark, which values are numbers with it. 038.9 is a code."""
        return {m: _matches(self.values, f"^{number_pattern(m, loose=False)}$") for m in OTHER_MARK}

    @cached_property
    def numeric(self) -> bool:
        """Whether every value is a number with one mark or the other."""
        return bool((self.fits["."] | self.fits[","]).all())

    @cached_property
    def shown(self) -> set[str]:
        """The decimal marks that some value leaves in no doubt, as 0,435 and 1.234,5 do."""
        return {m for m, other in OTHER_MARK.items() if (self.fits[m] & ~self.fits[other]).any()}

    @cached_property
    def maybe_choices(self) -> bool:
        """Whether the commas could be lists of ticked answers, such as 1,3."""
        return "," in self.shown and bool(_matches(self.values, r"^\d(,[1-9])*$").all())

    @cached_property
    def choices(self) -> bool:
        """Whether they are such lists even in a file with decimal commas."""
        return self.maybe_choices and are_code_lists(self.values.to_pylist(), ",")

    def doubtful(self, mark: str) -> np.ndarray:
        """Which values have a `mark` that could be decimal or thousands, as in 1,250."""
        return self.fits["."] & self.fits[","] & _matches(self.values, f"[{mark}]")


def file_decimal(columns: Iterable[Spellings], delimiter: str | None) -> str | None:
    """The decimal mark that most columns show, or None if they do not settle it."""
    lead = 0
    for column in columns:
        mostly_numbers = 2 * (column.fits["."] | column.fits[","]).sum() >= len(column.values)
        lists = column.choices or (column.maybe_choices and delimiter == ",")
        if mostly_numbers and not lists:
            lead += ("," in column.shown) - ("." in column.shown)
    return None if lead == 0 else "," if lead > 0 else "."


def assume_decimal(columns: dict[str, Spellings], delimiter: str | None) -> tuple[str, list[str]]:
    """The decimal mark of a file that does not show it, with a note if the choice matters.

    Semicolons go with a decimal comma. A column that has both 950 and 1.250 changes its order
    with the choice, so it is refused unless the delimiter settles the matter.
    """
    open_to_doubt = {name: column for name, column in columns.items() if not column.shown}
    for mark in (",", "."):
        for name, column in open_to_doubt.items():
            doubtful = column.doubtful(mark)
            if not doubtful.any():
                continue
            value = column.values[int(doubtful.argmax())].as_py()
            settled = {",": True, ";": mark == ","}.get(delimiter or "", mark == ".")
            if column.numeric and not settled and not doubtful.all():
                raise CedaError(
                    f"in the column “{name}”, {value} could be a decimal or a number in the "
                    "thousands. Name the decimal mark, or save the file without thousands marks."
                )
            decimal = mark if delimiter == ";" else "."
            if decimal == mark and settled and mark == ".":
                return decimal, []
            meaning = "a decimal" if decimal == mark else "a number in the thousands"
            return decimal, [f"In “{name}”, {value} was read as {meaning}."]
    shown = any("," in column.shown for column in columns.values())
    return "," if shown and delimiter == ";" else ".", []


def parse(column: Spellings, decimal: str, stated: bool) -> np.ndarray | None:
    """The column's values as numbers, or None if it is text.

    A mark that the column itself shows outranks the file's, unless the user `stated` that.
    """
    if not column.numeric or column.choices or (column.maybe_choices and decimal == "."):
        return None
    marks = {decimal} if stated else column.shown or {decimal}
    comma = column.fits[","] & ~column.fits["."]
    text = column.values
    if _matches(text, r"[^-\d.eE]").any() or marks == {","}:
        if "," in marks:
            comma |= column.doubtful(",")
        if marks == {","}:
            comma |= column.doubtful(".")
        swapped = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
        text = pc.replace_substring(pc.if_else(comma, swapped, text), "−", "-")
        text = pc.replace_substring_regex(text, rf"^\+|,|[{SPACING}]", "")
    if _matches(text, r"^-?\d{1,18}$").all():
        return pc.cast(text, pa.int64()).to_numpy()
    numbers = pc.cast(text, pa.float64()).to_numpy()
    if _matches(text, r"\.\d{11}").any():
        numbers = from_single(numbers)
    # Rounding would merge long identifiers.
    exact = not _matches(text, r"^-?\d{16,}$").any()
    return numbers if exact and np.isfinite(numbers).all() else None

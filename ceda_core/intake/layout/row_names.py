"""Rows with one value more than there are names: is the first a row's name, as R writes it?"""

import re

import numpy as np
import pyarrow.compute as pc

from ceda_core.errors import CedaError, UnclearError
from ceda_core.intake.layout.grid import Grid, equals, select
from ceda_core.intake.layout.header import is_value

_IDENTIFIER = re.compile(
    r"(.*[ _.])?(id|no|nr|n°|#|num(ber|mer|[eé]ro)?|code|key|name)\.?|id[ _.].*|.*(?-i:ID|Id)"
    r"|pat(ient)?(id|no)?|pid|mrn|subject|participant|record|case|row|index|obs|seqn",
    re.IGNORECASE,
)
_AGE = re.compile(r"(age|âge|alter|edad|età|idade|leeftijd|wiek)([ _.].*)?", re.IGNORECASE)
_SEX = re.compile(r"sex[eo]?|gender|geschlecht|sesso|geslacht|płeć", re.IGNORECASE)
_REMARK = re.compile(r".*(remark|comment|note|bemerkung|kommentar|observa).*", re.IGNORECASE)
_SAMPLE = 100


def has_row_names(grid: Grid, names: list[str], body: np.ndarray, delimiter: str | None) -> bool:
    """Whether each row starts with a name of its own. It raises where the file does not show it.

    The surplus may also be a separator at the end of each line, or an unquoted comma.
    """
    if pc.count_distinct(select(grid.columns[0], body)).as_py() < len(body):
        return False
    columns = [list(cells) for cells in zip(*grid.rows(body[:_SAMPLE]), strict=True)]
    columns += [[""]] * (len(names) + 1 - len(columns))
    last_empty = len(grid.columns) == len(names) or equals(grid.columns[len(names)], "")[body].all()
    if not last_empty and delimiter != ",":
        return True
    counts_up = _counts_up(columns[0])
    if last_empty:
        lead = sum(map(_fit, names, columns[1:])) - sum(map(_fit, names, columns))
        if lead == 0 and counts_up:
            raise _unclear()
        return lead > 0
    if _IDENTIFIER.fullmatch(names[0]):
        return counts_up and len(body) > 2 and _fit(names[0], columns[1]) > 0
    return len(body) > 2 and (counts_up or not any(map(is_value, columns[0])))


def _counts_up(cells: list[str]) -> bool:
    """Whether cells number the rows, of which some may have been removed."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return False
    numbers = np.array(list(map(int, cells)))
    return bool((np.diff(numbers) > 0).all() and numbers[0] <= 10)


def _fit(name: str, cells: list[str]) -> int:
    """1 if a name suits these cells, -1 if it does not, and 0 if it says nothing of them."""
    present = [cell for cell in cells if cell]
    if _IDENTIFIER.fullmatch(name):
        suits = len(set(present)) == len(cells)
    elif _AGE.fullmatch(name):
        suits = any(map(is_value, present)) and not _counts_up(cells)
    elif _SEX.fullmatch(name):
        suits = 0 < len(set(present)) <= 4
    else:
        return int(not present and bool(_REMARK.fullmatch(name)))
    return 1 if suits else -1


def _unclear() -> CedaError:
    error = UnclearError(
        "each line has one value more than there are column names: it starts with a running number "
        "and ends with an empty value. Say whether that number is a row name, which has no column "
        "name (`row_names`, --row-names or --no-row-names)."
    )
    error.fields = ("row_names",)
    return error

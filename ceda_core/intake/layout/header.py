"""Finding the column names among a file's first rows: below titles, and perhaps on several rows."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from ceda_core.cells import MISSING_MARKS
from ceda_core.errors import CedaError

Row = list[str]

COMMENT = re.compile(r"#\s|##|//|```|sep=")
_VALUE = re.compile(r"[<>≤≥~=\s]*[-+−(]?[.,]?\d[-+\d.,:/\s'’eET]*[%)Z]?")
_UNIT = re.compile(
    r"\(.*\)|\[.*\]|[-–—:=_]+|%|\S*[^\W\d]/[^\W\d]\S*|/\w+|°?[cf]|[kmµμndc]?[glm]|mm ?hg|kpa|bpm"
    r"|lbs?|(year|yr|month|week|day|hour|min|second|unit|point)s?|[yhs]|count|score|n",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d+")
_DEEPEST = 40


@dataclass(frozen=True)
class Header:
    """The column names, and where they stand among the rows that hold anything."""

    first: int
    """The first row that is part of the header. Rows above it are titles."""
    row: int
    """The row of the names."""
    end: int
    """The first row of data."""
    names: Row
    labels: Row
    """Fuller names, from a row of units or descriptions."""


def is_value(cell: str) -> bool:
    """Whether a cell reads as a number, date or time, however it is typed."""
    return _VALUE.fullmatch(cell) is not None


def numeric_columns(rows: list[Row]) -> set[int]:
    """The columns that mostly hold values in these rows."""
    found = set()
    for position, cells in enumerate(zip(*rows, strict=True)):
        present = [cell for cell in cells if cell.lower() not in MISSING_MARKS]
        if sum(map(is_value, present)) > 0.6 * len(present):
            found.add(position)
    return found


def filled(row: Row) -> int:
    """How many cells hold anything."""
    return len(row) - row.count("")


def find_header(rows: list[Row], numbers: list[int], row: int | None) -> Header:
    """Find the header among the first rows that hold anything, which have these row `numbers`.

    `row` is the index of the names, if the user gave it.
    """
    marked = _marked_rows(rows)
    if marked and row in (None, marked):
        titles = [cell.lstrip("# ") for cell in rows[0]]
        labels = titles if filled(titles) == filled(rows[marked]) else [""] * len(titles)
        return Header(marked, marked, marked + 1, rows[marked], labels)
    if row is None:
        row = _name_row(rows)
        if _is_data(rows[row], rows[row + 1 :]):
            raise CedaError(
                f"row {numbers[row]} holds values where the column names should be. "
                "If the table has no names, give 0 as the row of names (`header_row`, "
                "--header-row)."
            )
        row += _is_lower_tier(rows, row)
    first, names = row, rows[row]
    while (
        first
        and numbers[first - 1] == numbers[first] - 1
        and _is_upper_tier(rows[first - 1], names)
    ):
        first -= 1
        names = _stacked(rows[first], names)
    end, labels = row + 1, [""] * len(names)
    while end < min(row + 3, len(rows) - 1) and (
        more := _labels(names, rows[end], rows[end + 1 :])
    ):
        labels = [label or other for label, other in zip(labels, more, strict=True)]
        end += 1
    return Header(first, row, end, names, labels)


def _marked_rows(rows: list[Row]) -> int:
    """How many rows that start with "#" describe each column above its name, as cBioPortal's do."""
    count = next((at for at, row in enumerate(rows) if not row[0].startswith("#")), 0)
    if not 0 < count < len(rows) - 1 or not 1 < filled(rows[count]) <= filled(rows[count - 1]) * 2:
        return 0
    names, below = rows[count], rows[count + 1 :]
    # A lone marked row may itself be the names, so the next must stand out from its columns.
    plain = count > 1 and all(names[: filled(names)]) and not any(map(is_value, names))
    return count if _could_name(names, below) or (plain and not _is_data(names, below)) else 0


def first_values(rows: list[Row]) -> int:
    """The first row below any titles, in a table without names."""
    return next(
        (at for at, row in enumerate(rows) if filled(row) > 1 and not COMMENT.match(row[0])), 0
    )


def _name_row(rows: list[Row]) -> int:
    """The first row that is about as wide as the table, unless a fuller row of names follows."""
    counts = [1 if _is_detail(row) else filled(row) for row in rows]
    # The widest row but one, as a single row with stray delimiters says nothing of the table.
    width = sorted(counts)[-2] if len(counts) > 3 else max(counts)
    best = next(index for index, count in enumerate(counts) if count > width / 2)
    # A header may leave many columns unnamed, which a title has in common with it.
    if best and _is_data(rows[best], rows[best + 1 :]) and not COMMENT.match(rows[best - 1][0]):
        return best - 1 if counts[best - 1] > 1 or not rows[best - 1][0] else best
    widest = counts[best]
    for index in range(best + 1, min(len(rows) - 1, _DEEPEST)):
        after_comment = index == best + 1 and COMMENT.match(rows[best][0])
        if (counts[index] > widest or after_comment) and _could_name(
            rows[index], rows[index + 1 :]
        ):
            best = index
        widest = max(widest, counts[index])
        if counts[index] >= width and best != index and not COMMENT.match(rows[index][0]):
            break
    return best


def _is_detail(row: Row) -> bool:
    """Whether a row is a pair such as "Exported:" and a date."""
    return [cell.endswith(":") for cell in row if cell] == [True, False]


def _repeats_below(row: Row, below: list[Row]) -> bool:
    """Whether a cell comes again in its column, digits aside, as answers and identifiers do."""
    others = [other for other in below if other != row]
    shapes = ((j, _DIGITS.sub("0", cell)) for j, cell in enumerate(row) if re.search(r"\w", cell))
    return any(_DIGITS.sub("0", other[j]) == shape for j, shape in shapes for other in others)


def _could_name(row: Row, below: list[Row]) -> bool:
    """Whether a row is words that stand out from the columns beneath them."""
    if any(is_value(cell) or cell.lower() in MISSING_MARKS - {"", "na"} for cell in row):
        return False
    if _repeats_below(row, below):
        return False
    if numeric := numeric_columns(below):
        # "Na" is sodium, and "NA" is missing.
        return sum(row[j] not in ("", "NA") for j in numeric) >= len(numeric) / 2
    return len(below) > 5 and _repeats_below(below[0], below[1:])


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether a row is like the rows below it. Years and item numbers can be names."""
    others = [other for other in below if other != row]
    alike = len(row) > 1 and all(any(o[j] == cell for o in others) for j, cell in enumerate(row))
    if not (alike or any(map(is_value, row))):
        return False
    if not (numeric := numeric_columns(below)):
        return alike
    cells = [row[j] for j in sorted(numeric) if row[j].lower() not in MISSING_MARKS]
    if not cells or not all(map(is_value, cells)):
        return False
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return True
    steps = {int(b) - int(a) for a, b in pairwise(cells)}
    words = ["" if j in numeric else cell for j, cell in enumerate(row)]
    if not any(words):
        return not (steps == {1} and cells[0] == "0" and len(cells) > 2)
    named = not re.search(r"\d", "".join(words)) and not _repeats_below(words, below)
    return not (named and (steps == {1} or (min(steps) > 0 and len(cells) > 2)))


def _is_units(row: Row, below: list[Row]) -> bool:
    if any(map(is_value, row)):
        return False
    numeric = [row[j] for j in numeric_columns(below) if row[j]]
    units = [cell for cell in numeric if _UNIT.fullmatch(cell) and cell.lower() != "n/a"]
    if not units or len(units) < len(numeric) / 2:
        return False
    if _repeats_below(row, below):
        return False
    # Dashes alone could also be a patient without measurements.
    dashes = r"[-–—:=_]*"
    return not all(re.fullmatch(dashes, cell) for cell in units) or all(
        re.fullmatch(dashes, cell) for cell in row
    )


def _is_lower_tier(rows: list[Row], row: int) -> bool:
    """Whether the next row completes a header that has gaps or repeats."""
    if row + 2 >= len(rows):
        return False
    upper, lower, below = rows[row], rows[row + 1], rows[row + 2 :]
    counts = Counter(upper)
    unclear = [
        cell for name, cell in zip(upper, lower, strict=True) if counts[name] > 1 or not name
    ]
    return any(unclear) and _could_name(lower, below) and not _is_units(lower, below)


def _is_upper_tier(row: Row, names: Row) -> bool:
    """Whether the row above the names has something that they lack."""
    counts = Counter(names)
    if COMMENT.match(row[0]) or (
        filled(row) == 1 and row[0] and counts[names[0]] == 1 and names[0]
    ):
        return False
    return any(
        above and (not name or counts[name] > 1) for above, name in zip(row, names, strict=True)
    ) and (filled(row) > 1 or not row[0])


def _stacked(groups: Row, names: Row) -> Row:
    """Fill missing names from the row above, and put a repeated name after its group's."""
    counts = Counter(names)
    stacked, group = [], ""
    for above, name in zip(groups, names, strict=True):
        group = above or group
        stacked.append(f"{group} {name}".strip() if name and counts[name] > 1 else name or above)
    return stacked


def _labels(names: Row, row: Row, below: list[Row]) -> Row | None:
    """The labels that a row of units or descriptions gives, or None if it is a row of data."""
    if _is_units(row, below):
        units = [cell.strip("()[]") if re.search(r"[\w%]", cell) else "" for cell in row]
        return [unit and f"{name} ({unit})" for name, unit in zip(names, units, strict=True)]
    cells = [cell for cell in row if cell]
    described = len(set(cells)) == len(cells) >= filled(names) and _could_name(row, below)
    return row if described and len(numeric_columns(below)) > 2 else None

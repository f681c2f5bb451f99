"""Refusing input that is past a limit."""

from ceda_core import work
from ceda_core.errors import LimitError
from ceda_core.settings import settings

_PEAK = 8
"""The most memory that reading takes for each unpacked byte, as with a CSV of single digits."""


def too_large() -> LimitError:
    """The refusal of a file that is, or would unpack to, more than the limit."""
    return LimitError(
        f"unpacked, it is larger than the limit of {settings().max_megabytes:,} MB. "
        "Keep fewer rows or columns, or raise CEDA_MAX_MEGABYTES."
    )


def check_bytes(size: int) -> None:
    """Refuse an unpacked size past the limit, and wait for the memory to read one within it."""
    if size > settings().max_bytes:
        raise too_large()
    work.needs(_PEAK * size)


def check_shape(rows: int = 0, columns: int = 0) -> None:
    """Refuse a table with too many rows or columns."""
    most = settings()
    if rows > most.max_rows:
        raise LimitError(
            f"it has more than the limit of {most.max_rows:,} rows. "
            "Keep fewer rows, or raise CEDA_MAX_ROWS."
        )
    if columns > most.max_columns:
        raise LimitError(
            f"it has more than the limit of {most.max_columns:,} columns. "
            "Keep fewer columns, or raise CEDA_MAX_COLUMNS."
        )

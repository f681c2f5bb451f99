"""Refusing input that is past a limit."""

from ceda_core.errors import LimitError
from ceda_core.limits import limits


def too_large() -> LimitError:
    """The refusal of a file that is, or would unpack to, more than the limit."""
    return LimitError(
        f"unpacked, it is larger than the limit of {limits().megabytes:,} MB. "
        "Keep fewer rows or columns, or raise CEDA_MAX_MEGABYTES."
    )


def check_bytes(size: int) -> None:
    """Refuse an unpacked size past the limit."""
    if size > limits().bytes:
        raise too_large()


def check_shape(rows: int = 0, columns: int = 0) -> None:
    """Refuse a table with too many rows or columns."""
    most = limits()
    if rows > most.rows:
        raise LimitError(
            f"it has more than the limit of {most.rows:,} rows. "
            "Keep fewer rows, or raise CEDA_MAX_ROWS."
        )
    if columns > most.columns:
        raise LimitError(
            f"it has more than the limit of {most.columns:,} columns. "
            "Keep fewer columns, or raise CEDA_MAX_COLUMNS."
        )

"""Rows of a text file that are longer or shorter than its header."""

from dataclasses import replace

import numpy as np

from ceda_core.errors import CedaError
from ceda_core.intake.layout.grid import Grid, equals
from ceda_core.intake.layout.header import Header
from ceda_core.intake.layout.names import row_list
from ceda_core.intake.layout.row_names import has_row_names

# So many rows of another length are the habit of the program that wrote them, and no slip.
_HABIT = 3


def align(
    grid: Grid,
    fields: np.ndarray,
    header: Header,
    header_at: int,
    body: np.ndarray,
    delimiter: str | None,
    row_names: bool | None,
) -> tuple[Header, list[str]]:
    """Refuse rows whose cells may have slipped into the wrong columns."""
    width, counts = int(fields[header_at]), fields[body]
    width = max(width, *(j + 1 for j, name in enumerate(header.names) if name))
    spills = np.zeros(len(body), dtype=bool)
    for column in grid.columns[width:]:
        spills |= ~equals(column, "")[body]
    if (counts == width + 1).all():
        if row_names is None:
            row_names = has_row_names(grid, header.names[:width], body, delimiter)
        if row_names:
            shifted = replace(header, names=["", *header.names], labels=["", *header.labels])
            return shifted, ["Each row starts with a name of its own, which has no column name."]

    named = max(j + 1 for j, name in enumerate(header.names) if name)
    longer, shorter = counts > max(width, np.median(counts)), counts < named
    # If the last column may be empty, a stray delimiter can push nothing but a blank off the end.
    if longer.sum() < _HABIT and equals(grid.columns[named - 1], "")[body].any():
        spills |= longer
    if spills.any():
        at = spills.argmax()
        raise CedaError(
            f"line {grid.numbers[body[at]]:,} has {counts[at]} values but there are {width} column "
            "names. Put quotes around text that contains the separator, or name every column."
        )
    if not shorter.any():
        return header, []
    if shorter.sum() < _HABIT:
        at = shorter.argmax()
        cause = "The file seems cut short: copy it again, or" if at == len(body) - 1 else "Please"
        raise CedaError(
            f"line {grid.numbers[body[at]]:,} has only {counts[at]} of {named} values. "
            f"{cause} complete that line, with a separator for each empty value."
        )
    short = row_list(grid.numbers[body[shorter]])
    return header, [f"The last values of {short} are absent, and count as missing."]

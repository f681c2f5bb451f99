"""Reading a file of any supported format."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ceda_core.errors import CedaError
from ceda_core.recipe import Reading


def read_table(
    path: str | PathLike[str], reading: Reading | None = None, *, name: str | None = None
) -> pd.DataFrame:
    """Read a CSV, gzipped CSV or Excel file."""
    reading = reading or Reading()
    try:
        with Path(path).open("rb") as file:
            start = file.read(2)
        if start == b"PK":
            table = pd.read_excel(path, sheet_name=reading.sheet or 0, engine="calamine")
        else:
            table = pd.read_csv(
                path,
                compression="gzip" if start == b"\x1f\x8b" else None,
                keep_default_na=False,
                na_values=[""],
            )
    except (OSError, ValueError) as error:
        raise CedaError(f"{name or Path(path).name} cannot be read as a table.") from error
    table.attrs = {"labels": {}, "notes": [], "sheets": [], "sheet": None, "decimal": "."}
    return table

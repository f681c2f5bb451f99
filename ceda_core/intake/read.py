"""Reading a file of any supported format."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ceda_core import work
from ceda_core.errors import CedaError, LimitError
from ceda_core.intake.formats.archives import unpack
from ceda_core.intake.formats.delimited import read_delimited
from ceda_core.intake.formats.detection import Format, format_of, open_to
from ceda_core.intake.formats.parquet import read_parquet
from ceda_core.intake.formats.statistical import read_statistical
from ceda_core.intake.formats.transport import one_member
from ceda_core.intake.formats.workbook import read_workbook
from ceda_core.intake.size import check_bytes, check_shape
from ceda_core.recipe import Reading


def read_table(
    path: str | PathLike[str], reading: Reading | None = None, *, name: str | None = None
) -> pd.DataFrame:
    """Read the table in a text, spreadsheet, SPSS, Stata, SAS or Parquet file, packed or not.

    A column is numeric if it holds only plain numbers, blanks and marks such as "NA". Other text
    stays as typed, with blanks missing. Stored dates are datetimes, and labelled values are
    categoricals in the order of their codes. A file that holds no table or is ambiguous raises
    `CedaError`, and one that is too large `LimitError`.

    Args:
        path: The file, whose format is told from its content.
        reading: Overrides what would be assumed.
        name: What messages call the file.

    Returns:
        The table. Its `attrs` say how the file was read: `notes` (what was assumed), `labels` (by
        column), `sheets`, `sheet`, `encoding`, `delimiter`, `decimal`, `header_row` and, for
        text and workbooks, `row_names` and the number of `hidden_rows`.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "patients.csv")
        ...     _ = path.write_text("age;bmi\\n61;27,5\\n48;31,2\\n")
        ...     read_table(path)["bmi"].tolist()
        [27.5, 31.2]
    """
    file = Path(path).expanduser()
    refusal = f"Cannot read {name or file.name or file}"
    try:
        return _read(file, reading or Reading())
    except CedaError as error:
        error.args = (f"{refusal}: {error}",)
        raise error from None
    except MemoryError:
        raise LimitError(
            f"{refusal}: this computer has too little memory for it. Keep fewer rows or columns."
        ) from None


@work.collecting_later()
def _read(file: Path, reading: Reading) -> pd.DataFrame:
    content = unpack(_load(file), reading.sheet)
    if content.members:
        reading = reading.model_copy(update={"sheet": None})
    match format_of(content.data):
        case Format.TEXT:
            with open_to("encoding", "delimiter", sheets=content.members):
                table = read_delimited(content.data, reading)
        case Format.WORKBOOK:
            table = read_workbook(content.data, reading)
        case Format.PARQUET:
            table = read_parquet(content.data)
        case Format.SAS_TRANSPORT:
            table = _read_transport(content.data, reading)
        case package:
            table = read_statistical(content.data, package, reading.encoding)
    check_shape(*table.shape)
    if table.empty:
        raise CedaError("it has column names but no rows. Export it again with its data.")

    unstated = dict.fromkeys(("sheet", "encoding", "delimiter", "header_row"))
    table.attrs = {"labels": {}, "notes": [], "sheets": [], "decimal": "."} | unstated | table.attrs
    if content.members:
        table.attrs |= {"sheets": list(content.members), "sheet": content.member}
        table.attrs["notes"].insert(
            0, f"The archive holds {len(content.members)} files; “{content.member}” was read."
        )
    return table


def _read_transport(data: bytes, reading: Reading) -> pd.DataFrame:
    content = one_member(data, reading.sheet)
    table = read_statistical(content.data, Format.SAS_TRANSPORT, reading.encoding)
    if content.members:
        table.attrs |= {"sheets": list(content.members), "sheet": content.member}
        table.attrs["notes"].insert(
            0, f"The file holds {len(content.members)} data sets; “{content.member}” was read."
        )
    return table


def _load(file: Path) -> bytes:
    if file.is_dir():
        raise CedaError("it is a folder. Name a file in it.")
    try:
        check_bytes(file.stat().st_size)
        return file.read_bytes()
    except FileNotFoundError:
        raise CedaError("there is no such file. Check its name and folder.") from None
    except OSError as error:
        raise CedaError(f"it cannot be opened ({error.strerror}).") from None

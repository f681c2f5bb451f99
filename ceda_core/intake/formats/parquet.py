"""From the bytes of a Parquet file to its table."""

from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ceda_core.errors import CedaError
from ceda_core.intake.formats.detection import DAMAGED, LOCKED
from ceda_core.intake.formats.precision import from_single
from ceda_core.intake.layout.names import distinct_names, listed
from ceda_core.intake.size import check_bytes, check_shape


def read_parquet(data: bytes) -> pd.DataFrame:
    """Read a Parquet file, whose columns keep their stored types."""
    try:
        return _read(data)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise CedaError(LOCKED if "crypt" in str(error) else DAMAGED) from None


def _read(data: bytes) -> pd.DataFrame:
    file = pq.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    check_shape(about.num_rows, about.num_columns)
    check_bytes(sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups)))
    schema = file.schema_arrow
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    # pandas stores a filtered table's row numbers under such a name.
    flat = [f for f in schema if f.name not in nested and not f.name.startswith("__index_level_")]
    size = about.num_rows * sum(_cell_bytes(field.type) for field in flat)
    check_bytes(size)

    # Text is read as a dictionary first: a long value repeated in every row is stored just once.
    leaves = range(about.num_columns)
    texts = [j for j in leaves if about.schema.column(j).physical_type == "BYTE_ARRAY"]
    stored = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read(
        list(dict.fromkeys(field.name for field in flat)), use_threads=False
    )
    check_bytes(size + sum(map(_text_bytes, stored.columns)))
    kinds = {field.name: field.type for field in flat}
    names, notes = distinct_names(stored.column_names)
    columns = (
        _plain(column, pa.types.is_dictionary(kinds[name]))
        for name, column in zip(stored.column_names, stored.columns, strict=True)
    )
    read = dict(zip(names, columns, strict=True))
    table = pd.DataFrame({n: cells for n, cells in read.items() if cells is not None}, copy=False)
    if binary := [name for name, cells in read.items() if cells is None]:
        notes.append(f"Columns that hold binary data were left out: {listed(binary)}.")
    if nested:
        notes.append(f"Columns that hold lists or records were left out: {listed(nested)}.")
    table.attrs = {"notes": notes}
    return table


def _cell_bytes(kind: pa.DataType) -> int:
    fixed = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return max(1, kind.bit_width // 8) if fixed or pa.types.is_fixed_size_binary(kind) else 4


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    return sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for chunk in column.chunks
    )


def _plain(column: pa.ChunkedArray, categorical: bool) -> pd.Series | None:
    """The column as numbers, datetimes, a categorical or text; None if it is none of them."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array([c.storage for c in column.chunks], column.type.storage_type)
    kind = column.type
    if categorical or pa.types.is_integer(kind):
        return column.to_pandas()
    if kind == pa.float64():
        return pd.Series(from_single(column.to_numpy()))
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        # Through text, so that a stored 0.1 of single precision is 0.1 and not 0.10000000149.
        return column.cast(pa.string()).cast(pa.float64()).to_pandas()
    if pa.types.is_timestamp(kind):
        return column.to_pandas().dt.tz_localize(None)
    if pa.types.is_date(kind):
        return column.cast(pa.timestamp("us")).to_pandas()
    if pa.types.is_duration(kind):
        return column.to_pandas() / pd.Timedelta(days=1)
    try:
        text = column.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cells = column.to_pylist()
        if not all(cell is None or (isinstance(cell, bytes) and len(cell) == 16) for cell in cells):
            return None
        return pd.Series([cell and str(UUID(bytes=cell)) for cell in cells], dtype="str")
    blank = pc.equal(pc.utf8_trim_whitespace(text), "")
    return pd.Series(pc.if_else(blank, None, text), dtype="str")

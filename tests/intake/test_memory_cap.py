"""Files past the default limits are refused by a process that may use only 2 GB."""

import gzip
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

READ_EACH = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from ceda_core.errors import LimitError
from ceda_core.intake import read_table
for path in sys.argv[1:]:
    try:
        print(read_table(path).shape)
    except LimitError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
@pytest.mark.slow
def test_small_files_that_unpack_past_the_limits(tmp_path, xlsx, ods):
    number = '<table:table-cell office:value-type="float" office:value="1"'
    repeated = pa.DictionaryArray.from_arrays([0] * 50_000, ["x" * 100_000])
    parquet = pa.BufferOutputStream()
    pq.write_table(pa.table({"a": repeated}), parquet, store_schema=False)
    files = {
        "bytes.gz": (gzip.compress(b"1,2\n" * 2_500_000) * 300, "500 MB"),
        "rows.gz": (gzip.compress(b"1,2\n" * 1_000_000) * 20, "5,000,000 rows"),
        "columns.gz": (gzip.compress(b"a," * 1_000_000) * 20, "60,000 columns"),
        "ragged.csv": (b"a," * 1999 + b"a\n" + b"1\n" * 1_000_000, "500 MB"),
        "corner.xlsx": (
            xlsx({"Data": [["a"], [1]]}, lambda sheet: sheet.write("XFD1048576", 1)),
            "500 MB",
        ),
        "shared.xlsx": (xlsx({"Data": [["x" * 32_000] * 10] * 8_000}), "500 MB"),
        "repeated.ods": (
            ods(
                '<table:table-row table:number-rows-repeated="1000000">'
                f'{number} table:number-columns-repeated="1000"/></table:table-row>'
            ),
            "500 MB",
        ),
        "repeated.parquet": (parquet.getvalue().to_pybytes(), "500 MB"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    done = subprocess.run(
        [sys.executable, "-c", READ_EACH, *(tmp_path / name for name in files)],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for (_, limit), message in zip(files.values(), done.stdout.splitlines(), strict=True):
        assert f"the limit of {limit}" in message

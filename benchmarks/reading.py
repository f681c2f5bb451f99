"""Reading BRFSS at 1 and 10 times its size, each in a process of its own."""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import BRFSS, Row, in_new_process, peak_megabytes, seconds
from ceda_core import read_table


def read(path: str) -> tuple[float, float]:
    """The median seconds to read a file, and the peak megabytes of a process that reads it once."""
    read_table(path)
    peak = peak_megabytes()
    return seconds(lambda: read_table(path)), peak


def measure() -> list[Row]:
    """Time and memory at each size, and how they grow."""
    header, rows = gzip.decompress(BRFSS.read_bytes()).split(b"\n", 1)
    with TemporaryDirectory() as folder:
        larger = Path(folder, "brfss-10.csv.gz")
        larger.write_bytes(gzip.compress(header + b"\n") + gzip.compress(rows, 6) * 10)
        time, memory = in_new_process(read, str(BRFSS))
        time_10, memory_10 = in_new_process(read, str(larger))
    return [
        Row("Read BRFSS (253,680 rows, gzip)", time),
        Row("Read BRFSS: peak memory", memory, "MB", at_most=1000),
        Row("Read BRFSS × 10", time_10),
        Row("Read BRFSS × 10: peak memory", memory_10, "MB"),
        Row("Reading ten times the rows: time", time_10 / time, "×", at_most=12),
        Row("Reading ten times the rows: memory", memory_10 / memory, "×", at_most=12),
    ]

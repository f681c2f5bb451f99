"""Wide tables of simulated gene expression, from the file, and how soon work starts and stops."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import ceda_core as ceda
from benchmarks.harness import ROOT, Row, Stopwatch, in_new_process, peak_megabytes, seconds
from benchmarks.shapes import prepared, simulated

_COMMAND = [sys.executable, "-c", "import sys; from ceda_core.cli import main; sys.exit(main())"]


def _written(folder: str, genes: int) -> str:
    rng, path = np.random.default_rng(0), Path(folder, f"{genes}.csv")
    table = pd.DataFrame(rng.normal(8, 2, (200, genes)).round(3)).add_prefix("gene")
    ill = table["gene0"] + table["gene1"] + rng.normal(0, 2, len(table)) > 16
    table.assign(ill=np.where(ill, "Yes", "No")).to_csv(path, index=False)
    return str(path)


def from_file(path: str, analysis: str) -> tuple[float, float]:
    """The seconds to read, prepare and analyse a file, and the process's peak megabytes."""
    analyse, start = getattr(ceda, analysis), time.perf_counter()
    analyse(ceda.prepare(ceda.read_table(path), "ill"))
    return time.perf_counter() - start, peak_megabytes()


def _cpu_seconds(*words: str, **variables: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    env = os.environ | variables
    subprocess.run([*_COMMAND, *words], cwd=ROOT, env=env, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure() -> list[Row]:
    """Each in a process of its own."""
    with TemporaryDirectory() as folder:
        singles, _ = in_new_process(from_file, _written(folder, 20_000), "rank")
        findings, memory = in_new_process(from_file, _written(folder, 1_900), "findings")
        small = "rank", _written(folder, 12), "--response", "ill"
        first = _cpu_seconds(*small, NUMBA_CACHE_DIR=folder)
    dense = prepared(simulated(50_000, 60, effects=30, shared=0.5))
    _, deaf = Stopwatch().timed(lambda: (ceda.rank(dense), ceda.major_categories(dense)))
    return [
        Row("Cancel, at its slowest in the ranking and groups of 50,000 × 60", deaf, at_most=1),
        Row("Single features of 200 × 20,000, from the file", singles, at_most=10),
        Row("All of Findings for 200 × 1,900, from the file", findings, at_most=10),
        Row("The same: peak memory", memory, "MB", at_most=1500),
        Row("A first `ceda rank`, with nothing compiled: CPU time", first, at_most=7),
        Row("`ceda --help`", seconds(lambda: _cpu_seconds("--help")), at_most=0.3),
    ]

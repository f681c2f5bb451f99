"""What the benchmarks share. Each benchmark module has a `measure()` that returns `Row`s."""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ceda_core as ceda
from ceda_core import work
from ceda_core.demos import known_recipe

ROOT = Path(__file__).parents[1]
BRFSS = Path(os.environ.get("CEDA_TEST_DATA", ROOT.parent / "shared/data")) / "brfss2015.csv.gz"


@dataclass(frozen=True)
class Row:
    """One measurement, with its budget if it has one."""

    work: str
    value: float
    unit: str = "s"
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool:
        """Whether the value is within its budget."""
        too_high = self.at_most is not None and self.value > self.at_most
        return not too_high and (self.at_least is None or self.value >= self.at_least)


def seconds(run: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time. Compile kernels first, with `warm_up` or an untimed call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


class Stopwatch(work.Remembering):
    """Notes when Cancel could have taken effect."""

    def check(self) -> None:
        self._times.append(time.perf_counter())

    def timed(self, run: Callable[[], object]) -> tuple[float, float]:
        """The seconds that something takes, and the longest of them without a check."""
        self._times = [time.perf_counter()]
        with work.watched(self):
            run()
        steps = np.diff([*sorted(self._times), time.perf_counter()])
        return float(steps.sum()), float(steps.max())


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage starts from the parent process's peak.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a module's function in a process of its own. Arguments and result travel as JSON."""
    code = (
        f"import json, sys; from {function.__module__} import {function.__name__} as f; "
        "print(json.dumps(f(*json.loads(sys.argv[1]))))"
    )
    command = [sys.executable, "-c", code, json.dumps(arguments)]
    return json.loads(subprocess.check_output(command, cwd=ROOT).splitlines()[-1])


@cache
def brfss_table() -> pd.DataFrame:
    """The 253,680 people of BRFSS 2015."""
    return ceda.read_table(BRFSS)


def brfss(times: int = 1) -> ceda.Cohort:
    """BRFSS under its built-in recipe, with every row repeated `times` times."""
    known = known_recipe(brfss_table())
    assert known is not None
    return ceda.build(pd.concat([brfss_table()] * times, ignore_index=True), known.recipe)

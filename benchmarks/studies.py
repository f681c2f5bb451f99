"""Each kind of study, and tables of many shapes, at default settings. All are simulated."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ceda_core as ceda
from benchmarks.harness import Row, in_new_process, peak_megabytes, seconds
from benchmarks.shapes import STUDIES, prepared, simulated
from ceda_core import work
from ceda_core.analysis.treatment import effect_differences
from ceda_core.analysis.warm import warm_up
from ceda_core.recipe import Categories, ColumnChoice

SHAPES: dict[str, tuple[dict[str, Any], float | None]] = {
    "300 × 12": ({"n": 300, "columns": 12}, None),
    "200 × 1,900": ({"n": 200, "columns": 1_900}, 10),
    "5,000 × 30, with 40 levels": ({"n": 5_000, "columns": 30, "levels": 40}, None),
    "50,000 × 60, correlated": ({"n": 50_000, "columns": 60, "effects": 40, "shared": 0.3}, 15),
}
"""Each with its budget for Findings."""
_CTREE = """library(partykit); library(survival); rows <- read.csv(commandArgs(TRUE))
rows <- rows[grep("^x|years|died", names(rows))]
cat(sum(system.time(ctree(Surv(years, died) ~ ., rows))[1:2]))"""


def _search(cohort: ceda.Cohort, order: int | None = None) -> float:
    """A trial is also searched for groups in which its effect differs."""
    took = seconds(lambda: (ceda.rank(cohort, order), ceda.major_categories(cohort, order)), 1)
    return took + (seconds(lambda: effect_differences(cohort), 1) if cohort.study.arms else 0)


def _kinds() -> Iterator[Row]:
    table = simulated(20_000, 30)
    for study in STUDIES:
        _search(prepared(table[:500], study), 1)
    times = {study: _search(prepared(table, study)) for study in STUDIES}
    yield Row("Ranking and groups, 20,000 × 30: yes/no", plain := times.pop("yes/no"))
    for study, took in times.items():
        yield Row(f"Against that: {study}", took / plain, "×", at_most=4)
    began = time.process_time()
    ceda.findings(prepared(table, "time to event"))
    yield Row("Findings for its time to event, CPU", own := time.process_time() - began)
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(file := Path(folder) / "table.csv", index=False)
            peer = float(subprocess.check_output(["Rscript", "-e", _CTREE, str(file)], text=True))
        yield Row("Against one ctree", own / peer, "×", at_most=10)


def _growth() -> Iterator[Row]:
    tables = simulated(10_000, 15), simulated(100_000, 15)
    for study in STUDIES:
        small, large = (_search(prepared(table, study), 2) for table in tables)
        yield Row(f"Ten times 10,000 × 15, to pairs: {study}", large / small, "×", at_most=12)


def findings_and_report(shape: str) -> list[float]:
    """Seconds and peak megabytes after Findings, then what a report adds to each."""
    warm_up()
    table = simulated(**SHAPES[shape][0])
    names = table.columns.drop("ill")
    columns = {name: ColumnChoice(use=name.startswith("x")) for name in names}
    recipe = ceda.Recipe(response=Categories(columns=("ill",)), columns=columns)
    with work.remembering():
        took, held = seconds(lambda: ceda.findings(ceda.build(table, recipe)), 1), peak_megabytes()
        report = seconds(lambda: ceda.make_report(table, recipe).html(), 1)
    return [took, held, report, peak_megabytes() - held]


def _shapes() -> Iterator[Row]:
    for shape, (_, budget) in SHAPES.items():
        took, held, report, more = in_new_process(findings_and_report, shape)
        yield Row(f"Findings, {shape}", took, at_most=budget)
        yield Row("Its peak memory", held, "MB", at_most=1_500)
        yield Row("Then a report", report, at_most=5)
        yield Row("The memory that it adds", more, "MB", at_most=500)


def measure() -> list[Row]:
    """The comparison with `ctree` needs R's partykit."""
    return [*_kinds(), *_growth(), *_shapes()]

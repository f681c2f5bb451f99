"""Each kind of study, and tables of many shapes, at default settings, simulated but for BRFSS."""

import pickle
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import ceda_core as ceda
from benchmarks.harness import Row, brfss_table, in_new_process, peak_megabytes, seconds
from benchmarks.shapes import STUDIES, prepared, simulated
from ceda_core import work
from ceda_core.analysis.treatment import effect_differences
from ceda_core.analysis.warm import warm_up
from ceda_core.demos import known_recipe
from ceda_core.recipe import Categories

SHAPES: dict[str, tuple[dict[str, Any] | None, str, float | None]] = {
    "300 × 12": ({"n": 300, "columns": 12}, "yes/no", None),
    "200 × 1,900": ({"n": 200, "columns": 1_900}, "yes/no", 10),
    "5,000 × 30, with 40 levels": ({"n": 5_000, "columns": 30, "levels": 40}, "yes/no", None),
    "50,000 × 60, correlated": (
        {"n": 50_000, "columns": 60, "effects": 40, "shared": 0.3},
        "yes/no",
        15,
    ),
    "100,000 × 15, time to event": ({"n": 100_000, "columns": 15}, "time to event", None),
    "20,000 × 30, survey": ({"n": 20_000, "columns": 30}, "survey", None),
    "20,000 × 30, trial": ({"n": 20_000, "columns": 30}, "trial", None),
    "BRFSS": (None, "", None),
}
"""Each with its kind of study, and its budget for Findings."""
_FORMATS = {"HTML": ".html", "Word": ".docx", "PDF": ".pdf", "a workbook": ".xlsx"}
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


def _case(shape: str) -> tuple[pd.DataFrame, ceda.Recipe]:
    size, study, _ = SHAPES[shape]
    if size is None:
        known = known_recipe(brfss_table())
        assert known is not None
        return brfss_table(), known.recipe
    table = simulated(**size)
    recipe = ceda.Recipe(**{"response": Categories(columns=("ill",)), **STUDIES[study]})
    assert recipe.response is not None
    own = [*recipe.response.sources, *(recipe.design.columns if recipe.design else ())]
    own += [recipe.treatment.column] if recipe.treatment else []
    return table[[name for name in table.columns if name[0] == "x" or name in own]], recipe


def findings_and_report(shape: str, file: str) -> list[float]:
    """Seconds and peak megabytes after Findings, then what gathering a report adds to each."""
    warm_up()
    table, recipe = _case(shape)
    search, made = ceda.SearchOptions.of(recipe.search), []
    with work.remembering():
        took = seconds(lambda: ceda.findings(ceda.build(table, recipe), search=search), 1)
        held = peak_megabytes()
        report = seconds(lambda: made.append(ceda.make_report(table, recipe)), 1)
    Path(file).write_bytes(pickle.dumps(made[0]))
    return [took, held, report, peak_megabytes() - held]


def written(file: str, ending: str) -> list[float]:
    """The seconds and megabytes of a process's first report, with its imports and fonts."""
    report, held = pickle.loads(Path(file).read_bytes()), peak_megabytes()
    return [seconds(lambda: report.file(ending), 1), peak_megabytes() - held]


def _shapes() -> Iterator[Row]:
    for shape, (*_, budget) in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            file = str(Path(folder, "report"))
            took, held, report, more = in_new_process(findings_and_report, shape, file)
            each = {name: in_new_process(written, file, end) for name, end in _FORMATS.items()}
        yield Row(f"Findings, {shape}", took, at_most=budget)
        yield Row("Its peak memory", held, "MB", at_most=1_500)
        for name, (writing, _) in each.items():
            yield Row(f"Then a report as {name}", report + writing, at_most=5)
        more += max(memory for _, memory in each.values())
        yield Row("The most memory that it adds", more, "MB", at_most=500)


def measure() -> list[Row]:
    """The comparison with `ctree` needs R's partykit."""
    return [*_kinds(), *_growth(), *_shapes()]

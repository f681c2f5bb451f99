"""Every public analysis, at default settings, on simulated tables of many shapes.

Results are shared as in the dashboard, so each time is what one more view costs. `make bench` gives
each table's total and its slowest analysis, and `python -m benchmarks.grid [TABLE ...]` every time.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

import ceda_core as ceda
from benchmarks.harness import Row, Stopwatch, in_new_process
from benchmarks.shapes import OUTCOMES, prepared, simulated
from ceda_core import work
from ceda_core.analysis.warm import warm_up

TABLES: dict[str, tuple[str, dict[str, Any]]] = {
    "small, 300 × 12": ("yes/no", {"n": 300, "columns": 12}),
    "long, 300,000 × 12": ("yes/no", {"n": 300_000, "columns": 12}),
    "wide, 200 × 1,900": ("yes/no", {"n": 200, "columns": 1_900}),
    "correlated, 30,000 × 45": (
        "yes/no",
        {"n": 30_000, "columns": 45, "effects": 30, "shared": 0.3},
    ),
    "40 levels, 5,000 × 30": ("yes/no", {"n": 5_000, "columns": 30, "levels": 40}),
    **{
        f"{study}, 8,000 × 18": (study, {"n": 8_000, "columns": 18, "effects": 5})
        for study in OUTCOMES
        if study != "yes/no"
    },
}
ANALYSES: dict[str, tuple] = {
    "rank": (),
    "major_categories": (),
    "perspectives": (),
    "treatment_effects": (),
    "findings": (),
    "landscape": (),
    "associations": (),
    "atypical": (),
    "beyond": (["x0"],),
    "censoring_sensitivity": (),
    "censoring_table": (),
    "code_ids": (),
    "compare": (),
    "compare_parts": (["x3"],),
    "compare_perspectives": (["x3"], ["x4"]),
    "compare_sites": ("x5",),
    "contingency": (["x2", "x3"],),
    "cross_table": (["x2", "x3"],),
    "effect_across": ("x2", ["x3"]),
    "expand": (["x2"], ["x3"]),
    "follow_findings": ("x5",),
    "follow_up": (),
    "groups_tried": (),
    "interactions": (["x2", "x3"],),
    "noise_check": (["x2", "x3"],),
    "patient_finder": (),
    "rank_censoring": (),
    "rank_subcollections": (["x3"],),
    "regress": (),
    "risk_curve": ("x3",),
    "stability": (),
    "survival_curves": (["x3"],),
    "synthesise": (),
    "validate": (),
}
"""Each with what it takes after the cohort."""


def times_of(name: str) -> dict[str, tuple[float, float]]:
    """What `Stopwatch.timed` gives for each analysis that the table's study allows."""
    warm_up()
    study, shape = TABLES[name]
    cohort, watch, found = prepared(simulated(**shape), study), Stopwatch(), {}
    for analysis, arguments in ANALYSES.items():
        function = getattr(ceda, analysis)
        run = partial(function, cohort, *arguments)
        with suppress(ceda.CedaError):
            found[analysis] = watch.timed(
                run if arguments else partial(work.reuse, function, cohort)
            )
    return found


def _rows(name: str) -> Iterator[Row]:
    times = pd.DataFrame(in_new_process(times_of, name), ["took", "deaf"]).T
    yield Row(f"{name}: all {len(times)} analyses", times["took"].sum())
    yield Row(f"The slowest, `{times['took'].idxmax()}`", times["took"].max())
    yield Row(
        f"Cancel at its slowest, in `{times['deaf'].idxmax()}`", times["deaf"].max(), at_most=1
    )


def measure() -> list[Row]:
    """Each table in a process of its own."""
    return [row for name in TABLES for row in _rows(name)]


if __name__ == "__main__":
    chosen = [name for name in TABLES if name.startswith(tuple(sys.argv[1:]) or "")]
    each = {name: pd.DataFrame(times_of(name), ["took", "deaf"]) for name in chosen}
    for title, row in (("Seconds", "took"), ("The longest without a chance to cancel", "deaf")):
        table = pd.DataFrame({name: times.loc[row] for name, times in each.items()})
        print(f"{title}\n{table.to_string(float_format='%.2f', na_rep='')}")

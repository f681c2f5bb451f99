"""The main analyses of BRFSS, and of ten times its rows, each size in a process of its own."""

import ceda_core as ceda
from benchmarks.harness import Row, brfss, in_new_process, peak_megabytes, seconds
from ceda_core.analysis.warm import warm_up

MEMORY = "Peak memory"
BUDGETS = {"Raw ranking": 1, "Ranking with reliability and roles": 20, "Groups": 20, MEMORY: 1000}


def analyse(times: int) -> dict[str, float]:
    """Seconds for each analysis, and megabytes for all of them with the table and the cohort."""
    warm_up()
    cohort = brfss(times)
    values = [
        seconds(lambda: ceda.rank(cohort, 3, permutations=0), repeats=5),
        seconds(lambda: ceda.rank(cohort, 3)),
        seconds(lambda: ceda.major_categories(cohort, 3)),
        peak_megabytes(),
    ]
    return dict(zip(BUDGETS, values, strict=True))


def measure() -> list[Row]:
    """Ten times the rows may take twelve times as long, and as much memory."""
    small, large = in_new_process(analyse, 1), in_new_process(analyse, 10)
    rows = []
    for work, budget in BUDGETS.items():
        unit = "MB" if work == MEMORY else "s"
        rows += [
            Row(f"{work}: 253,680 rows", small[work], unit, at_most=budget),
            Row(f"{work}: 2,536,800 rows", large[work], unit),
            Row(f"{work}: growth", large[work] / small[work], "×", at_most=12),
        ]
    return rows

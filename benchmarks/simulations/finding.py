"""How often a planted group is found and recovered, beside R's `partykit::ctree`.

It needs `Rscript` with partykit and survival (Debian's `r-cran-partykit`). A search has found
something if it reports anything. It has recovered the truth if its first higher-risk group, or the
tree's leaf of highest risk, overlaps the true group by a Jaccard index of 0.7.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ceda_core as ceda
from benchmarks.harness import Row
from tests.cohorts import allowed
from tests.planted import SIZES, planted, prepared, recovers

RUNS = 200
TRUTHS = [truth for truth in SIZES if truth != "noise"]


def ctree(tables: list[pd.DataFrame]) -> list[np.ndarray]:
    """For each table, the patients in the leaf of highest risk; nobody if the tree has no split."""
    if not shutil.which("Rscript"):
        sys.exit("This benchmark needs R, with the packages partykit and survival.")
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "runs.csv"), Path(folder, "top.txt")
        pd.concat(table.assign(run=at) for at, table in enumerate(tables)).to_csv(
            given, index=False
        )
        subprocess.run(["Rscript", Path(__file__).with_name("ctree.R"), given, answer], check=True)
        return np.split(np.loadtxt(answer) == 1, len(tables))


def shares(truth: str, timed: bool, runs: int = RUNS) -> pd.Series:
    """The percentage of runs with each result."""
    cases, rows = [planted(truth, seed, timed) for seed in range(runs)], []
    for (table, inside), leaf in zip(cases, ctree([table for table, _ in cases]), strict=True):
        cohort = prepared(table)
        groups = ceda.major_categories(cohort).table
        top = groups[groups["direction"] == "+"].head(1)
        ranked = (ceda.rank(cohort).table["role"] != "chance").any()
        members = map(cohort.members, top["features"], top["levels"])
        rows.append(
            {
                "groups": len(groups) > 0,
                "ranking": ranked,
                "either": ranked or len(groups) > 0,
                "recovered": any(recovers(each, inside) for each in members),
                "ctree": leaf.any(),
                "ctree recovered": leaf.any() and recovers(leaf, inside),
            }
        )
    return 100 * pd.DataFrame(rows).mean()


def rows_of(table: pd.DataFrame, timed: bool) -> list[Row]:
    """From the `shares` of each truth. Only a yes or no has budgets for what is found."""
    form, planted_ones, rows = "Timed" if timed else "Yes or no", table.loc[TRUTHS], []

    def add(work: str, value: float, least: float | None = None) -> None:
        rows.append(Row(f"{form}, {work}", value, "%", at_least=None if timed else least))

    for truth, own in [*planted_ones.iterrows(), ("on average", planted_ones.mean())]:
        overall = truth not in TRUTHS
        add(
            f"{truth}: groups or factors found", own["either"], 65 if overall else own["ctree"] - 10
        )
        add(f"{truth}: groups found", own["groups"])
        add(f"{truth}: ctree found", own["ctree"])
        add(f"{truth}: recovered", own["recovered"], 38 if overall else None)
        add(f"{truth}: ctree recovered", own["ctree recovered"])
    # A true rate of 5% passes this in one benchmark of a hundred.
    most, noise = 100 * allowed(RUNS) / RUNS, table.T["noise"]
    rows += [Row(f"{form}, noise: {by}", noise[by], "%", most) for by in ("groups", "ranking")]
    return [*rows, Row(f"{form}, noise: ctree", noise["ctree"], "%")]


def measure() -> list[Row]:
    """Four truths and noise, as a yes or no and as a time to event."""
    return [
        row
        for timed in (False, True)
        for row in rows_of(pd.DataFrame({t: shares(t, timed) for t in SIZES}).T, timed)
    ]

"""The counting kernel beside MDFS and pysubgroup, on the same arrays."""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import ceda_core as ceda
from benchmarks.harness import ROOT, Row, brfss, seconds
from ceda_core.analysis.searching import sample_of
from ceda_core.responses.categories.response import CategoryResponse
from ceda_core.stats.counting.entropy import against_rest
from ceda_core.stats.counting.tables import all_sets
from ceda_core.stats.inference.shuffles import scan

PEERS = ROOT / ".venv-peers/bin/python"


def _tall() -> ceda.Cohort:
    cohort = brfss().without(["GenHlth"])  # MDFS is timed with at most four levels a feature.
    events = cohort.response.events.astype(np.uint8)
    return replace(cohort, response=CategoryResponse("y", (), ("0", "1"), events, (False, True)))


def _wide() -> ceda.Cohort:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 4, (10_000, 100))).add_prefix("x")
    return ceda.prepare(table.assign(y=rng.integers(0, 2, 10_000)), "y")


def _raw_ranking(cohort: ceda.Cohort) -> object:
    return ceda.rank(cohort, 3, permutations=0)


def _score_groups(cohort: ceda.Cohort) -> object:
    sample = sample_of(cohort)
    return [
        list(scan(sample.observed, sets, lambda t, _: against_rest(t.counts, sample.totals)))
        for sets in (all_sets(len(cohort.features), order) for order in (1, 2, 3))
    ]


def _compare(
    work: str, cohort: ceda.Cohort, run: Callable[[ceda.Cohort], object], peer: str, factor: int
) -> list[Row]:
    work = f"{work}, {cohort.n:,} × {len(cohort.features)}"
    ours = seconds(lambda: run(cohort), repeats=7)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "arrays.npz"
        np.savez(path, x=sample_of(cohort).codes.T, y=cohort.response.events)
        theirs = float(
            subprocess.check_output([PEERS, "-m", "benchmarks.peers", peer, path], cwd=ROOT)
        )
    return [
        Row(f"{work}: CEDA", ours),
        Row(f"{work}: {peer}", theirs),
        Row(f"{work}: times as fast", theirs / ours, "×", at_least=factor),
    ]


def measure() -> list[Row]:
    """CEDA's time for sets includes building the sorted table that `rank` returns."""
    tall, sets = _tall(), "Raw CE of all sets to order 3"
    return [
        *_compare(sets, tall, _raw_ranking, "MDFS", 50),
        *_compare(sets, _wide(), _raw_ranking, "MDFS", 25),
        *_compare("Count and score all groups to order 3", tall, _score_groups, "pysubgroup", 20),
    ]

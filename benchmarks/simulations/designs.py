"""False alarms and power under designs, on simulated people."""

from collections.abc import Callable

import numpy as np

import ceda_core as ceda
from benchmarks.harness import Row
from tests.sampled import designed, named, sampled

RUNS = 150
STRATIFIED = ceda.Design(weights="weight", strata="stratum", cluster="psu")
Study = Callable[[np.random.Generator], ceda.Cohort]


def study(clusters: int, odds_ratio: float = 1.0, base: float = -1.5, **how: object) -> Study:
    """Draws of one kind of cohort."""
    return lambda rng: designed(sampled(rng, clusters, 3000, odds_ratio, base=base), **how)


NOISE = {
    "12 clusters": study(12),
    "30 clusters": study(30),
    "200 clusters": study(200),
    "30 clusters in 15 strata": study(30, design=STRATIFIED),
    "30 clusters, adjusted": study(30, adjust=["wealth", "level"]),
    "30 clusters, a rare outcome": study(30, base=-3.7),
    "30 clusters, a time": study(30, kind="time"),
    "30 clusters, a number": study(30, kind="number"),
    "30 clusters, design ignored": study(30, design=None),
}
EFFECTS = {f"{count} clusters": study(count, 2.0) for count in (12, 30, 200)}


def measure() -> list[Row]:
    """For each study, the percent of runs with a factor, with a group and with either."""
    rows = []
    for title, studies, counts in (
        ("Noise", NOISE, bool),
        ("An odds ratio of 2", EFFECTS, lambda names: "real" in names),
    ):
        for name, draw in studies.items():
            each = (named(draw(np.random.default_rng(seed)), seed) for seed in range(RUNS))
            found = np.array([[*map(counts, names)] for names in each])
            shares = (*found.mean(axis=0), found.any(axis=1).mean())
            for what, share in zip(("a factor", "a group", "either"), shares, strict=True):
                rows.append(Row(f"{title}, {name}: {what}", 100 * share, "%"))
    return rows

"""False alarms and power under designs, on simulated people.

python -m benchmarks.designs [RUNS]
"""

import sys
from collections.abc import Callable

import numpy as np

import ceda_core as ceda
from tests.sampled import designed, named, sampled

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


def main(runs: int) -> None:
    """Print, for each study, the shares of runs with a factor and with a group."""
    for title, studies, counts in (
        ("Noise: any finding", NOISE, bool),
        ("An odds ratio of 2: found", EFFECTS, lambda names: "real" in names),
    ):
        print(f"{title} (factor, group, either), in {runs} runs")
        for name, draw in studies.items():
            each = (named(draw(np.random.default_rng(seed)), seed) for seed in range(runs))
            found = np.array([[*map(counts, names)] for names in each])
            shares = (*found.mean(axis=0), found.any(axis=1).mean())
            print(f"  {name:30}", *(f"{share:6.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)

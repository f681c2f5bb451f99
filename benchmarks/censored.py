"""Time-to-event responses: redistribution, ranking and the Cox model, on simulated patients."""

import tracemalloc

import numpy as np

import ceda_core as ceda
from benchmarks.harness import Row, brfss, seconds
from ceda_core.demos.simulated import ADNI_RECIPE, adni_simulation
from ceda_core.stats.survival import redistribute


def weights(n: int) -> tuple[float, float]:
    """The seconds and the peak megabytes to redistribute n distinct times, half censored."""
    rng = np.random.default_rng(0)
    time, status = rng.exponential(size=n), rng.integers(0, 2, n, np.uint8)
    cuts = (0.5, 1.0, 2.0)
    tracemalloc.start()
    redistribute(time, status, cuts)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return seconds(lambda: redistribute(time, status, cuts)), peak


def measure() -> list[Row]:
    """Each against its budget, if it has one."""
    (_, tenth_memory), (time, memory) = weights(100_000), weights(1_000_000)
    small, simulation, large = (
        ceda.build(adni_simulation(n), ADNI_RECIPE) for n in (1_000, 10_000, 253_680)
    )
    ceda.compare(small)  # Compiles the kernels.
    ranking, survey = seconds(lambda: ceda.rank(simulation, 3)), brfss()
    return [
        Row("Censored weights for 1,000,000 patients", time, at_most=1),
        Row("Censored weights for 1,000,000 patients: peak memory", memory, "MB"),
        Row("Censored weights, ten times the rows: memory", memory / tenth_memory, "×", at_most=12),
        Row("Rank 10,000 censored patients to order 3, with reliability", ranking, at_most=5),
        Row("Cox model, 10,000 patients × 10 features", seconds(lambda: ceda.regress(simulation))),
        Row("Cox model, 253,680 patients × 10 features", seconds(lambda: ceda.regress(large), 1)),
        Row("Logistic model, all of BRFSS", seconds(lambda: ceda.regress(survey), 1)),
    ]

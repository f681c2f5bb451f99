"""Simulated cohorts, built straight from arrays."""

import numpy as np
from scipy.special import expit
from scipy.stats import binom

from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.responses.categories.response import CategoryResponse
from ceda_core.responses.times.response import TimeResponse


def _features(columns):
    return tuple(
        Feature(
            name, name, tuple(map(str, range(int(max(codes)) + 1))), np.asarray(codes, np.uint8)
        )
        for name, codes in columns.items()
    )


def categorical(columns, response):
    """Category 0 is the reference."""
    codes = np.asarray(response, np.uint8)
    size = max(int(codes.max()) + 1, 2)
    at_risk = tuple(k > 0 for k in range(size))
    outcome = CategoryResponse("y", ("y",), tuple(map(str, range(size))), codes, at_risk)
    return Cohort(_features(columns), outcome, np.arange(len(codes)))


def timed(columns, event_time, censoring_time, cuts):
    time = np.minimum(event_time, censoring_time)
    status = (event_time <= censoring_time).astype(np.uint8)
    outcome = TimeResponse("y", ("time", "status"), time, status, tuple(cuts))
    return Cohort(_features(columns), outcome, np.arange(len(time)))


def noise(rng, n, levels):
    """Independent features, one for each entry of `levels`."""
    return {f"n{k}": rng.integers(0, size, n) for k, size in enumerate(levels)}


def coin(rng, chance):
    return (rng.random(len(chance)) < chance).astype(int)


def logistic(rng, log_odds):
    return coin(rng, expit(log_odds))


def roles(ranking, *wanted):
    table = ranking.table
    return set(table.loc[table["role"].isin(wanted), "features"])


def allowed(runs, rate=0.05):
    """The most false alarms that a true rate of `rate` gives in all but 1 in 100 simulations."""
    return binom.ppf(0.99, runs, rate)

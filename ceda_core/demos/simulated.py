"""Simulated cohorts, whose truth is known. No row describes a real person."""

from functools import partial

import numpy as np
import pandas as pd

from ceda_core.demos.model import Demo
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Recipe, TimeToEvent

_FEATURES = [f"V{number}" for number in range(1, 11)]


def adni_simulation(n: int = 10_000, censoring: float = 0.2, seed: int = 0) -> pd.DataFrame:
    """The simulation from the paper that introduced CEDA for time-to-event data.

    V1 to V10 are uniform on [0, 1]. The hazard is 1.5 √t exp(V1 + sin(2π(V2 + V3)) + V7²), so V1
    and V7 act alone, V2 and V3 only together, and the rest are noise. `censoring` is the expected
    share of censored patients; `status` is 1 for an event.
    """
    if n < 1 or not 0 <= censoring < 1:
        raise CedaError(
            f"The simulation needs n of 1 or more and censoring from 0 to below 1, "
            f"not n={n} and censoring={censoring}."
        )
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((n, len(_FEATURES))), columns=_FEATURES)
    effect = table["V1"] + np.sin(2 * np.pi * (table["V2"] + table["V3"])) + table["V7"] ** 2
    # The event comes when the cumulative hazard, t^1.5 exp(effect), has used up the reserve.
    reserve = rng.exponential(1 / 1.5, n)
    event = (reserve / np.exp(np.asarray(effect))) ** (2 / 3)
    loss = rng.exponential(size=n) / _censoring_rate(event, censoring) if censoring else np.inf
    return table.assign(time=np.minimum(event, loss), status=(event <= loss).astype(int))


def _censoring_rate(event: np.ndarray, share: float) -> float:
    """The rate of an exponential censoring time that precedes `share` of these events."""
    # Imported here because it is slow to load, and listing the demos does not need it.
    from scipy.optimize import brentq

    return brentq(lambda rate: -np.expm1(-rate * event).mean() - share, 0, 1e12)


def alzheimer_simulation(n: int = 903, seed: int = 0) -> pd.DataFrame:
    """People with mild cognitive impairment, followed until dementia; about 61% are censored.

    Poor memory is the strongest factor, and it changes which other factors matter: difficulty
    with daily activities (FAQ) where memory is below the median, APOE4 where it is above. Age,
    ADAS13 and CDR-SB add a little, and sex and education nothing.
    """
    rng = np.random.default_rng(seed)
    apoe4 = rng.choice(3, n, p=(0.5, 0.39, 0.11))
    age = np.clip(rng.normal(73, 7.5, n), 55, 91)
    # One unobserved severity drives all four scores, which correlates them.
    severity = 0.35 * (apoe4 - 0.6) + 0.025 * (age - 73) + rng.normal(0, 0.95, n)
    memory = 0.2 - 0.6 * severity + rng.normal(0, 0.3, n)
    adas = np.clip(17 + 5.3 * severity + rng.normal(0, 4, n), 2, 45)
    faq = np.minimum(rng.poisson(np.exp(0.9 + 0.45 * severity) * rng.gamma(0.9, 1.3, n)), 30)
    cdr = np.minimum(0.5 + 0.5 * rng.poisson(np.exp(0.35 + 0.25 * severity + 0.05 * faq)), 5.5)

    by_memory = np.where(memory < 0.2, 1.3 * (faq >= 3), 1.5 * (apoe4 > 0) - 0.6)
    effect = by_memory - 0.9 * (memory - 0.2) + 0.03 * (adas - 17) + 0.1 * cdr + 0.015 * (age - 73)
    dementia = 153 * (rng.exponential(size=n) / np.exp(effect)) ** (1 / 1.3)
    last_visit = np.minimum(6 + rng.gamma(1.8, 26, n), 156)
    return pd.DataFrame(
        {
            "Memory score": memory.round(2),
            "ADAS13": adas.round().astype(int),
            "FAQ": faq,
            "CDR-SB": cdr,
            "APOE4 copies": apoe4,
            "Age": age.round().astype(int),
            "Sex": rng.choice(("Female", "Male"), n, p=(0.41, 0.59)),
            "Education (years)": np.clip(rng.normal(16, 2.8, n).round(), 6, 20).astype(int),
            "Months": np.ceil(np.minimum(dementia, last_visit)).astype(int),
            "Status": np.where(dementia <= last_visit, "Dementia", "Censored"),
        }
    )


ADNI_RECIPE = Recipe(
    columns=dict.fromkeys(_FEATURES, ColumnChoice(cuts=tuple(k / 10 for k in range(1, 10)))),
    response=TimeToEvent(time="time", status="status", event=(1,)),
)

SIMULATIONS = tuple(
    Demo(
        key=f"simulation-{percent}",
        title=f"Simulated: a hidden interaction, {percent}% censored",
        summary="V1 and V7 act alone, and V2 and V3 only together, which a Cox model misses."
        if percent == 10
        else f"Whether that interaction is still found when {percent}% leave before the event.",
        credit=(
            "Simulated, to the design in Hsieh and colleagues, “Unraveling heterogeneity of "
            "ADNI's time-to-event data using conditional entropy, Part I”."
        ),
        simulated=True,
        table=partial(adni_simulation, censoring=percent / 100),
        recipe=ADNI_RECIPE,
    )
    for percent in (10, 20, 30)
)

ALZHEIMER = Demo(
    key="alzheimer",
    title="Simulated: from mild cognitive impairment to dementia",
    summary="Months to dementia, where the factors that matter depend on the memory score.",
    credit=(
        "Simulated, in the shape of the Alzheimer's Disease Neuroimaging Initiative's cohort. It "
        "holds none of that study's data, and its effects are invented."
    ),
    simulated=True,
    table=alzheimer_simulation,
    recipe=Recipe(
        columns={
            "Memory score": ColumnChoice(cuts=(-0.3, 0.2, 0.7)),
            "ADAS13": ColumnChoice(label="Cognitive errors (ADAS13)"),
            "FAQ": ColumnChoice(label="Daily difficulties (FAQ)", cuts=(1, 3, 8)),
            "CDR-SB": ColumnChoice(label="Dementia rating (CDR-SB)", cuts=(1, 2, 3)),
            "Age": ColumnChoice(cuts=(70, 80)),
            "Education (years)": ColumnChoice(cuts=(13, 17)),
        },
        response=TimeToEvent(time="Months", status="Status", event=("Dementia",), unit="months"),
        perspective=("Memory score",),
    ),
)

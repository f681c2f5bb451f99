"""Simulated trials and exposures whose truth is known, for tests and benchmarks."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

import ceda_core as ceda

FEATURES = [*(f"x{k}" for k in range(6)), *(f"b{k}" for k in range(4))]
RESPONSES = {
    "yes/no": "ill",
    "timed": ceda.TimeToEvent(time="time", status="status", event=[1], cuts=[0.5, 1.0]),
    "number": "score",
}
EXPECTED = ["expected_ratio", "expected_ratio_low", "expected_ratio_high"]
Who = Callable[[pd.DataFrame], pd.Series]
TRUTHS: dict[str, tuple[float, Who]] = {
    "above one median": (-1.1, lambda t: t["x0"] > 0),
    "under two conditions": (-1.4, lambda t: (t["x0"] > -0.25) & (t["b0"] == 1)),
    "in the top fifth": (-1.4, lambda t: t["x0"] > 0.84),
}
"""A log ratio, and the patients who have it. It is 0 in the rest."""


def baseline(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """Six normal features and four binary ones."""
    numbers, answers = rng.normal(size=(n, 6)).round(2), rng.integers(0, 2, (n, 4))
    return pd.DataFrame(dict(zip(FEATURES, [*numbers.T, *answers.T], strict=True)))


def prognosis(table: pd.DataFrame) -> np.ndarray:
    """Strong effects, one of them a step and one a product, which no model of main effects fits."""
    x = table[FEATURES].astype(float)
    own = 0.7 * x.x1 + 0.5 * x.x2 + 0.6 * (x.x3 > 0.5) + x.b1 * (0.5 + 0.4 * x.b2) + 0.3 * x.x0
    return own.to_numpy() - 0.7


def risks(table: pd.DataFrame, effect) -> np.ndarray:
    """Each patient's true risk of the yes/no outcome."""
    return expit(prognosis(table) + np.asarray(effect))


def trial(
    rng: np.random.Generator,
    n: int = 1200,
    effect: float = -0.5,
    who: Who | None = None,
    share: float = 0.5,
    confounding: float = 0,
    lost: tuple[float, float] = (0.2, 0.2),
    sites: int = 0,
    whole: bool = False,
) -> pd.DataFrame:
    """Every kind of outcome at once. `lost` are the rates of censoring in the two arms.

    `sites` differ in risk, in two idle features and, by chance, in their effect. They are sampled
    with unequal weights, and may be randomised `whole`.
    """
    table = baseline(rng, n)
    risk = prognosis(table)
    sicker = 0.8 * table["x1"] + 0.5 * table["x2"] + 0.4 * table["x3"] + 0.6 * table["b1"] - 0.3
    treated = rng.random(n) < expit(np.log(share / (1 - share)) + confounding * sicker.to_numpy())
    if sites:
        site, weight = np.arange(n) % sites, rng.lognormal(0.3 * table["x1"], 0.4)
        own, slope, shift = rng.normal(size=(3, sites))[:, site]
        table = table.assign(x4=(table["x4"] + shift).round(2), b3=site // 2 % 2)
        table, treated = table.assign(site=site, weight=weight), site % 2 == 1 if whole else treated
        risk = risk + 0.5 * own + 0.3 * slope * (treated - 0.5)
    risk = risk + effect * treated * (1 if who is None else who(table).to_numpy())
    event = rng.exponential(size=n) / np.exp(risk - 0.3)
    left = np.minimum(rng.exponential(size=n) / np.array(lost)[treated.astype(int)], 1.2)
    return table.assign(
        arm=np.where(treated, "drug", "placebo"),
        ill=(rng.random(n) < expit(risk)).astype(int),
        time=np.minimum(event, left),
        status=(event <= left).astype(int),
        score=50 + 10 * risk + (rng.gamma(4, 8, n) - 32) * (1 + 0.5 * treated),
    )


def prepared(table: pd.DataFrame, kind: str = "yes/no", adjust=None, **said) -> ceda.Cohort:
    """The cohort of a `trial`, with one of its outcomes."""
    response = RESPONSES[kind]
    own = [response] if isinstance(response, str) else ["time", "status"]
    treatment = ceda.Treatment("arm", **said)
    design = ceda.Design(weights="weight", cluster="site") if "site" in table else None
    table = table.filter([*FEATURES, "arm", *own, "site", "weight"])
    study = {"adjust": adjust, "treatment": treatment, "design": design}
    return ceda.prepare(table, response, FEATURES, **study)

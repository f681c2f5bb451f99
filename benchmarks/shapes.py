"""Simulated tables of many shapes, and each kind of study on them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import ceda_core as ceda

STUDIES: dict[str, dict[str, Any]] = {
    "yes/no": {},
    "time to event": {"response": ceda.TimeToEvent(time="years", status="died", event=(1,))},
    "number": {"response": "days"},
    "adjusted": {"adjust": ["x0", "x1"]},
    "survey": {"design": ceda.Design(weights="weight", cluster="unit")},
    "trial": {"treatment": ceda.Treatment("arm", control="0")},
}
OUTCOMES = STUDIES | {"12 categories": {"response": "kind", "reference": "A"}}


def simulated(
    n: int, columns: int, *, effects: int = 3, shared: float = 0.0, levels: int = 2
) -> pd.DataFrame:
    """Two numbers to each category of `levels`, all correlated by `shared`. The first ones act."""
    rng = np.random.default_rng(n + columns)
    x = np.sqrt(1 - shared) * rng.normal(size=(n, columns))
    x += np.sqrt(shared) * rng.normal(size=(n, 1))
    score = x[:, :effects] @ rng.choice([-1, 1, 1], effects) / np.sqrt(effects)
    features = {
        f"x{k}": x[:, k].round(2) if k % 3 < 2 else np.floor(expit(2 * x[:, k]) * levels)
        for k in range(columns)
    }
    event, end = rng.exponential(3 * np.exp(-0.7 * score)), rng.uniform(0.5, 3, n)
    study = {
        "ill": (rng.random(n) < expit(score - 1.5)).astype(int),
        "years": np.minimum(event, end).round(3),
        "died": (event <= end).astype(int),
        "days": np.exp(1.5 + 0.3 * score + 0.5 * rng.normal(size=n)).round(1),
        "weight": rng.lognormal(0, 0.5, n),
        "unit": rng.integers(0, 60, n),
        "arm": rng.integers(0, 2, n),
        "kind": np.array([*"ABCDEFGHIJKL"])[(12 * expit(score + rng.logistic(size=n))).astype(int)],
    }
    return pd.DataFrame(features | study)


def prepared(table: pd.DataFrame, study: str = "yes/no") -> ceda.Cohort:
    """The table under one of `OUTCOMES`."""
    features = [name for name in table if str(name).startswith("x")]
    return ceda.prepare(table, **{"response": "ill", "features": features, **OUTCOMES[study]})

"""Simulated patients whose risk follows their age and `real`. `proxy` and `grade` go with age."""

import numpy as np
import pandas as pd
from scipy.special import expit

import ceda_core as ceda

KINDS = ["yes/no", "kinds", "timed", "competing"]


def confounded(rng, n, effect=0.8, *, age=None, real=None, censoring=True):
    age = rng.normal(60, 10, n) if age is None else np.asarray(age)
    real = rng.integers(0, 2, n) if real is None else np.asarray(real)
    score = (age - 60) / 10 + effect * real - 1.5
    ill = rng.random(n) < expit(score)
    event, other = rng.exponential(np.exp(-score)), rng.exponential(4 * np.exp((60 - age) / 20))
    end = rng.uniform(0.3, 3, n) if censoring else np.full(n, 3.0)
    first = np.minimum(np.minimum(event, other), end)
    return pd.DataFrame(
        {
            "age": age,
            "real": real,
            "proxy": age + rng.normal(0, 7, n),
            "grade": np.digitize(age + rng.normal(0, 7, n), [52, 60, 68]),
            "n0": rng.integers(0, 2, n),
            "ill": ill.astype(int),
            "what": np.where(ill, rng.choice(["Stroke", "Bleed"], n), "None"),
            "years": np.minimum(event, end),
            "died": (event <= end).astype(int),
            "first": first,
            "cause": np.select([first == event, first == other], [1, 2], 0),
        }
    )


def prepared(table, kind, features=("age", "real", "proxy", "grade", "n0"), adjust=None, **timing):
    response = {
        "yes/no": "ill",
        "kinds": "what",
        "timed": ceda.TimeToEvent(time="years", status="died", event=[1], **timing),
        "competing": ceda.TimeToEvent(
            time="first", status="cause", event=[1], competing=[2], **timing
        ),
    }[kind]
    kept = [*features, *(adjust or ()), *getattr(response, "sources", [response])]
    return ceda.prepare(table[list(dict.fromkeys(kept))], response, features, adjust=adjust)

"""Simulated people in clusters of uneven size, with uneven weights and outcomes that cluster."""

import numpy as np
import pandas as pd
from scipy.special import expit

import ceda_core as ceda

SURVEY = ceda.Design(weights="weight", cluster="psu")
RESPONSES = {
    "yes/no": "ill",
    "time": ceda.TimeToEvent(time="years", status="died", event=[1]),
    "number": "score",
}
FEATURES = ("real", "coin", "grade", "level", "local", "urban", "rare", "wealth")


def sampled(rng, clusters, n=3000, odds_ratio=1.0, *, spread=0.6, base=-1.5):
    """Only `real` can act. `local` goes with the cluster, and the last three are the cluster's own.

    `spread` is the standard deviation of the clusters' log odds.
    """
    sizes = rng.lognormal(0, 0.5, clusters)
    psu = rng.choice(clusters, n, p=sizes / sizes.sum())
    real = rng.integers(0, 2, n)
    shift = rng.normal(0, spread, clusters)[psu] + np.log(odds_ratio) * real
    event, end = rng.exponential(np.exp(-base - shift)), rng.uniform(0.5, 3, n)
    return pd.DataFrame(
        {
            "psu": psu,
            "stratum": psu // 2,
            "weight": rng.lognormal(0, 0.3, clusters)[psu] * rng.lognormal(7, 0.6, n),
            "real": real,
            "coin": rng.integers(0, 2, n),
            "grade": rng.choice(list("xyz"), n, p=[0.7, 0.25, 0.05]),
            "level": rng.normal(size=n),
            "local": (rng.random(n) < rng.beta(2, 2, clusters)[psu]).astype(int),
            "urban": rng.permutation(np.arange(clusters) % 2)[psu],
            "rare": rng.permutation(np.arange(clusters) % 4 == 0).astype(int)[psu],
            "wealth": (rng.normal(size=clusters)[psu] + rng.normal(0, 0.05, n)).round(3),
            "ill": (rng.random(n) < expit(base + shift)).astype(int),
            "years": np.minimum(event, end),
            "died": (event <= end).astype(int),
            "score": np.exp(shift / 2 + rng.normal(0, 0.8, n)),
        }
    )


def designed(table, kind="yes/no", design=SURVEY, adjust=None, features=FEATURES):
    response = RESPONSES[kind]
    columns = [
        *features,
        *getattr(response, "sources", [response]),
        *(design.columns if design else ()),
    ]
    return ceda.prepare(table[columns], response, features, adjust=adjust, design=design)


def named(cohort, seed):
    """The features of the sets that are findings, and those of the confirmed groups."""
    sets = ceda.rank(cohort, 2, seed=seed).table
    sets = sets[sets["role"].isin(["major", "concurrent", "interaction"])]
    groups = ceda.major_categories(cohort, 2, seed=seed).table
    return set().union(*sets["features"]), set().union(*groups["features"])

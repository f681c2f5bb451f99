"""Simulated tables in which the truth about each feature is known, for any kind of outcome."""

import numpy as np
import pandas as pd
from scipy.special import expit

import ceda_core as ceda

KINDS = ["yes/no", "kinds", "number", "timed", "competing"]


def outcome(rng, kind, score, rival=0.0):
    """Columns for an outcome whose log odds or hazard is `score`, and who had the event."""
    n = len(score)
    if kind == "number":
        value = score + rng.logistic(size=n)
        return {"y": value}, value > np.quantile(value, 0.75)
    if kind in ("yes/no", "kinds"):
        ill = rng.random(n) < expit(score)
        named = np.where(ill, rng.choice(["Stroke", "Bleed"], n), "None")
        return {"y": named if kind == "kinds" else ill.astype(int)}, ill
    other = rng.exponential(3 * np.exp(-rival), n) if kind == "competing" else np.full(n, np.inf)
    times = np.stack([rng.uniform(0.5, 3, n), rng.exponential(np.exp(-score)), other])
    return {"years": times.min(axis=0), "status": times.argmin(axis=0)}, times.argmin(axis=0) == 1


def prepared(kind, features, response, **options):
    table, chosen = pd.DataFrame({**features, **response}), "y"
    if "status" in response:
        competing = [2] if kind == "competing" else []
        chosen = ceda.TimeToEvent(time="years", status="status", event=[1], competing=competing)
    if kind == "number":
        table["y"] = pd.qcut(table["y"], 4, ["None", "Mild", "Moderate", "Severe"]).astype(str)
    reference = "None" if kind in ("kinds", "number") else None
    return ceda.prepare(table, chosen, list(features), reference=reference, **options)


def age_in_disguise(rng, kind, n, real=0.0, modified=0.0, **options):
    """Four features go with age and do nothing. `real` acts, and more so in the old if modified."""
    age, drug = rng.normal(0, 1, n), rng.integers(0, 2, n)
    features = {
        "age": 60 + 10 * age,
        "pressure": age + rng.normal(0, 0.5, n),
        "grey": np.exp(age + rng.normal(0, 1, n)),
        "retired": (age + rng.normal(0, 0.5, n) > 0.5).astype(int),
        "grade": np.digitize(age + rng.normal(0, 0.7, n), [-1, 0, 1]),
        "real": drug,
    }
    score = age - 1.5 + drug * (real + modified * age)
    return prepared(kind, features, outcome(rng, kind, score, 0.5 * age)[0], **options)


def steroids(rng, kind, n):
    """They halve the odds or the hazard at every severity, and the sicker get them."""
    severity = rng.normal(0, 1, n)
    given = rng.random(n) < expit(2 * severity)
    features = {
        "severity": severity,
        "steroids": np.where(given, "Yes", "No"),
        "sex": rng.choice(["F", "M"], n),
    }
    return prepared(kind, features, outcome(rng, kind, 1.5 * severity - 0.7 * given - 1)[0])


def independent(rng, kind, n):
    features = {name: rng.normal(0, 1, n) for name in ("a", "b", "c", "noise")}
    score = 0.8 * features["a"] + 0.5 * features["b"] + 0.4 * features["c"] - 1
    return prepared(kind, features, outcome(rng, kind, score)[0])


def undrawn(rng, kind, n):
    """Two useless tests, which are left out together, and mostly in those with the event."""
    age = rng.normal(0, 1, n)
    response, ill = outcome(rng, kind, 0.6 * age - 1)
    blank = rng.random(n) < np.where(ill, 0.55, 0.1)
    tests = {name: np.where(blank, np.nan, rng.normal(5, 1, n)) for name in ("chol", "urate")}
    return prepared(kind, {"age": age, **tests, "sex": rng.choice(["F", "M"], n)}, response)


def smoking(rng, n):
    """It acts on the competing event alone."""
    age, smoker = rng.normal(0, 1, n), rng.integers(0, 2, n)
    features = {"age": age, "smoker": smoker, "sex": rng.choice(["F", "M"], n)}
    response = outcome(rng, "competing", 0.7 * age - 1.3, 0.4 * age + 1.4 * smoker)[0]
    return prepared("competing", features, response)

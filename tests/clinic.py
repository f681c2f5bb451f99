"""A simulated clinic whose true risks are known, as the table that a user would bring."""

import numpy as np
import pandas as pd
from scipy.special import expit

import ceda_core as ceda

FEATURES = ["age", "smoker", "diabetes", "active", "ward"]
CUTS = {"age": [50, 65]}
QUICK = {"max_order": 2}


def true_risk(table):
    yes = table[["smoker", "diabetes", "active"]] == "Yes"
    return expit(-1.6 + 1.4 * (table["age"] >= 65) + yes @ np.array([1.2, 1.0, -1.1]))


def clinic(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"patient_id": [f"P{seed}-{k:04}" for k in range(n)]})
    table["age"] = rng.integers(30, 86, n)
    for name in ("smoker", "diabetes", "active"):
        table[name] = np.where(rng.random(n) < 0.35, "Yes", "No")
    table["ward"] = rng.choice(["East", "North", "West"], n)
    onset = rng.exponential(100 / -np.log1p(-true_risk(table)))
    leaving = rng.uniform(20, 300, n)
    return table.assign(
        ill=np.where(onset <= 100, "Yes", "No"),
        days=np.minimum(onset, leaving).round(1) + 0.1,
        seen=(onset <= leaving).astype(int),
    )


def cohort_of(table, timed=False):
    response = ceda.TimeToEvent(time="days", status="seen", event=[1], cuts=[50, 100])
    features = [name for name in FEATURES if name in table]
    bins = CUTS if "age" in table else {}
    if timed:
        return ceda.prepare(table, response, features, bins)
    return ceda.prepare(table, "ill", features, bins, follow_up=False)


def plain_meets(value, level):
    """Whether a raw value is what a level or a range says, read as a person would."""
    if value is None or value != value:
        return level == "Missing"
    if isinstance(value, str):
        return value == level
    match level.split():
        case ["under", high]:
            return value < float(high)
        case [low, "or", "more"]:
            return value >= float(low)
        case [low, "to", "under", high]:
            return float(low) <= value < float(high)
        case [low, "to", high]:
            return float(low) <= value <= float(high)
    return level != "Missing" and value == float(level)


def plain_matrix(table, groups):
    """Memberships, row by row from the raw values."""
    pairs = list(zip(groups["features"], groups["levels"], strict=True))
    rows = table.to_dict("records")
    inside = [[all(map(plain_meets, map(r.get, fs), ls)) for fs, ls in pairs] for r in rows]
    return np.array(inside, int)


def plain_risk(table, timed):
    """The share who fell ill, or one minus the Kaplan-Meier product at 100 days."""
    if not timed:
        return (table["ill"] == "Yes").mean()
    days, seen = table["days"].to_numpy(), table["seen"].to_numpy() == 1
    times = np.unique(days[seen & (days <= 100)])
    return 1 - np.prod([1 - (seen & (days == t)).sum() / (days >= t).sum() for t in times])

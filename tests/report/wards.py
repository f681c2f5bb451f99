"""A simulated ward with awkward names, rare levels and every type of response."""

import numpy as np
import pandas as pd

from ceda_core.recipe import Categories, Recipe, TimeToEvent

AWKWARD = ["<b>x</b>", "</script>", "=1+1"]
RECIPES = {
    "binary": Recipe(response=Categories(columns=("died",)), perspective=("sex",)),
    "fused": Recipe(response=Categories(columns=("died", "bled")), perspective=("site",)),
    "binned": Recipe(response=Categories(columns=("stay",), reference=("0",))),
    "no reference": Recipe(response=Categories(columns=("outlook",))),
    "timed": Recipe(
        response=TimeToEvent(time="days", status="died", event=("Yes",), cuts=(100, 200)),
        perspective=("sex",),
    ),
    "competing": Recipe(
        response=TimeToEvent(
            time="days", status="end", event=("death",), competing=("graft",), cuts=(100, 200)
        )
    ),
}
_OUTCOMES = {"died", "bled", "stay", "outlook", "days", "end"}


def ward(kind="binary", n=900, seed=0):
    """The patients, with the outcome columns of that recipe only. The `kind` column matters."""
    rng = np.random.default_rng(seed)
    level, smoker = rng.integers(3, size=n), rng.random(n) < 0.4
    died = rng.random(n) < np.array([0.08, 0.2, 0.5])[level] + 0.25 * smoker
    site = rng.choice(["North", "South"], n).astype(object)
    site[:7] = "Island"
    table = pd.DataFrame(
        {
            "patient_id": [f"MRN-{73100 + i}" for i in range(n)],
            "kind": np.array(AWKWARD)[level],
            "smoker": np.where(smoker, "Yes", "No").astype(object),
            "sex": rng.choice(["F", "M"], n),
            "site": site,
            "weight": rng.normal(80, 12, n).round(1),
            "died": np.where(died, "Yes", "No").astype(object),
            "bled": np.where(rng.random(n) < 0.1, "Yes", "No"),
            "stay": died * rng.integers(1, 3, n),
            "outlook": np.where(died, rng.choice(["red", "amber"], n), "green"),
            "days": np.where(died, rng.uniform(1, 220, n), rng.uniform(60, 900, n)).round(2),
            "end": np.where(died, "death", np.where(rng.random(n) < 0.2, "graft", "censored")),
        }
    )
    table.loc[10:13, "smoker"] = None
    table.loc[20:22, "died"] = None
    response = RECIPES[kind].response
    own = getattr(response, "columns", None) or (response.time, response.status)
    return table.drop(columns=list(_OUTCOMES - set(own)))


def tables(report):
    """A report's tables, by key."""
    return {table.key: table for table in report.tables}

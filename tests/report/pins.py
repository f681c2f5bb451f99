"""A simulated study that every kind of figure can be drawn for, and a pin of each kind."""

import numpy as np
import pandas as pd

from ceda_core.recipe import Pin, Recipe, TimeToEvent, Treatment


def studied(n=2400):
    """An exposure that helps only smokers, in four hospitals and a tiny fifth."""
    rng = np.random.default_rng(0)
    age, smoker = rng.normal(62, 11, n).round(), rng.random(n) < 0.45
    stage = np.digitize(rng.normal(smoker * 0.8), [-0.2, 0.9])
    exposed = rng.random(n) < 0.4 + 0.2 * smoker
    rate = np.exp(0.03 * (age - 62) + 0.8 * smoker + 0.4 * stage - 1.1 * (exposed & smoker))
    event, loss = rng.exponential(900 / rate), rng.uniform(100, 1500, n)
    table = pd.DataFrame(
        {
            "age": age,
            "smoker": np.where(smoker, "Yes", "No"),
            "stage": np.array(["I", "II", "III"])[stage],
            "sex": rng.choice(["F", "M"], n),
            "hospital": ["Island"] * 6
            + list(rng.choice(["North", "East", "South", "West"], n - 6)),
            "drug": np.where(exposed, "statin", "none"),
            "days": np.minimum(event, loss).round() + 1,
            "died": (event < loss).astype(int),
        }
    )
    response = TimeToEvent(time="days", status="died", event=(1,), cuts=(250, 500), unit="days")
    return table, Recipe(
        response=response, treatment=Treatment("drug", control="none", randomised=False)
    )


_PLAIN = ("groups", "landscape", "ratios", "network", "associations", "tried", "validation", "odds")
_TIMED = ("sensitivity", "times", "weights", "censoring", "censoring-entropies")
_OF_ARM = ("subgroups", "bands", "treatment-groups", "chance", "balance", "overlap")
_PAIR = {"features": ("smoker", "stage")}
EVERY_PIN = (
    *(Pin(figure=name) for name in (*_PLAIN, *_TIMED)),
    *(Pin(figure=name, **_PAIR) for name in ("table", "risks", "cross", "crossed", "noise")),
    *(Pin(figure=name, across=("sex",), **_PAIR) for name in ("joint", "panels")),
    *(Pin(figure=name, across=("sex",)) for name in ("drops", "ranks")),
    *(Pin(figure=name, options={"arm": "statin"}) for name in _OF_ARM),
    *(Pin(figure=name, options={"by": "hospital"}) for name in ("funnel", "sites")),
    Pin(figure="volcano"),
    Pin(figure="curve", features=("age",)),
    Pin(figure="expansion", features=("smoker",), added=("stage", "sex")),
    Pin(figure="reliability", features=("smoker",), levels=("Yes",)),
    Pin(figure="effects", features=("stage",), across=("sex",)),
    Pin(figure="curves", features=("stage",), options={"rising": True}),
)
LATENT_PINS = tuple(
    Pin(figure=name, options={"profile": "guarded", "ranks": False})
    for name in ("latent", "latent-estimate", "latent-stability")
)

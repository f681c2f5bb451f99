"""Simulated tables with one planted group, among six normal and four binary features."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

import ceda_core as ceda

SIZES = {
    "two ranges": 500,
    "a tail": 600,
    "a range in one level": 500,
    "a slope": 400,
    "noise": 500,
}


def planted(truth, seed, timed=False):
    """The table, and who is in the true group. A timed table has the same risks at one year."""
    rng, n = np.random.default_rng([seed, list(SIZES).index(truth), timed]), SIZES[truth]
    x, b = rng.normal(size=(6, n)), rng.integers(0, 2, (4, n))
    inside, high = {
        "two ranges": ((x[0] > ndtri(0.6)) & (x[1] > ndtri(0.6)), 0.35),
        "a tail": (x[0] > ndtri(0.94), 0.45),
        "a range in one level": ((x[0] > 0) & (b[0] == 1), 0.3),
        "a slope": (x[0] > 0, None),
        "noise": (np.zeros(n, bool), 0),
    }[truth]
    risk = expit(-1.5 + 0.45 * x[0]) if high is None else np.where(inside, high, 0.12)
    table = pd.DataFrame({f"x{k}": each for k, each in enumerate(x)})
    table = table.assign(**{f"b{k}": each for k, each in enumerate(b)})
    if not timed:
        return table.assign(y=(rng.random(n) < risk).astype(int)), inside
    event, end = rng.exponential(-1 / np.log1p(-risk)), rng.uniform(0.5, 1.5, n)
    return table.assign(years=np.minimum(event, end), y=(event <= end).astype(int)), inside


def prepared(table, **options):
    """The cohort of a planted table, with every default."""
    response = ceda.TimeToEvent(time="years", status="y", event=[1]) if "years" in table else "y"
    return ceda.prepare(table, response, list(table.columns[:10]), **options)


def recovers(members, truth):
    """Whether a group overlaps the true one by a Jaccard index of 0.7."""
    return bool((members & truth).sum() >= 0.7 * (members | truth).sum())

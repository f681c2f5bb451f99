"""How often modifiers, regression and the funnel find something, on simulated patients."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

import ceda_core as ceda
from benchmarks.harness import Row
from ceda_core.analysis.perspectives.modification import modifiers

RUNS = 40
MOST = 15
"""Percent. A true 5% passes this in about 1 of 100 simulations."""
KINDS = ("yes/no", "time", "number")
Generator = np.random.Generator


def cohort_of(
    rng: Generator, table: pd.DataFrame, predictor: np.ndarray, kind: str, **study: object
) -> ceda.Cohort:
    """With an outcome of this kind. The number is skewed, and spreads more where it is higher."""
    n, features = len(table), [name for name in table if str(name).startswith("x")]
    response: object = "y"
    if kind == "yes/no":
        table["y"] = (rng.random(n) < expit(predictor - 1)).astype(int)
    elif kind == "number":
        table["y"] = 10 + 3 * predictor + (1 + 4 * expit(predictor)) * (rng.exponential(size=n) - 1)
    else:
        event, end = rng.exponential(np.exp(-predictor)), rng.exponential(1, n)
        table["time"], table["y"] = np.minimum(event, end), (event <= end).astype(int)
        response = ceda.TimeToEvent(time="time", status="y")
    return ceda.prepare(table, response, features, **study)  # type: ignore[arg-type]


def patients(rng: Generator, n: int, sites: int, width: int = 6) -> tuple[pd.DataFrame, np.ndarray]:
    """Correlated features, with main effects alone, in sites of unequal size and case mix."""
    sizes = rng.lognormal(0, 0.6, sites)
    site = rng.choice(sites, n, p=sizes / sizes.sum())
    shared = rng.normal(size=n) + rng.normal(0, 0.5, sites)[site]
    x = 0.6 * shared[:, None] + 0.8 * rng.normal(size=(n, width))
    x[:, 1::2] = x[:, 1::2] > 0.3
    table = pd.DataFrame(x).add_prefix("x").assign(site=site, weight=rng.lognormal(0, 0.6, n))
    return table, x[:, :3] @ [0.6, 0.7, -0.3]


def modified(rng: Generator, kind: str, study: str, product: float = 0) -> bool:
    """Whether a pair is found. Under a design each cluster has effects of its own."""
    table, predictor = patients(
        rng, *{"wide": (250, 1, 40), "plain": (1500, 1)}.get(study, (2000, 30))
    )
    design, site = None, table["site"]
    if study == "design":
        design = ceda.Design(weights="weight", cluster="site")
        table["x5"] = site % 2
        predictor += rng.normal(0, 0.4, 30)[site] + rng.normal(0, 0.4, 30)[site] * table["x3"]
    predictor = predictor + product * table["x1"] * table["x3"]
    return (
        len(modifiers(cohort_of(rng, table, np.asarray(predictor), kind, design=design)).table) > 0
    )


def regressed(rng: Generator, kind: str, sites: int) -> bool:
    """Whether a model finds a feature that does nothing. Two such are traits of whole sites."""
    table, predictor = patients(rng, *((250, 1, 40) if sites == 1 else (2000, sites)))
    design, site = None, table["site"]
    if sites > 1:
        design = ceda.Design(cluster="site")
        table["x4"], table["x5"] = rng.normal(size=sites)[site], site % 3 == 0
        predictor += rng.normal(0, 0.5, sites)[site]
    tests = ceda.regress(cohort_of(rng, table, predictor, kind, design=design)).features["p_value"]
    return bool((tests[3:] <= 0.05 / tests.count()).any())


def in_sites(
    rng: Generator, kind: str, between: float, odd: float = 0, effect: float = 0
) -> ceda.Cohort:
    """3,000 patients in 20 sites. The largest can be `odd`, and an `effect` can vary."""
    table, predictor = patients(rng, 3000, 20, 4)
    site = table["site"].to_numpy()
    predictor += rng.normal(0, between, 20)[site] + odd * (site == np.bincount(site).argmax())
    predictor += rng.normal(0, effect, 20)[site] * table["x1"].to_numpy()
    return cohort_of(rng, table, predictor, kind, design=ceda.Design(cluster="site"))


def flagged(rng: Generator, kind: str, between: float, odd: float = 0) -> bool:
    """Whether any site lies outside the outer limits."""
    return bool(ceda.compare_sites(in_sites(rng, kind, between, odd)).table["direction"].any())


def differing(rng: Generator, kind: str, effect: float) -> bool:
    """Whether any finding is said to differ between sites."""
    table, predictor = patients(rng, 1200, 10, 4)
    site = table["site"].to_numpy()
    table["x_site"] = np.array(list("ABCDEFGHIJ"))[site]
    predictor += rng.normal(0, 0.3, 10)[site]
    predictor += rng.normal(0, effect, 10)[site] * table["x1"].to_numpy()
    cohort, search = cohort_of(rng, table, predictor, kind), ceda.SearchOptions(max_order=1)
    return bool(ceda.follow_findings(cohort, "x_site", search=search).table["differs"].any())


CASES: dict[str, tuple[Callable[..., bool], tuple, bool]] = {
    "A modifier among main effects": (modified, ("plain",), False),
    "The same, 250 × 40": (modified, ("wide",), False),
    "The same, weighted in 30 clusters": (modified, ("design",), False),
    "A true modifier of 1.2 there": (modified, ("design", 1.2), True),
    "Regression finds an idle feature, 250 × 40": (regressed, (1,), False),
    "The same in 12 clusters": (regressed, (12,), False),
    "The same in 30 clusters": (regressed, (30,), False),
    "A site stands out by chance": (flagged, (0,), False),
    "The same, with ordinary variation of 0.3": (flagged, (0.3,), False),
    "One site is higher by 0.8": (flagged, (0.1, 0.8), True),
    "A finding differs by chance": (differing, (0,), False),
    "A finding varies by 0.6": (differing, (0.6,), True),
}


def measure() -> list[Row]:
    """The percent of runs in which each is found."""
    rows = []
    for title, (found, arguments, true) in CASES.items():
        for kind in KINDS:
            rng = np.random.default_rng(0)
            share = 100 * np.mean([found(rng, kind, *arguments) for _ in range(RUNS)])
            rows.append(Row(f"{title}: {kind}", share, "%", at_most=None if true else MOST))
    return rows

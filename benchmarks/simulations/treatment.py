"""The search for a treatment's subgroups on simulated trials, beside two usual ways."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.harness import ROOT, Row
from ceda_core import Cohort, work
from ceda_core.analysis.options import DEFAULT_SEARCH
from ceda_core.analysis.treatment import Differences, arm_effects, effect_differences
from ceda_core.report.findings import about_arms
from ceda_core.report.findings import effect as overall_finding
from tests import trials

PEERS = ROOT / ".venv-forest/bin/python"
RUNS, FORESTS = 200, 30
ONE_EFFECT: dict[str, tuple[str, dict[str, Any]]] = {
    "One odds ratio, 1:1": ("yes/no", {}),
    "One odds ratio, 7:3": ("yes/no", {"share": 0.7, "effect": -1.0}),
    "One hazard ratio, 7:3, uneven censoring": ("timed", {"share": 0.7, "lost": (0.1, 1.0)}),
    "One difference of means, 7:3, uneven spread": ("number", {"share": 0.7}),
    "One odds ratio, not randomised": ("yes/no", {"confounding": 1}),
    "One hazard ratio, not randomised": ("timed", {"confounding": 1, "lost": (0.1, 0.6)}),
    "One odds ratio, weighted, within 30 sites": ("yes/no", {"sites": 30}),
    "One hazard ratio, weighted, 30 sites randomised": ("timed", {"sites": 30, "whole": True}),
    "One mean difference, weighted, 12 sites randomised": ("number", {"sites": 12, "whole": True}),
}


def _trials(runs: int, **truth: Any) -> Iterator[pd.DataFrame]:
    return (trials.trial(np.random.default_rng([2, run]), **truth) for run in range(runs))


@work.remembering()
def _searched(cohort: Cohort) -> tuple[str, Differences]:
    """The headline that a user reads under "For whom?", and the search behind it."""
    found = work.reuse(effect_differences, cohort, search=DEFAULT_SEARCH)
    return about_arms(cohort)[1].headline, found


def _recovers(members: Any, truth: Any) -> bool:
    return bool((members & truth).sum() >= 0.7 * (members | truth).sum())


def _forest_plot(table: pd.DataFrame) -> tuple[bool, bool]:
    """Whether the odds ratio differs between any feature's halves: as it is, and by Bonferroni."""
    own, scores = 2 * (table["arm"] == "drug") + table["ill"], []
    for name in trials.FEATURES:
        cells = np.bincount(4 * (table[name] > 0) + own, minlength=8)
        scores.append(np.log(cells) @ [1, -1, -1, 1, -1, 1, 1, -1] / np.sqrt((1 / cells).sum()))
    least = 2 * ndtr(-np.abs(scores).max())
    return least <= 0.05, least * len(scores) <= 0.05


def _forests(tables: list[pd.DataFrame]) -> Any:
    arrays: dict[str, Any] = {
        "x": [table[trials.FEATURES].to_numpy(float) for table in tables],
        "treated": [(table["arm"] == "drug").to_numpy(float) for table in tables],
        "y": [table["ill"].to_numpy(float) for table in tables],
    }
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder) / "trials.npz", Path(folder) / "found.npz"
        np.savez(source, **arrays)
        subprocess.check_call(
            [PEERS, "-m", "benchmarks.simulations.causal_forest", source, target], cwd=ROOT
        )
        return dict(np.load(target))


def _share(work: str, outcomes: Any, **budget: float) -> Row:
    return Row(f"{work} ({len(outcomes)} runs)", 100 * float(np.mean(outcomes)), "%", **budget)


def false_alarms(runs: int = RUNS) -> Iterator[Row]:
    """With so many runs, a true 5% gives up to 8%."""
    for name, (kind, truth) in ONE_EFFECT.items():
        claims, plotted = [], []
        for table in _trials(runs, **truth):
            cohort = trials.prepared(table, kind, randomised="confounding" not in truth)
            claims.append("differs between patients" in _searched(cohort)[0])
            plotted.append(_forest_plot(table))
        yield _share(f"{name}: CEDA claims a difference", claims, at_most=8)
        if kind == "yes/no":
            plain, allowed = np.transpose(plotted)
            yield _share(f"{name}: a forest plot does", plain)
            yield _share(f"{name}: with Bonferroni", allowed)


def planted(runs: int = RUNS) -> Iterator[Row]:
    """A group's true risk ratio is that of many new patients who meet its conditions."""
    found: list[bool] = []
    recovered: list[bool] = []
    errors = []
    for name, (effect, who) in trials.TRUTHS.items():
        new = trials.baseline(np.random.default_rng(0), 20_000)
        risks = [trials.risks(new, effect * who(new) * arm) for arm in (0, 1)]
        outcomes = []
        for table in _trials(runs, effect=effect, who=who):
            headline, groups = _searched(trials.prepared(table))
            top, right = groups.table.head(1), False
            if len(top):
                right = _recovers(groups.rules.members(top, table)[0], who(table))
                control, arm = (each[groups.rules.members(top, new)[0]].mean() for each in risks)
                logs = np.log(
                    top.loc[0, ["ratio", *trials.EXPECTED]].to_numpy(float) * control / arm
                )
                errors.append(logs * (1 if top.loc[0, "direction"] == "+" else -1))
            told = "differs between patients. With" in headline
            outcomes.append((told, right, _forest_plot(table)[1]))
        ours, right, plotted = np.transpose(outcomes)
        found, recovered = [*found, *ours], [*recovered, *right]
        yield _share(f"Benefit {name}: CEDA finds a group", ours)
        yield _share(f"Benefit {name}: CEDA recovers it", right)
        yield _share(f"Benefit {name}: the forest plot with Bonferroni finds one", plotted)
    yield _share("All three: CEDA finds a group", found, at_least=75)
    yield _share("All three: CEDA recovers it", recovered, at_least=50)
    seen, expected, low, high = np.transpose(errors)
    bias = float(seen[np.isfinite(seen)].mean())
    yield Row("Leading group's log risk ratio: bias as observed", bias, "")
    yield Row("The same, corrected", abs(float(expected.mean())), "", at_most=bias / 2)
    yield _share("Its corrected interval covers", low * high <= 0)


def causal_forests(runs: int = FORESTS) -> Iterator[Row]:
    """On the first of the same trials."""
    yield _share("One odds ratio, 1:1: a causal forest", _forests([*_trials(runs)])["differs"])
    for name, (effect, who) in trials.TRUTHS.items():
        tables = list(_trials(runs, effect=effect, who=who))
        found = _forests(tables)
        right = found["differs"] & [*map(_recovers, found["members"], map(who, tables))]
        yield _share(f"Benefit {name}: a causal forest finds a difference", found["differs"])
        yield _share(f"Benefit {name}: it recovers the group", right)


def confounded(runs: int = RUNS) -> Iterator[Row]:
    """The sicker get an exposure that does nothing."""
    for kind in trials.RESPONSES:
        tables = _trials(runs, effect=0, confounding=1)
        cohorts = (trials.prepared(table, kind, randomised=False) for table in tables)
        claims = ["no clear" not in overall_finding(arm_effects(c)).headline for c in cohorts]
        yield _share(f"A confounded exposure with no effect ({kind}) shows one", claims, at_most=9)


def measure() -> list[Row]:
    """Each trial has 1,200 patients, ten features and strong prognostic effects."""
    return [*false_alarms(), *planted(), *confounded(), *causal_forests()]

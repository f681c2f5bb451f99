"""One arm against the control, in any groups of their patients."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.treatment.pairs import ArmPair
from ceda_core.stats.design.sampling import critical
from ceda_core.stats.inference import contrasts
from ceda_core.stats.inference.contrasts import Estimates
from ceda_core.stats.inference.risk import Z95, wilson
from ceda_core.stats.models.fitting import FAINT_RIDGE, fit
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.survival import Floats


def columns_of(name: str, estimates: Estimates) -> dict[str, Floats]:
    """Under the names that the tables use."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimates, strict=True))


def effects(pair: ArmPair, group: NDArray[np.integer], size: int) -> pd.DataFrame:
    """A row for each of `size` groups, given each patient's (-1 for none)."""
    response, scale = pair.cohort.response, pair.cohort.response.arm_scale
    cell = np.where(group < 0, -1, 2 * group.astype(np.intp) + pair.treated)
    seen = response.risks(cell, 2 * size)
    figures, correlation = np.array([seen.risk, seen.low, seen.high]), np.zeros(size)
    if pair.model is not None or response.sampling:
        robust, correlation = _doubly_robust(pair, cell, size)
        figures = np.where(seen.at_least | (pair.model is None), figures, robust)
    control, arm = (Estimates(*figures[:, side::2]) for side in (0, 1))
    # Two lower bounds say nothing of their difference.
    known = ~(seen.at_least[::2] | seen.at_least[1::2]) & response.measure.is_absolute
    apart = contrasts.difference(arm, control, correlation)
    gap = Estimates(*np.where(known, apart, np.nan))
    ratio = contrasts.ratio(arm, control, correlation) if scale.multiplies else gap
    p_value = contrasts.against_zero(apart)
    table: dict[str, Any] = {"arm": pair.arm, "n": seen.n[::2] + seen.n[1::2]}
    for side, (counts, name, own) in enumerate(
        (("control", "control_", control), ("arm", "", arm))
    ):
        table |= {f"{counts}_n": seen.n[side::2], f"{counts}_events": seen.events[side::2]}
        table |= {**columns_of(f"{name}risk", own), f"{name}at_least": seen.at_least[side::2]}
    with np.errstate(divide="ignore"):
        needed = 1 / np.abs(gap.value) if scale.multiplies else np.nan
    table |= {**columns_of("difference", gap), "nnt": needed, **columns_of("ratio", ratio)}
    if scale.multiplies:
        each = [_modelled(pair, np.flatnonzero(group == at)) for at in range(size)]
        *limits, wald = np.reshape(each, (-1, 4)).T
        table |= columns_of(scale.tested, Estimates(*limits))
        # An arm without events gives a model no ratio, but its risk can still be compared.
        p_value = np.where(scale.modelled & np.isfinite(wald), wald, p_value)
    return pd.DataFrame({**table, "p_value": p_value})


@np.errstate(divide="ignore", invalid="ignore")
def _doubly_robust(pair: ArmPair, cell: NDArray[np.intp], size: int) -> tuple[Floats, Floats]:
    """In each group, the risk if all had the control and then the treatment, with its interval.

    It is the model's mean prediction, corrected by the residuals of the patients who had that arm.
    Each stands for as many as were like them, so either of the two models may be wrong. Also gives
    the correlation of each group's two estimates, which only shared clusters bring about.
    """
    response, treated = pair.cohort.response, pair.treated
    predicted = np.zeros((2, len(cell))) if pair.model is None else pair.model.predicted
    outcome, weights = np.empty((2, len(cell)))
    for rows in map(np.flatnonzero, (treated, ~treated)):
        outcome[rows], weights[rows] = response.take(rows).outcomes()
    weights, counts = weights * pair.as_randomised.counts, response.counts

    def sums(values: Floats, cells: NDArray[np.intp] = cell) -> Floats:
        return np.bincount(cells + 2, values, 2 * size + 2)[2:].astype(float)

    risk = sum(
        np.nan_to_num(sums(counts * own, at) / sums(counts, at))
        for own, at in zip(predicted, (cell & ~1, cell | 1), strict=True)
    )
    left, total = outcome - np.where(treated, predicted[1], predicted[0]), sums(weights)
    correction = sums(weights * left) / total
    influence = np.nan_to_num(weights * (left - correction[cell]) / total[cell], posinf=0, neginf=0)
    risk, enough = risk + correction, total**2 / sums(weights**2)
    variance, correlation = sums(influence**2) * enough / (enough - 1), np.zeros(size)
    if sampling := response.sampling:
        own, df = sampling.variances(influence, cell, 2 * size)
        shared = sampling.variances(influence, cell >> 1, size)[0] - own[::2] - own[1::2]
        correlation = np.clip(np.nan_to_num(shared / np.sqrt(4 * own[::2] * own[1::2])), -1, 1)
        variance = np.where(df > 0, own * (critical(df) / Z95) ** 2, np.nan)
    variance *= pair.widening**2
    if not response.arm_scale.multiplies:
        return risk + np.outer([0, -Z95, Z95], np.sqrt(variance)), correlation
    # Where nobody had the event, or everybody, a model knows no more than the counts do.
    share = sums(weights * outcome) / total
    flat = np.isclose(share, 0) | np.isclose(share, 1) | (risk <= 0) | (risk >= 1)
    risk = np.where(flat, share, risk)
    limits = wilson(risk, np.where(flat, enough, risk * (1 - risk) / variance))
    return np.array([risk, *limits]), correlation


def _modelled(pair: ArmPair, rows: NDArray[np.intp]) -> Floats:
    """The hazard or odds ratio among some patients, its interval, and Wald's p-value."""
    work.check()
    treated = pair.treated[rows]
    if treated.all() or not treated.any():
        return np.full(4, np.nan)
    likelihood = pair.as_randomised.take(rows).likelihood(all_follow_up=True)
    if not (likelihood.events[treated].any() and likelihood.events[~treated].any()):
        return np.full(4, np.nan)
    intercept = Indicators(np.zeros(len(rows), np.uint8), 1)
    matrix = ModelMatrix.of([intercept, pair.held[rows], treated[:, None].astype(float)])
    ridge = np.pad(np.full(matrix.size - 2, FAINT_RIDGE), 1)
    model = fit(matrix, likelihood, ridge=ridge)
    if not model.usable[-1]:
        return np.full(4, np.nan)
    # Among few patients, a sandwich can be narrow by luck.
    luck = (
        1 if pair.propensity is None else max(model.inverse[-1, -1] / model.covariance[-1, -1], 1)
    )
    model = replace(model, covariance=model.covariance * luck * pair.widening**2)
    margin = model.critical * np.sqrt(model.covariance[-1, -1])
    limits = np.exp(model.coefficients[-1] + np.array([0, -margin, margin]))
    return np.append(limits, model.wald(np.array([matrix.size - 1])))

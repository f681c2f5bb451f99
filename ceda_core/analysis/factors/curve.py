"""How does the outcome change over the raw values of one number?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ceda_core.analysis import searching
from ceda_core.analysis.factors.singles import ordered_tests
from ceda_core.analysis.factors.tables import contingency
from ceda_core.analysis.standardising import standardised_rows
from ceda_core.cohort.adjustment import held_equal, spline_df
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import is_measure, numbers, term_of
from ceda_core.columns.feature import Feature
from ceda_core.columns.steps import steps_of
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.measures import Measure

POINTS, MOST_DF, AVERAGED = 40, 6, 2_000
"""The values on a curve, the most freedom of its spline, and the patients that it averages over."""
RIDGE = 1e-4
"""The usual faint ridge would already bend the ends of the curve."""
SPAN = (0.025, 0.975)
"""The curve runs between these quantiles. Past them it would rest on a few patients."""


@dataclass(frozen=True, eq=False, repr=False)
class RiskCurve(Plotted):
    """A smooth curve of the outcome over a number, standardised for any covariates.

    `table` has each `value` with its `risk`, `risk_low` and `risk_high`.
    """

    table: pd.DataFrame
    steps: pd.DataFrame
    """The same without smoothing, in each step that the search tried: `levels`, the median
    `value`, `n`, `events`, `risk`, `risk_low` and `risk_high`."""
    label: str
    cuts: tuple[float, ...]
    """Where the bins of the CE tables begin."""
    threshold: float
    """The cut that best divides the patients; NaN if they are too few. It is no finding unless
    the ranking confirms the feature."""
    overall: float
    measure: Measure
    adjusted_for: str = ""


def risk_curve(cohort: Cohort, feature: str) -> RiskCurve:
    """Follow the risk, or a number's mean, over the raw values of a feature.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        feature: The name of a feature that is a number.

    Returns:
        The curve with its 95% band, the feature's bins, and its best threshold.

    Example:
        >>> from ceda_core.examples import adults
        >>> curve = risk_curve(adults(), "BMI").table
        >>> list(curve.columns)
        ['value', 'risk', 'risk_low', 'risk_high']
    """
    searching.require_patients(cohort)
    searching.require_testable_rows(cohort)
    cohort.response.require_risk()
    chosen = cohort.feature(feature)
    if feature in (each.name for each in cohort.study.covariates):
        raise CedaError(
            f"Everything is adjusted for {chosen.label}, so it has no curve of its own."
        )
    if not has_curve(chosen):
        raise CedaError(f"{chosen.label} is no number that varies here, so it has no curve.")
    values, steps = numbers(chosen), steps_of(chosen)
    finer = steps.feature if steps else chosen
    rows = standardised_rows(contingency(replace(cohort, features=(finer,)), [feature]).rows)
    rows["value"] = pd.Series(values).groupby(finer.codes).median().to_numpy()
    best = ordered_tests(replace(cohort, features=(chosen,)), 0, 0)["cut"]
    return RiskCurve(
        table=_smooth(cohort, chosen),
        steps=rows.dropna(subset=["value", "risk"]),
        label=chosen.label,
        cuts=chosen.cuts or (),
        threshold=float(best.get(feature, np.nan)),
        overall=float(cohort.response.risk_of().risk[0]),
        measure=cohort.response.measure,
        adjusted_for=cohort.study.adjusted_for,
    )


def has_curve(feature: Feature) -> bool:
    """Whether a feature measures something, and varies among these patients."""
    if not is_measure(feature) or np.isnan(values := numbers(feature)).all():
        return False
    return bool(np.ptp(np.nanquantile(values, SPAN)))


def _smooth(cohort: Cohort, feature: Feature) -> pd.DataFrame:
    response, covariates = cohort.response, cohort.study.covariates
    df = spline_df([*covariates, feature], response.likelihood().informative)
    term = term_of(feature, min(df, MOST_DF))
    matrix = held_equal(covariates, response).plus([term.code(feature)])
    model, span = response.risk_model(matrix, RIDGE), matrix.span(len(matrix.widths) - 1)
    few = np.arange(0, cohort.n, max(cohort.n // AVERAGED, 1))
    some, shares = matrix.take(few), response.counts[few] / response.counts[few].sum()
    effects = np.stack([each.coefficients[span] for each in model.fits])
    rest = model.predictors(some) - effects @ np.asarray(term.code(feature.take(few))).T

    first, last = np.nanquantile(numbers(feature), SPAN)
    grid = np.linspace(first, last, POINTS)
    rows = term.code(replace(feature, values=grid, codes=np.zeros(POINTS, np.uint8)))
    figures = [model.averaged(some, shares, rest, span, row) for row in np.asarray(rows)]
    risk, low, high = model.with_interval(*np.transpose(figures))
    return pd.DataFrame({"value": grid, "risk": risk, "risk_low": low, "risk_high": high})

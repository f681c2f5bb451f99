"""What does one conventional model with all the features say?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from ceda_core.analysis import searching
from ceda_core.analysis.regression.terms import MIN_EVENTS, Term, terms_of
from ceda_core.cohort.model import Cohort
from ceda_core.responses.times.response import TimeResponse
from ceda_core.stats.inference.risk import Z95
from ceda_core.stats.models import cox as models
from ceda_core.stats.survival import COMPETING, EVENT, Floats

MAX_PATIENTS = 300_000
MAX_CELLS = 12e6
MAX_PRODUCTS = 6e8
"""Patients × coefficients bounds memory, and patients × coefficients² bounds time."""
MAX_EVENT_TIMES = 2_000
"""statsmodels walks through the distinct event times one by one, in every step of a fit."""

ALIASED = "It repeats other terms of the model."
SEPARATED = "It separates those with the event from those without, so its ratio has no bound."
CONSTANT = "It does not vary among these patients."
_FIGURES = ["coefficient", "ratio", "low", "high", "p_value"]


@dataclass(frozen=True, eq=False)
class Regression:
    """A Cox model for a time-to-event response, else a logistic model of risk.

    `table` has a row for each term: `feature`, `label`, `term`, `marks_missing`, `coefficient` (per
    unit), `ratio` with its 95% interval `low` to `high` (as `term` words it), `p_value`, and the
    `reason` if it is not estimable.

    `features` has a row for each feature: `feature`, `label`, `p_value` (of its
    terms together), `ph_p_value` (against proportional hazards) and `reason`.
    """

    table: pd.DataFrame
    features: pd.DataFrame
    model: str
    ratio_name: str
    n: int
    events: int
    notes: tuple[str, ...]
    ph_p_value: float = np.nan
    """Against proportional hazards in the model as a whole."""
    problem: str | None = None
    """Why the whole model is not estimable."""


def regress(cohort: Cohort, seed: int = 0) -> Regression:
    """Fit one model with every feature: measurements as straight lines, the rest by level.

    `seed` matters only for a table so large that a random sample of it is fitted.
    """
    cohort = searching.searchable(cohort)
    response = cohort.response
    timed = isinstance(response, TimeResponse)
    events = response.status == EVENT if isinstance(response, TimeResponse) else response.events
    terms = terms_of(cohort, events)
    size = max(len(terms), 1)
    most = int(min(MAX_PATIENTS, MAX_CELLS / size, MAX_PRODUCTS / size**2))
    rows = np.arange(cohort.n)
    if problem := cohort.study.untestable or _too_few(events, len(terms), timed):
        return _unfitted(cohort, terms, events, problem)
    if cohort.n > most:
        rows = np.sort(np.random.default_rng(seed).choice(cohort.n, most, replace=False))
        if _too_few(events[rows], len(terms), timed):
            problem = f"{len(terms):,} coefficients are too many to fit. Use fewer features."
            return _unfitted(cohort, terms, events, problem)
    try:
        return _fitted(cohort, terms, rows, events[rows])
    except models.FailedFit:
        problem = "The fit did not converge: some features may separate the outcomes completely."
        return _unfitted(cohort, terms, events, problem)


def _too_few(events: NDArray[np.bool_], coefficients: int, timed: bool) -> str | None:
    if not coefficients:
        return "No feature varies among these patients."
    count, what = int(events.sum()), "with the event"
    if not timed and count > len(events) / 2:
        count, what = len(events) - count, "without the event"
    if count >= MIN_EVENTS * coefficients:
        return None
    return (
        f"It needs {MIN_EVENTS * coefficients:,} patients {what} ({MIN_EVENTS} a coefficient) "
        f"and has {count:,}. Use fewer features."
    )


def _unfitted(
    cohort: Cohort, terms: list[Term], events: NDArray[np.bool_], problem: str | None
) -> Regression:
    """The result's frame, with every figure missing."""
    table = pd.DataFrame(
        [(term.feature.name, term.feature.label, term.words, term.is_missing) for term in terms],
        columns=["feature", "label", "term", "marks_missing"],
    ).assign(**dict.fromkeys(_FIGURES, np.nan), reason=problem)
    features = pd.DataFrame(
        {"feature": cohort.names, "label": [feature.label for feature in cohort.features]}
    ).assign(p_value=np.nan, ph_p_value=np.nan, reason=problem)
    timed = isinstance(cohort.response, TimeResponse)
    model, ratio = ("Cox", "Hazard ratio") if timed else ("Logistic", "Odds ratio")
    count = int(events.sum())
    return Regression(table, features, model, ratio, len(events), count, (), problem=problem)


def _fitted(
    cohort: Cohort, terms: list[Term], rows: NDArray[np.intp], events: NDArray[np.bool_]
) -> Regression:
    design = np.empty((len(rows), len(terms)), order="F")
    for at, term in enumerate(terms):
        design[:, at] = term.column(rows)
    spreads = models.standardise(design)
    response, notes = cohort.response, _notes(cohort, terms, len(rows))
    if isinstance(response, TimeResponse):
        time = response.time[rows]
        if len(np.unique(time[events])) > MAX_EVENT_TIMES:
            time = models.coarsen(time, events, MAX_EVENT_TIMES)
            notes.append(f"Neighbouring event times are tied, leaving {MAX_EVENT_TIMES:,}.")
        fit = models.cox(design, time, events)
    else:
        fit = models.logistic(design, events)
    if not fit.usable.any() and fit.unbounded.any():
        raise models.FailedFit

    blocks, reasons = zip(*(_tested(terms, fit, name) for name in cohort.names), strict=True)
    drift = np.full(len(blocks) + 1, np.nan)
    if isinstance(response, TimeResponse):
        tested = [*blocks, np.concatenate(blocks)]
        drift = models.proportional_hazards(design, time, events, fit, tested)
    frame = _unfitted(cohort, terms, events, None)
    features = frame.features.assign(
        p_value=[fit.wald(block) for block in blocks], ph_p_value=drift[:-1], reason=reasons
    )
    table = frame.table.assign(**_figures(terms, fit, spreads), reason=_reasons(fit))
    by_feature = np.argsort([cohort.names.index(term.feature.name) for term in terms], stable=True)
    table = table.iloc[by_feature].reset_index(drop=True)
    return replace(frame, table=table, features=features, notes=(*notes,), ph_p_value=drift[-1])


def _reasons(fit: models.Fit) -> NDArray:
    return np.select([fit.aliased, fit.unbounded], [ALIASED, SEPARATED], "")


def _tested(terms: list[Term], fit: models.Fit, name: str) -> tuple[NDArray[np.intp], str]:
    """The columns that a feature's test covers and, if there are none, why."""
    own = [at for at, term in enumerate(terms) if term.feature.name == name]
    columns = np.array([at for at in own if not terms[at].is_missing] or own, np.intp)
    usable = columns[fit.usable[columns]]
    return usable, "" if len(usable) else _reasons(fit)[columns[0]] if own else CONSTANT


@np.errstate(over="ignore")
def _figures(terms: list[Term], fit: models.Fit, spreads: Floats) -> dict[str, Floats]:
    beta = np.where(fit.usable, fit.coefficients, np.nan) / spreads
    error = np.sqrt(np.where(fit.usable, np.diag(fit.covariance), np.nan)) / spreads
    step = np.array([term.step for term in terms])
    ratios = (np.exp(step * (beta + side * Z95 * error)) for side in (0, -1, 1))
    return dict(zip(_FIGURES, (beta, *ratios, 2 * ndtr(-np.abs(beta / error))), strict=True))


def _notes(cohort: Cohort, terms: list[Term], fitted: int) -> list[str]:
    response = cohort.response
    notes = [f"The outcome is {response.risk_label}, against the reference."]
    if isinstance(response, TimeResponse):
        notes = ["The model uses all follow-up, also after the horizon."]
        if COMPETING in response.status:
            notes.append("A competing event ends the time at risk: ratios are cause-specific.")
    if any(term.level is None for term in terms):
        notes.append("Measurements enter as straight lines, without their bins.")
    if any(term.is_missing for term in terms):
        notes.append(
            "Nobody is left out for a missing value: it has a term of its own, and a missing "
            "number stands at the mean. This can bias ratios when much is missing."
        )
    if fitted < cohort.n:
        notes.append(f"To bound the time, it is fitted to a random {fitted:,} of {cohort.n:,}.")
    return notes

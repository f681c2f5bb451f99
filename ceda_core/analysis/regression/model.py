"""What does one conventional model with all the features say?"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import LevelTerm, numbers, reference_level, term_of, too_few_events
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.display import Plotted
from ceda_core.stats.inference.risk import Z95
from ceda_core.stats.models.fitting import Fit, fit
from ceda_core.stats.models.likelihoods import Flags, Likelihood
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.survival import Floats

MAX_PATIENTS = 300_000
MAX_CELLS = 12e6
MAX_PRODUCTS = 6e8
"""Patients × coefficients bounds memory, and patients × coefficients² bounds time."""

ALIASED = "It repeats other terms of the model."
SEPARATED = "It separates those with the event from those without, so its ratio has no bound."
CONSTANT = "It does not vary among these patients."
_FIGURES = ["coefficient", "ratio", "low", "high", "p_value"]


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Plotted):
    """A Cox model for a time-to-event response, else a logistic model of risk.

    `table` has a row for each term: `feature`, `label`, `term`, `marks_missing`, `coefficient` (per
    unit), `ratio` with its 95% interval `low` to `high` (as `term` words it), `p_value`, and the
    `reason` if it is not estimable.

    `features` has a row for each feature: `feature`, `label`, `p_value` (of its
    terms together), `ph_p_value` (against proportional hazards) and `reason`.
    """

    shown = ("label", "term", "ratio", "low", "high", "p_value")

    table: pd.DataFrame
    features: pd.DataFrame
    model: str
    ratio_name: str
    has_time: bool
    """Whether ratios can change over time, so that proportional hazards are checked."""
    n: int
    events: int
    notes: tuple[str, ...]
    ph_p_value: float = np.nan
    """Against proportional hazards in the model as a whole."""
    problem: str | None = None
    """Why the whole model is not estimable."""


def regress(cohort: Cohort, seed: int = 0) -> Regression:
    """Fit one model with every feature: measurements as straight lines, the rest by level.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        seed: Matters only for a table so large that a random sample of it is fitted.

    Returns:
        A logistic model, or a Cox model for a time to an event.

    Example:
        >>> from ceda_core.examples import adults
        >>> regress(adults()).ratio_name
        'Odds ratio'
    """
    cohort = searching.searchable(cohort)
    likelihood = cohort.response.likelihood(all_follow_up=True)
    events = likelihood.events
    # Marks of missing values come last, so that they give way first.
    terms = [term for feature in cohort.features for term in _coefficients(feature, events)]
    terms.sort(key=lambda term: term.is_missing)
    if problem := cohort.study.untestable or _too_few(likelihood, len(terms)):
        return _unfitted(cohort, terms, events, problem)
    most = int(min(MAX_PATIENTS, MAX_CELLS / len(terms), MAX_PRODUCTS / len(terms) ** 2))
    rows = np.arange(cohort.n)
    if cohort.n > most:
        rows = np.sort(np.random.default_rng(seed).choice(cohort.n, most, replace=False))
        likelihood = cohort.response.take(rows).likelihood(all_follow_up=True)
        if _too_few(likelihood, len(terms)):
            problem = f"{len(terms):,} coefficients are too many to fit. Use fewer features."
            return _unfitted(cohort, terms, events, problem)
    work.report("Fitting the regression", 0)
    # The intercept is column 0. Cox's likelihood has no use for it, and leaves it aliased.
    columns = [np.ones((len(rows), 1)), *(term.column(rows) for term in terms)]
    model = fit(ModelMatrix.of(columns), likelihood)
    if not model.converged or (model.unbounded[1:].any() and not model.usable[1:].any()):
        problem = "The fit did not converge: some features may separate the outcomes completely."
        return _unfitted(cohort, terms, events, problem)
    return _fitted(cohort, terms, model)


class _Coefficient(NamedTuple):
    """A level against the reference level, or a number as a straight line."""

    feature: Feature
    words: str
    level: int | None = None
    spread: float = 1
    """The difference in a number over which its column rises by 1."""
    step: float = 1
    """The difference in a number that its ratio is given for."""

    @property
    def is_missing(self) -> bool:
        return self.level is not None and self.feature.levels[self.level] == MISSING

    def column(self, rows: NDArray[np.intp]) -> NDArray:
        if self.level is not None:
            return self.feature.codes[rows, None] == self.level
        return np.asarray(term_of(self.feature, df=1).code(self.feature.take(rows)))[:, :1]


def _coefficients(feature: Feature, events: Flags) -> list[_Coefficient]:
    term = term_of(feature, df=1)
    present = {int(code): feature.levels[code] for code in np.unique(feature.codes)}
    if isinstance(term, LevelTerm):
        base = reference_level(feature, events)
        names = {code: "missing" if name == MISSING else name for code, name in present.items()}
        return [
            _Coefficient(feature, f"{name} vs {names[base]}", code)
            for code, name in names.items()
            if base in names and code != base
        ]
    missing = [_Coefficient(feature, "missing vs known", max(present))] * term.marks_missing
    if len(term.knots) < 2:
        return missing
    values = numbers(feature)
    step = 10.0 ** round(np.log10(np.nanstd(values)))
    step = step if (values % 1 > 0).any() else max(step, 1)
    words = f"per {step:,.10g} more"
    return [_Coefficient(feature, words, None, np.ptp(term.knots), step), *missing]


def _too_few(likelihood: Likelihood, coefficients: int) -> str | None:
    if not coefficients:
        return "No feature varies among these patients."
    lack = too_few_events(likelihood, coefficients)
    return lack and f"It {lack}. Use fewer features."


def _unfitted(
    cohort: Cohort, terms: list[_Coefficient], events: Flags, problem: str | None
) -> Regression:
    """The result's frame, with every figure missing."""
    table = pd.DataFrame(
        [(term.feature.name, term.feature.label, term.words, term.is_missing) for term in terms],
        columns=["feature", "label", "term", "marks_missing"],
    ).assign(**dict.fromkeys(_FIGURES, np.nan), reason=problem)
    features = pd.DataFrame(
        {"feature": cohort.names, "label": [feature.label for feature in cohort.features]}
    ).assign(p_value=np.nan, ph_p_value=np.nan, reason=problem)
    response = cohort.response
    kind = response.model_name, f"{response.scale.capitalize()} ratio", response.has_time
    return Regression(table, features, *kind, len(events), int(events.sum()), (), problem=problem)


def _fitted(cohort: Cohort, terms: list[_Coefficient], model: Fit) -> Regression:
    blocks, reasons = zip(*(_tested(terms, model, name) for name in cohort.names), strict=True)
    drift = model.drift([*blocks, np.concatenate(blocks)])
    frame = _unfitted(cohort, terms, model.likelihood.events, None)
    features = frame.features.assign(
        p_value=[model.wald(block) for block in blocks], ph_p_value=drift[:-1], reason=reasons
    )
    table = frame.table.assign(**_figures(terms, model), reason=_reasons(model)[1:])
    by_feature = np.argsort([cohort.names.index(term.feature.name) for term in terms], stable=True)
    table = table.iloc[by_feature].reset_index(drop=True)
    notes = _notes(cohort, terms, frame.n)
    return replace(frame, table=table, features=features, notes=(*notes,), ph_p_value=drift[-1])


def _reasons(model: Fit) -> NDArray:
    return np.select([model.aliased, model.unbounded], [ALIASED, SEPARATED], "")


def _tested(terms: list[_Coefficient], model: Fit, name: str) -> tuple[NDArray[np.intp], str]:
    """The columns that a feature's test covers and, if there are none, why."""
    own = [at for at, term in enumerate(terms) if term.feature.name == name]
    columns = 1 + np.array([at for at in own if not terms[at].is_missing] or own, np.intp)
    usable = columns[model.usable[columns]]
    return usable, "" if len(usable) else _reasons(model)[columns[0]] if own else CONSTANT


@np.errstate(over="ignore")
def _figures(terms: list[_Coefficient], model: Fit) -> dict[str, Floats]:
    spread, step = np.array([(term.spread, term.step) for term in terms]).T
    beta = np.where(model.usable, model.coefficients, np.nan)[1:] / spread
    error = np.sqrt(np.where(model.usable, np.diag(model.covariance), np.nan))[1:] / spread
    ratios = (np.exp(step * (beta + side * Z95 * error)) for side in (0, -1, 1))
    return dict(zip(_FIGURES, (beta, *ratios, 2 * ndtr(-np.abs(beta / error))), strict=True))


def _notes(cohort: Cohort, terms: list[_Coefficient], fitted: int) -> list[str]:
    notes = cohort.response.model_notes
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

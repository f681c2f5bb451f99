"""What does one conventional model with all the features say?"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.cohort.adjustment import coefficients, held_equal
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
SPLINE_DF = 4
"""The degrees of freedom of a covariate's spline, where the events allow as many."""
_FIGURES = ["coefficient", "ratio", "low", "high", "p_value"]


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Plotted):
    """A Cox model for a time-to-event response, else a logistic model of risk.

    `table` has a row for each term: `feature`, `label`, `term`, its `level` and that level's
    `reference` (missing for a straight line), `marks_missing`, `coefficient` (per unit),
    `ratio` with its 95% interval `low` to `high` (as `term` words it), `p_value`, and the
    `reason` if it is not estimable. That ratio holds all the other features and any covariates
    equal. Beside it stand `crude_ratio`, `crude_low` and `crude_high`, with nothing held equal.
    `adjusted_ratio`, `adjusted_low` and `adjusted_high` hold only the covariates equal, if any.

    `features` has a row for each feature: `feature`, `label`, `p_value` (of its
    terms together), `ph_p_value` (against proportional hazards) and `reason`.
    """

    shown = ("label", "term", "crude_ratio", "adjusted_ratio", "ratio", "low", "high", "p_value")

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
    adjusted_for: str = ""
    """The covariates in words."""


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
    if refusal := cohort.study.untestable or (
        not terms and "No feature varies among these patients."
    ):
        return _unfitted(cohort, terms, events, refusal)
    most = int(min(MAX_PATIENTS, MAX_CELLS / len(terms), MAX_PRODUCTS / len(terms) ** 2))
    rows, covariates = np.arange(cohort.n), cohort.study.covariates
    # The intercept is column 0. Cox's likelihood has no use for it, and leaves it aliased.
    held = ModelMatrix.of([np.ones((cohort.n, 1))])
    if covariates:
        held = held_equal(covariates, cohort.response, SPLINE_DF)
    size = len(terms) + coefficients(covariates, 1)
    lack = too_few_events(likelihood, size)
    problem = f"It {lack}. Use fewer features." if lack else None
    if not problem and cohort.n > most:
        rows = np.sort(np.random.default_rng(seed).choice(cohort.n, most, replace=False))
        if too_few_events(
            sampled := cohort.response.take(rows).likelihood(all_follow_up=True), size
        ):
            problem = f"{len(terms):,} coefficients are too many to fit. Use fewer features."
            rows = np.arange(cohort.n)
        else:
            likelihood, held = sampled, held.take(rows)
    work.report("Fitting the regression", 0)
    model = None if problem else _fit(terms, rows, held, likelihood)
    if model:
        result = _fitted(cohort, terms, model)
    else:
        diverged = "The fit did not converge: some features may separate the outcomes completely."
        result = _unfitted(cohort, terms, events, problem or diverged)
    beside = _each_alone(
        terms, rows, ModelMatrix.of([np.ones((len(rows), 1))]), likelihood, "crude"
    )
    if covariates:
        beside = beside.join(_each_alone(terms, rows, held, likelihood, "adjusted"))
    by_feature = np.argsort([cohort.names.index(term.feature.name) for term in terms], stable=True)
    table = result.table.join(beside).iloc[by_feature].reset_index(drop=True)
    return replace(result, table=table, adjusted_for=cohort.study.adjusted_for)


class _Coefficient(NamedTuple):
    """A level against the reference level, or a number as a straight line."""

    feature: Feature
    words: str
    level: int | None = None
    spread: float = 1
    """The difference in a number over which its column rises by 1."""
    step: float = 1
    """The difference in a number that its ratio is given for."""
    reference: str | None = None

    @property
    def name(self) -> str | None:
        return None if self.level is None else self.feature.levels[self.level]

    @property
    def is_missing(self) -> bool:
        return self.name == MISSING

    def column(self, rows: NDArray[np.intp]) -> NDArray:
        if self.level is not None:
            return self.feature.codes[rows, None] == self.level
        return np.asarray(term_of(self.feature, df=1).code(self.feature))[rows, :1]


def _coefficients(feature: Feature, events: Flags) -> list[_Coefficient]:
    term = term_of(feature, df=1)
    present = {int(code): feature.levels[code] for code in np.unique(feature.codes)}
    if isinstance(term, LevelTerm):
        base = reference_level(feature, events)
        names = {code: "missing" if name == MISSING else name for code, name in present.items()}
        return [
            _Coefficient(feature, f"{name} vs {names[base]}", code, reference=present[base])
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


def _fit(
    terms: list[_Coefficient], rows: NDArray[np.intp], held: ModelMatrix, likelihood: Likelihood
) -> Fit | None:
    """The terms after what is `held` equal, so that they give way to it. None if the fit fails."""
    model = fit(held.plus([term.column(rows).astype(float) for term in terms]), likelihood)
    own = slice(-len(terms), None)
    separated = model.unbounded[own].any() and not model.usable[own].any()
    return model if model.converged and not separated else None


def _each_alone(
    terms: list[_Coefficient],
    rows: NDArray[np.intp],
    held: ModelMatrix,
    likelihood: Likelihood,
    prefix: str,
) -> pd.DataFrame:
    """Each term's ratio in a model of its own feature, and of what is `held` equal."""
    by_feature: dict[str, list[int]] = {}
    for at, term in enumerate(terms):
        by_feature.setdefault(term.feature.name, []).append(at)
    ratios = np.full((len(terms), 3), np.nan)

    def estimate(places: list[int]) -> None:
        own = [terms[at] for at in places]
        if not too_few_events(likelihood, len(own)) and (
            model := _fit(own, rows, held, likelihood)
        ):
            ratios[places] = np.column_stack([*_figures(own, model).values()][1:4])

    list(work.in_threads(estimate, list(by_feature.values()), f"Fitting the {prefix} ratios"))
    return pd.DataFrame(ratios, columns=["ratio", "low", "high"]).add_prefix(f"{prefix}_")


def _unfitted(
    cohort: Cohort, terms: list[_Coefficient], events: Flags, problem: str | None
) -> Regression:
    """The result's frame, with every figure missing."""
    table = pd.DataFrame(
        [
            (t.feature.name, t.feature.label, t.words, t.name, t.reference, t.is_missing)
            for t in terms
        ],
        columns=["feature", "label", "term", "level", "reference", "marks_missing"],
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
    table = frame.table.assign(**_figures(terms, model), reason=_reasons(model)[-len(terms) :])
    notes = _notes(cohort, terms, frame.n)
    return replace(frame, table=table, features=features, notes=(*notes,), ph_p_value=drift[-1])


def _reasons(model: Fit) -> NDArray:
    return np.select([model.aliased, model.unbounded], [ALIASED, SEPARATED], "")


def _tested(terms: list[_Coefficient], model: Fit, name: str) -> tuple[NDArray[np.intp], str]:
    """The columns that a feature's test covers and, if there are none, why."""
    own = [at for at, term in enumerate(terms) if term.feature.name == name]
    first = model.matrix.size - len(terms)
    columns = first + np.array([at for at in own if not terms[at].is_missing] or own, np.intp)
    usable = columns[model.usable[columns]]
    return usable, "" if len(usable) else _reasons(model)[columns[0]] if own else CONSTANT


@np.errstate(over="ignore")
def _figures(terms: list[_Coefficient], model: Fit) -> dict[str, Floats]:
    spread, step = np.array([(term.spread, term.step) for term in terms]).T
    beta = np.where(model.usable, model.coefficients, np.nan)[-len(terms) :] / spread
    error = (
        np.sqrt(np.where(model.usable, np.diag(model.covariance), np.nan))[-len(terms) :] / spread
    )
    ratios = (np.exp(step * (beta + side * Z95 * error)) for side in (0, -1, 1))
    return dict(zip(_FIGURES, (beta, *ratios, 2 * ndtr(-np.abs(beta / error))), strict=True))


def _notes(cohort: Cohort, terms: list[_Coefficient], fitted: int) -> list[str]:
    notes = cohort.response.model_notes
    if any(term.level is None for term in terms):
        notes.append("Measurements enter as straight lines, without their bins.")
    if cohort.study.covariates:
        notes.append(f"It is adjusted for {cohort.study.adjusted_for}, with numbers as splines.")
    if any(term.is_missing for term in terms):
        notes.append(
            "Nobody is left out for a missing value: it has a term of its own, and a missing "
            "number stands at the mean. This can bias ratios when much is missing."
        )
    if fitted < cohort.n:
        notes.append(f"To bound the time, it is fitted to a random {fitted:,} of {cohort.n:,}.")
    return notes

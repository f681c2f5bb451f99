"""What does one conventional model with all the features say?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ceda_core import text, work
from ceda_core.analysis import searching
from ceda_core.analysis.leading import as_many_as, leading
from ceda_core.analysis.regression.estimates import (
    Coefficient,
    FeatureEstimates,
    Fitting,
    coefficients_of,
)
from ceda_core.cohort.adjustment import coefficients, held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import MIN_EVENTS, too_few_events
from ceda_core.display import Plotted
from ceda_core.responses.effects import Effect

MAX_PATIENTS = 300_000
MAX_CELLS = 12e6
MAX_PRODUCTS = 6e8
"""Patients × coefficients bounds memory, and patients × coefficients² bounds time."""
MOST_HELD = 30
"""The most coefficients that each of the smaller models holds equal."""
SPLINE_DF = 4
"""The degrees of freedom of a covariate's spline, where the events allow as many."""


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Plotted):
    """A Cox model of a time to an event, a linear model of a number, or else a logistic model.

    `table` has a row for each term: `feature`, `label`, `term`, its `level` and that level's
    `reference` (missing for a straight line), `marks_missing`, `coefficient` (per unit),
    `ratio` with its 95% interval `low` to `high` (as `term` words it), `p_value`, and the
    `reason` if it is not estimable. That ratio holds all the other features and any covariates
    equal. Beside it stand `crude_ratio`, `crude_low` and `crude_high`, with nothing held equal.
    `adjusted_ratio`, `adjusted_low` and `adjusted_high` hold only the covariates equal, if any.
    For a number every `ratio` is a difference of means, in its units; `effect` says which.

    `features` has a row for each feature: `feature`, `label`, `p_value` (of its
    terms together), `ph_p_value` (against proportional hazards) and `reason`.
    """

    shown = ("label", "term", "crude_ratio", "adjusted_ratio", "ratio", "low", "high", "p_value")

    table: pd.DataFrame
    features: pd.DataFrame
    model: str
    effect: Effect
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
    held: tuple[str, ...] | None = None
    """If each feature has a smaller model, the labels of the features that it holds equal."""

    @property
    def ratio_name(self) -> str:
        """What the `ratio` columns hold: "Odds ratio", "Hazard ratio" or "Mean difference"."""
        return self.effect.name

    @property
    def holding(self) -> str:
        """What `ratio` holds equal, as a heading."""
        if self.held is None:
            return "With all the other features equal"
        return f"With {text.listing(self.held, 4, last=' and ') or 'no other feature'} equal"

    def _remarks(self) -> tuple[str, ...]:
        if self.problem:
            return (f"The model is not estimable. {self.problem}",)
        return (*self.effect.remarks, *self.notes[: self.held is not None])


def regress(
    cohort: Cohort, seed: int = 0, references: Mapping[str, str] | None = None
) -> Regression:
    """Fit one model with every feature: measurements as straight lines, the rest by level.

    Where the events are too few for that, each feature gets a smaller model, beside the few that
    clearly matter.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        seed: Matters only for a table so large that a random sample of it is fitted.
        references: For a category, the level to compare its others with. The default is the first
            that has enough patients.

    Returns:
        A logistic model, a Cox model for a time to an event, or a linear model for a number.

    Example:
        >>> from ceda_core.examples import adults
        >>> regress(adults()).ratio_name
        'Odds ratio'
    """
    cohort = searching.searchable(cohort)
    response, covariates = cohort.response, cohort.study.covariates
    likelihood = response.likelihood(all_follow_up=True)
    chosen = {cohort.feature(name).name: level for name, level in (references or {}).items()}
    terms = {f.name: coefficients_of(f, likelihood, chosen.get(f.name)) for f in cohort.features}
    size = sum(map(len, terms.values()))
    if refusal := cohort.study.untestable or (not size and "No feature varies here."):
        fitting = Fitting(terms, np.arange(cohort.n), likelihood, response.effect())
        return _result(cohort, fitting, FeatureEstimates.none(terms, refusal), problem=refusal)

    spent = coefficients(covariates, 1)
    fitting = _sampled(cohort, terms, size, seed)
    held, notes = None, []
    if too_few_events(fitting.likelihood, size + spent):
        held = _held(cohort, terms, likelihood.informative // MIN_EVENTS - spent)
        widest = max(map(len, terms.values())) + sum(len(terms[name]) for name in held)
        fitting = _sampled(cohort, terms, widest, seed)
        notes = [_smaller(cohort, held, size, too_few_events(likelihood, size + spent))]
    plain = adjusted = fitting
    if covariates:
        matrix = held_equal(covariates, response, SPLINE_DF).take(fitting.rows)
        adjusted = fitting.beside(matrix, spent)
    if held is None:
        work.report("Fitting the regression", 0)
        found = adjusted.together(cohort.names)
    else:
        found = adjusted.each_beside(held, "Fitting a model for each feature")
    beside = {"crude": found if held == [] and not covariates else plain.each_alone("crude")}
    if covariates:
        beside["adjusted"] = found if held == [] else adjusted.each_alone("adjusted")
    if problem := found.problem:
        return _result(cohort, fitting, found, beside, problem=problem)
    labels = None if held is None else tuple(cohort.feature(name).label for name in held)
    return _result(cohort, fitting, found, beside, (*notes, *_notes(cohort, fitting)), held=labels)


def _sampled(cohort: Cohort, terms: dict[str, list[Coefficient]], size: int, seed: int) -> Fitting:
    """All the patients, or as many as a model of this size can take."""
    most = int(min(MAX_PATIENTS, MAX_CELLS / size, MAX_PRODUCTS / size**2))
    rows, response = np.arange(cohort.n), cohort.response
    if cohort.n > most:
        rows = np.sort(np.random.default_rng(seed).choice(cohort.n, max(most, 1), replace=False))
        response = response.take(rows)
    likelihood = response.likelihood(all_follow_up=True)
    return Fitting(terms, rows, likelihood, response.effect(likelihood))


def _held(cohort: Cohort, terms: dict[str, list[Coefficient]], room: int) -> list[str]:
    """The features that clearly matter, as far as they leave half of the `room` to any other."""
    clear = map(cohort.feature, work.reuse(leading, cohort).clear)
    most = min(room / 2, MOST_HELD)
    kept = as_many_as(clear, lambda some: sum(len(terms[f.name]) for f in some) <= most)
    return [each.name for each in kept]


def _smaller(cohort: Cohort, held: Sequence[str], size: int, lack: str | None) -> str:
    whole = f"One model of all {text.counted(len(cohort.features), 'feature')}"
    why = f"{whole} {lack or f'has {size:,} coefficients, which are too many to fit'}."
    if not held:
        return f"{why} So each feature has a model of its own, which holds no other feature equal."
    names = text.listing((cohort.feature(name).label for name in held), last=" and ")
    return (
        f"{why} So each feature has a smaller model, beside the strongest: {names}. These were "
        "chosen from the same data, so their own effects may be overstated, and any feature may "
        "stand in for one that is not held equal."
    )


def _result(
    cohort: Cohort,
    fitting: Fitting,
    found: FeatureEstimates,
    beside: dict[str, FeatureEstimates] | None = None,
    notes: tuple[str, ...] = (),
    problem: str | None = None,
    held: tuple[str, ...] | None = None,
) -> Regression:
    table = pd.DataFrame(
        [
            (t.feature.name, t.feature.label, t.words, t.name, t.reference, t.is_missing)
            for own in fitting.terms.values()
            for t in own
        ],
        columns=["feature", "label", "term", "level", "reference", "marks_missing"],
    ).join(found.of_terms)
    for prefix, other in (beside or {}).items():
        table = table.join(other.of_terms[["ratio", "low", "high"]].add_prefix(f"{prefix}_"))
    features = pd.DataFrame(cohort.labels.items(), columns=["feature", "label"])
    return Regression(
        table=table,
        features=features.join(found.of_features),
        model=cohort.response.model_name,
        effect=fitting.effect,
        has_time=cohort.response.has_time,
        n=len(fitting.rows),
        events=int(fitting.likelihood.events.sum()),
        notes=notes,
        ph_p_value=found.drift,
        problem=problem,
        adjusted_for=cohort.study.adjusted_for,
        held=held,
    )


def _notes(cohort: Cohort, fitting: Fitting) -> list[str]:
    notes, terms = cohort.response.model_notes, [t for own in fitting.terms.values() for t in own]
    if any(term.level is None for term in terms):
        notes.append("Measurements enter as straight lines, without their bins.")
    if cohort.study.covariates:
        notes.append(f"It is adjusted for {cohort.study.adjusted_for}, with numbers as splines.")
    if any(term.is_missing for term in terms):
        notes.append(
            "Nobody is left out for a missing value: it has a term of its own, and a missing "
            f"number stands at the mean. This can bias {fitting.effect.noun}s when much is missing."
        )
    notes += cohort.response.error_notes
    if (fitted := len(fitting.rows)) < cohort.n:
        notes.append(f"To bound the time, it is fitted to a random {fitted:,} of {cohort.n:,}.")
    return notes

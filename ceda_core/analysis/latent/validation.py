"""How well y1 does on patients that it has not seen, beside simpler rules and shuffled classes."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from ceda_core import work
from ceda_core.analysis.latent.fitting import (
    FormulaFit,
    Positions,
    Preparation,
    fit,
    prepare_numbers,
)
from ceda_core.analysis.latent.selection import Selection, make_selection
from ceda_core.cohort.model import Cohort
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.recipe.formula import Profile
from ceda_core.stats.latent.chain import Chain, Floats
from ceda_core.stats.latent.grouping import Group, best_cut, generalized_estimate
from ceda_core.stats.latent.kernels import SAME_WEIGHT

FOLDS, REPEATS, SHUFFLES = 5, 3, 199
METHODS = ("formula", "estimate", "logistic", "single")
"""y1, the generalized estimate, logistic regression and the best single feature."""

Calls = tuple[Floats, NDArray[np.bool_]]
"""Each test patient's score, rising towards the event class, and whether they are called it."""


@dataclass(frozen=True)
class Estimate:
    """A mean over folds with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """Cross-validated figures. Everything is refitted in each fold."""

    table: pd.DataFrame
    """By method: `auc`, `auc_low`, `auc_high`, `balanced_accuracy`, `sensitivity`,
    `specificity` and `ppv`."""
    gains: dict[str, Estimate]
    """The formula's AUC minus that of "logistic" and of "single"."""
    stability: pd.DataFrame
    """`feature`, `label`, and the number of `folds` in which it entered y1."""
    feature_sets: int
    """How many different sets of features y1 had."""
    weight: float
    """The training weight of y1."""
    shuffled: Floats | None = None
    """The same after each shuffle of the classes; None while they are under way."""

    @property
    def auc(self) -> float:
        """The formula's mean AUC over the folds."""
        return float(self.table["auc"]["formula"])

    @property
    def p_value(self) -> float:
        """How often shuffled classes give a formula with at least this weight."""
        if self.shuffled is None:
            return math.nan
        return float(1 + (self.shuffled >= self.weight - SAME_WEIGHT).sum()) / (
            1 + len(self.shuffled)
        )


def validate_formulas(
    cohort: Cohort,
    profile: Profile = "guarded",
    expected: str | None = None,
    ranks: bool = False,
    seed: int = 0,
    shuffles: int = SHUFFLES,
) -> CrossValidation:
    """Cross-validate, offer that as a preview, then refit on shuffled classes."""
    selection = make_selection(cohort, profile, expected, ranks, seed)
    if cohort.study.untestable:
        raise CedaError(f"The formula cannot be validated. {cohort.study.untestable}")
    if shortage := selection.classes.shortage(FOLDS):
        raise CedaError(
            f"Too few patients to validate a formula: cross-validation needs {FOLDS} in each "
            f"class, but {shortage}."
        )
    work.report("Testing on held-out patients", 0)
    preparation = prepare_numbers(selection, selection.sample)
    numbers = preparation.numbers(selection.sample)
    weigh = partial(_first_weight, preparation, numbers)
    result = _cross_validate(selection, seed, weigh(np.arange(len(selection.sample))))
    if not shuffles:
        return result
    work.preview(result)
    weights = work.in_threads(
        lambda rng: weigh(rng.permutation(len(selection.sample))),
        np.random.default_rng(seed).spawn(shuffles),
        "Refitting on shuffled classes",
    )
    return replace(result, shuffled=np.fromiter(weights, float))


def _first_weight(preparation: Preparation, numbers: Floats, order: Positions) -> float:
    """The weight of y1 if the first patients in this order are the event class."""
    selection = preparation.selection
    groups = fit(preparation, selection.sample[order], selection.events, numbers[:, order]).groups
    return groups[0].chain.weight if groups else 0.0


@dataclass(frozen=True)
class _Fold:
    scores: list[tuple[float, float, float]]
    """AUC, sensitivity and specificity of each of `METHODS`."""
    members: frozenset[int]


def _cross_validate(selection: Selection, seed: int, weight: float) -> CrossValidation:
    from ceda_core.analysis.latent import baselines

    # Splitting in the table's order keeps the folds the same whichever class is the event.
    order = np.argsort(selection.sample)
    drawn = baselines.folds(order < selection.events, FOLDS, REPEATS, seed)
    splits = [(np.sort(order[train]), order[test]) for train, test in drawn]
    folds = list(
        work.in_threads(lambda s: _fold(selection, *s), splits, "Testing on held-out patients")
    )
    aucs, sensitivity, specificity = np.array([fold.scores for fold in folds]).T
    estimates = [_estimate(auc) for auc in aucs]
    hits, passes = sensitivity.mean(axis=1), specificity.mean(axis=1)
    # From the class sizes among all the patients, which a sample need not have.
    true, false = hits * selection.classes.sizes[0], (1 - passes) * selection.classes.sizes[1]
    table = pd.DataFrame(
        {
            "auc": [estimate.value for estimate in estimates],
            "auc_low": [max(estimate.low, 0) for estimate in estimates],
            "auc_high": [min(estimate.high, 1) for estimate in estimates],
            "balanced_accuracy": (hits + passes) / 2,
            "sensitivity": hits,
            "specificity": passes,
            "ppv": true / np.where(true + false > 0, true + false, np.nan),
        },
        index=pd.Index(METHODS, name="method"),
    )
    gains = {name: _estimate(aucs[0] - aucs[METHODS.index(name)]) for name in METHODS[2:]}
    sets = len({fold.members for fold in folds})
    return CrossValidation(table, gains, _stability(selection, folds), sets, weight)


def _estimate(by_fold: Floats) -> Estimate:
    """Folds share training patients, so the variance is widened (Nadeau and Bengio's rule)."""
    variance = by_fold.var(ddof=1) * (1 / len(by_fold) + 1 / (FOLDS - 1))
    mean, reach = by_fold.mean(), stdtrit(len(by_fold) - 1, 0.975) * math.sqrt(variance)
    return Estimate(float(mean), float(mean - reach), float(mean + reach))


def _stability(selection: Selection, folds: list[_Fold]) -> pd.DataFrame:
    names = [(f.name, f.label) for f in selection.numeric] + [("", "Category score")]
    entered = Counter(member for fold in folds for member in sorted(fold.members))
    rows = [(*names[member], count) for member, count in entered.most_common()]
    return pd.DataFrame(rows, columns=["feature", "label", "folds"])


def _fold(selection: Selection, train: Positions, test: Positions) -> _Fold:
    """Fit and test. Both are positions in the sample, and `train` is in rising order."""
    from ceda_core.analysis.latent import baselines

    events, truth = int((train < selection.events).sum()), test < selection.events
    train, test = selection.sample[train], selection.sample[test]
    preparation = prepare_numbers(selection, train)
    seen, unseen = preparation.numbers(train), preparation.numbers(test)
    fitted = fit(preparation, train, events, seen)
    old, new = fitted.inputs(train, seen), fitted.inputs(test, unseen)
    first = fitted.groups[0] if fitted.groups else None
    calls = (
        _calls(first, new),
        _best_alone(_estimates(fitted, old), _estimates(fitted, new), events, selection.guarded),
        baselines.logistic(
            _design(selection, train, seen), _design(selection, test, unseen), events
        ),
        _best_alone(
            np.vstack([seen, *fitted.contributed(train)]),
            np.vstack([unseen, *fitted.contributed(test)]),
            events,
            selection.guarded,
        ),
    )
    members = frozenset(first.members if first else ())
    return _Fold([baselines.accuracy(truth, *method) for method in calls], members)


def _calls(group: Group | None, inputs: Floats) -> Calls:
    if group is None:
        return np.zeros(inputs.shape[1]), np.zeros(inputs.shape[1], bool)
    y = group.evaluate(inputs)
    return group.chain.towards_event(y), group.chain.predicts_event(y)


def _estimates(fitted: FormulaFit, inputs: Floats) -> Floats:
    """The generalized estimate as the only row of an array."""
    values = [group.evaluate(inputs) for group in fitted.groups]
    votes = generalized_estimate([group.chain for group in fitted.groups], values)
    return np.zeros((1, inputs.shape[1])) + votes


def _best_alone(seen: Floats, unseen: Floats, events: int, guarded: bool) -> Calls:
    """The calls of whichever row has the best cut among the training patients."""
    cuts = ((at, best_cut(row, events, guarded)) for at, row in enumerate(seen))
    singles = (Group((at,), Chain(cuts=(cut,))) for at, cut in cuts if cut)
    return _calls(max(singles, key=lambda group: group.chain.weight, default=None), unseen)


def _design(selection: Selection, patients: Positions, numbers: Floats) -> Floats:
    dummies = (np.eye(len(f.levels))[f.codes[patients]] for f in selection.nominal)
    return np.hstack([numbers.T, *dummies])

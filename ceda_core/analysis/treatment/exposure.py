"""Making the arms of an exposure alike: who was likely to get it, and whether weights help."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ceda_core.analysis.main_effects import coding_of
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import is_measure, numbers, too_few_events
from ceda_core.stats.models.fitting import FAINT_RIDGE
from ceda_core.stats.models.likelihoods import Flags, Odds
from ceda_core.stats.models.shrinkage import shrunk_fit
from ceda_core.stats.survival import Floats

MOST_ODDS = 20
"""A patient whose odds of the exposure are this many times everyone's, or that many times smaller,
has nobody in the other arm to be compared with."""
BALANCED = 0.1
"""The usual limit for a standardised difference."""
_BINS = 20


def propensities(cohort: Cohort, treated: Flags) -> Floats:
    """Each patient's chance of the exposure, given the covariates and every feature."""
    coding = coding_of(cohort, "curves")
    matrix, families = coding.matrix([*cohort.features, *cohort.study.covariates], cohort.n)
    odds = Odds(treated, cohort.response.sampling)
    # Shrinking a confounder leaves some of it in, so only a small table's are shrunk.
    if not too_few_events(odds, 2 * matrix.widths[families[0]].sum()):
        families[0] = []
    model = shrunk_fit(matrix, odds, ridge=FAINT_RIDGE, families=families, left_out=coding.left_out)
    return expit(model.at.predictor)


def comparable(propensity: Floats) -> Flags:
    """The patients who could have been in either arm."""
    return np.abs(logit(propensity) - logit(propensity.mean())) < np.log(MOST_ODDS)


def overlap(propensity: Floats, treated: Flags) -> pd.DataFrame:
    """The patients of each arm in equal steps of the propensity, and how many were left out."""
    edges = np.linspace(0, np.ceil(10 * propensity.max()) / 10, _BINS + 1)
    sides = {"arm_n": treated, "control_n": ~treated, "left_out": ~comparable(propensity)}
    counts = {name: np.histogram(propensity[side], edges)[0] for name, side in sides.items()}
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], **counts})


def balance(cohort: Cohort, treated: Flags, before: Floats, after: Floats) -> pd.DataFrame:
    """Each feature's standardised difference between the arms, under two sets of weights.

    It is of the means of a number, and otherwise of the level in which the arms differ most.
    """
    rows = []
    for feature in {f.name: f for f in (*cohort.study.covariates, *cohort.features)}.values():
        values = np.eye(len(feature.levels))[feature.codes]
        if is_measure(feature) and (known := np.isfinite(own := numbers(feature))).any():
            values = np.column_stack([np.where(known, own, own[known].mean()), known])
        spread = np.sqrt((values[treated].var(axis=0) + values[~treated].var(axis=0)) / 2)
        gaps = [
            np.average(values, 0, weights * treated) - np.average(values, 0, weights * ~treated)
            for weights in (before, after)
        ]
        largest = (np.abs(gaps) / np.maximum(spread, 0.1 * values.std(axis=0) + 1e-9)).max(axis=1)
        rows.append((feature.name, feature.label, *largest))
    table = pd.DataFrame(rows, columns=["feature", "label", "before", "after"])
    return table.sort_values("before", ascending=False, ignore_index=True)

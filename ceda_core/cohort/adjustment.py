"""How covariates are held equal: the terms of the null model, and what can be wrong with them."""

from collections.abc import Sequence

import numpy as np

from ceda_core.cohort.study import Study
from ceda_core.cohort.terms import MIN_EVENTS, LevelTerm, term_of, too_few_events
from ceda_core.columns.feature import Feature
from ceda_core.errors import CedaError
from ceda_core.responses import Response
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import Indicators, ModelMatrix

MAX_DF = 12
MAX_COEFFICIENTS = 300


def coefficients(features: Sequence[Feature], df: int) -> int:
    """How many coefficients these features take, with splines of `df` degrees of freedom."""
    total = 0
    for feature in features:
        if isinstance(term := term_of(feature, df), LevelTerm):
            total += int(np.count_nonzero(np.bincount(feature.codes))) - 1
        else:
            total += len(term.knots) - 1 + term.marks_missing
    return total


def spline_df(features: Sequence[Feature], informative: int) -> int:
    """The degrees of freedom at which so many events can hold these features' numbers equal.

    They grow with the events: among many patients, what a stiff curve leaves of age is enough to
    confirm anything that goes with age.
    """
    df = int(np.clip(round(informative**0.3), 3, MAX_DF))
    while df > 1 and 2 * MIN_EVENTS * coefficients(features, df) > informative:
        df -= 1
    return df


def _first_stage(response: Response) -> Likelihood:
    return response.likelihood_either_way() or response.stages()[0][1]


def held_equal(
    features: Sequence[Feature], response: Response, most_df: int = MAX_DF
) -> ModelMatrix:
    """The matrix of an intercept, then a term for each feature, with numbers as splines."""
    likelihood = _first_stage(response)
    df = min(spline_df(features, likelihood.informative), most_df)
    intercept = Indicators(np.zeros(len(likelihood.events), np.uint8), 1)
    return ModelMatrix.of([intercept, *(term_of(each, df).code(each) for each in features)])


def too_few_to_adjust(study: Study, response: Response) -> str | None:
    """Why these patients have too few events for the study's covariates, if they have."""
    if not study.covariates or response.problem():
        return None
    lack = too_few_events(_first_stage(response), coefficients(study.covariates, 1))
    return lack and (
        f"Adjusting for {study.adjusted_for} {lack}. Adjust for fewer covariates, or merge their "
        "levels."
    )


def require_usable(study: Study, response: Response) -> None:
    """Refuse covariates that are constant, too many, or that repeat those before them."""
    covariates = study.covariates
    for each in covariates:
        if not coefficients([each], 1):
            raise CedaError(
                f"{each.label} is the same for every patient, so there is nothing to adjust for. "
                "Leave it out."
            )
    if lack := too_few_to_adjust(study, response):
        raise CedaError(lack)
    if (size := coefficients(covariates, 1)) > MAX_COEFFICIENTS:
        raise CedaError(
            f"These covariates take {size:,} coefficients; the most is {MAX_COEFFICIENTS}. Adjust "
            "for fewer, or merge their levels."
        )
    n = len(covariates[0].codes)
    terms = [np.ones((n, 1)), *(term_of(each, 1).code(each) for each in covariates)]
    matrix = ModelMatrix.of(terms)
    gram = matrix.gram(np.full(n, 1 / n))
    scale = np.sqrt(np.maximum(np.diag(gram), 1e-300))
    gram /= np.outer(scale, scale)

    def adds(term: int, beside: Sequence[int]) -> bool:
        columns = np.concatenate([np.arange(matrix.size)[matrix.span(t)] for t in (0, *beside)])
        wider = np.append(columns, np.arange(matrix.size)[matrix.span(term)])
        # The tolerance also catches a copy in other units that was rounded.
        ranks = (np.linalg.matrix_rank(gram[np.ix_(c, c)], 1e-5, True) for c in (wider, columns))
        return bool(next(ranks) > next(ranks))

    for term, each in enumerate(covariates, start=1):
        if not adds(term, range(1, term)):
            alone = [covariates[t - 1].label for t in range(1, term) if not adds(term, [t])]
            others = alone[0] if alone else Study(covariates=covariates[: term - 1]).adjusted_for
            raise CedaError(
                f"{each.label} is collinear with {others}: it follows from "
                f"{'it' if alone else 'them'}, and adds nothing to adjust for. Leave it out."
            )

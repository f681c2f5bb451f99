"""The fits and the score test against statsmodels on plain dummy columns."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from ceda_core.stats.models.fitting import FAINT_RIDGE, fit
from ceda_core.stats.models.likelihoods import Hazards, Odds
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.models.modification import ProductTests, clearest_difference

LEVELS = (2, 3, 4)


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    shared = rng.integers(0, 12, 3000)
    codes = [np.where(rng.random(3000) < 0.4, shared % k, rng.integers(0, k, 3000)) for k in LEVELS]
    predictor = 0.5 * codes[0] - 0.3 * codes[1] + 0.2 * codes[2] + 0.3 * codes[0] * codes[1]
    dummies = np.hstack([np.eye(k)[c][:, 1:] for c, k in zip(codes, LEVELS, strict=True)])
    return codes, dummies, predictor


def matrix(codes, levels=LEVELS):
    return ModelMatrix.of(list(map(Indicators, codes, levels)))


def contrasts(model):
    """Each level against its term's first, with standard errors."""
    rows = [
        np.eye(model.matrix.size)[start + level] - np.eye(model.matrix.size)[start]
        for start, size in zip(model.matrix.starts, LEVELS, strict=False)
        for level in range(1, size)
    ]
    return rows @ model.coefficients, np.sqrt(np.diag(rows @ model.covariance @ np.transpose(rows)))


def test_odds_and_their_score_test_match_a_plain_logistic_model(patients):
    codes, dummies, predictor = patients
    events = np.random.default_rng(1).random(3000) < expit(predictor - 1)
    model = fit(matrix(codes), Odds(events), ridge=FAINT_RIDGE)
    plain = sm.GLM(events, sm.add_constant(dummies), sm.families.Binomial()).fit()
    assert np.allclose(contrasts(model), [plain.params[1:], plain.bse[1:]], atol=1e-3)

    product = ProductTests(model.matrix, model.likelihood).of(0, 1, level=0)
    statistic, _ = plain.score_test(exog_extra=dummies[:, :1] * dummies[:, 1:3])
    assert product.df == 2
    assert product.statistic * (1 + 6 / events.sum()) == pytest.approx(
        np.squeeze(statistic), rel=2e-3
    )


def test_hazards_match_a_plain_cox_model_with_ties(patients):
    codes, dummies, predictor = patients
    rng = np.random.default_rng(2)
    time, events = np.ceil(30 * rng.exponential(np.exp(-predictor))), rng.random(3000) < 0.7
    model = fit(matrix(codes), Hazards(time, events), ridge=FAINT_RIDGE)
    plain = sm.PHReg(time, dummies, events, ties="efron").fit()
    assert np.allclose(contrasts(model), [plain.params, plain.bse], atol=1e-3)

    product = ProductTests(model.matrix, model.likelihood).of(0, 1, level=0)
    wider = np.hstack([dummies, dummies[:, :1] * dummies[:, 1:3]])
    ratio = 2 * (sm.PHReg(time, wider, events, ties="efron").fit().llf - plain.llf)
    assert product.statistic == pytest.approx(ratio, rel=0.05)


def test_separation_copies_and_empty_levels_give_finite_fits_and_no_test():
    rng = np.random.default_rng(3)
    a, b = rng.integers(0, 2, (2, 400))
    for outcome in (Odds(a == 1), Hazards(rng.random(400) + (a == 0), a == 1)):
        model = fit(matrix([a, a, b], [2, 5, 2]), outcome, ridge=FAINT_RIDGE)
        assert np.isfinite(model.coefficients).all()
        tests = ProductTests(model.matrix, model.likelihood)
        assert [tests.of(0, other, 0.05).df for other in (1, 2)] == [0, 0]


def test_the_products_of_a_matrix_match_those_of_its_plain_columns(patients):
    codes, _, predictor = patients
    rng = np.random.default_rng(4)
    numbers, weights = rng.normal(size=(3000, 3)), rng.normal(size=3000)
    terms = [Indicators(codes[0], 2), numbers, Indicators(codes[2], 5), predictor[:, None]]
    own = ModelMatrix.of(terms)
    plain = np.hstack([np.eye(2)[codes[0]], numbers, np.eye(5)[codes[2]], predictor[:, None]])
    assert np.allclose(own.gram(weights), plain.T * weights @ plain)
    assert np.allclose(own.sums(weights), weights @ plain)
    by_level = own.sums_by(Indicators(codes[1], 3), weights)
    assert np.allclose(by_level, np.eye(3)[codes[1]].T * weights @ plain)


def test_the_rough_test_of_a_pair_is_no_less_clear_than_its_own(patients):
    codes, _, predictor = patients
    events = np.random.default_rng(5).random(3000) < expit(predictor - 1)
    tests = ProductTests(matrix(codes), Odds(events))
    rough = tests.roughly(3)
    assert list(rough) == [(0, 1), (0, 2), (1, 2)]
    for pair, most in rough.items():
        product = tests.of(*pair, level=0)
        assert most.df == product.df
        assert product.statistic < most.statistic < 1.6 * product.statistic


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        ([[0, 0.2], [1, 2], [0, 0.6]], (1, 0, "size")),
        ([[0, 1], [0, -0.8]], (0, 1, "direction")),
        ([[0, 1], [0, -0.1]], (0, 1, "size")),
        ([[0, 1, 0], [0, 0, 0.95]], (0, 1, "shape")),
    ],
)
def test_the_clearest_difference_is_named(effects, expected):
    found = clearest_difference(np.array(effects, float), np.full(np.shape(effects), 100.0))
    assert (found.stronger, found.weaker, found.kind) == expected

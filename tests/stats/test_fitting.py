"""The model matrix against plain products, and the fitter against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from ceda_core.stats.models import likelihoods
from ceda_core.stats.models.fitting import fit
from ceda_core.stats.models.likelihoods import Hazards, Odds
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.models.modification import ProductTests

N = 600
FREE = [0, 1, 2, 3, 4, 5, 6]
"""All columns but the last, which repeats what the first indicators say."""


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def mixed(rng):
    x, z = rng.normal(size=(N, 2)), rng.normal(size=(N, 1))
    a, b = rng.integers(0, 3, N), rng.integers(0, 2, N)
    matrix = ModelMatrix.of([x, Indicators(a, 3)]).plus([z, Indicators(b, 2)])
    return matrix, np.hstack([x, np.eye(3)[a], z, np.eye(2)[b]])


def test_products_match_the_written_out_matrix(mixed, rng):
    matrix, plain = mixed
    beta, w, groups = rng.normal(size=8), rng.random(N), rng.integers(0, 4, N)
    rows = np.flatnonzero(groups == 1)
    assert np.allclose(matrix.predict(beta), plain @ beta)
    assert np.allclose(matrix.take(rows).predict(beta), plain[rows] @ beta)
    assert np.allclose(matrix.sums(w), w @ plain)
    assert np.allclose(matrix.gram(w), plain.T * w @ plain)
    assert np.allclose(matrix.gram(w, rows), plain[rows].T * w[rows] @ plain[rows])
    assert np.allclose(matrix.sums_by(Indicators(groups, 4), w), np.eye(4)[groups].T * w @ plain)
    assert (matrix.codes(3) == plain[:, matrix.span(3)].argmax(axis=1)).all()


def test_odds_with_an_offset_match_statsmodels(mixed, rng):
    matrix, plain = mixed
    offset = rng.normal(size=N)
    events = rng.random(N) < expit(plain[:, 0] + offset)
    found = fit(matrix, Odds(events), offset=offset)
    expected = sm.GLM(events, plain[:, FREE], sm.families.Binomial(), offset=offset).fit()
    assert np.flatnonzero(found.usable).tolist() == FREE
    assert np.allclose(found.coefficients[FREE], expected.params)
    assert np.allclose(found.covariance[:7, :7], expected.cov_params(), atol=1e-5)
    assert np.allclose(found.at.residuals, expected.resid_response)
    assert found.at.log_likelihood == pytest.approx(expected.llf)


@pytest.mark.parametrize("at_once", [3, 4096])
def test_hazards_with_ties_and_an_offset_match_statsmodels(mixed, rng, monkeypatch, at_once):
    monkeypatch.setattr(likelihoods, "TIMES_AT_ONCE", at_once)
    matrix, plain = mixed
    offset = rng.normal(size=N) / 2
    time = np.ceil(5 * rng.exponential(np.exp(-plain[:, 0] - offset)))
    events = (rng.random(N) < 0.7) & (time > 1)
    found, free = fit(matrix, Hazards(time, events), offset=offset), [0, 1, 2, 3, 5, 6]
    expected = sm.PHReg(time, plain[:, free], events, offset=offset, ties="efron").fit()
    assert np.flatnonzero(~found.aliased).tolist() == free
    assert np.allclose(found.coefficients[free], expected.params)
    assert np.allclose(found.covariance[np.ix_(free, free)], expected.cov_params(), atol=1e-5)
    assert found.at.log_likelihood == pytest.approx(expected.llf)


def test_a_residual_is_the_slope_of_the_partial_likelihood(rng):
    hazards = Hazards(rng.integers(0, 6, 30).astype(float), rng.random(30) < 0.6)
    predictor = rng.normal(size=30)
    at = hazards.at(predictor)
    nudged = np.array([hazards.at(predictor + step).log_likelihood for step in 1e-6 * np.eye(30)])
    assert np.allclose(at.residuals, (nudged - at.log_likelihood) / 1e-6, atol=1e-5)


def test_each_columns_ridge_balances_its_score_from_any_start(mixed, rng):
    matrix, plain = mixed
    odds, ridge = Odds(rng.random(N) < expit(plain[:, 0])), np.array([50, 0, 0, 0, 0, 3, 1, 1.0])
    found = fit(matrix, odds, ridge=ridge)
    assert found.converged and found.usable.all()
    assert np.allclose(found.at.residuals @ plain, ridge * found.coefficients, atol=1e-6)
    again = fit(matrix, odds, ridge=ridge, start=np.ones(8))
    assert np.allclose(again.coefficients, found.coefficients, atol=1e-6)


def test_a_product_is_tested_beside_numbers(mixed, rng):
    matrix, plain = mixed
    events = rng.random(N) < expit(plain[:, 0] + plain[:, 2] * plain[:, 6] - 1)
    product = ProductTests(matrix, Odds(events)).of(1, 3, level=0)
    main = sm.GLM(events, plain[:, FREE], sm.families.Binomial()).fit()
    statistic, _ = main.score_test(exog_extra=plain[:, 2:4] * plain[:, 6:7])
    assert product.statistic * (1 + 6 / events.sum()) == pytest.approx(statistic.item(), rel=5e-3)


@pytest.mark.parametrize("timed", [False, True])
def test_the_shortcuts_for_many_patients_reach_the_same_fit(timed, monkeypatch):
    rng = np.random.default_rng(0)
    x, level = rng.normal(size=(30_000, 3)), rng.choice(3, 30_000, p=[0.7, 0.299, 0.001])
    score = x @ [1, -0.5, 0] + level - 2
    time = rng.exponential(np.exp(-score))
    likelihood = Hazards(np.minimum(time, 1), time < 1) if timed else Odds(time < 1)
    matrix = ModelMatrix.of([Indicators(level, 3), x])
    quick = fit(matrix, likelihood, ridge=0.01)
    monkeypatch.setattr("ceda_core.stats.models.fitting.MANY", 10**9)
    plain, contrasts = fit(matrix, likelihood, ridge=0.01), np.diff(np.eye(6), axis=0)[[0, 1, 3, 4]]
    errors = [np.sqrt(np.diag(contrasts @ m.covariance @ contrasts.T)) for m in (quick, plain)]
    assert (abs(contrasts @ (quick.coefficients - plain.coefficients)) < 0.02 * errors[1]).all()
    assert errors[0] == pytest.approx(errors[1], rel=0.05)

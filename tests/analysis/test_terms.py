import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.cohort.terms import matrix_of, reference_level, term_of
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.stats.models.fitting import fit
from ceda_core.stats.models.likelihoods import Odds


def measure(values):
    values = np.array(values, float)
    codes = np.where(np.isnan(values), 2, values >= 0).astype(np.uint8)
    return Feature("x", "x", ("under 0", "0 or more", MISSING), codes, values, (0.0,))


def category(levels, codes):
    return Feature("x", "x", tuple(levels), np.array(codes, np.uint8))


def test_men_against_women_given_a_spline_of_age(data_dir):
    # The figures are from R's survival 3.5, with age as ns(age, df = 4).
    table = ceda.read_table(data_dir / "flchain.csv")
    cohort = ceda.prepare(table, ceda.TimeToEvent(time="futime", status="death"), ["sex", "age"])
    sex, age = cohort.feature("sex"), cohort.feature("age")
    likelihood = cohort.response.likelihood(all_follow_up=True)

    def ratio(features):
        model = fit(matrix_of(features, df=4), likelihood)
        margin = 1.959964 * np.sqrt(model.covariance[0, 0])
        return np.exp(model.coefficients[1] - model.coefficients[0] + np.array([0, -1, 1]) * margin)

    assert ratio([sex])[0] == pytest.approx(1.0878, abs=5e-5)
    assert ratio([sex, age]) == pytest.approx([1.507, 1.382, 1.642], abs=5e-4)


def test_a_spline_codes_other_values_with_its_own_knots():
    values = np.append(np.random.default_rng(0).normal(size=200), np.nan)
    term, other = term_of(measure(values), df=4), np.linspace(-6, 6, 50)
    knots = np.nanquantile(values, [0, 0.25, 0.5, 0.75, 1])
    # The truncated power basis of a natural spline.
    cubes = np.maximum(other[:, None] - knots, 0) ** 3
    d = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    plain = np.column_stack([other - knots[0], d[:, :-1] - d[:, -1:]])
    columns = term.code(measure(other))
    assert np.allclose(columns @ np.linalg.lstsq(columns, plain)[0], plain)
    blank, mean = term.code(measure([np.nan, np.nanmean(values)]))
    assert blank - mean == pytest.approx([0, 0, 0, 0, 1])


@pytest.mark.parametrize(("values", "width"), [([1] * 9, 0), ([0] * 8 + [1], 1), ([1, np.nan], 1)])
@pytest.mark.parametrize("df", [1, 4])
def test_knots_that_coincide_count_once(values, width, df):
    assert matrix_of([measure(values)], df).size == width


def test_levels_are_matched_by_name():
    term = term_of(category("abc", [0, 1, 2]))
    assert term.code(category("cad", [0, 1])).codes.tolist() == [2, 0]
    with pytest.raises(ceda.CedaError, match="x: d"):
        term.code(category("cad", [0, 2]))


@pytest.mark.parametrize(
    ("counts", "hits", "expected"),
    [
        ([20, 100, 0, 0], [5, 50, 0, 0], 0),
        ([20, 100, 0, 0], [4, 50, 0, 0], 1),
        ([20, 100, 0, 0], [16, 50, 0, 0], 1),
        ([20, 300, 0, 30], [10, 50, 0, 10], 0),
        ([20, 100, 300, 0], [10, 50, 50, 0], 1),
        ([6, 8, 0, 300], [3, 4, 0, 100], 1),
    ],
)
def test_the_reference_is_the_first_steady_known_level(counts, hits, expected):
    feature = category([*"abc", MISSING], np.repeat(range(4), counts))
    events = np.concatenate([np.arange(n) < k for n, k in zip(counts, hits, strict=True)])
    assert reference_level(feature, Odds(events)) == expected

"""One number's curve, against statsmodels and against known truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import ceda_core as ceda
from ceda_core.cohort.terms import term_of
from tests import truths


def test_the_curve_is_that_of_a_plain_logistic_spline():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 1, 300)
    cohort = truths.prepared("yes/no", {"x": x}, truths.outcome(rng, "yes/no", x**2 / 2 - 1)[0])
    curve, feature = ceda.risk_curve(cohort, "x"), cohort.feature("x")
    term = term_of(feature, 4)
    model = sm.Logit(cohort.response.events, sm.add_constant(term.code(feature))).fit(disp=0)
    grid = ceda.prepare(curve.table.assign(y=np.arange(40) % 2), "y", ["value"]).feature("value")
    wanted = model.get_prediction(sm.add_constant(term.code(grid)))
    assert curve.table["risk"].to_numpy() == pytest.approx(wanted.predicted, abs=1e-3)
    # The band is Wilson's, and statsmodels gives one on the logit scale.
    assert curve.table[["risk_low", "risk_high"]].to_numpy() == pytest.approx(
        wanted.conf_int(), abs=0.02
    )
    assert curve.cuts == feature.cuts and curve.steps["n"].sum() == 300


@pytest.mark.parametrize("kind", ["yes/no", "timed", "competing"])
def test_a_stand_in_for_age_is_flat_once_age_is_held_equal(kind):
    crude, held = (
        ceda.risk_curve(
            truths.age_in_disguise(np.random.default_rng(0), kind, 5000, adjust=adjust), "pressure"
        ).table["risk"]
        for adjust in ([], ["age"])
    )
    assert np.ptp(held) < np.ptp(crude) / 3


def test_a_number_has_a_curve_of_means_in_its_units_that_follows_weights():
    rng = np.random.default_rng(0)
    x, heavy = rng.uniform(0, 10, 3000), rng.random(3000) < 0.5
    table = pd.DataFrame({"x": x, "w": 1 + 2 * heavy, "y": 50 + x * (1 + 4 * heavy)})
    table.loc[:200, "x"] = np.nan
    for design, slope in (None, 3), (ceda.Design(weights="w"), 4):
        curve = ceda.risk_curve(ceda.prepare(table, "y", ["x"], design=design), "x")
        truth = 50 + slope * curve.table["value"].to_numpy()
        assert curve.table["risk"].to_numpy() == pytest.approx(truth, abs=2)
        assert curve.plot().layout.yaxis.title.text == "Mean y"


def test_what_has_no_curve_is_refused_by_name():
    cohort = truths.age_in_disguise(np.random.default_rng(0), "yes/no", 500, adjust=["age"])
    with pytest.raises(ceda.CedaError, match="real is no number"):
        ceda.risk_curve(cohort, "real")
    with pytest.raises(ceda.CedaError, match="adjusted for age"):
        ceda.risk_curve(cohort, "age")

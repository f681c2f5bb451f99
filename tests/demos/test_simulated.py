import numpy as np
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

from ceda_core.demos.simulated import adni_simulation, alzheimer_simulation
from ceda_core.errors import CedaError


@pytest.mark.parametrize("censoring", [0, 0.1, 0.2, 0.3, 0.9])
def test_the_share_censored_is_the_one_asked_for(censoring):
    status = adni_simulation(40_000, censoring)["status"]
    assert 1 - status.mean() == pytest.approx(censoring, abs=0.01)


def test_event_times_use_up_an_exponential_reserve():
    v = adni_simulation(20_000, censoring=0, seed=1)
    used = v.time**1.5 * np.exp(v.V1 + np.sin(2 * np.pi * (v.V2 + v.V3)) + v.V7**2)
    assert stats.kstest(used, stats.expon(scale=1 / 1.5).cdf).pvalue > 0.01


def test_the_seed_decides_the_draw():
    assert adni_simulation(50, seed=1).equals(adni_simulation(50, seed=1))
    assert not adni_simulation(50, seed=1).equals(adni_simulation(50, seed=2))


def test_censoring_is_a_share():
    with pytest.raises(CedaError, match="censoring=20"):
        adni_simulation(censoring=20)


def test_the_alzheimer_cohort_has_the_shape_of_the_study():
    table = alzheimer_simulation()
    assert len(table) == 903
    assert (table["Status"] == "Censored").mean() == pytest.approx(0.61, abs=0.015)
    assert table["Memory score"].corr(table["ADAS13"]) < -0.6


def test_its_effects_differ_by_memory():
    table = alzheimer_simulation()

    def log_hazard_ratios(part):
        factors = np.column_stack(
            [part["FAQ"] >= 3, part["APOE4 copies"] > 0, part["Memory score"]]
        )
        return PHReg(part["Months"], factors, part["Status"] == "Dementia").fit().params[:2]

    poor = table["Memory score"] < 0.2
    (faq_poor, apoe_poor), (faq_good, apoe_good) = map(
        log_hazard_ratios, (table[poor], table[~poor])
    )
    assert faq_poor > faq_good + 0.7
    assert apoe_good > apoe_poor + 0.7

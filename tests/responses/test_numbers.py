"""A numeric outcome, against plain arithmetic, R's figures and simulations with known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ceda_core as ceda


def simulated(seed, n=400, shift=0.0, shape="skewed"):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({f"x{k}": rng.normal(size=n).round(2) for k in range(3)})
    table = table.assign(**{f"b{k}": rng.integers(0, 2, n) for k in range(3)})
    noise = {
        "skewed": lambda: np.exp(rng.normal(size=n)),
        "mostly zero": lambda: np.exp(rng.normal(size=n)) * (rng.random(n) < 0.3),
        "uneven": lambda: rng.normal(size=n) * (1 + table["b1"]),
    }[shape]()
    return table.assign(days=10 + noise + shift * table["b0"])


def test_rows_hold_each_level_s_mean_median_and_student_interval():
    table = simulated(0, shift=1)
    rows = ceda.contingency(ceda.prepare(table, "days"), ["b0"]).rows
    for level, own in table.groupby("b0")["days"]:
        row = rows.loc[str(level)]
        interval = stats.ttest_1samp(own, 0).confidence_interval()
        assert (row["mean"], row["median"]) == pytest.approx((own.mean(), own.median()))
        assert (row["risk_low"], row["risk_high"]) == pytest.approx(tuple(interval))


def test_length_of_stay_by_procedure(data_dir):
    # R: with(azpro, tapply(los, procedure, mean)), and the same with median.
    cohort = ceda.prepare(ceda.read_table(next(data_dir.glob("azpro*"))), "los")
    rows = ceda.contingency(cohort, ["procedure"]).rows
    assert rows["mean"].round(3).tolist() == [5.160, 13.021]
    assert rows["median"].tolist() == [4, 11]


def test_entropies_are_those_of_its_bins():
    table = simulated(1, shift=1)
    by_mean, by_bin = (ceda.prepare(table, "days", worse=end) for end in (None, "high"))
    ours, theirs = (ceda.rank(each, 2, permutations=0).table for each in (by_mean, by_bin))
    pd.testing.assert_frame_equal(ours, theirs)


def test_groups_do_not_depend_on_the_unit():
    table = simulated(2, shift=1)
    days, hours = (
        ceda.major_categories(ceda.prepare(table.assign(days=table["days"] * k - 300), "days"), 1)
        for k in (1, 24)
    )
    assert days.table["conditions"].tolist() == hours.table["conditions"].tolist()
    signs = dict(zip(days.table["conditions"], days.table["direction"], strict=True))
    assert (signs["b0: 1",], signs["b0: 0",]) == ("+", "-")
    for column in ("mean", "expected", "expected_low"):
        assert np.allclose((days.table[column] + 300) * 24, hours.table[column] + 300)


def test_a_second_table_keeps_the_form_of_the_first():
    first, second = simulated(3), simulated(4)
    for options, noun in (({}, "mean"), ({"bins": {"days": [12]}}, "risk")):
        other = ceda.prepare_like(ceda.prepare(first, "days", **options), second)
        assert other.response.measure.noun == noun


@pytest.mark.parametrize("adjust", [None, ["x0"]])
def test_findings_and_the_landscape_speak_in_its_units(adjust):
    cohort = ceda.prepare(simulated(5, 800, shift=2), "days", adjust=adjust)
    said = ceda.findings(cohort).text
    assert "mean days" in said.lower()
    assert not any(word in said.lower() for word in ("risk", "event", "of 100"))
    clusters = ceda.landscape(cohort).clusters
    assert clusters["expected"].between(11, 15).all()
    patient = ceda.patient_finder(cohort).new({"b0": 1})
    assert patient.risk.low[0] < 12 + np.exp(0.5) < patient.risk.high[0]
    assert set(ceda.atypical(cohort).table["kind"]) <= {"High among the low", "Low among the high"}


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["skewed", "mostly zero", "uneven"])
@pytest.mark.parametrize("adjust", [None, ["x0"]])
def test_noise_seldom_gives_a_group(shape, adjust):
    cohorts = (
        ceda.prepare(simulated(seed, shape=shape), "days", adjust=adjust) for seed in range(60)
    )
    alarms = sum(not ceda.major_categories(cohort, 2).table.empty for cohort in cohorts)
    assert alarms <= stats.binom.ppf(0.99, 60, 0.05)

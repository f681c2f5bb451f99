import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.measures import Measure
from tests.cohorts import timed


@pytest.fixture(scope="module")
def rotterdam(data_dir):
    """At a horizon that only a tenth reach."""
    death = ceda.TimeToEvent(time="dtime", status="death", event=[1], horizon=4200)
    return ceda.prepare(ceda.read_table(data_dir / "rotterdam.csv"), death)


def test_no_rotterdam_patient_is_told_that_death_is_certain_or_nothing(rotterdam):
    finder = ceda.patient_finder(rotterdam, max_order=2)
    for id in ["2437", *rotterdam.ids[::20]]:
        profile = finder.find(id)
        alike = profile.similar
        assert alike.events[0] / alike.n[0] <= alike.risk[0] + 1e-12
        for risk in profile.risk, alike:
            assert risk.low[0] <= risk.risk[0] <= risk.high[0]
            assert risk.risk[0] < 0.995


def test_the_odds_table_reads_100_percent_only_where_everyone_had_the_event(rotterdam):
    cells = ceda.synthesise(rotterdam, max_order=2).table.query("n > 0")
    assert cells["risk"].notna().all()
    assert ((cells["risk"] < 0.995) | (cells["events"] == cells["n"])).all()


def test_the_deadliest_group_stays_when_its_last_patient_is_censored():
    rng = np.random.default_rng(0)
    stage = np.repeat([0, 1], [400, 40])
    event, censoring = rng.exponential(np.where(stage, 0.5, 10)), np.full(440, 6.0)
    last = 400 + event[400:].argmax()
    censoring[last] = event[last] * 0.999
    groups = ceda.major_categories(timed({"stage": stage}, event, censoring, [2, 5])).table
    [deadliest] = groups.query("direction == '+'").to_dict("records")
    assert Measure("").row(deadliest).startswith("at least 97.5% (")


def test_the_default_horizon_leaves_few_groups_of_40_with_only_a_lower_bound(data_dir):
    death = ceda.TimeToEvent(time="dtime", status="death", event=[1])
    response = ceda.prepare(ceda.read_table(data_dir / "rotterdam.csv"), death).response
    group = np.random.default_rng(0).permutation(2982) // 40
    assert response.risks(group, 75).at_least.mean() < 0.15

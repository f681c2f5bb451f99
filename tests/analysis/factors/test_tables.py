import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.analysis.factors.expansion import expand
from tests.cohorts import categorical


def test_brfss_reference_table(young_and_unwell):
    found = ceda.contingency(young_and_unwell, ["HighBP"])
    assert list(found.table.index) == ["0", "1"]
    assert found.table.to_numpy().tolist() == [[729, 43, 56, 15], [643, 63, 175, 52]]
    assert list(found.rows["ce"]) == pytest.approx([0.5292538, 0.9133776], abs=1e-7)
    assert (found.entropy, found.ce) == pytest.approx((0.7565562, 0.7310486), abs=1e-7)
    assert list(found.rows["risk"]) == pytest.approx([114 / 843, 290 / 933])


def test_heart_failure_reference_table(data_dir):
    table = ceda.read_table(data_dir / "heart_failure.csv")
    response = ceda.TimeToEvent(time="time", status="DEATH_EVENT", event=[1], cuts=[30, 90, 180])
    cohort = ceda.prepare(table, response, bins={"ejection_fraction": [30]})
    found = ceda.contingency(cohort, ["ejection_fraction"])
    expected = [[8.0578, 18.2109, 9.3695, 23.3618], [27.1405, 17.5496, 23.0381, 172.2717]]
    np.testing.assert_allclose(found.table, expected, atol=1e-4)
    assert (found.entropy, found.ce) == pytest.approx((1.0242311, 0.9782643), abs=1e-7)
    assert list(found.rows["risk"]) == pytest.approx([0.6426102, 0.2650337], abs=1e-7)


def test_only_occupied_categories_appear_in_level_order():
    cohort = categorical({"a": [2, 0, 2, 0, 2], "b": [1, 1, 0, 1, 1]}, [1, 0, 0, 1, 1])
    table = ceda.contingency(cohort, ["a", "b"]).table
    assert list(table.index) == [("0", "1"), ("2", "0"), ("2", "1")]
    assert table.to_numpy().tolist() == [[1, 1], [1, 0], [0, 2]]


@pytest.mark.parametrize(
    ("features", "message"),
    [(["z"], "'z' is not a feature"), ([], "one or more"), (["a", "a"], "different features")],
)
def test_wrong_features_are_named(features, message):
    with pytest.raises(ceda.CedaError, match=message):
        ceda.contingency(categorical({"a": [0, 1]}, [0, 1]), features)


def test_an_expansion_splits_each_category_without_losing_patients(young_and_unwell):
    found = expand(young_and_unwell, ["HighBP"], ["DiffWalk", "BMI"])
    assert [t.features for t in found.finer] == [("HighBP", "DiffWalk"), ("HighBP", "BMI")]
    for finer in found.finer:
        assert finer.table.groupby(level=0).sum().equals(found.base.table)
    assert len(found.table) == 2 + 4 + 6
    assert found.table["rescaled_ce"][0] == pytest.approx(0.5292538 / 0.7565562)

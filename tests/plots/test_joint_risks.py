import numpy as np

import ceda_core as ceda
from ceda_core.plots.interactions import joint_risks_figure
from tests.cohorts import categorical


def test_a_combination_of_a_few_patients_starts_switched_off():
    rows = np.arange(200)
    cohort = categorical({"a": rows % 2, "b": rows < 6}, rows // 2 % 2)
    figure = joint_risks_figure(ceda.interactions(cohort, ["a", "b"]))
    assert [trace.visible for trace in figure.data] == [True, "legendonly"] * 2

import pytest

import ceda_core as ceda

CUTS = {
    "Age": [7, 10, 12],
    "BMI": [25, 30],
    "Education": [4, 5],
    "Income": [5, 7],
    "Diabetes": [1],
    "MentHlth": [1, 10, 30],
    "PhysHlth": [1, 10, 30],
}


@pytest.fixture(scope="session")
def brfss(data_dir):
    table = ceda.read_table(data_dir / "brfss2015.csv.gz")
    return ceda.prepare(table, ["Stroke", "HeartDiseaseorAttack"], bins=CUTS)


@pytest.fixture(scope="session")
def young_and_unwell(brfss):
    """The published sub-collection: poor general health, under 50."""
    return ceda.split(brfss, ["GenHlth", "Age"])["5", brfss.feature("Age").levels[0]]

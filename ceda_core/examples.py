"""Two small cohorts from the demos, for the examples in the documentation."""

from ceda_core.cohort import Cohort, prepare
from ceda_core.demos import DEMOS
from ceda_core.recipe import TimeToEvent


def adults() -> Cohort:
    """Adults of NHANES, and whether they have had a heart attack."""
    features = ["Age", "Sex", "BMI", "Diabetes", "Smoking"]
    bins = {"Age": [50, 65], "BMI": [25, 30]}
    return prepare(DEMOS["nhanes"].table(), "Heart attack", features, bins)


def simulated_memory_clinic() -> Cohort:
    """Simulated patients with mild cognitive impairment, and their time to dementia."""
    dementia = TimeToEvent(time="Months", status="Status", event=("Dementia",), unit="months")
    features = ["Memory score", "APOE4 copies", "Age", "Sex"]
    return prepare(DEMOS["alzheimer"].table(), dementia, features)

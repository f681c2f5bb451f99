"""The recipe for the 2015 BRFSS extract known as "Heart Disease Health Indicators"."""

import pandas as pd

from ceda_core.demos.model import KnownRecipe
from ceda_core.recipe import Categories, ColumnChoice, Recipe


def _coded(label: str, *levels: str, first: int = 0) -> ColumnChoice:
    named = {str(code): level for code, level in enumerate(levels, start=first)}
    return ColumnChoice(label=label, level_labels=named)


def _yes_no(label: str) -> ColumnChoice:
    return _coded(label, "No", "Yes")


def _days(label: str) -> ColumnChoice:
    return ColumnChoice(
        label=label,
        cuts=(1, 10, 30),
        level_labels={
            "0": "No days",
            "1 to 9": "1 to 9 days",
            "10 to 29": "10 to 29 days",
            "30 or more": "All 30 days",
        },
    )


_COLUMNS = {
    "HeartDiseaseorAttack": _yes_no("Heart disease"),
    "Stroke": _yes_no("Stroke"),
    "HighBP": _yes_no("High blood pressure"),
    "HighChol": _yes_no("High cholesterol"),
    "CholCheck": _yes_no("Cholesterol checked in 5 years"),
    "BMI": ColumnChoice(label="BMI", cuts=(25, 30)),
    "Smoker": _yes_no("Ever smoked"),
    "Diabetes": ColumnChoice(
        label="Diabetes or prediabetes", cuts=(1,), level_labels={"0": "No", "1 or more": "Yes"}
    ),
    "PhysActivity": _yes_no("Exercise in the past month"),
    "Fruits": _yes_no("Daily fruit"),
    "Veggies": _yes_no("Daily vegetables"),
    "HvyAlcoholConsump": _yes_no("Heavy drinking"),
    "AnyHealthcare": _yes_no("Health insurance"),
    "NoDocbcCost": _yes_no("Could not afford a doctor"),
    "GenHlth": _coded("General health", "Excellent", "Very good", "Good", "Fair", "Poor", first=1),
    "MentHlth": _days("Poor mental health in the past month"),
    "PhysHlth": _days("Poor physical health in the past month"),
    "DiffWalk": _yes_no("Difficulty walking"),
    "Sex": _coded("Sex", "Female", "Male"),
    # Code 1 is 18 to 24 years, 2 to 12 are five-year bands, and 13 is 80 or older.
    "Age": ColumnChoice(
        label="Age",
        cuts=(7, 10, 12),
        level_labels={
            "under 7": "18 to 49",
            "7 to 9": "50 to 64",
            "10 to 11": "65 to 74",
            "12 or more": "75 or older",
        },
    ),
    "Education": ColumnChoice(
        label="Education",
        cuts=(4, 5),
        level_labels={
            "under 4": "Less than high school",
            "4": "High school",
            "5 or more": "Some college or more",
        },
    ),
    "Income": ColumnChoice(
        label="Household income",
        cuts=(5, 7),
        level_labels={
            "under 5": "Under $25,000",
            "5 to 6": "$25,000 to $49,999",
            "7 or more": "$50,000 or more",
        },
    ),
}

BRFSS = KnownRecipe(
    title="BRFSS 2015: stroke and heart disease",
    recipe=Recipe(
        columns=_COLUMNS,
        response=Categories(columns=("Stroke", "HeartDiseaseorAttack")),
        perspective=("GenHlth", "Age"),
    ),
)

_HIGHEST_CODE = {"Age": 13, "Education": 6, "Income": 8, "GenHlth": 5}


def is_brfss(table: pd.DataFrame) -> bool:
    """Whether the table has the extract's columns, still in its codes.

    With ages in years, say, the recipe's labels would be wrong.
    """
    return all(
        name in table and pd.api.types.is_numeric_dtype(table[name]) for name in _COLUMNS
    ) and all(table[name].max() <= highest for name, highest in _HIGHEST_CODE.items())

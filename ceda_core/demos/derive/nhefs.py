"""Write the NHEFS demo.

pip install --no-deps causaldata==0.1.5
python -m ceda_core.demos.derive.nhefs
"""

import pandas as pd

from ceda_core.demos.derive import YES_NO, labelled, ship, source_file

_EDUCATION = {
    1: "8th grade or less",
    2: "Some high school",
    3: "High school",
    4: "Some college or more",
    5: "Some college or more",
}
_INCOME = (
    dict.fromkeys(range(11, 16), "Under $5,000")
    | dict.fromkeys(range(16, 19), "$5,000 to $9,999")
    | {19: "$10,000 to $14,999"}
    | dict.fromkeys(range(20, 23), "$15,000 or more")
)
_MARITAL = {
    2: "Married",
    3: "Widowed",
    5: "Divorced or separated",
    6: "Divorced or separated",
    4: "Never married",
}
_ALCOHOL = {
    4: "Not in the past year",
    3: "Less than monthly",
    2: "1 to 4 times a month",
    1: "2 to 3 times a week",
    0: "Almost daily",
}


def derive(study: pd.DataFrame) -> pd.DataFrame:
    """Follow-up runs from January 1983 to December 1992, and survivors have all 120 months."""
    months = ((study["yrdth"] - 83) * 12 + study["modth"]).where(study["death"] == 1, 120)
    return pd.DataFrame(
        {
            "Months": months.astype(int),
            "Status": labelled(study["death"], {0: "Alive", 1: "Died"}),
            "Age in 1971": study["age"].astype(int),
            "Sex": labelled(study["sex"], {1: "Female", 0: "Male"}),
            "Race": labelled(study["race"], {0: "White", 1: "Black or other"}),
            "Education": labelled(study["education"], _EDUCATION),
            "Family income": labelled(study["income"], _INCOME),
            "Marital status": labelled(study["marital"], _MARITAL),
            "Cigarettes a day": study["smokeintensity"].astype(int),
            "Years of smoking": study["smokeyrs"].astype(int),
            "Quit smoking by 1982": labelled(study["qsmk"], YES_NO),
            "Alcohol": labelled(study["alcoholfreq"], _ALCOHOL),
            "Exercise": labelled(
                study["exercise"], {2: "Little or none", 1: "Moderate", 0: "Much"}
            ),
            "BMI": (study["wt71"] / (study["ht"] / 100) ** 2).round(1),
            "Cholesterol (mg/dL)": study["cholesterol"],
            "Bronchitis or emphysema": labelled(study["bronch"], YES_NO),
            "Heart medication": labelled(study["weakheart"], YES_NO),
            "Systolic pressure in 1982 (mmHg)": study["sbp"],
            "Weight change by 1982 (kg)": study["wt82_71"].round(1),
        }
    )


if __name__ == "__main__":
    stored = pd.read_stata(source_file("causaldata", "nhefs/nhefs.dta"))
    ship(derive(stored.astype(float)), "nhefs")

"""Demos of real data, from two US national health surveys."""

from functools import partial

from ceda_core.demos.model import Demo, shipped_table
from ceda_core.recipe import Categories, ColumnChoice, Design, Recipe, TimeToEvent


def _cut(cuts: dict[str, tuple[float, ...]]) -> dict[str, ColumnChoice]:
    return {name: ColumnChoice(cuts=points) for name, points in cuts.items()}


NHANES = Demo(
    key="nhanes",
    title="Stroke and heart attack in US adults",
    summary="Which adults have had a stroke or a heart attack, and how that differs by age.",
    credit=(
        "National Health and Nutrition Examination Survey 2017–18, US National Center for Health "
        "Statistics (public domain), through the Python package nhanes by Russ Poldrack (MIT). "
        "That package has no survey weights, so all figures are unweighted: they describe the "
        "participants and not the nation."
    ),
    simulated=False,
    table=partial(shipped_table, "nhanes"),
    recipe=Recipe(
        columns=_cut(
            {
                "Age": (50, 65),
                "Income (× poverty line)": (1, 2, 4),
                "BMI": (25, 30),
                "Systolic pressure (mmHg)": (120, 140),
                "Total cholesterol (mg/dL)": (160, 200, 240),
                "HDL cholesterol (mg/dL)": (40, 60),
            }
        ),
        response=Categories(columns=("Stroke", "Heart attack")),
        design=Design(weights=False),
        perspective=("Age",),
    ),
)

NHEFS = Demo(
    key="nhefs",
    title="Ten-year survival of US smokers",
    summary="Time to death from 1983 to 1992 among people who smoked in 1971, by sex.",
    credit=(
        "NHANES I Epidemiologic Follow-up Study, US National Center for Health Statistics (public "
        "domain), as prepared by Hernán and Robins, through the Python package causaldata by Nick "
        "Huntington-Klein (MIT)."
    ),
    simulated=False,
    table=partial(shipped_table, "nhefs"),
    recipe=Recipe(
        columns=_cut(
            {
                "Age in 1971": (40, 55),
                "Cigarettes a day": (10, 20, 30),
                "Years of smoking": (15, 25, 35),
                "BMI": (20, 25, 30),
                "Cholesterol (mg/dL)": (200, 240),
                "Systolic pressure in 1982 (mmHg)": (120, 140, 160),
                "Weight change by 1982 (kg)": (-5, 0, 5),
            }
        ),
        response=TimeToEvent(
            time="Months", status="Status", event=("Died",), cuts=(36, 72, 120), unit="months"
        ),
        perspective=("Sex",),
    ),
)

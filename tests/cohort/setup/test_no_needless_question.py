"""What the set-up asks of real tables, each with the response that its documentation names."""

import pytest

import ceda_core as ceda
from ceda_core import Recipe, TimeToEvent
from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.review import review
from ceda_core.cohort.setup.sources import questions, with_evident
from ceda_core.demos import DEMOS
from ceda_core.responses.reading import response_choice

# The file, its response, the columns that the response is made from, and what stays open.
FILES = [
    ("brfss2015.csv.gz", "Stroke", "", ""),
    ("brfss2015.csv.gz", "HeartDiseaseorAttack", "", ""),
    ("heart_failure.csv", "DEATH_EVENT", "time", ""),
    ("lung.csv", TimeToEvent(time="time", status="status", event=2), "time", "sites"),
    ("pbc.csv", TimeToEvent(time="time", status="status", event=2, competing=1), "time", "trial"),
    ("rotterdam.csv", "death", "dtime", ""),
    ("rotterdam.csv", "recur", "rtime", ""),
    ("flchain.csv", "death", "futime", ""),
    ("paquid_long.csv", "dem", "agedem", "rows"),
    ("alzheimer_csf.csv", "Class", "", ""),
    ("indo_rct.csv", "outcome", "", "timing trial sites"),
    ("colon.csv", "status", "time", "trial"),
    ("ist.csv.gz", "FDEAD", "", "timing trial sites missing:MINLOCAL"),
    ("nhanes_adults.csv.gz", "Diabetes", "", "survey"),
    ("azpro.csv", "los", "", "sites"),
    ("alon.csv.gz", "class", "", "reference:class"),
]


@pytest.mark.parametrize(("file", "response", "time", "left"), FILES)
def test_a_real_table_raises_no_needless_question(data_dir, file, response, time, left):
    recipe = Recipe(response=response_choice(response, None, {}))
    assessed, _ = with_evident(Assessment(ceda.read_table(data_dir / file), recipe))
    assert {q.key for q in questions(assessed) if q.open} == set(left.split())
    assert getattr(assessed.recipe.response, "time", "") == time


@pytest.mark.parametrize(
    ("file", "column"),
    [("heart_failure.csv", "smoking"), ("colon.csv", "node4"), ("flchain.csv", "mgus")],
)
def test_a_predictor_as_the_response_does_not_take_the_follow_up_time(data_dir, file, column):
    recipe = Recipe(response=response_choice(column, None, {}))
    assert "follow-up" not in [
        q.key for q in review(ceda.read_table(data_dir / file), recipe).setup
    ]


@pytest.mark.parametrize("key", DEMOS)
def test_a_demo_has_no_open_question(key):
    assert not [q.key for q in review(DEMOS[key].table(), DEMOS[key].recipe).setup if q.open]

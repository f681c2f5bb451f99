"""What is the outcome? Good outcomes, the bad end of a number, and unfamiliar words."""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core import CedaError, Recipe
from ceda_core.cohort.review import review
from ceda_core.recipe import Categories


def table_of(name, values):
    return pd.DataFrame({"age": [30 + 7 * at % 50 for at in range(len(values))], name: values})


def test_a_clean_table_with_a_yes_or_no_outcome_gets_no_question():
    table = table_of("stroke", ["Yes"] * 20 + ["No"] * 60)
    setup = review(table, Recipe(response=Categories(columns=("stroke",)))).setup
    assert not any(question.open for question in setup)
    assert ceda.prepare(table, "stroke").notes == ()


@pytest.mark.parametrize(
    ("name", "yes", "no", "words"),
    [
        ("Survived", 1, 0, "not surviving"),
        ("alive_at_30_days", "Yes", "No", "not surviving"),
        ("recovered", True, False, "not recovering"),
    ],
)
def test_the_event_of_a_good_outcome_is_its_absence(name, yes, no, words):
    table = table_of(name, [yes] * 60 + [no] * 20)
    cohort = ceda.prepare(table, name)
    assert (cohort.response.events.sum(), cohort.response.risk_label) == (20, words)
    assert words in cohort.notes[0] and "`reference`" in cohort.notes[0]
    assert words in ceda.findings(cohort, max_order=1).text
    assert ceda.prepare(table, name, reference=no).response.events.sum() == 60


@pytest.mark.parametrize("name", ["living_alone", "cancer survivor", "response"])
def test_other_names_leave_yes_as_the_event(name):
    assert ceda.prepare(table_of(name, [1] * 60 + [0] * 20), name).response.events.sum() == 60


@pytest.mark.parametrize("name", ["survival", "censored"])
def test_a_name_that_is_used_both_ways_is_asked_about(name):
    table = table_of(name, [1] * 60 + [0] * 20)
    with pytest.raises(CedaError, match=r"is the bad outcome.*`reference`"):
        ceda.prepare(table, name)
    assert ceda.prepare(table, name, reference=1).response.events.sum() == 20


def test_either_end_of_a_number_can_be_bad():
    score = np.random.default_rng(0).normal(50, 10, 200)
    table = table_of("score", score)
    high, low = (ceda.prepare(table, "score", worse=end) for end in ("high", "low"))
    cut = ceda.prepare(table, "score", bins={"score": [55]})
    assert "taken as bad: the event is 55 or more" in cut.notes[0] and low.notes == ()
    assert cut.response.risk_of().risk[0] == (score >= 55).mean()
    assert score[high.response.events].min() > score[~high.response.events].max()
    assert score[low.response.events].max() < score[~low.response.events].min()
    with pytest.raises(CedaError, match=r"Which end of MMSE is bad.*`worse"):
        ceda.prepare(table_of("MMSE", score), "MMSE", bins={"MMSE": [45]})
    assert ceda.prepare(table_of("MMSE", score), "MMSE").response.measure.title == "Mean MMSE"
    with pytest.raises(CedaError, match="`worse` cannot be 'up'"):
        ceda.prepare(table, "score", worse="up")


@pytest.mark.parametrize(
    "values",
    [["No", "Relapse", "NASK"], ["No", "Relapse", "Awaited"], ["None", "Stroke", "Bleed", "ASKU"]],
)
def test_an_unfamiliar_word_among_named_outcomes_is_asked_about(values):
    table = table_of("outcome", values * 20)
    with pytest.raises(CedaError, match=f"is {values[-1]} an event, no event or unknown"):
        ceda.prepare(table, "outcome")
    cohort = ceda.prepare(table, "outcome", unknown=values[-1])
    assert (cohort.n, cohort.response.events.sum()) == (len(table) - 20, len(table) - 40)


def test_named_outcomes_that_are_written_alike_are_all_events():
    table = table_of("outcome", ["No", "Stroke", "Heart attack"] * 20)
    assert ceda.prepare(table, "outcome").response.events.sum() == 40

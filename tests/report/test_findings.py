"""The numbers in the sentences are those of the tables."""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core import text
from ceda_core.analysis.factors import stated_factors
from ceda_core.cohort.review import review
from ceda_core.measures import Measure
from ceda_core.report import findings
from tests.report.wards import RECIPES, ward


def test_the_overall_sentence_counts_the_file():
    table, recipe = ward(), RECIPES["binary"]
    told = findings.overall(ceda.build(table, recipe), review(table, recipe).flow)
    died = (table["died"] == "Yes").sum()
    assert told.headline.startswith("Among 897 patients")
    assert told.headline.endswith(f"is {round(100 * died / 897)} of 100.")
    assert told.pictures[0].filled == round(100 * died / 897)
    assert f"from {died} events" in told.notes[0]
    assert told.notes[1] == "Left out of the file's 900 rows: died is missing (3)."


@pytest.mark.parametrize("kind", ["binary", "fused", "binned", "timed", "competing"])
def test_factors_groups_and_the_check_quote_their_tables(kind):
    cohort = ceda.build(ward(kind), RECIPES[kind])
    told = findings.factors(cohort, stated_factors(cohort))
    assert told.headline == "kind says most about the outcome, followed by smoker."
    rows = ceda.contingency(cohort, ["kind"]).rows
    low, high = rows.loc["<b>x</b>"], rows.loc["=1+1"]
    assert told.points[0].text.startswith(
        f"Risk runs from {100 * low.risk:.0f} of 100 (<b>x</b>) "
        f"to {100 * high.risk:.0f} of 100 (=1+1)."
    )
    interval = cohort.response.measure.interval(high.risk_low, high.risk_high)
    assert told.points[0].detail.endswith(f"{interval}, {high.events} events in {high.n}.")

    found = ceda.major_categories(cohort)
    told = findings.groups(found, findings.top_groups(cohort), stated_factors(cohort))
    by_name = {row.conditions: row for row in found.table.itertuples()}
    assert {picture.tone for picture in told.pictures} == {"higher", "lower"}
    for picture in told.pictures:
        row = by_name[picture.who]
        assert picture.filled == round(100 * row.expected)
        assert picture.tone == {"+": "higher", "-": "lower"}[row.direction]
        assert picture.detail == (
            f"Expect {Measure('').estimate(row.expected, row.expected_low, row.expected_high)}. "
            f"Observed {text.percent(row.risk)}, {row.events:,} events in {row.n:,} patients. "
            f"Returns in {text.roughly(row.returns)} of samples"
        )
    assert f"rise to {told.pictures[0].text}" in told.headline
    assert told.notes[0].startswith(f"{len(found.table)} groups of the {found.tried:,} tried")

    checked = findings.check_held_out(cohort)
    assert set(checked.table.index) == set(findings.top_groups(cohort).index)
    held = checked.table["conditions"][checked.table["verdict"] == "Held"]
    told = findings.held_out(checked)
    every = len(held) == len(checked.table)
    assert told.headline.startswith("Every group" if every else f"{len(held)} group")
    assert {point.text for point in told.points} == set(map(" + ".join, held))


def test_noise_is_said_to_confirm_nothing():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.choice(["No", "Yes"], (400, 5)), columns=[*"abcd", "ill"])
    cohort = ceda.prepare(table, "ill")
    told = [finding.headline for finding in ceda.make_report(table, "ill").findings]
    assert told[1:3] == ["No factor is confirmed.", "No group is confirmed."]
    assert told[3].startswith("No factor clearly acts differently")
    assert told[4].startswith("Nothing could be checked")
    assert findings.check_held_out(cohort) is None


def test_a_modified_effect_is_told_once():
    rng = np.random.default_rng(0)
    old, smoker, other = rng.random((3, 3000)) < 0.5
    ill = rng.random(3000) < np.where(old, 0.4, np.where(smoker, 0.4, 0.05))
    table = pd.DataFrame({"old": old, "smoker": smoker, "other": other, "ill": ill})
    cohort = ceda.prepare(table, "ill")
    [point] = findings.differences(cohort, ceda.perspectives(cohort)).points
    assert {"old", "smoker"} <= set(point.text.split())


def test_a_weak_interaction_does_not_outrank_its_strong_member():
    # Exact counts, so that chance gives fruit no effect of its own.
    old, fruit, smoker, place = np.indices((2, 2, 2, 2500)).reshape(4, -1)
    risk = 0.15 + 0.4 * old + 0.2 * smoker + 0.05 * np.where(old == fruit, 1, -1)
    ill = place < np.rint(2500 * risk)
    table = pd.DataFrame({"old": old, "fruit": fruit, "smoker": smoker, "ill": ill})
    cohort = ceda.prepare(table, "ill")
    told = findings.factors(cohort, stated_factors(cohort, 2))
    assert [point.name for point in told.points] == ["old", "smoker", "old × fruit"]

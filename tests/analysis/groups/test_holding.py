"""What "Whether it holds" says of the groups on the page."""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.analysis.options import SearchOptions
from ceda_core.report import findings
from tests import cohorts


def _card(cohort, **search):
    return findings.held_out(findings.check_held_out(cohort, SearchOptions(**search)))


@pytest.mark.slow
def test_the_seed_changes_nothing_on_heart_failure(data_dir):
    table = ceda.read_table(data_dir / "heart_failure.csv")
    cohort = ceda.prepare(table, ceda.TimeToEvent(time="time", status="DEATH_EVENT", event=[1]))
    [card] = {_card(cohort, seed=seed) for seed in range(10)}
    assert card.headline == "2 groups above held in patients who were left out."
    assert card.points[0].text == "serum_creatinine: 1.7 or more"


@pytest.mark.slow
def test_groups_found_in_noise_get_no_support():
    cards = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        cohort = cohorts.categorical(cohorts.noise(rng, 500, [4] * 8), rng.random(500) < 0.3)
        cards.append(_card(cohort, max_order=2, alpha=0.5))
    with_groups = [card for card in cards if card.evidence]
    assert len(with_groups) >= 15
    assert not any(card.points for card in with_groups)


def test_a_strong_group_holds_and_a_borderline_one_is_not_tested():
    # Exact counts fix how strong each factor is.
    strong, weak, place = np.indices((2, 2, 500)).reshape(3, -1)
    ill = place < 100 + 150 * strong + 28 * weak
    cohort = ceda.prepare(pd.DataFrame({"strong": strong, "weak": weak, "ill": ill}), "ill")
    table = findings.check_held_out(cohort, SearchOptions(max_order=1)).table
    verdicts = set(zip(table["features"], table["verdict"], strict=True))
    assert verdicts == {(("strong",), "Held"), (("weak",), "Not tested")}
    card = _card(cohort, max_order=1)
    assert card.headline.startswith("2 groups above held") and "weak" not in card.text


def test_a_group_holds_against_its_crude_risk_under_adjustment():
    rng = np.random.default_rng(0)
    age = rng.normal(60, 12, 5000).round(1)
    drug = cohorts.logistic(rng, (age - 60) / 8)
    ill = cohorts.logistic(rng, -1 + (age - 60) / 8 - drug)
    cohort = ceda.prepare(
        pd.DataFrame({"age": age, "drug": drug, "ill": ill}), "ill", adjust=["age"]
    )
    told = ceda.findings(cohort)
    treated = told.top.set_index("direction").loc["-"]
    assert treated["expected"] > ill.mean() > treated["adjusted"]
    assert "Adjusted" in told.cards[2].pictures[1].detail and "alike in age" in told.cards[2].text
    assert told.cards[4].headline.startswith("Every group above held")

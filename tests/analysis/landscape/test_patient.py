import numpy as np
import pytest

import ceda_core as ceda
from tests import cohorts
from tests.clinic import FEATURES, QUICK, clinic, cohort_of, plain_matrix, true_risk

TABLE = clinic(3000)


@pytest.fixture(scope="module")
def finder():
    return ceda.patient_finder(cohort_of(TABLE), **QUICK)


def test_a_patient_is_found_by_id_with_their_groups_and_neighbours(finder):
    land, patient = finder.landscape, finder.find(" p0-0017 ")
    plain = plain_matrix(TABLE, land.table)
    assert (patient.name, patient.outcome) == ("P0-0017", TABLE["ill"][17])
    assert patient.table.index.tolist() == np.flatnonzero(plain[17]).tolist()
    assert land.order[patient.position] == 17
    assert 17 not in patient.neighbours.index
    assert (plain[patient.neighbours.index] == plain[17]).all()
    assert finder.find("Row 18").name == "P0-0017"


def test_neighbour_risk_is_the_plain_one_over_held_out_folds(finder):
    similar = []
    for fold in finder.folds:
        plain = plain_matrix(TABLE, fold.groups)
        others = [p for p in fold.patients if p != 17]
        distance = np.abs(plain[others] - plain[17]).sum(axis=1)
        similar += list(np.array(others)[distance <= np.sort(distance)[5]])
    risk = finder.find("P0-0017").risk
    assert (risk.n[0], risk.events[0]) == (len(similar), (TABLE["ill"][similar] == "Yes").sum())


@pytest.mark.parametrize("timed", [False, True])
def test_neighbour_risks_are_near_the_truth(timed):
    finder = ceda.patient_finder(cohort_of(TABLE, timed), **QUICK)
    risks = [finder.find(id).risk for id in TABLE["patient_id"][:60]]
    truth = true_risk(TABLE)[:60]
    assert np.mean([r.low[0] <= t <= r.high[0] for r, t in zip(risks, truth, strict=True)]) > 0.8
    assert np.abs([r.risk[0] for r in risks] - truth).mean() < 0.04


@pytest.mark.slow
def test_on_noise_with_loose_thresholds_the_intervals_hold_the_true_risk():
    risks = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        cohort = cohorts.categorical(cohorts.noise(rng, 600, [4] * 8), rng.random(600) < 0.3)
        finder = ceda.patient_finder(cohort, rule="published-loose", max_order=1, alpha=0.2)
        risks += [finder.find(row).risk for row in range(1, 61)]
    assert np.mean([risk.low[0] <= 0.3 <= risk.high[0] for risk in risks]) >= 0.9


def test_a_new_patient_may_be_given_in_numbers_or_in_part(finder):
    known = finder.find("P0-0017")
    typed = finder.new(TABLE.loc[17, FEATURES].to_dict())
    assert (typed.levels, typed.cluster, typed.outcome) == (known.levels, known.cluster, None)
    assert typed.risk.n[0] == known.risk.n[0] + 1
    partly = finder.new({"age": 65})
    assert partly.table["conditions"].tolist() == [("age: 65 or more",)] and partly.undecided


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda finder: finder.find("P9"), "No patient here has the ID 'P9'"),
        (lambda finder: finder.find("18"), "No patient here has the ID '18'"),
        (lambda finder: finder.find(""), "No patient here has the ID ''"),
        (lambda finder: finder.new({"smoker": "Often"}), "Its levels are: No, Yes"),
        (lambda finder: finder.new({"height": 2}), "not a feature"),
        (lambda finder: finder.new({}), "decide none of the groups"),
    ],
)
def test_mistakes_are_named(finder, ask, message):
    with pytest.raises(ceda.CedaError, match=message):
        ask(finder)


def test_codes_come_from_the_patients_own_subcollection():
    spared = (TABLE["ward"] == "East") & (TABLE["active"] == "Yes")
    cohort = cohort_of(TABLE.assign(ill=TABLE["ill"].mask(spared, "No")))
    east = ceda.code_ids(ceda.split(cohort, "ward")["East",], 1).table
    for ward, code in (("East", east["code"].item()), ("West", "")):
        codes = ceda.patient_codes(cohort, {"ward": ward, "active": "Yes"}, [["ward"]], 1)
        assert codes[["subcollection", "code"]].to_numpy().tolist() == [[f"ward: {ward}", code]]

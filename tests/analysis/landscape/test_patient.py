import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

import ceda_core as ceda
from ceda_core.analysis.landscape import locate, predictor
from tests import cohorts
from tests.clinic import FEATURES, QUICK, clinic, cohort_of, plain_matrix, true_risk

TABLE = clinic(3000)
FLCHAIN = ["age", "sex", "kappa", "lambda", "creatinine", "mgus"]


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


@pytest.mark.parametrize("cross_fit", [True, False])
def test_a_patients_own_outcome_never_enters_their_risk(cross_fit):
    flipped = TABLE.copy()
    flipped.loc[17, "ill"] = {"Yes": "No", "No": "Yes"}[TABLE["ill"][17]]
    finders = [
        ceda.patient_finder(cohort_of(table), cross_fit=cross_fit, **QUICK)
        for table in (TABLE, flipped)
    ]
    first, second = (vars(finder.find("P0-0017").risk) for finder in finders)
    assert all(np.array_equal(first[name], second[name]) for name in first)
    # The outcome does count for a new patient with the same values.
    first, second = (finder.new(TABLE.loc[17, FEATURES].to_dict()).risk for finder in finders)
    assert first.risk[0] != second.risk[0]


@pytest.mark.parametrize("timed", [False, True])
def test_risks_are_near_the_truth(timed):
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
    assert typed.risk.risk[0] == pytest.approx(known.risk.risk[0], abs=0.03)
    assert (typed.risk.n[0], typed.risk.events[0]) == (typed.similar.n[0], typed.similar.events[0])
    partly = finder.new({"age": 65})
    assert partly.table["conditions"].tolist() == [("age: 65 or more",)] and partly.undecided


def test_unknown_values_are_averaged_over(finder):
    old = TABLE["age"] >= 65
    for values in {"age": "65 or more"}, {"age": "65 or more", "smoker": None, "ward": np.nan}:
        patient = finder.new(values)
        assert patient.levels == {"age": "65 or more"}
        assert patient.risk.risk[0] == pytest.approx((TABLE["ill"][old] == "Yes").mean(), abs=0.01)


def test_a_pure_interaction_reaches_the_patient():
    rng = np.random.default_rng(0)
    columns = cohorts.noise(rng, 3000, [2] * 6)
    ill = cohorts.coin(rng, np.where(columns["n0"] != columns["n1"], 0.5, 0.1))
    finder = ceda.patient_finder(cohorts.categorical(columns, ill), max_order=2)
    for level, truth in ("0", 0.1), ("1", 0.5):
        patient = finder.new(dict.fromkeys(columns, "0") | {"n1": level})
        assert truth - 0.15 < patient.risk.low[0] < truth < patient.risk.high[0] < truth + 0.15


def _told_and_logistic(table, cohort, fitted, new):
    """The risks that some patients are told by the model of others, and by logistic regression."""
    model, patients = predictor(cohort.take(fitted), cohort.names), cohort.take(new)
    told = model.model.risks(model.coding.matrix(patients.features, patients.n)[0])
    numbers = pd.get_dummies(table[list(cohort.names)], drop_first=True).astype(float)
    numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    plain = LogisticRegression().fit(numbers[fitted], cohort.response.events[fitted])
    return told, plain.predict_proba(numbers[new])[:, 1]


@pytest.mark.slow
def test_new_brfss_patients_are_told_calibrated_risks_that_rank_as_well_as_regression(data_dir):
    table = pd.read_csv(data_dir / "brfss2015.csv.gz")
    cohort = ceda.prepare(table, "HeartDiseaseorAttack")
    fitted, new, _ = np.split(np.random.default_rng(0).permutation(cohort.n), [20_000, 120_000])
    (told, plain), ill = _told_and_logistic(table, cohort, fitted, new), cohort.response.events[new]
    assert roc_auc_score(ill, told) >= roc_auc_score(ill, plain) - 0.01
    for hundredth in np.array_split(np.argsort(told), 100):
        assert told[hundredth].mean() == pytest.approx(ill[hundredth].mean(), abs=0.05)


@pytest.mark.slow
def test_new_flchain_patients_are_told_calibrated_risks_at_the_extremes(data_dir):
    table = pd.read_csv(data_dir / "flchain.csv")
    cohort = ceda.prepare(table, "death", FLCHAIN, follow_up=False)
    (told, plain), died = np.empty((2, cohort.n)), cohort.response.events
    for fitted, new in KFold(5, shuffle=True, random_state=0).split(table):
        told[new], plain[new] = _told_and_logistic(table, cohort, fitted, new)
    assert roc_auc_score(died, told) >= roc_auc_score(died, plain) - 0.01
    for extreme in table["age"] >= 85, table["age"] >= 90, table["age"] <= 52:
        assert told[extreme].mean() == pytest.approx(died[extreme].mean(), abs=0.04)


@pytest.mark.slow
def test_the_oldest_flchain_patients_are_told_their_risk_by_the_horizon(data_dir):
    table = pd.read_csv(data_dir / "flchain.csv")
    response = ceda.TimeToEvent(time="futime", status="death", event=[1])
    cohort = ceda.prepare(table, response, FLCHAIN)
    finder, oldest = ceda.patient_finder(cohort, max_order=1), cohort.feature("age").values >= 85
    told = [finder.find(f"Row {row + 1}").risk.risk[0] for row in cohort.rows[oldest]]
    assert np.mean(told) == pytest.approx(cohort.response.risk_of(oldest).risk[0], abs=0.04)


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


@pytest.mark.parametrize("asked", ["P0-0003", "Row 4"])
def test_a_patient_who_was_left_out_is_not_called_absent(asked):
    table = clinic()
    table.loc[3, "ill"] = None
    with pytest.raises(ceda.CedaError, match=f"{asked} is in the table, but.*ill is missing"):
        locate(cohort_of(table), asked)

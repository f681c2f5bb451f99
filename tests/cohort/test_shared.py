"""Patients who are in both of two files."""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cohort.alignment import new_patients
from tests.clinic import QUICK, clinic, cohort_of


def patients(n, seed, *, coarse=False):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "sex": rng.choice(["F", "M"], n),
            "smoker": rng.choice(["No", "Yes"], n),
            "stage": rng.choice(["I", "II", "III"], n),
            "ill": rng.choice(["No", "Yes"], n),
        }
    )
    measured = {"age": rng.integers(20, 90, n), "bmi": rng.normal(27, 4, n).round(1)}
    return table if coarse else table.assign(**measured, crp=rng.gamma(2, 3, n).round(2))


def new(first, second):
    return new_patients(ceda.prepare(first, "ill"), ceda.prepare(second, "ill"))


FIRST, OTHERS = patients(600, 0), patients(400, 1)


@pytest.mark.parametrize("written", ["{}", "{:05d}", "{}.0", " {} "])
def test_an_id_is_the_same_however_it_is_written(written):
    second = pd.concat([FIRST[:100].assign(crp=1.5, age=FIRST["age"][:100] + 1), OTHERS])
    ids = [written.format(i) for i in (*range(1, 101), *range(601, 1001))]
    found = new(FIRST.assign(patient_id=range(1, 601)), second.assign(patient_id=ids))
    assert found.cohort.rows.tolist() == list(range(100, 500))
    assert "Left out 100 of the second file's 500 patients" in found.notes[0]


def test_a_hospital_number_is_the_patient_whatever_the_values():
    numbers = np.random.default_rng(0).choice(10**7, 997, replace=False)
    first = FIRST.assign(mrn=[f"H-{number:08d}" for number in numbers[:600]])
    found = new(first, OTHERS.assign(mrn=[f"h{number}" for number in numbers[597:]]))
    assert found.cohort.rows.tolist() == list(range(3, 400))


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("order", [None, "ill", "stage", ["sex", "stage", "smoker", "ill"]])
def test_unrelated_files_share_nobody_though_both_are_numbered(coarse, order):
    for seed in range(4):
        tables = [patients(500, 2 * seed + at, coarse=coarse) for at in (0, 1)]
        tables = [table.sort_values(order) if order else table for table in tables]
        assert new(*tables).cohort.n == 500
        found = new(*(table.assign(id=range(1, 501)) for table in tables))
        assert found.cohort.n == 500 and "Kept as new: 500 patients" in found.notes[0]


def test_only_the_numbered_rows_that_agree_are_shared():
    second = pd.concat([FIRST[:100], OTHERS]).assign(id=range(1, 501))
    kept = new(FIRST.assign(id=range(1, 601)), second).cohort.rows
    assert kept.tolist() == list(range(100, 500))


@pytest.mark.parametrize("copies", [5, 150])
def test_identical_rows_are_shared_without_ids_and_with_a_newer_outcome(copies):
    second = pd.concat([FIRST.sample(copies, random_state=0).assign(ill="Yes"), OTHERS])
    found = new(FIRST, second)
    assert found.cohort.rows.tolist() == list(range(copies, copies + 400))
    assert f"{copies} by identical values" in found.notes[0]


def test_a_copied_block_is_found_among_few_categories():
    first = patients(600, 0, coarse=True)
    kept = new(first, pd.concat([first[200:400], patients(300, 1, coarse=True)])).cohort.rows
    assert kept.min() >= 200 and len(kept) >= 297


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("numbered", [False, True])
def test_a_shuffled_copy_leaves_nobody(coarse, numbered):
    first = patients(600, 0, coarse=coarse)
    first = first.assign(id=range(600)) if numbered else first
    with pytest.raises(ceda.CedaError, match=r"All 600 patients .* no new patient is left"):
        new(first, first.sample(frac=1, random_state=0))


def test_two_parts_of_one_cohort_share_nobody():
    parts = ceda.split(ceda.prepare(FIRST.assign(id=range(600)), "ill"), "sex")
    assert new_patients(parts["F",], parts["M",]).cohort.n == parts["M",].n


def test_validation_counts_shared_patients_and_unknown_outcomes():
    first, others = clinic(), clinic(800, seed=1)
    others.loc[:19, "ill"] = "NASK"
    second = pd.concat([first[:300], others], ignore_index=True)
    result = ceda.validate(cohort_of(first), cohort_of(second), **QUICK)
    assert result.new_overall.n[0] == 780
    assert "Left out 300 of the second file's 1,080 patients" in result.notes[0]
    assert "Left out 20 rows of the second file" in result.notes[1]


def test_two_samples_of_a_survey_with_many_equal_rows_share_nobody(data_dir):
    table = ceda.read_table(data_dir / "brfss2015.csv.gz")
    first, second = (ceda.prepare(part, "Stroke") for part in (table[:60000], table[60000:120000]))
    assert new_patients(first, second).cohort.n >= 59_990

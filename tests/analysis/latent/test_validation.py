from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core import work
from ceda_core.analysis.latent.features import fit_formulas
from ceda_core.analysis.latent.validation import validate_formulas
from ceda_core.cohort.study import RepeatedRows, Study
from ceda_core.recipe import Categories
from ceda_core.recipe.derivations import LatentFeature
from ceda_core.report import latent as wording


@pytest.mark.parametrize(
    ("profile", "aucs", "accuracies", "sets"),
    [
        ("published", (0.979, 0.981, 0.995, 0.967), (0.937, 0.941, 0.972, 0.876), 12),
        ("guarded", (0.985, 0.986, 0.995, 0.971), (0.944, 0.946, 0.972, 0.898), 9),
    ],
)
@pytest.mark.slow
def test_the_validated_figures_of_the_breast_cancer_data(cancer, profile, aucs, accuracies, sets):
    validation = validate_formulas(ceda.prepare(cancer, "Diagnosis"), profile, shuffles=0)
    assert validation.table["auc"].tolist() == pytest.approx(aucs, abs=5e-4)
    assert validation.table["balanced_accuracy"].tolist() == pytest.approx(accuracies, abs=5e-4)
    assert validation.feature_sets == sets
    assert wording.verdict(validation)[0].endswith(
        "no better than the best single feature or logistic regression."
    )


@pytest.mark.slow
def test_on_noise_the_headline_is_a_coin_toss_though_training_looks_good():
    rng, found = np.random.default_rng(0), []
    for _ in range(12):
        table = pd.DataFrame(rng.normal(size=(60, 10)), columns=list("abcdefghij"))
        table = table.assign(ward=rng.choice(list("pqrstuvw"), 60), ill=[1] * 36 + [0] * 24)
        found.append(validate_formulas(ceda.prepare(table, "ill"), shuffles=39))
    # One run's AUC has a standard deviation near 0.09.
    assert np.mean([validation.auc for validation in found]) == pytest.approx(0.5, abs=0.06)
    assert np.median([validation.weight for validation in found]) > 0.35
    assert 0.25 < np.mean([validation.p_value for validation in found]) < 0.75
    assert sum("chance" in wording.verdict(validation)[0] for validation in found) >= 11


@pytest.mark.slow
def test_a_true_formula_beats_its_parts_whatever_the_threads(mixed, monkeypatch):
    results = []
    for threads in "13":
        monkeypatch.setenv("CEDA_THREADS", threads)
        results.append(ceda.latent_features(mixed, "ill"))
    one, three = (result.validation for result in results)
    pd.testing.assert_frame_equal(one.table, three.table)
    assert one.shuffled.tolist() == three.shuffled.tolist()
    assert (results[0].p_value, one.weight) == (1 / 200, results[0].table["weight"][0])
    assert results[0].auc == one.table["auc"]["formula"] > one.table["auc_high"]["single"]
    assert ", and better than the best single feature" in wording.verdict(one)[0]
    assert set(one.stability["label"][:3]) == {"marker", "dose [mg]", "Category score"}


def test_folds_come_first_and_the_shuffles_can_be_cancelled(mixed):
    previews, fractions = [], []

    class Impatient(work.Watcher):
        def preview(self, result):
            previews.append(result)

        def report(self, stage, fraction):
            if previews:
                fractions.append(fraction)
                raise work.Cancelled

    with work.watched(Impatient()), pytest.raises(work.Cancelled):
        validate_formulas(ceda.prepare(mixed, "ill"))
    assert wording.separates(previews[0])
    assert np.isnan(previews[0].p_value)
    assert fractions == [1 / 199]


def test_a_column_that_is_constant_in_some_folds(mixed):
    table = mixed[["ill"]].assign(rare=(mixed.index == 0) * 2.5)
    assert validate_formulas(ceda.prepare(table, "ill"), shuffles=3).auc == pytest.approx(0.5)


def test_what_cannot_be_validated_is_refused(mixed):
    with pytest.raises(ceda.CedaError, match=r"needs 5 in each class, but .* has 4 patients"):
        ceda.latent_features(mixed.assign(ill=(mixed.index % 60 == 59).astype(int)), "ill")
    with pytest.raises(ceda.CedaError, match="id repeats"):
        validate_formulas(
            replace(ceda.prepare(mixed, "ill"), study=Study(RepeatedRows("id", 20, 10)))
        )


def test_patients_chosen_by_a_derived_feature_get_formulas_but_no_validation(mixed):
    table = mixed.assign(ill=np.random.default_rng(0).permutation(mixed["ill"]))
    formula = ceda.latent_features(table, "ill", validate=False).formulas[0]
    spec = LatentFeature(name="score", formula=formula)
    cohort = ceda.build(table, ceda.Recipe(response=Categories(columns=("ill",)), derived=(spec,)))
    parts = [
        *ceda.split(cohort, "score").values(),
        *ceda.split(cohort, ["smoker", "score"]).values(),
    ]
    assert len(parts) == 6
    for part in parts:
        result = fit_formulas(part)
        assert result.formulas and np.isnan([result.auc, result.p_value]).all()
        with pytest.raises(ceda.CedaError, match=r"cannot be validated.*from their own response"):
            validate_formulas(part)
    assert 0 < validate_formulas(ceda.split(cohort, "smoker")["Yes",], shuffles=3).p_value <= 1

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import ceda_core as ceda
from ceda_core.analysis.latent.features import fit_formulas
from ceda_core.analysis.latent.saved import accuracy_in, score_patient
from ceda_core.recipe import Categories, ColumnChoice, Visits

ILL = Categories(columns=("ill",))


@pytest.fixture
def result(mixed):
    return ceda.latent_features(mixed, "ill", validate=False)


@pytest.fixture
def saved(result):
    return ceda.save_formula(result.formulas[0])


def replayed(table, recipe, on=None, **options):
    """The stored y1, and the same by way of a file."""
    result = fit_formulas(ceda.build(table, recipe), **options)
    text = ceda.save_formula(result.formulas[0], recipe).to_json()
    applied = ceda.load_formula(text).apply(table if on is None else on)
    return result.scores["y1"].to_numpy(), applied["value"].to_numpy()


@pytest.mark.parametrize("ranks", [False, True])
def test_a_file_gives_the_stored_scores_without_the_outcome(mixed, ranks):
    stored, again = replayed(
        mixed, ceda.Recipe(response=ILL), mixed.drop(columns="ill"), ranks=ranks
    )
    np.testing.assert_allclose(again, stored, atol=1e-12)


def test_renamed_and_pooled_levels_and_missing_codes_travel_with_it(mixed):
    table = mixed.assign(marker=mixed["marker"].fillna(-1.234))
    table["site"] = [f"s{row % 8}" if row > 11 else f"rare{row}" for row in table.index]
    columns = {
        "ward": ColumnChoice(level_labels={"north": "south", "south": "north"}),
        "marker": ColumnChoice(missing=(-1.234,)),
    }
    stored, again = replayed(table, ceda.Recipe(response=ILL, columns=columns), table.head(30))
    np.testing.assert_allclose(again, stored[:30], atol=1e-12)


def test_visits_are_reduced_as_they_were(mixed):
    first = mixed.assign(patient=mixed.index, visit=1)
    table = pd.concat([first.assign(visit=2, marker=first["noise"]), first], ignore_index=True)
    visits = Visits(time="visit", summarise=("marker",))
    stored, again = replayed(table, ceda.Recipe(response=ILL, patient_id="patient", visits=visits))
    np.testing.assert_allclose(again, stored, atol=1e-12)


def test_the_file_does_not_grow_with_the_patients(mixed, saved):
    table = pd.concat([mixed] * 5)
    more = ceda.latent_features(table, "ill", validate=False, rows="separate").formulas[0]
    assert len(ceda.save_formula(more).to_json()) == pytest.approx(len(saved.to_json()), rel=0.1)


def test_doubtful_values_are_flagged(saved):
    usual = {"marker": -5.0, "dose [mg]": 4.0, "ward": "north", "smoker": "No"}
    changes = {}, {"ward": " NORTH "}, {"marker": 40}, {"marker": None}, {"ward": "annexe"}
    applied = saved.apply(pd.DataFrame([usual | change for change in changes]))
    assert list(applied["flags"][:2]) == ["", ""]
    assert (
        applied["value"][0] == applied["value"][1] == score_patient(saved.formula, usual)["value"]
    )
    for flag, words in zip(
        applied["flags"][2:], ["outside the", "median", "counts nothing"], strict=True
    ):
        assert words in flag


def test_a_file_without_the_columns_is_refused(mixed, saved):
    with pytest.raises(ceda.CedaError, match=r"lacks what the formula needs: marker\."):
        saved.apply(mixed.drop(columns="marker"))
    with pytest.raises(ceda.CedaError, match="needs marker as numbers"):
        saved.apply(mixed.assign(marker=mixed["ward"]))


def test_accuracy_in_another_file(mixed, saved):
    other = mixed.iloc[::-2].reset_index(drop=True)
    applied = saved.apply(other)
    n, auc, sensitivity, _ = accuracy_in(ceda.prepare(other, "ill"), saved.formula, applied)
    towards = saved.formula.chain.towards_event(applied["value"].to_numpy())
    assert (n, auc) == (120, pytest.approx(roc_auc_score(other["ill"], towards)))
    assert sensitivity == (applied["side"][other["ill"] == 1] == "ill: 1").mean()
    with pytest.raises(ceda.CedaError, match="not those of the formula"):
        accuracy_in(ceda.prepare(other, "smoker"), saved.formula, applied)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.clear(), "not a saved formula"),
        (lambda file: file.update(version=2), "another version"),
        (lambda file: file["formula"]["chain"]["joins"].pop(), "needs one join"),
        (lambda file: file["formula"]["inputs"].pop(), "damaged.*needs one cut"),
        (lambda file: file["formula"]["chain"]["cuts"][0].update(high=-1e9), "within its range"),
        (
            lambda file: file["formula"]["chain"]["cuts"][0].update(low=np.nan),
            "damaged: part of it cannot be read",
        ),
    ],
)
def test_a_damaged_file_is_refused(saved, damage, message):
    file = json.loads(saved.to_json())
    damage(file)
    with pytest.raises(ceda.CedaError, match=message):
        ceda.load_formula(json.dumps(file))


def test_a_table_is_no_formula():
    with pytest.raises(ceda.CedaError, match="not a saved formula"):
        ceda.load_formula(b"age,ill\n\xff70,1")

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.analysis.latent import selection
from ceda_core.analysis.latent.features import fit_formulas
from ceda_core.analysis.latent.selection import two_classes
from ceda_core.recipe import Categories
from ceda_core.recipe.derivations import LatentFeature


def fit(table, response="ill", **options):
    return ceda.latent_features(table, response, validate=False, **options)


@pytest.mark.parametrize(
    ("profile", "third", "joins", "margin", "errors", "second", "count", "compact", "single"),
    [
        (
            *("published", "area error", (0.4, 0.8124, 0.1, 0.8372), -0.0299),
            *(25, 0.8357, 12, (0.7636, 0.9236), ("worst radius", 0.7301, 16.77)),
        ),
        (
            *("guarded", "mean texture", (0.8, 0.8314, 0.2, 0.8733), -0.1357),
            *(18, 0.8510, 11, (0.8994, 0.9667), ("worst perimeter", 0.7248, 105.9)),
        ),
    ],
)
def test_the_training_figures_of_the_breast_cancer_data(
    cancer, profile, third, joins, margin, errors, second, count, compact, single
):
    result = fit(cancer, "Diagnosis", profile=profile)
    chain = result.formulas[0].chain
    assert result.table["features"][0] == ("worst radius", "worst smoothness", third)
    found = [x for join in chain.joins for x in (join.share, join.result.weight)]
    found += [chain.joins[-1].margin, result.table["weight"][1], *result.compactness[:2]]
    assert found == pytest.approx([*joins, margin, second, *compact], abs=5e-5)
    assert (result.training_errors, len(result.table)) == (errors, count)
    cuts = [
        (given.column, round(cut.weight, 4), cut.centre)
        for formula in result.formulas
        for given, cut in zip(formula.inputs, formula.chain.cuts, strict=True)
    ]
    assert (len(cuts), max(cuts, key=lambda cut: cut[1])) == (30, single)
    wrong = result.anomalies[result.anomalies["wrong_side"]]
    assert wrong["distance"].is_monotonic_decreasing
    assert list(wrong["class"]) == list("Diagnosis: " + cancer["Diagnosis"][wrong["row"] - 1])
    assert np.isnan(result.auc)


def test_the_worked_example_from_a_table():
    columns = {"A": "141178848", "B": "747575526", "C": "682972594", "ill": "111110000"}
    result = fit(pd.DataFrame({name: list(map(int, x)) for name, x in columns.items()}))
    assert list(result.table["features"]) == [("A", "B"), ("C",)]
    assert result.table["threshold"][0] == pytest.approx(0.109183, abs=1e-6)
    assert "has 4 patients" in result.warnings[0]


def test_categories_contribute_and_gaps_are_counted(mixed):
    result = fit(mixed)
    assert set(result.table["features"][0]) == {"marker", "dose [mg]", "ward", "smoker"}
    assert result.notes == ("Filled with the training median: 10 missing numbers, in marker (10).",)


def test_the_order_of_the_rows_does_not_matter(mixed):
    shuffled = mixed.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(fit(mixed).table, fit(shuffled).table)


def test_ranks_undo_an_extreme_value(mixed):
    spoilt = mixed.copy()
    spoilt.loc[spoilt["dose [mg]"].idxmax(), "dose [mg]"] *= 7.3
    assert "dose [mg]" in fit(spoilt).warnings[0]
    ranked = fit(spoilt, ranks=True)
    assert not ranked.warnings
    pd.testing.assert_frame_equal(ranked.scores, fit(mixed, ranks=True).scores)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(ill=1), "same ill"),
        (lambda t: t.assign(ill=(t.index == 0).astype(int)), "at least 2 patients.*has 1 patient"),
        (lambda t: t[["ward", "smoker", "ill"]], "no numeric column"),
        (lambda t: t[["ill"]].assign(a=1.5, b=2), "constant"),
        (
            lambda t: t.assign(noise=t["noise"].where(t.index > 0, np.inf)),
            "noise holds an infinite",
        ),
        (lambda t: t.assign(ill=t["ward"]), "which value of ill is the reference"),
    ],
)
def test_a_table_without_a_formula_says_why(mixed, change, message):
    with pytest.raises(ceda.CedaError, match=message):
        fit(change(mixed))


def test_wrong_options_are_named(mixed):
    with pytest.raises(ceda.CedaError, match="'guarded' or 'published', not 'fast'"):
        fit(mixed, profile="fast")
    with pytest.raises(ceda.CedaError, match="needs a time-to-event response"):
        fit(mixed, expected="noise")


def test_useless_columns_are_left_out_by_name(mixed):
    table = mixed.assign(flat=3, bed=[f"b{row // 5}" for row in mixed.index])
    assert "flat" in fit(table).notes[0]
    notes = fit(table, features=["marker", "flat", "bed"]).notes
    assert notes[:2] == ("Left out as constant: flat.", "Left out as too like an identifier: bed.")


def test_one_column_gives_one_formula(mixed):
    result = fit(mixed[["dose [mg]", "ill"]])
    assert list(result.scores) == ["y1", "R"]


def test_two_levels_need_no_reference(mixed):
    classes = fit(mixed.assign(ill=mixed["ill"].map({1: "type P", 0: "type Q"}))).classes
    assert (classes.names, classes.adverse) == (("ill: type P", "ill: type Q"), False)


@pytest.fixture
def followed():
    """Status 1 is the event, 2 a competing event, and 0 censoring."""
    return pd.DataFrame(
        {
            "days": [2, 10, 4, 10, 3, 15, 20, 6],
            "status": [1, 1, 0, 0, 2, 1, 0, 1],
            "survival": [5, 10, 5, 8, 5, 20, np.nan, 4],
            "x": [1, 5, 2, 8, 3, 9, 4, 7],
        }
    )


DEATH = ceda.TimeToEvent(time="days", status="status", event=[1], competing=[2], cuts=[10])


def test_patients_censored_before_the_horizon_are_left_out_and_counted(followed):
    classes = two_classes(ceda.prepare(followed, DEATH, ["x"]))
    assert classes.members.tolist() == [0, 1, 3, 4, 5, 6, 7]
    assert classes.members[classes.event].tolist() == [0, 1, 7]
    assert any("without the event: 1 patient." in note for note in fit(followed, DEATH).notes)


def test_survival_short_of_the_expected(followed):
    result = fit(followed, DEATH, expected="survival")
    classes = result.classes
    assert classes.members.tolist() == [0, 1, 3, 5, 7]
    assert classes.members[classes.event].tolist() == [0, 5]
    assert [count for count, _ in classes.left_out] == [1, 2]
    assert list(result.table["features"]) == [("x",)]


def test_risk_against_reference_in_a_sub_collection(mixed):
    table = mixed.assign(ill=np.where(mixed["ill"], np.where(mixed.index % 2, "a", "b"), "well"))
    part = ceda.split(ceda.prepare(table, "ill", reference="well"), ["smoker"])["Yes",]
    result = fit_formulas(part)
    assert result.classes.names == ("ill: a or b", "ill: well")
    assert list(result.scores.index) == list(table.index[table["smoker"] == "Yes"])
    assert result.formulas[0].fitted_to == "smoker: Yes"


@pytest.mark.parametrize(("profile", "drawn"), [("guarded", 50), ("published", 37)])
def test_a_large_table_is_sampled_and_screened_and_says_so(cancer, monkeypatch, profile, drawn):
    monkeypatch.setattr(selection, "WORK", 2_500)
    monkeypatch.setattr(selection, "ENOUGH_PATIENTS", 100)
    result = fit(cancer, "Diagnosis", profile=profile)
    assert f"random 100 of the 569 patients ({drawn} and {100 - drawn}" in result.notes[0]
    assert "Of 30 inputs, the 5 that separate best" in result.notes[1]
    assert (len(result.scores), result.table["features"].map(len).sum()) == (569, 5)


def test_a_formula_in_the_cohort_is_derived_and_never_searched_again(mixed):
    result = fit(mixed)
    spec = LatentFeature(name="score", formula=result.formulas[0])
    recipe = ceda.Recipe(response=Categories(columns=("ill",)), derived=(spec,))
    cohort = ceda.build(mixed, ceda.Recipe.model_validate_json(recipe.model_dump_json()))
    feature = cohort.feature("score")
    assert feature.values == pytest.approx(result.scores["y1"].to_numpy(), abs=1e-12)
    assert (feature.codes != mixed["ill"]).sum() == result.training_errors
    assert len(ceda.split(cohort, ["score"])) == 2
    ranked = ceda.rank(cohort, max_order=1).table
    assert ranked.loc[ranked["features"] == ("score",), "p_value"].isna().all()
    pd.testing.assert_frame_equal(fit_formulas(cohort).table, result.table)


def test_a_wide_real_cohort(data_dir):
    result = fit(ceda.read_table(data_dir / "alzheimer_csf.csv"), "Class")
    assert result.table["features"].map(len).sum() == 130
    assert result.classes.sizes == (91, 242)

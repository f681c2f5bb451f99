import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cohort import align, frozen_recipe
from ceda_core.recipe import Categories, ColumnChoice
from tests import cohorts
from tests.clinic import FEATURES, QUICK, clinic, cohort_of, plain_matrix, plain_risk

FIRST, SECOND = clinic(), clinic(1200, seed=1)


@pytest.mark.parametrize("timed", [False, True])
def test_a_second_cohort_is_judged_in_the_first_ones_bins_and_horizon(timed):
    response = ceda.TimeToEvent(time="days", status="seen", event=[1]) if timed else "ill"
    other = ceda.prepare(SECOND, response, FEATURES, **({} if timed else {"follow_up": False}))
    result = ceda.validate(cohort_of(FIRST, timed), other, **QUICK)
    for inside, group in zip(
        plain_matrix(SECOND, result.table).T, result.table.itertuples(), strict=True
    ):
        assert group.new_n == inside.sum()
        assert group.new_risk == pytest.approx(plain_risk(SECOND[inside == 1], timed))
    assert result.same_direction == 1 and not result.notes


def test_reversed_outcomes_do_not_hold():
    other = cohort_of(SECOND.assign(ill=SECOND["ill"].map({"Yes": "No", "No": "Yes"})))
    assert set(ceda.validate(cohort_of(FIRST), other, **QUICK).table["verdict"]) == {"Did not hold"}


def test_noise_replicates_no_more_than_chance_allows():
    verdicts = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        cohort = cohorts.categorical(cohorts.noise(rng, 1000, [4] * 16), rng.random(1000) < 0.3)
        result = ceda.validate(cohort, share=0.4, rule="published-loose", max_order=1, alpha=0.2)
        assert (result.overall.n[0], result.new_overall.n[0]) == (600, 400)
        verdicts += list(result.table["verdict"])
    assert np.mean(np.array(verdicts) == "Replicated") < 0.06
    assert 0.35 < np.mean(np.array(verdicts) == "Did not hold") < 0.65


def test_groups_of_one_half_of_a_brfss_stratum_point_the_same_way_in_the_other(young_and_unwell):
    result = ceda.validate(young_and_unwell, share=0.5)
    assert len(result.checked) >= 8 and result.same_direction >= 0.9


def test_missing_columns_and_unseen_levels_are_named():
    second = SECOND.drop(columns="smoker")
    second.loc[:9, "diabetes"] = "Borderline"
    result = ceda.validate(cohort_of(FIRST), cohort_of(second), **QUICK)
    assert "lacks smoker" in result.notes[0]
    assert "diabetes has levels that the first file lacks: Borderline" in result.notes[1]
    table = result.table.set_index("conditions")
    needs = ["smoker" in features for features in table["features"]]
    assert (table["verdict"] == "Cannot be checked").tolist() == needs
    assert table["new_n"][[("diabetes: No",)]].item() == (second["diabetes"] == "No").sum()


def test_a_response_with_other_levels_is_refused():
    grades = SECOND["ill"].map({"No": "None", "Yes": "Severe"}).mask(SECOND.index < 50, "Mild")
    other = cohort_of(SECOND.assign(ill=grades))
    with pytest.raises(ceda.CedaError, match="Code the response alike"):
        ceda.validate(cohort_of(FIRST), other, **QUICK)


def test_a_frozen_recipe_keeps_the_bins_of_features_and_response():
    recipe = ceda.Recipe(
        response=Categories(columns=("days",)),
        columns={"smoker": ColumnChoice(level_labels={"No": "Never"})},
    )
    first, second = (
        ceda.build(FIRST, recipe),
        SECOND.assign(age=SECOND["age"] + 9.5, days=SECOND["days"] * 2),
    )
    new = align(first, ceda.build(second, frozen_recipe(first, second)))
    assert new.cohort.response.categories == first.response.categories and not new.notes
    assert np.array_equal(
        new.cohort.feature("age").codes, np.digitize(second["age"], first.feature("age").cuts)
    )
    assert np.array_equal(new.cohort.members(["smoker"], ["Never"]), second["smoker"] == "No")
    with pytest.raises(ceda.CedaError, match="has no column days"):
        frozen_recipe(first, second.drop(columns="days"))


def _ward(seed, treated_odds):
    """The old get the drug, which therefore goes with a higher risk whatever it does."""
    rng = np.random.default_rng(seed)
    age = rng.normal(60, 12, 4000).round(1)
    drug = cohorts.logistic(rng, (age - 60) / 8)
    ill = cohorts.logistic(rng, -1 + (age - 60) / 8 + np.log(treated_odds) * drug)
    return pd.DataFrame({"age": age, "drug": drug, "ill": ill})


def test_adjusted_verdicts_compare_with_what_the_covariates_predict():
    cohort = ceda.prepare(_ward(0, 0.4), "ill", adjust=["age"])
    for other in None, ceda.prepare(_ward(1, 0.4), "ill"):
        table = ceda.validate(cohort, other).table.set_index("direction")
        assert table["new_risk"]["-"] > table["new_risk"]["+"]
        assert table["new_observed_over_expected"]["-"] < 1
        assert set(table["verdict"]) == {"Replicated"}
    harmed = ceda.validate(cohort, ceda.prepare(_ward(1, 2), "ill"))
    assert set(harmed.table["verdict"]) == {"Did not hold"}


def test_a_second_file_without_a_covariate_is_refused():
    cohort = ceda.prepare(_ward(0, 0.4), "ill", adjust=["age"])
    with pytest.raises(ceda.CedaError, match="lacks age, which the analysis adjusts for"):
        ceda.validate(cohort, ceda.prepare(_ward(1, 0.4).drop(columns="age"), "ill"))

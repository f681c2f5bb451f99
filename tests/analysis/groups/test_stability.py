import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.analysis.groups.categories import found_again
from tests import cohorts
from tests.clinic import clinic, cohort_of


def test_real_groups_come_back_with_other_patients_and_bins():
    result = ceda.stability(cohort_of(clinic()), samples=5, max_order=1)
    table = result.table.set_index("conditions")
    strong = table.loc[[("age: 65 or more",), ("smoker: Yes",)]]
    assert (strong[["resampled", "rebinned", "bins_3", "bins_6"]] == 1).all(axis=None)


def test_a_group_that_needs_its_exact_bin_does_not_survive_others():
    table = clinic(3000)
    narrow = table["age"].between(50, 51)
    table["ill"] = np.where(
        np.random.default_rng(0).random(3000) < np.where(narrow, 0.5, 0.3), "Yes", "No"
    )
    cohort = ceda.prepare(table, "ill", ["age", "ward"], {"age": [50, 52]}, follow_up=False)
    group = ceda.stability(cohort, samples=1, bin_counts=[2, 3], max_order=1).table.iloc[0]
    assert (group["conditions"], group["rebinned"]) == (("age: 50 to 51",), 0)


def test_chance_groups_come_back_less_often():
    rng = np.random.default_rng(0)
    cohort = cohorts.categorical(cohorts.noise(rng, 600, [4] * 6), rng.random(600) < 0.3)
    result = ceda.stability(cohort, samples=10, rule="published-loose", max_order=2, alpha=0.1)
    assert 0 < result.table["resampled"].mean() < 0.7
    assert result.bin_counts == () and result.table["rebinned"].isna().all()


@pytest.mark.parametrize("timed", [False, True])
def test_a_repeated_search_gives_the_same_groups_with_its_own_draws_or_kept_ones(timed):
    cohort, nulls = cohort_of(clinic(), timed), {}
    columns = ["features", "levels", "direction", "n", "g"]
    whole = ceda.major_categories(cohort, max_order=2).table[columns]
    assert len(whole) > 1
    for seed in (0, 1):  # The second seed draws nothing.
        again = found_again(cohort, ceda.SearchOptions(max_order=2, seed=seed), nulls)
        assert again[columns].equals(whole) and len(nulls) == 2

from collections import defaultdict
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

import ceda_core as ceda
from ceda_core import work
from ceda_core.analysis.groups.cross_fitting import folds
from ceda_core.analysis.options import SearchOptions
from tests import cohorts
from tests.clinic import QUICK, clinic, cohort_of, plain_matrix, plain_risk, true_risk

TABLE = clinic()
LOOSE = {"rule": "published-loose", "max_order": 1, "alpha": 0.2}


def named(counts):
    return np.select([counts == 0, counts < 3], ["0", "1 to 2"], "3 or more")


def check_cells(result, higher, lower, timed):
    overall = plain_risk(TABLE, timed)
    assert result.table["n"].sum() == len(TABLE)
    for cell in result.table.itertuples():
        rows = TABLE[(named(higher) == cell.higher) & (named(lower) == cell.lower)]
        assert cell.n == len(rows)
        if len(rows) > 20:
            risk = plain_risk(rows, timed)
            assert (cell.risk, cell.odds) == pytest.approx((risk, risk / (1 - risk)))
            assert cell.relative_odds == pytest.approx(cell.odds / (overall / (1 - overall)))


@pytest.mark.parametrize("timed", [False, True])
def test_odds_table_is_the_plain_one(timed):
    cohort, cuts = cohort_of(TABLE, timed), {"higher_cuts": [1, 3], "lower_cuts": [3, 1]}
    result = ceda.synthesise(cohort, "L1", "R1L2", cross_fit=False, **cuts, **QUICK)
    columns = ceda.landscape(cohort, **QUICK).table
    higher = plain_matrix(TABLE, columns[columns["direction"] == "+"]).sum(axis=1)
    lower = plain_matrix(TABLE, columns[columns["branch"] == "R1L2"]).sum(axis=1)
    check_cells(result, higher, lower, timed)


def test_default_odds_table_places_patients_by_groups_found_without_them():
    cohort = cohort_of(TABLE)
    everyone = ceda.major_categories(cohort, **QUICK).table
    counts = {sign: np.full(len(TABLE), -1) for sign in "+-"}
    for fold in folds(cohort, search=SearchOptions(**QUICK)):
        groups = ceda.major_categories(cohort_of(TABLE.drop(fold.patients)), **QUICK).table
        for sign, placed in counts.items():
            own = plain_matrix(TABLE.iloc[fold.patients], groups[groups["direction"] == sign]).sum(
                1
            )
            usual = everyone.loc[everyone["direction"] == sign, "n"].sum() / len(TABLE)
            placed[fold.patients] = np.maximum(np.rint(own * usual / own.mean()), own > 0)
    result = ceda.synthesise(cohort, higher_cuts=[1, 3], lower_cuts=[1, 3], **QUICK)
    check_cells(result, counts["+"], counts["-"], timed=False)


def slope(result):
    """The risk of the patients in higher bins than lower-risk ones, minus that of the opposite."""
    table = result.table
    lean = table["higher"].factorize()[0] - table["lower"].factorize()[0]
    up, down = (table.loc[side, ["events", "n"]].sum() for side in (lean > 0, lean < 0))
    return up["events"] / up["n"] - down["events"] / down["n"]


@pytest.fixture(scope="module")
def slopes_on_noise():
    """The mean slope of every table that can be had, by its branches and `cross_fitted`."""
    slopes = defaultdict(list)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        cohort = cohorts.categorical(cohorts.noise(rng, 600, [4] * 10), rng.random(600) < 0.3)
        with work.remembering():
            for *names, cross_fit in product(["L1", "L1L2"], ["R1", "R1R2"], [True, False]):
                with suppress(ceda.CedaError):
                    result = ceda.synthesise(cohort, *names, cross_fit=cross_fit, **LOOSE)
                    slopes[*names, result.cross_fitted].append(slope(result))
    assert all(len(values) == 10 for values in slopes.values())
    return {key: np.mean(values) for key, values in slopes.items()}


@pytest.mark.slow
def test_on_noise_with_loose_thresholds_every_held_out_table_is_flat(slopes_on_noise):
    assert slopes_on_noise["L1", "R1", False] > 0.12
    assert slopes_on_noise["L1L2", "R1R2", False] > 0.12
    assert [key for key in slopes_on_noise if key[-1]] == [("L1", "R1", True)]
    assert abs(slopes_on_noise["L1", "R1", True]) < 0.045


@pytest.mark.slow
def test_the_held_out_table_keeps_the_contrast_that_new_patients_have():
    shown, true, new = [], [], clinic(20_000, seed=99)
    others, risk = cohort_of(new), true_risk(new).to_numpy()
    for seed in range(12):
        result = ceda.synthesise(cohort_of(clinic(seed=seed)), **QUICK)
        higher, lower = (v.feature(others).codes for v in (result.higher, result.lower))
        shown.append(slope(result))
        true.append(risk[higher > lower].mean() - risk[higher < lower].mean())
    assert min(shown) > 0.3
    # The mean has a standard error near 0.013. Folds find fewer groups, which costs about 0.02.
    assert 0.9 * np.mean(true) < np.mean(shown) < np.mean(true) + 0.02


@pytest.mark.parametrize(
    ("kind", "name", "side"), [("higher", "L1R2", "L1"), ("lower", "R1L2", "R1")]
)
def test_a_smaller_branch_has_no_held_out_risks(kind, name, side):
    with pytest.raises(
        ceda.CedaError, match=f"{name} has no held-out figures.*whole side, {side},"
    ):
        ceda.synthesise(cohort_of(TABLE), **{kind: name}, **QUICK)


def test_with_groups_of_one_direction_the_whole_side_is_the_root():
    rng = np.random.default_rng(0)
    columns = cohorts.noise(rng, 1500, [20])
    ill = cohorts.coin(rng, np.where(columns["n0"] < 2, 0.7, 0.3))
    cohort = cohorts.categorical(columns, ill)
    assert ceda.synthesise(cohort).table["n"].iloc[-1] == (columns["n0"] < 2).sum()
    with pytest.raises(ceda.CedaError, match=r"L1 has no held-out figures.*whole side, All,"):
        ceda.synthesise(cohort, "L1")


def test_a_variable_is_added_as_derived_and_is_never_a_finding():
    cohort = cohort_of(TABLE)
    variable = ceda.synthesise(cohort, cross_fit=False, **QUICK).higher
    richer = variable.added_to(cohort)
    assert richer.feature(variable.name).label == "Higher-risk groups in L1 (derived)"
    for search in (ceda.major_categories, ceda.rank):
        assert not any(
            variable.name in features for features in search(richer, 1).table["features"]
        )
    part = ceda.split(richer, variable.name)["0",]
    assert not part.study.repeated and ceda.rank(part, 1).table["p_value"].isna().all()
    with pytest.raises(ceda.CedaError, match="derived from their own response"):
        ceda.major_categories(part)


def test_a_branch_of_the_other_direction_is_refused():
    with pytest.raises(
        ceda.CedaError, match=r"R1 is no branch of higher-risk groups\. There are: L1, "
    ):
        ceda.synthesise(cohort_of(TABLE), "R1", **QUICK)

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ceda_core import prepare
from ceda_core.columns import bins
from ceda_core.errors import CedaError


@pytest.mark.parametrize(
    "levels",
    [
        ("Poor", "Fair", "Good", "Very good", "Excellent"),
        ("low", "medium", "high", "unknown"),
        ("Never", "Former", "Current"),
        ("Stage I", "Stage IIA", "Stage IIB", "Stage IV", "Stage V", "Stage IX"),
        ("site 2", "site 10", "Other"),
        ("<18", "18-64", "65+"),
        ("No", "Yes"),
        ("None", "Aspirin", "Warfarin"),
    ],
)
def test_levels_follow_their_scale_and_never_their_appearance(look, levels):
    assert look(levels[::-1])[0].levels == levels
    assert look(levels[1:] + levels[:1])[0].levels == levels


def test_twelve_values_are_levels_and_thirteen_are_binned(look):
    assert look(list(range(10, 22)))[0].levels == tuple(map(str, range(10, 22)))
    assert len(look(list(range(10, 23)))[0].levels) == 4


@pytest.mark.parametrize(
    ("values", "cuts", "levels", "counts"),
    [
        ([24, 25, 29, 30], [30, 25], ("under 25", "25 to 29", "30 or more"), (1, 2, 1)),
        ([24.9, 25, 29.9, 30], [25, 30], ("under 25", "25 to under 30", "30 or more"), (1, 2, 1)),
        ([0, 1, 2, 3], [1, 2], ("0", "1", "2 or more"), (1, 1, 2)),
        ([0.7 - 0.4, 0.2], [0.3], ("under 0.3", "0.3 or more"), (1, 1)),
    ],
)
def test_a_bin_includes_its_lower_edge(look, values, cuts, levels, counts):
    column, _ = look(values, cuts=cuts)
    assert (column.levels, column.counts) == (levels, counts)


def test_quantile_bins_are_equal_and_readable(look):
    column, _ = look(np.random.default_rng(0).normal(120, 15, 4000))
    assert column.counts == pytest.approx([1000] * 4, abs=40)
    assert all(cut == round(cut, 1) for cut in column.cuts)


def test_a_heavy_value_gets_its_own_bin(look):
    column, _ = look([0] * 240 + list(range(101, 161)))
    assert (column.levels[0], column.counts) == ("0", (240, 20, 20, 20))
    column, _ = look([*np.linspace(-9.5, -0.5, 20), *[0] * 160, *np.linspace(0.5, 9.5, 20)])
    assert column.counts[column.levels.index("0")] == 160


@given(
    st.lists(st.integers(-50, 50) | st.floats(-1e6, 1e6).map(lambda x: round(x, 3)), min_size=2),
    st.sampled_from(["quantiles", "gaps"]),
    st.integers(2, 8),
)
def test_no_bin_is_empty(values, method, size):
    distinct, counts = np.unique(np.array(values, float), return_counts=True)
    cuts = bins.METHODS[method](distinct, counts, size)
    assert set(np.searchsorted(cuts, distinct, "right")) == set(range(len(cuts) + 1))


def test_equal_widths(look):
    assert look(list(range(20, 101)), binning="widths")[0].cuts == (40, 60, 80)
    assert look([0, 0.1, 0.5, 1], binning="widths", bins=2)[0].cuts == (0.5,)


def test_gap_aware_bins_follow_the_clusters(look):
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(at, 1, n) for at, n in ((0, 700), (10, 200), (25, 100))])
    assert look(values, binning="gaps", bins=3)[0].counts == (700, 200, 100)


def test_gap_aware_bins_match_an_exhaustive_search():
    values = np.sort(np.random.default_rng(1).gamma(2, size=14))

    def spread(starts):
        return sum(part.var() * len(part) for part in np.split(values, starts))

    best = min(combinations(range(1, 14), 3), key=spread)
    assert tuple(np.searchsorted(values, bins.gaps(values, np.ones(14, int), 4))) == best


def test_rare_levels_are_pooled_and_listed(look):
    hospitals = [f"H{at}" for at in range(40) for _ in range(30 if at < 3 else 2)]
    column, whole = look(hospitals)
    assert column.used
    assert (column.levels, column.counts) == (("H0", "H1", "H2", "Other"), (30, 30, 30, 74))
    assert "37 rare levels" in whole.assumptions[0].text
    assert "H39" in whole.assumptions[0].text


def test_twelve_levels_are_never_pooled(look):
    assert len(look([f"H{at}" for at in range(12)] * 2)[0].levels) == 12


def test_the_users_own_missing_and_other_stay_apart(look):
    column, _ = look(["Missing", None, "a", "Missing"])
    assert (column.levels, column.counts) == (("a", "Missing (as recorded)", "Missing"), (1, 2, 1))
    column, _ = look(["Other"] * 30 + [f"H{at}" for at in range(14)])
    assert (column.levels, column.counts) == (("Other", "Other (rare)"), (30, 14))


def test_levels_are_renamed_merged_and_reordered(look):
    labels = {"1": "Early", "2": "Early", "3": "Late", "4": "Missing"}
    column, _ = look([1, 2, 3, 3, 4, None], level_labels=labels, order=("3",))
    assert (column.levels, column.counts) == (("Late", "Early", "Missing"), (2, 2, 2))


def test_hundreds_of_categories_fit_in_a_feature():
    table = pd.DataFrame({"x": [f"c{at}" for at in range(300)] * 6, "y": [0] * 900 + [1] * 900})
    feature = prepare(table, "y", ["x"]).feature("x")
    assert len(feature.levels) == 99
    assert (feature.codes == 98).sum() == 202 * 6


def test_too_many_cut_points_are_refused():
    table = pd.DataFrame({"x": range(20, 30), "y": [0, 1] * 5})
    with pytest.raises(CedaError, match="301 levels"):
        prepare(table, "y", bins={"x": range(300)})

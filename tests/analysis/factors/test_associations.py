import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import ceda_core as ceda
from ceda_core.plots.associations import cross_heatmap, mce_heatmap, network_figure
from tests.cohorts import allowed, categorical, noise


@pytest.fixture
def families():
    rng = np.random.default_rng(0)
    a, b, other = noise(rng, 500, [4, 3, 5]).values()
    blurred = np.where(rng.random(500) < 0.3, rng.integers(0, 3, 500), b)
    columns = {"a": a, "b": b, "other": other, "same": 3 - a, "blurred": blurred, "flat": 0 * a}
    return categorical(columns, rng.integers(0, 2, 500))


def test_mce_matches_its_definition(families):
    def left(table):
        """H[columns | rows] / H[columns]."""
        return np.average(entropy(table, axis=1), weights=table.sum(axis=1)) / entropy(table.sum())

    result = ceda.associations(families)
    assert len(result.table) == 10 and result.constant == ("flat",)
    for pair, mce in zip(result.table["features"], result.table["mce"], strict=True):
        table = pd.crosstab(*(families.feature(name).codes for name in pair))
        assert mce == result.matrix.loc[pair] == pytest.approx((left(table) + left(table.T)) / 2)
        assert (ceda.cross_table(families, pair).table.to_numpy() == table.to_numpy()).all()


def test_families_are_linked_and_drawn_side_by_side(families):
    result = ceda.associations(families)
    assert list(result.links()["features"]) == [("a", "same"), ("b", "blurred")]
    assert list(result.links(0.1)["features"]) == [("a", "same")]
    place = result.matrix.index.get_loc
    assert abs(place("a") - place("same")) == abs(place("b") - place("blurred")) == 1
    assert set(result.closest(2, "b")) == {"b", "blurred"}
    assert "other" not in mce_heatmap(result, result.closest(4)).layout.yaxis.ticktext
    handles = network_figure(result, result.links(0.1)).data[-2].customdata
    assert {tuple(result.matrix.index[list(ends)]) for ends in handles} == {("a", "same")}
    assert cross_heatmap(ceda.cross_table(families, ["a", "same"])).data[0].z[0] == [0, 0, 0, 1]


def test_chance_alone_passes_the_threshold_but_seldom_makes_a_link():
    rng, runs = np.random.default_rng(1), 100
    results = [
        ceda.associations(categorical(noise(rng, 100, [4] * 8), rng.integers(0, 2, 100)))
        for _ in range(runs)
    ]
    assert np.mean([result.table["mce"] <= 0.97 for result in results]) > 0.4
    assert sum(len(result.links()) > 0 for result in results) <= allowed(runs)


def test_one_varying_feature_is_refused(families):
    with pytest.raises(ceda.CedaError, match="Fewer than two features vary"):
        ceda.associations(families.without(["a", "b", "same", "blurred"]))

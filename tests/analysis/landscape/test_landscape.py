import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.analysis.groups import memberships
from ceda_core.analysis.landscape.bands import MAX_BANDS
from ceda_core.analysis.landscape.roster import membership_table, with_levels
from tests import cohorts
from tests.clinic import QUICK, clinic, cohort_of, plain_matrix, plain_risk

TABLE = clinic()


@pytest.fixture(scope="module", params=[False, True], ids=["categories", "time"])
def drawn(request):
    cohort = cohort_of(TABLE, request.param)
    return cohort, ceda.landscape(cohort, **QUICK), request.param


def test_matrix_is_the_plain_one(drawn):
    _, land, _ = drawn
    plain = plain_matrix(TABLE, land.table)
    assert len(land.table) > 6
    assert np.array_equal(land.matrix, plain)
    assert plain.sum(axis=0).tolist() == land.table["n"].tolist()
    saved = membership_table(land)
    assert saved["patient"].tolist() == TABLE["patient_id"].tolist()
    assert np.array_equal(saved.iloc[:, -len(land.table) :], plain)


def test_clusters_have_their_own_risks_and_keep_equal_patients_together(drawn):
    _, land, timed = drawn
    assert sorted(land.order) == list(range(len(TABLE)))
    for cluster in land.clusters.itertuples():
        rows = TABLE.iloc[land.order[cluster.start : cluster.stop]]
        assert (cluster.n, cluster.risk) == (len(rows), pytest.approx(plain_risk(rows, timed)))
    assert np.count_nonzero(np.diff(land.patterns[land.order])) + 1 == len(set(land.patterns))
    assert land.clusters["risk"].iloc[0] > 3 * land.clusters["risk"].iloc[-1]


def test_branches_have_one_direction_and_can_be_cut_again(drawn):
    cohort, land, _ = drawn
    names = [(branch.name, branch.direction) for branch in land.branches]
    assert names == [("L1L2", "+"), ("L1R2", "+"), ("R1L2", "-"), ("R1R2", "-")]
    assert list(land.choices("-")) == ["R1", "R1L2", "R1R2"]
    coarse = ceda.landscape(cohort, branches=2, **QUICK).table
    assert coarse["branch"].tolist() == land.table["direction"].map({"+": "L1", "-": "R1"}).tolist()


def test_one_order_and_rows_by_response(drawn):
    cohort, _, timed = drawn
    land = ceda.landscape(cohort, 1, by_response=True, **QUICK)
    assert set(land.table["order"]) == {1}
    for cluster in land.clusters.itertuples():
        chosen = land.block(cluster.start, cluster.stop)
        assert (chosen.outcomes, chosen.risk) == ((cluster.outcome,), None)
    lost = land.clusters.loc[land.clusters["outcome"].str.startswith("Follow-up ended"), "n"].sum()
    assert lost == timed * ((TABLE["seen"] == 0) & (TABLE["days"] < 100)).sum()


def test_bands_add_up_and_become_patients(drawn):
    cohort, land, _ = drawn
    whole = land.bands(strips=[cohort.feature("ward")])
    assert whole.names is None and len(whole.counts) <= MAX_BANDS + len(land.clusters)
    assert set(land.clusters["stop"]) <= set(whole.edges)
    assert whole.counts.sum(axis=0).tolist() == land.table["n"].tolist()
    assert whole.strips[0].counts.sum(axis=0).tolist() == TABLE.groupby("ward").size().tolist()
    close, rows = land.bands(100, 100 + MAX_BANDS), land.order[100 : 100 + MAX_BANDS]
    assert close.names == TABLE["patient_id"][rows].tolist()
    assert np.array_equal(close.counts, land.matrix[rows])


def test_a_block_holds_the_rows_that_are_in_its_branch(drawn):
    cohort, land, timed = drawn
    chosen = land.block(0, 900, "L1L2")
    inside = plain_matrix(TABLE, land.table[land.table["branch"] == "L1L2"]).any(axis=1)
    rows = TABLE[inside & (land.positions < 900)]
    assert chosen.risk.risk[0] == pytest.approx(plain_risk(rows, timed))
    saved = with_levels(cohort, land.roster(np.sort(chosen.patients)))
    assert (
        saved[["patient", "ward"]].to_numpy().tolist()
        == rows[["patient_id", "ward"]].to_numpy().tolist()
    )
    with pytest.raises(ceda.CedaError, match="no branch X"):
        land.block(0, 900, "X")


def test_atypical_patients_are_at_odds_with_their_neighbours(drawn):
    cohort, _, timed = drawn
    result = ceda.atypical(cohort, **QUICK)
    ill, well = (result.table[result.table["kind"].str.startswith(k)] for k in ("Ill", "Well"))
    assert (result.ill, result.well) == (len(ill), len(well)) and len(ill) and len(well)
    assert np.bincount(result.marks.codes)[1:].tolist() == [len(ill), len(well)]
    assert ill["risk"].max() <= result.low_risk < result.high_risk <= well["risk"].min()
    assert (ill["lower_risk_groups"] > ill["higher_risk_groups"]).all()
    assert well["higher_risk_groups"].min() >= 2
    assert (TABLE["ill"][ill.index] == "Yes").all() and (TABLE["ill"][well.index] == "No").all()
    assert not timed or TABLE["days"][well.index].min() >= 100


def test_comparison_finds_what_the_groups_left_out():
    rng = np.random.default_rng(1)
    common, rare = rng.integers(0, 2, 3000), (rng.random(3000) < 0.02).astype(int)
    # The rare feature turns the common one's effect around, so alone it shows nothing.
    ill = cohorts.coin(rng, np.where(common != rare, 0.6, 0.005))
    cohort = cohorts.categorical(
        {"common": common, "rare": rare, **cohorts.noise(rng, 3000, [2])}, ill
    )
    result = ceda.atypical(cohort, max_order=1)
    assert result.comparison["condition"].iloc[0] == "rare: 1"


def test_no_group_and_a_single_group():
    rng = np.random.default_rng(0)
    columns = cohorts.noise(rng, 600, [12, 2])
    with pytest.raises(ceda.CedaError, match=r"no landscape to draw.*chance would explain"):
        ceda.landscape(cohorts.categorical(columns, rng.integers(0, 2, 600)))
    cohort = cohorts.categorical(columns, cohorts.coin(rng, np.where(columns["n0"] == 3, 0.8, 0.3)))
    land = ceda.landscape(cohort)
    assert land.table["conditions"].tolist() == [("n0: 3",)]
    assert land.clusters["n"].tolist() == [(columns["n0"] == 3).sum(), (columns["n0"] != 3).sum()]
    odds = ceda.synthesise(cohort)
    assert odds.lower is None and odds.table["n"].tolist() == land.clusters["n"].tolist()[::-1]
    with pytest.raises(ceda.CedaError, match="exactly 2 conditions"):
        ceda.landscape(cohort, 2)


def test_many_groups_are_thinned_in_both_directions(monkeypatch):
    monkeypatch.setattr(memberships, "MAX_GROUPS", 4)
    cohort = cohort_of(TABLE.assign(ward=TABLE["smoker"]))
    land = ceda.landscape(cohort, **QUICK)
    assert land.table["direction"].tolist() == ["+", "+", "-", "-"]
    assert (
        land.left_out
        == (ceda.major_categories(cohort, **QUICK).table["direction"] != "mix").sum() - 4
    )
    assert len(np.unique(land.matrix, axis=1).T) == 4


def test_side_by_side_explains_an_empty_panel():
    cohort = cohort_of(TABLE.assign(ill=TABLE["ill"].where(TABLE["ward"] != "East", "No")))
    east, west = ceda.side_by_side(cohort, ["ward"], [["East"], ["West"]], **QUICK)
    assert east.bands is None and "nothing to explain" in east.note
    assert (west.title, west.bands.edges[-1]) == ("ward: West", (TABLE["ward"] == "West").sum())
